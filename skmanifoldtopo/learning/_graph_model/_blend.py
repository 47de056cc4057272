"""How far to trust the graph against the raw metric, and how sure to be of the blend."""

import math

import numpy as np
from scipy.special import softmax

from ..._utils import Array, MatrixLike
from ...geometry import Gaussian, spread_over
from .._calibration import calibrate_softmax, softmax_likelihoods
from ._ridges import GraphPrior, GraphRidge, Labels, RawRidge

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
    blends = graph + _AMBIENT_WEIGHTS[:, None, None] * (raw - graph)
    evidence = softmax_likelihoods(blends, codes, _SHARPNESSES)
    chances = np.exp(evidence - evidence.max()).sum(axis=1)
    chances[0] *= len(chances) - 1  # half the prior is on the graph alone
    weight = float(chances @ _AMBIENT_WEIGHTS / chances.sum())
    is_right = (graph + weight * (raw - graph)).argmax(axis=1) == codes
    n_right, chance = np.count_nonzero(is_right), 1 / np.count_nonzero(np.bincount(codes))
    luck = 2.5 * math.sqrt(chance * (1 - chance) / len(codes))
    if n_right / len(codes) < min(chance + luck, 1):  # mere guessing gets no benefit of the doubt
        required = max(required, 1)
    is_raw_right = raw.argmax(axis=1) == codes
    gain, n_changed = (
        n_right - np.count_nonzero(is_raw_right),
        np.count_nonzero(is_right != is_raw_right),
    )
    return weight if gain >= required * math.sqrt(n_changed or 1) else 1.0


def weigh_for_values(gaussian: Gaussian, prior: GraphPrior, labels: Labels) -> float:
    """Return the ambient weight with the least held-out squared error."""
    graph, raw = GraphRidge(prior, labels).held_out, RawRidge(gaussian, labels).held_out
    gap, wanted = raw - graph, labels.targets[labels.judged()[0]] - graph
    return float(np.clip(np.vdot(gap, wanted) / np.vdot(gap, gap), 0, 1)) if gap.any() else 1.0


class Blend:
    """The graph model, the raw model, and the weight of the latter in their mean."""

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
        self.raw, self.judged = RawRidge(gaussian, labels), judged[has_peer]
        self.held_out = self.raw.held_out[has_peer] + self.frequencies
        self.ambient_weight, self.graph = 1.0, None
        if prior is None:
            return
        graph = GraphRidge(prior, labels)
        on_graph = graph.held_out[has_peer] + self.frequencies
        if ambient_weight is None:
            share = np.count_nonzero(np.bincount(vertices)) / prior.graph.n_vertices
            required = _required_evidence(prior.graph.dimension, share)
            ambient_weight = weigh_for_classes(on_graph, self.held_out, self.judged, required)
        if ambient_weight < 1:
            self.ambient_weight, self.graph = ambient_weight, graph
            self.held_out = on_graph + ambient_weight * (self.held_out - on_graph)


class CalibratedBlend:
    """Class probabilities from a blend."""

    def __init__(self, blend: Blend) -> None:
        self.raw, self.frequencies = blend.raw, blend.frequencies
        self.ambient_weight = weight = blend.ambient_weight
        gaussian = self.raw.gaussian
        sample = spread_over(gaussian.order, 128)
        typical = weight * self.raw.scores(gaussian.points[sample]) + self.frequencies
        self.graph = self.reached = None
        if blend.graph is not None:
            prior = blend.graph.prior
            self.graph, self.graph_scores = prior.graph, (1 - weight) * blend.graph.solve_scores()
            typical += self.graph_scores[sample]
            if not prior.is_reached.all():
                self.reached = prior.is_reached[:, None].astype(float)
        self.sharpness = calibrate_softmax(typical, blend.held_out, blend.judged)

    def probabilities(self, queries: MatrixLike) -> Array:
        """Return the probability of each class."""
        raw = self.raw.scores(queries)
        if self.graph is None:
            return softmax(self.sharpness * (raw + self.frequencies), axis=1)
        placed = self.graph.place(queries)
        scores = self.ambient_weight * raw + placed.read(self.graph_scores)
        probabilities = softmax(self.sharpness * (scores + self.frequencies), axis=1)
        if self.reached is None:
            return probabilities
        tilt = 1.0 if self.ambient_weight >= 0.5 else _TILT
        guesses = np.maximum(self.frequencies + tilt * raw, 0)
        guesses /= guesses.sum(axis=1, keepdims=True)
        reached = np.minimum(placed.read(self.reached), 1)
        return reached * probabilities + (1 - reached) * guesses
