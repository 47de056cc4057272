"""How much evidence the scores of overlapping splits hold."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .._utils import Array, MatrixLike
from ._split import Split

Interval = tuple[float, float]


class Gap(NamedTuple):
    """A model's lead over one baseline."""

    difference: float
    interval: Interval
    pvalue: float

    @property
    def verdict(self) -> str:
        """The side of zero that the interval lies on."""
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "inconclusive"


def gap_to_best(tests: list[Any], confidence: float) -> Gap:
    """Return the lead over the best of several baselines; each test maps a level to a Gap.

    A lead must hold against each, which needs no correction. A loss to any one has as many
    chances as there are baselines, and gets Bonferroni's.
    """
    gaps = [test(confidence) for test in tests]
    low = min(gap.interval[0] for gap in gaps)
    high = min(test(1 - (1 - confidence) / len(tests)).interval[1] for test in tests)
    losses = [len(gaps) * gap.pvalue for gap in gaps if gap.difference < 0]
    pvalue = min(1.0, *losses) if losses else max(gap.pvalue for gap in gaps)
    return Gap(min(gap.difference for gap in gaps), (low, high), pvalue)


@dataclass(frozen=True)
class SplitDesign:
    """What the test needs to know about the splits behind the scores."""

    variance_factor: float  # turns the variance between splits into that of their mean
    degrees: float
    n_tested: int  # distinct rows
    n_rows: float  # as many equally weighted rows would hold the same evidence
    counts_rows: bool  # whether the score moves in steps, with each right answer

    def mean_test(self, values: Array, confidence: float, inflation: float = 1.0) -> Gap:
        """Test the mean over splits against 0, with its variance multiplied by ``inflation``."""
        mean = float(values.mean())
        unit = float(np.abs(values).max()) or 1.0  # squares of raw errors may overflow
        error = unit * np.std(values / unit) * np.sqrt(self.variance_factor * inflation)
        margin = float(error * stdtrit(self.degrees, (1 + confidence) / 2))
        pvalue = 2 * stdtr(self.degrees, -abs(mean) / error) if error else mean == 0
        return Gap(mean, (mean - margin, mean + margin), float(pvalue))

    def difference_test(self, differences: Array, inflation: float, confidence: float) -> Gap:
        """Do as ``mean_test``, but never be surer than the number of rows won allows."""
        mean, (low, high), pvalue = self.mean_test(differences, confidence, inflation)
        # Small folds can agree by chance and show no variance. McNemar's test, in the best case
        # that no row was lost, bounds the evidence. A smooth score may have won on every row.
        step = max(abs(mean), self.counts_rows) / self.n_rows
        rows_won = abs(mean) / step if mean else 0.0
        z = float(ndtri((1 + confidence) / 2))
        # A tie of all rows still leaves room for a few that differ.
        margin = step * max(z * rows_won**0.5 + 1, -np.log((1 - confidence) / 2) - rows_won)
        bound = float(2 * ndtr((1 - rows_won) / np.sqrt(rows_won))) if rows_won > 1 else 1.0
        return Gap(mean, (min(low, mean - margin), max(high, mean + margin)), max(pvalue, bound))


def reads_probabilities(scorer: Any) -> bool:
    """Tell whether a scorer of scikit-learn's making looks past ``predict``."""
    return "predict_proba" in repr(scorer) or "decision_function" in repr(scorer)


def weighs_rows_alike(scorer: Any) -> bool:
    """Tell accuracy from the scores in which a row of a rare class may count for more."""
    return "(accuracy_score," in repr(scorer) or "average=micro" in repr(scorer)


def design_of(splits: list[Split], strata: Array, groups: MatrixLike, scorer: Any) -> SplitDesign:
    """Count the independent folds, rows and groups behind some splits."""
    n_test = sum(len(test) for _, test in splits)
    n_train = sum(np.count_nonzero(strata[train] >= 0) for train, _ in splits)
    tested = np.unique(np.concatenate([test for _, test in splits]))
    # Testing a row again steadies the estimate, but adds no evidence.
    n_folds = max(len(splits) * len(tested) / n_test, 2)
    sizes = np.sort(np.unique(strata[tested], return_counts=True)[1])
    n_rows = float(len(tested))
    if len(sizes) > 1 and not weighs_rows_alike(scorer):
        n_rows = (len(sizes) - 1) ** 2 / (1 / sizes[:-1]).sum()  # Kish's size of the rarer classes
    factor = (1 / n_folds + n_test / n_train) * n_folds / (n_folds - 1)
    counts_rows = bool(strata.max() > 0) and not reads_probabilities(scorer)
    n_groups = np.inf if groups is None else len(np.unique(groups[tested]))
    if n_groups <= 2:  # each trains for the other, so the two folds can agree perfectly by chance
        n_rows, counts_rows = 2, False
    return SplitDesign(
        variance_factor=factor / (1 - 2 / max(n_groups, 3)),  # few groups correlate the folds
        degrees=max(min(len(splits), n_rows, n_groups) - 1, 1),
        n_tested=len(tested),
        n_rows=n_rows,
        counts_rows=counts_rows,
    )
