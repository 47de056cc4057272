"""The bars of a volume, from a discrete Morse complex (Robins, Wood and Sheppard, 2011).

Voxels arrive by value, then by position. Each brings those of its 27 cells that no earlier voxel
holds. Matching these cells in pairs leaves a few critical ones, which alone can change homology.
Degrees 0 and 2 are union-finds on them. In degree 1, the boundaries of the squares that close no
void flow along the matching onto the edges that join no components, and that matrix is reduced.

A cell is named by the voxel at whose high corner it ends, and by its axis (an edge) or its normal
(a square). Among a voxel's cells, offsets a, b, c from -1 to 1 are bit 9 a + 3 b + c + 13.
"""

import numpy as np

from ..._utils import (
    Array,
    inline_kernel,
    kernel,
    modular_inverse,
    plain_kernel,
    row_blocks,
    thread_map,
    trailing_zeros,
)
from .._merges import stable_order
from ._basins import basin_pairs

_OFFSETS = np.indices((3, 3, 3)).reshape(3, 27).T - 1
_DIMS = (_OFFSETS == 0).sum(axis=1)
_AXES = np.argmax((_OFFSETS == 0) == (_DIMS == 1)[:, None], axis=1)
_BITS = 1 << np.arange(27)
_EDGES, _SQUARES = (int(_BITS[dim == _DIMS].sum()) for dim in (1, 2))
_LOW = tuple(int(_BITS[offsets == -1].sum()) for offsets in _OFFSETS.T)
_MIDDLE = tuple(int(_BITS[offsets == 0].sum()) for offsets in _OFFSETS.T)
_SHIFTS = (9, 3, 1)
_FACTOR_BITS = 16  # an entry of a chain is an edge's rank, then its coefficient
_FACTOR_MASK = 2**_FACTOR_BITS - 1


def volume_pairs(volume: Array, max_dim: int, field: int, n_jobs: int | None) -> list[Array]:
    """Return the birth and death voxels in degrees 0 to 2 of a volume framed by ``inf``."""
    values, strides = volume.ravel(), np.array(volume.strides) // volume.itemsize
    anchors = np.minimum(_OFFSETS, 0) @ strides
    downs, ups, critical = (np.zeros(len(values), np.int32) for _ in range(3))
    flows = np.zeros((len(values), 3), np.int32)

    def match(slab: slice) -> None:
        _match(values, strides, anchors, slab.start, slab.stop, downs, ups, flows, critical)

    def frame(value: float) -> None:
        volume[[0, -1]] = volume[:, [0, -1]] = volume[:, :, [0, -1]] = value

    frame(np.nan)  # which never arrives, not even after an infinite voxel
    thread_map(match, row_blocks(len(values), 0, max_rows=2**16), n_jobs=n_jobs)
    frame(np.inf)
    voxels = np.flatnonzero(critical & (_EDGES | _SQUARES))
    voxels = voxels.take(stable_order(values.take(voxels)))

    def merge(degree: int) -> tuple[Array, Array]:
        kind, step = (_SQUARES, strides) if degree else (_EDGES, -strides)
        joins = _list_cells(voxels, critical.take(voxels) & kind, anchors, step)
        return basin_pairs(values, ups if degree else downs, joins, degree, strides.sum())

    (components, edges), (voids, squares) = thread_map(merge, (0, 2), n_jobs=n_jobs)
    if max_dim == 0:
        return [components]
    return [components, _loops(edges, squares, flows.ravel(), strides, field), voids]


