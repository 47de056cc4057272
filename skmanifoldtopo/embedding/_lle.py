"""Locally linear embedding."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._linalg import smallest_eigenpairs
from .._utils import NEGLIGIBLE, Array, MatrixLike, check_real, row_blocks, thread_map, to_dense
from ..geometry import GeodesicMetric
from ..neighbors import csr_from_neighbors, pairwise_distances, takes_distances
from ._base import SpectralTransformer, refuse_missing


def _grams_of_points(queries: MatrixLike, points: MatrixLike, rows: Array, near: Array) -> Array:
    """Return the products of the offsets from each row to its neighbours, in any unit."""
    centres, ends = queries[rows], points[near.ravel()]
    if sparse.issparse(points):  # only the columns that these few rows use become dense
        centres = sparse.csr_array(centres)
        used = np.union1d(centres.indices, ends.indices)
        centres, ends = centres[:, used], ends[:, used]
    offsets = to_dense(ends).reshape(*near.shape, -1)
    offsets -= to_dense(centres)[:, None]
    offsets /= _units(offsets)
    return offsets @ offsets.transpose(0, 2, 1)


def _grams_of_distances(queries: Array, table: Array, rows: Array, near: Array) -> Array:
    radii = queries[rows[:, None], near][:, None]
    unit = _units(radii)
    squares, between = (radii / unit) ** 2, table[near[:, :, None], near[:, None]] / unit
    values, vectors = np.linalg.eigh((squares + squares.transpose(0, 2, 1) - between**2) / 2)
    # Distances that fit in no Euclidean space give negative eigenvalues, and so no least error.
    return vectors * np.maximum(values, 0)[:, None] @ vectors.transpose(0, 2, 1)


def _units(tables: Array) -> Array:
    """Return for each table a unit that keeps its squares within range."""
    return np.abs(tables).max(axis=(1, 2), keepdims=True, initial=np.finfo(float).tiny)


def _closed_groups(graph: sparse.csr_array) -> tuple[Array, Array]:
    """Return each row's strongly connected group, and which groups no edge leaves."""
    n_groups, groups = connected_components(graph, connection="strong")
    sources = np.repeat(groups, np.diff(graph.indptr))
    is_closed = np.ones(n_groups, dtype=bool)
    is_closed[sources[sources != groups[graph.indices]]] = False
    return groups, is_closed


def open_closed_groups(graph: sparse.csr_array) -> sparse.csr_array:
    """Add edges until each component has one group of rows that choose only each other.

    Each further one could move freely, and would take up a coordinate. Its rows get as
    neighbours the outside rows that chose them.
    """
    groups, is_closed = _closed_groups(graph)
    if is_closed.sum() == 1:
        return graph
    n_parts, parts = connected_components(graph, directed=False)
    while is_closed.sum() > n_parts:
        part_of_group = np.empty(len(is_closed), dtype=int)
        part_of_group[groups] = parts
        is_closed &= np.bincount(part_of_group[is_closed])[part_of_group] > 1
        edges = graph.tocoo()
        enters = is_closed[groups[edges.col]] & (groups[edges.row] != groups[edges.col])
        returns = (edges.data[enters], (edges.col[enters], edges.row[enters]))
        graph = graph + sparse.csr_array(returns, shape=graph.shape)
        groups, is_closed = _closed_groups(graph)
    return graph


def linear_modes(weights: sparse.csr_array, count: int) -> tuple[Array, Array]:
    """Return the least errors of reconstruction on a connected graph, and the vectors with them."""
    size = weights.shape[0]
    groups, is_closed = _closed_groups(weights)
    pin = np.argmax(np.bincount(weights.indices, minlength=size) * is_closed[groups])
    residual = sparse.eye_array(size, format="csr") - weights
    return smallest_eigenpairs(residual, np.ones(size), count, squared=True, pin=int(pin))


