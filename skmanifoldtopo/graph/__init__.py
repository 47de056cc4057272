"""Bridges, shortest paths, Laplacians and diffusion on neighbour graphs."""

from ._bridges import bridge_components
from ._diffusion import AffinityGraph, Diffusion, Placement
from ._laplacian import (
    affinity_graph,
    average_directions,
    extension_shares,
    extension_weights,
    laplacian,
    local_scales,
    shared_neighbor_graph,
)
from ._paths import extend_paths, farthest_vertices, nearest_source, shortest_paths, truncated_paths

__all__ = [
    "AffinityGraph",
    "Diffusion",
    "Placement",
    "affinity_graph",
    "average_directions",
    "bridge_components",
    "extend_paths",
    "extension_shares",
    "extension_weights",
    "farthest_vertices",
    "laplacian",
    "local_scales",
    "nearest_source",
    "shared_neighbor_graph",
    "shortest_paths",
    "truncated_paths",
]
