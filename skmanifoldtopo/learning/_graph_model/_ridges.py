"""Ridge regression on the raw kernel and on the graph kernel, each with held-out scores."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._linalg import LaplacianSolver
from ..._utils import Array, MatrixLike
from ...geometry import Gaussian, spread_over
from ...graph import AffinityGraph, Diffusion, laplacian

RAW_RIDGE = 0.1
_GRAPH_RIDGE = 0.1  # this and the next are relative to the kernel's typical diagonal
# Without an offset a centred kernel gives each class the share that it has of the labels. That
# helps with one label a class but ruins a rare class, so the offset is freed as the labels grow.
_OFFSET_VARIANCE = 0.02
_FEWEST_CENTRES, _MOST_CENTRES = 2048, 4096
_N_FOLDS, _N_JUDGED, _N_PROBES = 5, 2000, 33
_PULL = 0.1  # of all labels on the graph, relative to its volume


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


def _solve_dual(gram: Array, noise: Array, targets: Array, n_judged: int) -> tuple[Array, Array]:
    """Return the dual coefficients and the last rows' leave-one-out scores; ``gram`` is spent."""
    gram.flat[:: len(gram) + 1] += noise
    try:
        factor = linalg.cholesky(gram.T, overwrite_a=True)
    except linalg.LinAlgError:
        raise ValueError(
            "sample_weight is so large that the ridge is lost in rounding. Scale it down."
        ) from None
    coefficients = linalg.cho_solve((factor, False), targets)
    root = linalg.lapack.dtrtri(factor[-n_judged:, -n_judged:], overwrite_c=True)[0]
    precisions = np.einsum("ij,ij->i", root, root)[:, None]
    return coefficients, targets[-n_judged:] - coefficients[-n_judged:] / precisions


def _is_exact_fit_cheaper(gaussian: Gaussian, vertices: Array) -> bool:
    if len(vertices) <= _FEWEST_CENTRES or len(vertices) > _MOST_CENTRES:
        return len(vertices) <= _FEWEST_CENTRES
    # In between, features pay only if the kernel has so low a rank that few of them are left.
    probes = spread_over(vertices, _FEWEST_CENTRES // 3)
    return len(gaussian.nystrom(probes)[0]) == len(np.unique(probes))


class RawRidge:
    """Kernel ridge in the raw metric: exact for few labels, on Nystrom features for many."""

    def __init__(self, gaussian: Gaussian, labels: Labels, ridge: float = RAW_RIDGE) -> None:
        self.gaussian = gaussian
        vertices, targets, weights = labels
        judged = labels.judged()[0]
        if gaussian.is_definite and _is_exact_fit_cheaper(gaussian, vertices):
            if len(judged) < len(vertices):
                judged_last = np.append(np.delete(np.arange(len(vertices)), judged), judged)
                vertices, targets, weights = (part[judged_last] for part in labels)
            self.centres, gram = vertices, gaussian.kernel(gaussian.points[vertices], vertices)
            self.coefficients, self.held_out = _solve_dual(
                gram, ridge / weights, targets, len(judged)
            )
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
        queries = gaussian.points[vertices[judged]]
        features = gaussian.expand(queries, self.centres, basis).T
        features = linalg.solve_triangular(factor, features, trans="T", overwrite_b=True)
        leverages = weights[judged] * np.einsum("ij,ij->j", features, features)
        residuals = targets[judged] - self.scores(queries)
        self.held_out = targets[judged] - residuals / (1 - leverages[:, None])

    def _fit_on_centres(self, centres: Array, labels: Labels, ridge: float) -> tuple[Array, Array]:
        """Return the features' coefficients, and the Cholesky factor of the normal equations."""
        gaussian = self.gaussian
        self.centres, basis = gaussian.nystrom(centres)
        scatter, moments = ridge * np.eye(basis.shape[1]), 0.0
        for block, some in gaussian.blocks(labels.vertices[:, None], len(basis)):
            roots = np.sqrt(labels.weights[block, None])
            features = roots * gaussian.expand(gaussian.points[some[:, 0]], self.centres, basis)
            scatter += features.T @ features
            moments += features.T @ (roots * labels.targets[block])
        factor = linalg.cholesky(scatter.T, overwrite_a=True)
        self.coefficients = basis @ linalg.cho_solve((factor, False), moments)
        return basis, factor

    def scores(self, queries: MatrixLike) -> Array:
        """Return the fitted function at the queries."""
        return self.gaussian.expand(queries, self.centres, self.coefficients)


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
        self.shift = min(2e-3, 0.06 / max(int(hops.max()), 1) ** 2)
        self.is_reached = hops >= 0

    @cached_property
    def diffusion(self) -> Diffusion:
        """The kernel."""
        return Diffusion(self.graph, self.shift)

    @cached_property
    def gram(self) -> Array:
        """Its table among the labelled rows if ``has_gram``, and otherwise among a few rows."""
        return self.diffusion.gram(self._probes)

    @cached_property
    def unit(self) -> float:
        """Its typical diagonal entry."""
        return float(np.median(self.gram.diagonal()))


class GraphRidge:
    """Kernel ridge on the graph, with held-out scores of the judged labels."""

    def __init__(self, prior: GraphPrior, labels: Labels) -> None:
        self.prior, self.labels = prior, labels
        vertices, targets, weights = labels
        if prior.has_gram:
            offset_variance = _OFFSET_VARIANCE * min(len(targets) / targets.shape[1], 20) ** 2
            gram = prior.gram / prior.unit + offset_variance
            self._coefficients, self.held_out = _solve_dual(
                gram, _GRAPH_RIDGE / weights, targets, len(targets)
            )
            self._offset = offset_variance * self._coefficients.sum(axis=0)
            return
        positions, folds = labels.judged()
        self.held_out = np.empty((len(positions), targets.shape[1]))
        for fold in np.unique(folds):
            left_out = positions[folds == fold]
            rest = Labels(*(np.delete(part, left_out, axis=0) for part in labels))
            self.held_out[folds == fold] = _interpolate(prior, rest)[vertices[left_out]]

    def solve_scores(self) -> Array:
        """Return a score for every vertex."""
        prior = self.prior
        if not prior.has_gram:
            return _interpolate(prior, self.labels)
        sources = _sum_on(prior.graph, self.labels.vertices, self._coefficients / prior.unit)
        return prior.diffusion.apply(sources) + self._offset


def _sum_on(graph: AffinityGraph, vertices: Array, values: Array) -> Array:
    """Return each vertex's sum of the rows of ``values`` that lie on it."""
    sums = np.zeros((graph.n_vertices, values.shape[1]))
    np.add.at(sums, vertices, values)
    return sums


def _interpolate(prior: GraphPrior, labels: Labels) -> Array:
    """Fit the labels under the first power of the Laplacian, in one solve whatever their number.

    Each label also pulls on its neighbours, the harder the rarer labels are. Otherwise the
    solution would be flat but for a spike at each label.
    """
    graph = prior.graph
    weights = labels.weights[:, None] * (_PULL * graph.n_vertices / labels.weights.sum())
    pulls = _sum_on(graph, labels.vertices, np.hstack([weights, weights * labels.targets]))
    pulls = graph.weights @ pulls + graph.degrees[:, None] * pulls
    matrix = laplacian(graph.weights, plus=pulls[:, 0] + prior.shift * graph.degrees)
    return LaplacianSolver(matrix, n_solves=pulls.shape[1]).solve(pulls[:, 1:], n_jobs=graph.n_jobs)
