"""Complexes whose simplices enter at the radius of their smallest enclosing ball."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import TIE, Array, check_memory, kernel
from ._balls import enclose
from ._delaunay import triangulate
from ._edges import Edges, close_pairs, collapse

_FEW_SIMPLICES = 50_000  # built in about a hundredth of a second
_MAX_SIMPLICES = 2**30  # so that an int32 can name each


class Level(NamedTuple):
    """The simplices of one dimension, each with its vertices in ascending order."""

    facets: Array  # column i: the row, one level down, of the face without vertex i
    last: Array  # the highest vertex
    values: Array  # the squared radius; infinite for a simplex that never enters


def delaunay_levels(points: Array, top: int, limit: float) -> list[Level]:
    """Return the Delaunay complex up to dimension ``top``; ``limit`` is a squared radius.

    At every radius it has the homology of the whole nerve (Bauer and Edelsbrunner, 2017).
    """
    simplices = triangulate(points)
    n_vertices = len(points) + simplices.shape[1]
    upper = []
    while simplices.shape[1] > 2:
        faces, facets = _faces_of(simplices, n_vertices)
        if simplices.shape[1] <= top + 1:
            upper.append((facets, simplices[:, -1].copy()))
        simplices = faces
    vertex_values, squares = _measure_edges(points, simplices, n_vertices, limit)
    levels = _graph_levels(vertex_values, simplices[:, 0], simplices[:, 1], squares)
    for facets, last in reversed(upper):
        is_top = len(levels) == len(upper) + 1
        values, squares = enclose(facets, levels[-1].values, squares, limit, is_top)
        levels.append(Level(facets, last, values))
    return levels


def nerve_levels(edges: Edges, top: int, limit: float) -> list[Level]:
    """Return the nerve up to dimension ``top`` or its first empty level, each level sorted."""
    squares = edges.squares[:, None]
    levels = _graph_levels(np.zeros(edges.n_points), edges.first, edges.second, squares)
    while len(levels) <= top and len(levels[-1].last):
        facets, last, below = levels[-1].facets, levels[-1].last, len(levels[-2].last)
        count = _cofaces(facets, last, below, -1)[2]
        check_nerve_size([0] * len(levels) + [count], edges.n_points)
        facets, last, _ = _cofaces(facets, last, below, count)
        values, squares = enclose(facets, levels[-1].values, squares, limit, len(levels) == top)
        if values.max(initial=0) == np.inf:
            kept = values < np.inf
            facets, last, values, squares = facets[kept], last[kept], values[kept], squares[kept]
        levels.append(Level(facets, last, values))
    return levels[: top + 1]


def whole_levels(points: Array, top: int, limit: float) -> list[Level]:
    """Return the nerve itself, unless an estimate of its size passes the memory limit."""
    check_nerve_size(estimate_nerve_size(points, top, limit), len(points))
    return nerve_levels(close_pairs(points, limit), top, limit)


def clique_levels(graph: sparse.csr_array, top: int) -> list[Level]:
    """Return the cliques of a symmetric graph: the nerve of balls that meet if their pairs do."""
    pairs = sparse.triu(graph, 1, format="csr").tocoo()
    edges = Edges(graph.shape[0], pairs.row, pairs.col, np.ones(pairs.nnz))
    counts = _extrapolate(edges.n_points, partial(_among, edges), top, np.inf)
    check_nerve_size(counts, edges.n_points)
    return nerve_levels(edges, top, np.inf)


def thinned_levels(points: Array, top: int, limit: float, budget: float) -> list[Level]:
    """Return a subcomplex with the nerve's bars, or nothing if it passes ``budget`` simplices."""
    counts = estimate_nerve_size(points, top, limit)
    # Thinning takes time in proportion to the triangles, and gains little without a limit.
    if sum(counts[:3]) > 4 * budget or (limit == np.inf and sum(counts) > budget):
        return []
    check_nerve_size(counts[:3], len(points))
    edges = close_pairs(points, limit)
    if sum(counts) > _FEW_SIMPLICES and top > 1:
        # At this radius every ball holds the centroid, so all holes have closed.
        filled = np.square(points - points.mean(axis=0)).sum(axis=1).max() * (1 + TIE)
        edges = collapse(edges, min(limit, filled))
        counts = _extrapolate(len(points), partial(_among, edges), top, limit)
    if sum(counts) > budget:
        return []
    check_nerve_size(counts, len(points))
    return nerve_levels(edges, top, limit)


def _among(edges: Edges, rows: Array) -> Edges:
    is_chosen = np.zeros(edges.n_points, dtype=bool)
    is_chosen[rows] = True
    kept = edges.where(is_chosen[edges.first] & is_chosen[edges.second])
    rank = is_chosen.cumsum() - 1
    return Edges(len(rows), rank[kept.first], rank[kept.second], kept.squares)


def estimate_nerve_size(points: Array, top: int, limit: float) -> list[float]:
    """Estimate the number of simplices of each dimension, without listing all edges."""
    return _extrapolate(len(points), lambda rows: close_pairs(points[rows], limit), top, limit)


