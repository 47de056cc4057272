"""From ridge scores to probabilities that suit held-out labels."""

import math

import numpy as np
from scipy.special import softmax

from .._utils import Array, check_memory, row_blocks
from ..geometry import spread_over

_MOST_SCORES = 2**18  # that a likelihood reads, so that many classes cost no more than a few
_STEPS = np.linspace(-3, 3, 25)  # of the sharpness, on a log scale
# Shares of labels that have nothing to do with their rows. With none, one row could settle a fit.
_NOISES = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 0.99])
_CLEAR_EVIDENCE = 5.0  # in log-likelihood


def check_class_memory(n_rows: int, n_classes: int) -> None:
    """Refuse tables of class scores that pass the memory limit."""
    check_memory(
        64.0 * n_rows * n_classes,
        f"Scoring {n_classes:,} classes on {n_rows:,} rows",
        "Pass fewer rows at a time, use LapRLSRegressor if y holds quantities",
    )


class Judges:
    """The labels of held-out rows, as a table of the weight of each class at each row."""

    def __init__(self, masses: Array, frequencies: Array) -> None:
        self.frequencies = frequencies
        self.rows = np.flatnonzero(masses.any(axis=1))
        self.rows = spread_over(self.rows, max(_MOST_SCORES // len(frequencies), 64))
        self._labels = np.nonzero(masses[self.rows])
        self._counts = masses[self.rows][self._labels]
        self._counts *= len(self.rows) / (self._counts.sum() or 1.0)

    def likelihoods(self, scores: Array, sharpnesses: Array, noises: Array = _NOISES[:1]) -> Array:
        """Return the log-likelihood of the labels for each noise and each sharpness."""
        scores, noises = scores[self.rows], noises[:, None, None]
        batches = np.array_split(sharpnesses, min(len(sharpnesses), 1 + scores.size // 2**14))
        tables = (softmax(batch[:, None, None] * scores, axis=2) for batch in batches)
        chances = np.concatenate([table[:, *self._labels] for table in tables])
        blind = self.frequencies[self._labels[1]]
        return np.log((1 - noises) * chances + noises * blind) @ self._counts

    def squared_error(self, scores: Array) -> float:
        """Return the summed squared distance from the scores to the class indicators."""
        scores = scores[self.rows]
        squares = (scores**2).sum(axis=1)[self._labels[0]]
        return float((squares - 2 * scores[self._labels] + 1) @ self._counts)


class Calibration:
    """A softmax of the scores, mixed with the class frequencies; each parameter's posterior mean.

    The prior, which ``typical`` scores of all rows scale, alone decides where there is one label a
    class, as no score can then be held out.
    """

    def __init__(self, typical: Array, held_out: Array, judges: Judges) -> None:
        self.frequencies, n_rivals = judges.frequencies, max(typical.shape[1] - 1, 1)
        lead = max(float(np.median(typical.max(axis=1) - typical.mean(axis=1))), 1e-3)
        # On real tasks a wide lead is likelier to be right, but far less than in proportion.
        likeliest = 4 * math.log(3 * n_rivals) * n_rivals / (n_rivals + 1) * lead**-0.3
        evidence = judges.likelihoods(held_out, likeliest * np.exp(_STEPS), _NOISES)
        evidence -= 1.4 * _STEPS**2 + 2 * _NOISES[:, None]
        of_noises = np.logaddexp.reduce(evidence, axis=1)
        self.noise = float(softmax(of_noises) @ _NOISES)
        nearest = np.abs(_NOISES - self.noise).argmin()
        self.sharpness = likeliest * math.exp(softmax(evidence[nearest]) @ _STEPS)
        self.evidence = float(np.logaddexp.reduce(of_noises))
        self.has_wrong_labels = of_noises.max() > of_noises[[0, -1]].max() + _CLEAR_EVIDENCE

    def probabilities(self, scores: Array) -> Array:
        """Return the probability of each class; that of the best score is the largest."""
        blocks = row_blocks(len(scores), 0, max_rows=_MOST_SCORES // scores.shape[1] + 1)
        if len(blocks) > 1:
            return np.concatenate([self.probabilities(scores[rows]) for rows in blocks])
        chances = softmax(self.sharpness * scores, axis=1)
        leads = chances.max(axis=1, keepdims=True) - chances
        lags = self.frequencies - self.frequencies[scores.argmax(axis=1), None]
        overtaken = np.divide(leads, lags, out=np.full_like(leads, np.inf), where=lags > 0)
        odds = np.minimum(0.9 * overtaken.min(axis=1, keepdims=True), self.noise / (1 - self.noise))
        return (chances + odds * self.frequencies) / (1 + odds)

    def trust(self, held_out: Array) -> Array:
        """Return, for each class, the probability that a label of it on each row is no noise."""
        informed = (1 - self.noise) * softmax(self.sharpness * held_out, axis=1)
        return informed / (informed + self.noise * self.frequencies)
