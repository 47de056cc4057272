"""
Two rings in clutter
====================

Clutter chains the rings together under single linkage, and k-means cannot part nested rings.
Knowing that there are two components and two loops, topological clustering sets sparse rows aside
until the rest has that shape. Small dots are the rows that it set aside.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_circles

from skmanifoldtopo import TopologicalClustering

rings = make_circles(600, factor=0.4, noise=0.02, random_state=0)[0]
X = np.vstack([rings, np.random.default_rng(0).uniform(-1.3, 1.3, (120, 2))])

models = {
    "k-means": KMeans(2, random_state=0),
    "Single linkage": AgglomerativeClustering(2, linkage="single"),
    "Betti numbers (2, 2)": TopologicalClustering(betti=(2, 2)),
}
figure, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
for ax, (title, model) in zip(axes, models.items(), strict=True):
    labels = model.fit_predict(X)
    sizes = np.full(len(X), 3)
    sizes[getattr(model, "core_sample_indices_", slice(None))] = 14
    ax.scatter(*X.T, c=labels, s=sizes, cmap="tab10", vmax=9)
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
plt.show()
