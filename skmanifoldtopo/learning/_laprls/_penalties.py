"""Least squares with a ridge and a graph penalty, and the choice of both by leave-one-out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._utils import Array, call_lapack, plain_kernel, ridge_path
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

    ``values`` holds orthonormal features of every vertex, or else the kernel at some ``centres``.
    The second system is not symmetric, but takes one factorisation where the features alone would
    take several. A graph needs every vertex to be among those centres.
    """

    def __init__(self, values: Array, centres: Array | None, graph: AffinityGraph | None) -> None:
        self.values, self._centres, self._graph = values, centres, graph
        self.volume = 0.0 if graph is None else float(graph.degrees.sum())
        if graph is not None and centres is None:
            self._roughness = graph.roughness(values)

    def _graph_term(self, weight: float) -> Array:
        """Return a new matrix for the graph's part in the system."""
        if self._graph is None or self._centres is None:
            return weight * self._roughness
        edges, term = self._graph.weights, np.empty(self.values.shape)
        _apply_laplacian(edges.indptr, edges.indices, weight * edges.data, self.values, term)
        return term

    def _sources(self, vertices: Array) -> Array:
        if self._centres is None:
            return self.values[vertices].T
        return (self._centres[:, None] == vertices).astype(float)

    def prior(self, vertices: Array, ratio: float) -> tuple[Array, Array]:
        """Return the penalties' kernel among some vertices, and the weights of its columns.

        ``ratio`` is the graph weight over the ridge.
        """
        responses = self._sources(vertices)
        if ratio:
            responses = _solve_ridge(self._graph_term(ratio), 1.0, responses)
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
        if self._centres is None:
            features = self.values[vertices]
            system, moments = features.T @ features, features.T @ targets
        else:
            counts = np.bincount(vertices, minlength=len(self.values))[self._centres]
            totals = np.zeros((len(self.values), targets.shape[1]))
            np.add.at(totals, vertices, targets)
            system, moments = counts[:, None] * self.values[self._centres], totals[self._centres]
        if penalties.graph_weight:
            system += self._graph_term(penalties.graph_weight)
        return _solve_ridge(system, penalties.alpha, moments)


@plain_kernel(fastmath={"contract"})
def _apply_laplacian(indptr: Array, ends: Array, weights: Array, values: Array, out: Array) -> None:
    """Sum the weighted differences along each vertex's edges, two edges to a pass."""
    for vertex in range(len(values)):
        own, total, stop = values[vertex], out[vertex], indptr[vertex + 1]
        for column in range(len(own)):
            total[column] = 0.0
        for edge in range(indptr[vertex], stop, 2):
            last = min(edge + 1, stop - 1)
            one, other = values[ends[edge]], values[ends[last]]
            weight, next_weight = weights[edge], weights[last] * (last - edge)
            for column in range(len(own)):
                total[column] += weight * (own[column] - one[column]) + next_weight * (
                    own[column] - other[column]
                )


def _solve_ridge(system: Array, alpha: float, targets: Array) -> Array:
    """Solve with ``system + alpha * I``, which is factored in place."""
    diagonal = system.diagonal()
    np.fill_diagonal(system, diagonal + max(alpha, _ROUNDING * diagonal.max()))
    return call_lapack(_solve_transposed, system.T, targets)


def _solve_transposed(matrix: Array, targets: Array) -> Array:
    factors, pivots, _ = lapack.dgetrf(matrix, overwrite_a=True)
    return lapack.dgetrs(factors, pivots, targets, trans=1)[0]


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
        return _RIDGES * max(size - gram.mean(), 1e-9 * size)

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
        duals, diagonals = ridge_path(gram, np.eye(n_judges), targets, ridges)
        held_out = targets - (duals / diagonals[:, None]).transpose(0, 2, 1)
        trials += [
            Penalties(ridge, ratio * ridge, scores, responses[:, :n_judges])
            for ridge, scores in zip(ridges.tolist(), held_out, strict=True)
        ]
    losses = loss(np.array([trial.held_out for trial in trials]))
    return trials[np.argmax(losses <= losses.min() + 1)]
