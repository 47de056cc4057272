"""Persistence of a complex that is listed level by level."""

from itertools import pairwise

import numpy as np

from ..._utils import Array, find_root, kernel, modular_inverse
from ._complex import Level

_COLUMNS_PER_CALL = 20_000  # Python sees Ctrl-C between calls
_ABSENT = -1


def death_values(levels: list[Level], field: int, *, fills_space: bool) -> list[Array]:
    """Return, for all levels but the top, when the class born with each simplex dies.

    A simplex that gives birth to nothing gets its own value. With ``fills_space`` the top simplices
    triangulate a ball, so that voids are the components of the complement and merge in reverse.
    """
    vertices, edges = levels[:2]
    order = edges.values.argsort()
    merged = _merge(edges.facets, order, -vertices.values)
    is_killer = merged >= 0
    deaths = [np.full(len(vertices.values), np.inf)]
    deaths[0][merged[is_killer]] = edges.values[is_killer]
    voids = []
    if fills_space:
        *levels, faces, cells = levels
        order = order if faces is edges else faces.values.argsort()
        merged = _merge(_sides_of(cells.facets, len(order)), order[::-1].copy(), cells.values)
        voids = [np.where(merged >= 0, cells.values[merged], faces.values)]
        if faces is not edges:
            # A face that closes a void kills nothing, so the degree below can ignore it.
            levels.append(faces._replace(values=np.where(merged >= 0, np.inf, faces.values)))
    for level, above in pairwise(levels[1:]):
        death, victims = _cohomology(level.values, above, is_killer, field)
        deaths.append(death)
        is_killer = victims >= 0
    return deaths + voids


def paired_simplices(levels: list[Level], field: int) -> tuple[list[Array], list[Array]]:
    """Return :func:`death_values`, and the coface at which each class dies, or -1.

    Ties go by row throughout, which cycles need and the values alone do not.
    """
    vertices, edges = levels[:2]
    victims = [_merge(edges.facets, edges.values.argsort(kind="stable"), -vertices.values)]
    deaths = []
    for level, above in pairwise(levels[1:]):
        death, killed = _cohomology(level.values, above, victims[-1] >= 0, field)
        deaths.append(death)
        victims.append(killed)
    killers = [np.full(len(level.values), _ABSENT) for level in levels[:-1]]
    for found, killed in zip(killers, victims, strict=True):
        found[killed[killed >= 0]] = np.flatnonzero(killed >= 0)
    return [np.append(edges.values, np.inf)[killers[0]], *deaths], killers


@kernel
def _merge(ends: Array, order: Array, seniority: Array) -> Array:
    """Join nodes link by link; return the root that each link retires, or -1."""
    parents = np.empty(len(seniority), np.int32)
    for node in range(len(parents)):
        parents[node] = node
    retired = np.full(len(ends), _ABSENT, np.int32)
    for link in order:
        first, second = find_root(parents, ends[link, 0]), find_root(parents, ends[link, 1])
        if first != second:
            if _precedes(seniority[second], second, seniority[first], first):
                first, second = second, first
            parents[first], retired[link] = second, first
    return retired


@kernel
def _sides_of(facets: Array, n_faces: int) -> Array:
    """Return the two cells beside each face; a face on the boundary has its one cell twice."""
    sides = np.full((n_faces, 2), _ABSENT, np.int32)
    for cell in range(len(facets)):
        for slot in range(facets.shape[1]):
            face = facets[cell, slot]
            sides[face, 0] = max(sides[face, 0], cell)
            sides[face, 1] = cell if sides[face, 1] < 0 else sides[face, 1]
    return sides


def _cohomology(values: Array, above: Level, is_killer: Array, field: int) -> tuple[Array, Array]:
    """Reduce the coboundaries; return the deaths, and the simplex that each coface kills."""
    is_column = ~is_killer & (values < np.inf)
    starts, entries, owners, deaths = _coboundaries(above.facets, above.values, values, is_column)
    pending = np.flatnonzero(is_column & (deaths == np.inf))
    pending = pending[values[pending].argsort(kind="stable")[::-1]]
    # For each column: where it starts and ends in ``stored`` if the reduction changed it, and the
    # inverse of its pivot's coefficient.
    records = np.zeros((len(values), 3), np.int64)
    stored = np.empty((1024, 2), np.int32)
    coefficients = np.full(len(owners), _ABSENT, np.int32)
    n_stored = 0
    for start in range(0, len(pending), _COLUMNS_PER_CALL):
        columns = pending[start : start + _COLUMNS_PER_CALL]
        stored, n_stored = _reduce(
            columns, starts, entries, above.values, field,
            owners, deaths, records, coefficients, stored, n_stored,
        )  # fmt: skip
    return np.where(is_column, deaths, values), owners >> 1


@kernel(inline="always")
def _precedes(value: float, index: int, other_value: float, other_index: int) -> bool:
    return value < other_value or (value == other_value and index < other_index)


