"""Are clusters more than a clusterer would find in one lump?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from .._utils import TIE, Array, MatrixLike, check_int, check_option, check_points, joblib_map
from ._clusterer import centred, check_clusterer, cluster_means, fit_copy, is_kmeans, is_tame
from ._valleys import NULLS, valley_pvalue


@dataclass(frozen=True, eq=False)
class ClusterSignificance:
    """The result of :func:`cluster_significance`.

    Attributes
    ----------
    pvalue : float
        The chance that one lump, or one Gaussian if that is the null, looks as clustered.
    variance_drop : float
        The share of the variance that the clusters remove: 1 - within / total. It is measured
        about the clusterer's ``cluster_centers_``, such as exemplars, or else the cluster means.
    effective_dimension : float
        The total variance over that of the first principal axis.
    n_clusters : int
        The number of clusters found in the data, without noise.
    labels : ndarray of shape (n_samples,)
        The clusterer's labels for the data. Under the default null a few wild rows, several times
        as far out as the rest, take no part and get -1.
    """

    pvalue: float
    variance_drop: float
    effective_dimension: float
    n_clusters: int
    labels: Array = field(repr=False)
    _simulate: Callable[[], Any] = field(repr=False)

    @cached_property
    def null_drops(self) -> Array:
        """The drop in each Gaussian sample, simulated on first use if the test did not need it."""
        return np.array(self._simulate())[:, 0]

    @property
    def expected_drop(self) -> float:
        """The mean of `null_drops`. For 2-means it nears ``2 / (pi * effective_dimension)``."""
        return float(self.null_drops.mean())


def cluster_significance(
    X: MatrixLike,
    clusterer: Any,
    *,
    null: str = "unimodal",
    n_simulations: int = 200,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> ClusterSignificance:
    """Test whether the clusters are more than the clusterer would find in one lump.

    By default they must be parted by a valley. Each tenth of the rows is held out in turn, the
    rest are clustered, and the held-out rows are counted at neighbouring centres and between
    them. A lump that is flat, skewed, heavy-tailed or has outliers has no valley.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Independent rows.
    clusterer : estimator
        Anything with ``fit_predict``, including a Pipeline. Copies of it are fitted. Rows
        labelled -1 are noise: they belong to no centre, and keep all their variance.
    null : {"unimodal", "gaussian"}, default="unimodal"
        What "no clusters" means. "gaussian" runs the clusterer on Gaussian samples with exactly
        the data's mean and covariance, and ranks the partitions by the ratio of Calinski and
        Harabasz. That is exact for every Gaussian and sees clusters that overlap, but a small
        p-value then means only "not one Gaussian": a uniform square earns one too.
    n_simulations : int, default=200
        The number of Gaussian samples. Their least p-value is ``1 / (n_simulations + 1)``.
    random_state : int, RandomState or None, default=0
        Draws the folds or the samples, and seeds the clusterer if it has no seed.
    n_jobs : int, optional
        The number of fits at a time, on joblib's backend.
    verbose : int, default=0
        Show a progress bar.

    Returns
    -------
    ClusterSignificance
        With ``pvalue``, ``variance_drop``, ``expected_drop`` and ``effective_dimension``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> from skmanifoldtopo import cluster_significance
    >>> X = np.random.default_rng(0).normal(size=(100, 3)) * [5, 1, 1]
    >>> result = cluster_significance(X, KMeans(2))
    >>> result.variance_drop > 0.5, result.pvalue < 0.05
    (True, False)
    """
    check_clusterer(clusterer)
    check_option(null, "null", NULLS)
    n_simulations = check_int(n_simulations, "n_simulations")
    seeds = check_random_state(random_state).randint(2**31, size=n_simulations + 1).tolist()
    X = check_points(X, metric="euclidean", ensure_min_samples=3)
    is_kept = is_tame(X) | (null == "gaussian")
    X = X[is_kept]
    rows, scale = centred(X)
    if not rows.any():
        raise ValueError("All rows of X are equal, so there is no variance for clusters to lower.")
    scores, spreads, axes = np.linalg.svd(rows, full_matrices=False)
    rank = min(len(X) - 1, X.shape[1])
    effective_dimension = float(np.sum((spreads / spreads[0]) ** 2))
    if is_kmeans(clusterer):  # principal coordinates serve, and are fewer
        loadings = np.diag(spreads[:rank] / spreads[0])
        X, mean = scores[:, :rank] @ loadings, np.zeros(rank)
    else:
        loadings = spreads[:rank, None] * axes[:rank] * scale
        mean = X[0] - rows[0] * scale

    drop, ratio, n_clusters, labels = _cluster_and_measure(clusterer, X.copy(), seeds[0])
    if not is_kept.all():
        labels = np.where(is_kept, labels[np.cumsum(is_kept) - 1], -1)
    how: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    draw = partial(_measure_gaussian, clone(clusterer, safe=False), len(rows), mean, loadings)
    simulate = partial(joblib_map, draw, seeds[1:], description="Simulations", **how)
    if null == "gaussian":
        simulated = np.array(simulate())
        is_as_large = simulated[:, 1] >= ratio * (1 - np.sign(ratio) * TIE)
        pvalue, simulate = float(1 + is_as_large.sum()) / len(seeds), partial(np.copy, simulated)
    else:
        pvalue = valley_pvalue(
            rows,
            lambda mask: fit_copy(clusterer, X[mask], seeds[0])[1],
            n_clusters,
            seeds[0],
            **how,
        )
    return ClusterSignificance(pvalue, drop, effective_dimension, n_clusters, labels, simulate)


def _measure_gaussian(
    clusterer: Any, n_rows: int, mean: Array, loadings: Array, seed: int
) -> tuple[float, float]:
    """Cluster Gaussian rows with exactly this mean, and the scatter ``loadings.T @ loadings``."""
    noise = np.random.default_rng(seed).standard_normal((n_rows, len(loadings)))
    noise -= noise.mean(axis=0)
    if n_rows >= 2 * len(loadings) + 10:  # well conditioned, so the quicker factorisation is safe
        sample = noise @ np.linalg.solve(np.linalg.cholesky(noise.T @ noise).T, loadings)
    else:
        frame, triangle = np.linalg.qr(noise)
        sample = frame * np.sign(triangle.diagonal()) @ loadings
    return _cluster_and_measure(clusterer, sample + mean, seed)[:2]


def _cluster_and_measure(clusterer: Any, X: Array, seed: int) -> tuple[float, float, int, Array]:
    """Return the drop in variance, the Calinski-Harabasz ratio, the clusters and the labels."""
    rows, scale = centred(X)
    mean = X[0] / scale - rows[0]
    fitted, labels = fit_copy(clusterer, X, seed)
    means, codes = cluster_means(rows, labels)
    n_clusters = len(means)

    def share_left(centers: Array, positions: Array) -> float:
        residuals = rows - np.vstack([centers, np.zeros(X.shape[1])])[positions]
        return float(np.einsum("ij,ij", residuals, residuals) / np.einsum("ij,ij", rows, rows))

    left, ratio = share_left(means, codes), -np.inf
    if 1 < n_clusters < len(X):
        ratio = (1 - left) / max(left, 1e-20) * (len(X) - n_clusters) / (n_clusters - 1)
    # The noise in exemplars would cost the test its power, so they count in the drop alone.
    own = getattr(fitted, "cluster_centers_", ())
    if np.shape(own)[1:] == X.shape[1:] and labels.dtype.kind in "iu" and labels.max() < len(own):
        left = share_left(np.asarray(own) / scale - mean, labels)
    return 1 - left, ratio, n_clusters, labels
