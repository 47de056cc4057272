"""Persistence, nerves, Betti numbers and features made from them."""

from ._chains import Chain
from ._comparing._distance import DiagramDistance
from ._comparing._kernel import DiagramKernel
from ._comparing._two_groups import DiagramTestResult, diagram_test
from ._diagrams._distances import bottleneck_distance, wasserstein_distance
from ._diagrams._result import Diagrams, as_degrees
from ._explain import BarEffect, Explanation, explain_bars
from ._features._delay_embedding import DelayEmbedding
from ._features._inputs._raw import CloudHistogram, RawValues
from ._features._nerve_betti import NerveBetti
from ._features._persistence_diagrams import PersistenceDiagrams
from ._features._persistence_features import PersistenceFeatures
from ._features._samples import nesting
from ._filtrations import FILTRATIONS
from ._inference._betti import betti_numbers, infer_topology
from ._inference._guarantees import confidence_band, nsw_sample_size
from ._inference._loops import Loop, find_loops
from ._inference._report import Bar, TopologyReport, UnreliableTopologyWarning
from ._inference._sample import Sample
from ._inference._windings import windings
from ._mapper._estimator import Mapper
from ._nerve import nerve
from ._persistence import persistence

__all__ = [
    "FILTRATIONS",
    "Bar",
    "BarEffect",
    "Chain",
    "CloudHistogram",
    "DelayEmbedding",
    "DiagramDistance",
    "DiagramKernel",
    "DiagramTestResult",
    "Diagrams",
    "Explanation",
    "Loop",
    "Mapper",
    "NerveBetti",
    "PersistenceDiagrams",
    "PersistenceFeatures",
    "RawValues",
    "Sample",
    "TopologyReport",
    "UnreliableTopologyWarning",
    "as_degrees",
    "betti_numbers",
    "bottleneck_distance",
    "confidence_band",
    "diagram_test",
    "explain_bars",
    "find_loops",
    "infer_topology",
    "nerve",
    "nesting",
    "nsw_sample_size",
    "persistence",
    "wasserstein_distance",
    "windings",
]
