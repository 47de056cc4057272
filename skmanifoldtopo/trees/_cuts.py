"""Where to cut values in two.

A cut that leaves ``i`` of ``n`` centred values on its left, with the sum ``s``, removes variance in
proportion to its score, ``s ** 2 / (i * (n - i))``.
"""

import numpy as np

from .._utils import Array, first_largest


def cut_rows(values: Array, min_size: int, tolerance: float, at_median: bool) -> Array:
    """Cut each row midway between two values; inf where ties or ``min_size`` forbid it.

    The cut is the most even one, or else, for centred rows, the one that leaves least variance.
    """
    n_values = values.shape[1]
    if n_values < 2 * min_size:
        return np.full(len(values), np.inf)
    values = np.array(values, order="C")
    values.sort()
    n_left = np.arange(min_size, n_values - min_size + 1)
    lefts = slice(min_size - 1, n_values - min_size)
    gaps = np.diff(values)[:, lefts]
    if at_median:
        # Of two equally even cuts take the wider, whichever way the axis points.
        widths = np.maximum(values[:, -1:] - values[:, :1], np.finfo(float).tiny)
        scores = n_values - np.abs(n_values - 2 * n_left) + gaps / widths
    else:
        scores = np.cumsum(values, axis=1)[:, lefts] ** 2
        scores /= n_left * (n_values - n_left)
    scores[gaps <= tolerance] = 0
    best = np.arange(len(values)), scores.argmax(axis=1) if at_median else first_largest(scores)
    return np.where(scores[best] > 0, values[:, lefts][best] + gaps[best] / 2, np.inf)


def split_gains(sides: Array, centred: Array) -> Array:
    """Return the fall in mean squared error when each row of ``sides`` parts the centred rows.

    It is -1 if one side is empty.
    """
    sums, n_right = sides @ centred, sides.sum(axis=1)
    sizes = n_right * (len(centred) - n_right)
    return np.where(sizes, np.einsum("ij,ij->i", sums, sums) / np.maximum(sizes, 1), -1.0)
