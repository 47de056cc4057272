"""Maps from points to coordinates, which also place new points."""

from ._circular import CircularCoordinates, NoLoopWarning
from ._eigenmaps import LaplacianEigenmaps
from ._isomap import GeodesicIsomap
from ._lle import LocallyLinearMap
from ._lpp import LocalityPreservingProjection
from ._torus_map import TorusMap

__all__ = [
    "CircularCoordinates",
    "GeodesicIsomap",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearMap",
    "NoLoopWarning",
    "TorusMap",
]
