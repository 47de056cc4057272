"""The estimator of distances along the data."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
    MatrixLike,
    check_int,
    check_memory,
    check_option,
    check_real,
    encode_classes,
    is_auto,
    progress_bars,
)
from ..neighbors import EUCLIDEAN, Measured, NeighborTransformer, check_table_memory, resolve_metric
from ._chosen_rows import choose_rows
from ._flat_space import FlatSpace, PosteriorSpace
from ._graph_space import GraphSpace


class GeodesicMetric(NeighborTransformer):
    """Distances along the data, as shortest paths in a graph on the fitted rows.

    ``transform`` gives the distances from each query to the fitted rows, ready for any estimator
    that takes ``metric="precomputed"``. Put :class:`DistanceKernel` before one that takes a
    kernel. A query is joined to its fitted neighbours and never to another query; one that equals
    a fitted row gets that row's distances. Duplicates share a vertex, so they lie at distance 0 and
    do not use up each other's neighbours. ``fit`` builds the graph, and stores no table.

    Parameters
    ----------
    method : {"knn", "radius", "density", "posterior", "ambient"}, default="knn"
        "knn" joins two rows if either is among the other's ``n_neighbors`` nearest. "radius" joins
        them if their balls meet. "density" weighs the edges of "knn" by the integral of
        ``density ** density_power`` along them. "posterior" is the total variation between the
        class frequencies among two rows' nearest labelled rows along the graph; a fitted row does
        not see its own label. "ambient" is the raw metric, and ignores the graph's parameters.
    n_neighbors : int, default=10
        Neighbours of each row; lowered if there are too few rows. Under "posterior" also the fewest
        voters: beyond 100 labels a class there are more, so that the estimate converges.
    radius : float or "auto", default="auto"
        Radius of the balls under ``method="radius"``: edges are at most twice as long. "auto"
        gives 90% of the rows at least ``n_neighbors`` edges.
    bandwidth : float or "auto", default="auto"
        Standard deviation of the Gaussian density estimate. "auto" is the median distance to the
        last neighbour over the square root of the data's estimated dimension.
    density_power : float, default=-1.0
        Negative powers make paths keep to dense regions. +1 is the plain integral of the density,
        which favours empty space; raise ``n_neighbors`` to offer it edges there.
    edge_power : float, default=1.0
        Power of each edge's length. Above 1 this is a Fermat distance, which also keeps to dense
        regions and costs far less than "density".
    local_scaling : bool, default=False
        Divide each length by the geometric mean of its ends' mean neighbour distances, before the
        power is taken.
    disconnected : {"connect", "raise", "inf"}, default="connect"
        Bridge the graph's components by their shortest links, raise a ValueError, or leave them
        infinitely far apart. The same goes for a query with no row in reach.
    n_landmarks : int, default=None
        Measure to this many farthest-point landmarks only, in time and memory linear in the rows.
    output : {"distance", "neighbors", "radius"}, default="distance"
        A dense table, or a CSR matrix with each row sorted, from a search that stops early.
        "neighbors" keeps ``n_nearest + 1`` entries, as a fitted row is its own first neighbour.
        "radius" keeps the distances up to ``max_distance``.
    n_nearest : int, default=10
        Neighbours under ``output="neighbors"``.
    max_distance : float, default=None
        Longest distance under ``output="radius"``. None takes ``radius`` or, if that is "auto", the
        distance within which 90% of the fitted rows have ``n_nearest`` others.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`ManifoldThenClassify`.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The raw metric: any of scikit-learn's, or "precomputed" for a dense table or a sparse
        neighbour graph. "density" needs the Euclidean.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    graph_ : scipy.sparse.csr_array of shape (n_vertices, n_vertices) or None
        Edge weights between the distinct rows; None under "ambient".
    vertices_ : ndarray of shape (n_samples,)
        The vertex of each fitted row.
    n_components_ : int
        Components of the graph before any bridging.
    landmarks_ : ndarray of shape (n_landmarks,) or None
        Indices of the fitted rows that the output's columns stand for.
    radius_, bandwidth_, max_distance_ : float or None
        The values in use, where they apply.
    recall_ : float
        Share of the true neighbours found; 1 if the search was exact.
    n_samples_fit_, n_features_in_ : int
        Shape of the fitted data.

    Notes
    -----
    With every row labelled, a vote among at most ``n_neighbors`` geodesic neighbours equals the
    Euclidean vote under the default weights. Geodesics help when labels are few.

    Under "density" an edge's mean of ``density ** density_power`` is capped at 1e12 times the
    median edge's, so that bridges stay finite. If that median lies outside 1e-12 to 1e12, as it
    does in many dimensions, all weights are divided by it.

    References
    ----------
    .. [1] Tenenbaum, de Silva and Langford, "A global geometric framework for nonlinear
       dimensionality reduction", 2000.
    .. [2] Sajama and Orlitsky, "Estimating and computing density based distance metrics", 2005.

    Examples
    --------
    Opposite points of a circle are 2 apart in the plane, and about pi apart along it.

    >>> import numpy as np
    >>> from skmanifoldtopo import GeodesicMetric
    >>> angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    >>> circle = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> distances = GeodesicMetric(n_neighbors=2).fit_transform(circle)
    >>> print(distances[0, 30].round(3))
    3.14
    """

    _min_samples = 1

    def __init__(
        self,
        method: str = "knn",
        *,
        n_neighbors: int = 10,
        radius: float | str = "auto",
        bandwidth: float | str = "auto",
        density_power: float = -1.0,
        edge_power: float = 1.0,
        local_scaling: bool = False,
        disconnected: str = "connect",
        n_landmarks: int | None = None,
        output: str = "distance",
        n_nearest: int = 10,
        max_distance: float | None = None,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.method = method
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.bandwidth = bandwidth
        self.density_power = density_power
        self.edge_power = edge_power
        self.local_scaling = local_scaling
        self.disconnected = disconnected
        self.n_landmarks = n_landmarks
        self.output = output
        self.n_nearest = n_nearest
        self.max_distance = max_distance
        self.unlabeled = unlabeled
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, X: MatrixLike, y: MatrixLike, *, for_table: bool = False) -> None:
        X = self._validate(X, reset=True, y=y)
        self._check_parameters()
        if for_table:  # refused before the graph is built
            check_table_memory(X.shape[0], X.shape[0])
        self.n_samples_fit_ = X.shape[0]
        self.vertices_ = self._index_distinct_rows(X)
        self.graph_ = self.radius_ = self.bandwidth_ = None
        self.n_components_ = 1
        self._space: FlatSpace | GraphSpace
        if self.method == "ambient":
            self._space = FlatSpace(self._index.X, self._metric)
        else:
            class_counts = self._count_classes(y) if self.method == "posterior" else None
            rule = SimpleNamespace(**self.get_params(deep=False))
            space = GraphSpace(self._index, np.bincount(self.vertices_), rule, self.n_jobs)
            self.graph_, self.n_components_ = space.graph, space.n_components
            self.radius_, self.bandwidth_ = space.radius, space.bandwidth
            self._space = (
                space if class_counts is None else PosteriorSpace(space, class_counts, self.n_jobs)
            )
        self.landmarks_ = self._choose_landmarks()
        self._n_features_out = len(self._columns())
        self.max_distance_ = self._choose_max_distance() if self.output == "radius" else None

    @property
    def _needs_all_distances(self) -> str | None:  # type: ignore[override]
        return 'method="ambient" gives the raw distances' if self.method == "ambient" else None

    def _check_parameters(self) -> None:
        check_option(self.method, "method", ("knn", "radius", "density", "posterior", "ambient"))
        check_option(self.disconnected, "disconnected", ("connect", "raise", "inf"))
        check_option(self.output, "output", ("distance", "neighbors", "radius"))
        check_option(self.local_scaling, "local_scaling", (False, True))
        check_int(self.n_nearest, "n_nearest")
        if self.method == "density" and self._metric not in EUCLIDEAN:
            raise ValueError(
                f'method="density" needs Euclidean coordinates; got metric={self.metric!r}. '
                "An edge_power above 1 also follows the density, under any metric."
            )
        check_int(self.n_neighbors, "n_neighbors")
        check_real(self.density_power, "density_power")
        check_real(self.edge_power, "edge_power", above=0)
        for name, value in [("radius", self.radius), ("bandwidth", self.bandwidth)]:
            if not is_auto(value):
                check_real(value, f'{name}, unless "auto",', above=0)

    def _count_classes(self, y: MatrixLike) -> sparse.csr_array:
        labeled, classes, codes = encode_classes(y, self.unlabeled)
        check_consistent_length(self.vertices_, labeled)
        shape = len(self._first), len(classes)
        check_memory(
            24.0 * shape[0] * shape[1],
            f"The posterior of {len(classes):,} classes at {shape[0]:,} rows",
            'Use method="knn", above all if y is no set of classes',
        )
        return sparse.csr_array((np.ones(len(codes)), (self.vertices_[labeled], codes)), shape)

    def _choose_landmarks(self) -> Array | None:
        if self.n_landmarks is None:
            return None
        if check_int(self.n_landmarks, "n_landmarks") >= self.n_samples_fit_:
            return np.arange(self.n_samples_fit_)
        return self._first[self._space.landmarks(self.n_landmarks)]

    def _choose_max_distance(self) -> float:
        if self.max_distance is not None:
            return check_real(self.max_distance, "max_distance", at_least=0, allow_inf=True)
        if not is_auto(self.radius):
            return float(self.radius)
        points, columns = self._space.points, np.unique(self._columns())
        near = self._space.nearest(points, columns, self.n_nearest + 1, np.inf, self.n_jobs)
        return float(np.quantile(near.max(axis=1).toarray(), 0.9))

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Return the distances from each query to the fitted rows, or to the landmarks.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Rows, or their raw distances to the fitted rows under ``metric="precomputed"``.

        Returns
        -------
        distances : {ndarray, CSR matrix} of shape (n_queries, n_samples_fit or n_landmarks)
            In the form that ``output`` names.
        """
        return self._output(self._place(X))

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> MatrixLike:
        """Fit, and return the fitted rows' distances; the square table is exactly symmetric.

        Parameters
        ----------
        X, y : array-like
            As in :meth:`fit`.

        Returns
        -------
        distances : {ndarray, CSR matrix} of shape (n_samples, n_samples or n_landmarks)
            In the form that ``output`` names.
        """
        with progress_bars(self.verbose):
            self._fit(X, y, for_table=self.output == "distance" and self.n_landmarks is None)
        return self._output(self._sources(None))

    def pairwise(self, X: MatrixLike = None, to: MatrixLike = None) -> Array:
        """Return the distances to chosen fitted rows, computing no others.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), default=None
            The queries; None stands for the fitted rows.
        to : array-like of int or bool, default=None
            Indices or a mask of fitted rows; None stands for the columns of ``transform``.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_chosen)
            Dense, whatever ``output`` is.
        """
        return self._table(self._sources(X), to)

    def kneighbors(
        self, X: MatrixLike = None, n_neighbors: int | None = None, *, among: MatrixLike = None
    ) -> tuple[Array, Array]:
        """Find each query's nearest fitted rows, by a search that stops early.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), default=None
            The queries; None stands for the fitted rows, each of which then finds itself.
        n_neighbors : int, default=None
            How many to find; None takes ``n_nearest``.
        among : array-like of int or bool, default=None
            Indices or a mask of the fitted rows to choose from; None stands for all.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Nearest first, and ``inf`` where too few rows can be reached.
        indices : ndarray of shape (n_queries, n_neighbors)
            Indices into the fitted rows; where the distance is ``inf`` they mean nothing.
        """
        sources = self._sources(X)
        rows = choose_rows(among, self.n_samples_fit_)
        n_neighbors = self.n_nearest if n_neighbors is None else n_neighbors
        n_neighbors = check_int(n_neighbors, "n_neighbors", at_most=len(rows))
        found = self._space.nearest(sources, self.vertices_[rows], n_neighbors, np.inf, self.n_jobs)
        is_found = np.arange(n_neighbors) < np.diff(found.indptr)[:, None]
        distances, indices = np.full(is_found.shape, np.inf), np.full(is_found.shape, rows[0])
        distances[is_found], indices[is_found] = found.data, rows[found.indices]
        return distances, indices

    def radius_neighbors(self, X: MatrixLike = None, *, radius: float) -> MatrixLike:
        """Find the fitted rows within a distance of each query, by a search that stops early.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), default=None
            The queries; None stands for the fitted rows, each of which then finds itself.
        radius : float
            The longest distance along the data.

        Returns
        -------
        distances : CSR array of shape (n_queries, n_samples_fit)
            Each row nearest first, with distances of 0 stored.
        """
        sources = self._sources(X)
        radius = check_real(radius, "radius", at_least=0, allow_inf=True)
        return self._space.nearest(sources, self.vertices_, None, radius, self.n_jobs)

    def _sources(self, X: MatrixLike) -> Any:
        check_is_fitted(self, "max_distance_")
        return self._space.points[self.vertices_] if X is None else self._place(X)

    def _place(self, X: MatrixLike) -> Any:
        check_is_fitted(self, "max_distance_")
        return self._space.place(self._queries(self._validate(X, reset=False)), self.n_jobs)

    def _measure(self, X: MatrixLike, y: MatrixLike, n_jobs: int | None) -> Measured:
        """Serve as another estimator's ``metric``, through a clone that is fitted to its rows."""
        if self.method == "ambient":
            return resolve_metric(X, self.metric, self.metric_params, y=y, n_jobs=n_jobs)
        own = clone(self).set_params(
            n_landmarks=None, output="distance", n_jobs=self.n_jobs or n_jobs
        )
        space = own.fit(X, y)._space
        metric = space if isinstance(space, GraphSpace) else space.metric
        return Measured(own._sources(None), metric, own._place)

    def _columns(self, chosen: MatrixLike = None) -> Array:
        """Return the vertices of the chosen fitted rows, by default those of the output."""
        chosen = self.landmarks_ if chosen is None else chosen
        if chosen is None:
            return self.vertices_
        return self.vertices_[choose_rows(chosen, self.n_samples_fit_)]

    def _table(self, sources: Any, chosen: MatrixLike = None) -> Array:
        with progress_bars(self.verbose):
            return self._space.table(sources, self._columns(chosen), self.n_jobs)

    def _output(self, sources: Any) -> MatrixLike:
        if self.output == "distance":
            return self._table(sources)
        n_nearest = self.n_nearest + 1 if self.output == "neighbors" else None
        limit = np.inf if self.max_distance_ is None else self.max_distance_
        return sparse.csr_matrix(
            self._space.nearest(sources, self._columns(), n_nearest, limit, self.n_jobs)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method == "posterior"
        return tags
