"""The distinct, denoised points from which topology is inferred."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order
from scipy.spatial.distance import cdist

from ..._linalg import largest_eigenpairs, principal_axes
from ..._utils import (
    NEGLIGIBLE,
    SINGLE_ROUNDING,
    TIE,
    Array,
    MatrixLike,
    check_memory,
    check_points,
    densify_if_cheap,
    power_of_two_scale,
    row_blocks,
)
from ...neighbors import (
    EUCLIDEAN,
    PathMetric,
    group_twins,
    pairwise_distances,
    resolve_metric,
    symmetric_graph,
    take_rows,
    unique_rows,
)
from .._cech._persistence import normalise
from .._rips._arrivals import SQUARED_METRICS
from ._space import EVERY_POINT, Space

_BYTES_FOR_LINKS = 8000  # of one point
_N_PROBES = 800  # rows from which the spectrum and the spacing are judged
_LEAP = 20.0  # between the distances within a tight group and beyond it
_MOST_AXES = 16  # in which the density is estimated
_MOST_AXES_LEFT_ALONE = 10  # with fewer, the median axis is no measure of the noise


class Sample(NamedTuple):
    """Distinct rows of the input, in an order that looks random but depends on distances alone."""

    space: Space
    drawn: Array  # the input rows that were examined
    position: Array  # of each input row in the space, or -1 if it was not drawn or is a stray
    row: Array  # an input row at each position
    unit: float
    power: int  # the input's distances are (unit * those in the space) ** power
    clump_size: float  # the distinct input rows to a point, if tight groups were merged
    noise: float  # its spread along one axis, if the points are projected out of it, or else 0
    are_windows: bool  # of a series, so that they overlap and are no independent draws


def check_cloud(
    X: MatrixLike, metric: Any, metric_params: dict[str, Any] | None, n_jobs: int | None = None
) -> tuple[MatrixLike, Any]:
    """Return checked rows, and a metric that gives the distances between all of them."""
    reason = "holes and gaps are measured by distances between rows that are no neighbours"
    X = check_points(X, metric=metric, keep_sparse=True)
    return resolve_metric(X, metric, metric_params, needs_all_distances=reason, n_jobs=n_jobs)[:2]


def draw_sample(X: MatrixLike, metric: Any, max_samples: int, n_jobs: int | None) -> Sample:
    """Choose at most ``max_samples`` distinct rows, and merge those that nearly coincide."""
    first, inverse = unique_rows(X, metric)
    size = min(len(first), max_samples)
    drawn = np.arange(len(first))
    if size < len(first):
        drawn = invariant_order(take_rows(X, first, metric), metric)[:size]
    space, unit = _space_of(X, first[drawn], metric, n_jobs)
    order = invariant_order(space.values, space.metric)
    space, drawn = space.subset(order), drawn[order]

    power = 1
    if space.is_table and (metric in SQUARED_METRICS or _is_squared(space.values)):
        np.sqrt(space.values, out=space.values)
        power, unit = 2, unit**0.5
    space, twin = _merge_twins(space)
    clump_size = len(first) / space.n_points if 2 * space.n_points <= size else 1.0
    polygon, signal, noise = _as_polygon(space), None, 0.0
    if polygon is not None:
        space = polygon
    elif X.shape[1] > _MOST_AXES_LEFT_ALONE or metric not in EUCLIDEAN:
        signal = _without_noise_axes(space)
    if signal is not None:
        points, is_kept, noise = signal
        moved = np.full(len(is_kept), -1)
        space, moved[is_kept] = _merge_twins(Space(points, False))
        twin = moved[twin]
    position, is_drawn = np.full(len(first), -1), np.zeros(len(first), dtype=bool)
    position[drawn], is_drawn[drawn] = twin, True
    row = first[drawn][np.unique(twin, return_index=True)[1][-space.n_points :]]
    examined = np.flatnonzero(is_drawn[inverse])
    are_windows = polygon is None and metric != "precomputed" and _are_windows(X, first, row[:32])
    return Sample(
        space, examined, position[inverse], row, unit, power, clump_size, noise, are_windows
    )


def _are_windows(X: MatrixLike, rows: Array, probes: Array) -> bool:
    """Tell whether most rows, shifted by one column, match one other row and only one."""
    if sparse.issparse(X) or X.shape[1] < 3 or len(rows) < 3:
        return False
    # A few columns show the overlap as well as all.
    table = X[:, :9] - X[probes[0], :9].mean()
    misfits = cdist(table[probes, 1:], table[rows, :-1], "chebyshev")
    best, second = np.partition(misfits, 1, axis=1)[:, :2].T
    return bool(np.mean(best + TIE * np.median(misfits[0]) < 0.2 * second) > 0.7)


def _space_of(X: MatrixLike, rows: Array, metric: Any, n_jobs: int | None) -> tuple[Space, float]:
    """Return the space of some rows, in a unit near its extent, and that unit."""
    size, remedy = len(rows), "Lower max_samples"
    what = f"Inferring topology from {size:,} points"
    chosen = X if metric == "precomputed" else densify_if_cheap(X[rows])
    # Wider rows than these are larger than their table.
    if metric in EUCLIDEAN and not sparse.issparse(chosen) and X.shape[1] < size:
        check_memory(size * (_BYTES_FOR_LINKS + 32.0 * X.shape[1]), what, remedy)
        points, _, unit = normalise(np.ascontiguousarray(chosen))
        return Space(points, False), unit
    check_memory(32.0 * size**2, what, remedy)
    if metric == "precomputed":
        table = Space(X, True).subset(rows).values
    else:
        table = pairwise_distances(chosen, metric=metric, n_jobs=n_jobs)
    if table.max() == np.inf:
        raise ValueError(
            "Topology is inferred from finite distances, but some rows cannot reach each other. "
            'Give a GeodesicMetric disconnected="connect".'
        )
    unit = power_of_two_scale(table)
    return Space(np.divide(table, unit, out=table), True), unit


def invariant_order(X: MatrixLike, metric: Any) -> Array:
    """Shuffle the rows by their rank in remoteness, which no rigid motion or reordering changes."""
    return by_remoteness(X, metric)[np.random.default_rng(0).permutation(X.shape[0])]


def by_remoteness(X: MatrixLike, metric: Any) -> Array:
    """Order the rows from the middle outwards."""
    if isinstance(metric, PathMetric):
        return np.argsort(metric.remoteness(X), kind="stable")
    if (unit := power_of_two_scale(X)) != 1:
        X = X / unit
    if metric == "precomputed":
        remoteness = np.einsum("ij,ij->i", X, X)
    else:  # this rises with the summed squared distances too
        remoteness = pairwise_distances(np.asarray(X.mean(axis=0)).reshape(1, -1), X)[0]
    return np.argsort(remoteness, kind="stable")


def _is_squared(table: Array) -> bool:
    """Tell whether the triangle inequality fails as often and as badly as it does for squares."""
    probes = table[:16, :16]
    detours = (probes[:, None] + probes).min(axis=2)
    return bool(np.mean(probes > 1.5 * detours) > 0.1)


def _merge_twins(space: Space) -> tuple[Space, Array]:
    """Merge rows that differ by rounding, or that repeat a measurement with a tiny jitter."""
    n_points = space.n_points
    probes = space.between(slice(64))
    nearest = np.sort(probes, axis=1)
    tolerance = NEGLIGIBLE * np.median(nearest[:, n_points // 2])
    # In a tight group, the distances to a row's first few neighbours end with a leap.
    nearest = np.maximum(nearest[:, 1 : 1 + min(round(2.5 * np.log(n_points)), n_points // 4)], TIE)
    if nearest.shape[1] > 1:
        leaps = nearest[:, 1:] / nearest[:, :-1]
        if np.median(leaps.max(axis=1)) > _LEAP:
            beyond = nearest[np.arange(len(leaps)), 1 + leaps.argmax(axis=1)]
            tolerance = max(tolerance, 2 * np.median(beyond) / _LEAP)
    suspects, among, twin = np.arange(n_points), space, np.arange(n_points)
    if not space.is_table:
        # By the triangle inequality, twins are about equally far from any point.
        order = np.argsort(probes[0])
        close = np.flatnonzero(np.diff(probes[0, order]) <= tolerance + TIE * probes[0].max())
        suspects = np.union1d(order[close], order[close + 1])
        among = space.subset(suspects)
    for block in row_blocks(len(suspects), 9 * len(suspects), max_rows=512):
        twin[suspects[block]] = suspects[(among.between(block) <= tolerance).argmax(axis=1)]
    kept, twin = group_twins(twin)
    return space if len(kept) == n_points else space.subset(kept), twin


def _as_polygon(space: Space) -> Space | None:
    """Return a regular polygon if each point's two nearest neighbours chain all into one cycle.

    Chance does not do that, so the cycle is the shape, however close its far sides lie.
    """
    n_points = space.n_points
    if n_points < 8:
        return None
    # A few rows show at once that a random sample is no such thing.
    pairs = np.argpartition(space.between(slice(32)), (0, 2), axis=1)[:, 1:3].ravel()
    back = np.argpartition(space.between(EVERY_POINT, pairs), 2, axis=0)[:3]
    if (back == np.arange(len(pairs)) // 2).any(axis=0).mean() < 0.8:
        return None
    distances, neighbors = space.nearest(4, None)
    points = np.arange(n_points)[:, None, None]
    is_link = (neighbors[neighbors, :2] == points).any(axis=2) & (np.arange(4) < 2)
    # Where the pace changes the chain may break, and then its loose ends must be neighbours.
    is_loose = is_link.sum(axis=1) < 2
    can_mend = is_loose[:, None] & is_loose[neighbors] & ~is_link
    is_link |= can_mend & (can_mend.cumsum(axis=1) == 1)
    graph = symmetric_graph(is_link.nonzero()[0], neighbors[is_link], distances[is_link], n_points)
    order = depth_first_order(graph, 0, return_predecessors=False)
    if is_loose.mean() > 0.2 or (np.diff(graph.indptr) != 2).any() or len(order) < n_points:
        return None
    angles = 2 * np.pi * np.argsort(order) / n_points
    radius = graph.data.mean() / (2 * np.sin(np.pi / n_points))
    return Space(radius * np.column_stack([np.cos(angles), np.sin(angles)]), False)


def _without_noise_axes(space: Space) -> tuple[Array, Array, float] | None:
    """Project on the principal axes that stand out of a floor of noise, if there is one.

    Also return which points were kept, and the floor. Strays are not, since they would claim axes
    and then land inside the holes.
    """
    if space.n_points <= _MOST_AXES_LEFT_ALONE:
        return None
    to_probes = space.between(EVERY_POINT, slice(_N_PROBES))
    to_probes = np.where(to_probes > 0, to_probes, np.inf)
    nearest = to_probes.min(axis=1)
    is_lonely = nearest > 1.5 * nearest[to_probes.argmin(axis=1)]
    probes = np.flatnonzero(~is_lonely[:_N_PROBES])
    variances = _spectrum(space.subset(probes))
    rounding = max(-2 * variances[-1], NEGLIGIBLE * variances[0])
    variances = variances[variances > rounding]
    if rounding > 1e-5 * variances.sum() or len(variances) <= _MOST_AXES_LEFT_ALONE:
        return None
    # Noise reaches at most twice as far above its median axis as below, whatever the shape of X.
    spreads = np.sqrt(variances)
    n_axes = int((spreads > 3 * np.median(spreads) - 2 * spreads[-1]).sum())
    # Noise keeps even nearest neighbours apart, so if they are close the floor is structure.
    if n_axes == 0 or np.median(nearest) ** 2 < 0.2 * variances[n_axes:].sum():
        return None
    points, residuals = _project(space, np.flatnonzero(~is_lonely), n_axes)
    is_kept = ~is_lonely | (residuals < 2.5 * np.median(residuals))
    return points[is_kept], is_kept, float(np.median(spreads))


def _spectrum(space: Space) -> Array:
    """Return the variances along the principal axes, largest first."""
    if space.is_table:
        return np.linalg.eigvalsh(_gram_matrix(space.values))[::-1] / space.n_points
    centred = space.values - space.values.mean(axis=0)
    return np.linalg.svd(centred, compute_uv=False) ** 2 / space.n_points


def _project(space: Space, fitted: Array, n_axes: int) -> tuple[Array, Array]:
    """Return coordinates on the principal axes of some points, and the squares left over."""
    if space.is_table:
        values, vectors = largest_eigenpairs(_gram_matrix(space.subset(fitted).values), n_axes)
        is_real = values > SINGLE_ROUNDING * values[0]
        squares = space.values[:, fitted] ** 2
        means = squares.mean(axis=1)
        squares -= means[fitted]
        points = squares @ (vectors[:, is_real] / (-2 * np.sqrt(values[is_real])))
        norms = means - means[fitted].mean() / 2
    else:
        mean, _, axes = principal_axes(space.values[fitted], n_axes, np.ones(len(fitted)))
        centred = space.values - mean
        points, norms = centred @ axes, (centred**2).sum(axis=1)
    return points, norms - (points**2).sum(axis=1)


def few_coordinates(space: Space) -> Array:
    """Return the points in few columns. A projection may close a hole, but cannot empty one."""
    if not space.is_table and space.values.shape[1] <= _MOST_AXES:
        return space.values
    probes = np.arange(min(space.n_points, _N_PROBES))
    return _project(space, probes, min(_MOST_AXES, len(probes) - 1))[0]


def _gram_matrix(table: Array) -> Array:
    gram = table**2
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    gram *= -0.5
    return gram
