"""Manifold and topological learning for scikit-learn."""

from ._utils import MemoryLimitError, get_memory_limit, memory_limit, set_memory_limit
from .cluster import (
    ClusterSignificance,
    HeldOutFeatureTest,
    TopologicalClustering,
    cluster_significance,
    held_out_feature_test,
)
from .embedding import (
    CircularCoordinates,
    GeodesicIsomap,
    LaplacianEigenmaps,
    LocalityPreservingProjection,
    LocallyLinearMap,
    NoLoopWarning,
    TorusMap,
)
from .geometry import DistanceKernel, GeodesicMetric, GraphKernel, IntrinsicDimension
from .learning import ManifoldThenClassify, PluginClassifier
from .model_selection import (
    Comparison,
    LabelCurve,
    LabeledKFold,
    compare_to_baseline,
    labeled_scorer,
)
from .topology import (
    Chain,
    Diagrams,
    NerveBetti,
    PersistenceFeatures,
    bottleneck_distance,
    nerve,
    persistence,
    wasserstein_distance,
)
from .trees import RandomProjectionTree

__version__ = "0.1.0"

__all__ = [
    "Chain",
    "CircularCoordinates",
    "ClusterSignificance",
    "Comparison",
    "Diagrams",
    "DistanceKernel",
    "GeodesicIsomap",
    "GeodesicMetric",
    "GraphKernel",
    "HeldOutFeatureTest",
    "IntrinsicDimension",
    "LabelCurve",
    "LabeledKFold",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearMap",
    "ManifoldThenClassify",
    "MemoryLimitError",
    "NerveBetti",
    "NoLoopWarning",
    "PersistenceFeatures",
    "PluginClassifier",
    "RandomProjectionTree",
    "TopologicalClustering",
    "TorusMap",
    "bottleneck_distance",
    "cluster_significance",
    "compare_to_baseline",
    "get_memory_limit",
    "held_out_feature_test",
    "labeled_scorer",
    "memory_limit",
    "nerve",
    "persistence",
    "set_memory_limit",
    "wasserstein_distance",
]
