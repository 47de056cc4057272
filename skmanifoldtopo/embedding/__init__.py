"""Maps from points to coordinates, which also place new points."""

from ._angles._circular import CircularCoordinates, NoLoopWarning
from ._angles._torus_map import TorusMap
from ._eigenmaps import LaplacianEigenmaps
from ._isomap import GeodesicIsomap
from ._lle import LocallyLinearMap
from ._lpp import LocalityPreservingProjection
from ._map._estimator import NeighborMap

__all__ = [
    "CircularCoordinates",
    "GeodesicIsomap",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearMap",
    "NeighborMap",
    "NoLoopWarning",
    "TorusMap",
]
