"""Greedy optimal designs by rank-one updates."""

from collections.abc import Iterator

import numpy as np

from ..._utils import NEGLIGIBLE, Array, first_largest, plain_kernel

_LEAST_NOISE = 1e-10  # of the prior variance; with less, rounding could leave a negative one


def greedy_picks(
    features: Array, precision: Array, criterion: str, taken: Array, counts: Array
) -> Iterator[int]:
    """Yield rows one at a time, each the best for the information matrix H that it leaves.

    H starts as ``precision`` plus the outer products of the ``taken`` rows. "A" lowers the trace of
    its inverse, "D" the determinant, "E" the largest eigenvalue, and "V" the summed variance of the
    predictions at all rows. A row stands for ``counts`` equal ones. Ties go to the first row.
    """
    n_taken = np.bincount(taken, minlength=len(counts))
    known = features[n_taken > 0] * np.sqrt(n_taken[n_taken > 0, None])
    information = precision + known.T @ known
    covariance = np.linalg.inv(information)
    influences = features @ covariance
    variances = np.einsum("ij,ij->i", influences, features)
    if criterion == "V":
        influences = influences @ _root_of_scatter(features, counts)
    elif criterion != "A":
        influences = np.empty((len(features), 0))
    gains = np.einsum("ij,ij->i", influences, influences) / (1 + variances)
    spare, scratch = counts - n_taken, (np.empty(len(covariance)), np.empty(influences.shape[1]))
    for _ in range(spare.sum()):
        is_free = spare > 0
        if criterion == "E":
            is_free = _best_for_least_eigenvalue(features, information, is_free)
        pick = first_best(gains if criterion in "AV" else variances, is_free)
        yield pick
        spare[pick] -= 1
        _observe(features, pick, covariance, influences, variances, gains, *scratch)
        if criterion == "E":
            information += np.outer(features[pick], features[pick])


def typical_picks(covariance: Array, noise: float, taken: Array, counts: Array) -> Iterator[int]:
    """Do as :func:`greedy_picks` under "V", given the prior covariance between the rows.

    That one table, which is overwritten, replaces three where there is a feature for each row.
    """
    n_taken = np.bincount(taken, minlength=len(counts))
    noise = max(noise, _LEAST_NOISE * covariance.diagonal().max())
    masses, step = counts.astype(float), np.empty(len(counts))
    gains = covariance**2 @ masses / (noise + covariance.diagonal())
    for row in np.flatnonzero(n_taken):
        _condition(covariance, row, n_taken[row], noise, masses, gains, step)
    spare = counts - n_taken
    for _ in range(spare.sum()):
        pick = first_best(gains, spare > 0)
        yield pick
        spare[pick] -= 1
        _condition(covariance, pick, 1, noise, masses, gains, step)


def _root_of_scatter(features: Array, counts: Array) -> Array:
    """Return a matrix M for which ``M @ M.T`` sums the outer products of the rows."""
    weighted = features.T * np.sqrt(counts)
    values, vectors = np.linalg.eigh(weighted @ weighted.T)
    return vectors * np.sqrt(np.maximum(values, 0))


def _best_for_least_eigenvalue(features: Array, information: Array, is_free: Array) -> Array:
    """Mark the free rows that raise the least eigenvalue most; all do if it is repeated."""
    values, vectors = np.linalg.eigh(information)
    if len(values) == 1 or values[1] - values[0] <= NEGLIGIBLE * values[-1]:
        return is_free
    candidates = np.flatnonzero(is_free)
    squares = (features[candidates] @ vectors) ** 2
    low, high = values[:2]
    # An update lifts the least eigenvalue past a level between the lowest two exactly when its
    # secular function is negative there, so one bisection serves every candidate.
    for _ in range(40):
        level = (low + high) / 2
        if not values[0] < level < values[1]:
            break
        passes = 1 + squares @ (1 / (values - level)) <= 0
        if passes.any():
            low, candidates, squares = level, candidates[passes], squares[passes]
        else:
            high = level
    return np.bincount(candidates, minlength=len(features)) > 0


def first_best(values: Array, is_free: Array) -> int:
    """Return the first free position whose value is the largest, up to rounding."""
    return int(first_largest(np.where(is_free, values, -np.inf)))


@plain_kernel(fastmath={"reassoc", "contract"})
def _observe(
    features: Array,
    pick: int,
    covariance: Array,
    influences: Array,
    variances: Array,
    gains: Array,
    step: Array,
    influence: Array,
) -> None:
    """Lower the covariance, and all that follows from it, for a label at the picked row."""
    scale = 1 / np.sqrt(1 + variances[pick])
    for row in range(len(step)):
        total = 0.0
        for column in range(len(step)):
            total += covariance[row, column] * features[pick, column]
        step[row] = scale * total
    for row in range(len(step)):
        factor = step[row]
        for column in range(len(step)):
            covariance[row, column] -= factor * step[column]
    for column in range(len(influence)):
        influence[column] = scale * influences[pick, column]
    for row in range(len(features)):
        overlap, squares = 0.0, 0.0
        for column in range(len(step)):
            overlap += features[row, column] * step[column]
        for column in range(len(influence)):
            influences[row, column] -= overlap * influence[column]
            squares += influences[row, column] * influences[row, column]
        variances[row] -= overlap * overlap
        gains[row] = squares / (1 + variances[row])


@plain_kernel(fastmath={"reassoc", "contract"})
def _condition(
    covariance: Array, pick: int, count: int, noise: float, masses: Array, gains: Array, step: Array
) -> None:
    """Lower the covariance between rows for ``count`` labels at the picked one."""
    scale = 1 / np.sqrt(noise / count + covariance[pick, pick])
    for column in range(len(step)):
        step[column] = scale * covariance[pick, column]
    for row in range(len(step)):
        factor, squares = step[row], 0.0
        for column in range(len(step)):
            value = covariance[row, column] - factor * step[column]
            covariance[row, column] = value
            squares += masses[column] * value * value
        gains[row] = squares / (noise + covariance[row, row])
