"""Distances between rows, distinct rows, landmarks and neighbour searches."""

from ._distances import (
    EUCLIDEAN,
    check_table_memory,
    pairwise_distances,
    squared_distance,
    symmetrize,
)
from ._distinct import NeighborTransformer
from ._index import NeighborIndex, estimate_dimension, keep_nearest
from ._landmarks import farthest_points, first_largest, outermost_row
from ._rows import group_twins, take_rows, unique_rows
from ._sparse_graphs import csr_from_neighbors, csr_from_sorted_rows, symmetric_graph

__all__ = [
    "EUCLIDEAN",
    "NeighborIndex",
    "NeighborTransformer",
    "check_table_memory",
    "csr_from_neighbors",
    "csr_from_sorted_rows",
    "estimate_dimension",
    "farthest_points",
    "first_largest",
    "group_twins",
    "keep_nearest",
    "outermost_row",
    "pairwise_distances",
    "squared_distance",
    "symmetric_graph",
    "symmetrize",
    "take_rows",
    "unique_rows",
]
