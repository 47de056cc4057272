"""Distances, kernels and dimension along the data."""

from ._dimension import IntrinsicDimension
from ._distance_kernel import DistanceKernel
from ._geodesic import GeodesicMetric

__all__ = ["DistanceKernel", "GeodesicMetric", "IntrinsicDimension"]
