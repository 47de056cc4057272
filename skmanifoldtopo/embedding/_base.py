"""What the embeddings share: their dimension, and the layout of a split graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils.validation import check_is_fitted

from .._linalg import orient
from .._utils import Array, MatrixLike, check_int, is_auto
from ..geometry import IntrinsicDimension
from ..graph import extension_shares, local_scales
from ..neighbors import NeighborTransformer, csr_from_neighbors, takes_distances

STRAY = 10  # times the spacing among its neighbours


def resolve_n_components(n_components: Any, X: MatrixLike, y: MatrixLike = None, **how: Any) -> int:
    """Return the number of output columns; "auto" is the rounded ``IntrinsicDimension(**how)``."""
    if is_auto(n_components):
        return max(round(IntrinsicDimension(**how).fit(X, y).dimension_), 1)
    count = check_int(n_components, 'n_components, unless "auto",')
    if count >= X.shape[0]:
        raise ValueError(
            f"n_components={count} needs at least {count + 1} rows; got n_samples={X.shape[0]}. "
            "Ask for fewer components."
        )
    return count


def refuse_missing(X: MatrixLike, estimator: Any) -> None:
    """Refuse the NaN that ``metric="nan_euclidean"`` admits, where rows are also added up."""
    if np.isnan(X.data if sparse.issparse(X) else X).any():
        raise ValueError(
            f"X contains NaN, but {type(estimator).__name__} needs complete coordinates. Impute "
            "them, or use LaplacianEigenmaps, which needs only distances."
        )


def pad_columns(values: Array, count: int) -> Array:
    """Add zeros for the coordinates that the data lack."""
    padded = np.zeros((*values.shape[:-1], count))
    padded[..., : values.shape[-1]] = values
    return padded


def tether_strays(distances: Array, indices: Array) -> Array:
    """Return the distances, infinite from each wild row to all but its nearest ordinary one.

    Seen from afar, unrelated rows are equally near, so its edges would be short cuts between them.
    """
    reach = distances[:, -1]
    is_stray = reach / STRAY > np.median(reach[indices], axis=1)
    rows = np.flatnonzero(is_stray)
    kept = is_stray[indices[rows]].argmin(axis=1)
    tethered = np.where(is_stray[:, None], np.inf, distances)
    tethered[rows, kept] = distances[rows, kept]
    return tethered


def refuse_one_point(n_distinct: int, n_rows: int) -> None:
    """Refuse rows that are all copies of one."""
    if n_distinct == 1:
        raise ValueError(f"All {n_rows} rows are equal, so there is no shape to embed.")


class Embedding(NeighborTransformer):
    """Base of the estimators that keep the fitted rows' coordinates, and place new rows by them."""

    embedding_: Array

    def fit_transform(self, X: MatrixLike, y: Any = None) -> Array:
        """Embed the rows and return their coordinates.

        Parameters
        ----------
        X, y : array-like
            As in :meth:`fit`.

        Returns
        -------
        coordinates : ndarray of shape (n_samples, n_components)
            A copy of `embedding_`.
        """
        return self.fit(X, y).embedding_.copy()

    def transform(self, X: MatrixLike) -> Array:
        """Place each row among the fitted ones, whatever other rows come with it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Points, or their distances to the fitted rows.

        Returns
        -------
        coordinates : ndarray of shape (n_queries, n_components)
            A fitted row gets its row of `embedding_`.
        """
        check_is_fitted(self, "embedding_")
        return self._transform(X)

    def _transform(self, X: MatrixLike) -> Array:
        raise NotImplementedError


