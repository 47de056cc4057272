"""From points to the values at which a Rips filtration's vertices and edges arrive."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

from ..._utils import (
    TIE,
    Array,
    MatrixLike,
    check_distances,
    check_memory,
    check_zero_diagonal,
    row_blocks,
)
from ...geometry import GeodesicMetric
from ...neighbors import (
    EUCLIDEAN,
    NeighborIndex,
    PathMetric,
    farthest_points,
    pairwise_distances,
    resolve_metric,
    symmetric_graph,
    take_rows,
)
from .._options import Options
from ._driver import REMEDY
from ._small import SMALL
from ._spectral import SPECTRAL_METRICS, spectral_distances

_DISTANCE_ERROR = 1e-13  # bounds the share by which computed distances break exact ties
_BYTES_PER_TABLE_ENTRY = 24.0  # the distance, its rank, and half an edge while it is sorted
_BYTES_PER_LISTED_EDGE = 200.0
_LEAST_BIRTH = 2e-3  # of the mean entry; a zero distance from float32 products stays below it
LEAST_TABLE_DENSITY = 0.05  # with fewer of the pairs joined, a list of edges is faster
_TRUE_METRICS = (*EUCLIDEAN, "cityblock", "l1", "manhattan", "chebyshev", "hamming", "jaccard")
SQUARED_METRICS = ("sqeuclidean", "cosine", "correlation")


class Arrivals(NamedTuple):
    """What the sweep takes, and how it relates to the user's rows."""

    distances: MatrixLike  # a symmetric table, or a symmetric CSR array of edges
    births: Array
    rounding: float  # the relative length of bars that are mere rounding
    landmarks: Array | None
    error_bound: float


def check_table_size(n_points: int) -> None:
    """Refuse a sweep over all pairs that passes the memory limit."""
    what = f"Rips persistence of {n_points:,} points"
    check_memory(_BYTES_PER_TABLE_ENTRY * n_points**2, what, REMEDY)


def rips_arrivals(X: MatrixLike, options: Options) -> Arrivals:
    """Return when the vertices and edges of checked points or distances arrive."""
    metric, max_scale, n_jobs = options.metric, options.max_scale, options.n_jobs
    n_landmarks, dtm_neighbors = options.n_landmarks, options.dtm_neighbors
    if n_landmarks is None and isinstance(metric, GeodesicMetric):
        n_landmarks = metric.n_landmarks
    if n_landmarks is not None and n_landmarks >= X.shape[0]:
        n_landmarks = None
    # Before any graph is built. A small table is checked once, when it is made.
    if n_landmarks is not None or (max_scale == np.inf and X.shape[0] > SMALL):
        lists_edges = metric == "precomputed" and sparse.issparse(X)
        check_table_size(0 if lists_edges else n_landmarks or X.shape[0])
    if isinstance(metric, str) and metric in SPECTRAL_METRICS:
        X, metric = spectral_distances(X, metric, options.metric_params, n_jobs), "precomputed"
    elif metric != "precomputed":  # whose table was checked, and may hold inf
        X, metric, _ = resolve_metric(X, metric, options.metric_params, n_jobs=n_jobs)
    space = _Space(X, metric, n_jobs)
    landmarks, slack = None, 0.0
    if n_landmarks is None:
        distances = _distances_up_to(space, X.shape[0], max_scale)
    else:
        landmarks, distances, slack = space.landmarks(n_landmarks)
    if dtm_neighbors is None:
        births, rounding = np.zeros(distances.shape[0]), _DISTANCE_ERROR * (metric != "precomputed")
        return Arrivals(distances, births, rounding, landmarks, 2 * slack)
    nearest = space.nearest(min(dtm_neighbors, X.shape[0]), landmarks)
    # hypot, because squares overflow or vanish in extreme units
    weights = np.hypot.reduce(nearest, axis=1) / np.sqrt(nearest.shape[1])
    if not np.isfinite(weights).all():
        raise ValueError(
            f"Some rows reach fewer than dtm_neighbors={dtm_neighbors} rows at a finite distance. "
            "Lower dtm_neighbors."
        )
    distances = _weighted(distances, weights)
    return Arrivals(distances, 2 * weights, _DISTANCE_ERROR, landmarks, 4 * slack)


