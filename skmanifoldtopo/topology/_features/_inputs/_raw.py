"""The raw features of each kind of sample, against which its topology is compared."""

from typing import Any, Self

import numpy as np
from scipy import ndimage
from sklearn.base import TransformerMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted

from ...._utils import Array, Estimator, MatrixLike, power_of_two_scale
from ....neighbors import NeighborIndex, unique_rows
from .._samples import as_items, check_clouds, check_each
from ._graphs import Graph
from ._images import check_images
from ._series import check_series

_MOST_CELLS = 256
_N_POOLED_POINTS = 10_000


class CloudHistogram(TransformerMixin, Estimator):
    """The raw features of a cloud: the share of its points in each cell of a k-means codebook.

    They see where the points lie, in any dimension, and nothing of how they connect.
    """

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Learn the cells."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: MatrixLike, y: Any = None) -> Array:
        """Learn the cells, and return the histograms."""
        clouds = check_clouds(as_items(X), "euclidean")
        pooled = np.concatenate(clouds)
        n_cells = int(np.clip(len(pooled) / len(clouds) / 4, 8, _MOST_CELLS))
        pooled = pooled[unique_rows(pooled)[0]]
        pooled = pooled[np.random.default_rng(0).permutation(len(pooled))[:_N_POOLED_POINTS]]
        origin = pooled[0]
        unit = power_of_two_scale(pooled - origin)
        codebook = KMeans(
            min(n_cells, len(pooled)), init="random", n_init=1, max_iter=10, random_state=0
        )
        self.cells_ = NeighborIndex(
            origin + unit * codebook.fit((pooled - origin) / unit).cluster_centers_
        )
        roots = self._root_shares(clouds)
        # Unit total variance, as topological features have, suits the same classifier settings.
        self.mean_, self.scale_ = roots.mean(axis=0), np.sqrt(roots.var(axis=0).sum()) or 1.0
        return (roots - self.mean_) / self.scale_

    def transform(self, X: MatrixLike) -> Array:
        """Return the histograms."""
        check_is_fitted(self)
        return (
            self._root_shares(check_clouds(as_items(X), "euclidean")) - self.mean_
        ) / self.scale_

    def _root_shares(self, clouds: Any) -> Array:
        sizes, n_cells = np.array([len(cloud) for cloud in clouds]), self.cells_.n_rows
        cells = self.cells_.kneighbors(1, np.concatenate(clouds))[1][:, 0]
        bins = cells + n_cells * np.repeat(np.arange(len(sizes)), sizes)
        counts = np.bincount(bins, minlength=len(sizes) * n_cells).reshape(-1, n_cells)
        return np.sqrt(counts / np.maximum(sizes, 1)[:, None])


class RawValues(TransformerMixin, Estimator):
    """The pixels of images, the values of series, or how many vertices of a graph have each degree.

    Images and series are resampled to their median shape. The columns are centred and have unit
    total variance, and no value lies far beyond the range of most samples.
    """

    def __init__(self, input_type: str = "series") -> None:
        self.input_type = input_type

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Learn the shape, range and scale."""
        arrays = self._arrays(X, reset=True)
        typical = np.max if self.input_type == "graphs" else np.median
        self.shape_ = typical([array.shape for array in arrays], axis=0).astype(int)
        table = self._table(arrays)
        finite = np.where(np.isfinite(table), table, np.median(table[np.isfinite(table)]))
        low = np.quantile(finite.min(axis=1), 0.1, method="higher")
        high = np.quantile(finite.max(axis=1), 0.9, method="lower")
        self.range_ = (
            (2 * low - high, 2 * high - low) if low < high else (finite.min(), finite.max())
        )
        table = np.clip(table, *self.range_)
        self.mean_ = table.mean(axis=0)
        self.scale_ = np.hypot.reduce(table - self.mean_, axis=None) / len(table) ** 0.5 or 1.0
        return self

    def transform(self, X: MatrixLike) -> Array:
        """Return a row for each sample."""
        check_is_fitted(self)
        table = self._table(self._arrays(X, reset=False))
        return (np.clip(table, *self.range_) - self.mean_) / self.scale_

    def _arrays(self, X: MatrixLike, reset: bool) -> Any:
        if self.input_type == "graphs":
            graphs = check_each(as_items(X), Graph, "Graph")
            return [np.bincount(graph.degrees(), minlength=1) for graph in graphs]
        is_series = self.input_type == "series"
        return check_series(self, as_items(X), reset) if is_series else check_images(as_items(X))

    def _table(self, arrays: Any) -> Array:
        table = np.zeros((len(arrays), *self.shape_))
        for row, array in zip(table, arrays, strict=True):
            if self.input_type == "graphs":  # higher degrees count as the highest fitted one
                np.add.at(row, np.minimum(np.arange(len(array)), len(row) - 1), array)
            elif array.shape == row.shape:
                row[:] = array
            else:
                ndimage.zoom(1.0 * array, self.shape_ / array.shape, row, order=1, mode="nearest")
        return table.reshape(len(table), -1)
