"""The edges of a Rips filtration in order, and look-ups among them."""

from typing import Any, NamedTuple

import numpy as np

from ..._utils import Array, inline_kernel, inner_kernel, plain_kernel

NEVER = 2**31 - 1  # the rank of an edge that is absent

# numba compiles a kernel anew for each literal that it is passed, but not for this.
ZERO: Any = np.int64(0)


class EdgeGraph(NamedTuple):
    """Edges named by their rank, which is their place in order of length.

    The link of an edge is the graph on the common neighbours that its ends have when it arrives.
    ``lengths`` and ``ages`` are flat square tables if ``indptr`` is empty, or else CSR data.
    """

    n_vertices: int
    ends: Array  # by rank, the higher vertex first
    apexes: Array  # by rank, any vertex of the link, or -1
    lengths: Array
    ages: Array  # NEVER - rank, so that fresh zeros mean "absent"
    indptr: Array
    columns: Array


@inline_kernel
def position_of(graph: EdgeGraph, a: int, b: int) -> int:
    """Return where ``lengths`` and ``ages`` hold a pair of vertices, or -1."""
    if len(graph.indptr) == 0:
        return a * graph.n_vertices + b
    return _search_row(graph.indptr, graph.columns, a, b)


@inner_kernel
def _search_row(indptr: Array, columns: Array, row: int, column: int) -> int:
    position, size = indptr[row], indptr[row + 1] - indptr[row]
    while size > 1:
        half = size >> 1
        position += half * (columns[position + half] <= column)
        size -= half
    return position if size and columns[position] == column else -1


@inline_kernel
def rank_of(graph: EdgeGraph, a: int, b: int) -> int:
    """Return the rank of the edge between two vertices, or ``NEVER``."""
    position = position_of(graph, a, b)
    return NEVER - graph.ages[position] if position >= 0 else NEVER


@inline_kernel
def ends_of(graph: EdgeGraph, edge: int) -> tuple[int, int]:
    """Return an edge's ends as 64-bit integers, so that callees compile for one type only."""
    return np.int64(graph.ends[edge, 0]), np.int64(graph.ends[edge, 1])  # type: ignore[return-value]


@plain_kernel
def record_ages(graph: EdgeGraph, start: int, stop: int) -> None:
    """Enter a range of edges in the square table."""
    for edge in range(start, stop):
        i, j = ends_of(graph, edge)
        graph.ages[i * graph.n_vertices + j] = graph.ages[j * graph.n_vertices + i] = NEVER - edge


@inner_kernel
def first_common_neighbor(graph: EdgeGraph, a: int, b: int, c: int, d: int, before: int) -> int:
    """Return the first vertex to be joined to all four, or -1 if none is by the edge ``before``."""
    n, ages, age = graph.n_vertices, graph.ages, np.int32(0)
    if len(graph.indptr) == 0:
        row_a, row_b, row_c, row_d = ages[a * n :], ages[b * n :], ages[c * n :], ages[d * n :]
        for k in range(n):
            age = max(age, min(min(row_a[k], row_b[k]), min(row_c[k], row_d[k])))
    else:
        for position in range(graph.indptr[a], graph.indptr[a + 1]):
            youngest = ages[position]
            for other in (b, c, d):
                if youngest > age:
                    found = _search_row(graph.indptr, graph.columns, other, graph.columns[position])
                    youngest = min(youngest, ages[found]) if found >= 0 else np.int32(0)
            age = max(age, youngest)
    if NEVER - age >= before:
        return -1
    i, j = ends_of(graph, NEVER - age)
    return j if (i == a) | (i == b) | (i == c) | (i == d) else i


@inner_kernel
def list_link(graph: EdgeGraph, edge: int, members: Array) -> int:
    """Write the vertices of an edge's link, and return their number."""
    i, j = ends_of(graph, edge)
    is_square = len(graph.indptr) == 0
    start = i * graph.n_vertices if is_square else graph.indptr[i]
    stop = start + graph.n_vertices if is_square else graph.indptr[i + 1]
    size = 0
    for position in range(start, stop):
        k = position - start if is_square else graph.columns[position]
        members[size] = k
        size += max(NEVER - graph.ages[position], rank_of(graph, j, k)) < edge
    return size


@inner_kernel
def sort_together(values: Array, labels: Array, size: int) -> None:
    """Shell-sort the first entries of two arrays by value, then label."""
    gap = 1
    while gap < size // 4:
        gap = 3 * gap + 1
    while gap:
        for last in range(gap, size):
            value, label, place = values[last], labels[last], last
            while place >= gap and (
                values[place - gap] > value
                or (values[place - gap] == value and labels[place - gap] > label)
            ):
                values[place], labels[place] = values[place - gap], labels[place - gap]
                place -= gap
            values[place], labels[place] = value, label
        gap //= 3
