"""Clustering with known topology, and tests of whether clusters are real."""

from ._held_out import HeldOutFeatureTest, held_out_feature_test
from ._projection import CenterProjection, project_on_centers
from ._significance import ClusterSignificance, cluster_significance
from ._topological import TopologicalClustering

__all__ = [
    "CenterProjection",
    "ClusterSignificance",
    "HeldOutFeatureTest",
    "TopologicalClustering",
    "cluster_significance",
    "held_out_feature_test",
    "project_on_centers",
]
