"""Manifold and topological learning for scikit-learn."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from . import complexes, datasets
from ._precompile import precompile
from ._utils import (
    MemoryLimitError,
    SuspectDataWarning,
    get_memory_limit,
    memory_limit,
    set_memory_limit,
)
from ._utils import __version__ as __version__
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
    NeighborMap,
    NoLoopWarning,
    TorusMap,
)
from .geometry import DistanceKernel, GeodesicMetric, IntrinsicDimension
from .learning import (
    GraphKernel,
    LapRLSClassifier,
    LapRLSRegressor,
    ManifoldThenClassify,
    OptimalDesign,
    PluginClassifier,
)
from .model_selection import (
    Comparison,
    LabelCurve,
    LabeledKFold,
    compare_on_disagreements,
    compare_to_baseline,
    labeled_scorer,
)
from .neighbors import NeighborGraph
from .topology import (
    Bar,
    Chain,
    DelayEmbedding,
    DiagramDistance,
    DiagramKernel,
    Diagrams,
    Mapper,
    NerveBetti,
    PersistenceDiagrams,
    PersistenceFeatures,
    TopologyReport,
    UnreliableTopologyWarning,
    betti_numbers,
    bottleneck_distance,
    confidence_band,
    diagram_test,
    explain_bars,
    infer_topology,
    nerve,
    nsw_sample_size,
    persistence,
    wasserstein_distance,
)
from .topology import _format_1 as _format_1
from .trees import RandomProjectionTree

__all__ = [
    "Bar",
    "Chain",
    "CircularCoordinates",
    "ClusterSignificance",
    "Comparison",
    "DelayEmbedding",
    "DiagramDistance",
    "DiagramKernel",
    "Diagrams",
    "DistanceKernel",
    "GeodesicIsomap",
    "GeodesicMetric",
    "GraphKernel",
    "HeldOutFeatureTest",
    "IntrinsicDimension",
    "LabelCurve",
    "LabeledKFold",
    "LapRLSClassifier",
    "LapRLSRegressor",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearMap",
    "ManifoldThenClassify",
    "Mapper",
    "MemoryLimitError",
    "NeighborGraph",
    "NeighborMap",
    "NerveBetti",
    "NoLoopWarning",
    "OptimalDesign",
    "PersistenceDiagrams",
    "PersistenceFeatures",
    "PluginClassifier",
    "RandomProjectionTree",
    "SuspectDataWarning",
    "TopologicalClustering",
    "TopologyReport",
    "TorusMap",
    "UnreliableTopologyWarning",
    "betti_numbers",
    "bottleneck_distance",
    "cluster_significance",
    "compare_on_disagreements",
    "compare_to_baseline",
    "complexes",
    "confidence_band",
    "datasets",
    "diagram_test",
    "explain_bars",
    "get_memory_limit",
    "held_out_feature_test",
    "infer_topology",
    "labeled_scorer",
    "memory_limit",
    "nerve",
    "nsw_sample_size",
    "persistence",
    "precompile",
    "set_memory_limit",
    "wasserstein_distance",
]


def __getattr__(name: str) -> _ModuleType:
    if name == "plotting":  # on first use, as matplotlib is optional and slow to load
        return _import_module(f"{__name__}.plotting")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
