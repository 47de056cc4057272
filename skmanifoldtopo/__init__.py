"""Manifold and topological learning for scikit-learn."""

from ._utils import MemoryLimitError, get_memory_limit, memory_limit, set_memory_limit
from .embedding import (
    GeodesicIsomap,
    LaplacianEigenmaps,
    LocalityPreservingProjection,
    LocallyLinearMap,
    TorusMap,
)
from .geometry import DistanceKernel, GeodesicMetric, IntrinsicDimension
from .model_selection import (
    Comparison,
    LabelCurve,
    LabeledKFold,
    compare_to_baseline,
    labeled_scorer,
)
from .topology import Diagrams, nerve, persistence
from .trees import RandomProjectionTree

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Diagrams",
    "DistanceKernel",
    "GeodesicIsomap",
    "GeodesicMetric",
    "IntrinsicDimension",
    "LabelCurve",
    "LabeledKFold",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearMap",
    "MemoryLimitError",
    "RandomProjectionTree",
    "TorusMap",
    "compare_to_baseline",
    "get_memory_limit",
    "labeled_scorer",
    "memory_limit",
    "nerve",
    "persistence",
    "set_memory_limit",
]
