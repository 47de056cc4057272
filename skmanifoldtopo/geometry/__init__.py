"""Distances, kernels and dimension along the data."""

from ._chosen_rows import choose_rows
from ._dimension import IntrinsicDimension
from ._distance_kernel import DistanceKernel
from ._gaussian import Gaussian, spread_over
from ._geodesic import GeodesicMetric

__all__ = [
    "DistanceKernel",
    "Gaussian",
    "GeodesicMetric",
    "IntrinsicDimension",
    "choose_rows",
    "spread_over",
]
