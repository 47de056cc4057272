"""Greedy optimal designs by rank-one updates."""

import numpy as np
from scipy import linalg
from tqdm import tqdm

from .._utils import Array, call_lapack, kernel

_TIE = 1e-9


def greedy_design(
    features: Array, precision: Array, criterion: str, n_picks: int, taken: Array, verbose: int = 0
) -> Array:
    """Pick rows one at a time, each the best for the information matrix H that it leaves.

    H starts as ``precision`` plus the outer products of the ``taken`` rows. "A" lowers the trace of
    its inverse, "D" the determinant, "E" the largest eigenvalue, and "V" the summed variance of the
    predictions at all rows. Ties go to the first row.
    """
    information = precision + features[taken].T @ features[taken]
    covariance = np.linalg.inv(information)
    influences = features @ covariance
    variances = np.einsum("ij,ij->i", influences, features)
    measure = np.eye(len(precision))
    if criterion == "V":
        # Any root of the scatter will do, and the pivoted one allows it to be singular.
        root, pivots, rank, _ = call_lapack(linalg.lapack.dpstrf, features.T @ features)
        measure = np.triu(root)[: max(rank, 1), np.argsort(pivots)].T
        influences = influences @ measure
    is_free = np.ones(len(features), dtype=bool)
    is_free[taken] = False
    picks = np.empty(n_picks, dtype=np.intp)
    for count in tqdm(range(n_picks), desc="Choosing rows") if verbose else range(n_picks):
        candidates, gains = np.flatnonzero(is_free), variances
        if criterion in "AV":
            gains = np.einsum("ij,ij->i", influences, influences) / (1 + variances)
        elif criterion == "E":
            candidates = _best_for_least_eigenvalue(features, information, candidates)
        best = gains[candidates].max()
        picks[count] = pick = candidates[np.argmax(gains[candidates] >= best - _TIE * abs(best))]
        is_free[pick] = False
        step = covariance @ features[pick] / np.sqrt(1 + variances[pick])
        overlaps = features @ step
        variances = variances - overlaps**2
        covariance -= np.outer(step, step)
        if criterion in "AV":
            _subtract_outer(influences, overlaps, step @ measure)
        elif criterion == "E":
            information += np.outer(features[pick], features[pick])
    return picks


def _best_for_least_eigenvalue(features: Array, information: Array, candidates: Array) -> Array:
    """Return the candidates that raise the least eigenvalue most; all do if it is repeated."""
    values, vectors = np.linalg.eigh(information)
    if len(values) == 1 or values[1] - values[0] <= 1e-12 * values[-1]:
        return candidates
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
    return candidates


@kernel
def _subtract_outer(table: Array, left: Array, right: Array) -> None:
    """Do as BLAS's ``ger``, which only scipy offers, on threads that would fight numpy's."""
    for row in range(len(left)):
        for column in range(len(right)):
            table[row, column] -= left[row] * right[column]
