"""The nerve of a union of balls."""

import numpy as np

from .._utils import Array
from ._cech import cech_bars


def nerve_betti(points: Array, radii: Array, *, max_dim: int, field: int) -> Array:
    """Return the Betti numbers of the closed balls of each radius, a row for each radius."""
    radii = np.asarray(radii, dtype=np.float64)[:, None]
    diagrams = cech_bars(points, max_dim=max_dim, max_scale=radii.max(), field=field)
    return np.column_stack(
        [((bars[:, 0] <= radii) & (radii < bars[:, 1])).sum(axis=1) for bars in diagrams]
    )