def holds_births(X: MatrixLike) -> bool:
    """Tell whether a diagonal is more than rounding, and no later than the edges at each point.

    That of a kernel or of similarities is the largest in its row, so it does not pass.
    """
    births = X.diagonal()
    if X.shape[0] != X.shape[1] or not births.any() or not np.isfinite(births).all():
        return False
    if sparse.issparse(X):
        edges = X.tocoo()
        values, latest = edges.data, np.maximum(births[edges.row], births[edges.col])
    else:
        values, latest = X, np.maximum.outer(births, births)
    size = np.abs(values[np.isfinite(values)]).mean()
    return bool(
        np.abs(births).max() > _LEAST_BIRTH * size and (values >= latest - TIE * size).all()
    )


def arrivals_with_births(X: MatrixLike, options: Options) -> tuple[Arrivals, float]:
    """Return the arrivals of a table with births, counted from an origin that none precedes."""
    if options.n_landmarks is not None or options.dtm_neighbors is not None:
        raise ValueError(
            "With births on its diagonal, X holds no distances for n_landmarks or dtm_neighbors "
            "to use. Leave them at None, or zero the diagonal."
        )
    origin = min(X.diagonal().min(), 0.0)
    births = X.diagonal() - origin
    if sparse.issparse(X):
        edges = X.tocoo()
        _check_list_size(edges.nnz / 2)
        edges.data = np.maximum(
            edges.data - origin, np.maximum(births[edges.row], births[edges.col])
        )
        return Arrivals(_as_graph(edges), births, 0.0, None, 0.0), origin
    table = np.maximum(X - origin, np.maximum.outer(births, births))
    np.fill_diagonal(table, 0)
    return Arrivals(check_distances(table), births, 0.0, None, 0.0), origin


def _distances_up_to(space: "_Space", n: int, max_scale: float) -> Any:
    """Return a table, or a list of edges if few pairs lie within ``max_scale``."""
    if space.lists_edges:
        return _from_listed_edges(space.X)
    if max_scale < np.inf and n > 1000:
        density = np.mean(space.rows(np.linspace(0, n - 1, 16).astype(int)) <= max_scale)
        if density < LEAST_TABLE_DENSITY or (n > 10_000 and density < 4 * LEAST_TABLE_DENSITY):
            _check_list_size(density * n * n / 2)
            index = NeighborIndex(space.X, space.metric)
            return _as_graph(index.radius_neighbors(max_scale, n_jobs=space.n_jobs))
    check_table_size(n)
    return space.table()


def _check_list_size(n_edges: float) -> None:
    what = f"Rips persistence on about {n_edges:,.0f} edges"
    check_memory(_BYTES_PER_LISTED_EDGE * n_edges, what, REMEDY)


def _as_graph(edges: MatrixLike) -> sparse.csr_array:
    edges = edges.tocoo()
    return symmetric_graph(edges.row, edges.col, edges.data, edges.shape[0])


def _from_listed_edges(edges: MatrixLike) -> MatrixLike:
    """Return sparse distances as a symmetric graph, or as a table if they fill half of one."""
    check_zero_diagonal(edges)
    _check_list_size(edges.nnz / 2)
    graph, n = _as_graph(edges), edges.shape[0]
    if graph.nnz < n * n / 2:
        return graph
    table = graph.toarray()
    return table if _has_lost_its_zeros(table) else edge_table(graph)


def edge_table(graph: sparse.csr_array) -> Array:
    """Return the table of a symmetric graph's lengths, with ``inf`` where it has no edge."""
    table = np.full(graph.shape, np.inf)
    table[np.repeat(np.arange(len(table)), np.diff(graph.indptr)), graph.indices] = graph.data
    np.fill_diagonal(table, 0)
    return table


