"""Persistence of a complex that is listed level by level."""

import numpy as np
from scipy import sparse

from ..._utils import Array, inline_kernel, kernel, modular_inverse, plain_kernel
from .._merges import merge_basins, stable_order
from ._complex import Level

_COLUMNS_PER_CALL = 100_000  # Python sees Ctrl-C between calls
_ABSENT = -1


def pair_simplices(levels: list[Level], field: int, fills_space: bool) -> list[tuple[Array, Array]]:
    """Return, for all levels but the top, the simplices that give birth, and their killers or -1.

    Simplices arrive by value, then by row. With ``fills_space`` the top ones triangulate a ball, so
    that voids are the components of the complement and merge in reverse.
    """
    orders = [stable_order(level.values) for level in levels[1 : len(levels) - fills_space]]
    vertices = levels[0].last
    retired = merge_basins(
        levels[0].values, vertices.copy(), levels[1].facets.take(orders[0], axis=0), False
    )
    killers = np.full(len(vertices) + 1, _ABSENT)  # idle edges write to the last place
    killers[retired] = orders[0]
    pairs, voids = [(np.arange(len(vertices)), killers[:-1])], []
    if fills_space:
        cells, faces = levels[-1], orders[-1]
        sides = _sides_of(cells.facets, len(faces)).take(faces, axis=0)
        closed = merge_basins(cells.values, np.arange(len(cells.last), dtype=np.int32), sides, True)
        closes = closed >= 0
        # A face that closes a void kills nothing, so the degree below can ignore it.
        voids, orders[-1] = [(faces[closes], closed[closes].astype(np.int64))], faces[~closes]
    for level, above, order, cofaces in zip(
        levels[1:], levels[2:], orders, orders[1:], strict=False
    ):
        is_born = np.append(level.values < np.inf, False)
        is_born[pairs[-1][1]] = False
        born = order[is_born[order]][::-1].copy()
        cofaces = cofaces[: np.count_nonzero(above.values[cofaces] < np.inf)]
        pivots = _pivots(born, above.facets.take(cofaces, axis=0), len(order), field)
        pairs.append((born, np.append(cofaces, _ABSENT)[pivots]))
    return pairs + voids


@kernel
def _sides_of(facets: Array, n_faces: int) -> Array:
    """Return the two cells beside each face; a face on the boundary has its one cell twice."""
    sides = np.full((n_faces, 2), _ABSENT, np.int32)
    for cell in range(len(facets)):
        for face in facets[cell]:
            sides[face, 0], sides[face, 1] = cell, cell if sides[face, 1] < 0 else sides[face, 1]
    return sides


def _pivots(columns: Array, facets: Array, n_simplices: int, field: int) -> Array:
    """Reduce the coboundaries of some simplices in turn; return each one's first coface, or -1."""
    n_rows, width = facets.shape
    signs = np.tile((-1) ** np.arange(width, dtype=np.int8), n_rows)
    starts = np.arange(0, facets.size + 1, width, dtype=np.int32 if facets.size < 2**31 else int)
    matrix = sparse.csr_array((signs, facets.ravel(), starts), (n_rows, n_simplices)).tocsc()
    spans = np.stack([matrix.indptr[columns], matrix.indptr[columns + 1]], axis=1, dtype=np.int64)
    entries = matrix.indices, matrix.data, np.empty((2 * n_rows + 1, 2), np.int32)
    owners, totals, heap = np.full((3, n_rows + 1), _ABSENT, np.int32)
    column, end = 0, matrix.nnz
    while column < len(columns):
        if end + n_rows > matrix.nnz + len(entries[2]):
            entries = *entries[:2], np.concatenate([entries[2]] * 2)
        stop = min(column + _COLUMNS_PER_CALL, len(columns))
        column, end = _reduce(entries, spans, field, owners, totals, heap, column, stop, end)
    pivots = np.full(len(columns) + 1, _ABSENT)  # rows with no owner write to the last place
    pivots[owners] = np.arange(n_rows + 1)
    return pivots[:-1]


@inline_kernel
def _entry(entries: tuple[Array, Array, Array], place: int) -> tuple[int, int]:
    """Return a row and its coefficient. The reduced columns follow those of the matrix."""
    rows, signs, reduced = entries
    if place < len(rows):
        return np.int64(rows[place]), np.int64(signs[place])  # type: ignore[return-value]
    return reduced[place - len(rows), 0], reduced[place - len(rows), 1]


@plain_kernel
def _reduce(
    entries: tuple[Array, Array, Array],
    spans: Array,
    field: int,
    owners: Array,
    totals: Array,
    heap: Array,
    start: int,
    stop: int,
    end: int,
) -> tuple[int, int]:
    """Add earlier columns to each column until its first row has no owner, or none is left.

    Return the column reached, short of ``stop`` if it might not fit, and the end of the entries.
    """
    rows, _, reduced = entries
    for column in range(start, stop):
        if spans[column, 0] < spans[column, 1] and owners[rows[spans[column, 0]]] != _ABSENT:
            if end + len(heap) - 1 > len(rows) + len(reduced):
                return column, end
            size, other, factor = np.int64(0), column, 1
            while other != _ABSENT:
                for place in range(spans[other, 0], spans[other, 1]):
                    row, value = _entry(entries, place)
                    if totals[row] == _ABSENT:
                        _sift_up(heap, size, row)
                        size, totals[row] = size + 1, 0
                    totals[row] = (totals[row] + factor * value) % field
                while size and totals[heap[0]] == 0:
                    size, totals[heap[0]] = size - 1, _ABSENT
                    _sift_down(heap, size)
                other = owners[heap[0]] if size else _ABSENT
                if other != _ABSENT:
                    inverse = modular_inverse(_entry(entries, spans[other, 0])[1], field)
                    factor = (field - totals[heap[0]]) * inverse % field
            spans[column, 0] = end
            for row in heap[:size]:
                reduced[end - len(rows), 0], reduced[end - len(rows), 1] = row, totals[row]
                end, totals[row] = end + (totals[row] != 0), _ABSENT
            spans[column, 1] = end
        if spans[column, 0] < spans[column, 1]:
            owners[_entry(entries, spans[column, 0])[0]] = column
    return stop, end


@inline_kernel
def _sift_up(heap: Array, hole: int, item: int) -> None:
    while hole and item < heap[(hole - 1) >> 1]:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = item


@inline_kernel
def _sift_down(heap: Array, size: int) -> None:
    """Replace the root by the item at position ``size``."""
    hole, child = 0, 1
    while child < size:
        child += heap[child + 1] < heap[child]
        if heap[child] >= heap[size]:
            break
        heap[hole], hole, child = heap[child], child, 2 * child + 1
    heap[hole] = heap[size]