def _extrapolate(
    n_points: int, edges_among: Callable[[Array], Edges], top: int, limit: float
) -> list[float]:
    """Count the simplices of ever larger random subsets, until there are enough to go by."""
    bounds = [float(math.comb(n_points, size + 1)) for size in range(min(top, 9) + 1)]
    if sum(bounds) < _FEW_SIMPLICES:
        return bounds
    order = np.random.default_rng(0).permutation(n_points)
    size = min(16, n_points)
    while True:
        counts = [len(level.last) for level in nerve_levels(edges_among(order[:size]), top, limit)]
        larger = math.ceil(size * 8 ** (1 / max(len(counts), 3)))
        if sum(counts) > _FEW_SIMPLICES or 2 * larger > n_points:
            # A simplex is in the subset when each of its vertices is.
            odds = np.cumprod([(n_points - i) / max(size - i, 1) for i in range(len(counts))])
            return list(odds * counts)
        size = larger


def check_nerve_size(counts: list[float], n_points: int) -> None:
    """Refuse a nerve with these numbers of simplices if it would not fit in memory."""
    n_bytes = sum(count * (32 + 16 * dim) for dim, count in enumerate(counts))
    n_bytes += sum(count * (32 + 4 * dim * (dim + 1)) for dim, count in enumerate(counts[:-1]))
    what = f"The nerve of {n_points:,} balls, with about {sum(counts):.2g} simplices,"
    remedy = "Lower the radius, max_scale or max_dim, or use fewer points or the Rips filtration"
    check_memory(n_bytes, what, remedy)
    if max(counts) >= _MAX_SIMPLICES:
        raise ValueError(f"{what} is too large to index. {remedy}.")


def _graph_levels(vertex_values: Array, first: Array, second: Array, squares: Array) -> list[Level]:
    vertices = np.arange(len(vertex_values), dtype=np.int32)
    facets = np.empty((len(first), 2), np.int32)
    facets[:, 0], facets[:, 1] = second, first
    return [
        Level(np.empty((len(vertices), 0), np.int32), vertices, vertex_values),
        Level(facets, facets[:, 0].copy(), squares[:, 0] / 4),
    ]


@kernel
def _measure_edges(
    points: Array, edges: Array, n_vertices: int, limit: float
) -> tuple[Array, Array]:
    """Return the vertices' values and the squared lengths; the wrapping corners never enter."""
    vertex_values = np.full(n_vertices, np.inf)
    squares = np.full((len(edges), 1), np.inf)
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        if first < len(points):
            vertex_values[first] = 0.0
        if second < len(points):
            vertex_values[second] = square = 0.0
            for axis in range(points.shape[1]):
                square += (points[first, axis] - points[second, axis]) ** 2
            if square <= 4 * limit:
                squares[edge, 0] = square
    return vertex_values, squares


@kernel
def _faces_of(simplices: Array, n_vertices: int) -> tuple[Array, Array]:
    """Return the distinct facets of the simplices, and each simplex's rows among them."""
    n_simplices, width = simplices.shape
    faces = np.empty((n_simplices * width + 1, width - 1), np.int32)
    facets = np.empty((n_simplices, width), np.int32)
    size = 64
    while size <= n_simplices * width:
        size *= 2
    table = np.full(size, -1, np.int32)
    slots_per_vertex = size / n_vertices
    count = 0
    for simplex in range(n_simplices):
        for omitted in range(width):
            code = np.int64(0)
            for corner in range(width - 1):
                faces[count, corner] = vertex = simplices[simplex, corner + (corner >= omitted)]
                code = (code + vertex) * 6364136223846793005
            # The first probes stay near those of nearby vertices, and so in the cache.
            slot = np.int64(faces[count, 0] * slots_per_vertex) + (code >> 57)
            n_probes = 0
            while True:
                slot &= size - 1
                face = table[slot]
                if face < 0:
                    table[slot] = face = count
                    count += 1
                    break
                difference = 0
                for corner in range(width - 1):
                    difference |= faces[face, corner] ^ faces[count, corner]
                if difference == 0:
                    break
                n_probes += 1
                slot += 1 if n_probes < 4 else code >> 25 | 1
            facets[simplex, omitted] = face
    return faces[:count], facets


@kernel
def _cofaces(facets: Array, last: Array, n_below: int, count: int) -> tuple[Array, Array, int]:
    """Return the ``count`` simplices one level up whose facets all exist; -1 only counts them.

    Simplices that differ in the last vertex alone are consecutive, and each pair of them spans a
    candidate. Its other facets extend the first one's facets by the same vertex.
    """
    n_simplices, width = facets.shape
    starts = np.zeros(n_below + 1, np.int64)
    for simplex in range(n_simplices):
        starts[facets[simplex, width - 1] + 1] += 1
    for face in range(n_below):
        starts[face + 1] += starts[face]
    new_facets = np.empty((max(count, 0), width + 1), np.int32)
    new_last = np.empty(max(count, 0), np.int32)
    cursors = np.empty(width - 1, np.int64)
    found = 0
    for simplex in range(n_simplices):
        for slot in range(width - 1):
            cursors[slot] = starts[facets[simplex, slot]]
        for sibling in range(simplex + 1, starts[facets[simplex, width - 1] + 1]):
            vertex, exists = last[sibling], True
            for slot in range(width - 1):
                cursor, end = cursors[slot], starts[facets[simplex, slot] + 1]
                while cursor < end and last[cursor] < vertex:
                    cursor += 1
                cursors[slot] = cursor
                if cursor == end or last[cursor] != vertex:
                    exists = False
                    break
            if exists and count >= 0:
                for slot in range(width - 1):
                    new_facets[found, slot] = cursors[slot]
                new_facets[found, width - 1], new_facets[found, width] = sibling, simplex
                new_last[found] = vertex
            found += exists
    return new_facets, new_last, found
