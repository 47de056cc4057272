"""Edges from a square table of distances, sorted only as far as the sweep needs them.

The order is by length, then by higher and lower end.
"""

import numpy as np

from ..._utils import Array, inline_kernel, kernel
from ._graph import sort_together

_N_WITNESSES = 8


def sorted_edges(distances: Array, low: float, high: float) -> Array:
    """Return the ends of the edges with ``low < length <= high``, in order."""
    keys = _edge_keys(distances, low, high)
    keys.sort()
    return _ends_in_order(distances, keys)


@inline_kernel
def _bits_per_vertex(n_vertices: int) -> int:
    n_bits = 1
    while n_vertices >> n_bits:
        n_bits += 1
    return n_bits


@kernel
def _edge_keys(distances: Array, low: float, high: float) -> Array:
    """Return integers that hold the leading bits of each length, then its ends."""
    n, patterns = len(distances), distances.view(np.int64)
    n_bits = _bits_per_vertex(n)
    keys, size = np.empty(n * (n - 1) // 2, np.int64), np.uint64(0)
    leading = (2**63 - 1) >> 2 * n_bits << 2 * n_bits
    for i in range(n):
        for j in range(i):
            keys[size] = patterns[i, j] & leading | i << n_bits | j
            size += np.uint64((low < distances[i, j]) & (distances[i, j] <= high))
    return keys[:size]


@kernel
def _ends_in_order(distances: Array, keys: Array) -> Array:
    """Unpack sorted keys, first ordering each run of equal leading bits by its exact lengths."""
    n_bits = _bits_per_vertex(len(distances))
    mask, run_end = (1 << n_bits) - 1, 0
    ends, lengths = np.empty((len(keys), 2), np.int32), np.empty(len(keys))
    for edge in range(len(keys)):
        if run_end <= edge < len(keys) - 1 and (keys[edge] ^ keys[edge + 1]) >> 2 * n_bits == 0:
            run_end, is_sorted = edge, True
            while run_end < len(keys) and (keys[edge] ^ keys[run_end]) >> 2 * n_bits == 0:
                size = run_end - edge
                lengths[size] = distances[keys[run_end] >> n_bits & mask, keys[run_end] & mask]
                is_sorted &= lengths[max(size - 1, 0)] <= lengths[size]
                run_end += 1
            if not is_sorted:
                sort_together(lengths, keys[edge:], run_end - edge)
        ends[edge, 0], ends[edge, 1] = keys[edge] >> n_bits & mask, keys[edge] & mask
    return ends


def choose_witnesses(ends: Array, apexes: Array, n_vertices: int) -> Array:
    """Return a few near neighbours of each vertex of a connected graph, one vertex a column.

    Edges with empty links come first, because they point in different directions.
    """
    edges = np.append(np.flatnonzero(apexes < 0), np.flatnonzero(apexes[: 32 * n_vertices] >= 0))
    tails, heads = ends[edges].ravel(), ends[edges, ::-1].ravel()
    order = tails.astype(np.min_scalar_type(n_vertices)).argsort(kind="stable")
    degrees = np.bincount(tails)
    return heads[order[degrees.cumsum() - degrees + np.arange(_N_WITNESSES)[:, None] % degrees]]


@inline_kernel
def _precedes(length: float, vertex: int, other_length: float, other_vertex: int) -> bool:
    """Compare two edges from one vertex by their lengths and far ends."""
    return (length < other_length) | ((length == other_length) & (vertex < other_vertex))


@kernel
def last_empty_link(
    distances: Array, witnesses: Array, low: float, high: float, start: int, stop: int
) -> float:
    """Return the longest edge up to ``high`` with an empty link in some rows, or else ``low``.

    No loop is born later. The edges to witnesses must be no longer than ``low``; then a witness of
    one end is in the link if it is nearer to the other end, as about half of them are.
    """
    n = len(distances)
    pending, is_open = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for i in range(start, stop):
        row, size = distances[i], np.uint64(0)
        first, second = distances[witnesses[0, i]], distances[witnesses[1, i]]
        for j in range(i):
            is_open[j] = (low < row[j]) & (row[j] <= high) & (min(first[j], second[j]) >= row[j])
        for j in range(i):
            pending[size] = j
            size += is_open[j]
        # Rounds that keep the survivors have no branch to mispredict.
        for level in range(_N_WITNESSES):
            mine, theirs = witnesses[_N_WITNESSES - 1 - level, i], witnesses[level]
            n_pending, size, mine_row = size, np.uint64(0), distances[mine]
            for position in range(n_pending):
                j = pending[position]
                k = np.uint32(theirs[j])
                is_filled = _precedes(mine_row[j], mine, row[j], i)
                is_open[position] = not (is_filled | _precedes(row[k], k, row[j], j))
            for position in range(n_pending):
                pending[size] = pending[position]
                size += is_open[position]
        for position in range(size):
            j = pending[position]
            if row[j] > low:
                for v in range(n):
                    if _precedes(row[v], v, row[j], j) & _precedes(distances[j, v], v, row[j], i):
                        break
                else:
                    low = row[j]
    return low
