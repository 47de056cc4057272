"""How far to trust the graph against the raw metric, and how sure to be of the blend."""

from functools import cached_property

import numpy as np
from scipy.special import softmax

from ..._utils import NEGLIGIBLE, Array, MatrixLike
from ...geometry import Gaussian, spread_over
from ...graph import Placement
from .._calibration import Calibration, Judges, check_class_memory
from .._pooled_labels import Labels
from ._ridges import GraphPrior, GraphRidge, RawRidge

_AMBIENT_WEIGHTS = np.linspace(0, 1, 11)
_SHARPNESSES = np.geomspace(1, 32, 11)
_HEAD_START = 4.0  # of the raw model over the graph's, in log-likelihood
_UNJUDGED_WEIGHT = 0.12  # for one label a class, where nothing can be held out
_RAW_ALONE = 0.95  # above this weight the graph changes too little to repay a search for each query
_FEWEST_PEERS = 5  # labels a class; fewer cannot outvote a wrong one
_TILT = 0.01  # lets the raw model break ties in the prior, for rows that no label reaches


def weigh_for_classes(graph: Array, raw: Array, judges: Judges) -> float:
    """Return the posterior mean of the ambient weight, given both models' held-out scores.

    A softmax sees no difference between two models that make no error, so the squared error, which
    sees their margins, is heard too, though never as more than 40 labels.
    """
    if not len(judges.rows):
        return _UNJUDGED_WEIGHT
    evidence = _HEAD_START * _AMBIENT_WEIGHTS
    for position, weight in enumerate(_AMBIENT_WEIGHTS):
        scores = graph + weight * (raw - graph)
        evidence[position] += np.logaddexp.reduce(judges.likelihoods(scores, _SHARPNESSES)[0])
        evidence[position] -= min(len(judges.rows) / 4, 10) * np.log(
            judges.squared_error(scores) + 1e-9
        )
    weight = float(softmax(evidence) @ _AMBIENT_WEIGHTS)
    return weight if weight < _RAW_ALONE else 1.0


def weigh_for_values(gaussian: Gaussian, prior: GraphPrior, labels: Labels) -> float:
    """Return the ambient weight with the least held-out squared error."""
    graph, raw = GraphRidge(prior, labels).held_out, RawRidge(gaussian, labels).held_out
    gap, wanted = raw - graph, labels.centred[labels.judged()[0]] - graph
    return float(np.clip(np.vdot(gap, wanted) / np.vdot(gap, gap), 0, 1)) if gap.any() else 1.0


class Blend:
    """The graph model, the raw model, and the weight of the latter in their mean."""

    def __init__(
        self,
        gaussian: Gaussian,
        prior: GraphPrior | None,
        labels: Labels,
        judges: Judges,
        ambient_weight: float | None,
        is_stiff: bool,
    ) -> None:
        self.frequencies, self.raw = labels.mean, RawRidge(gaussian, labels, is_stiff=is_stiff)
        self.held_out = self.raw.held_out + self.frequencies
        self.ambient_weight, self.graph = 1.0, None
        if prior is None or ambient_weight == 1:
            return
        graph = GraphRidge(prior, labels)
        on_graph = graph.held_out + self.frequencies
        if ambient_weight is None:
            ambient_weight = weigh_for_classes(on_graph, self.held_out, judges)
        if ambient_weight < 1:
            self.ambient_weight, self.graph = ambient_weight, graph
            self.held_out = on_graph + ambient_weight * (self.held_out - on_graph)


class CalibratedBlend:
    """Class probabilities from a blend, refitted without the wrong labels if there clearly are any.

    ``labels`` hold class indicators, and an ``ambient_weight`` of None is learned.
    """

    def __init__(
        self,
        gaussian: Gaussian,
        prior: GraphPrior | None,
        labels: Labels,
        ambient_weight: float | None,
        *,
        is_stiff: bool = False,
    ) -> None:
        self.gaussian, self.prior, self.labels, self._is_stiff = gaussian, prior, labels, is_stiff
        self._settle(labels, ambient_weight)
        if self.calibration.has_wrong_labels and labels.per_class >= _FEWEST_PEERS:
            trust = (labels.targets * self.calibration.trust(self.held_out)).sum(axis=1)
            weights = labels.weights * np.maximum(trust / trust.max(), NEGLIGIBLE**0.5)
            del self.held_out
            self._settle(labels._replace(weights=weights), ambient_weight)

    def _settle(self, labels: Labels, ambient_weight: float | None) -> None:
        judges = self.labels.judges(self.labels.judged()[0])
        blend = Blend(self.gaussian, self.prior, labels, judges, ambient_weight, self._is_stiff)
        self._fitted_labels, self.raw, self.frequencies = labels, blend.raw, blend.frequencies
        self.ambient_weight, self.graph_scores = blend.ambient_weight, None
        if len(blend.held_out) == len(labels.vertices):
            self.held_out = blend.held_out
        if blend.graph is not None:
            self.graph_scores = blend.graph.solve_scores()
            self.graph_scores *= 1 - self.ambient_weight
        sample = spread_over(self.gaussian.order, 128)
        typical = self._scores(self.raw.scores(self.gaussian.points[sample]), Placement.at(sample))
        self.calibration = Calibration(typical, blend.held_out, judges)

    @cached_property
    def held_out(self) -> Array:
        """The scores of every labelled vertex from the labels on the others."""
        labels = self._fitted_labels._replace(n_judged=len(self.labels.vertices))
        judges = labels.judges(labels.judged()[0])
        return Blend(
            self.gaussian, self.prior, labels, judges, self.ambient_weight, self._is_stiff
        ).held_out

    @property
    def abstains(self) -> bool:
        """Whether rows that no label reaches are too many, or the raw model too weak, to guess."""
        if self.prior is None or self.graph_scores is None or self.prior.is_reached.all():
            return False
        return self.ambient_weight < 0.5 or self.prior.is_reached.mean() < 0.75

    def _scores(self, raw: Array, placed: Placement) -> Array:
        on_graph = 0 if self.graph_scores is None else placed.read(self.graph_scores)
        return self.ambient_weight * raw + on_graph + self.frequencies

    def probabilities(self, queries: MatrixLike = None) -> Array:
        """Return the probability of each class for the queries, or else for the vertices."""
        points = self.gaussian.points if queries is None else queries
        check_class_memory(points.shape[0], len(self.frequencies))
        raw = self.raw.scores(points)
        if self.graph_scores is None or self.prior is None:
            return self.calibration.probabilities(raw + self.frequencies)
        is_fitted = queries is None
        placed = Placement.at(np.arange(len(raw))) if is_fitted else self.prior.graph.place(queries)
        probabilities = self.calibration.probabilities(self._scores(raw, placed))
        if self.prior.is_reached.all():
            return probabilities
        tilt = _TILT if self.abstains else 1.0
        guesses = np.maximum(self.frequencies + tilt * raw, 0)
        guesses /= guesses.sum(axis=1, keepdims=True)
        reached = np.minimum(placed.read(self.prior.is_reached[:, None].astype(float)), 1)
        return reached * probabilities + (1 - reached) * guesses
