"""Persistence, nerves, Betti numbers and features made from them."""

from ._diagrams import Diagrams
from ._features import PersistenceFeatures
from ._nerve import nerve
from ._nerve_betti import NerveBetti
from ._persistence import persistence
from ._samples import as_items, check_clouds, holds_distances, nesting

__all__ = [
    "Diagrams",
    "NerveBetti",
    "PersistenceFeatures",
    "as_items",
    "check_clouds",
    "holds_distances",
    "nerve",
    "nesting",
    "persistence",
]
