"""Classifiers, regressors and the choice of rows to label."""

from ._design._estimator import OptimalDesign
from ._graph_model._kernel import GraphKernel
from ._laprls._estimators import LapRLSClassifier, LapRLSRegressor
from ._manifold_then_classify import ManifoldThenClassify
from ._plugin import PluginClassifier

__all__ = [
    "GraphKernel",
    "LapRLSClassifier",
    "LapRLSRegressor",
    "ManifoldThenClassify",
    "OptimalDesign",
    "PluginClassifier",
]
