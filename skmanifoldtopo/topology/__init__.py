"""Persistence, nerves, Betti numbers and features made from them."""

from ._diagrams import Diagrams
from ._nerve import nerve
from ._persistence import persistence

__all__ = ["Diagrams", "nerve", "persistence"]
