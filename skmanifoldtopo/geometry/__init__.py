"""Distances, kernels and dimension along the data."""

from ._dimension import IntrinsicDimension
from ._distance_kernel import DistanceKernel
from ._geodesic import GeodesicMetric
from ._graph_kernel import BlendedRidge, GraphKernel

__all__ = ["BlendedRidge", "DistanceKernel", "GeodesicMetric", "GraphKernel", "IntrinsicDimension"]
