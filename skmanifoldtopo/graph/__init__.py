"""Neighbour search, landmarks, graphs, shortest paths and Laplacians."""

from ._laplacian import affinity_graph, extension_weights, laplacian, local_scales, neighbor_matrix

__all__ = ["affinity_graph", "extension_weights", "laplacian", "local_scales", "neighbor_matrix"]
