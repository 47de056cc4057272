"""Persistent homology of one point cloud."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_field,
    check_int,
    check_option,
    check_points,
    check_real,
    to_dense,
)
from ..geometry import GeodesicMetric
from ..neighbors import EUCLIDEAN, farthest_points
from ._cech._routes import cech_bars
from ._diagrams._result import Diagrams
from ._rips._driver import scan_table
from ._rips._filtration import check_table_size, rips_filtration
from ._rips._routes import longest_last, rips_bars


def persistence(
    X: MatrixLike,
    *,
    max_dim: int = 1,
    filtration: str = "rips",
    max_scale: float = np.inf,
    field: int = 2,
    n_landmarks: int | None = None,
    metric: Any = "euclidean",
    dtm_neighbors: int | None = None,
    representatives: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Diagrams:
    """Compute the persistence diagrams of one point cloud, exactly.

    As a scale grows, components, loops and voids are born and die. Long bars are the shape of the
    data and short ones are mostly noise.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Points, or square distances under ``metric="precomputed"``. These need not obey the triangle
        inequality, and ``inf`` means no edge. Sparse distances list the edges, in either direction
        or both.
    max_dim : int, default=1
        The highest degree: 0 for components, 1 for loops, 2 for voids. Rips degrees above 2 come
        from gudhi and are far slower.
    filtration : {"rips", "cech"}, default="rips"
        Under "rips" a simplex arrives at the length of its longest edge. Under "cech" it arrives at
        the radius at which the balls round its vertices meet; this needs Euclidean points.
    max_scale : float, default=inf
        Stop at this scale. Bars that are still alive end at ``inf``. Under "rips", time and memory
        then follow the number of shorter edges.
    field : int, default=2
        The coefficients are the integers modulo this prime.
    n_landmarks : int, default=None
        Use only this many farthest-point landmarks. The result's ``error_bound`` says how far that
        can move a birth or death.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``.
    dtm_neighbors : int, default=None
        Resist outliers by weighting each point with its distance to measure ``w``, the root mean
        square distance to this many nearest rows, itself included. A point then arrives at ``2 w``
        and an edge at ``max(d + w + w', 2 w, 2 w')``.
    representatives : bool, default=False
        Keep what :meth:`Diagrams.cycle`, :meth:`Diagrams.cocycle`, :meth:`Diagrams.birth_simplex`
        and :meth:`Diagrams.death_simplex` need. Under "rips" only.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show a progress bar of the Rips sweep.

    Returns
    -------
    diagrams : Diagrams
        For each degree up to ``max_dim``, an ``(n_bars, 2)`` array of births and deaths with the
        longest bar last.

    See Also
    --------
    infer_topology : Decide which bars are real, with no parameters.
    PersistenceFeatures : Turn the diagrams of many clouds into columns.

    Notes
    -----
    Without ``max_scale`` or ``n_landmarks``, "rips" needs up to ``24 * n_samples ** 2`` bytes.
    Past the memory limit it raises a ValueError before the work starts.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo import persistence
    >>> angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    >>> ring = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> persistence(ring)[1].round(3)
    array([[0.313, 1.782]])
    """
    max_dim, field = check_int(max_dim, "max_dim", at_least=0), check_field(field)
    max_scale = check_real(max_scale, "max_scale", at_least=0, allow_inf=True)
    check_filtration(filtration, metric, n_landmarks, dtm_neighbors)
    if representatives and filtration != "rips":
        raise ValueError(f'representatives=True needs filtration="rips"; got {filtration!r}.')
    radius = None
    if metric == "precomputed":
        X, radius = _check_table(X, n_landmarks is None and max_scale == np.inf, n_jobs)
    else:
        X = check_points(X, keep_sparse=True)
    source = None
    if filtration == "cech":
        bars, landmarks, error_bound = _cech(X, max_dim, max_scale, field, n_landmarks)
        bars = [longest_last(item) for item in bars]
    else:
        values = rips_filtration(X, metric, max_scale, n_landmarks, dtm_neighbors, n_jobs)
        radius = radius if values.distances is X else None
        bars, source = rips_bars(values, max_dim, field, radius, representatives, n_jobs, verbose)
        landmarks, error_bound = values.landmarks, values.error_bound
    return Diagrams(
        (),
        filtration=filtration,
        field=field,
        max_scale=max_scale,
        landmarks=landmarks,
        error_bound=error_bound,
    )._adopt(bars, source)


def bounded_cloud_bars(
    X: MatrixLike,
    *,
    max_dim: int = 1,
    filtration: str = "rips",
    max_scale: float = np.inf,
    field: int = 2,
    n_landmarks: int | None = None,
    metric: Any = "euclidean",
    dtm_neighbors: int | None = None,
) -> tuple[list[Array], float]:
    """Return the bars of checked points or distances, and the landmarks' error bound."""
    if filtration == "cech":
        bars, _, error_bound = _cech(X, max_dim, max_scale, field, n_landmarks)
        return bars, error_bound
    values = rips_filtration(X, metric, float(max_scale), n_landmarks, dtm_neighbors, None)
    return rips_bars(values, max_dim, field)[0], values.error_bound


