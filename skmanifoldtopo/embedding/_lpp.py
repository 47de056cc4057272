"""Locality preserving projection."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._linalg import orient, principal_axes
from .._utils import (
    Array,
    MatrixLike,
    all_but_strays,
    check_int,
    check_option,
    encode_classes,
    is_auto,
    robust_weights,
    validate_points,
)
from ..graph import laplacian
from ..neighbors import (
    NeighborIndex,
    NeighborTransformer,
    resolve_metric,
    takes_distances,
    unique_rows,
)
from ._base import pad_columns, refuse_missing, refuse_one_point, resolve_n_components
from ._eigenmaps import edge_weights

_MOST_AXES = 3000
_AUTO_AXES = 200
_LEAST_SPREAD = 1e-306  # its reciprocal is still finite


def locality_projection(
    X: MatrixLike, affinity: sparse.csr_array, count: int, n_axes: int | None
) -> tuple[Array, Array, Array]:
    """Return the mean, the directions as columns, and their eigenvalues.

    The directions solve ``X'LX a = value X'DX a`` within the first ``n_axes`` principal axes.
    With None these are all axes, unless they number over half the rows.
    """
    n_rows = X.shape[0]
    few = max(min(n_rows // 4, _AUTO_AXES), count)
    wanted = n_axes or (min(X.shape) if min(X.shape) <= _MOST_AXES else few)
    with np.errstate(over="ignore"):
        mean, spreads, axes = principal_axes(X, wanted, affinity @ np.ones(n_rows))
    if not ((spreads > _LEAST_SPREAD) & (spreads < np.inf)).all():
        raise ValueError(
            f"With values of up to {abs(X).max():g} the directions leave the range of float64. "
            "Rescale X."
        )
    if n_axes is None and len(spreads) > n_rows // 2:
        spreads, axes = spreads[:few], axes[:, :few]
    axes = axes / spreads
    scores = project(X, mean, axes)
    values, mixtures = np.linalg.eigh(scores.T @ (laplacian(affinity) @ scores))
    values, mixtures = values[:count], mixtures[:, :count]
    directions = axes @ (mixtures * orient(scores @ mixtures))
    return mean, pad_columns(directions, count), pad_columns(values, count)


def project(X: MatrixLike, mean: Array, directions: Array) -> Array:
    """Return ``(X - mean) @ directions``, without making sparse rows dense."""
    return X @ directions - mean @ directions if sparse.issparse(X) else (X - mean) @ directions


def class_neighbors(
    X: MatrixLike, classes: Array, count: int, metric: Any, search: str, n_jobs: int | None
) -> tuple[Array, Array, float]:
    """Return neighbours within each row's class, or among all rows where the class is -1.

    Rows of a small class are padded with infinitely distant neighbours. The least recall of the
    searches comes last.
    """
    shape = len(classes), min(count, len(classes) - 1)
    distances, indices, recall = np.full(shape, np.inf), np.zeros(shape, dtype=int), 1.0
    for code in np.unique(classes):
        rows = np.flatnonzero((classes == code) | (code < 0))
        index, size = NeighborIndex(X[rows], metric, search=search), min(count, len(rows) - 1)
        lengths, positions = index.kneighbors(size, n_jobs=n_jobs)
        distances[rows, size:] = np.inf  # in place of neighbours among all rows
        distances[rows, :size], indices[rows, :size] = lengths, rows[positions]
        recall = min(recall, index.recall)
    return distances, indices, recall


class LocalityPreservingProjection(NeighborTransformer):
    """The linear map under which neighbours stay closest (He and Niyogi, 2003).

    It is Laplacian eigenmaps restricted to linear functions of the columns, so `transform` is one
    matrix product. Repeated rows count once, a few wild ones not at all, and sparse input stays
    sparse.

    Parameters
    ----------
    n_components : int or "auto", default=2
        Number of coordinates; "auto" is the rounded :class:`~skmanifoldtopo.IntrinsicDimension`.
        Coordinates beyond the rank of the data are zero.
    n_neighbors : int, default=10
        Neighbours of each row, not counting itself. It is lowered for smaller samples.
    weights : {"binary", "connectivity", "heat"}, default="binary"
        Edge weights, as in :class:`~skmanifoldtopo.LaplacianEigenmaps`.
    n_principal_axes : int or "auto", default="auto"
        The map is sought within this many principal axes, since with as many axes as rows it
        would only memorise them. "auto" keeps all, unless they number over half the rows or over
        3,000; it then keeps a quarter as many as rows, and at most 200.
    class_aware : bool, default=False
        Whether labelled rows choose their neighbours within their own class.
    unlabeled : object, default="auto"
        The value of ``y`` that marks unlabelled rows, which choose among all rows. "auto" means
        NaN, None and NA.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Picks the neighbours. The map is linear in the coordinates, so it cannot be "precomputed".
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`~skmanifoldtopo.NeighborGraph`.
    n_jobs : int, default=None
        Number of threads for the neighbour search.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The directions: `transform` is ``(X - mean_) @ components_.T``.
    mean_ : ndarray of shape (n_features,)
        The mean of the rows, weighted by their degrees.
    eigenvalues_ : ndarray of shape (n_components,)
        How much each coordinate varies between neighbours, relative to its variance.
    n_components_ : int
        Number of coordinates.
    recall_ : float
        Share of the true neighbours that were found; 1 if the search was exact.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skmanifoldtopo import LocalityPreservingProjection
    >>> X, y = load_digits(return_X_y=True)
    >>> LocalityPreservingProjection(9, class_aware=True).fit(X, y).components_.shape
    (9, 64)
    """

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 10,
        weights: str = "binary",
        n_principal_axes: int | str = "auto",
        class_aware: bool = False,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_principal_axes = n_principal_axes
        self.class_aware = class_aware
        self.unlabeled = unlabeled
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, X: MatrixLike, y: MatrixLike) -> None:
        check_int(self.n_neighbors, "n_neighbors")
        check_option(self.class_aware, "class_aware", (True, False))
        if takes_distances(self.metric):
            raise ValueError(
                "LocalityPreservingProjection is a linear map, which needs coordinates, so metric "
                'cannot be "precomputed". LaplacianEigenmaps is its counterpart for distances.'
            )
        X = self._checked(X, reset=True)
        refuse_missing(X, self)
        measured, metric, _ = resolve_metric(
            X, self.metric, self.metric_params, y=y, n_jobs=self.n_jobs
        )
        count = resolve_n_components(
            self.n_components, measured, metric=metric, search=self.search, n_jobs=self.n_jobs
        )
        n_axes = None
        if not is_auto(self.n_principal_axes):
            n_axes = check_int(self.n_principal_axes, "n_principal_axes", at_least=count)
        first, inverse = unique_rows(measured, metric)
        refuse_one_point(len(first), len(inverse))
        classes = np.full(len(first), -1)
        if self.class_aware:
            labeled, _, codes = encode_classes(y, self.unlabeled)
            check_consistent_length(X, labeled)
            classes = np.full(len(labeled), -1)
            classes[labeled] = codes
            positions, classes = np.unique([inverse, classes], axis=1)  # a twin may differ in class
            first = first[positions]
        is_tame = all_but_strays(robust_weights(X))[first]
        first, classes = first[is_tame], classes[is_tame]
        distances, indices, self._recall = class_neighbors(
            measured[first], classes, self.n_neighbors, metric, self.search, self.n_jobs
        )
        X = X[first]
        affinity = edge_weights(distances, indices, self.weights)
        if not affinity.count_nonzero():
            raise ValueError(
                "No class has two distinct rows, so no row has a neighbour. Add rows, labelled or "
                "not, or pass class_aware=False."
            )
        self.mean_, directions, self.eigenvalues_ = locality_projection(X, affinity, count, n_axes)
        self.components_ = directions.T
        self.n_components_ = self._n_features_out = count

    @property
    def recall_(self) -> float:
        """Share of the true neighbours that the search found; 1 if it was exact."""
        return self._recall

    def transform(self, X: MatrixLike) -> Array:
        """Project rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Points.

        Returns
        -------
        coordinates : ndarray of shape (n_queries, n_components)
            Their projections.
        """
        check_is_fitted(self, "components_")
        X = validate_points(self, X, reset=False, keep_sparse=True)
        refuse_missing(X, self)
        return project(X, self.mean_, self.components_.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.class_aware)
        return tags
