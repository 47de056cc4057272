"""Places in the plane for the vertices of a graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from sklearn.manifold import smacof

from .._utils import Array


def graph_layout(edges: Array, n_nodes: int) -> Array:
    """Place each component so that distances follow numbers of edges, and set them in rows."""
    graph = sparse.csr_matrix((np.ones(len(edges)), edges.T), (n_nodes, n_nodes))
    labels, places = connected_components(graph, directed=False)[1], np.zeros((n_nodes, 2))
    left, top, bottom, width = 0.0, 0.0, 0.0, 2 * np.sqrt(n_nodes)
    for label in np.argsort(-np.bincount(labels), kind="stable"):
        members, part = np.flatnonzero(labels == label), np.zeros((1, 2))
        if len(members) > 1:
            hops = shortest_path(graph[members][:, members], directed=False)
            centred = hops**2 - (hops**2).mean(axis=0)
            start = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))[1][:, :2]
            # The jitter parts twins, such as two leaves of one node.
            start = start + np.random.default_rng(0).normal(0, 0.01, start.shape)
            part = smacof(hops, init=start, n_init=1, eps=1e-5, normalized_stress=False)[0]
        if left > width:
            left, top = 0.0, bottom - 1.5
        places[members] = part = part - [part[:, 0].min() - left, part[:, 1].max() - top]
        left, bottom = part[:, 0].max() + 1.5, min(bottom, part[:, 1].min())
    return places
