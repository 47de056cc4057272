"""The nerve of a union of balls."""

import sys
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from .._utils import (
    NEGLIGIBLE,
    SINGLE_ROUNDING,
    TIE,
    Array,
    MatrixLike,
    check_int,
    check_memory,
    check_points,
    check_real,
    power_of_two_scale,
    to_dense,
)
from ..complexes import SimplicialComplex
from ..neighbors import EUCLIDEAN, NeighborIndex, pairwise_distances, resolve_metric
from ._cech._complex import clique_levels, whole_levels
from ._cech._persistence import normalise, squared_limit
from ._filtrations import diagrams_of
from ._options import Options

# Balls that miss each other by this share of their radius touch, so that rounding decides nothing.
_TOUCHING = 1 + NEGLIGIBLE


def nerve(
    X: MatrixLike,
    radius: float,
    *,
    max_dim: int | None = 2,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
) -> SimplicialComplex:
    """Build the nerve of the closed balls round the rows of ``X``: their Cech complex.

    Rows span a simplex when their balls share a point, that is, when their smallest enclosing ball
    has at most this radius. The whole nerve has the homology of the union of the balls.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The centres, in any number of dimensions, or square distances under
        ``metric="precomputed"``. Sparse distances list the pairs that may be joined.
    radius : float
        The radius of each ball. Two rows are joined when they are at most twice this far apart.
    max_dim : int or None, default=2
        The largest dimension of a simplex. The Betti numbers below ``max_dim`` are those of the
        union of the balls. None keeps every simplex, which makes all Betti numbers and the Euler
        characteristic those of the union, but ``m`` balls that share a point give ``2 ** m``.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``. Dense distances between Euclidean points give the nerve of those points.
        Other distances do not tell where three balls meet, so balls that meet in pairs count as
        sharing a point, as they do under "chebyshev": that is the Rips complex at ``2 * radius``.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.

    Returns
    -------
    nerve : SimplicialComplex
        Vertex ``i`` is row ``i``.

    See Also
    --------
    betti_numbers : The Betti numbers alone, usually from a far smaller complex.

    References
    ----------
    .. [1] Edelsbrunner and Harer, "Computational Topology: An Introduction", 2010, chapter III.

    Examples
    --------
    Three balls that meet in pairs enclose a hole until they share a point.

    >>> from skmanifoldtopo import nerve
    >>> triangle = [[0, 0], [1, 0], [0.5, 0.866]]
    >>> nerve(triangle, 0.55).f_vector, nerve(triangle, 0.6).f_vector
    ((3, 3), (3, 3, 1))
    """
    radius = check_real(radius, "radius", at_least=0, allow_inf=True)
    X, metric = ball_centres(
        check_points(X, metric=metric, keep_sparse=True), metric, metric_params
    )
    top = X.shape[0] - 1
    if max_dim is not None:
        top = min(top, check_int(max_dim, "max_dim", at_least=0))
    if top == 0:
        levels = []
    elif metric in EUCLIDEAN:
        points, _, unit = normalise(X)
        levels = whole_levels(points, top, squared_limit(radius * _TOUCHING, unit))
    else:
        reach = min(2 * radius * _TOUCHING, sys.float_info.max)
        levels = clique_levels(NeighborIndex(X, metric).radius_neighbors(reach), top)
    simplices = [np.arange(X.shape[0])[:, None]]
    for level in levels[1:]:
        simplices.append(
            np.column_stack([simplices[-1].take(level.facets[:, -1], axis=0), level.last])
        )
    return SimplicialComplex.from_arrays(simplices, check=False)


def ball_centres(
    X: MatrixLike, metric: Any, metric_params: dict[str, Any] | None
) -> tuple[MatrixLike, Any]:
    """Return checked rows under a resolved metric: dense Euclidean points, if they are such."""
    if X.shape[0] == 0:
        return to_dense(X), "euclidean"
    X, metric, _ = resolve_metric(X, metric, metric_params)
    if metric == "precomputed" and not sparse.issparse(X):
        points = _points_of(X)
        return (X, metric) if points is None else (points, "euclidean")
    return (to_dense(X) if metric in EUCLIDEAN else X), metric


def _points_of(table: Array) -> Array | None:
    """Return Euclidean points that have these distances, if there are any."""
    what = f"Placing {len(table):,} points by their distances"
    check_memory(48.0 * table.size, what, "Pass the points, or a sparse neighbour graph")
    unit = power_of_two_scale(table)
    table = table / unit
    gram = (table[0] ** 2 + table[:, :1] ** 2 - table**2) / 2
    for noise in (NEGLIGIBLE, SINGLE_ROUNDING):  # the table may have passed through float32
        factor, order, rank, _ = dpstrf(gram, tol=noise, lower=True)
        points = np.tril(factor[:, : max(rank, 1)])[np.argsort(order)]
        if np.allclose(pairwise_distances(points), table, rtol=SINGLE_ROUNDING**0.5, atol=TIE):
            return points * unit
    return None


def check_radii(radius: MatrixLike) -> Array:
    """Return one radius or several as an array."""
    values = radius if isinstance(radius, list | tuple) or np.ndim(radius) else [radius]
    if len(values) == 0:
        raise ValueError('radius must be "auto", a number or a list of numbers; got an empty list.')
    name = 'radius, unless it is "auto" or a list of radii,'
    return np.array([check_real(value, name, at_least=0, allow_inf=True) for value in values])


def ball_bars(X: MatrixLike, metric: Any, max_dim: int, radius: float, field: int) -> list[Array]:
    """Return the bars, as radii, of growing balls round the result of :func:`ball_centres`."""
    if metric in EUCLIDEAN:
        return list(diagrams_of(X, Options("cech", max_dim, float(radius), field)))
    options = Options("rips", max_dim, 2 * float(radius), field, metric)
    return [bars / 2 for bars in diagrams_of(X, options)]


def nerve_betti(
    X: MatrixLike, radii: Array, *, max_dim: int, field: int, metric: Any = "euclidean"
) -> Array:
    """Return the Betti numbers of the closed balls of each radius, a row for each radius."""
    # Immortal bars must outlive even an infinite radius.
    radii = np.minimum(np.asarray(radii, dtype=np.float64) * _TOUCHING, sys.float_info.max)
    betti = np.zeros((len(radii), max_dim + 1), np.int64)
    if metric in EUCLIDEAN and X.shape[1] > 3 and len(X):
        # Balls that all hold the centroid form a star, whose huge nerve need not be built.
        moved, _, unit = normalise(X)
        moved -= moved.mean(axis=0)
        is_star = radii >= unit * np.sqrt(np.einsum("ij,ij->i", moved, moved).max())
        betti[is_star, 0], radii[is_star] = 1, -1  # no bar lives at a negative radius
    if (largest := radii.max()) >= 0:
        for degree, bars in enumerate(ball_bars(X, metric, max_dim, largest, field)):
            for row, radius in enumerate(radii.tolist()):
                is_alive = (bars[:, 0] <= radius) & (radius < bars[:, 1])
                betti[row, degree] += np.count_nonzero(is_alive)
    return betti
