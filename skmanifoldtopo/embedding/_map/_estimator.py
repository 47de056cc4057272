"""NeighborMap."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from ..._utils import Array, MatrixLike, check_int, check_real, is_auto, row_blocks
from ...graph import average_directions, extension_shares
from ...neighbors import estimate_dimension
from .._base import NeighborEmbedding
from ._forces import relax
from ._sketch import false_closeness, path_distances, pivot_scaling, roughness, straight_distances

_SPREAD = 3.0  # of the sketch, in widths of the kernel
_GRID = 256  # the sketch is rounded, or the forces would magnify the rounding in the input
_TRUE_SKETCH, _FALSE_SKETCH = 0.25, 0.4  # by false_closeness; rings lie below, real tables above
_STIFFNESS = 30.0
# A Gaussian's roughness is half of (neighbours / rows) ** (2 / dimension); groups make it far less.
_GROUPED, _ONE_LUMP = 0.3, 0.4
_UNTORN = 0.65  # tightness times roughness, above which a lump keeps no chance gaps
_FEW_ROWS = 10_000  # up to which a finer map costs under half a second
_MANY_DIMENSIONS = 8  # beyond which paths zigzag too much to repay their cost
_N_PLACING_STEPS = 8


class NeighborMap(NeighborEmbedding):
    """A picture in which neighbours stay together, in the manner of UMAP and t-SNE.

    Neighbours pull on each other and all rows push each other apart, as in t-SNE (van der Maaten
    and Hinton, 2008). The stronger the pull, the more the picture looks like UMAP's (Böhm, Berens
    and Kobak, 2022). Repeated rows count once. The sizes of groups, and the gaps between them,
    say little.

    Such forces tear a ring or a lump at chance gaps in the sample. So if the distances along the
    data can be drawn flat, the rows are held to that drawing, and if the graph is as well knit as
    one Gaussian's, the pull is raised.

    Parameters
    ----------
    n_components : int or "auto", default=2
        Number of coordinates; "auto" is the rounded :class:`~skmanifoldtopo.IntrinsicDimension`.
    n_neighbors : int, default=15
        Neighbours of each row, not counting itself. It is lowered for smaller samples.
    tightness : float, default=2.0
        The pull between neighbours. 1 looks like t-SNE: the most detail, in groups that fill the
        page, and with no guard against tears. 4 looks like UMAP: compact groups, far apart.
    n_epochs : int or "auto", default="auto"
        Number of steps. "auto" is 150, or 300 up to 10,000 rows, and rises to 500 as `tightness`
        falls from 2 to 1.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table or a sparse neighbour graph.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`~skmanifoldtopo.NeighborGraph`. A picture needs only
        80% of them, so "auto" turns approximate sooner than elsewhere.
    random_state : int, RandomState or None, default=0
        Draws the rows that push. Another seed shows which features of the picture are chance.
    n_jobs : int, default=None
        Number of threads. The map is the same for any number.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Coordinates of the fitted rows.
    n_components_ : int
        Number of coordinates.
    recall_ : float
        Share of the true neighbours that were found; 1 if the search was exact.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    See Also
    --------
    skmanifoldtopo.plotting.plot_embedding : Draws the map.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skmanifoldtopo import NeighborMap
    >>> X, _ = load_digits(return_X_y=True)
    >>> NeighborMap().fit(X[:1500]).transform(X[1500:]).shape
    (297, 2)
    """

    _keeps_float32 = True
    _min_recall = 0.8  # the neighbours that are missed give way to others almost as near

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        n_neighbors: int = 15,
        tightness: float = 2.0,
        n_epochs: int | str = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        search: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.tightness = tightness
        self.n_epochs = n_epochs
        self.metric = metric
        self.metric_params = metric_params
        self.search = search
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _lay_out(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        tightness = check_real(self.tightness, "tightness", at_least=0.5, below=1000)
        # The looser the map, the finer its detail, which needs more steps and a truer push.
        firmness = float(np.clip(tightness - 1, 0, 1))
        n_epochs, n_pushers = round(500 - 350 * firmness), round(192 - 160 * firmness)
        if len(indices) <= _FEW_ROWS:
            n_epochs, n_pushers = max(n_epochs, 300), max(n_pushers, 64)
        if not is_auto(self.n_epochs):
            n_epochs = check_int(self.n_epochs, "n_epochs")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        # The rows are shuffled from an order that no rotation or reordering of the input changes.
        spacings = np.sum(distances / self._scales.max(), axis=1, where=distances < np.inf)
        order = rng.permutation(np.argsort(spacings, kind="stable"))
        places = np.argsort(order)
        distances, indices = distances[order], places[indices[order]]

        dimension = estimate_dimension(distances[:_FEW_ROWS][distances[:_FEW_ROWS, -1] < np.inf])
        if len(order) > _FEW_ROWS and dimension > _MANY_DIMENSIONS and not self._index.lists_edges:
            table = straight_distances(self._index, order)[0]
        else:
            table = path_distances(distances, indices, self._index, order, self.n_jobs)
        sketch = np.round(_GRID * _SPREAD * pivot_scaling(table, self.n_components_)) / _GRID
        sketch += rng.normal(scale=1 / _GRID, size=sketch.shape)

        # Ranks mean the same under every metric and in every dimension.
        weights = (distances < np.inf) / (np.arange(indices.shape[1]) + 1 + firmness / 2)
        graph = average_directions(weights / weights.sum(axis=1, keepdims=True), indices)
        trust = np.interp(false_closeness(sketch, table), [_TRUE_SKETCH, _FALSE_SKETCH], [1, 0])
        stiffness = _STIFFNESS * firmness * round(trust, 1) ** 4
        tightness += firmness * max(
            _tightness_of_a_lump(sketch, graph, indices.shape[1], dimension) - tightness, 0
        )
        points = relax(graph, sketch, tightness, stiffness, n_epochs, n_pushers, rng, self.n_jobs)
        self._coordinates = points[places]
        return self._coordinates

    def _extend(self, X: MatrixLike, distances: Array, indices: Array) -> Array:
        shares = extension_shares(distances, indices, self._scales)
        blocks = row_blocks(
            len(shares), 32 * shares.shape[1] ** 2 * self.n_components_, max_rows=1024
        )
        return np.concatenate(
            [_settle(self._coordinates[indices[rows]], shares[rows]) for rows in blocks]
        )


def _tightness_of_a_lump(
    sketch: Array, graph: sparse.csr_array, n_neighbors: int, dimension: float
) -> float:
    """Return the pull that keeps the rows in one piece if they are one solid lump, or else 0."""
    if dimension < 2.5:  # a surface that is not flat must tear, or it would fold
        return 0.0
    found = roughness(sketch, graph)
    share = found / (n_neighbors / len(sketch)) ** (2 / dimension)
    return round(np.interp(share, [_GROUPED, _ONE_LUMP], [0, _UNTORN]) / max(found, 1e-3), 1)


def _settle(ends: Array, shares: Array) -> Array:
    """Return where the pulls towards each row's ``ends`` balance, near the end that pulls most.

    Their mean would put a row with neighbours in two groups into the gap between them.
    """

    def pulls(points: Array) -> Array:
        offsets = ends[:, None] - points[:, :, None]
        return shares[:, None] / (1 + np.einsum("ijkl,ijkl->ijk", offsets, offsets))

    points = ends[np.arange(len(ends)), pulls(ends).sum(axis=2).argmax(axis=1)][:, None]
    for _ in range(_N_PLACING_STEPS):
        weights = pulls(points)
        points = weights / weights.sum(axis=2, keepdims=True) @ ends
    return points[:, 0]
