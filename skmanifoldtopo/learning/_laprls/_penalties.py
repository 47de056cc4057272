"""Least squares with a ridge and a graph penalty, and the choice of both by leave-one-out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._utils import TIE, Array
from ...graph import AffinityGraph

_RIDGES = np.array([1e-2, 1e-1, 1e-3, 1, 1e-5])  # of the prior's variance, in order of preference
_ROUNDING = 1e-15  # a smaller share of a matrix's diagonal would leave it singular


class Penalties(NamedTuple):
    """The two penalties, the judges' leave-one-out scores, and what a unit at each one adds."""

    alpha: float
    graph_weight: float
    held_out: Array
    responses: Array


class LaplacianLeastSquares:
    """The function ``values @ w`` of least squared error plus ``graph_weight f'Lf + alpha |f|**2``.

    ``values`` holds orthonormal features of every vertex.
    """

    def __init__(self, values: Array, graph: AffinityGraph | None) -> None:
        self.values, self.volume = values, 0.0
        if graph is not None:
            self.volume, self._roughness = float(graph.degrees.sum()), graph.roughness(values)

    def prior(self, vertices: Array, ratio: float) -> tuple[Array, Array]:
        """Return the penalties' kernel among some vertices, and the weights of its columns.

        ``ratio`` is the graph weight over the ridge.
        """
        responses = self.values[vertices].T
        if ratio:
            responses = _solve_ridge(ratio * self._roughness, 1.0, responses)
        gram = self.values[vertices] @ responses
        return (gram + gram.T) / 2, responses

    def least_ridge(self, graph_weight: float) -> float:
        """Return the ridge below which rounding would take over."""
        return _ROUNDING * (1 + graph_weight * self.volume)

    def solve(self, vertices: Array, targets: Array, penalties: Penalties) -> Array:
        """Return the weights; if every label was a judge, they must come in the judges' order."""
        if len(vertices) == penalties.responses.shape[1] < self.values.shape[1]:
            gram = self.values[vertices] @ penalties.responses
            return penalties.responses @ _solve_ridge(gram, penalties.alpha, targets)
        features = self.values[vertices]
        system, moments = features.T @ features, features.T @ targets
        if penalties.graph_weight:
            system += penalties.graph_weight * self._roughness
        return _solve_ridge(system, penalties.alpha, moments)


def _solve_ridge(system: Array, alpha: float, targets: Array) -> Array:
    """Solve with ``system + alpha * I``; ``system`` is overwritten."""
    diagonal = system.diagonal()
    np.fill_diagonal(system, diagonal + max(alpha, _ROUNDING * diagonal.max()))
    return np.linalg.solve(system, targets)


def choose_penalties(
    problem: LaplacianLeastSquares,
    judges: Array,
    targets: Array,
    typical: Array,
    rows_a_label: float,
    given: tuple[float | None, float | None],
    loss: Callable[[Array], Array],
    *,
    has_intercept: bool,
) -> Penalties:
    """Return the penalties of least leave-one-out loss, keeping those that are ``given``.

    ``loss`` gives a negative log-likelihood for each table of scores, and within 1 of the least
    the preferred trial wins. The ``typical`` vertices help to measure the prior's variance, of
    which a few judges may show little.
    """
    alpha, graph_weight = given
    vertices, n_judges = np.concatenate([judges, typical]), len(judges)

    def ridges_for(gram: Array) -> Array:
        if alpha is not None:
            return np.array([min(max(alpha, problem.least_ridge(graph_weight or 0)), 1e100)])
        size = gram.trace() / len(gram)
        return _RIDGES * max(size - gram.mean(), TIE * size)

    plans: list[tuple[float, Array | None]] = [(0.0, None)]  # graph weight over ridge; ridges
    if graph_weight is None:
        # The more rows lie between labels, the farther smoothness must carry them. Scores are so
        # flat in this ratio that searching it too gains nothing on held-out rows.
        plans.insert(0, (min(5e3 * rows_a_label**2, 1e8) / problem.volume, None))
    elif graph_weight:
        ridges = ridges_for(problem.prior(vertices, 0)[0])
        ridges = np.maximum(ridges, problem.least_ridge(graph_weight))
        plans = [(graph_weight / ridge, np.array([ridge])) for ridge in ridges]
    trials = []
    for ratio, planned in plans:
        gram, responses = problem.prior(vertices, ratio)
        ridges, gram = ridges_for(gram) if planned is None else planned, gram[:n_judges, :n_judges]
        if has_intercept:  # or the centring of the other rows would give each label away
            gram = gram + 1e4 * (gram.diagonal().mean() + ridges.max())
        variances, axes = np.linalg.eigh(gram)
        for ridge in ridges.tolist():
            shrunk = axes / (np.maximum(variances, 0) + ridge)
            precisions = np.einsum("ij,ij->i", shrunk, axes)[:, None]
            held_out = targets - shrunk @ (axes.T @ targets) / precisions
            trials.append(Penalties(ridge, ratio * ridge, held_out, responses[:, :n_judges]))
    losses = loss(np.array([trial.held_out for trial in trials]))
    return trials[np.argmax(losses <= losses.min() + 1)]
