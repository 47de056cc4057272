"""
Classifying point clouds by their shape
=======================================

Each cloud is an orbit of a dynamical system, and its class is the system's parameter.
:class:`~skmanifoldtopo.PersistenceFeatures` sees only shape. A histogram of the points also sees
position, so it loses accuracy once each orbit is turned at random. With thousands of aligned orbits
to learn from, it is the better of the two.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import PersistenceFeatures
from skmanifoldtopo.datasets import make_orbits

rates = (2.5, 3.5, 4.0, 4.1, 4.3)
for rotate in (False, True):
    orbits, y = make_orbits(60, rates=rates, rotate=rotate)
    histograms = np.sqrt([np.histogram2d(*x.T, 28, [[-0.2, 1.2]] * 2)[0].ravel() for x in orbits])
    raw = cross_val_score(SVC(C=10), histograms, y).mean()
    shape = cross_val_score(make_pipeline(PersistenceFeatures(), SVC(C=10)), orbits, y).mean()
    print(f"rotate={rotate}: histogram {raw:.2f}, persistence {shape:.2f}")

# %%
# The columns have names, so we can look at what the classifier is given. Below each orbit is its
# class's mean image of loops, less the mean of all classes: red marks loops that it has more of.

model = PersistenceFeatures()
features = model.fit_transform(orbits)
is_pixel = [name.startswith("h1_logimage") for name in model.get_feature_names_out()]
figure, axes = plt.subplots(2, 5, figsize=(11, 4.6), layout="constrained")
for label, (above, below) in enumerate(axes.T):
    above.scatter(*orbits[y == label][0].T, s=2)
    above.set(title=f"r = {rates[label]}", aspect="equal", xticks=[], yticks=[])
    image = features[y == label][:, is_pixel].mean(axis=0).reshape(20, 20)
    below.imshow(image.T, origin="lower", cmap="RdBu_r", vmin=-0.15, vmax=0.15)
    below.set(xlabel="log birth", xticks=[], yticks=[])
axes[1, 0].set_ylabel("log lifetime")
plt.show()
