"""
The shape of image patches
==========================

Carlsson, Ishkhanov, de Silva and Zomorodian (2008) found that the commonest high-contrast 3 x 3
patches of photographs lie on three circles, which have five loops between them, and that these lie
on a Klein bottle. Here both shapes are recovered from noisy samples of their model.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import betti_numbers, infer_topology
from skmanifoldtopo.datasets import high_contrast_patches, make_image_patches
from skmanifoldtopo.plotting import plot_evidence, plot_topology

circles, _ = make_image_patches(900, model="three_circles", noise=0.02)
report = infer_topology(circles)
figure = plt.figure(figsize=(11, 4.5), layout="constrained")
plot_topology(circles, report, ax=figure.add_subplot(121, projection="3d"))
plot_evidence(report, ax=figure.add_subplot(122))

bottle, _ = make_image_patches(2000, noise=0.02)
for field in (2, 3):
    print(f"All patches of the model, over Z/{field}: {betti_numbers(bottle, field=field)}")

# %%
# :func:`~skmanifoldtopo.datasets.high_contrast_patches` takes real images to the same coordinates.
# The published shapes needed a large collection of photographs. A drawn image of soft rings has
# edges in every direction, and so gives the first of the three circles.

y, x = np.mgrid[-60:60, -60:60]
image = 2 + np.sin(np.hypot(x + 0.3, y + 0.1) / 5)
patches = high_contrast_patches(image, dense_fraction=1)
report = infer_topology(patches, max_dim=1, max_samples=1000)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.imshow(image, cmap="gray")
plot_topology(patches, report, ax=right)
plt.show()
