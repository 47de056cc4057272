"""Distances by random walks on a neighbour graph (Damrich, Berens and Kobak, 2024)."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..._utils import Array, MatrixLike, check_int, check_memory, check_option
from ...neighbors import NeighborIndex, csr_from_neighbors, pairwise_distances, unique_rows

SPECTRAL_METRICS = {
    "resistance": {"n_neighbors": 15},
    "diffusion": {"n_neighbors": 15, "n_steps": 8},
}


def spectral_distances(
    X: MatrixLike, metric: str, metric_params: dict[str, Any] | None, n_jobs: int | None
) -> Array:
    """Return the table of corrected effective resistances, or of diffusion distances.

    Both average over all paths, so the few edges that noise lays across a hole hardly shorten them.
    """
    parameters = SPECTRAL_METRICS[metric].copy()
    for name, value in (metric_params or {}).items():
        check_option(
            name, f'A key of metric_params under metric="{metric}"', SPECTRAL_METRICS[metric]
        )
        parameters[name] = check_int(value, name)
    check_memory(
        48.0 * X.shape[0] ** 2,
        f"The {metric} distances of {X.shape[0]:,} rows",
        "Pass a sample of the rows",
    )
    first, inverse = unique_rows(X)
    if len(first) == 1:
        return np.zeros((len(inverse),) * 2)
    count = min(parameters["n_neighbors"], len(first) - 1)
    neighbors = NeighborIndex(X[first]).kneighbors(count, n_jobs=n_jobs)[1]
    graph = csr_from_neighbors(np.ones(neighbors.shape), neighbors, len(first))
    graph = graph.maximum(graph.T)
    roots = np.sqrt(graph.sum(axis=1))[:, None]
    values, vectors = np.linalg.eigh(graph.toarray() / roots / roots.T)
    if metric == "diffusion":
        weights = np.sqrt(graph.sum()) * values ** parameters["n_steps"]
        table = pairwise_distances(vectors * weights / roots)
    else:
        n_parts, part = connected_components(graph)
        values, vectors = values[:-n_parts], vectors[:, :-n_parts]  # each part has an eigenvalue 1
        table = pairwise_distances(vectors * (values / np.sqrt(1 - values)) / roots) ** 2
        table[part[:, None] != part] = np.inf
    return table[np.ix_(inverse, inverse)]
