"""Exact ranks of boundary matrices over a prime field."""

from collections.abc import Sequence
from heapq import heappop, heappush

import numpy as np
from scipy import sparse

from .._utils import Array, check_memory, get_memory_limit, kernel, modular_inverse
from ._forests import join

_BYTES_PER_ENTRY = 48  # a row and a value, in a list that grows by doubling


def boundary_matrix(facets: Array, n_faces: int) -> sparse.csc_array:
    """Return the matrix with a column for each simplex, given the positions of its facets."""
    n_simplices, width = facets.shape
    signs = np.tile((-1) ** np.arange(width)[::-1], n_simplices)
    structure = facets[:, ::-1].flatten(), np.arange(n_simplices + 1) * width
    return sparse.csc_array((signs, *structure), shape=(n_faces, n_simplices))


def boundary_ranks(n_vertices: int, facet_tables: Sequence[Array], field: int) -> list[int]:
    """Return the rank of the boundary map in degrees 1, 2, ..., given each simplex's facets."""
    if not facet_tables:
        return []
    is_basis = join(facet_tables[0], np.arange(n_vertices), n_vertices)
    ranks = [int(is_basis.sum())]
    max_entries = get_memory_limit() * 2**30 / _BYTES_PER_ENTRY
    for facets in facet_tables[1:]:
        # A boundary has no boundary, so faces that are a basis in one degree add no rank above.
        matrix = boundary_matrix(facets, len(is_basis)).tocsr()
        starts, cofaces = np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int64)
        is_live, is_basis = ~is_basis, np.zeros(len(facets), dtype=bool)
        n_entries = _eliminate(starts, cofaces, matrix.data, is_live, is_basis, field, max_entries)
        check_memory(
            n_entries * _BYTES_PER_ENTRY,
            f"Reducing the boundary matrix of {len(facets):,} simplices",
            "Lower max_dim or use a smaller complex",
        )
        ranks.append(int(is_basis.sum()))
    return ranks


@kernel
def _eliminate(
    starts: Array,
    cofaces: Array,
    signs: Array,
    is_live: Array,
    is_basis: Array,
    field: int,
    max_entries: float,
) -> int:
    """Reduce the coboundaries of the live faces and mark their pivots; return the entries kept."""
    column_of_pivot = np.full(len(is_basis), -1, dtype=np.int64)
    working = np.zeros(len(is_basis), dtype=np.int64)
    # Reduced columns, each scaled to a pivot of 1 and stored without it. numba types a list by
    # its first item.
    entries = [(0, 0)]
    bounds = [1]
    heap = [0]
    heap.pop()
    for face in range(len(is_live) - 1, -1, -1):
        if not is_live[face]:
            continue
        for position in range(starts[face], starts[face + 1]):
            working[cofaces[position]] = signs[position] % field
            heappush(heap, cofaces[position])
        inverse = 0
        while heap:
            row = heappop(heap)
            value = working[row]
            working[row] = 0
            if value == 0:
                continue
            column = column_of_pivot[row]
            if inverse:
                entries.append((row, value * inverse % field))
            elif column < 0:
                inverse = modular_inverse(value, field)
                column_of_pivot[row] = len(bounds) - 1
                is_basis[row] = True
            else:
                for entry in range(bounds[column], bounds[column + 1]):
                    other, coefficient = entries[entry]
                    if working[other] == 0:
                        heappush(heap, other)
                    working[other] = (working[other] + (field - value) * coefficient) % field
        if inverse:
            bounds.append(len(entries))
        if len(entries) > max_entries:
            break
    return len(entries)
