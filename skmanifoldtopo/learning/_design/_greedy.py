"""Greedy optimal designs by rank-one updates."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._utils import NEGLIGIBLE, Array, first_largest

_LEAST_LEFT = 1e-4  # of the gains; each update subtracts, so beyond this they are computed afresh


def greedy_picks(
    features: Array, precision: Array, criterion: str, taken: Array, counts: Array
) -> Iterator[int]:
    """Yield rows one at a time, each the best for the information matrix H that it leaves.

    H starts as ``precision`` plus the outer products of the ``taken`` rows. "A" lowers the trace of
    its inverse, "D" the determinant, "E" the largest eigenvalue, and "V" the summed variance of the
    predictions at all rows. A row stands for ``counts`` equal ones. Ties go to the first row.
    """
    n_taken = np.bincount(taken, minlength=len(counts))
    # "A" and "V" both lower the trace of the covariance times a fixed matrix.
    stakes = _scatter(features, counts) if criterion == "V" else sparse.eye_array(len(precision))
    while n_left := (counts - n_taken).sum():
        covariance = np.linalg.inv(precision + _scatter(features, n_taken))
        influences = features @ covariance
        variances = np.einsum("ij,ij->i", influences, features)
        gains = np.einsum("ij,ij->i", influences @ stakes, influences)
        # The covariance is always its first value less the outer products of the updates.
        least_gain, updates = _LEAST_LEFT * gains.max(), features[:0]
        for _ in range(n_left):
            is_free = n_taken < counts
            if criterion == "E":
                information = precision + _scatter(features, n_taken)
                is_free = _best_for_least_eigenvalue(features, information, is_free)
            pick = first_best(gains / (1 + variances) if criterion in "AV" else variances, is_free)
            yield pick
            n_taken[pick] += 1
            update = influences[pick] - updates @ features[pick] @ updates
            update /= np.sqrt(1 + max(variances[pick], 0))
            overlaps, pull = features @ update, stakes @ update
            echoes = features @ (covariance @ pull - updates @ pull @ updates)
            gains -= overlaps * (2 * echoes - overlaps * (update @ pull))
            variances -= overlaps**2
            updates = np.vstack([updates, update])
            if gains.max() < least_gain:
                break


def _scatter(features: Array, counts: Array) -> Array:
    """Return the sum of the rows' outer products, each ``counts`` times."""
    weighted = features[counts > 0] * np.sqrt(counts[counts > 0, None])
    return weighted.T @ weighted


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
