"""Self-scaling affinities between neighbours, and the Laplacians made from them."""

import numpy as np
from scipy import sparse

from .._utils import Array, kernel
from ._build import csr_from_neighbors

_SHARPNESS = 4.0
_LARGEST_SQUARED_RATIO = 4.0  # so that an outlier's weights never underflow to zero
_COINCIDENT = 1e-5  # share of the local scale that float32 rounding upstream may move a row by


def local_scales(distances: Array) -> Array:
    """Return each row's distance to its last neighbour, which is never zero.

    Parameters
    ----------
    distances : ndarray of shape (n_rows, n_neighbors)
        Sorted distances to the nearest neighbours.

    Returns
    -------
    ndarray of shape (n_rows,)
        Positive lengths. A row whose neighbours all coincide with it gets the least of the others.
    """
    scales = np.max(distances, axis=1, where=np.isfinite(distances), initial=0.0)
    positive = scales > 0
    return np.where(positive, scales, scales[positive].min() if positive.any() else 1.0)


def _affinities(distances: Array, indices: Array, row_scales: Array, scales: Array) -> Array:
    # Two quotients, because a square or a product of lengths can overflow.
    with np.errstate(over="ignore"):
        squared_ratios = (distances / row_scales[:, None]) * (distances / scales[indices])
    weights = np.exp(-_SHARPNESS * np.minimum(squared_ratios, _LARGEST_SQUARED_RATIO))
    return np.where(np.isfinite(distances), weights, 0.0)


def affinity_graph(distances: Array, indices: Array) -> sparse.csr_array:
    """Return symmetric edge weights that do not depend on the unit of length.

    A neighbour at distance d weighs ``exp(-4 min(d**2 / (s_i s_j), 4))``, with s from
    :func:`local_scales`, and the two directions are averaged.

    Parameters
    ----------
    distances, indices : ndarray of shape (n_rows, n_neighbors)
        Each row's neighbours among the same rows, without itself.

    Returns
    -------
    csr_array of shape (n_rows, n_rows)
    """
    scales = local_scales(distances)
    halves = _affinities(distances, indices, scales, scales) / 2
    directed = csr_from_neighbors(halves, indices, len(indices))
    return directed + directed.T


def shared_neighbor_graph(distances: Array, indices: Array, n_neighbors: int) -> sparse.csr_array:
    """Return edge weights that are low where two rows have few neighbours in common.

    Such edges are the ones that tend to join different classes. A neighbour at distance d weighs
    ``exp(-5 min(d**2 / (s_i s_j), 4))`` times the square root of the share of neighbours in common,
    with s the distance to the 7th of 10 neighbours, and the two directions are averaged.

    Parameters
    ----------
    distances, indices : ndarray of shape (n_rows, n_compared)
        Each row's neighbours among the same rows, without itself. All of them are compared.
    n_neighbors : int
        How many of the nearest get an edge.

    Returns
    -------
    csr_array of shape (n_rows, n_rows)
    """
    lengths, ends = distances[:, :n_neighbors], indices[:, :n_neighbors]
    scales = local_scales(lengths[:, : -(-7 * n_neighbors // 10)])
    shares = np.empty(lengths.shape)
    _share_in_common(np.ascontiguousarray(indices), np.full(len(indices), -1), shares)
    halves = _affinities(lengths, ends, scales, scales) ** 1.25 * np.sqrt(shares) / 2
    directed = csr_from_neighbors(halves, ends, len(ends))
    return directed + directed.T


@kernel
def _share_in_common(indices: Array, seen_by: Array, shares: Array) -> None:
    """Compare the neighbourhoods of each edge's ends; a row belongs to its own."""
    for row in range(len(indices)):
        seen_by[row] = row
        for position in range(indices.shape[1]):
            seen_by[indices[row, position]] = row
        for edge in range(shares.shape[1]):
            count = 1
            for position in range(indices.shape[1]):
                count += seen_by[indices[indices[row, edge], position]] == row
            shares[row, edge] = count / (indices.shape[1] + 1)


def extension_weights(distances: Array, indices: Array, scales: Array) -> sparse.csr_array:
    """Return the weights with which new rows average the values of their fitted neighbours.

    Parameters
    ----------
    distances, indices : ndarray of shape (n_queries, n_neighbors)
        Each query's neighbours among the fitted rows, nearest first.
    scales : ndarray of shape (n_fitted,)
        :func:`local_scales` of the fitted rows.

    Returns
    -------
    csr_array of shape (n_queries, n_fitted)
        Rows sum to 1. A query that coincides with a fitted row has one entry, for that row.
    """
    weights = _affinities(distances, indices, local_scales(distances), scales)
    coincident = distances[:, 0] <= _COINCIDENT * scales[indices[:, 0]]
    weights[coincident, 1:] = 0
    totals = weights.sum(axis=1, keepdims=True)
    matrix = csr_from_neighbors(weights / np.where(totals > 0, totals, 1), indices, len(scales))
    matrix.eliminate_zeros()
    return matrix


def laplacian(affinity: sparse.csr_array, *, normalized: bool = False) -> sparse.csr_array:
    """Return ``D - W``, or ``I - D**-0.5 W D**-0.5``, where D holds the row sums of W.

    Parameters
    ----------
    affinity : csr_array of shape (n_rows, n_rows)
        Symmetric non-negative weights W.
    normalized : bool, default=False
        Whether to return the second form, whose eigenvalues lie in [0, 2].

    Returns
    -------
    csr_array of shape (n_rows, n_rows)
        The row of a vertex without edges is zero.
    """
    degrees = affinity.sum(axis=1)
    matrix = sparse.diags_array(degrees, format="csr") - affinity
    if normalized:
        roots = np.sqrt(degrees)
        matrix.data /= np.repeat(roots, np.diff(matrix.indptr)) * roots[matrix.indices]
    return matrix
