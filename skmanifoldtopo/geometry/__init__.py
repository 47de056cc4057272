"""Distances, kernels and dimension along the data."""

from ._calibration import calibrate_softmax, median, softmax, softmax_likelihoods
from ._chosen_rows import choose_rows
from ._dimension import IntrinsicDimension
from ._distance_kernel import DistanceKernel
from ._gaussian import Gaussian, spread_over
from ._geodesic import GeodesicMetric
from ._graph_kernel import BlendedRidge, GraphKernel

__all__ = [
    "BlendedRidge",
    "DistanceKernel",
    "Gaussian",
    "GeodesicMetric",
    "GraphKernel",
    "IntrinsicDimension",
    "calibrate_softmax",
    "choose_rows",
    "median",
    "softmax",
    "softmax_likelihoods",
    "spread_over",
]
