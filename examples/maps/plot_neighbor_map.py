"""
A map of handwritten digits
===========================

``tightness`` moves the picture from t-SNE's look to UMAP's. The map never sees the labels. In the
last picture nine in ten are hidden, and those rows are grey.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from skmanifoldtopo import NeighborMap
from skmanifoldtopo.plotting import plot_embedding

X, y = load_digits(return_X_y=True)
few = np.where(np.random.default_rng(0).random(len(y)) < 0.1, y, np.nan)
figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
for ax, tightness, labels in zip(axes, [1, 2, 4], [y, y, few], strict=True):
    plot_embedding(NeighborMap(tightness=tightness).fit(X), labels, ax=ax)
    ax.set_title(f"tightness={tightness}")
for ax in axes[:2]:
    ax.get_legend().remove()
plt.show()
