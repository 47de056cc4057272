"""Bridges, shortest paths, Laplacians and diffusion on neighbour graphs."""

from ._bridges import bridge_components
from ._diffusion import AffinityGraph, Diffusion, Placement
from ._laplacian import (
    affinity_graph,
    average_directions,
    extension_shares,
    laplacian,
    local_scales,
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
    "farthest_vertices",
    "laplacian",
    "local_scales",
    "nearest_source",
    "shortest_paths",
    "truncated_paths",
]