@plain_kernel
def _match(
    values: Array, strides: Array, anchors: Array, start: int, stop: int,
    downs: Array, ups: Array, flows: Array, critical: Array,
) -> None:  # fmt: skip
    """Match the cells of some voxels along each of the six directions in turn.

    A vertex points across its edge, and a voxel across its square. An edge that is matched with a
    square notes the direction, as a negative flow.
    """
    deep, wide = strides[0], strides[1]
    for voxel in range(start, stop):
        value = values[voxel]
        if np.isnan(value):
            continue
        held = np.int64(0)
        for bit in range(13):
            step = (bit // 9 - 1) * deep + (bit // 3 % 3 - 1) * wide + bit % 3 - 1
            held |= np.int64(values[np.uint64(voxel + step)] <= value) << bit
            held |= np.int64(values[np.uint64(voxel - step)] < value) << 26 - bit
        for axis in range(3):  # who holds a cell holds its faces
            middle = held & _MIDDLE[axis]
            held |= middle << _SHIFTS[axis] | middle >> _SHIFTS[axis]
        free = ~held & (2**27 - 1)
        if held == 0:  # a minimum, whose high corner stays unmatched
            downs[voxel] = voxel
        ups[voxel] = voxel
        for direction in range(6):
            axis, is_high = direction >> 1, direction & 1
            shift, step = _SHIFTS[axis], strides[axis] * (1 - 2 * is_high)
            lows = free >> shift & _LOW[axis] & free >> 2 * shift * is_high
            faces = lows << 2 * shift * is_high
            free ^= faces | lows << shift
            while faces:
                bit = trailing_zeros(np.uint64(faces))
                faces &= faces - 1
                cell = voxel + anchors[bit]
                if _DIMS[bit] == 0:
                    downs[cell] = cell + step
                elif _DIMS[bit] == 1:
                    flows[cell, _AXES[bit]] = -1 - direction
                else:
                    ups[voxel] = voxel - step
        critical[voxel] = free


def _list_cells(voxels: Array, cells: Array, anchors: Array, steps: Array) -> Array:
    """Return each cell's voxel, its name, and the name one step along its axis or normal."""
    flags = np.unpackbits(cells.astype("<i4").view(np.uint8), bitorder="little")
    rows, bits = np.divmod(np.flatnonzero(flags.view(bool)), 32)
    names = voxels[rows] + anchors[bits]
    return np.stack([voxels[rows], names, names + steps[_AXES[bits]]], axis=1, dtype=np.int32)


@inline_kernel
def _axis_of(joins: Array, row: int, strides: Array) -> int:
    step = abs(joins[row, 2] - joins[row, 1])
    return int(step < strides[0]) + int(step < strides[1])


@inline_kernel
def _side(square: int, normal: int, side: int, strides: Array) -> int:
    """Return an edge of a square. Sides 0 and 1 run with its boundary, and 2 and 3 against it."""
    across, along = (normal + 1 + (side & 1)) % 3, (normal + 2 - (side & 1)) % 3
    return 3 * (square - strides[across] * ((side ^ side >> 1) & 1)) + along


@plain_kernel
def _add(pool: Array, end: int, first: int, second: int, factor: int, field: int) -> None:
    """Write ``first + factor * second`` at ``end``. A chain is its length, then falling entries."""
    i, j, size = first + 1, second + 1, end + pool[first] + 2
    first_end, second_end = i + pool[first], j + pool[second]
    origin = size - 1  # past a first chain that lies at the end itself
    while i < first_end or j < second_end:
        ours, theirs = pool[i] if i < first_end else -1, pool[j] if j < second_end else -1
        rank = max(ours, theirs) >> _FACTOR_BITS
        is_ours, is_theirs = ours >> _FACTOR_BITS == rank, theirs >> _FACTOR_BITS == rank
        total = is_ours * (ours & _FACTOR_MASK) + is_theirs * (theirs & _FACTOR_MASK) * factor
        total = total & 1 if field == 2 else total % field
        pool[size] = rank << _FACTOR_BITS | total
        i, j, size = i + is_ours, j + is_theirs, size + (total != 0)
    pool[origin] = size - origin - 1
    for place in range(size - origin):
        pool[np.uint64(end + place)] = pool[np.uint64(origin + place)]


@kernel
def _loops(edges: Array, squares: Array, flows: Array, strides: Array, field: int) -> Array:
    """Pair the edges that open loops with the squares that close them, both given in order.

    ``flows[edge]`` becomes the place in the pool of the chain that the edge flows onto.
    """
    n_loops = len(edges)
    # A chain has at most n_loops entries, and adding needs room for two.
    room = 2 * n_loops + 8
    pool, end = np.empty(4 * room, np.int64), np.int64(1)
    pool[0] = 0
    for rank in range(n_loops):
        flows[3 * np.int64(edges[rank, 1]) + _axis_of(edges, rank, strides)] = end
        pool[end], pool[end + 1], end = 1, rank << _FACTOR_BITS | 1, end + 2
    reduced, pairs = np.zeros(n_loops, np.int32), np.empty((n_loops, 2), np.int32)
    waiting = np.empty(len(flows) + 1, np.int64)  # only as much is touched as a flow is long
    for row in range(n_loops):
        waiting[0], depth, chain = -1, 0, np.int64(0)
        while depth >= 0:
            edge, sign = waiting[depth], 1
            if edge < 0:
                square, normal = np.int64(squares[row, 1]), _axis_of(squares, row, strides)
            else:
                axis, is_high = (-1 - flows[edge]) >> 1, (-1 - flows[edge]) & 1
                square, normal = edge // 3 + strides[axis] * (1 - is_high), 3 - axis - edge % 3
            for side in range(4):
                other = _side(square, normal, side, strides)
                if other == edge:
                    sign = 2 * (side >> 1) - 1
                elif flows[other] < 0:
                    depth += 1
                    waiting[depth] = other
                    break
            else:
                if end + room > len(pool):
                    full, pool = pool, np.empty(2 * len(pool), np.int64)
                    for place in range(end):
                        pool[place] = full[place]
                chain = np.int64(0)
                for side in range(4):
                    term = np.int64(flows[_side(square, normal, side, strides)])
                    factor = 1 if sign == 1 - 2 * (side >> 1) else field - 1
                    if term > 0 and chain == 0 and factor == 1:
                        chain = term
                    elif term > 0:
                        _add(pool, end, chain, term, factor, field)
                        chain = end * (pool[end] > 0)
                if edge >= 0:
                    flows[edge], end = chain, end + (pool[end] + 1 if chain == end else 0)
                depth -= 1
        while reduced[pool[chain + 1] >> _FACTOR_BITS] > 0:
            elder = np.int64(reduced[pool[chain + 1] >> _FACTOR_BITS])
            inverse = modular_inverse(pool[elder + 1] & _FACTOR_MASK, field)
            factor = field - (pool[chain + 1] & _FACTOR_MASK) * inverse % field
            _add(pool, end, chain, elder, factor, field)
            chain = end
        rank = pool[chain + 1] >> _FACTOR_BITS
        reduced[rank], end = chain, end + (pool[end] + 1 if chain == end else 0)
        pairs[row, 0], pairs[row, 1] = edges[rank, 0], squares[row, 0]
    return pairs
