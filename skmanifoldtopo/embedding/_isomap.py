"""Isomap: classical scaling of geodesic distances, exact or from landmarks."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator
from sklearn.base import clone
from sklearn.utils import Tags, get_tags

from .._linalg import largest_eigenpairs, orient
from .._utils import (
    NEGLIGIBLE,
    Array,
    MatrixLike,
    all_but_strays,
    check_int,
    is_auto,
    length_weights,
    power_of_two_scale,
    row_blocks,
    some_rows,
    validate_points,
)
from ..geometry import GeodesicMetric
from ._base import Embedding, pad_columns, resolve_n_components

_LARGEST_EXACT = 5000
_N_SPARE_AXES = 8
_N_RESIDUAL_ROWS = 200


def square_in_place(distances: Array, unit: float) -> Array:
    """Overwrite distances with their squares in ``unit``, which keeps those within range."""
    distances /= unit
    return np.square(distances, out=distances)


def classical_scaling(squares: Array, count: int) -> tuple[Array, Array, Array]:
    """Return the eigenvalues, and the weights and offset that turn squares into coordinates.

    Axes whose eigenvalue is not positive have no place in Euclidean space, and are zero.
    """
    size = len(squares)
    means = np.full(size, 1 / size) @ squares

    def multiply(vectors: Array) -> Array:
        images = ((vectors - vectors.mean(axis=0)).T @ squares).T
        return -0.5 * (images - images.mean(axis=0))

    centred = LinearOperator((size, size), multiply, matmat=multiply, dtype=float)
    values, vectors = largest_eigenpairs(centred, count)
    values = np.where(values > NEGLIGIBLE * values[0], values, 0.0)
    weights = -0.5 * (vectors - vectors.mean(axis=0)) / np.sqrt(np.where(values, values, np.inf))
    weights = pad_columns(weights, count)
    return pad_columns(values, count), weights, -means @ weights


def scale_table(
    squares: Array, landmarks: Array | None, is_tame: Array, count: int
) -> tuple[Array, Array, Array, Array]:
    """Embed rows from their squared distances to the landmarks, or to each other.

    Returns the coordinates, their sums of squares, and the weights and offset that give them.
    """
    if landmarks is None and is_tame.all():
        values, weights, offset = classical_scaling(squares, count)
        return squares @ weights + offset, values, weights, offset
    rows = np.arange(len(squares)) if landmarks is None else landmarks
    is_used = is_tame[rows]
    # Landmarks crowd the rim of the data, so their principal axes are not those of all rows.
    _, used, _ = classical_scaling(squares[np.ix_(rows[is_used], is_used)], count + _N_SPARE_AXES)
    weights = np.zeros((len(rows), used.shape[1]))
    weights[is_used] = used
    coordinates = squares @ weights
    offset = -coordinates[is_tame].mean(axis=0)
    coordinates += offset
    values, axes = largest_eigenpairs(coordinates[is_tame].T @ coordinates[is_tame], count)
    return coordinates @ axes, np.maximum(values, 0), weights @ axes, offset @ axes


def residual_variances(
    squares: Array, landmarks: Array | None, is_tame: Array, coordinates: Array
) -> Array:
    """Return 1 - R2 between the distances and those in the first 1, 2, ... coordinates."""
    landmarks = np.arange(len(coordinates)) if landmarks is None else landmarks
    # Sampled by rank along the first axis, which does not depend on the order of the rows.
    rows, columns = (
        np.argsort(axis)[:: -(-len(axis) // _N_RESIDUAL_ROWS)]
        for axis in (coordinates[:, 0], coordinates[landmarks, 0])
    )
    is_pair = (
        (rows[:, None] != landmarks[columns]) & is_tame[rows, None] & is_tame[landmarks[columns]]
    )
    geodesic = np.sqrt(squares[np.ix_(rows, columns)][is_pair])
    geodesic -= geodesic.mean()
    total, residuals = np.zeros(is_pair.shape), np.zeros(coordinates.shape[1])
    for axis, values in enumerate(coordinates.T):
        total += np.subtract.outer(values[rows], values[landmarks[columns]]) ** 2
        embedded = np.sqrt(total[is_pair])
        embedded -= embedded.mean()
        spread = (geodesic @ geodesic) * (embedded @ embedded)
        if spread > 0:
            residuals[axis] = max(1 - (geodesic @ embedded) ** 2 / spread, 0)
    return residuals


class GeodesicIsomap(Embedding):
    """Coordinates whose straight distances match the distances along the data.

    This is Isomap (Tenenbaum, de Silva and Langford, 2000). With landmarks, time and memory are
    linear in the rows. Components of the graph are joined by their shortest links. A closed
    surface cannot be laid flat, so it comes out folded. A few wild rows are placed like new
    ones, and take no part in choosing the axes.

    Parameters
    ----------
    n_components : int or "auto", default=2
        Number of coordinates; "auto" is the rounded :class:`~skmanifoldtopo.IntrinsicDimension`.
        Coordinates that the distances leave no room for are zero.
    n_neighbors : int, default=10
        Neighbours of each row. It is lowered for smaller samples.
    n_landmarks : int, "auto" or None, default="auto"
        None is exact, and needs an n x n table. "auto" is exact up to 5,000 rows, and then takes
        from 500 landmarks down to 64 as the rows grow.
    geodesic : GeodesicMetric, default=None
        The distances to embed, in place of `n_neighbors`, `metric` and `search`. Its own
        ``n_landmarks``, if set, replaces "auto".
    metric : str, callable or GeodesicMetric, default="euclidean"
        What edges are measured in: a scikit-learn metric, or "precomputed" for a dense table or a
        sparse neighbour graph.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`~skmanifoldtopo.NeighborGraph`.
    n_jobs : int, default=None
        Number of threads.
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Coordinates of the fitted rows.
    residual_variance_ : ndarray of shape (n_components,)
        1 - R2 between the geodesic distances and those in the first 1, 2, ... coordinates, over
        the pairs of at most 200 rows. It levels off once there are enough coordinates.
    explained_variance_ : ndarray of shape (n_components,)
        The variance of each coordinate.
    geodesic_ : GeodesicMetric
        The fitted distances; its ``n_components_`` counts the components of the graph.
    landmarks_ : ndarray of int or None
        Indices of the landmarks; None if the embedding is exact.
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
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldtopo import GeodesicIsomap
    >>> X, _ = make_swiss_roll(1000, random_state=0)
    >>> GeodesicIsomap(3).fit(X).residual_variance_.round(2)
    array([0.02, 0.  , 0.  ])
    """

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 10,
        n_landmarks: int | str | None = "auto",
        geodesic: GeodesicMetric | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.geodesic = geodesic
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, X: MatrixLike, y: MatrixLike) -> None:
        geodesic = self._make_geodesic()
        X = validate_points(
            self, X, reset=True, metric=geodesic.metric, keep_sparse=True, ensure_min_samples=2
        )
        count = resolve_n_components(
            self.n_components,
            X,
            y,
            metric=geodesic.metric,
            metric_params=geodesic.metric_params,
            search=geodesic.search,
            n_jobs=self.n_jobs,
        )
        geodesic.n_landmarks = self._count_landmarks(X.shape[0], count, geodesic.n_landmarks)
        distances = geodesic.fit_transform(X, y)
        landmarks = geodesic.landmarks_
        # By the triangle inequality no distance is over twice the longest from any one row.
        one_column = distances[:, 0]
        if np.isinf(one_column).any():
            raise ValueError(
                f"The graph has {geodesic.n_components_} components, which cannot be laid out "
                'infinitely far apart. Give the GeodesicMetric disconnected="connect".'
            )
        is_tame = all_but_strays(length_weights(np.median(some_rows(distances.T, 16), axis=0)))
        unit = power_of_two_scale(one_column)
        squares = square_in_place(distances, unit)
        coordinates, values, weights, offset = scale_table(squares, landmarks, is_tame, count)
        signs = orient((coordinates * is_tame[:, None])[np.argsort(geodesic.vertices_)])
        coordinates *= signs
        self.residual_variance_ = residual_variances(squares, landmarks, is_tame, coordinates)
        with np.errstate(over="ignore"):
            self.explained_variance_ = values / is_tame.sum() * unit * unit
        self._triangulation = unit, weights * signs, offset * signs
        self.embedding_, self.geodesic_, self.landmarks_ = coordinates * unit, geodesic, landmarks
        self.n_components_ = self._n_features_out = count

    @property
    def recall_(self) -> float:
        """Share of the true neighbours that the search found; 1 if it was exact."""
        return self.geodesic_.recall_

    def _make_geodesic(self) -> GeodesicMetric:
        if self.geodesic is None:
            geodesic = GeodesicMetric(
                n_neighbors=self.n_neighbors,
                metric=self.metric,
                metric_params=self.metric_params,
                search=self.search,
            )
        elif isinstance(self.geodesic, GeodesicMetric):
            geodesic = clone(self.geodesic)
        else:
            raise ValueError(f"geodesic must be a GeodesicMetric or None; got {self.geodesic!r}.")
        geodesic.output = "distance"
        geodesic.n_jobs = geodesic.n_jobs or self.n_jobs
        return geodesic.set_output(transform="default")

    def _count_landmarks(self, n_rows: int, count: int, given: int | None) -> int | None:
        wanted = given if is_auto(self.n_landmarks) and given else self.n_landmarks
        if is_auto(wanted):
            by_size = max(min(30_000_000 // n_rows, 500), 64, 10 * count)
            wanted = None if n_rows <= _LARGEST_EXACT else by_size
        if wanted is None:
            return None
        number = check_int(wanted, f"n_landmarks, for {count} coordinates,", at_least=count + 1)
        return number if number < n_rows else None

    def _transform(self, X: MatrixLike) -> Array:
        X = validate_points(self, X, reset=False, metric=self.geodesic_.metric, keep_sparse=True)
        unit, weights, offset = self._triangulation
        coordinates = np.empty((X.shape[0], self.n_components_))
        for block in row_blocks(X.shape[0], 16 * len(weights)):
            distances = self.geodesic_.pairwise(X[block])
            if np.isinf(distances[:, 0]).any():
                raise ValueError(
                    "A row has no fitted row in reach, so it cannot be placed. Give the "
                    'GeodesicMetric disconnected="connect".'
                )
            coordinates[block] = (square_in_place(distances, unit) @ weights + offset) * unit
        return coordinates

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_given = isinstance(self.geodesic, GeodesicMetric)
        inner = get_tags(self.geodesic if is_given else GeodesicMetric(metric=self.metric))
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags
