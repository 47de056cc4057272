"""The bars of an image, from two union-finds over its saddles.

Pixels arrive by value, then by position. Going round a pixel, its earlier neighbours touch it along
some arcs, with later ones in the gaps. Each pixel points down into one arc and up into one gap, so
only a saddle, which has several arcs, can join two components or split a hole.
"""

import numpy as np

from ..._utils import Array, kernel, thread_map
from .._merges import stable_order
from ._basins import basin_pairs

# Even places share a side with the pixel, and odd places a corner.
_RING = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


def _arcs_and_gaps() -> tuple[Array, Array]:
    """For each set of earlier neighbours, count the arcs and give a step into each arc and gap."""
    counts, steps = np.zeros(256, np.uint8), np.zeros((2, 256, 4, 2), np.int64)
    for pattern in range(256):
        earlier = [pattern >> place % 8 & 1 for place in range(9)]
        for side in range(0, 8, 2):
            if not earlier[side] and (earlier[side + 1] or earlier[side + 2]):
                arc = (side + 2 - earlier[side + 1]) % 8
                steps[:, pattern, counts[pattern]] = _RING[arc], _RING[side]
                counts[pattern] += 1
        if not counts[pattern]:  # a minimum has one gap all round, and a maximum one arc
            steps[int(pattern == 0), pattern, 0] = _RING[0]
        if counts[pattern] < 2 and earlier[6]:  # a step within the row would wait for the last one
            steps[0, pattern, 0] = _RING[6]
    return counts, steps


_N_ARCS, _STEPS = _arcs_and_gaps()


def plane_pairs(image: Array, max_dim: int, field: int, n_jobs: int | None) -> list[Array]:
    """Return the birth and death pixels in degrees 0 and 1 of an image framed by ``inf``."""
    width, values = image.shape[1], image.ravel()
    steps = _STEPS[..., 0] * width + _STEPS[..., 1]
    patterns, saddles = _find_saddles(values, width, _N_ARCS)
    saddles = saddles.take(stable_order(values.take(saddles)))

    def pairs_in(degree: int) -> Array:
        parents, joins = _basins(patterns, saddles, width, _N_ARCS, steps[degree])
        return basin_pairs(values, parents, joins, degree, 0)[0]

    return thread_map(pairs_in, range(min(max_dim, 1) + 1), n_jobs=n_jobs)


@kernel
def _find_saddles(values: Array, width: int, n_arcs: Array) -> tuple[Array, Array]:
    """Return each pixel's earlier neighbours as bits, from pixel ``width + 1``, and the saddles."""
    size = len(values) - 2 * width - 2
    patterns, saddles, count = np.empty(size, np.uint8), np.empty(size + 1, np.int32), 0
    # Each pair of neighbours is compared once, by the one that comes first in the array.
    ahead, right, below = np.empty(size + width + 1, np.uint8), values[1:], values[width - 1 :]
    for i in range(len(ahead)):
        value = values[i]
        ahead[i] = (
            (right[i] < value) | (below[i + 2] < value) << 1
            | (below[i + 1] < value) << 2 | (below[i] < value) << 3
        )  # fmt: skip
    level = ahead[width:]
    for i in range(size):
        behind = level[i] & 1 | ahead[i] & 2 | ahead[i + 1] & 4 | ahead[i + 2] & 8
        patterns[i] = level[i + 1] | (15 - behind) << 4
    for i in range(size):
        if n_arcs[patterns[i]] > 1:
            saddles[count], count = i + width + 1, count + 1
    return patterns, saddles[:count]


@kernel
def _basins(
    patterns: Array, saddles: Array, width: int, n_arcs: Array, steps: Array
) -> tuple[Array, Array]:
    """Return the forest of first steps, and the joins that the saddles' other steps make."""
    parents = np.zeros(len(patterns) + 2 * width + 2, np.int32)  # the outside is one node
    inner = parents[width + 1 :]
    for i in range(len(patterns)):
        inner[i] = i + width + 1 + steps[patterns[i], 0]
    # A pass each way shortens most paths at no mispredicted branch.
    for i in range(len(parents)):
        parents[i] = parents[np.uint32(parents[i])]
    for i in range(len(parents) - 1, -1, -1):
        parents[np.uint64(i)] = parents[np.uint32(parents[np.uint64(i)])]
    joins, count = np.empty((3 * len(saddles), 3), np.int32), 0
    for saddle in saddles:
        pattern = patterns[saddle - width - 1]
        for arc in range(1, n_arcs[pattern]):
            joins[count, 0], joins[count, 1] = saddle, parents[saddle]
            joins[count, 2] = parents[saddle + steps[pattern, arc]]
            count += 1
    return parents, joins[:count]
