"""A picture of a Mapper graph."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from sklearn.utils.validation import check_is_fitted

from .._utils import MatrixLike, check_points
from ..topology import Mapper
from ._layout import graph_layout
from ._view import documents_axes, in_view


@documents_axes
def plot_mapper(
    mapper: Mapper,
    values: MatrixLike = None,
    *,
    positions: MatrixLike = None,
    cmap: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the graph of a fitted Mapper. The area of a node grows with its number of rows.

    Parameters
    ----------
    mapper : Mapper
        Fitted.
    values : array-like of shape (n_samples,), default=None
        Colour each node by the mean of these over its rows, leaving out NaN, or by the commonest
        if they are strings or categories. None takes the first axis of the lens.
    positions : array-like of shape (n_samples, n_features), default=None
        Put each node at the mean of its rows here, such as ``X`` or an embedding. None lays the
        graph out by its edges alone.
    cmap : str or Colormap, default=None
        By default viridis for numbers and tab10 or tab20 for categories.
    """
    check_is_fitted(mapper, "nodes_")
    nodes, edges, n_rows = mapper.nodes_, mapper.complex_.simplices(1), len(mapper.lens_)
    name = "lens" if values is None else getattr(values, "name", None) or ""
    is_category = str(getattr(values, "dtype", "")) == "category"
    values = mapper.lens_[:, 0] if values is None else np.asarray(values)
    if values.shape != (n_rows,):
        raise ValueError(f"values needs one entry for each of {n_rows} rows; got {values.shape}.")
    if positions is not None and len(positions := check_points(positions)) != n_rows:
        raise ValueError(f"positions needs the {n_rows} fitted rows; got {len(positions)}.")
    ax = plt.subplots()[1] if ax is None else ax
    if positions is None:
        places = graph_layout(edges, len(nodes))
    else:
        places = np.array([positions[rows].mean(axis=0) for rows in nodes])
        places = in_view(places, np.arange(len(nodes)), ax)
    ax.add_collection(LineCollection([*places[edges]], color="0.55", linewidth=1, zorder=1))
    sizes = np.array([*map(len, nodes)])
    areas = min(300, 12_000 / len(nodes)) * (0.15 + 0.85 * sizes / sizes.max())
    style = {"s": areas, "edgecolor": "0.2", "linewidth": 0.5}
    if is_category or values.dtype.kind not in "fiub":
        classes, codes = np.unique(values.astype(str), return_inverse=True)
        palette = plt.get_cmap(cmap or ("tab10" if len(classes) <= 10 else "tab20"))
        colors = palette(np.linspace(0, 1, max(len(classes), 10 * (cmap is None))))
        commonest = np.array([np.bincount(codes[rows]).argmax() for rows in nodes])
        ax.scatter(places[:, 0], places[:, 1], c=colors[commonest], **style)
        shown = np.unique(commonest)
        keys = [plt.Line2D([], [], color=colors[k], marker="o", linestyle="") for k in shown]
        legend = ax.legend(keys, classes[shown], title=name, loc="center left", frameon=False)
        legend.set_bbox_to_anchor((1, 0.5))
        texts = [*legend.get_texts(), legend.get_title()]
    else:
        known = np.ma.masked_invalid(values.astype(float))
        means = [known[rows].mean() if known[rows].count() else np.nan for rows in nodes]
        dots = ax.scatter(
            places[:, 0], places[:, 1], c=means, cmap=cmap, plotnonfinite=True, **style
        )
        texts = [ax.figure.colorbar(dots, ax=ax, label=name, shrink=0.7).ax.yaxis.label]
    plt.setp(texts, parse_math=False)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.08)
    ax.set_axis_off()
    return ax
