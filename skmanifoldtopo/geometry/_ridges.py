"""Ridge regression on the raw kernel and on the graph kernel, each with held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from .._utils import Array, MatrixLike
from ..graph import warn_unconverged
from ._diffusion import Diffusion, NeighborGraph
from ._gaussian import Gaussian, spread_over

RAW_RIDGE = 0.1
_GRAPH_RIDGE = 0.1  # this and the next are relative to the kernel's typical diagonal
# Without an offset a centred kernel gives each class the share that it has of the labels. That
# helps with one label a class but ruins a rare class, so the offset is freed as the labels grow.
_OFFSET_VARIANCE = 0.02
_FEWEST_CENTRES, _MOST_CENTRES = 2048, 4096
_MOST_IN_GRAM = 512  # labels up to which each gets a solve of its own
_N_FOLDS, _N_JUDGED, _N_PROBES = 5, 2000, 33
_MAX_ITER = 1000


class Labels(NamedTuple):
    """Labelled rows, from the centre of the data outwards, with centred targets."""

    vertices: Array
    targets: Array
    weights: Array

    def judged(self) -> tuple[Array, Array]:
        """Return the positions that get held-out scores, and the fold that leaves each out."""
        count = len(self.vertices)
        stride = max(_N_FOLDS, count // _N_JUDGED)
        folds = np.arange(count) % stride
        positions = np.flatnonzero(folds < -(-_N_JUDGED * stride // count))
        return positions, folds[positions]


def _solve_dual(gram: Array, noise: Array, targets: Array) -> tuple[Array, Array]:
    """Return the dual coefficients and the leave-one-out scores; ``gram`` is overwritten."""
    gram.flat[:: len(gram) + 1] += noise
    factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    root = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    coefficients = root.T @ (root @ targets)
    return coefficients, targets - coefficients / np.einsum("ij,ij->j", root, root)[:, None]


class RawRidge:
    """Kernel ridge in the raw metric: exact for few labels, on Nystrom features for many."""

    def __init__(self, gaussian: Gaussian, labels: Labels, ridge: float = RAW_RIDGE) -> None:
        self.gaussian = gaussian
        vertices, targets, weights = labels
        judged = labels.judged()[0]
        if gaussian.is_definite and len(vertices) <= _FEWEST_CENTRES:
            self.centres, gram = vertices, gaussian.kernel(gaussian.points[vertices], vertices)
            self.coefficients, held_out = _solve_dual(gram, ridge / weights, targets)
            self.held_out = held_out[judged]
            return
        n_centres = int(np.clip(len(vertices) // 3, _FEWEST_CENTRES, _MOST_CENTRES))
        self.centres, basis = gaussian.nystrom(np.unique(spread_over(vertices, n_centres)))
        scatter, moments = ridge * np.eye(basis.shape[1]), 0.0
        for block, some in gaussian.blocks(vertices[:, None], len(basis)):
            roots = np.sqrt(weights[block, None])
            features = roots * gaussian.expand(gaussian.points[some[:, 0]], self.centres, basis)
            scatter += features.T @ features
            moments += features.T @ (roots * targets[block])
        factor = linalg.cholesky(scatter.T, overwrite_a=True, check_finite=False)
        self.coefficients = basis @ linalg.cho_solve((factor, False), moments)
        queries = gaussian.points[vertices[judged]]
        features = gaussian.expand(queries, self.centres, basis).T
        features = linalg.solve_triangular(factor, features, trans="T", overwrite_b=True)
        leverages = weights[judged] * np.einsum("ij,ij->j", features, features)
        residuals = targets[judged] - self.scores(queries)
        self.held_out = targets[judged] - residuals / (1 - leverages[:, None])

    def scores(self, queries: MatrixLike) -> Array:
        """Return the fitted function at the queries."""
        return self.gaussian.expand(queries, self.centres, self.coefficients)


class GraphPrior:
    """The graph kernel, with a range suited to the labelled vertices, and its typical diagonal."""

    def __init__(self, graph: NeighborGraph, labeled: Array | None, order: Array) -> None:
        is_dense = labeled is not None and len(labeled) > _MOST_IN_GRAM
        # The kernel decays over about shift ** -0.5 hops, and must span the gaps between labels.
        # Among many labels a short range loses nothing, and makes their system well conditioned.
        gap = max(graph.reach(labeled), 1)
        shift = min(0.1, 0.25 / gap**2) if is_dense else min(2e-3, 0.06 / gap**2)
        self.diffusion = Diffusion(graph, shift)
        probes = order if labeled is None else labeled
        if labeled is None or is_dense:
            probes = spread_over(probes, _N_PROBES)
        gram = self.diffusion.gram(graph.select(probes))
        self.unit = float(np.median(gram.diagonal()))
        self.gram = None if labeled is None or is_dense else gram / self.unit


class GraphRidge:
    """Kernel ridge on the graph kernel, with a score for every vertex."""

    def __init__(self, prior: GraphPrior, labels: Labels) -> None:
        self._prior = prior
        vertices, targets, weights = labels
        self._picks = prior.diffusion.graph.select(vertices).T
        self._offset_variance = _OFFSET_VARIANCE * min(len(targets) / targets.shape[1], 20) ** 2
        noise = _GRAPH_RIDGE / weights
        if prior.gram is None:
            coefficients, self.held_out = self._iterate(labels, noise)
        else:
            gram = prior.gram + self._offset_variance
            coefficients, self.held_out = _solve_dual(gram, noise, targets)
        self.scores = self._spread(coefficients)

    def _spread(self, coefficients: Array) -> Array:
        scores = self._prior.diffusion.apply(self._picks @ (coefficients / self._prior.unit))
        scores += self._offset_variance * coefficients.sum(axis=0)
        return scores

    def _iterate(self, labels: Labels, noise: Array) -> tuple[Array, Array]:
        """Fit each fold, and all labels as a last one, in one run of conjugate gradients."""
        positions, folds = labels.judged()
        is_seen = np.ones((len(noise), folds.max() + 2, 1))
        is_seen[positions, folds] = 0
        wanted = is_seen * labels.targets[:, None]

        def at_labels(flat: Array) -> Array:
            scores = self._spread(flat.reshape(len(noise), -1))
            return scores[labels.vertices].reshape(wanted.shape)

        def multiply(flat: Array) -> Array:
            own = noise[:, None, None] * flat.reshape(wanted.shape)
            return (is_seen * at_labels(flat) + own).ravel()

        system = LinearOperator((wanted.size, wanted.size), multiply, dtype=float)
        solution, unfinished = cg(system, wanted.ravel(), rtol=1e-5, maxiter=_MAX_ITER)
        if unfinished:
            warn_unconverged("the labels not yet fitted", _MAX_ITER)
        return solution.reshape(wanted.shape)[:, -1], at_labels(solution)[positions, folds]
