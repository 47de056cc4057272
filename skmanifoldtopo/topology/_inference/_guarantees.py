"""What theory guarantees about the homology of a sample."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..._utils import MatrixLike, check_int, check_option, check_real, thread_map
from ...neighbors import NeighborIndex, csr_from_neighbors, take_rows, unique_rows
from .._filtrations import FILTRATIONS
from ._sample import check_cloud, invariant_order

_FEW_NEIGHBORS = 2**17  # neighbours that are cheap to list


def nsw_sample_size(*, volume: float, reach: float, dim: int, radius: float, delta: float) -> int:
    """Return how many points guarantee that their balls have the homology of a manifold.

    This is the bound of Niyogi, Smale and Weinberger (2008). It holds for a compact manifold
    without boundary, sampled uniformly and without noise. It is loose: a few times fewer points
    usually do.

    Parameters
    ----------
    volume : float
        The manifold's length, area or volume.
    reach : float
        The distance from the manifold to its medial axis; for a sphere, the radius.
    dim : int
        The dimension of the manifold.
    radius : float
        The radius of the balls, less than half of ``reach``.
    delta : float
        The greatest probability of failure, between 0 and 1.

    Returns
    -------
    n_samples : int
        With this many points, ``betti_numbers(X, radius)`` is right with probability above
        ``1 - delta``.

    Examples
    --------
    >>> from math import pi
    >>> from skmanifoldtopo import nsw_sample_size
    >>> nsw_sample_size(volume=2 * pi, reach=1, dim=1, radius=0.4, delta=0.05)
    225
    """
    volume, reach = check_real(volume, "volume", above=0), check_real(reach, "reach", above=0)
    dim, delta = check_int(dim, "dim"), check_real(delta, "delta", above=0, below=1)
    radius = check_real(radius, "radius, being under half the reach,", above=0, below=reach / 2)
    log_unit_ball = dim / 2 * math.log(math.pi) - math.lgamma(dim / 2 + 1)

    def log_n_balls(size: float) -> float:
        cosine = math.sqrt(1 - (size / reach / 2) ** 2)
        return math.log(volume) - log_unit_ball - dim * math.log(cosine * size)

    if log_n_balls(radius / 4) < 0:
        raise ValueError(
            f"No closed manifold of dimension {dim} and reach {reach:g} has a volume as small as "
            f"{volume:g}. Give both in the same unit."
        )
    if log_n_balls(radius / 4) > 700:
        raise ValueError(f"The bound for dim={dim} and radius={radius:g} exceeds 1e300 points.")
    bound = math.exp(log_n_balls(radius / 4)) * (log_n_balls(radius / 8) - math.log(delta))
    return math.floor(bound) + 1


def confidence_band(
    X: MatrixLike,
    *,
    alpha: float = 0.05,
    filtration: str = "rips",
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    n_subsamples: int = 200,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> float:
    """Return the lifetime above which a bar of ``persistence(X)`` is significant.

    This is the subsampling method of Fasy et al. (2014). Subsamples of ``n / log(n)`` distinct rows
    bound the Hausdorff distance from the sample to the shape behind it. As ``n`` grows, with
    probability ``1 - alpha`` or more the true diagram lies within half the returned lifetime of
    the sample's, in bottleneck distance. The band is conservative, and outliers make it useless;
    :func:`infer_topology` finds far more, without a guarantee.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Points, or dense square distances under ``metric="precomputed"``.
    alpha : float, default=0.05
        The level of significance.
    filtration : {"rips", "cech"}, default="rips"
        That of the diagram. Rips values are lengths and Cech values radii, so the Rips band is
        twice as wide.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``. The guarantee needs the triangle inequality.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    n_subsamples : int, default=200
        The number of subsamples; at least ``1 / alpha``.
    random_state : int, RandomState or None, default=0
        Seeds the subsamples.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show a progress bar.

    Returns
    -------
    band : float
        Pass it as ``band`` to :func:`~skmanifoldtopo.plotting.plot_diagram`.

    Examples
    --------
    >>> from skmanifoldtopo import confidence_band, persistence
    >>> from skmanifoldtopo.datasets import make_circle
    >>> X, _ = make_circle(2000)
    >>> births, deaths = persistence(X, filtration="cech")[1].T
    >>> int(sum(deaths - births > confidence_band(X, filtration="cech")))
    1
    """
    alpha = check_real(alpha, "alpha", above=0, below=1)
    check_option(filtration, "filtration", ("rips", "cech"))
    check_int(n_subsamples, "n_subsamples", at_least=math.ceil(1 / alpha))
    X, metric = check_cloud(X, metric, metric_params, n_jobs)
    X = take_rows(X, unique_rows(X, metric)[0], metric)
    n_points = X.shape[0]
    if n_points < 3:
        raise ValueError(f"Subsampling needs at least 3 distinct points; got {n_points}.")
    order, size = invariant_order(X, metric), int(n_points / math.log(n_points))

    # One search serves every subsample, which holds one of 4 ln n neighbours for 98% of the
    # points. In small samples it pays to list so many that a subsample seldom leaves any point out.
    log = math.log(n_points)
    n_neighbors = math.ceil(max(4 * log, min(log * (log + 2), _FEW_NEIGHBORS / n_points)))
    distances, neighbors = NeighborIndex(X, metric).kneighbors(
        min(n_neighbors, n_points - 1), n_jobs=n_jobs
    )
    listed_by = csr_from_neighbors(distances, neighbors, n_points).T.tocsr()
    seed = check_random_state(random_state).randint(2**31 - 1)

    def hausdorff(subsample: int) -> float:
        rows = order[np.random.default_rng([seed, subsample]).choice(n_points, size, replace=False)]
        gaps, reached = np.full(n_points, np.inf), listed_by[rows]
        np.minimum.at(gaps, reached.indices, reached.data)
        gaps[rows] = 0
        if len(far := np.flatnonzero(gaps == np.inf)):
            queries = X[np.ix_(far, rows)] if metric == "precomputed" else X[far]
            index = NeighborIndex(take_rows(X, rows, metric), metric)
            gaps[far] = index.kneighbors(1, queries)[0][:, 0]
        return gaps.max()

    gaps = thread_map(
        hausdorff, range(n_subsamples), n_jobs=n_jobs, verbose=verbose, description="Subsamples"
    )
    # Twice the quantile bounds the move of each end of a bar, in radii.
    quantile = np.quantile(gaps, 1 - alpha, method="higher")
    return float(quantile) * 4 * FILTRATIONS[filtration].stability
