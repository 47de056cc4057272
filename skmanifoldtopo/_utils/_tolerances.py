"""The relative tolerances that mean the same everywhere."""

from typing import Any

import numpy as np

from ._typing import Array

# Computed values this close are equal, so that rounding never chooses between them.
TIE = 1e-9
# A variance, eigenvalue or pivot under this share of the largest is rounding error.
NEGLIGIBLE = 1e-12
# What a value may lose by passing through float32.
SINGLE_ROUNDING = 1e-6
# A query this near a fitted row, as a share of the spacing there, is that row after rounding.
COINCIDENT = 1e-4


def first_largest(values: Array, axis: int = -1) -> Any:
    """Return the index of the first value that ties with the largest."""
    top = values.max(axis=axis, keepdims=True)
    return np.argmax(values >= top - TIE * np.where(np.isfinite(top), np.abs(top), 0), axis=axis)