def _has_lost_its_zeros(table: Array) -> bool:
    """Tell whether the gaps are the distances between duplicates, dropped by a sparse format.

    That is so if every gap lies between equal rows, and some pair of those shares a neighbour so
    near that no threshold can have cut them apart.
    """
    twins = np.argmax(table == 0, axis=1)
    copies = np.flatnonzero(twins != np.arange(len(table)))
    if len(table) - len(copies) < 4 or not np.array_equal(table[copies], table[twins[copies]]):
        return False
    rows = table[copies]
    return bool(2 * rows.min(where=rows > 0, initial=np.inf) < table.max())


def _weighted(distances: MatrixLike, weights: Array) -> MatrixLike:
    """Return the scales at which balls meet if each starts late, by twice its weight."""

    def meeting(lengths: Array, first: Array, second: Array) -> Array:
        return np.maximum(lengths + (first + second), 2 * np.maximum(first, second))

    if sparse.issparse(distances):
        edges = distances.tocoo()
        values = meeting(edges.data, weights[edges.row], weights[edges.col])
        return sparse.csr_array((values, distances.indices, distances.indptr), distances.shape)
    table = np.empty_like(distances)
    for start in range(0, len(table), 256):
        rows = slice(start, start + 256)
        table[rows] = meeting(distances[rows], weights[rows, None], weights)
    np.fill_diagonal(table, 0)
    return table


class _Space:
    """Distances between rows under a resolved metric."""

    def __init__(self, X: MatrixLike, metric: Any, n_jobs: int | None) -> None:
        self.X, self.metric, self.n_jobs = X, metric, n_jobs
        self.lists_edges = metric == "precomputed" and sparse.issparse(X)

    def table(self) -> Array:
        X = self.X
        # For the neighbourhood of each row of a table, setting up blocks would outlast the sweep.
        if self.metric == "euclidean" and isinstance(X, np.ndarray) and len(X) * X.size < 2**20:
            table = cdist(X, X) if X.shape[1] < 100 else squareform(pdist(X))
            if 1e-100 < table.max() < 1e100:  # no square overflowed or vanished
                return table
        return pairwise_distances(X, metric=self.metric, n_jobs=self.n_jobs)

    def rows(self, rows: Any) -> Array:
        return pairwise_distances(self.X[rows], self.X, metric=self.metric, n_jobs=self.n_jobs)

    def nearest(self, count: int, rows: Array | None) -> Array:
        """Return the distances from some rows to their nearest, counting the row itself."""
        if self.X.shape[0] <= SMALL and not self.lists_edges:
            table = self.table() if rows is None else self.table()[rows]
            return np.sort(table, axis=1)[:, :count]
        index = NeighborIndex(self.X, self.metric)
        if rows is not None:
            return index.kneighbors(count, self.X[rows], n_jobs=self.n_jobs)[0]
        return np.pad(index.kneighbors(count - 1, n_jobs=self.n_jobs)[0], ((0, 0), (1, 0)))

    def landmarks(self, count: int) -> tuple[Array, Array, float]:
        """Return landmarks, their table, and how far a distance moves if one end goes to its own.

        By the triangle inequality that is the cover radius. Without it, it has to be measured.
        """
        landmarks, radii = farthest_points(self.X, count, metric=self.metric)
        is_true = self.metric in _TRUE_METRICS or isinstance(self.metric, PathMetric)
        if is_true or self.metric in SQUARED_METRICS:
            chosen = take_rows(self.X, landmarks, self.metric)
            table = _Space(chosen, self.metric, self.n_jobs).table()
            if is_true:
                return landmarks, table, float(radii[-1])
            root = np.sqrt(radii[-1])
            return landmarks, table, float(2 * root * (np.sqrt(table.max()) + 2 * root))
        n, to_all, slack = self.X.shape[0], self.rows(landmarks), 0.0
        for block in row_blocks(n, 32 * n, max_rows=256):
            own, stand_in = self.rows(block), to_all[to_all[:, block].argmin(axis=0)]
            differs = own != stand_in
            slack = max(slack, np.abs(own[differs] - stand_in[differs]).max(initial=0))
        table = np.maximum(to_all[:, landmarks], to_all[:, landmarks].T, order="C")
        np.fill_diagonal(table, 0)
        return landmarks, table, float(slack)