class NeighborEmbedding(Embedding):
    """Base of the embeddings that need only each distinct row's neighbours."""

    n_components: int | str
    n_neighbors: int

    def _lay_out(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        """Return the coordinates of the distinct rows; an infinite distance is no edge."""
        raise NotImplementedError

    def _extend(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        """Return the coordinates of new rows."""
        raise NotImplementedError

    def _fit(self, X: MatrixLike, y: Any) -> None:
        check_int(self.n_neighbors, "n_neighbors")
        X, measured = self._read(X, reset=True, y=y)
        self.n_components_ = self._n_features_out = resolve_n_components(
            self.n_components, measured, metric=self._metric, search=self.search, n_jobs=self.n_jobs
        )
        inverse = self._index_distinct_rows(measured)
        refuse_one_point(len(self._first), len(inverse))
        distances, indices = self._neighbors(self.n_neighbors)
        distances = tether_strays(distances, indices)
        self._scales = local_scales(distances)
        self.embedding_ = self._lay_out(X, distances, indices)[inverse]

    def _transform(self, X: MatrixLike) -> Array:
        X, measured = self._read(X, reset=False)
        return self._extend(X, *self._neighbors(self.n_neighbors, measured))

    def _read(self, X: MatrixLike, *, reset: bool, y: Any = None) -> tuple[MatrixLike, MatrixLike]:
        """Return the rows' coordinates, if they have any, and the form that ``_metric`` takes."""
        X = self._checked(X, reset=reset)
        measured = self._measured(X, reset=reset, y=y)
        return measured if takes_distances(self.metric) else X, measured


class SpectralTransformer(NeighborEmbedding):
    """Base of the embeddings that take the lowest modes of a matrix on the neighbour graph."""

    def _mixtures(self, X: MatrixLike, shares: sparse.csr_array) -> sparse.csr_array:
        """Return the weights with which new rows mix the neighbours that have a share in them."""
        return shares

    def _extend(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        components = self._components[indices]
        distances = np.where(components == components[:, :1], distances, np.inf)
        shares = extension_shares(distances, indices, self._scales)
        graph = csr_from_neighbors(shares, indices, len(self._scales))
        graph.eliminate_zeros()
        return self._mixtures(X, graph) @ self._coordinates + self._offsets[components[:, 0]]

    def _embed_components(
        self,
        graph: sparse.csr_array,
        distances: Array,
        solve: Callable[[sparse.csr_array, int], tuple[Array, Array]],
    ) -> tuple[Array, Array]:
        """Embed each component alone; return them side by side, and the eigenvalues of each.

        Solved together, the lowest modes would only say which component a row is in.
        """
        n_parts, labels = connected_components(graph, directed=False)
        sizes = np.bincount(labels)
        spacings = np.bincount(labels, weights=distances[:, 0])
        self._components = np.argsort(np.lexsort((spacings, -sizes)))[labels]
        self.n_connected_components_ = n_parts
        self.component_labels_ = self._components[self._inverse]
        order = np.argsort(self._components, kind="stable")
        if n_parts > 1:
            graph = graph[order][:, order]
        self._coordinates = np.zeros((len(labels), self.n_components_))
        eigenvalues, extents = np.zeros((n_parts, self.n_components_)), np.zeros((2, n_parts))
        stops = np.cumsum(np.bincount(self._components))
        for part, (start, stop) in enumerate(zip([0, *stops[:-1]], stops, strict=True)):
            count = min(self.n_components_, stop - start - 1)
            values, vectors = solve(graph[start:stop, start:stop] if n_parts > 1 else graph, count)
            # Unit vectors would make the smaller components the wider ones.
            vectors = vectors * orient(vectors) * ((stop - start) / sizes.max())
            self._coordinates[order[start:stop], :count] = vectors
            eigenvalues[part, :count] = np.maximum(values, 0)
            extents[:, part] = vectors[:, 0].min(), vectors[:, 0].max()
        low, high = extents
        # No gap is narrower than a component, so that a clusterer parts the components first.
        steps = high[:-1] - low[1:] + np.ptp(self._coordinates, axis=0).max()
        self._offsets = pad_columns(np.append(0, np.cumsum(steps))[:, None], self.n_components_)
        return self._coordinates + self._offsets[self._components], eigenvalues
