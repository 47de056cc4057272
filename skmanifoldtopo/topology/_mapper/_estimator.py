"""Mapper: the nerve of a cover by the clusters within overlapping slices."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..._linalg import orient, principal_axes
from ..._utils import (
    TIE,
    Array,
    MatrixLike,
    check_int,
    check_real,
    is_auto,
    robust_weights,
    to_dense,
)
from ...complexes import SimplicialComplex
from ...neighbors import (
    EUCLIDEAN,
    NeighborTransformer,
    farthest_points,
    pairwise_distances,
    take_rows,
)
from ._pieces import Pieces

_FEWEST_INTERVALS, _MOST_INTERVALS = 3, 12  # fewer can show no loop; more clutter the picture
_MOST_SLICES = 100_000
_N_REFERENCES = 20


class Mapper(NeighborTransformer):
    """Summarise the data as a small graph that shows its branches and loops.

    The values of a function, the lens, are covered by overlapping intervals. The rows in each are
    clustered, each cluster is a node, and nodes that share rows are joined [1]_.

    Parameters
    ----------
    lens : None, int, str, array-like, callable or transformer, default=None
        What to slice along. None is the first principal axis of the rows, or under another metric
        of their distances. Otherwise a column's position or name, or a list of those; an array
        with the values of each row; a function of ``X``; or a transformer, of which a copy is
        fitted. Several values for each row give a grid of slices.
    n_intervals : "auto" or int, default="auto"
        Along each axis of the lens. "auto" takes from 3 to 12: as many as leave each overlap as
        wide as most neighbourhoods.
    overlap : float, default=0.5
        The share of an interval that the next one covers too.
    clusterer : estimator, default=None
        Its ``fit_predict`` is given the rows of each slice; those labelled -1 are left out. None
        takes the connected pieces of the neighbour graph, cut at deep valleys of the density.
        A row that is left over then goes to one node of its nearest row, and so joins no nodes.
    n_neighbors : int, default=15
        The neighbours of each row in that graph.
    metric : str, callable or GeodesicMetric, default="euclidean"
        One of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show the progress of the search.

    Attributes
    ----------
    nodes_ : list of ndarray of int
        The rows of each node, in the order of the lens. A cluster that lies wholly inside another
        is no node: it would add a twig, and no component or loop.
    complex_ : SimplicialComplex
        The nerve, with a simplex for each set of nodes that share a row. Vertex ``i`` is
        ``nodes_[i]``.
    lens_ : ndarray of shape (n_samples, n_axes)
        The values of the lens.
    intervals_ : list of ndarray of shape (n_intervals, 2)
        The cover of each axis. Its ends are infinite, and wild values do not stretch it.
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    See Also
    --------
    plotting.plot_mapper : Draw the graph, coloured by any values.
    infer_topology : Test whether a loop is real; Mapper only pictures it.

    References
    ----------
    .. [1] Singh, Memoli and Carlsson, "Topological methods for the analysis of high dimensional
       data sets and 3D object recognition", 2007.

    Examples
    --------
    >>> from skmanifoldtopo import Mapper
    >>> from skmanifoldtopo.datasets import make_circle
    >>> Mapper().fit(make_circle(1000, noise=0.1)[0]).complex_.betti_numbers()
    (1, 1)
    """

    _needs_all_distances = "the lens and the clusters of a slice need distances beyond its edges"

    def __init__(
        self,
        lens: Any = None,
        *,
        n_intervals: int | str = "auto",
        overlap: float = 0.5,
        clusterer: Any = None,
        n_neighbors: int = 15,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.lens = lens
        self.n_intervals = n_intervals
        self.overlap = overlap
        self.clusterer = clusterer
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Cover the rows, and build the nerve of the cover.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, or dense square distances under ``metric="precomputed"``.
        y : array-like, default=None
            Only passed on to a lens that is a transformer.

        Returns
        -------
        self : Mapper
            The fitted estimator.
        """
        check_real(self.overlap, "overlap", above=0, below=1)
        if not is_auto(self.n_intervals):
            check_int(self.n_intervals, 'n_intervals, unless it is "auto",', at_most=_MOST_SLICES)
        if not (self.clusterer is None or hasattr(self.clusterer, "fit_predict")):
            raise ValueError(
                f"clusterer must have fit_predict, or be None; got {self.clusterer!r}."
            )
        given, X = X, self._validate(X, reset=True, y=y)
        self._index_distinct_rows(X)
        distances, neighbors = self._neighbors(check_int(self.n_neighbors, "n_neighbors"))
        self.lens_ = self._principal_lens() if self.lens is None else self._given_lens(given, y)
        self.intervals_ = [self._cover(values, neighbors) for values in self.lens_.T]
        given = sparse.csr_array(given) if sparse.issparse(given) else np.asarray(given)
        nodes, pieces = [], Pieces(distances, neighbors) if neighbors.size else None
        for rows in self._slices():
            if self.clusterer is not None:
                labels = self._given_clusters(given, rows)
            else:
                labels = pieces.labels(self._inverse[rows]) if pieces else np.zeros(len(rows))
            nodes += [rows[labels == label] for label in np.unique(labels[labels >= 0])]
        if self.clusterer is not None and not nodes:
            raise ValueError(f"{self.clusterer!r} labels every row as noise. Pass clusterer=None.")
        self._build_nerve(nodes)
        return self

    def transform(self, X: MatrixLike) -> Array:
        """Put each row in the nodes of its nearest fitted row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, or their distances to the fitted ones under ``metric="precomputed"``.

        Returns
        -------
        membership : ndarray of shape (n_samples, n_nodes)
            1 for each node of a row, and otherwise 0.
        """
        nearest = self._neighbors(1, self._validate(X, reset=False))[1][:, 0]
        return self._members[self._first[nearest]].toarray()

    def _principal_lens(self) -> Array:
        X = self._index.X
        if self._metric not in EUCLIDEAN:
            landmarks = farthest_points(X, _N_REFERENCES, metric=self._metric, start=0)[0]
            if self._metric == "precomputed":
                X = X[:, landmarks]
            else:
                X = pairwise_distances(X, X[landmarks], metric=self._metric)
            X = np.minimum(X, 2 * X[np.inf > X].max())
        mean, _, axes = principal_axes(X, 1, robust_weights(X) ** 2)
        values = X @ axes - mean @ axes if sparse.issparse(X) else (X - mean) @ axes
        return (values * orient(values) if values.size else np.zeros((X.shape[0], 1)))[
            self._inverse
        ]

    def _given_lens(self, X: MatrixLike, y: MatrixLike) -> Array:
        lens, n_rows = self.lens, len(self._inverse)
        if hasattr(lens, "fit_transform"):
            lens = clone(lens).fit_transform(X, y)
        elif callable(lens):
            lens = lens(X)
        elif np.isscalar(lens) or (isinstance(lens, list | tuple) and len(lens) != n_rows):
            names = list(getattr(self, "feature_names_in_", ()))
            columns = [names.index(one) if one in names else one for one in np.ravel(lens).tolist()]
            for column in columns:
                name = f"A lens without {n_rows} values that names no column"
                check_int(column, name, at_least=0, at_most=self.n_features_in_ - 1)
            lens = (sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X))[:, columns]
        values = np.array(to_dense(lens), dtype=np.float64)
        if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
            raise ValueError(
                f"The lens must give {n_rows} rows of values; got shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError("The lens holds NaN or infinity. Drop those rows, or fill them in.")
        return values.reshape(n_rows, -1)

    def _cover(self, values: Array, neighbors: Array) -> Array:
        tame = values[robust_weights(values[:, None]) == 1]
        low, span, count = tame.min(), np.ptp(tame), self.n_intervals
        if span == 0:
            count = 1
        elif is_auto(count):
            distinct = values[self._first]
            reach = abs(distinct[neighbors] - distinct[:, None]).max(axis=1, initial=0)
            length = max(np.quantile(reach, 0.9) / span, TIE) / self.overlap
            count = int((1 / length - self.overlap) / (1 - self.overlap))
            count = min(max(count, _FEWEST_INTERVALS), _MOST_INTERVALS)
        starts = np.arange(count) * (1 - self.overlap)
        # Widened, so that rounding never decides about a value on an end.
        intervals = low + span * ((starts[:, None] + [-TIE, 1 + TIE]) / (starts[-1] + 1))
        intervals[0, 0], intervals[-1, 1] = -np.inf, np.inf
        return intervals

    def _slices(self) -> Iterator[Array]:
        """Yield the rows of each cell of the cover that has any."""
        if (n_slices := np.prod([*map(len, self.intervals_)], dtype=float)) > _MOST_SLICES:
            raise ValueError(
                f"A lens with {self.lens_.shape[1]} axes gives {n_slices:.3g} slices. Use one or "
                "two axes, such as PCA(2), or lower n_intervals."
            )
        return _rows_in_cells(np.arange(len(self.lens_)), self.lens_, self.intervals_)

    def _given_clusters(self, X: MatrixLike, rows: Array) -> Array:
        model = clone(self.clusterer)
        if len(rows) <= (getattr(model, "n_clusters", None) or 1):
            return np.zeros(len(rows), int)
        return model.fit_predict(take_rows(X, rows, self.metric))

    def _with_strays(self, nodes: list[Array]) -> list[Array]:
        """Add each row that is in no node to one node of its nearest row, so it joins nothing."""
        homes = np.full(len(self._inverse), -1)
        for node, rows in enumerate(nodes):
            homes[rows] = node
        strays, settled = np.flatnonzero(homes < 0), np.flatnonzero(homes >= 0)
        if not len(strays) or not len(settled):
            return nodes or [strays]
        points, first = np.unique(self._inverse[settled], return_index=True)
        queries = self._index.X[self._inverse[strays]]
        queries = queries[:, points] if self._metric == "precomputed" else queries
        nearest = self._index.subset(points).kneighbors(1, queries, n_jobs=self.n_jobs)[1][:, 0]
        homes = homes[settled[first[nearest]]]
        return [np.sort(np.append(rows, strays[homes == k])) for k, rows in enumerate(nodes)]

    def _build_nerve(self, nodes: list[Array]) -> None:
        shared = _membership(nodes, len(self.lens_))
        shared, sizes = (shared.T @ shared).tocoo(), np.array([*map(len, nodes)])
        is_lesser = (sizes[shared.row] < sizes[shared.col]) | (shared.row > shared.col)
        inside = set(shared.row[(shared.data == sizes[shared.row]) & is_lesser].tolist())
        nodes = [rows for node, rows in enumerate(nodes) if node not in inside]
        nodes = self._with_strays(nodes) if self.clusterer is None else nodes
        self.nodes_ = sorted(nodes, key=lambda rows: tuple(self.lens_[rows].mean(axis=0)))
        self._members, self._n_features_out = _membership(self.nodes_, len(self.lens_)), len(nodes)
        starts, counts = self._members.indptr[:-1], np.diff(self._members.indptr)
        simplices = []
        for count in np.unique(counts[counts > 0]):
            sets = self._members.indices[starts[counts == count, None] + np.arange(count)]
            sets = sets[np.lexsort(sets.T)]
            simplices += sets[np.append(True, np.diff(sets, axis=0).any(axis=1))].tolist()
        self.complex_ = SimplicialComplex(simplices)


def _membership(nodes: list[Array], n_rows: int) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, nodes)])
    parts = np.ones(starts[-1]), np.concatenate([np.empty(0, int), *nodes]), starts
    return sparse.csc_array(parts, shape=(n_rows, len(nodes))).tocsr()


def _rows_in_cells(rows: Array, lens: Array, intervals: list[Array]) -> Iterator[Array]:
    values = lens[rows, 0]
    for low, high in intervals[0]:
        if len(inside := rows[(low <= values) & (values <= high)]):
            is_last = len(intervals) == 1
            yield from [inside] if is_last else _rows_in_cells(inside, lens[:, 1:], intervals[1:])
