"""Splitters and comparisons that know about unlabelled rows."""

from ._baseline import raw_baseline
from ._compare import compare_to_baseline, label_curve
from ._disagreements import Disagreements, Judgement, compare_on_disagreements
from ._results import Comparison, LabelCurve
from ._risk import bayes_risk, clustering_risk, excess_risk, posterior_error
from ._scoring import labeled_scorer
from ._split import LabeledKFold

__all__ = [
    "Comparison",
    "Disagreements",
    "Judgement",
    "LabelCurve",
    "LabeledKFold",
    "bayes_risk",
    "clustering_risk",
    "compare_on_disagreements",
    "compare_to_baseline",
    "excess_risk",
    "label_curve",
    "labeled_scorer",
    "posterior_error",
    "raw_baseline",
]
