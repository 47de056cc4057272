"""How far to trust the graph against the raw metric, and how sure to be of the blend."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._utils import Array, MatrixLike
from ._calibration import calibrate_softmax, softmax_likelihoods
from ._gaussian import Gaussian, spread_over
from ._ridges import GraphPrior, Labels, RawRidge, fit_on_graph

_AMBIENT_WEIGHTS = np.linspace(0, 1, 11)
_SHARPNESSES = np.geomspace(1, 32, 11)
_UNJUDGED_WEIGHT = 0.2  # for one label a class, where nothing can be held out
_TILT = 0.01  # lets the raw model break ties in the prior, for rows that no label reaches


def _required_evidence(dimension: float, labeled_share: float) -> float:
    """Return the standard errors by which the blend must beat the raw model on held-out labels.

    The graph has the benefit of the doubt only where it usually helps: with few labels, on data
    of low dimension.
    """
    with_few_labels = float(np.interp(dimension, [12, 16, 24], [-1.2, 2, 4]))
    return with_few_labels + max(2 - with_few_labels, 0) * labeled_share


def weigh_for_classes(graph: Array, raw: Array, codes: Array, required: float) -> float:
    """Return the posterior mean of the ambient weight, or 1 if the blend lacks evidence."""
    if not len(codes):
        return _UNJUDGED_WEIGHT if required < 1 else 1.0
    evidence = [
        softmax_likelihoods(graph + weight * (raw - graph), codes, _SHARPNESSES)
        for weight in _AMBIENT_WEIGHTS
    ]
    chances = softmax(evidence).sum(axis=1)
    chances[0] *= len(chances) - 1  # half the prior is on the graph alone
    weight = float(np.average(_AMBIENT_WEIGHTS, weights=chances))
    is_right = (graph + weight * (raw - graph)).argmax(axis=1) == codes
    chance = 1 / len(np.unique(codes))
    luck = 2.5 * np.sqrt(chance * (1 - chance) / len(codes))
    if is_right.mean() < min(chance + luck, 1):  # no better than guessing, so no benefit of doubt
        required = max(required, 1)
    gains = is_right.astype(int) - (raw.argmax(axis=1) == codes)
    return weight if gains.sum() >= required * np.sqrt(max(np.abs(gains).sum(), 1)) else 1.0


def weigh_for_values(gaussian: Gaussian, prior: GraphPrior, labels: Labels) -> float:
    """Return the ambient weight with the least held-out squared error."""
    graph, raw = fit_on_graph(prior, labels)[1], RawRidge(gaussian, labels).held_out
    gap, wanted = raw - graph, labels.targets[labels.judged()[0]] - graph
    return float(np.clip(np.vdot(gap, wanted) / np.vdot(gap, gap), 0, 1)) if gap.any() else 1.0


class Blend:
    """Class probabilities from a weighted mean of the graph model and the raw model."""

    def __init__(
        self,
        gaussian: Gaussian,
        prior: GraphPrior | None,
        vertices: Array,
        codes: Array,
        weights: Array,
        ambient_weight: float | None,
    ) -> None:
        counts = np.bincount(codes, weights)
        self.frequencies = counts / counts.sum()
        indicators = codes[:, None] == np.arange(len(counts))
        labels = Labels(vertices, indicators - self.frequencies, weights)
        judged = codes[labels.judged()[0]]
        has_peer = np.bincount(codes)[judged] > 1
        self.raw = RawRidge(gaussian, labels)
        held_out = self.raw.held_out[has_peer] + self.frequencies
        self.ambient_weight, self.graph_scores, self.reached = 1.0, np.empty(0), np.empty(0)
        if prior is not None:
            graph, (self.graph_scores, on_graph) = prior.graph, fit_on_graph(prior, labels)
            on_graph = on_graph[has_peer] + self.frequencies
            if ambient_weight is None:
                share = len(np.unique(vertices)) / graph.n_vertices
                required = _required_evidence(graph.dimension, share)
                ambient_weight = weigh_for_classes(on_graph, held_out, judged[has_peer], required)
            self.ambient_weight = ambient_weight
            self.reached = np.isin(graph.components, graph.components[vertices]).astype(float)
            held_out = on_graph + ambient_weight * (held_out - on_graph)
        sample = spread_over(gaussian.order, 128)
        typical = self.ambient_weight * self.raw.scores(gaussian.points[sample]) + self.frequencies
        if prior is not None:
            typical += (1 - self.ambient_weight) * self.graph_scores[sample]
        self.sharpness = calibrate_softmax(typical, held_out, judged[has_peer])

    def probabilities(self, queries: MatrixLike, placed: sparse.csr_array | None) -> Array:
        """Return class probabilities; ``placed`` puts the queries on the graph, if it is used."""
        raw = self.raw.scores(queries)
        if placed is None:
            return softmax(self.sharpness * (raw + self.frequencies), axis=1)
        scores = self.ambient_weight * raw + (1 - self.ambient_weight) * (
            placed @ self.graph_scores
        )
        probabilities = softmax(self.sharpness * (scores + self.frequencies), axis=1)
        if self.reached.all():
            return probabilities
        tilt = 1.0 if self.ambient_weight >= 0.5 else _TILT
        guesses = np.maximum(self.frequencies + tilt * raw, 0)
        guesses /= guesses.sum(axis=1, keepdims=True)
        reached = np.minimum(placed @ self.reached, 1)[:, None]
        return reached * probabilities + (1 - reached) * guesses
