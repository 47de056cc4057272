"""Partition trees that adapt to intrinsic dimension."""

from ._estimator import RandomProjectionTree

__all__ = ["RandomProjectionTree"]
