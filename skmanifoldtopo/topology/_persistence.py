"""Persistent homology of one point cloud."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._utils import Array, MatrixLike, check_distances, check_field, check_int, check_points
from ._diagrams import Diagrams


def cloud_bars(
    X: MatrixLike,
    *,
    max_dim: int = 1,
    filtration: str = "rips",
    max_scale: float = np.inf,
    field: int = 2,
    n_landmarks: int | None = None,
    metric: Any = "euclidean",
    dtm_neighbors: int | None = None,
) -> list[Array]:
    """Return the bars of checked points or distances, in no set order."""
    from ._gudhi import gudhi_rips_bars

    if filtration == "cech":
        from ._cech import cech_bars

        return cech_bars(X, max_dim=max_dim, max_scale=max_scale, field=field)
    if n_landmarks is not None or dtm_neighbors is not None or sparse.issparse(X):
        raise NotImplementedError("Landmarks, weights and sparse input need the edge sweep.")
    distances = X if metric == "precomputed" else cdist(X, X, metric)
    limit = min(max_scale, distances.max(axis=1).min())
    rows, columns = np.nonzero(np.triu(distances <= limit, 1))
    lengths = distances[rows, columns]
    return gudhi_rips_bars(rows, columns, lengths, len(X), max_dim=max_dim, field=field)


def persistence(
    X: MatrixLike,
    *,
    max_dim: int = 1,
    filtration: str = "rips",
    max_scale: float = np.inf,
    field: int = 2,
    metric: Any = "euclidean",
    n_jobs: int | None = None,
) -> Diagrams:
    """Compute the persistence diagrams of one point cloud."""
    max_dim, field = check_int(max_dim, "max_dim", at_least=0), check_field(field)
    X = check_distances(check_points(X)) if metric == "precomputed" else check_points(X)
    bars = cloud_bars(
        X, max_dim=max_dim, filtration=filtration, max_scale=max_scale, field=field, metric=metric
    )
    bars = [item[np.argsort(item[:, 1] - item[:, 0], kind="stable")] for item in bars]
    return Diagrams(bars, filtration=filtration, field=field, max_scale=max_scale)
