"""The cloud that stands for each row of a table."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..._utils import (
    MatrixLike,
)
from ...geometry import GeodesicMetric
from ...neighbors import NeighborIndex, take_rows, unique_rows
from ._samples import Samples


class Neighborhoods:
    """The nearest distinct rows of a fitted table, under a metric."""

    def __init__(self, X: MatrixLike, n_neighbors: int, metric: Any) -> None:
        is_geodesic = isinstance(metric, GeodesicMetric)
        self.metric = "precomputed" if is_geodesic else metric
        if is_geodesic:
            self.search = clone(metric).fit(X)
            self.rows = np.unique(self.search.vertices_, return_index=True)[1]
            if self.search.landmarks_ is not None:
                self.rows = self.rows[np.unique(self.search.vertices_[self.search.landmarks_])]
            table = self.search.pairwise(X[self.rows], to=self.rows)
            self.reference = np.maximum(table, table.T, order="C")
        else:
            if metric == "precomputed" and sparse.issparse(X):
                raise ValueError(
                    "A neighbourhood needs all its distances, which sparse input may lack. Pass "
                    'dense distances, or metric=GeodesicMetric(metric="precomputed").'
                )
            self.rows = unique_rows(X, metric)[0]
            self.search = NeighborIndex(take_rows(X, self.rows, metric), metric)
            self.reference = self.search.X
        self.size = min(n_neighbors, len(self.rows))

    def around(self, X: MatrixLike, n_jobs: int | None) -> Samples:
        """Return the neighbourhood of each row of ``X``."""
        if isinstance(self.search, GeodesicMetric):
            distances, found = self.search.kneighbors(X, self.size, among=self.rows)
            found = np.where(distances < np.inf, found, found[:, :1])
            order = np.argsort(self.rows)
            indices = order[np.searchsorted(self.rows, found, sorter=order)]
        else:
            queries = X[:, self.rows] if self.metric == "precomputed" else X
            indices = self.search.kneighbors(self.size, queries, n_jobs=n_jobs)[1]
        return Samples(indices, self.metric, self.reference)
