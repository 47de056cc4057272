"""How far to trust the graph against the raw metric, and how sure to be of the blend."""

from copy import copy

import numpy as np
from scipy.special import softmax

from ..._utils import NEGLIGIBLE, Array, MatrixLike
from ...geometry import Gaussian, spread_over
from ...graph import Placement
from .._calibration import Calibration, Judges, check_class_memory
from .._pooled_labels import Labels
from ._ridges import GraphPrior, RawRidge, graph_ridge, smoothed_rows

_SHARES = np.linspace(0, 1, 6)
_SHARPNESSES = np.geomspace(1, 32, 11)
# Head starts in log-likelihood: of the raw model over the graph's, of a graph that carries the
# labels undiminished over its rivals, and of the supple raw model over the stiff one.
_RAW_START, _GRAPH_START, _SUPPLE_START = 5.0, 5.0, 2.0
_FEW_LABELS = 1024  # more average out their own noise, and each further model would be slow
_MOST_SMOOTHED = 20_000  # rows; beyond them the smoothed model would double the time of relabel
_RAW_ALONE = 0.95  # above this weight the graph changes too little to repay a search for each query
_FEWEST_PEERS = 5  # labels a class; fewer cannot outvote a wrong one
_TILT = 0.01  # lets the raw model break ties in the prior, for rows that no label reaches


def _weigh(first: Array, second: Array, judges: Judges, head_start: float) -> float:
    """Return the posterior mean of the second model's share, given both models' held-out scores.

    A softmax sees no difference between two models that make no error, so the squared error, which
    sees their margins, is heard too, though never as more than 40 labels.
    """
    evidence, n_heard = head_start * _SHARES, min(len(judges.rows) / 4, 10)
    for position, share in enumerate(_SHARES):
        scores = first + share * (second - first)
        evidence[position] += np.logaddexp.reduce(judges.likelihoods(scores, _SHARPNESSES)[0])
        evidence[position] -= n_heard * np.log(
            judges.squared_error(scores + judges.frequencies) + 1e-9
        )
    return float(softmax(evidence) @ _SHARES)


def _weigh_by_reach(graph: Array, raw: Array, n_vertices: int) -> float:
    """Return the raw model's share where no label can be held out, from scores of typical rows.

    A graph with clusters carries a label undiminished to far rows. In one without, the scores fade
    within a few hops, so that they vary less than the raw model's. Even faded scores beat the raw
    model among many classes, where one central label would take most rows.
    """
    dilution = max(n_vertices / 5000, 1)  # on any graph, the more rows share a label's pull
    on_graph, off_graph = dilution * graph.var(axis=0).sum(), raw.var(axis=0).sum()
    share = off_graph**2 / (off_graph**2 + 2.5 * on_graph**2 or 1.0)
    return float(min(share, max(3 / graph.shape[1] ** 2, 0.12)))


def weigh_for_values(gaussian: Gaussian, prior: GraphPrior, labels: Labels) -> float:
    """Return the ambient weight with the least held-out squared error."""
    graph, raw = graph_ridge(prior, labels)[0], RawRidge(gaussian, labels).held_out
    gap, wanted = raw - graph, labels.centred[labels.judged()[0]] - graph
    return float(np.clip(np.vdot(gap, wanted) / np.vdot(gap, gap), 0, 1)) if gap.any() else 1.0


def _fit_on_graph(
    gaussian: Gaussian, prior: GraphPrior, labels: Labels, judges: Judges
) -> tuple[Array, Array, float]:
    """Return the graph's held-out scores, its scores of every vertex, and its head start."""
    held_out, scores = graph_ridge(prior, labels)
    reach = scores.var(axis=0).sum() / (1 - labels.mean @ labels.mean or 1.0)
    head_start = _GRAPH_START * min(reach, 1)
    if len(judges.rows) and len(held_out) <= _FEW_LABELS and len(scores) <= _MOST_SMOOTHED:
        smooth = RawRidge(smoothed_rows(gaussian, prior.graph), labels, stiffness=0.3)
        share = _weigh(held_out, smooth.held_out, judges, -head_start)
        scores += share * (smooth.scores(smooth.gaussian.points) - scores)
        held_out += share * (smooth.held_out - held_out)
    return held_out, scores, head_start


class Blend:
    """Class probabilities from a mean of the graph model and the raw model.

    ``labels`` hold class indicators. An ``ambient_weight`` or a ``stiffness`` of None is learned.
    If some labels are clearly wrong, both models are fitted again without them.
    """

    def __init__(
        self,
        gaussian: Gaussian,
        prior: GraphPrior | None,
        labels: Labels,
        ambient_weight: float | None,
        stiffness: float | None,
    ) -> None:
        self.gaussian, self.prior, self.labels, self._stiffness = gaussian, prior, labels, stiffness
        self._fit(labels, ambient_weight)
        if self.calibration.has_wrong_labels and labels.per_class >= _FEWEST_PEERS:
            trust = (labels.targets * self.calibration.trust(self._all_held_out())).sum(axis=1)
            weights = labels.weights * np.maximum(trust / trust.max(), NEGLIGIBLE**0.5)
            self._fit(labels._replace(weights=weights), ambient_weight)

    def _fit(self, labels: Labels, weight: float | None) -> None:
        judges, prior = self.labels.judges(labels.judged()[0]), self.prior
        self._trusted, self.frequencies, self.graph_scores = labels, labels.mean, None
        stiffness, sample = self._stiffness or 0.0, spread_over(self.gaussian.order, 256)
        if self._stiffness is None and prior is not None and len(labels.vertices) <= _FEW_LABELS:
            supple, stiff = (RawRidge(self.gaussian, labels, end).held_out for end in (0, 1))
            stiffness = _weigh(supple, stiff, judges, -_SUPPLE_START)
        self.raw = RawRidge(self.gaussian, labels, stiffness)
        self._held_out, self.ambient_weight = self.raw.held_out, 1.0
        raw = self.raw.scores(self.gaussian.points[sample])
        if prior is not None and weight != 1:
            held_out, scores, head_start = _fit_on_graph(self.gaussian, prior, labels, judges)
            if weight is None:
                if len(judges.rows):
                    weight = _weigh(held_out, self._held_out, judges, _RAW_START - head_start)
                else:
                    weight = _weigh_by_reach(scores[sample], raw, len(scores))
                weight = weight if weight < _RAW_ALONE else 1.0
            if weight < 1:
                self.ambient_weight, self.graph_scores = weight, (1 - weight) * scores
                self._held_out = held_out + weight * (self._held_out - held_out)
        self._held_out = self._held_out + self.frequencies
        typical = self._scores(raw, Placement.at(sample))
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
