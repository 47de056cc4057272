"""Laplacian eigenmaps."""

from typing import Any

import numpy as np
from scipy import sparse

from .._linalg import smallest_eigenpairs
from .._utils import Array, MatrixLike, check_option
from ..graph import affinity_graph, average_directions, laplacian
from ..neighbors import row_of_each_entry
from ._base import SpectralTransformer


def edge_weights(distances: Array, indices: Array, weights: str) -> sparse.csr_array:
    """Return the symmetric weights of the neighbour graph."""
    check_option(weights, "weights", ("binary", "connectivity", "heat"))
    if weights == "heat":
        return affinity_graph(distances, indices)
    graph = average_directions(np.isfinite(distances).astype(float, order="C"), indices)
    return graph.ceil() if weights == "binary" else graph


def laplacian_modes(affinity: sparse.csr_array, count: int) -> tuple[Array, Array]:
    """Solve ``L f = value D f`` on a connected graph for its lowest varying modes."""
    roots = np.sqrt(affinity @ np.ones(affinity.shape[0]))
    matrix = laplacian(affinity)
    matrix.data /= roots[row_of_each_entry(matrix)] * roots[matrix.indices]
    values, vectors = smallest_eigenpairs(matrix, roots, count)
    return values, vectors / roots[:, None]


class LaplacianEigenmaps(SpectralTransformer):
    """Coordinates that vary as little as possible between neighbours, for new rows too.

    They are the lowest modes of the graph Laplacian (Belkin and Niyogi, 2003), scaled as in
    :class:`sklearn.manifold.SpectralEmbedding`. Repeated rows count once. If the graph falls
    apart, each component is embedded alone and they are set side by side on the first axis,
    largest first.

    Parameters
    ----------
    n_components : int or "auto", default=2
        Number of coordinates; "auto" is the rounded :class:`~skmanifoldtopo.IntrinsicDimension`.
    n_neighbors : int, default=10
        Neighbours of each row, not counting itself. It is lowered for smaller samples.
    weights : {"connectivity", "binary", "heat"}, default="connectivity"
        An edge weighs 1 if its ends choose each other and 1/2 otherwise, as in scikit-learn; or
        always 1; or a Gaussian of its length over the local spacing.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table or a sparse neighbour graph.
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
    embedding_ : ndarray of shape (n_samples, n_components)
        Coordinates of the fitted rows.
    eigenvalues_ : ndarray of shape (n_components,)
        Eigenvalues of the largest component, ascending.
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
    >>> from skmanifoldtopo import LaplacianEigenmaps
    >>> X, _ = make_swiss_roll(1000, random_state=0)
    >>> LaplacianEigenmaps().fit(X[:900]).transform(X[900:]).shape
    (100, 2)
    """

    _keeps_float32 = True

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 10,
        weights: str = "connectivity",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _lay_out(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        graph = edge_weights(distances, indices, self.weights)
        coordinates, eigenvalues = self._embed_components(graph, distances, laplacian_modes)
        self.eigenvalues_ = eigenvalues[0]
        return coordinates
