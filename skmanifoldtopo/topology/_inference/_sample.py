"""The distinct, denoised points from which topology is inferred."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._linalg import largest_eigenpairs, principal_axes
from ..._utils import (
    NEGLIGIBLE,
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
    take_rows,
    unique_rows,
)
from .._cech._persistence import normalise
from .._rips._arrivals import SQUARED_METRICS
from ._space import Space

_BYTES_FOR_LINKS = 8000  # of one point
_N_PROBES = 300  # rows from which the spectrum and the spacing are judged
_MOST_AXES_LEFT_ALONE = 10  # with fewer, the median axis is no measure of the noise


class Sample(NamedTuple):
    """Distinct rows of the input, in an order that looks random but depends on distances alone."""

    space: Space
    position: Array  # of each input row in the space, or -1 if it was not drawn
    row: Array  # an input row at each position
    unit: float
    power: int  # the input's distances are (unit * those in the space) ** power


def check_cloud(
    X: MatrixLike, metric: Any, metric_params: dict[str, Any] | None, n_jobs: int | None = None
) -> tuple[MatrixLike, Any]:
    """Return checked rows, and a metric that gives the distances between all of them."""
    reason = "holes and gaps are measured by distances between rows that are no neighbours"
    X = check_points(X, keep_sparse=True)
    return resolve_metric(X, metric, metric_params, needs_all_distances=reason, n_jobs=n_jobs)[:2]


def draw_sample(
    X: MatrixLike, metric: Any, max_samples: int, *, denoise: bool, n_jobs: int | None
) -> Sample:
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
    if denoise and (X.shape[1] > _MOST_AXES_LEFT_ALONE or metric not in EUCLIDEAN):
        space, projected_twin = _merge_twins(_without_noise_axes(space))
        twin = projected_twin[twin]
    position = np.full(len(first), -1)
    position[drawn] = twin
    row = first[drawn][np.unique(twin, return_index=True)[1]]
    return Sample(space, position[inverse], row, unit, power)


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
    probes = space.between(slice(32))
    ranks = [min(1, n_points - 1), min(round(2 * np.log(n_points)), n_points // 4), n_points // 2]
    nearest, local, typical = np.median(np.sort(probes, axis=1)[:, ranks], axis=0)
    tolerance = 0.02 * local if nearest < 0.02 * local else NEGLIGIBLE * typical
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


def _without_noise_axes(space: Space) -> Space:
    """Keep the principal axes that stand out of a floor of noise, if the space is Euclidean."""
    probes = space.between(slice(_N_PROBES), slice(_N_PROBES))
    if len(probes) <= _MOST_AXES_LEFT_ALONE:
        return space
    variances = np.linalg.eigvalsh(_gram_matrix(probes))[::-1] / len(probes)
    rounding = max(-2 * variances[-1], NEGLIGIBLE * variances[0])
    variances = variances[variances > rounding]
    if rounding > 1e-5 * variances.sum() or len(variances) <= _MOST_AXES_LEFT_ALONE:
        return space
    # Noise reaches at most twice as far above its median axis as below, whatever the shape of X.
    spreads = np.sqrt(variances)
    n_axes = int((spreads > 3 * np.median(spreads) - 2 * spreads[-1]).sum())
    # Noise keeps even nearest neighbours apart, so if they are close the floor is structure.
    nearest = np.median(np.partition(probes, 1, axis=1)[:, 1])
    if n_axes == 0 or nearest**2 < 0.2 * variances[n_axes:].sum():
        return space
    if space.is_table:
        values, vectors = largest_eigenpairs(_gram_matrix(space.values), n_axes)
        return Space(np.ascontiguousarray(vectors * np.sqrt(values)), False)
    mean, _, axes = principal_axes(space.values, n_axes, np.ones(space.n_points))
    return Space((space.values - mean) @ axes, False)


def _gram_matrix(table: Array) -> Array:
    gram = table**2
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    gram *= -0.5
    return gram
