"""Running users' clusterers."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans
from sklearn.utils import get_tags

from .._utils import Array, all_but_strays, power_of_two_scale, robust_weights


def check_clusterer(clusterer: Any) -> None:
    """Require an estimator that clusters coordinates."""
    if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
        raise ValueError(
            f"clusterer must be an object with fit_predict, such as KMeans(2); got {clusterer!r}."
        )
    if isinstance(clusterer, BaseEstimator) and get_tags(clusterer).input_tags.pairwise:
        raise ValueError(
            "The clusterer takes precomputed distances, but coordinates are needed. Put the step "
            "that computes the distances in a Pipeline with it."
        )


def is_kmeans(clusterer: Any) -> bool:
    """Tell whether the clusterer is plain k-means, which ignores offset, unit and rotation."""
    return type(clusterer) is KMeans and isinstance(clusterer.init, str)


def fit_copy(clusterer: Any, X: Array, seed: int) -> tuple[Any, Array]:
    """Fit a copy, seeded wherever the user left it unseeded, and return it with its labels."""
    copy = clone(clusterer, safe=False)
    if hasattr(copy, "get_params"):
        parameters = copy.get_params().items()
        unset = [
            name for name, value in parameters if name.endswith("random_state") and value is None
        ]
        copy.set_params(**dict.fromkeys(unset, seed))
    return copy, np.asarray(copy.fit_predict(X))


def cluster_means(X: Array, labels: Array) -> tuple[Array, Array]:
    """Return the mean of each cluster, and each row's position among them; -1 stays for noise."""
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    members = sparse.csc_array((np.ones(len(X)), codes, np.arange(len(X) + 1)))
    is_cluster = names != -1
    positions = np.where(is_cluster, np.cumsum(is_cluster) - 1, -1)
    return (members @ X / sizes[:, None])[is_cluster], positions[codes]


def is_tame(X: Array) -> Array:
    """Mark all rows but a few wild ones, which would take a cluster and an axis for themselves."""
    return all_but_strays(robust_weights(X))


def centred(X: Array) -> tuple[Array, float]:
    """Return the rows less their mean, in a unit in which squares are safe, and that unit."""
    scale = power_of_two_scale(X)
    rows = X / scale
    rows -= rows[0].copy()  # so that a constant column becomes exactly zero
    rows -= rows.mean(axis=0)
    return rows, scale
