"""Ridge regression on the raw kernel and on the graph kernel, each with held-out scores."""

import math
from functools import cached_property

import numpy as np
from scipy import linalg

from ..._linalg import LaplacianSolver
from ..._utils import Array, MatrixLike, steps
from ...geometry import Gaussian, spread_over
from ...graph import AffinityGraph, Diffusion, laplacian
from .._pooled_labels import Labels

_GRAPH_RIDGE = 0.1  # at least; this and the next are relative to the kernel's diagonal
# Without an offset a centred kernel gives each class the share that it has of the labels. That
# helps with one label a class but ruins a rare class, so the offset is freed as the labels grow.
_OFFSET_VARIANCE = 0.02
_FEWEST_CENTRES, _MOST_CENTRES = 2048, 4096
_N_PROBES = 33
_N_LANDMARKS, _N_AVERAGINGS = 96, 3
_N_STEPS, _WALK_SHARE = 40, 0.7
_PULL = 0.1  # of all labels on the graph, relative to its volume


def _solve_dual(gram: Array, noise: Array, targets: Array) -> tuple[Array, Array]:
    """Return the dual coefficients and the leave-one-out scores; ``gram`` is spent."""
    gram.flat[:: len(gram) + 1] += noise
    try:
        factor = linalg.cholesky(gram.T, overwrite_a=True)
    except linalg.LinAlgError:
        raise ValueError(
            "sample_weight is so large that the ridge is lost in rounding. Scale it down."
        ) from None
    coefficients = linalg.cho_solve((factor, False), targets)
    root = linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
    precisions = np.einsum("ij,ij->i", root, root)[:, None]
    return coefficients, targets - coefficients / precisions


