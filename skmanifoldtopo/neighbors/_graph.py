"""A neighbour graph that is built once, for any estimator that takes distances."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import MatrixLike, check_int, progress_bars
from ._base import NeighborTransformer
from ._index import NeighborIndex
from ._sparse_graphs import csr_from_neighbors


class NeighborGraph(NeighborTransformer):
    """The distances from each row to its nearest fitted rows, as a sparse matrix.

    The result is laid out as that of :class:`~sklearn.neighbors.KNeighborsTransformer`, so it suits
    ``metric="precomputed"`` here and in scikit-learn, and the estimator suits scanpy's
    ``pp.neighbors(transformer=...)``. Dense float32 rows stay float32. Read more in
    :doc:`/guide/large_data`.

    Parameters
    ----------
    n_neighbors : int, default=15
        Neighbours of each row. One more is stored, since a fitted row is its own nearest.
    search : {"auto", "exact", "approximate"}, default="auto"
        The approximate search improves its lists until a sample of rows shows that they hold 97% of
        the true neighbours, and turns exact if that would be quicker. It serves dense rows under
        Euclidean or cosine distances; all others are searched exactly. "auto" is exact wherever
        that takes a few seconds: up to 50,000 rows of 140 columns or 22,000 of 784, and on larger
        data of low intrinsic dimension.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A name from scikit-learn, "precomputed", a function of two rows, or a metric along a graph.
    metric_params : dict, default=None
        Keyword arguments of a named or callable metric.
    n_jobs : int, default=None
        Number of threads; the result is the same for any. By default wide rows are searched with as
        many as the BLAS has.
    verbose : int, default=0
        If positive, show progress bars.

    Attributes
    ----------
    recall_ : float
        Share of the true neighbours that were found, measured on 200 fitted rows; 1 if the search
        was exact.
    n_samples_fit_ : int
        Number of fitted rows, and so of output columns.
    n_features_in_ : int
        Number of columns seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    References
    ----------
    W. Dong, M. Charikar and K. Li, "Efficient k-nearest neighbor graph construction for generic
    similarity measures", WWW 2011.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skmanifoldtopo import LaplacianEigenmaps, NeighborGraph
    >>> graph = NeighborGraph(15).fit_transform(load_digits().data)
    >>> graph.shape, graph[0].nnz
    ((1797, 1797), 16)
    >>> LaplacianEigenmaps(metric="precomputed").fit_transform(graph).shape
    (1797, 2)
    """

    _keeps_float32 = True

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        search: str = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.search = search
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, X: MatrixLike, y: MatrixLike) -> None:
        self._index_rows(X, y)
        if self._index.is_approximate:  # new rows then walk along the graph
            self._search(self._count)

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> sparse.csr_matrix:
        """Index the rows and return their graph.

        Parameters
        ----------
        X, y : array-like
            As in :meth:`fit`.

        Returns
        -------
        csr_matrix of shape (n_samples, n_samples)
            Each row stores a zero for itself, and then its neighbours, nearest first.
        """
        self._index_rows(X, y)
        distances, indices = self._search(self._count)
        itself = np.arange(len(indices))[:, None]
        return self._matrix(np.hstack([0 * itself, distances]), np.hstack([itself, indices]))

    def transform(self, X: MatrixLike) -> sparse.csr_matrix:
        """Return the distances from new rows to their nearest fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Rows, or distances to the fitted rows. No row's result depends on the others.

        Returns
        -------
        csr_matrix of shape (n_queries, n_samples_fit)
            ``n_neighbors + 1`` distances in each row, nearest first.
        """
        X = self._validate(X, reset=False)
        return self._matrix(*self._search(self._count + 1, X))

    def _index_rows(self, X: MatrixLike, y: MatrixLike) -> None:
        n_neighbors = check_int(self.n_neighbors, "n_neighbors")
        X = self._validate(X, reset=True, y=y)
        self._index = NeighborIndex(X.copy(), self._metric, search=self.search)
        self._count = min(n_neighbors, self._index.max_neighbors)
        self.n_samples_fit_ = self._n_features_out = X.shape[0]

    def _search(self, count: int, X: MatrixLike = None) -> tuple[Any, Any]:
        with progress_bars(self.verbose):
            return self._index.kneighbors(count, X, n_jobs=self.n_jobs)

    def _matrix(self, distances: Any, indices: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix(csr_from_neighbors(distances, indices, self.n_samples_fit_))
