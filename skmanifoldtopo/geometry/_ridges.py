"""Ridge regression on the raw kernel and on the graph kernel, each with held-out scores."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from .._utils import Array, MatrixLike, call_lapack
from ..graph import LaplacianSolver, laplacian
from ._diffusion import Diffusion, NeighborGraph
from ._gaussian import Gaussian, spread_over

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


def _solve_dual(gram: Array, noise: Array, targets: Array) -> tuple[Array, Array]:
    """Return the dual coefficients and the leave-one-out scores; ``gram`` is overwritten."""
    gram.flat[:: len(gram) + 1] += noise
    factor = call_lapack(linalg.cholesky, gram.T, lower=True, overwrite_a=True, check_finite=False)
    root = call_lapack(linalg.lapack.dtrtri, factor, lower=True, overwrite_c=True)[0]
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
        features = call_lapack(
            linalg.solve_triangular, factor, features, trans="T", overwrite_b=True
        )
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
        factor = call_lapack(linalg.cholesky, scatter.T, overwrite_a=True, check_finite=False)
        self.coefficients = basis @ linalg.cho_solve((factor, False), moments)
        return basis, factor

    def scores(self, queries: MatrixLike) -> Array:
        """Return the fitted function at the queries."""
        return self.gaussian.expand(queries, self.centres, self.coefficients)


class GraphPrior:
    """The graph kernel, with a range suited to the labelled vertices, if there are any."""

    def __init__(self, graph: NeighborGraph, labeled: Array | None, order: Array) -> None:
        self.graph = graph
        # Up to this many labels get a solve each, whose results fill at most 1 GiB a million rows.
        most_labels = np.clip(2**27 // graph.n_vertices, 128, 512)
        self.has_gram = labeled is not None and len(labeled) <= most_labels
        self._probes = order if labeled is None else labeled
        if not self.has_gram:
            self._probes = spread_over(self._probes, _N_PROBES)
        # The kernel decays over about shift ** -0.5 hops, and must span the gaps between labels.
        self.shift = min(2e-3, 0.06 / max(graph.reach(labeled), 1) ** 2)

    @cached_property
    def diffusion(self) -> Diffusion:
        """The kernel."""
        return Diffusion(self.graph, self.shift)

    @cached_property
    def gram(self) -> Array:
        """Its table among the labelled rows if ``has_gram``, and otherwise among a few rows."""
        return self.diffusion.gram(self.graph.select(self._probes))

    @property
    def unit(self) -> float:
        """Its typical diagonal entry."""
        return float(np.median(self.gram.diagonal()))


def fit_on_graph(prior: GraphPrior, labels: Labels) -> tuple[Array, Array]:
    """Return a score for every vertex, and the held-out scores of the judged labels."""
    vertices, targets, weights = labels
    if not prior.has_gram:
        positions, folds = labels.judged()
        held_out = np.empty((len(positions), targets.shape[1]))
        for fold in np.unique(folds):
            left_out = positions[folds == fold]
            rest = Labels(*(np.delete(part, left_out, axis=0) for part in labels))
            held_out[folds == fold] = _interpolate(prior, rest)[vertices[left_out]]
        return _interpolate(prior, labels), held_out
    offset_variance = _OFFSET_VARIANCE * min(len(targets) / targets.shape[1], 20) ** 2
    gram = prior.gram / prior.unit + offset_variance
    coefficients, held_out = _solve_dual(gram, _GRAPH_RIDGE / weights, targets)
    scores = prior.diffusion.apply(prior.graph.select(vertices).T @ (coefficients / prior.unit))
    return scores + offset_variance * coefficients.sum(axis=0), held_out


def _interpolate(prior: GraphPrior, labels: Labels) -> Array:
    """Fit the labels under the first power of the Laplacian, in one solve whatever their number.

    Each label also pulls on its neighbours, the harder the rarer labels are. Otherwise the
    solution would be flat but for a spike at each label.
    """
    graph = prior.graph
    picks = graph.select(labels.vertices).T
    weights = labels.weights[:, None] * (_PULL * graph.n_vertices / labels.weights.sum())
    pulls = picks @ np.hstack([weights, weights * labels.targets])
    pulls = graph.weights @ pulls + graph.degrees[:, None] * pulls
    stiffness = sparse.diags_array(pulls[:, 0] + prior.shift * graph.degrees, format="csr")
    solver = LaplacianSolver(laplacian(graph.weights) + stiffness)
    return solver.solve(pulls[:, 1:], n_jobs=graph.n_jobs)
