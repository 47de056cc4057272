"""The scales at which the densest rows of a cloud have given Betti numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from .._utils import Array
from ..graph import (
    NeighborIndex,
    bridge_components,
    farthest_points,
    pairwise_distances,
    symmetric_graph,
    take_rows,
)
from ..topology import persistence

_TIE = 1e-9
_TRIM_STEP = 0.05


class Partition(NamedTuple):
    """The components of some rows under edges up to any length from ``low`` to ``high``."""

    rows: Array
    labels: Array
    low: float
    high: float

    @property
    def smallest(self) -> int:
        return np.bincount(self.labels).min()

    @property
    def score(self) -> float:
        """The range of scales, weighted, as trimming can widen a gap by eating into a cluster."""
        return (self.high - self.low) * np.sqrt(self.smallest)


def trimmed_partitions(
    index: NeighborIndex, n_parts: int, n_neighbors: int, max_trim: float, n_jobs: int | None
) -> Iterator[Partition]:
    """Drop ever fewer of the sparsest rows, and yield the single-linkage partition of the rest."""
    n_rows = index.n_rows
    distances, neighbors = index.kneighbors(min(n_neighbors, n_rows - 1), n_jobs=n_jobs)
    remoteness = distances.max(axis=1, initial=0)
    trims = np.linspace(max_trim, 0, int(np.ceil(max_trim / _TRIM_STEP - _TIE)) + 1)
    limits = np.quantile(remoteness, 1 - trims, method="higher") * (1 + _TIE)
    entry = np.searchsorted(limits, remoteness)
    ends = np.array([np.repeat(np.arange(n_rows), neighbors.shape[1]), neighbors.ravel()])
    edge_entry = entry[ends].max(axis=0)
    # Each tree starts from the one before, which holds all that matters of the earlier edges.
    tree, lengths = ends[:, :0], np.empty(0)
    for step in np.unique(entry):
        rows, is_new = np.flatnonzero(entry <= step), edge_entry == step
        tree = np.hstack([tree, ends[:, is_new]])
        lengths = np.append(lengths, distances.ravel()[is_new])
        if len(rows) < n_parts:
            continue
        position = np.cumsum(entry <= step) - 1
        local, lengths = _spanning_tree(
            index.subset(rows), position[tree], lengths, n_parts, n_jobs
        )
        tree, n_joins = rows[local], len(rows) - n_parts
        low, high = np.concatenate([[0], lengths, [np.inf]])[n_joins : n_joins + 2]
        if high > low * (1 + _TIE):
            forest = symmetric_graph(
                local[0, :n_joins], local[1, :n_joins], lengths[:n_joins], len(rows)
            )
            yield Partition(rows, connected_components(forest, connection="strong")[1], low, high)


def _spanning_tree(
    index: NeighborIndex, ends: Array, lengths: Array, n_exact: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """Return a spanning tree, shortest edge first, whose last edges are those of a minimal one.

    The given edges may miss a short link, so the longest of the tree are removed and replaced by
    an exact search, until no replacement is shorter than an edge that stayed.
    """
    n_rows = index.n_rows
    # scipy reads a length of 0 as no edge.
    graph = symmetric_graph(ends[0], ends[1], np.maximum(lengths, np.finfo(float).tiny), n_rows)
    forest = sparse.coo_array(minimum_spanning_tree(graph, overwrite=True))
    edges = np.array([forest.row, forest.col, forest.data])
    edges = edges[:, np.argsort(edges[2], kind="stable")]
    while True:
        kept = edges[:, : max(n_rows - 1 - n_exact, 0)]
        graph = symmetric_graph(kept[0], kept[1], kept[2], n_rows)
        bridges = np.array(bridge_components(graph, index, n_jobs=n_jobs)[:3])
        edges = np.hstack([kept, bridges])
        edges = edges[:, np.argsort(edges[2], kind="stable")]
        is_full = kept.shape[1] >= n_rows - 1 - n_exact
        if is_full and bridges[2].min(initial=np.inf) >= kept[2].max(initial=0):
            return edges[:2].astype(np.intp), edges[2]


def with_holes(
    partition: Partition,
    index: NeighborIndex,
    holes: tuple[int, ...],
    min_ratio: float,
    n_landmarks: int,
    field: int,
    n_jobs: int | None,
) -> Partition:
    """Narrow the scales to the longest range in which the Rips complex also has these holes.

    Each hole must stay open up to ``min_ratio`` times the start of the range, and longer the more
    rows were dropped, because dropping them opens holes in any cloud.
    """
    min_ratio *= np.sqrt(index.n_rows / len(partition.rows))
    points = take_rows(index.X, partition.rows, index.metric)
    if len(partition.rows) > n_landmarks:
        landmarks = farthest_points(points, n_landmarks, metric=index.metric)[0]
        points = take_rows(points, landmarks, index.metric)
    every_degree = persistence(
        pairwise_distances(points, metric=index.metric),
        max_dim=len(holes),
        max_scale=min_ratio * partition.high,
        field=field,
        metric="precomputed",
        n_jobs=n_jobs,
    )
    diagrams = list(every_degree)[1:]
    events = np.concatenate([[partition.low, partition.high], *(bars.ravel() for bars in diagrams)])
    scales = np.unique(events.clip(partition.low, partition.high))
    # Events that only rounding keeps apart, as on a grid, happen together.
    scales = scales[np.append(scales[1:] > scales[:-1] * (1 + _TIE), True)]
    matches = np.ones(len(scales) - 1, dtype=bool)
    for bars, wanted in zip(diagrams, holes, strict=True):
        born, dead = (np.searchsorted(ends, scales[:-1], side="right") for ends in np.sort(bars.T))
        matches &= born - dead == wanted
    ranges = scales[np.diff(matches, prepend=False, append=False)].reshape(-1, 2)
    births, deaths = np.concatenate(diagrams).T
    lasting = [
        (low, high)
        for low, high in ranges
        if not np.any((births <= low) & (low < deaths) & (deaths < min_ratio * low))
    ]
    low, high = max(lasting, key=np.ptp, default=(0.0, 0.0))
    return partition._replace(low=low, high=high)
