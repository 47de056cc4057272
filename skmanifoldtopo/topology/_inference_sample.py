"""The table of distances from which topology is inferred."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_memory,
    check_points,
    power_of_two_scale,
)
from ..graph import (
    EUCLIDEAN,
    group_twins,
    largest_eigenpairs,
    pairwise_distances,
    take_rows,
    unique_rows,
)

_N_PROBES = 300  # rows from which the spectrum and the spacing are judged
_MOST_AXES_LEFT_ALONE = 10  # with fewer, the median axis is no measure of the noise


class Sample(NamedTuple):
    """Distinct rows of the input, in an order that looks random but depends on distances alone."""

    table: Array
    position: Array  # of each input row in the table, or -1 if it was not drawn
    row: Array  # an input row at each position
    unit: float
    power: int  # the input's distances are (unit * table) ** power


def check_cloud(X: MatrixLike, metric: Any) -> MatrixLike:
    """Return checked points, or checked distances between all rows."""
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f'metric must be a name, "precomputed" or a callable; got {metric!r}.')
    X = check_points(X, keep_sparse=True)
    if metric != "precomputed":
        return X
    if sparse.issparse(X):
        raise ValueError(
            "The distances between all rows are needed, but the precomputed matrix is sparse. "
            "Pass a dense matrix, or the points and their metric."
        )
    return check_distances(X)


def draw_sample(
    X: MatrixLike, metric: Any, max_samples: int, *, denoise: bool, n_jobs: int | None
) -> Sample:
    """Choose at most ``max_samples`` distinct rows, and tabulate the distances between them."""
    first, inverse = unique_rows(X, metric)
    size = min(len(first), max_samples)
    check_memory(32.0 * size**2, f"Inferring topology from {size:,} points", "Lower max_samples")
    drawn = np.arange(len(first))
    if size < len(first):
        drawn = invariant_order(take_rows(X, first, metric), metric)[:size]
    table = pairwise_distances(take_rows(X, first[drawn], metric), metric=metric, n_jobs=n_jobs)
    unit = power_of_two_scale(table)
    table /= unit  # a copy, even if precomputed
    order = invariant_order(table, "precomputed")
    table = table.take(order, axis=0).take(order, axis=1)

    power = 2 if metric in ("cosine", "correlation", "sqeuclidean") or _is_squared(table) else 1
    if power == 2:
        table, unit = np.sqrt(table, out=table), unit**0.5
    table, twin = _merge_twins(table)
    if denoise and (X.shape[1] > _MOST_AXES_LEFT_ALONE or metric not in EUCLIDEAN):
        table, projected_twin = _merge_twins(_without_noise_axes(table, n_jobs))
        twin = projected_twin[twin]
    position = np.full(len(first), -1)
    position[drawn[order]] = twin
    row = first[drawn[order]][np.unique(twin, return_index=True)[1]]
    return Sample(table, position[inverse], row, unit, power)


def invariant_order(X: MatrixLike, metric: Any) -> Array:
    """Shuffle the rows by their rank in remoteness, which no rigid motion or reordering changes."""
    if (unit := power_of_two_scale(X)) != 1:
        X = X / unit
    if metric == "precomputed":
        remoteness = np.einsum("ij,ij->i", X, X)
    else:  # this rises with the summed squared distances too
        remoteness = pairwise_distances(np.asarray(X.mean(axis=0)).reshape(1, -1), X)[0]
    return np.argsort(remoteness, kind="stable")[np.random.default_rng(0).permutation(X.shape[0])]


def _is_squared(table: Array) -> bool:
    """Tell whether the triangle inequality fails as often and as badly as it does for squares."""
    probes = table[:16, :16]
    detours = (probes[:, None] + probes).min(axis=2)
    return bool(np.mean(probes > 1.5 * detours) > 0.1)


def _merge_twins(table: Array) -> tuple[Array, Array]:
    """Merge rows that differ by rounding, or that repeat a measurement with a tiny jitter."""
    n_points = len(table)
    probes = np.sort(table[:32], axis=1)
    ranks = [min(1, n_points - 1), min(round(2 * np.log(n_points)), n_points // 4), n_points // 2]
    nearest, local, typical = np.median(probes[:, ranks], axis=0)
    tolerance = 0.02 * local if nearest < 0.02 * local else 1e-12 * typical
    kept, twin = group_twins((table <= tolerance).argmax(axis=1))
    return table if len(kept) == n_points else table[np.ix_(kept, kept)], twin


def _without_noise_axes(table: Array, n_jobs: int | None) -> Array:
    """Keep the principal axes that stand out of a floor of noise, if the table is Euclidean."""
    probes = table[:_N_PROBES, :_N_PROBES]
    if len(probes) <= _MOST_AXES_LEFT_ALONE:
        return table
    variances = np.linalg.eigvalsh(_gram_matrix(probes))[::-1] / len(probes)
    rounding = max(-2 * variances[-1], 1e-12 * variances[0])
    variances = variances[variances > rounding]
    if rounding > 1e-5 * variances.sum() or len(variances) <= _MOST_AXES_LEFT_ALONE:
        return table
    # Noise reaches at most twice as far above its median axis as below, whatever the shape of X.
    spreads = np.sqrt(variances)
    n_axes = int((spreads > 3 * np.median(spreads) - 2 * spreads[-1]).sum())
    # Noise keeps even nearest neighbours apart, so if they are close the floor is structure.
    nearest = np.median(np.partition(probes, 1, axis=1)[:, 1])
    if n_axes == 0 or nearest**2 < 0.2 * variances[n_axes:].sum():
        return table
    values, vectors = largest_eigenpairs(_gram_matrix(table), n_axes)
    return pairwise_distances(vectors * np.sqrt(values), n_jobs=n_jobs)


def _gram_matrix(table: Array) -> Array:
    gram = table**2
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    gram *= -0.5
    return gram
