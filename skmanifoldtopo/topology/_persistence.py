"""Persistent homology of one point cloud."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from .._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_field,
    check_int,
    check_memory,
    check_option,
    check_points,
    check_real,
    to_dense,
)
from ..geometry import GeodesicMetric
from ..graph import EUCLIDEAN, farthest_points
from ._cech import cech_bars
from ._diagrams import Diagrams
from ._filtration import SMALL, check_table_size, rips_filtration
from ._gudhi import gudhi_rips_bars
from ._representatives import Representatives
from ._rips import REMEDY, scan_table, sweep_sparse, sweep_table
from ._rips_bars import bars_of
from ._rips_edges import sorted_edges
from ._rips_small import small_sweep

# Rounding in computed distances breaks exact ties, which leaves bars of this relative length.
_ROUNDING = 1e-13


class _Result(NamedTuple):
    bars: list[Array]
    landmarks: Array | None
    error_bound: float
    representatives: Representatives | None = None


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
    elif not (_is_plain(X) and np.isfinite(X).all()):
        X = check_points(X, keep_sparse=True)
    result = _compute(
        X,
        max_dim,
        filtration,
        max_scale,
        field,
        n_landmarks,
        metric,
        dtm_neighbors,
        radius,
        representatives,
        n_jobs,
        verbose,
    )
    return Diagrams(
        (),
        filtration=filtration,
        field=field,
        max_scale=max_scale,
        landmarks=result.landmarks,
        error_bound=result.error_bound,
    )._adopt(result.bars, result.representatives)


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
    result = _compute(
        X, max_dim, filtration, float(max_scale), field, n_landmarks, metric, dtm_neighbors
    )
    return result.bars, result.error_bound


def cloud_bars(X: MatrixLike, **options: Any) -> list[Array]:
    """Return the bars of :func:`bounded_cloud_bars` alone."""
    return bounded_cloud_bars(X, **options)[0]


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


def _compute(
    X: MatrixLike,
    max_dim: int,
    filtration: str,
    max_scale: float,
    field: int,
    n_landmarks: int | None,
    metric: Any,
    dtm_neighbors: int | None,
    radius: float | None = None,
    representatives: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> _Result:
    if filtration == "cech":
        return _cech(to_dense(X), max_dim, max_scale, field, n_landmarks)
    if n_landmarks is None and isinstance(metric, GeodesicMetric):
        n_landmarks = metric.n_landmarks
    distances, births, landmarks, error_bound = rips_filtration(
        X, metric, max_scale, n_landmarks, dtm_neighbors, n_jobs
    )
    rounding = 0.0 if metric == "precomputed" and dtm_neighbors is None else _ROUNDING
    longest, last_death, top = min(max_scale, sys.float_info.max), math.inf, min(max_dim, 2)
    if is_table := isinstance(distances, np.ndarray):
        if radius is None or distances is not X:
            radius = scan_table(distances, n_jobs)[0]
        longest = min(longest, radius)
    else:
        distances = _edges_up_to(distances, longest)
    higher = _higher_bars(distances, longest, max_dim, field, rounding) if max_dim > 2 else []
    if longest == radius and not representatives:
        # Every class dies there, so edges of just that length, often most of all, can be skipped.
        longest, last_death = math.nextafter(longest, -1), longest
    is_done, source = False, None
    if is_table and len(births) <= SMALL and not (representatives or verbose):
        ends = sorted_edges(distances, -math.inf, longest)
        is_done, *bars = small_sweep(distances, ends, births, top, field, last_death, rounding)
    if not is_done:
        options: dict[str, Any] = {
            "max_dim": top,
            "field": field,
            "n_jobs": n_jobs,
            "verbose": verbose,
        }
        if is_table:
            pairing = sweep_table(distances, births, longest, **options)
        else:
            pairing = sweep_sparse(distances, births, **options)
        found = [
            bars_of(pairing.graph, births, pairing.classes(degree), last_death, rounding)
            for degree in range(top + 1)
        ]
        bars, rows = [item[0] for item in found], [item[1] for item in found]
        if representatives:
            rows[0] = rows[0][bars[0][:, 0] <= max_scale]
            names = np.arange(len(births)) if landmarks is None else landmarks
            source = Representatives(pairing, rows, names, field)
    if dtm_neighbors is not None:
        bars[0] = bars[0][bars[0][:, 0] <= max_scale]
    return _Result(bars[: top + 1] + higher, landmarks, error_bound, source)


def _edges_up_to(graph: sparse.csr_array, longest: float) -> sparse.csr_array:
    kept = np.flatnonzero(graph.data <= longest)
    indptr = np.searchsorted(kept, graph.indptr)
    return sparse.csr_array((graph.data[kept], graph.indices[kept], indptr), graph.shape)


def _higher_bars(
    distances: MatrixLike, longest: float, max_dim: int, field: int, rounding: float
) -> list[Array]:
    """Return the bars of degree 3 and above, from gudhi."""
    n = distances.shape[0]
    is_table = isinstance(distances, np.ndarray)
    degrees = (distances <= longest).sum(axis=1) - 1 if is_table else np.diff(distances.indptr)
    top = min(max_dim, (degrees.max() - 1) // 2 + 1)  # a k-cycle needs vertices with 2k neighbours
    n_simplices = max(special.comb(degrees, k).sum() / (k + 1) for k in range(max(top, 0) + 1))
    check_memory(
        8 * n_simplices, f"Rips persistence up to degree {max_dim}", f"{REMEDY} or max_dim"
    )
    bars = []
    if top > 2:
        if is_table:
            rows, columns = np.nonzero(np.tril(distances <= longest, -1))
            lengths = distances[rows, columns]
        else:
            edges = sparse.tril(distances, format="coo")
            rows, columns, lengths = edges.row, edges.col, edges.data
        bars = gudhi_rips_bars(rows, columns, lengths, n, max_dim=int(top), field=field)[3:]
    bars += [np.empty((0, 2)) for _ in range(max_dim - 2 - len(bars))]
    return [_longest_last(item[item[:, 1] > item[:, 0] * (1 + rounding)]) for item in bars]


def _cech(X: Array, max_dim: int, max_scale: float, field: int, n_landmarks: int | None) -> _Result:
    landmarks, error_bound = None, 0.0
    if n_landmarks is not None and n_landmarks < len(X):
        landmarks, radii = farthest_points(X, n_landmarks)
        X, error_bound = X[landmarks], float(radii[-1])
    bars = cech_bars(X, max_dim=max_dim, max_scale=max_scale, field=field)
    return _Result([_longest_last(item) for item in bars], landmarks, error_bound)


def _longest_last(bars: Array) -> Array:
    return bars.take(np.argsort(bars[:, 1] - bars[:, 0]), axis=0)
