"""Simplices as the increasing rows of an int64 array, in lexicographic order."""

import numpy as np

from .._utils import Array, kernel

_DIGIT_BITS = 11


def sort_vertices(rows: Array) -> int:
    """Sort within each row, in place; return the first row that repeats a vertex, or -1."""
    rows.sort()
    repeating = np.nonzero(rows[:, 1:] == rows[:, :-1])[0]
    return int(repeating[0]) if len(repeating) else -1


def sorted_unique(rows: Array) -> Array:
    """Return the distinct rows in order, in linear time; ``rows`` itself if it is so already."""
    if _is_sorted(rows):
        return rows
    lowest = int(rows.min())
    n_bits = (int(rows.max()) - lowest).bit_length()
    return _radix_sort(rows.copy(), np.empty_like(rows), lowest, n_bits)


@kernel(inline="always")
def _compare(rows: Array, i: int, others: Array, j: int) -> int:
    """Return the sign of ``rows[i] - others[j]``, on as many columns as ``rows`` has."""
    for column in range(rows.shape[1]):
        if rows[i, column] != others[j, column]:
            return -1 if rows[i, column] < others[j, column] else 1
    return 0


@kernel
def _is_sorted(rows: Array) -> bool:
    i = 1
    while i < len(rows) and _compare(rows, i - 1, rows, i) < 0:
        i += 1
    return i >= len(rows)


@kernel
def _radix_sort(rows: Array, spare: Array, lowest: int, n_bits: int) -> Array:
    mask = (1 << min(n_bits, _DIGIT_BITS)) - 1
    for column in range(rows.shape[1] - 1, -1, -1):
        for shift in range(0, n_bits, _DIGIT_BITS):
            starts = np.zeros(mask + 2, dtype=np.int64)
            for i in range(len(rows)):
                starts[((rows[i, column] - lowest) >> shift & mask) + 1] += 1
            for digit in range(mask):
                starts[digit + 1] += starts[digit]
            for i in range(len(rows)):
                digit = (rows[i, column] - lowest) >> shift & mask
                for j in range(rows.shape[1]):
                    spare[starts[digit], j] = rows[i, j]
                starts[digit] += 1
            rows, spare = spare, rows
    n_distinct = 1
    for i in range(1, len(rows)):
        if _compare(rows, i, rows, n_distinct - 1):
            for j in range(rows.shape[1]):
                rows[n_distinct, j] = rows[i, j]
            n_distinct += 1
    return rows if n_distinct == len(rows) else rows[:n_distinct].copy()


def find_facets(arrays: list[Array]) -> list[Array]:
    """Return for each k >= 1 a table: the position of each k-simplex without its i-th vertex."""
    # The one facet of every vertex is the empty simplex.
    tables = [np.zeros(vertices.shape, dtype=np.int64) for vertices in arrays[:1]]
    for k in range(1, len(arrays)):
        tables.append(np.empty(arrays[k].shape, dtype=np.int64))
        n_lower = len(arrays[k - 2]) if k > 1 else 1
        missing = _fill_facets(arrays[k], arrays[k - 1], tables[k - 1], n_lower, tables[k])
        if missing >= 0:
            raise ValueError(
                f"A face of the simplex {tuple(arrays[k][missing].tolist())} is missing. "
                "Call SimplicialComplex(simplices), which adds faces."
            )
    return tables[1:]


@kernel
def _fill_facets(rows: Array, faces: Array, face_facets: Array, n_lower: int, table: Array) -> int:
    """Fill the table, and return the first row that lacks a facet, or -1.

    The facets without the last vertex come in order. Each other facet is a facet of that one with
    the last vertex added, and the faces that extend one simplex are consecutive.
    """
    last = faces.shape[1] - 1
    starts = np.zeros(n_lower + 1, dtype=np.int64)
    for face in range(len(faces)):
        starts[face_facets[face, last] + 1] += 1
    for lower in range(n_lower):
        starts[lower + 1] += starts[lower]
    prefix = 0
    for i in range(len(rows)):
        while prefix < len(faces) and _compare(faces, prefix, rows, i) < 0:
            prefix += 1
        if prefix == len(faces) or _compare(faces, prefix, rows, i):
            return i
        table[i, last + 1] = prefix
        for j in range(last + 1):
            low, high = starts[face_facets[prefix, j]], starts[face_facets[prefix, j] + 1]
            while high - low > 1:
                middle = (low + high) // 2
                if faces[middle, last] <= rows[i, last + 1]:
                    low = middle
                else:
                    high = middle
            if low == high or faces[low, last] != rows[i, last + 1]:
                return i
            table[i, j] = low
    return -1
