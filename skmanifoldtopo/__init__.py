"""Manifold and topological learning for scikit-learn."""

from ._utils import MemoryLimitError, get_memory_limit, memory_limit, set_memory_limit

__version__ = "0.1.0"

__all__ = ["MemoryLimitError", "get_memory_limit", "memory_limit", "set_memory_limit"]
