"""Least squares with a ridge and a graph penalty, and the choice of both by leave-one-out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._utils import TIE, Array
from ...geometry import Gaussian, spread_over
from ...graph import AffinityGraph
from .._pooled_labels import Labels

# Each in order of preference. Ridges are shares of the prior's variance; a graph smooths too.
_RIDGES = np.array([0.1, 0.3, 0.03, 1, 1e-2, 3, 3e-3, 1e-3, 1e-4, 1e-5])
_RIDGES_WITH_GRAPH = np.array([1e-2, 1e-1, 1e-3, 1, 1e-5])
_WIDENINGS = (3, 30, 1, 1 / 2)  # the widest kernel is all but linear
_N_TYPICAL = 8  # rows that help to measure the prior's variance, which few judges miss
_ROUNDING = 1e-15  # a smaller share of a matrix's diagonal would leave it singular

# A negative log-likelihood, given the judges' held-out scores and their targets' marginal one.
Loss = Callable[[Array, float], float]


class Penalties(NamedTuple):
    """The penalties, and the judges' leave-one-out scores and loss."""

    alpha: float
    graph_weight: float
    held_out: Array
    loss: float


class LaplacianLeastSquares:
    """The function ``values @ w`` of least squared error plus ``graph_weight f'Lf + alpha |f|**2``.

    ``values`` holds orthonormal features of every vertex.
    """

    def __init__(self, values: Array, graph: AffinityGraph | None) -> None:
        self.values, self.volume = values, 0.0
        if graph is not None:
            self.volume, self._roughness = float(graph.degrees.sum()), graph.roughness(values)

    def prior(self, vertices: Array, ratio: float) -> Array:
        """Return the penalties' kernel among some vertices, for a graph weight over the ridge."""
        responses = self.values[vertices].T
        if ratio:
            responses = _solve_ridge(ratio * self._roughness, 1.0, responses)
        gram = self.values[vertices] @ responses
        return (gram + gram.T) / 2

    def least_ridge(self, graph_weight: float) -> float:
        """Return the ridge below which rounding would take over."""
        return _ROUNDING * (1 + graph_weight * self.volume)

    def solve(self, labels: Labels, penalties: Penalties) -> Array:
        """Return the weights of the features."""
        roots = np.sqrt(labels.weights)[:, None]
        features, targets = roots * self.values[labels.vertices], roots * labels.centred
        system = features.T @ features
        if penalties.graph_weight:
            system += penalties.graph_weight * self._roughness
        return _solve_ridge(system, penalties.alpha, features.T @ targets)


def _solve_ridge(system: Array, alpha: float, targets: Array) -> Array:
    """Solve with ``system + alpha * I``; ``system`` is overwritten."""
    diagonal = system.diagonal()
    np.fill_diagonal(system, diagonal + max(alpha, _ROUNDING * diagonal.max()))
    return np.linalg.solve(system, targets)


class LeaveOneOut:
    """Chooses settings by their loss on the judges; within 1 of the least, the preferred wins."""

    def __init__(self, labels: Labels, judges: Array, order: Array, loss: Loss) -> None:
        self.targets, self.mean, self.loss = labels.centred[judges], labels.mean, loss
        self.roots = np.sqrt(labels.weights[judges])[:, None]
        self.vertices = np.concatenate([labels.vertices[judges], spread_over(order, _N_TYPICAL)])

    def _ridges(
        self, gram: Array, alpha: float | None, least: float, has_graph: bool = False
    ) -> Array:
        if alpha is not None:
            return np.array([min(max(alpha, least), 1e100)])
        size = gram.trace() / len(gram)
        shares = _RIDGES_WITH_GRAPH if has_graph else _RIDGES
        return shares * max(size - gram.mean(), TIE * size) * np.mean(self.roots**2)

    def _trials(
        self, gram: Array, ridges: Array, ratio: float, has_intercept: bool
    ) -> list[Penalties]:
        count, roots = len(self.targets), self.roots
        gram, trials = gram[:count, :count], []
        if has_intercept:  # or the centring of the other rows would give each label away
            gram = gram + 1e4 * (gram.diagonal().mean() + ridges.max() / np.mean(roots**2))
        variances, axes = np.linalg.eigh(roots * gram * roots.T)
        moments, level = axes.T @ (roots * self.targets), axes.T @ roots[:, 0]
        for ridge in ridges.tolist():
            inverses = 1 / (np.maximum(variances, 0) + ridge)
            shrunk = axes * inverses
            precisions = np.einsum("ij,ij->i", shrunk, axes)[:, None]
            scores = self.mean + self.targets - shrunk @ moments / (roots * precisions)
            loss = self.loss(scores, _surprise(moments, level, inverses))
            trials.append(Penalties(ridge, ratio * ridge, scores, loss))
        return trials

    def width(self, gaussian: Gaussian, alpha: float | None) -> tuple[float, float]:
        """Return the best width of the kernel without a graph, and its loss."""
        # The wider the kernel of another metric, the more of it is its negative eigenvalues.
        factors = _WIDENINGS if gaussian.is_definite else (1,)
        losses, kernels = [], [gaussian.widened(factor) for factor in factors]
        for trial in kernels:
            gram = trial.kernel(gaussian.points[self.vertices], self.vertices)
            trials = self._trials(gram, self._ridges(gram, alpha, _ROUNDING), 0, False)
            losses.append(min(one.loss for one in trials))
        best = _preferred(losses)
        return kernels[best].width, losses[best]

    def penalties(
        self,
        problem: LaplacianLeastSquares,
        rows_a_label: float,
        alpha: float | None,
        graph_weight: float | None,
        *,
        has_intercept: bool,
    ) -> Penalties:
        """Return the best penalties, keeping those that are given."""
        least = problem.least_ridge(graph_weight or 0)
        plans: list[tuple[float, Array | None]] = [(0.0, None)]  # graph weight over ridge; ridges
        if graph_weight is None:
            # The more rows lie between labels, the farther smoothness must carry them. Scores are
            # so flat in this ratio that searching it too gains nothing on held-out rows.
            plans.insert(0, (min(5e3 * rows_a_label**2, 1e8) / problem.volume, None))
        elif graph_weight:
            ridges = self._ridges(problem.prior(self.vertices, 0), alpha, least, True)
            plans = [
                (graph_weight / ridge, np.array([ridge])) for ridge in np.maximum(ridges, least)
            ]
        trials = []
        for ratio, planned in plans:
            gram = problem.prior(self.vertices, ratio)
            ridges = self._ridges(gram, alpha, least, ratio > 0) if planned is None else planned
            trials += self._trials(gram, ridges, ratio, has_intercept)
        return trials[_preferred([trial.loss for trial in trials])]


def _surprise(moments: Array, level: Array, inverses: Array) -> float:
    """Return minus the log marginal likelihood of the targets, whatever their mean and scale.

    They and the constant ``level`` lie along the axes of a covariance with these inverse variances.
    """
    certainty = inverses @ level**2
    residuals = moments - np.outer(level, inverses * level @ moments / certainty)
    misfit = (len(level) - 1) * np.log(np.mean(inverses @ residuals**2) + 1e-300)
    return float(misfit - np.log(inverses).sum() + np.log(certainty)) / 2


def _preferred(losses: list[float]) -> int:
    return int(np.argmax(np.array(losses) <= min(losses) + 1))