def _is_exact_fit_cheaper(gaussian: Gaussian, vertices: Array) -> bool:
    if len(vertices) <= _FEWEST_CENTRES or len(vertices) > _MOST_CENTRES:
        return len(vertices) <= _FEWEST_CENTRES
    # In between, features pay only if the kernel has so low a rank that few of them are left.
    probes = spread_over(vertices, _FEWEST_CENTRES // 3)
    return len(gaussian.nystrom(probes)[0]) == len(np.unique(probes))


class RawRidge:
    """Gaussian kernel ridge: exact for few labels, on Nystrom features for many.

    Each unit of ``stiffness`` doubles the kernel's width and multiplies the ridge by five.
    """

    def __init__(self, gaussian: Gaussian, labels: Labels, stiffness: float = 0.0) -> None:
        self._gaussian, self._widening, ridge = gaussian, 2**stiffness, 0.1 * 5**stiffness
        gaussian = self.gaussian
        vertices, targets, weights = labels.vertices, labels.centred, labels.weights
        judged = labels.judged()[0]
        if gaussian.is_definite and _is_exact_fit_cheaper(gaussian, vertices):
            self.centres, gram = vertices, gaussian.kernel(gaussian.points[vertices], vertices)
            self.coefficients, held_out = _solve_dual(gram, ridge / weights, targets)
            self.held_out = held_out[judged]
            return
        n_centres = int(np.clip(len(vertices) // 2, _FEWEST_CENTRES, _MOST_CENTRES))
        is_draft = len(vertices) > n_centres
        centres = np.unique(spread_over(vertices, n_centres // 4 if is_draft else n_centres))
        basis, factor = self._fit_on_centres(centres, labels, ridge)
        if is_draft:
            # An exact fit weighs each row by its residual, so the worst rows make the best centres.
            misfits = np.linalg.norm(targets - self.scores(gaussian.points[vertices]), axis=1)
            worst = np.argsort(-weights * misfits, kind="stable")[: n_centres - len(centres)]
            basis, factor = self._fit_on_centres(
                np.union1d(centres, vertices[worst]), labels, ridge
            )
        self.held_out = targets[judged]
        for block, some in gaussian.blocks(judged[:, None], len(basis)):
            queries = gaussian.points[vertices[some[:, 0]]]
            features = gaussian.expand(queries, self.centres, basis).T
            features = linalg.solve_triangular(factor, features, trans="T", overwrite_b=True)
            leverages = weights[some] * np.einsum("ij,ij->j", features, features)[:, None]
            self.held_out[block] -= (self.held_out[block] - self.scores(queries)) / (1 - leverages)

    @property
    def gaussian(self) -> Gaussian:
        """The kernel."""
        return self._gaussian.widened(self._widening)

    def _fit_on_centres(self, centres: Array, labels: Labels, ridge: float) -> tuple[Array, Array]:
        """Return the features' coefficients, and the Cholesky factor of the normal equations."""
        gaussian, targets = self.gaussian, labels.centred
        self.centres, basis = gaussian.nystrom(centres)
        scatter, moments = ridge * np.eye(basis.shape[1]), 0.0
        for block, some in gaussian.blocks(labels.vertices[:, None], len(basis)):
            roots = np.sqrt(labels.weights[block, None])
            features = roots * gaussian.expand(gaussian.points[some[:, 0]], self.centres, basis)
            scatter += features.T @ features
            moments += features.T @ (roots * targets[block])
        factor = linalg.cholesky(scatter.T, overwrite_a=True)
        self.coefficients = basis @ linalg.cho_solve((factor, False), moments)
        return basis, factor

    def scores(self, queries: MatrixLike) -> Array:
        """Return the fitted function at the queries."""
        return self.gaussian.expand(queries, self.centres, self.coefficients)


def smoothed_rows(gaussian: Gaussian, graph: AffinityGraph) -> Gaussian:
    """Return a kernel on the vertices, each averaged with its neighbours to remove its noise.

    The features of a wide, almost linear kernel stand for coordinates under any metric.
    """
    wide, edges = gaussian.widened(4), graph.weights.sign()
    rows = wide.expand(wide.points, *wide.nystrom(spread_over(wide.order, _N_LANDMARKS)))
    for _ in range(_N_AVERAGINGS):
        rows = edges @ rows / edges.sum(axis=1)[:, None]
    return Gaussian(rows, "euclidean", None)


class GraphPrior:
    """The graph kernel, with a range suited to the labelled vertices, if there are any."""

    def __init__(self, graph: AffinityGraph, labeled: Array | None, order: Array) -> None:
        self.graph = graph
        # Up to this many labels get a solve each, whose results fill at most 1 GiB a million rows.
        most_labels = min(max(2**27 // graph.n_vertices, 128), 512)
        self.has_gram = labeled is not None and len(labeled) <= most_labels
        self._probes = order if labeled is None else labeled
        if not self.has_gram and len(self._probes) > _N_PROBES:
            middles = np.arange(1, 2 * _N_PROBES, 2) * len(self._probes) // (2 * _N_PROBES)
            self._probes = self._probes[middles]
        # The kernel decays over about shift ** -0.5 hops, and must span the gaps between labels.
        hops = graph.hops(labeled)
        # It moves in steps, so that a few more labels seldom call for new solves.
        self.shift = 2e-3 / 16 ** max(round(math.log(max(hops.max(), 1) ** 2 / 30, 16)), 0)
        self.is_reached = hops >= 0

    @property
    def diffusion(self) -> Diffusion:
        """The kernel."""
        return self.graph.diffusion(self.shift)

    @cached_property
    def gram(self) -> Array:
        """Its table among the labelled rows if ``has_gram``, and otherwise among a few rows."""
        return self.diffusion.gram(self._probes)

    @cached_property
    def unit(self) -> float:
        """Its typical diagonal entry."""
        return float(np.median(self.gram.diagonal()))


def graph_ridge(prior: GraphPrior, labels: Labels) -> tuple[Array, Array]:
    """Return the judged labels' held-out scores and every vertex's, from the graph's kernel."""
    vertices, targets, weights = labels.vertices, labels.centred, labels.weights
    if not prior.has_gram:
        positions, folds = labels.judged()
        held_out = np.empty((len(positions), targets.shape[1]))
        scores, solver = _interpolate(prior, None, vertices, targets, weights)
        for fold in steps(np.unique(folds), "Holding out labels"):
            left_out = positions[folds == fold]
            rest = (np.delete(part, left_out, axis=0) for part in (vertices, targets, weights))
            guesses, solver = _interpolate(prior, solver, *rest)
            held_out[folds == fold] = guesses[vertices[left_out]]
        return held_out, scores
    # A label in a loosely joined spot has a huge variance, and would outshout the others.
    # Beyond ten labels a class they even out by themselves.
    scales = (prior.gram.diagonal()[:, None] / prior.unit) ** -min(5 / labels.per_class, 0.5)
    offset_variance = _OFFSET_VARIANCE * min(labels.per_class, 20) ** 2
    gram = scales * prior.gram / prior.unit * scales.T + offset_variance
    noise = max(_GRAPH_RIDGE, labels.per_class**-2) / weights
    coefficients, held_out = _solve_dual(gram, noise, targets)
    scores = prior.diffusion.expand(vertices, coefficients * scales / prior.unit)
    scores += offset_variance * coefficients.sum(axis=0)
    if labels.per_class < 3:  # one chance edge can decide a class, so a plain walk votes too
        walked = _walk(prior.graph, labels)
        scores += _WALK_SHARE / labels.per_class**2 * scores.std() / (walked.std() or 1.0) * walked
    # Lone labels cannot tell the sizes of their classes, so each class gets the same mean.
    scores -= scores.mean(axis=0) / labels.per_class
    return held_out, scores


def _walk(graph: AffinityGraph, labels: Labels) -> Array:
    """Spread the labels a few steps along edges of equal weight, as Poisson learning does."""
    edges = graph.weights.sign()
    counts = edges.sum(axis=1)[:, None]
    sources = labels.weights[:, None] * labels.centred
    spread = np.zeros((graph.n_vertices, sources.shape[1]))
    for _ in range(_N_STEPS):
        spread = edges @ spread
        spread[labels.vertices] += sources
        spread /= counts
    return spread


def _interpolate(
    prior: GraphPrior, like: LaplacianSolver | None, vertices: Array, targets: Array, weights: Array
) -> tuple[Array, LaplacianSolver]:
    """Fit the labels under the first power of the Laplacian, in one solve whatever their number.

    Each label also pulls on its neighbours, the harder the rarer labels are. Otherwise the
    solution would be flat but for a spike at each label.
    """
    graph = prior.graph
    weights = weights[:, None] * (_PULL * graph.n_vertices / weights.sum())
    pulls = np.zeros((graph.n_vertices, 1 + targets.shape[1]))
    pulls[vertices] = np.hstack([weights, weights * targets])
    pulls = graph.weights @ pulls + graph.degrees[:, None] * pulls
    matrix = laplacian(graph.weights, plus=pulls[:, 0] + prior.shift * graph.degrees)
    solver = LaplacianSolver(matrix, n_solves=pulls.shape[1], like=like)
    return solver.solve(pulls[:, 1:], n_jobs=graph.n_jobs), solver
