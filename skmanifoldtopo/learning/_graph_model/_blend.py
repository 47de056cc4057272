"""How far to trust the graph against the raw metric, and how sure to be of the blend."""

from copy import copy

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
    """Class probabilities from a mean of the graph model and the raw model.

    ``labels`` hold class indicators, and an ``ambient_weight`` of None is learned. If some labels
    are clearly wrong, both models are fitted again without them.
    """

    def __init__(
        self,
        gaussian: Gaussian,
        prior: GraphPrior | None,
        labels: Labels,
        ambient_weight: float | None,
        is_stiff: bool,
    ) -> None:
        self.gaussian, self.prior, self.labels, self._is_stiff = gaussian, prior, labels, is_stiff
        self._fit(labels, ambient_weight)
        if self.calibration.has_wrong_labels and labels.per_class >= _FEWEST_PEERS:
            trust = (labels.targets * self.calibration.trust(self._all_held_out())).sum(axis=1)
            weights = labels.weights * np.maximum(trust / trust.max(), NEGLIGIBLE**0.5)
            self._fit(labels._replace(weights=weights), ambient_weight)

    def _fit(self, labels: Labels, weight: float | None) -> None:
        judges = self.labels.judges(labels.judged()[0])
        self._trusted, self.frequencies, self.graph_scores = labels, labels.mean, None
        self.raw = RawRidge(self.gaussian, labels, is_stiff=self._is_stiff)
        self._held_out, self.ambient_weight = self.raw.held_out + self.frequencies, 1.0
        if self.prior is not None and weight != 1:
            graph = GraphRidge(self.prior, labels)
            on_graph = graph.held_out + self.frequencies
            if weight is None:
                weight = weigh_for_classes(on_graph, self._held_out, judges)
            if weight < 1:
                self.ambient_weight, self.graph_scores = weight, (1 - weight) * graph.solve_scores()
                self._held_out = on_graph + weight * (self._held_out - on_graph)
        sample = spread_over(self.gaussian.order, 128)
        typical = self._scores(self.raw.scores(self.gaussian.points[sample]), Placement.at(sample))
        self.calibration = Calibration(typical, self._held_out, judges)

    def _all_held_out(self) -> Array:
        """Return held-out scores of every label; the fit needs those of a sample only."""
        count = len(self.labels.vertices)
        if len(self._held_out) < count:
            twin = copy(self)
            twin._fit(self._trusted._replace(n_judged=count), self.ambient_weight)
            self._held_out = twin._held_out
        return self._held_out

    def label_quality(self, vertices: Array, codes: Array) -> Array:
        """Return the probability of each fitted label, from those on other vertices."""
        ranks = self.gaussian.ranks
        pools = np.searchsorted(ranks[self.labels.vertices], ranks[vertices])
        chances = self.calibration.probabilities(self._all_held_out())[pools, codes]
        return np.where(self.labels.has_peer[codes], chances, np.nan)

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
