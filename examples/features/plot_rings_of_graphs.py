"""
Classifying graphs by their loops
=================================

Each graph is a ring with branches, like a molecule. Both classes have the same counts of degrees:
they differ only in how long the ring is. The heat that stays at each vertex shows it.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.sparse.csgraph import shortest_path
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import GeodesicIsomap, PersistenceFeatures, compare_to_baseline, persistence

rng = np.random.default_rng(0)


def molecule(ring_size, n_vertices=24):
    """Return a ring with a tail at three of its vertices."""
    graph = np.zeros((n_vertices, n_vertices))
    graph[np.arange(ring_size), np.roll(np.arange(ring_size), 1)] = 1
    tips = rng.choice(ring_size, 3, replace=False)
    for vertex in range(ring_size, n_vertices):
        tail = vertex % 3 if vertex < ring_size + 3 else rng.integers(3)
        graph[tips[tail], vertex], tips[tail] = 1, vertex
    return graph + graph.T


y = np.arange(60) % 2
graphs = [molecule(rng.integers(5, 8) + 5 * label) for label in y]
model = make_pipeline(PersistenceFeatures(input_type="graphs"), SVC(C=10))
print(compare_to_baseline(model, graphs, y, cv=3))

# %%
# Any values on the vertices have extended persistence. Here they are the heights in a drawing. The
# whole graph gives one bar, the ring another, and each branch that points up or down one more.

graph = graphs[1]
places = GeodesicIsomap(metric="precomputed", n_neighbors=23).fit_transform(shortest_path(graph))
diagrams = persistence(graph, values=places[:, 1], extended=True)
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
for edge in np.argwhere(np.triu(graph)):
    left.plot(*places[edge].T, "o-", color="0.3")
left.set(ylabel="value", xticks=[])
names = {
    "ordinary": "branch\ndown",
    "relative": "branch\nup",
    "extended+": "whole",
    "extended-": "ring",
}
kinds, bars = np.concatenate(diagrams.kinds), np.concatenate(list(diagrams))
right.vlines(range(len(bars)), *bars.T, linewidth=5)
right.set_xticks(range(len(bars)), [names[kind] for kind in kinds])
plt.show()
