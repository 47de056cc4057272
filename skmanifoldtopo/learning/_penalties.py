"""Least squares with a ridge and a graph penalty, and the choice of both by leave-one-out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils import Array

# Graph weight times the graph's volume over the ridge, in order of preference.
_GRAPH_RATIOS = np.array([1e8, 1e6, 1e5, 1e4, 1e3, 0])
_RIDGES = np.array([1e-2, 1e-1, 1e-3, 1, 1e-5])  # relative to the variance of the prior


class Penalties(NamedTuple):
    """The two penalties, and the leave-one-out scores under them."""

    alpha: float
    graph_weight: float
    held_out: Array


def laplacian_least_squares(
    features: Array, targets: Array, roughness: Array, alpha: float, graph_weight: float
) -> Array:
    """Minimise ``|targets - features @ w|**2 + graph_weight * w' roughness w + alpha * |w|**2``.

    ``roughness`` is diagonal, and given as a vector.
    """
    deviations = 1 / np.sqrt(alpha + graph_weight * roughness)
    whitened = features * deviations
    is_dual = len(features) < len(deviations)
    values, vectors = np.linalg.eigh(whitened @ whitened.T if is_dual else whitened.T @ whitened)
    inverse = (vectors / (np.maximum(values, 0) + 1)) @ vectors.T
    solution = whitened.T @ (inverse @ targets) if is_dual else inverse @ (whitened.T @ targets)
    return deviations[:, None] * solution


def choose_penalties(
    features: Array,
    targets: Array,
    variances: Array,
    roughness: Array,
    volume: float,
    given: tuple[float | None, float | None],
    loss: Callable[[Array], float],
    *,
    has_intercept: bool,
) -> Penalties:
    """Return the penalties of least leave-one-out loss, keeping those that are ``given``.

    The loss is a negative log-likelihood, and within 1 of the least the preferred trial wins.
    ``variances`` are those of the features over all rows, and ``volume`` is the sum of degrees.
    """
    alpha, graph_weight = given
    trials = []
    if graph_weight:
        alphas = _RIDGES * variances.sum() if alpha is None else np.array([alpha])
        plans = [(graph_weight / one, [one]) for one in alphas]
    else:
        ratios = _GRAPH_RATIOS / volume if graph_weight is None else [0.0]
        plans = [
            (ratio, [alpha] if alpha else _RIDGES * np.sum(variances / (1 + ratio * roughness)))
            for ratio in ratios
        ]
    for ratio, ridges in plans:
        gram = (features / (1 + ratio * roughness)) @ features.T
        if has_intercept:  # or the centring of the other rows would give each label away
            gram += 1e4 * (gram.diagonal().mean() + max(ridges))
        values, vectors = np.linalg.eigh(gram)
        spectrum = vectors.T @ targets
        for ridge in ridges:
            shrunk = vectors * (ridge / (np.maximum(values, 0) + ridge))
            residuals = shrunk @ spectrum / np.einsum("ij,ij->i", shrunk, vectors)[:, None]
            trials.append(Penalties(float(ridge), float(ratio * ridge), targets - residuals))
    losses = np.array([loss(trial.held_out) for trial in trials])
    return trials[np.argmax(losses <= losses.min() + 1)]
