"""Exact single linkage of a growing set of rows.

Row ``i`` enters at step ``entry[i]``. A cut is the rows so far, their labels among ``n_parts``
components, and the least and greatest edge lengths that give those components.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from .._utils import Array, kernel, row_blocks, steps
from ..graph import bridge_components
from ..neighbors import NeighborIndex, pairwise_distances, symmetric_graph, take_rows

Cut: TypeAlias = tuple[Array, Array, float, float]


def cuts_from_all_pairs(index: NeighborIndex, entry: Array, n_parts: int) -> Iterator[Cut]:
    """Yield the cut after each step, looking once at each pair of rows, in linear memory."""
    order = np.argsort(entry, kind="stable")
    points = take_rows(index.X, order, index.metric)
    parents, heights = np.empty_like(order), np.empty(len(order))
    stops = np.unique(np.cumsum(np.bincount(entry)))
    for block in steps(row_blocks(len(order), 8 * len(order), max_rows=256), "Linking"):
        table = np.ascontiguousarray(
            pairwise_distances(points[block], points[: block.stop], metric=index.metric)
        )
        inner = stops[(block.start < stops) & (stops < block.stop)].tolist()
        for start, stop in pairwise([block.start, *inner, block.stop]):
            _insert_rows(table[start - block.start : stop - block.start], start, parents, heights)
            if stop >= n_parts and stop in stops:
                low, high = np.sort(np.append(0, heights[:stop]))[-n_parts - 1 :][:2]
                joined = np.flatnonzero(heights[:stop] <= low)
                yield order[:stop], _components(joined, parents[joined], stop), low, high


@kernel
def _insert_rows(table: Array, start: int, parents: Array, heights: Array) -> None:
    """Add rows to a dendrogram by Sibson's SLINK, overwriting their distances to earlier rows.

    ``heights[i]`` is where row ``i`` first joins a later row, and ``parents[i]`` the last row that
    it then joins.
    """
    for new, reach in enumerate(table, start):
        parents[new], heights[new] = new, np.inf
        for row in range(new):
            parent, height, distance = np.uintp(parents[row]), heights[row], reach[row]
            reach[parent] = min(reach[parent], max(height, distance))
            if height >= distance:
                parents[row], heights[row] = new, distance
        for row in range(new):
            if heights[row] >= heights[np.uintp(parents[row])]:
                parents[row] = new


def _components(tails: Array, heads: Array, n_rows: int) -> Array:
    forest = sparse.coo_array((np.ones(len(tails)), (tails, heads)), (n_rows, n_rows))
    return connected_components(forest, directed=False)[1]


def cuts_from_neighbors(
    index: NeighborIndex,
    entry: Array,
    distances: Array,
    neighbors: Array,
    n_parts: int,
    n_jobs: int | None,
) -> Iterator[Cut]:
    """Yield the cut after each step, from the neighbour graph and searches across its gaps."""
    n_rows = index.n_rows
    ends = np.array([np.repeat(np.arange(n_rows), neighbors.shape[1]), neighbors.ravel()])
    edge_entry = entry[ends].max(axis=0)
    # Each tree starts from the one before, which holds all that matters of the earlier edges.
    tree, lengths = ends[:, :0], np.empty(0)
    for step in steps(np.unique(entry), "Linking"):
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
        yield rows, _components(local[0, :n_joins], local[1, :n_joins], len(rows)), low, high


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
