"""Persistence, nerves, Betti numbers and features made from them."""

from ._diagram_distances import bottleneck_distance, wasserstein_distance
from ._diagrams import Diagrams, as_degrees
from ._features import PersistenceFeatures
from ._nerve import nerve
from ._nerve_betti import NerveBetti
from ._persistence import persistence
from ._representatives import Chain
from ._samples import as_items, check_clouds, holds_distances, nesting

__all__ = [
    "Chain",
    "Diagrams",
    "NerveBetti",
    "PersistenceFeatures",
    "as_degrees",
    "as_items",
    "bottleneck_distance",
    "check_clouds",
    "holds_distances",
    "nerve",
    "nesting",
    "persistence",
    "wasserstein_distance",
]
