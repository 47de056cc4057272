"""Manifold and topological learning for scikit-learn."""

from ._utils import MemoryLimitError, get_memory_limit, memory_limit, set_memory_limit
from .model_selection import Comparison, LabelCurve, LabeledKFold, labeled_scorer
from .topology import Diagrams, persistence

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Diagrams",
    "LabelCurve",
    "LabeledKFold",
    "MemoryLimitError",
    "get_memory_limit",
    "labeled_scorer",
    "memory_limit",
    "persistence",
    "set_memory_limit",
]
