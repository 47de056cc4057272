"""The estimator of intrinsic dimension."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils import (
    COINCIDENT,
    TIE,
    Array,
    MatrixLike,
    check_int,
    check_option,
    check_real,
    row_blocks,
    warn_of,
)
from ..neighbors import NeighborTransformer, group_twins, refuse_graph
from . import _dimension_estimates as estimates

_METHODS = ("mle", "twonn", "packing", "growth", "quantization", "covariance")
_N_SHELL_NEIGHBORS = 20  # enough for three shells of a square grid and two of a cubic one
_N_PROBES = 128  # rows enough to tell whether there are shells
_N_LATTICE_NEIGHBORS = 80
_N_PACKING_NEIGHBORS = 50
_N_POOLED = 100  # packings and codebooks are coarse, so their local estimates need many rows


class IntrinsicDimension(NeighborTransformer):
    """Estimate how many degrees of freedom the data has, overall and near each row.

    Repeated rows count once. The cost is that of one neighbour search.

    Parameters
    ----------
    method : str, default="mle"
        One of:

        - "mle": maximum likelihood from neighbour distances (Levina and Bickel, 2004).
        - "twonn": the ratio of the two nearest distances (Facco et al., 2017).
        - "packing": how packing numbers fall with the radius (Kegl, 2002).
        - "growth": how neighbour counts grow with it (Brand, 2002).
        - "quantization": how the held-out error of k-means falls with k (Raginsky and
          Lazebnik, 2005).
        - "covariance": the mean number of local principal axes that hold `variance_share`.
    n_neighbors : int, default=20
        Size of the neighbourhoods of "mle" and "covariance", and of local "twonn" estimates.
        It is lowered for smaller samples.
    average : {"harmonic", "mean"}, default="harmonic"
        How "mle" combines its local estimates. The harmonic mean (MacKay and Ghahramani, 2005)
        is the less biased.
    variance_share : float, default=0.95
        The share of the local variance that "covariance" accounts for.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table or a sparse neighbour graph.
        "quantization" and "covariance" are Euclidean. A graph that stores fewer than
        `n_neighbors` lowers it; "packing" needs 50.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    n_jobs : int, default=None
        Number of threads for the neighbour search.
    verbose : int, default=0
        Show a progress bar.
    random_state : int, RandomState or None, default=0
        Seeds "packing" and "quantization".

    Attributes
    ----------
    dimension_ : float
        The overall estimate; 0 if all rows are equal.
    evenly_spaced_ : bool
        Whether "mle", "twonn" or "growth" met a grid or even steps, for which their model of
        random sampling fails. They then use the moments of a Gaussian instead.
    recall_ : float
        Share of the true neighbours found; 1 if the search was exact.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldtopo import IntrinsicDimension
    >>> X, _ = make_swiss_roll(1000, random_state=0)
    >>> model = IntrinsicDimension().fit(X)
    >>> round(model.dimension_)
    2
    >>> model.transform(X[:5]).shape
    (5, 1)
    """

    def __init__(
        self,
        method: str = "mle",
        *,
        n_neighbors: int = 20,
        average: str = "harmonic",
        variance_share: float = 0.95,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.n_neighbors = n_neighbors
        self.average = average
        self.variance_share = variance_share
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit_transform(self, X: MatrixLike, y: Any = None) -> Array:
        """Estimate the overall dimension, and return that near each row.

        Parameters
        ----------
        X, y : array-like
            As in :meth:`fit`.

        Returns
        -------
        dimensions : ndarray of shape (n_samples, 1)
            As from `transform`.
        """
        inverse, distances, indices = self._fit(X, y)
        most = len(distances) - 1
        has_searched = self.method in ("mle", "growth", "covariance") and not self.evenly_spaced_
        if has_searched and most == inverse.max() >= 3:
            return np.minimum(self._from_neighbors(distances, indices), most)[inverse, None]
        return self.transform(X)

    def _fit(self, X: MatrixLike, y: Any) -> tuple[Array, Array, Array]:
        """Return each row's position among the distinct rows, and the neighbours of those."""
        check_option(self.method, "method", _METHODS)
        check_option(self.average, "average", ("harmonic", "mean"))
        check_int(self.n_neighbors, "n_neighbors", at_least=2)
        check_real(self.variance_share, "variance_share", above=0, below=1)
        if self.method in ("quantization", "covariance") and self.metric != "euclidean":
            raise ValueError(
                f"method={self.method!r} works on Euclidean coordinates; got metric="
                f'{self.metric!r}. Use "mle", "twonn", "packing" or "growth".'
            )
        rng = check_random_state(self.random_state)
        self._keeps_float32 = self.method not in ("quantization", "covariance")
        inverse = self._index_distinct_rows(self._validate(X, reset=True, y=y))
        if self._index.lists_edges and len(self._first) > 3:
            self._check_graph()
        self._n_features_out, self.evenly_spaced_ = 1, False
        distances, indices = self._search_without_twins()
        most = len(self._first) - 1  # n points span at most n - 1 dimensions
        if most < 3:
            dimension = 1.0
        elif self.method == "covariance":
            dimension = self._from_neighbors(distances, indices).mean()
        elif self.method == "quantization":
            self._shares = estimates.quantization_shares(
                self._index.X, _rigid_order(distances), rng
            )
            dimension = float(estimates.quantization_dimensions(self._shares.sum(axis=0)))
        elif self.method == "packing":
            self._radii = estimates.packing_radii(distances)
            graph = self._index.radius_neighbors(self._radii[1], n_jobs=self.n_jobs)
            order = _rigid_order(distances)
            self._shares = estimates.packing_shares(graph, self._radii, order, rng)
            dimension = float(estimates.packing_dimensions(self._shares.sum(axis=0), self._radii))
        else:
            dimension = self._fit_distances(distances)
        self.dimension_ = float(min(dimension, most))
        return inverse, distances, indices

    def _check_graph(self) -> None:
        graph, stored = self._index.X, self._index.max_neighbors
        needed = _n_packing_neighbors(len(self._first)) if self.method == "packing" else 2
        if stored < needed:
            reason = f"method={self.method!r} needs {needed} neighbours a row, not {stored}"
            refuse_graph(graph, self._metric, reason)
        if (graph.data == 1).all():
            raise ValueError(
                "Every stored distance is 1, as in a graph of connectivity, which says nothing of "
                'the dimension. Build the graph with mode="distance".'
            )

    def _search_without_twins(self) -> tuple[Array, Array]:
        """Find the neighbours that the method needs, merging rows that differ by rounding only."""
        while True:
            n_rows = len(self._first)
            self._ranks = estimates.growth_ranks(min(n_rows, 2 * self._index.max_neighbors))
            counts = {
                "twonn": 2 if n_rows > _N_PROBES or self._index.lists_edges else _N_SHELL_NEIGHBORS,
                "quantization": 2,
                "growth": self._ranks[-1],
                "packing": _n_packing_neighbors(n_rows),
            }
            distances, indices = self._neighbors(counts.get(self.method, self.n_neighbors))
            if n_rows == 1:
                return distances, indices
            rows, ranks = np.nonzero(distances <= TIE * np.median(distances[:, -1]))
            if not len(rows):
                return distances, indices
            later = np.maximum(rows, indices[rows, ranks])
            twin = np.arange(n_rows)
            np.minimum.at(twin, later, np.minimum(rows, indices[rows, ranks]))
            kept, merged = group_twins(twin)
            self._first, self._index = self._first[kept], self._index.subset(kept)
            self._inverse = merged[self._inverse]

    def _fit_distances(self, distances: Array) -> float:
        n_rows = len(distances)
        most = min(max(n_rows // 3, 4), n_rows - 1)
        if self._index.lists_edges:
            most = min(most, self._index.max_neighbors)
        count = min(_N_SHELL_NEIGHBORS, most)
        shells = (
            distances[:, :count] if distances.shape[1] >= count else self._probe(count, _N_PROBES)
        )
        if estimates.is_evenly_spaced(shells):
            self.evenly_spaced_, self._n_lattice_neighbors = True, min(_N_LATTICE_NEIGHBORS, most)
            shells = self._probe(self._n_lattice_neighbors, 2000)
            return float(np.median(estimates.local_lattice_dimensions(shells)))
        n_tied = np.count_nonzero(distances[:, 0] == distances[:, 1])
        if self._metric == "precomputed" and n_tied > max(n_rows / 3, 20):
            warn_of(
                f"{n_tied} of {n_rows} rows have two nearest neighbours at the same distance, "
                "which biases the dimension. If the table was rounded, keep more digits."
            )
        if self.method == "growth":
            return estimates.growth_dimension(distances, self._ranks)
        if self.method == "twonn":
            self._log_ratios = np.log(distances[:, 1] / distances[:, 0])
            return estimates.twonn_dimension(self._log_ratios)
        local = estimates.local_likelihood_dimensions(distances)
        with np.errstate(divide="ignore"):
            return float(local.mean() if self.average == "mean" else 1 / np.mean(1 / local))

    def _probe(self, count: int, n_probes: int) -> Array:
        """Return the neighbour distances of a sample of the fitted rows."""
        rows = np.random.default_rng(0).permutation(len(self._first))[:n_probes]
        if self._index.lists_edges:
            return self._neighbors(count)[0][rows]
        return self._index.kneighbors(count + 1, self._index.X[rows])[0][:, 1:]

    def transform(self, X: MatrixLike) -> Array:
        """Estimate the dimension near each row, from its neighbours among the fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Points, or their distances to the fitted rows. A fitted row is not its own neighbour.

        Returns
        -------
        dimensions : ndarray of shape (n_queries, 1)
            Local estimates, which are far noisier than `dimension_`.
        """
        X = self._validate(X, reset=False)
        most = len(self._first) - 1
        dimensions = np.full((X.shape[0], 1), self.dimension_)
        if most >= 3:
            for block in row_blocks(X.shape[0], 128 * max(_N_POOLED, self.n_neighbors)):
                dimensions[block, 0] = np.minimum(self._local_dimensions(X[block]), most)
        return dimensions

    def _local_dimensions(self, X: MatrixLike) -> Array:
        if self.evenly_spaced_:
            distances, _ = self._distances_to_others(self._n_lattice_neighbors, X)
            return estimates.local_lattice_dimensions(distances)
        if self.method in ("packing", "quantization"):
            count = max(_N_POOLED, len(self._first) // 32 * (self.method == "quantization"))
            totals = self._shares[self._neighbors(min(count, 1000), X)[1]].sum(axis=1)
            if self.method == "packing":
                return estimates.packing_dimensions(totals, self._radii)
            return estimates.quantization_dimensions(totals)
        count = self._ranks[-1] if self.method == "growth" else self.n_neighbors
        return self._from_neighbors(*self._distances_to_others(count, X))

    def _from_neighbors(self, distances: Array, indices: Array) -> Array:
        if self.method == "growth":
            return estimates.local_growth_dimensions(distances, self._ranks)
        if self.method == "twonn":
            return estimates.local_twonn_dimensions(self._log_ratios, indices)
        if self.method == "covariance":
            return estimates.local_covariance_dimensions(
                self._index.X, indices, self.variance_share
            )
        return estimates.local_likelihood_dimensions(distances)

    def _distances_to_others(self, count: int, X: MatrixLike) -> tuple[Array, Array]:
        """Return neighbours, leaving out the fitted row that a query coincides with."""
        distances, indices = self._neighbors(count + 1, X)
        is_fitted = distances[:, :1] <= COINCIDENT * distances[:, 1:2]
        return (
            np.where(is_fitted, distances[:, 1:], distances[:, :-1]),
            np.where(is_fitted, indices[:, 1:], indices[:, :-1]),
        )


def _n_packing_neighbors(n_rows: int) -> int:
    return min(max(n_rows // 4, 2), _N_PACKING_NEIGHBORS)


def _rigid_order(distances: Array) -> Array:
    """Order rows in a way that moving, turning, scaling or shuffling them does not change."""
    return np.argsort((distances / distances.max()).sum(axis=1), kind="stable")
