"""Manifold and topological learning for scikit-learn."""

from ._utils import MemoryLimitError, get_memory_limit, memory_limit, set_memory_limit
from .topology import Diagrams, persistence

__version__ = "0.1.0"

__all__ = [
    "Diagrams",
    "MemoryLimitError",
    "get_memory_limit",
    "memory_limit",
    "persistence",
    "set_memory_limit",
]