def check_filtration(
    filtration: str, metric: Any, n_landmarks: int | None, dtm_neighbors: int | None
) -> None:
    """Check the parameters that choose a filtration."""
    if not (isinstance(filtration, str) and filtration == "rips"):
        check_option(filtration, "filtration", ("rips", "cech"))
    if not (isinstance(metric, (str, GeodesicMetric)) or callable(metric)):
        raise ValueError(
            f'metric must be a name, "precomputed", a callable or a GeodesicMetric; got {metric!r}.'
        )
    if n_landmarks is not None:
        check_int(n_landmarks, "n_landmarks")
    if dtm_neighbors is not None:
        check_int(dtm_neighbors, "dtm_neighbors")
    if filtration == "cech" and (metric not in EUCLIDEAN or dtm_neighbors is not None):
        raise ValueError(
            f'filtration="cech" needs unweighted Euclidean points; got metric={metric!r} and '
            f'dtm_neighbors={dtm_neighbors!r}. Use filtration="rips".'
        )


def _is_plain(X: MatrixLike) -> bool:
    """Tell whether the kernels take ``X`` as it is; ``check_array`` outlasts a small sweep."""
    return (
        type(X) is np.ndarray and X.ndim == 2 and X.dtype == float and X.flags.carray and X.size > 0
    )


def _check_table(X: MatrixLike, uses_all: bool, n_jobs: int | None) -> tuple[Any, float | None]:
    """Return checked distances, and their enclosing radius if the check found it."""
    if not _is_plain(X):
        X = check_points(X, keep_sparse=True, ensure_all_finite=False)
    if isinstance(X, np.ndarray) and X.shape[0] == X.shape[1]:
        if uses_all:
            check_table_size(len(X))
        radius, asymmetry = scan_table(X, n_jobs)
        if asymmetry == 0:
            return X, radius
        if asymmetry <= 1e-9 * radius < np.inf:
            return np.maximum(X, X.T, order="C"), None
    if np.isnan(X.data if sparse.issparse(X) else X).any():
        raise ValueError("Input X contains NaN. Mark a pair that is never joined with inf instead.")
    return check_distances(X), None


def _cech(
    X: MatrixLike, max_dim: int, max_scale: float, field: int, n_landmarks: int | None
) -> tuple[list[Array], Array | None, float]:
    """Return the bars, the landmarks and their error bound."""
    X, landmarks, error_bound = to_dense(X), None, 0.0
    if n_landmarks is not None and n_landmarks < len(X):
        landmarks, radii = farthest_points(X, n_landmarks)
        X, error_bound = X[landmarks], float(radii[-1])
    return cech_bars(X, max_dim=max_dim, max_scale=max_scale, field=field), landmarks, error_bound
