"""
Copies that differ by rounding
==============================

Each row of a Swiss roll comes four times, with differences in the seventh digit, as after a trip
through float32. A plain neighbour graph spends its edges on the copies and falls apart. Here copies
count once, so the picture is that of the clean data.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import SpectralEmbedding

from skmanifoldtopo import LaplacianEigenmaps

X, position = make_swiss_roll(600, random_state=0)
copies = np.repeat(X, 4, axis=0)
copies *= 1 + 1e-7 * np.random.default_rng(0).normal(size=copies.shape)
warnings.filterwarnings("ignore", "Graph is not fully connected")

figure, axes = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
panels = {
    "Clean rows": (LaplacianEigenmaps(), X),
    "With copies: SpectralEmbedding": (SpectralEmbedding(n_neighbors=10, random_state=0), copies),
    "With copies: LaplacianEigenmaps": (LaplacianEigenmaps(), copies),
}
for ax, (title, (model, rows)) in zip(axes, panels.items(), strict=True):
    ax.scatter(*model.fit_transform(rows).T, c=np.repeat(position, len(rows) // len(X)), s=8)
    ax.set(title=title, xticks=[], yticks=[])
plt.show()
