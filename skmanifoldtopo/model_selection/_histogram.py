"""The raw features of clouds."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted

from .._utils import Array, Estimator, MatrixLike, power_of_two_scale
from ..neighbors import NeighborIndex, unique_rows
from ..topology import as_items, check_clouds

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
