"""Classifiers, regressors and the choice of rows to label."""

from ._design import OptimalDesign
from ._laprls import LapRLSClassifier, LapRLSRegressor
from ._manifold_then_classify import ManifoldThenClassify
from ._plugin import PluginClassifier

__all__ = [
    "LapRLSClassifier",
    "LapRLSRegressor",
    "ManifoldThenClassify",
    "OptimalDesign",
    "PluginClassifier",
]
