"""
Telling porous materials apart
==============================

Two materials have exactly the same grey levels, and pores in random places. In one the dark pores
are closed cells, and in the other they join into channels. No pixel tells which is which, but the
dark parts' components and loops do.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage, stats
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import PersistenceFeatures, compare_to_baseline, persistence
from skmanifoldtopo.plotting import plot_diagram

rng = np.random.default_rng(0)


def material(has_channels):
    walls = np.abs(ndimage.gaussian_filter(rng.normal(size=(48, 48)), 3, mode="wrap"))
    image = ndimage.gaussian_filter(walls if has_channels else -walls, 0.7)
    image += 0.1 * image.std() * rng.normal(size=image.shape)
    return stats.rankdata(image).reshape(image.shape) / image.size


y = np.arange(120) % 2
images = np.array([material(label) for label in y])
model = make_pipeline(PersistenceFeatures(input_type="images"), SVC(C=10))
print(compare_to_baseline(model, images, y, cv=3))

# %%
# Each bar knows its pixels. A dark region is born at its darkest pixel (circles), and a loop dies
# at the brightest pixel inside it (crosses). Only bars longer than 0.3 are marked.

figure, axes = plt.subplots(1, 4, figsize=(12, 3.3), layout="constrained")
for image, title, (left, right) in zip(
    images, ["Cells", "Channels"], axes.reshape(2, 2), strict=False
):
    diagrams = persistence(image, filtration="cubical", representatives=True)
    left.imshow(image, cmap="gray")
    for degree, marker in enumerate("oX"):
        is_long = np.diff(diagrams[degree])[:, 0] > 0.3
        rows, columns = diagrams.pixels(degree)[is_long, degree].T
        left.scatter(columns, rows, 70, marker=marker, color=f"C{degree}", edgecolor="white")
    left.set(title=title, xticks=[], yticks=[])
    plot_diagram(diagrams, ax=right)
plt.show()
