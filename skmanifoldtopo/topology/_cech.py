"""Persistence of the Cech filtration."""

import numpy as np

from .._utils import Array, power_of_two_scale


def cech_bars(points: Array, *, max_dim: int, max_scale: float, field: int) -> list[Array]:
    """Return the bars, as ball radii, in degrees 0 to ``max_dim`` of validated dense points."""
    from gudhi import DelaunayCechComplex

    centred = points - points[0]
    unit = power_of_two_scale(centred)
    centred = centred / unit
    if points.shape[1] > 3:
        _, spread, axes = np.linalg.svd(centred, full_matrices=False)
        centred = centred @ axes[: max(1, np.sum(spread > 1e-12 * spread[0]))].T
    tree = DelaunayCechComplex(centred).create_simplex_tree(output_squared_values=False)
    tree.prune_above_filtration(max_scale / unit)
    tree.compute_persistence(field, min_persistence=1e-13, persistence_dim_max=True)
    return [
        unit * tree.persistence_intervals_in_dimension(degree).reshape(-1, 2)
        for degree in range(max_dim + 1)
    ]
