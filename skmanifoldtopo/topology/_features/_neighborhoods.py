"""The cloud that stands for each row of a table."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..._utils import MatrixLike
from ...geometry import GeodesicMetric
from ...neighbors import NeighborIndex, resolve_metric, take_rows, unique_rows
from ._samples import Samples


class Neighborhoods:
    """The nearest distinct rows of a fitted table, under a metric."""

    def __init__(
        self, X: MatrixLike, n_neighbors: int, metric: Any, metric_params: dict[str, Any] | None
    ) -> None:
        # Neighbourhoods overlap, so paths are found once and kept, not searched anew in each.
        if isinstance(metric, GeodesicMetric):
            self.metric = "precomputed"
            self.search = clone(metric).fit(X)
            self.rows = np.unique(self.search.vertices_, return_index=True)[1]
            if self.search.landmarks_ is not None:
                self.rows = self.rows[np.unique(self.search.vertices_[self.search.landmarks_])]
            table = self.search.pairwise(X[self.rows], to=self.rows)
            self.reference = np.maximum(table, table.T, order="C")
        else:
            reason = "a neighbourhood needs the distances between all its rows"
            X, metric, _ = resolve_metric(X, metric, metric_params, needs_all_distances=reason)
            self.metric = metric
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
        return Samples(indices, self.metric, reference=self.reference)
