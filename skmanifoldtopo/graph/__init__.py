"""Neighbour search, landmarks, graphs, shortest paths and Laplacians."""

from ._bridges import bridge_components
from ._build import csr_from_neighbors, csr_from_sorted_rows, symmetric_graph
from ._distances import (
    EUCLIDEAN,
    check_table_memory,
    densify_if_cheap,
    pairwise_distances,
    squared_distance,
    symmetrize,
)
from ._distinct import NeighborTransformer
from ._eigen import largest_eigenpairs, orient, smallest_eigenpairs
from ._hops import count_hops
from ._landmarks import farthest_points, outermost_row
from ._laplacian import (
    affinity_graph,
    average_directions,
    extension_shares,
    extension_weights,
    laplacian,
    local_scales,
    shared_neighbor_graph,
)
from ._laplacian_solver import LaplacianSolver
from ._neighbors import NeighborIndex, estimate_dimension, keep_nearest
from ._paths import extend_paths, farthest_vertices, nearest_source, shortest_paths, truncated_paths
from ._principal_axes import PrincipalAxes, principal_axes
from ._rows import group_twins, take_rows, unique_rows

__all__ = [
    "EUCLIDEAN",
    "LaplacianSolver",
    "NeighborIndex",
    "NeighborTransformer",
    "PrincipalAxes",
    "affinity_graph",
    "average_directions",
    "bridge_components",
    "check_table_memory",
    "count_hops",
    "csr_from_neighbors",
    "csr_from_sorted_rows",
    "densify_if_cheap",
    "estimate_dimension",
    "extend_paths",
    "extension_shares",
    "extension_weights",
    "farthest_points",
    "farthest_vertices",
    "group_twins",
    "keep_nearest",
    "laplacian",
    "largest_eigenpairs",
    "local_scales",
    "nearest_source",
    "orient",
    "outermost_row",
    "pairwise_distances",
    "principal_axes",
    "shared_neighbor_graph",
    "shortest_paths",
    "smallest_eigenpairs",
    "squared_distance",
    "symmetric_graph",
    "symmetrize",
    "take_rows",
    "truncated_paths",
    "unique_rows",
]