class LocallyLinearMap(SpectralTransformer):
    """Coordinates in which each row is the same mixture of its neighbours as in the data.

    This is locally linear embedding (Roweis and Saul, 2000), scaled as in
    :class:`sklearn.manifold.LocallyLinearEmbedding`. Repeated rows count once. If the graph falls
    apart, each component is embedded alone and they are set side by side on the first axis,
    largest first.

    Parameters
    ----------
    n_components : int or "auto", default=2
        Number of coordinates; "auto" is the rounded :class:`~skmanifoldtopo.IntrinsicDimension`.
    n_neighbors : int, default=10
        Neighbours of each row, not counting itself. It is lowered for smaller samples.
    reg : float, default=1e-3
        Ridge on the weights, relative to the squared distances to the neighbours.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Picks the neighbours, which are then weighed by their coordinates. Under "precomputed" they
        are weighed by the distances between them, which a sparse neighbour graph lacks.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`~skmanifoldtopo.NeighborGraph`.
    n_jobs : int, default=None
        Number of threads for the neighbours and their weights.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Coordinates of the fitted rows.
    reconstruction_error_ : float
        The squared error of the mixtures in the embedding, summed over components.
    n_components_ : int
        Number of coordinates.
    n_connected_components_ : int
        Number of components of the graph.
    component_labels_ : ndarray of shape (n_samples,)
        The component of each fitted row.
    recall_ : float
        Share of the true neighbours that were found; 1 if the search was exact.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldtopo import LocallyLinearMap
    >>> X, _ = make_swiss_roll(1000, random_state=0)
    >>> LocallyLinearMap().fit(X[:900]).transform(X[900:]).shape
    (100, 2)
    """

    _needs_all_distances = "the weights need the distances between a row's neighbours"

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 10,
        reg: float = 1e-3,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.reg = reg
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _lay_out(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        check_real(self.reg, "reg", at_least=NEGLIGIBLE)
        if takes_distances(self.metric):
            self._points = pairwise_distances(self._index.X, metric=self._metric)
        else:  # under a geodesic metric the index holds no coordinates
            is_geodesic = isinstance(self.metric, GeodesicMetric)
            self._points = X[self._first] if is_geodesic else self._index.X
        graph = csr_from_neighbors(np.isfinite(distances).astype(float), indices, len(indices))
        graph.eliminate_zeros()
        weights = self._weigh(self._points, open_closed_groups(graph))
        coordinates, errors = self._embed_components(weights, distances, linear_modes)
        self.reconstruction_error_ = float(errors.sum())
        return coordinates

    def _mixtures(self, X: MatrixLike, shares: sparse.csr_array) -> sparse.csr_array:
        if takes_distances(self.metric):
            X = pairwise_distances(self._queries(X), self._index.X, metric=self._metric)
        return self._weigh(X, shares)

    def _weigh(self, X: MatrixLike, graph: sparse.csr_array) -> sparse.csr_array:
        """Weigh each row's neighbours in ``graph`` so that their mean is as near it as can be."""
        refuse_missing(X, self)
        local_grams = _grams_of_distances if takes_distances(self.metric) else _grams_of_points
        weights, counts = np.empty(graph.nnz), np.diff(graph.indptr)

        def solve(rows: Array) -> None:
            count = counts[rows[0]]
            edges = graph.indptr[rows, None] + np.arange(count)
            grams = local_grams(X, self._points, rows, graph.indices[edges])
            traces = np.einsum("ijj->i", grams)
            grams += np.where(traces, self.reg * traces, 1.0)[:, None, None] * np.eye(count)
            found = np.linalg.solve(grams, np.ones((count, 1))[None])[:, :, 0]
            weights[edges] = found / found.sum(axis=1, keepdims=True)

        blocks, most = [], 32 if sparse.issparse(self._points) else 2**16 // X.shape[1] + 1
        for count in np.unique(counts).tolist():
            rows = np.flatnonzero(counts == count)
            blocks += [rows[part] for part in row_blocks(len(rows), 32 * count**2, max_rows=most)]
        thread_map(solve, blocks, n_jobs=self.n_jobs, description="Weights")
        return sparse.csr_array((weights, graph.indices, graph.indptr), shape=graph.shape)
