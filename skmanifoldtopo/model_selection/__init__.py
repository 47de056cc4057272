"""Splitters and comparisons that know about unlabelled rows."""

from ._results import Comparison, LabelCurve
from ._scoring import labeled_scorer
from ._split import LabeledKFold

__all__ = ["Comparison", "LabelCurve", "LabeledKFold", "labeled_scorer"]
