"""Classifiers, regressors and the choice of rows to label."""

from ._manifold_then_classify import ManifoldThenClassify
from ._plugin import PluginClassifier

__all__ = ["ManifoldThenClassify", "PluginClassifier"]
