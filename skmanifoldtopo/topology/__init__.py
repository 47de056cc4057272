"""Persistence, nerves, Betti numbers and features made from them."""

from ._betti import betti_numbers, infer_topology
from ._diagram_distances import bottleneck_distance, wasserstein_distance
from ._diagrams import Diagrams, as_degrees
from ._features import PersistenceFeatures
from ._guarantees import confidence_band, nsw_sample_size
from ._nerve import nerve
from ._nerve_betti import NerveBetti
from ._persistence import persistence
from ._report import Bar, TopologyReport, UnreliableTopologyWarning
from ._representatives import Chain
from ._samples import as_items, check_clouds, holds_distances, nesting

__all__ = [
    "Bar",
    "Chain",
    "Diagrams",
    "NerveBetti",
    "PersistenceFeatures",
    "TopologyReport",
    "UnreliableTopologyWarning",
    "as_degrees",
    "as_items",
    "betti_numbers",
    "bottleneck_distance",
    "check_clouds",
    "confidence_band",
    "holds_distances",
    "infer_topology",
    "nerve",
    "nesting",
    "nsw_sample_size",
    "persistence",
    "wasserstein_distance",
]