@kernel
def _coboundaries(
    facets: Array, coface_values: Array, values: Array, is_column: Array
) -> tuple[Array, Array, Array, Array]:
    """Transpose the boundaries, and pair each simplex that is the last facet of its first coface.

    An entry is twice a coface, and an owner twice a simplex, plus one if the sign is negative.
    """
    n_cofaces, width = facets.shape
    starts = np.zeros(len(values) + 2, np.int64)
    for coface in range(n_cofaces):
        for slot in range(width if coface_values[coface] < np.inf else 0):
            starts[facets[coface, slot] + 2] += is_column[facets[coface, slot]]
    for simplex in range(len(values)):
        starts[simplex + 2] += starts[simplex + 1]
    entries = np.empty(starts[-1], np.int32)
    first_coface = np.full(len(values), _ABSENT, np.int32)
    earliest = np.full(len(values), np.inf)
    for coface in range(n_cofaces):
        for slot in range(width if coface_values[coface] < np.inf else 0):
            simplex = facets[coface, slot]
            if is_column[simplex]:
                entries[starts[simplex + 1]] = 2 * coface + (slot & 1)
                starts[simplex + 1] += 1
                if coface_values[coface] < earliest[simplex]:
                    earliest[simplex], first_coface[simplex] = coface_values[coface], coface
    owners = np.full(n_cofaces, _ABSENT, np.int32)
    for simplex in range(len(values)):
        coface, owner = first_coface[simplex], _ABSENT
        for slot in range(width if coface >= 0 else 0):
            other = facets[coface, slot]
            if other == simplex:
                owner = 2 * simplex + (slot & 1)
            elif is_column[other] and _precedes(values[simplex], simplex, values[other], other):
                owner = _ABSENT
                break
        if owner == _ABSENT:
            earliest[simplex] = np.inf
        else:
            owners[coface] = owner
    return starts, entries, owners, earliest


@kernel
def _reduce(
    columns: Array,
    starts: Array,
    entries: Array,
    coface_values: Array,
    field: int,
    owners: Array,
    deaths: Array,
    records: Array,
    coefficients: Array,
    stored: Array,
    n_stored: int,
) -> tuple[Array, int]:
    """Add earlier columns to each column until its first coface has no owner, or none is left."""
    heap, keys = np.empty(len(owners) + 1, np.int32), np.empty(len(owners) + 1)
    for column in columns:
        n_heap, n_steps = np.int64(0), 0
        other, factor = column, 1
        while True:
            is_stored = records[other, 1] > 0
            first = records[other, 0] if is_stored else starts[other]
            stop = records[other, 1] if is_stored else starts[other + 1]
            for position in range(first, stop):
                if is_stored:
                    coface, total = stored[position, 0], factor * stored[position, 1] % field
                else:
                    coface = entries[position] >> 1
                    total = field - factor if entries[position] & 1 else factor
                if coefficients[coface] == _ABSENT:
                    _sift_up(heap, keys, n_heap, coface, coface_values[coface])
                    n_heap += 1
                else:
                    total += coefficients[coface]
                coefficients[coface] = total - field if total >= field else total
            n_steps += 1
            while n_heap and coefficients[heap[0]] == 0:
                coefficients[heap[0]] = _ABSENT
                n_heap -= 1
                _sift_down(heap, keys, n_heap)
            if n_heap == 0 or owners[heap[0]] == _ABSENT:
                break
            owner = owners[heap[0]]
            other = owner >> 1
            inverse = records[other, 2] if records[other, 2] else field - 1 if owner & 1 else 1
            factor = (field - coefficients[heap[0]]) * inverse % field
        if n_steps > 1:
            if n_stored + n_heap > len(stored):
                stored = _enlarged(stored, 2 * (n_stored + n_heap))
            records[column, 0] = n_stored
            for position in range(n_heap):
                stored[n_stored, 0] = heap[position]
                stored[n_stored, 1] = coefficients[heap[position]]
                n_stored += stored[n_stored, 1] != 0
            records[column, 1] = n_stored
        if n_heap:
            owners[heap[0]], deaths[column] = 2 * column, keys[0]
            records[column, 2] = modular_inverse(coefficients[heap[0]], field)
        for position in range(n_heap):
            coefficients[heap[position]] = _ABSENT
    return stored, n_stored


@kernel
def _enlarged(pairs: Array, length: int) -> Array:
    larger = np.empty((length, 2), np.int32)
    for row in range(len(pairs)):
        larger[row, 0], larger[row, 1] = pairs[row, 0], pairs[row, 1]
    return larger


@kernel
def _sift_up(heap: Array, keys: Array, hole: int, item: int, key: float) -> None:
    while hole:
        parent = (hole - 1) >> 1
        if not _precedes(key, item, keys[parent], heap[parent]):
            break
        heap[hole], keys[hole] = heap[parent], keys[parent]
        hole = parent
    heap[hole], keys[hole] = item, key


@kernel
def _sift_down(heap: Array, keys: Array, size: int) -> None:
    """Replace the root by the item at position ``size``."""
    item, key = heap[size], keys[size]
    hole, child = 0, 1
    while child < size:
        child += _precedes(keys[child + 1], heap[child + 1], keys[child], heap[child])
        if not _precedes(keys[child], heap[child], key, item):
            break
        heap[hole], keys[hole] = heap[child], keys[child]
        hole, child = child, 2 * child + 1
    heap[hole], keys[hole] = item, key
