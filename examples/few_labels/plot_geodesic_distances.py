"""
Distances along the data
========================

On a spiral, the straight line to the next turn is short, although the way along the data is long.
:class:`~skmanifoldtopo.GeodesicMetric` takes the long way, in steps from neighbour to neighbour.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import GeodesicMetric

rng = np.random.default_rng(0)
turns = np.sqrt(np.linspace(0.3**2, 2.5**2, 800))
X = turns[:, None] * np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
X += rng.normal(scale=0.05, size=X.shape)

methods = {"In a straight line": "ambient", "Along the data": "knn"}
figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for ax, (title, method) in zip(axes, methods.items(), strict=True):
    distances = GeodesicMetric(method).fit(X).transform(X[-1:])[0]
    figure.colorbar(ax.scatter(*X.T, c=distances, s=10), label="distance from the star")
    ax.scatter(*X[-1], marker="*", s=250, color="C3")
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
plt.show()
