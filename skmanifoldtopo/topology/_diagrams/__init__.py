"""Persistence diagrams and the distances between them."""

from ._result import Diagrams  # results of format 1 look for it here

__all__ = ["Diagrams"]
