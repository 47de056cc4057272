"""Locally linear embedding."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._linalg import smallest_eigenpairs
from .._utils import Array, MatrixLike, check_real, kernel, row_blocks, thread_map, to_dense
from ..graph import extension_weights, local_scales
from ..neighbors import csr_from_neighbors
from ._base import SpectralTransformer, refuse_precomputed


def reconstruction_weights(
    queries: MatrixLike, points: MatrixLike, graph: sparse.csr_array, reg: float, n_jobs: int | None
) -> sparse.csr_array:
    """Weigh each query's neighbours in ``graph`` so that their mean is as near it as possible."""
    starts, neighbors = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    weights = np.empty(len(neighbors))
    is_sparse = sparse.issparse(points)

    def solve(rows: slice) -> None:
        edges = slice(starts[rows.start], starts[rows.stop])
        block, sources, columns = queries[rows], points, neighbors[edges]
        if is_sparse:  # only the columns that these few rows use become dense
            block, sources = sparse.csr_array(block), points[columns]
            used = np.union1d(block.indices, sources.indices)
            block, sources, columns = block[:, used], sources[:, used], np.arange(len(columns))
        block, sources = (np.ascontiguousarray(to_dense(part)) for part in (block, sources))
        block_starts = starts[rows.start : rows.stop + 1] - edges.start
        _solve_weights(block, sources, block_starts, columns, reg, weights[edges])

    blocks = row_blocks(graph.shape[0], 8 * points.shape[1], max_rows=32 if is_sparse else 2048)
    thread_map(solve, blocks, n_jobs=n_jobs)
    return sparse.csr_array((weights, neighbors, starts), shape=graph.shape)


@kernel(fastmath={"reassoc", "contract"})
def _solve_weights(
    queries: Array, points: Array, starts: Array, neighbors: Array, reg: float, weights: Array
) -> None:
    most = 0
    for row in range(len(queries)):
        most = max(most, starts[row + 1] - starts[row])
    offsets, gram = np.empty((most, points.shape[1])), np.empty((most, most))
    for row in range(len(queries)):
        start, count = starts[row], starts[row + 1] - starts[row]
        for i in range(count):
            neighbor = neighbors[start + i]
            for axis in range(points.shape[1]):
                offsets[i, axis] = points[neighbor, axis] - queries[row, axis]
        trace = _fill_gram(offsets, count, gram)
        if not 1e-200 < trace < 1e200:  # the squares left the range of float64
            largest = 5e-324
            for i in range(count):
                for axis in range(points.shape[1]):
                    largest = max(largest, abs(offsets[i, axis]))
            for i in range(count):
                for axis in range(points.shape[1]):
                    offsets[i, axis] = np.ldexp(offsets[i, axis], -int(np.log2(largest)))
            trace = _fill_gram(offsets, count, gram)
        _solve_for_unit_sum(gram, reg * trace if trace else 1.0, weights[start : start + count])


@kernel(fastmath={"reassoc", "contract"})
def _fill_gram(offsets: Array, count: int, gram: Array) -> float:
    trace = 0.0
    for i in range(count):
        for j in range(i + 1):
            product = 0.0
            for axis in range(offsets.shape[1]):
                product += offsets[i, axis] * offsets[j, axis]
            gram[i, j] = product
        trace += gram[i, i]
    return trace


@kernel
def _solve_for_unit_sum(gram: Array, ridge: float, weights: Array) -> None:
    """Solve (gram + ridge) weights = 1 by Cholesky, in the lower triangle, and normalise."""
    count = len(weights)
    for i in range(count):
        for j in range(i + 1):
            rest = gram[i, j]
            for k in range(j):
                rest -= gram[i, k] * gram[j, k]
            gram[i, j] = np.sqrt(rest + ridge) if i == j else rest / gram[j, j]
        rest = 1.0
        for k in range(i):
            rest -= gram[i, k] * weights[k]
        weights[i] = rest / gram[i, i]
    total = 0.0
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            weights[i] -= gram[k, i] * weights[k]
        weights[i] /= gram[i, i]
        total += weights[i]
    for i in range(count):
        weights[i] /= total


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
    metric : str or callable, default="euclidean"
        The scikit-learn metric that picks the neighbours. The weights need coordinates, so it
        cannot be "precomputed".
    n_jobs : int, default=None
        Number of threads for the neighbours and their weights.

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

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 10,
        reg: float = 1e-3,
        metric: Any = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.reg = reg
        self.metric = metric
        self.n_jobs = n_jobs

    def _validate(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        check_real(self.reg, "reg", at_least=1e-12)
        refuse_precomputed(self)
        return super()._validate(X, reset=reset)

    def _embed(self, distances: Array, indices: Array) -> None:
        self._scales = local_scales(distances)
        graph = open_closed_groups(
            csr_from_neighbors(np.ones(indices.shape), indices, len(indices))
        )
        weights = self._weigh(self._index.X, graph)
        errors = self._embed_components(weights, distances, linear_modes)
        self.reconstruction_error_ = float(errors.sum())

    def _place(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        # The same neighbours as any other extension, so that a fitted row keeps its place.
        graph = extension_weights(distances, indices, self._scales)
        return self._weigh(X, graph) @ self._coordinates

    def _weigh(self, X: MatrixLike, graph: sparse.csr_array) -> sparse.csr_array:
        return reconstruction_weights(X, self._index.X, graph, float(self.reg), self.n_jobs)
