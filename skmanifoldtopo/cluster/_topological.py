"""Clustering with known Betti numbers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_field,
    check_int,
    check_real,
    is_auto,
    progress_bars,
)
from ..complexes import minimal_f_vector
from ..neighbors import MetricMixin, NeighborIndex
from ._scales import Partition, trimmed_partitions, with_holes
from ._signal import signal_axes

_LANDMARKS_BY_DEGREE = {1: 1000, 2: 400}
_LANDMARKS_ABOVE = 80
_CLEARLY_APART = 1.1  # among many columns of noise, chance gives a ratio of scales well below this
_SPARE_AXES = 10


class TopologicalClustering(MetricMixin, ClusterMixin, Estimator):
    """Part the rows into the components of a shape whose Betti numbers are known.

    Clutter defeats single linkage, so ever larger shares of the sparsest rows are set aside. The
    share is chosen at which the rest has the Betti numbers over the longest range of scales,
    weighted by the square root of the smallest cluster's size. Its components are the clusters,
    and each row set aside joins the nearest one. Repeated rows count once.

    Noise in many columns makes all distances alike. So if no clusters are clearly apart, and a few
    principal axes stand out of a floor of noise, the clusters are sought along those axes.

    Parameters
    ----------
    betti : sequence of int, default=(2,)
        The number of clusters, then optionally the total numbers of loops, voids and so on. Later
        ones are left free: ``(2,)`` allows loops and ``(2, 0)`` does not.
    n_neighbors : int, default=5
        A row is sparse if this neighbour is far. The nearer ones break ties.
    max_trim : float, default=0.8
        The largest share of rows to set aside. Shares are tried in steps of 0.05.
    min_cluster_size : int, default=5
        Partitions with a smaller cluster are a last resort, and are refused if ``betti`` has
        more than one number.
    min_hole_ratio : float, default=1.6
        Each hole must stay open up to this multiple of the scale from which ``betti`` holds, since
        noise passes briefly through most small Betti numbers. It is divided by the square root of
        the share of rows kept, as trimming opens holes too.
    n_landmarks : int or "auto", default="auto"
        Holes are counted on at most this many well-spread rows. "auto" is 1,000 for loops, 400
        with voids and 80 above.
    field : int, default=2
        A prime: coefficients are integers modulo it.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table. A sparse neighbour graph lacks
        the gaps between clusters.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, optional
        The number of threads.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row; 0 is the largest.
    core_sample_indices_ : ndarray of shape (n_kept,)
        The rows that were not set aside.
    trim_ : float
        The share of distinct rows that were.
    scale_range_ : tuple of float
        The edge lengths between which the Rips complex of the kept rows has the Betti numbers. If
        their ratio is near 1, the clusters are barely apart.
    n_axes_ : int or None
        The number of principal axes along which the clusters were found, if any were needed.
    n_features_in_ : int
        The number of features seen in fitting.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were strings.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skmanifoldtopo import TopologicalClustering
    >>> X, ring = make_circles(300, factor=0.4, noise=0.03, random_state=0)
    >>> model = TopologicalClustering(betti=(2, 2)).fit(X)
    >>> len(set(zip(model.labels_, ring)))
    2
    """

    _min_samples = 1
    _needs_all_distances = "the gaps between clusters are not in it"

    def __init__(
        self,
        betti: Sequence[int] = (2,),
        *,
        n_neighbors: int = 5,
        max_trim: float = 0.8,
        min_cluster_size: int = 5,
        min_hole_ratio: float = 1.6,
        n_landmarks: int | str = "auto",
        field: int = 2,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.betti = betti
        self.n_neighbors = n_neighbors
        self.max_trim = max_trim
        self.min_cluster_size = min_cluster_size
        self.min_hole_ratio = min_hole_ratio
        self.n_landmarks = n_landmarks
        self.field = field
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their square distances.
        y : array-like of shape (n_samples,), default=None
            Classes, for a `metric` that needs them.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If no scale has the Betti numbers.
        """
        n_needed = minimal_f_vector(self.betti)[0]
        betti = tuple(map(int, self.betti))
        n_neighbors = check_int(self.n_neighbors, "n_neighbors")
        max_trim = check_real(self.max_trim, "max_trim", at_least=0, below=1)
        min_size = check_int(self.min_cluster_size, "min_cluster_size")
        min_ratio = check_real(self.min_hole_ratio, "min_hole_ratio", at_least=1)
        field = check_field(self.field)
        n_landmarks = _LANDMARKS_BY_DEGREE.get(len(betti) - 1, _LANDMARKS_ABOVE)
        if not is_auto(self.n_landmarks):
            n_landmarks = check_int(self.n_landmarks, "n_landmarks")
        X = self._validate(X, reset=True, y=y)
        inverse = self._index_distinct_rows(X)
        first, index = self._first, self._index
        if len(first) < n_needed:
            raise ValueError(
                f"The Betti numbers {betti} need at least {n_needed} distinct rows; got "
                f"{len(first)} among {X.shape[0]} sample(s) of {self.n_features_in_} feature(s). "
                "Lower betti or add rows."
            )

        def search(space: NeighborIndex) -> Partition | None:
            with progress_bars(self.verbose):
                partitions = trimmed_partitions(space, betti[0], n_neighbors, max_trim, self.n_jobs)
            sizeable = [found for found in partitions if found.smallest >= min_size]
            if betti[1:] or sizeable:
                partitions = sizeable
            best, best_score = None, 0.0
            for found in sorted(partitions, key=lambda found: (-found.score, -len(found.rows))):
                # Holes can only narrow a range, so most partitions need no homology.
                if betti[1:] and found.score > best_score:
                    found = with_holes(
                        found, space, betti[1:], min_ratio, n_landmarks, field, self.n_jobs
                    )
                if found.score > best_score:
                    best, best_score = found, found.score
            return best

        def is_clear(found: Partition) -> bool:
            return found.smallest >= min_size and found.high > _CLEARLY_APART * found.low

        best, self._axes = search(index), None
        if not (best and is_clear(best)) and (axes := signal_axes(index, betti[0] + _SPARE_AXES)):
            projected = NeighborIndex(axes.project(index.X))
            if (found := search(projected)) and is_clear(found):
                best, index, self._axes = found, projected, axes
        if best is None:
            raise ValueError(_failure(betti, max_trim, min_size, min_ratio))

        labels = np.full(len(first), -1)
        labels[best.rows] = best.labels
        is_core = labels >= 0
        # From here on, rows are sought among those that were kept.
        self._index = index.subset(np.flatnonzero(is_core))
        if not self._axes:
            self._first = first[is_core]
        self._core_labels = labels[is_core]
        labels[~is_core] = self._nearest_labels(X[first[~is_core]])
        _, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
        numbers = np.argsort(np.lexsort((starts, -sizes)))
        self._core_labels = numbers[self._core_labels]
        self.labels_ = numbers[labels][inverse]
        self.core_sample_indices_ = np.flatnonzero(is_core[inverse])
        self.n_axes_ = self._axes.weights.shape[1] if self._axes else None
        self.trim_ = float(np.mean(~is_core))
        self.scale_range_ = (float(best.low), float(best.high))
        return self

    def fit_predict(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Find the clusters, and return the cluster of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their square distances.
        y : array-like of shape (n_samples,), default=None
            Classes, for a `metric` that needs them.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self.fit(X, y).labels_

    def predict(self, X: MatrixLike) -> Array:
        """Return the cluster of the nearest row that was kept.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Any rows, or their distances to the fitted rows.

        Returns
        -------
        ndarray of shape (n_queries,)
        """
        check_is_fitted(self, "labels_")
        return self._nearest_labels(self._validate(X, reset=False))

    def _nearest_labels(self, X: MatrixLike) -> Array:
        if self._axes:
            points = self._axes.project(self._queries(X))
            return self._core_labels[self._index.kneighbors(1, points, n_jobs=self.n_jobs)[1][:, 0]]
        return self._core_labels[self._neighbors(1, X)[1][:, 0]]


def _failure(betti: tuple[int, ...], max_trim: float, min_size: int, min_ratio: float) -> str:
    start = (
        f"No scale has the Betti numbers {betti}, with up to {max_trim:.0%} of the rows set aside"
    )
    if len(betti) == 1:
        return f"{start}: equal gaps close all at once. Ask for another number of clusters."
    return (
        f"{start}, in clusters of min_cluster_size={min_size} rows and with holes that last to "
        f"min_hole_ratio={min_ratio:g}. Ask infer_topology what the shape is, or pass "
        f"betti={betti[:1]} to fix the number of clusters alone."
    )
