"""The axes that every picture takes and returns, and coordinates that fit them."""

import inspect
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes

from .._utils import Array

_Plot = TypeVar("_Plot", bound=Callable[..., Axes])
_AXES = """
ax : matplotlib Axes, default=None
    Where to draw; by default a new figure.

Returns
-------
ax : matplotlib Axes
    The axes drawn on."""


def documents_axes(plot: _Plot) -> _Plot:
    """Complete a docstring that ends with the parameter before ``ax``."""
    plot.__doc__ = (inspect.getdoc(plot) or "") + _AXES
    return plot


def in_view(points: Array, rows: Array, ax: Axes) -> Array:
    """Pad the points to fit ``ax``, or project them on the principal axes of some of their rows."""
    n_axes = 3 if ax.name == "3d" else 2
    if points.shape[1] > n_axes:
        points = points - points[rows].mean(axis=0)
        points = points @ np.linalg.svd(points[rows], full_matrices=False)[2][:n_axes].T
    return np.pad(points, ((0, 0), (0, n_axes - points.shape[1])))
