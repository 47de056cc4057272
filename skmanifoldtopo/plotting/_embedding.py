"""A picture of any embedding, by class."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.lines import Line2D
from sklearn.utils import check_consistent_length

from .._utils import Array, MatrixLike, all_but_strays, check_points, robust_weights, split_labels
from ._view import documents_axes

_GREY = to_rgba("0.8")
_MOST_DOTS = 100_000  # beyond this they hide each other, and an image is quicker
_PIXELS = 400
_MOST_IN_LEGEND, _MOST_NUMBERED_CLASSES = 20, 100


@documents_axes
def plot_embedding(
    embedding: Any, y: MatrixLike = None, *, unlabeled: Any = "auto", ax: Axes | None = None
) -> Axes:
    """Draw the first two coordinates, coloured by label, with the unlabelled rows in grey.

    Above 100,000 rows each pixel shows the mean colour of its rows, deeper the more they are. A
    few wild rows are left out of view.

    Parameters
    ----------
    embedding : array-like of shape (n_samples, n_components), or a fitted estimator
        Coordinates, or anything with ``embedding_``. One coordinate is drawn against the row.
    y : array-like of shape (n_samples,), default=None
        Classes, which get a legend if they are at most 20. Fractional numbers, or over 100
        distinct ones, get a colour bar.
    unlabeled : object, default="auto"
        The value of ``y`` that marks unlabelled rows. "auto" means NaN, None and NA.
    """
    if hasattr(embedding, "fit") and not hasattr(embedding, "embedding_"):
        raise ValueError(
            f"This {type(embedding).__name__} has no embedding_. Pass the result of its "
            "fit_transform."
        )
    points = check_points(getattr(embedding, "embedding_", embedding), input_name="embedding")
    is_labeled, labels = np.zeros(len(points), bool), np.empty(0)
    if y is not None:
        is_labeled, labels = split_labels(y, unlabeled)
        check_consistent_length(points, is_labeled)
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    colors = np.tile(_GREY if len(labels) else to_rgba("C0"), (len(points), 1))
    if len(labels):
        colors[is_labeled] = _color_and_explain(labels, not is_labeled.all(), ax)
    if points.shape[1] == 1:
        points = np.column_stack([np.arange(len(points)), points])
    else:
        ax.set(xticks=[], yticks=[])
    points = points[:, :2]
    is_shown = all_but_strays(robust_weights(points))
    # Shuffled, so that no class covers the others for coming last.
    order = np.random.default_rng(0).permutation(np.flatnonzero(is_shown))
    for rows in (order[~is_labeled[order]], order[is_labeled[order]]):
        if len(rows) > _MOST_DOTS:
            _draw_pixels(points[rows], colors[rows], ax)
        elif len(rows):
            size = np.clip(20_000 / len(rows), 0.3, 25)
            across, up = points[rows].T
            ax.scatter(across, up, s=size, c=colors[rows], lw=0, rasterized=len(rows) > 5000)
    return ax


def _color_and_explain(labels: Array, has_unlabeled: bool, ax: Axes) -> Array:
    """Return the colour of each label, and add a legend or a colour bar."""
    classes, codes = np.unique(labels, return_inverse=True)
    is_numeric = labels.dtype.kind in "iuf"
    if is_numeric and (len(classes) > _MOST_NUMBERED_CLASSES or (classes % 1).any()):
        scale = ScalarMappable(Normalize(*np.quantile(labels, [0.01, 0.99])))
        ax.figure.colorbar(scale, ax=ax, extend="both")
        return scale.to_rgba(labels)
    palette = plt.colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    palette[[7, 17], :3] = (0, 0, 0), (0, 0.3, 0.4)  # grey is for the unlabelled
    if len(classes) > _MOST_IN_LEGEND:
        # Steps of the golden ratio keep consecutive classes far apart.
        return plt.colormaps["turbo"](codes * 0.618034 % 1)
    names = [f"{name:.0f}" if is_numeric else str(name).replace("$", r"\$") for name in classes]
    shades = [*palette[: len(names)], *[_GREY] * has_unlabeled]
    dots = [Line2D([], [], ls="", marker="o", color=shade) for shade in shades]
    legend = ax.legend(
        dots, [" "] * len(dots), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    # Set afterwards, since a legend may skip names that begin with an underscore.
    for text, name in zip(legend.get_texts(), [*names, "unlabelled"], strict=False):
        text.set_text(name)
    return palette[codes]


def _draw_pixels(points: Array, colors: Array, ax: Axes) -> None:
    low, high = points.min(axis=0), points.max(axis=0)
    high = np.where(high > low, high, low + 1)
    cells = np.minimum((points - low) / (high - low) * _PIXELS, _PIXELS - 1).astype(int)
    pixels = cells[:, 1] * _PIXELS + cells[:, 0]
    sums = np.column_stack([np.bincount(pixels, channel, _PIXELS**2) for channel in colors.T])
    counts = np.bincount(pixels, minlength=_PIXELS**2)
    image = sums / np.maximum(counts, 1)[:, None]
    image[:, 3] *= 0.25 + 0.75 * np.log1p(counts) / np.log1p(np.quantile(counts[counts > 0], 0.9))
    extent = low[0], high[0], low[1], high[1]
    shown = ax.imshow(
        image.clip(0, 1).reshape(_PIXELS, _PIXELS, 4), origin="lower", extent=extent, aspect="auto"
    )
    shown.sticky_edges.x[:] = shown.sticky_edges.y[:] = []
    ax.autoscale()
