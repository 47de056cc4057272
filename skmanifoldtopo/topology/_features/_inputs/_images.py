"""Images and volumes: their grey levels, and the heights and depths of their foreground."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import ndimage

from ...._utils import Array, MatrixLike, some_rows
from ..._cubical._persistence import check_pixels
from .._samples import Samples, View, check_each

_UNCUT = {"max_scale": np.inf}  # which is a grey level, and no height or distance
_MOST_CHANNELS = 4  # a shorter first or last axis holds colours, and a longer one slices


def check_images(X: MatrixLike) -> Any:
    """Return a stack of images or volumes, or a list of them."""
    if isinstance(X, np.ndarray) and X.ndim > 2 and len(X):
        return check_pixels(X)
    return check_each(X, check_pixels, "Image")


def _layout(shape: tuple[int, ...]) -> tuple[int, int | None, int]:
    """Return the number of axes in space, the axis of the channels if any, and their number."""
    for axis in (2, 0) if len(shape) == 3 else ():
        if shape[axis] <= _MOST_CHANNELS:
            return 2, axis, shape[axis]
    return len(shape), None, 1


def read_images(model: Any, X: MatrixLike, reset: bool) -> Samples:
    images = check_images(X)
    shapes = [images.shape[1:]] if isinstance(images, np.ndarray) else [x.shape for x in images]
    if reset:
        model._layout = _layout(shapes[0])
    n_axes, axis, n_channels = model._layout
    for position, shape in enumerate(shapes):
        has_channels = axis is None or shape[axis : axis + 1] == (n_channels,)
        if len(shape) != n_axes + (axis is not None) or not has_channels or n_axes not in (2, 3):
            raise ValueError(
                f"Image {position} has shape {shape}. All must be alike, in fit and afterwards: "
                "grey images, images with the same channels, or volumes."
            )
    return Samples(images, model.metric)


def auto_views(model: Any) -> tuple[str, ...]:
    """Sweep upwards; and downwards too if no degree is high enough to see bright spots as holes."""
    return ("sublevel",) if model.max_dim >= model._layout[0] - 1 else ("sublevel", "superlevel")


def _channel(image: Array, axis: int | None, channel: int, superlevel: bool) -> Array:
    levels = image if axis is None else image.take(channel, axis)
    return np.where(levels == np.inf, -np.inf, levels) if superlevel else levels  # still masked


def level_views(model: Any, samples: Samples, *, superlevel: bool) -> dict[str, View]:
    """Sweep the values of each channel."""
    _, axis, n_channels = model._layout
    if axis is None and not superlevel:
        return {"": View(None, {})}
    options = {"superlevel": superlevel}
    return {
        str(channel) * (n_channels > 1): View(
            partial(_channel, axis=axis, channel=channel, superlevel=superlevel), options
        )
        for channel in range(n_channels)
    }


def _grey(image: Array, axis: int | None) -> Array:
    return image if axis is None else image.mean(axis)


def _foreground(image: Array, axis: int | None, threshold: float, is_bright: bool) -> Array:
    grey = _grey(image, axis)
    return ((grey > threshold) == is_bright) & (grey < np.inf)


def _fit_foreground(model: Any, samples: Samples) -> Any:
    """Split the grey levels as Otsu (1979) does; the background is what lines the border."""
    axis = model._layout[1]
    images = [_grey(samples.items[i], axis) for i in some_rows(np.arange(len(samples)))]
    pooled = np.concatenate([some_rows(image.ravel(), 4096) for image in images], dtype=float)
    pooled = np.sort(pooled[np.isfinite(pooled)])
    threshold = 0.0
    if len(pooled) > 1 and pooled[0] < pooled[-1]:
        low, high = np.quantile(pooled, [0.001, 0.999])
        levels = np.clip((pooled - low) / (high - low), 0, 1) if low < high else pooled > low
        below = np.arange(1.0, len(pooled))
        between = np.cumsum(levels - levels.mean())[:-1] ** 2 / (below * below[::-1])
        split = np.argmax(np.where(np.diff(pooled) > 0, between, -1))
        threshold = pooled[split] / 2 + pooled[split + 1] / 2
    edges = [image.take([0, -1], k) > threshold for image in images for k in range(image.ndim)]
    is_bright = np.mean([edge.mean() for edge in edges]) <= 0.5
    return partial(_foreground, axis=axis, threshold=threshold, is_bright=is_bright)


def _heights(image: Array, foreground: Any, direction: tuple[int, ...]) -> Array:
    shape = foreground(image)
    places = np.indices(shape.shape, sparse=True)
    axes = zip(direction, places, strict=True)
    return np.where(
        shape, sum(step * (place - (place.size - 1) / 2) for step, place in axes), np.inf
    )


def height_views(model: Any, samples: Samples) -> dict[str, View]:
    """Sweep the foreground along each axis and, in the plane, each diagonal."""
    n_axes, foreground = model._layout[0], _fit_foreground(model, samples)
    return {
        "".join("0+-"[step] for step in direction): View(
            partial(_heights, foreground=foreground, direction=direction), _UNCUT
        )
        for direction in product((1, 0, -1), repeat=n_axes)
        if 0 < np.count_nonzero(direction) <= (2 if n_axes == 2 else 1)
    }


def _signed_distances(image: Array, foreground: Any) -> Array:
    shape = foreground(image)
    if shape.all() or not shape.any():  # there is no outline to measure from
        return np.zeros(shape.shape)
    return ndimage.distance_transform_edt(~shape) - ndimage.distance_transform_edt(shape)


def distance_views(model: Any, samples: Samples) -> dict[str, View]:
    """Grow the foreground from its deepest points outwards."""
    return {
        "": View(partial(_signed_distances, foreground=_fit_foreground(model, samples)), _UNCUT)
    }
