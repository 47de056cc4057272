"""
One graph, many uses
====================

Finding each row's neighbours is most of the work on large data, so do it once. Here an approximate
graph of handwritten digits serves two of our estimators and one of scikit-learn's.
"""

import matplotlib.pyplot as plt
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_digits

from skmanifoldtopo import LaplacianEigenmaps, NeighborGraph, NeighborMap
from skmanifoldtopo.plotting import plot_embedding

X, y = load_digits(return_X_y=True)
search = NeighborGraph(15, search="approximate")
graph = search.fit_transform(X)

picture = NeighborMap(metric="precomputed").fit_transform(graph)
clusters = SpectralClustering(
    10, affinity="precomputed_nearest_neighbors", n_neighbors=15, random_state=0
)
panels = {
    "LaplacianEigenmaps, by digit": (LaplacianEigenmaps(metric="precomputed").fit(graph), y),
    "NeighborMap, by digit": (picture, y),
    "NeighborMap, by spectral cluster": (picture, clusters.fit_predict(graph)),
}
figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for ax, (title, (embedding, labels)) in zip(axes, panels.items(), strict=True):
    plot_embedding(embedding, labels, ax=ax).set_title(title)
    ax.get_legend().remove()
figure.suptitle(f"One graph, which holds {search.recall_:.1%} of the true neighbours")
plt.show()
