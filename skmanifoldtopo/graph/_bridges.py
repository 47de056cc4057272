"""The shortest links that join a graph's components."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from .._utils import Array, some_rows
from ..neighbors import NeighborIndex


def bridge_components(
    graph: sparse.csr_array, index: NeighborIndex, *, n_jobs: int | None = None
) -> tuple[Array, Array, Array, int]:
    """Return the ends and lengths of a minimum spanning tree over the components, and their count.

    ``index`` holds the graph's vertices. In each round every component but the largest takes its
    shortest link (Boruvka's algorithm). Where the rows are too many for an exact search, the links
    are the shortest among a sample of them.
    """
    # On a symmetric graph the strong components are the same, and need no transpose.
    n_components, labels = connected_components(graph, connection="strong")
    if n_components > 1 and index.lists_edges:
        raise ValueError(
            f"The sparse precomputed graph has {n_components} components, and no distance between "
            "them is known. Store more neighbours, pass dense distances, or give GeodesicMetric "
            'disconnected="inf".'
        )
    kept = np.arange(len(labels))
    if n_components > 1 and index.recall < 1:
        kept = np.union1d(some_rows(kept, 2**13), np.unique(labels, return_index=True)[1])
        index, labels = index.subset(kept), labels[kept]
    rows, columns, lengths = [], [], []
    while labels.max() > 0:
        distances, partners = _nearest_outside(index, labels, n_jobs)
        by_length = np.argsort(distances, kind="stable")
        shortest = by_length[np.sort(np.unique(labels[by_length], return_index=True)[1])]
        merged = DisjointSet(range(labels.max() + 1))
        for row in shortest[np.isfinite(distances[shortest])]:
            if merged.merge(labels[row], labels[partners[row]]):
                rows.append(row)
                columns.append(partners[row])
                lengths.append(distances[row])
        roots = [merged[label] for label in range(labels.max() + 1)]
        labels = np.unique(roots, return_inverse=True)[1][labels]
    return kept[rows], kept[columns], np.array(lengths), n_components


def _nearest_outside(
    index: NeighborIndex, labels: Array, n_jobs: int | None
) -> tuple[Array, Array]:
    """Find the nearest row of another component, for all rows but the largest component's."""
    distances, partners = np.full(len(labels), np.inf), np.zeros(len(labels), dtype=np.intp)
    for is_asking, is_offered in _splits(labels):
        asking, offered = np.flatnonzero(is_asking), np.flatnonzero(is_offered)
        if not len(asking) or not len(offered):
            continue
        queries = index.X[asking][:, offered] if index.metric == "precomputed" else index.X[asking]
        found, positions = index.subset(offered).kneighbors(1, queries, n_jobs=n_jobs)
        closer = found[:, 0] < distances[asking]
        distances[asking[closer]] = found[closer, 0]
        partners[asking[closer]] = offered[positions[closer, 0]]
    return distances, partners


def _splits(labels: Array) -> Iterator[tuple[Array, Array]]:
    """Yield pairs of row masks. Two labels differ in some bit, so few splits part every pair."""
    is_minor = labels != np.bincount(labels).argmax()
    yield is_minor, ~is_minor
    for bit in range(int(labels.max()).bit_length()):
        has_bit = (labels >> bit) & 1 == 1
        yield is_minor & has_bit, is_minor & ~has_bit
        yield is_minor & ~has_bit, is_minor & has_bit
