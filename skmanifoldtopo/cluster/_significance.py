"""Do clusters lower the variance by more than they would in one Gaussian?"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils import TIE, Array, MatrixLike, check_int, check_points, joblib_map
from ._clusterer import centred, check_clusterer, cluster_means, fit_copy, is_kmeans


@dataclass(frozen=True, eq=False)
class ClusterSignificance:
    """The result of :func:`cluster_significance`.

    Attributes
    ----------
    pvalue : float
        The chance that one Gaussian looks at least as clustered.
    variance_drop : float
        The share of the variance that the clusters remove: 1 - within / total. It is measured
        about the clusterer's ``cluster_centers_``, such as exemplars, or else the cluster means.
    expected_drop : float
        The mean drop in one Gaussian. For 2-means on many rows it nears
        ``2 / (pi * effective_dimension)``.
    effective_dimension : float
        The total variance over that of the first principal axis.
    n_clusters : int
        The number of clusters found in the data, without noise.
    labels : ndarray of shape (n_samples,)
        The clusterer's labels for the data.
    null_drops : ndarray of shape (n_simulations,)
        The drop in each simulation.
    """

    pvalue: float
    variance_drop: float
    expected_drop: float
    effective_dimension: float
    n_clusters: int
    labels: Array = field(repr=False)
    null_drops: Array = field(repr=False)


def cluster_significance(
    X: MatrixLike,
    clusterer: Any,
    *,
    n_simulations: int = 200,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> ClusterSignificance:
    """Test whether clusters lower the variance by more than they would in one Gaussian.

    The clusterer is run on Gaussian samples that have exactly the data's mean and covariance. The
    test is exact for every Gaussian, every clusterer and any number of features. A small p-value
    means "not one Gaussian": a long uniform segment earns one too.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Independent rows.
    clusterer : estimator
        Anything with ``fit_predict``, including a Pipeline. Copies of it are fitted. Their
        partitions are ranked by the ratio of Calinski and Harabasz: the drop about the cluster
        means, allowing for their number. Rows labelled -1 are noise, and keep all their variance.
    n_simulations : int, default=200
        The number of Gaussian samples. The least p-value is ``1 / (n_simulations + 1)``.
    random_state : int, RandomState or None, default=0
        Draws the samples, and seeds the clusterer if it has no seed.
    n_jobs : int, optional
        The number of simulations at a time, on joblib's backend.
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
    n_simulations = check_int(n_simulations, "n_simulations")
    seeds = check_random_state(random_state).randint(2**31, size=n_simulations + 1).tolist()
    X = check_points(X, ensure_min_samples=3)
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
        X, mean = X.copy(), X[0] - rows[0] * scale

    measure = partial(_cluster_and_measure, clusterer)
    drop, ratio, n_clusters, labels = measure(X, seeds[0])

    def simulate(seed: int) -> tuple[float, float]:
        sample = _gaussian_rows(len(rows), loadings, np.random.default_rng(seed))
        return measure(sample + mean, seed)[:2]

    null = joblib_map(
        simulate,
        seeds[1:],
        n_jobs=n_jobs,
        verbose=verbose,
        description="Simulations",
    )
    null_drops, null_ratios = np.transpose(null)
    n_as_large = np.sum((null_ratios >= ratio) | np.isclose(null_ratios, ratio, rtol=TIE, atol=0))
    return ClusterSignificance(
        pvalue=float(1 + n_as_large) / (n_simulations + 1),
        variance_drop=drop,
        expected_drop=float(null_drops.mean()),
        effective_dimension=effective_dimension,
        n_clusters=n_clusters,
        labels=labels,
        null_drops=null_drops,
    )


def _gaussian_rows(n_rows: int, loadings: Array, generator: np.random.Generator) -> Array:
    """Draw Gaussian rows, given a sample mean of 0 and the scatter ``loadings.T @ loadings``."""
    noise = generator.standard_normal((n_rows, len(loadings)))
    noise -= noise.mean(axis=0)
    if n_rows >= 2 * len(loadings) + 10:  # well conditioned, so the quicker factorisation is safe
        return noise @ np.linalg.solve(np.linalg.cholesky(noise.T @ noise).T, loadings)
    frame, triangle = np.linalg.qr(noise)
    return frame * np.sign(triangle.diagonal()) @ loadings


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

    left = share_left(means, codes)
    ratio = _variance_ratio(left, len(X), n_clusters)
    # The noise in exemplars would cost the test its power, so they count in the drop alone.
    own = getattr(fitted, "cluster_centers_", ())
    if np.shape(own)[1:] == X.shape[1:] and labels.dtype.kind in "iu" and labels.max() < len(own):
        left = share_left(np.asarray(own) / scale - mean, labels)
    return 1 - left, ratio, n_clusters, labels


def _variance_ratio(share_left: float, n_rows: int, n_clusters: int) -> float:
    if not 1 < n_clusters < n_rows:
        return -np.inf
    return (1 - share_left) / max(share_left, 1e-20) * (n_rows - n_clusters) / (n_clusters - 1)
