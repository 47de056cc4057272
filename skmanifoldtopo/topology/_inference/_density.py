"""Holes that noise has partly filled, found as significant dips in the density.

The distance to a measure (Chazal, Cohen-Steiner and Merigot, 2011) is the mean square distance to
the nearest points. Its sublevel sets are unions of balls round the means of neighbourhoods, and its
sampling error is known, so the lifetime of a bar can be put in standard errors.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..._utils import TIE, Array, first_largest
from ...neighbors import NeighborIndex, csr_from_neighbors
from .._filtrations import diagrams_of
from .._options import Options
from ._view import View

_N_CENTRES = 1500  # neighbourhoods from which the landmarks are chosen
_MOST_LANDMARKS = 400
_CLOSE_ENOUGH = 1.05  # the factor by which the landmarks may overstate a value
_MOST_HOLES = 12
_OVERLAP = 1.5  # by which errors grow where the rows are overlapping windows of a series
_N_BLURS = 4  # each has twice the neighbours of the one before


class Blur(NamedTuple):
    """The filtration by density for one size of neighbourhood."""

    view: View
    variances: Array  # the value at each landmark
    error: float  # the standard error of the logarithm of a value

    def ranked(self, degree: int) -> tuple[Array, Array]:
        """Return the deepest bars, and the logarithm of death over birth for each."""
        depths = np.diff(np.log(self.view.diagrams[degree]))[:, 0]
        bars = np.argsort(-depths, kind="stable")[:_MOST_HOLES]
        return bars, depths[bars]


def blur(points: Array, are_windows: bool, options: Options) -> list[Blur]:
    """Return the filtrations of a ladder of neighbourhoods, smallest first."""
    n_points = len(points)
    least = max(min(n_points / 24, 24), n_points / 64)
    sizes = [size for step in range(_N_BLURS) if (size := round(least * 2**step)) >= 6]
    if len(sizes) < 2:
        return []
    points = points - points.mean(axis=0)
    distances, neighbors = NeighborIndex(points).kneighbors(
        sizes[-1], points[:_N_CENTRES], n_jobs=options.n_jobs
    )
    blurs = [_blur(points, distances[:, :size], neighbors[:, :size], options) for size in sizes]
    # With many points, the error of the landmarks outgrows that of sampling.
    factor = max(1, n_points / 1700) ** (1 / 3) * (_OVERLAP if are_windows else 1)
    return [each._replace(error=factor * each.error) for each in blurs]


def _blur(points: Array, distances: Array, neighbors: Array, options: Options) -> Blur:
    size = neighbors.shape[1]
    weights = np.arange(size, 0, -1) / (size * (size + 1) / 2)
    average = csr_from_neighbors(np.tile(weights, (len(neighbors), 1)), neighbors, len(points))
    centres = average @ points
    variances = average @ (points**2).sum(axis=1) - (centres**2).sum(axis=1)
    variances = np.maximum(variances, TIE * variances.max())
    chosen = _cover(centres, variances)
    centres, variances = centres[chosen], variances[chosen]

    # Two balls of squared radius (value - variance) first meet at this value.
    squares = cdist(centres, centres, "sqeuclidean")
    apart = np.maximum(squares - np.abs(variances[:, None] - variances), 0)
    values = np.maximum.outer(variances, variances) + apart**2 / (4 * squares + (apart == 0))
    np.fill_diagonal(values, 0)
    diagrams = diagrams_of(values, options._replace(max_dim=2))
    powers = cdist(points, centres, "sqeuclidean") + variances
    # Doubling the points raises a value by this much, which turns errors of counts into its own.
    growth = np.log((distances**2).mean(axis=1) / (distances[:, : size // 2] ** 2).mean(axis=1))
    error = np.linalg.norm(weights) * np.median(growth) / np.log(2)
    view = View(values, diagrams, powers.argmin(axis=0), powers.argmin(axis=1))
    return Blur(view, variances, max(error, TIE))


def _cover(centres: Array, variances: Array) -> Array:
    """Choose balls one by one, each where those before it most overstate the value."""
    excess, chosen = np.full(len(centres), np.inf), [0]
    norms = (centres**2).sum(axis=1)
    while True:
        last = chosen[-1]
        values = norms - 2 * (centres @ centres[last]) + (norms[last] + variances[last])
        np.minimum(excess, values / variances, out=excess)
        if excess.max() < _CLOSE_ENOUGH or len(chosen) == _MOST_LANDMARKS:
            return np.array(chosen)
        chosen.append(int(first_largest(excess)))
