"""The bars of an image or a volume that union-finds yield."""

import numpy as np

from ..._utils import Array
from .._merges import merge_basins


def basin_pairs(
    values: Array, parents: Array, joins: Array, degree: int, corner: int
) -> tuple[Array, Array]:
    """Return the birth and death pixels in degree 0 or the top one, and the joins that are idle.

    A row of ``joins`` is a saddle and the two nodes that it joins, from the lowest saddle up. The
    component that holds ``corner`` in the end dies at the padding's pixel 0.
    """
    extrema = merge_basins(values, parents, joins, degree > 0)
    pairs = np.column_stack([joins[:, 0], extrema] if degree else [extrema, joins[:, 0]])
    pairs, idle = pairs.compress(extrema >= 0, axis=0), joins.compress(extrema < 0, axis=0)
    if degree:
        return pairs, idle
    while parents[corner] != corner:
        corner = parents[corner]
    return np.concatenate([pairs, [(corner, 0)]], dtype=np.int32), idle
