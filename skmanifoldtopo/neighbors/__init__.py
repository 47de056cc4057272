"""Distances between rows, distinct rows, landmarks and neighbour searches."""

from ._base import MetricMixin, NeighborTransformer
from ._distances import (
    EUCLIDEAN,
    PathMetric,
    check_table_memory,
    pairwise_distances,
    squared_distance,
    symmetrize,
)
from ._graph import NeighborGraph
from ._index import NeighborIndex, estimate_dimension
from ._landmarks import farthest_points, outermost_row
from ._metric import Measured, check_metric, refuse_graph, resolve_metric, takes_distances
from ._rows import group_twins, take_rows, unique_rows
from ._sparse_graphs import (
    csr_from_neighbors,
    csr_from_sorted_rows,
    keep_nearest,
    row_of_each_entry,
    symmetric_graph,
)

__all__ = [
    "EUCLIDEAN",
    "Measured",
    "MetricMixin",
    "NeighborGraph",
    "NeighborIndex",
    "NeighborTransformer",
    "PathMetric",
    "check_metric",
    "check_table_memory",
    "csr_from_neighbors",
    "csr_from_sorted_rows",
    "estimate_dimension",
    "farthest_points",
    "group_twins",
    "keep_nearest",
    "outermost_row",
    "pairwise_distances",
    "refuse_graph",
    "resolve_metric",
    "row_of_each_entry",
    "squared_distance",
    "symmetric_graph",
    "symmetrize",
    "take_rows",
    "takes_distances",
    "unique_rows",
]
