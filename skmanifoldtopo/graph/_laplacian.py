"""Self-scaling affinities between neighbours, and the Laplacians made from them."""

import numpy as np
from scipy import sparse

from .._utils import Array, plain_kernel
from ..neighbors import csr_from_neighbors

_SHARPNESS = 4.0
_LARGEST_SQUARED_RATIO = 4.0  # so that an outlier's weights never underflow to zero
_COINCIDENT = 1e-5  # share of the local scale that float32 rounding upstream may move a row by


def local_scales(distances: Array) -> Array:
    """Return each row's distance to its last neighbour; where that is 0, the least other's."""
    scales = np.max(distances, axis=1, where=np.isfinite(distances), initial=0.0)
    positive = scales > 0
    return np.where(positive, scales, scales[positive].min() if positive.any() else 1.0)


def _affinities(
    distances: Array, indices: Array, row_scales: Array, scales: Array, sharpness: float, count: int
) -> Array:
    """Return the Gaussian weights of each row's first ``count`` neighbours."""
    lengths = distances[:, :count]
    # Two quotients, because a square or a product of lengths can overflow.
    with np.errstate(over="ignore"):
        squares = (lengths / row_scales[:, None]) * (lengths / scales[indices[:, :count]])
    return np.exp(-sharpness * np.minimum(squares, _LARGEST_SQUARED_RATIO)) * (lengths < np.inf)


def average_directions(weights: Array, indices: Array) -> sparse.csr_array:
    """Return the mean of the weights from each row to its neighbours and back; 0 is no edge."""
    halves = csr_from_neighbors(weights / 2, indices[:, : weights.shape[1]], len(weights))
    return halves + halves.T


def affinity_graph(distances: Array, indices: Array) -> sparse.csr_array:
    """Return symmetric edge weights that do not depend on the unit of length.

    A neighbour at distance d weighs ``exp(-4 min(d**2 / (s_i s_j), 4))``, with s from
    :func:`local_scales`, and the two directions are averaged.
    """
    scales = local_scales(distances)
    weights = _affinities(distances, indices, scales, scales, _SHARPNESS, indices.shape[1])
    return average_directions(weights, indices)


def shared_neighbor_graph(distances: Array, indices: Array, n_neighbors: int) -> sparse.csr_array:
    """Return edge weights that are low where two rows have few neighbours in common.

    Such edges are the ones that tend to join different classes. A neighbour at distance d weighs
    ``exp(-5 min(d**2 / (s_i s_j), 4))`` times the square root of the share of neighbours in common,
    with s the distance to the 7th of 10 neighbours, and the two directions are averaged.
    All the listed neighbours are compared, but only the first ``n_neighbors`` get an edge.
    """
    scales = local_scales(distances[:, : -(-7 * n_neighbors // 10)])
    indices = indices.astype(np.uint32, order="C")
    weights = _affinities(distances, indices, scales, scales, 1.25 * _SHARPNESS, n_neighbors)
    _weigh_by_share_in_common(indices, np.zeros(len(indices), dtype=np.uint8), weights)
    return average_directions(weights, indices)


@plain_kernel
def _weigh_by_share_in_common(indices: Array, is_near: Array, weights: Array) -> None:
    """Compare the neighbourhoods of each edge's ends; a row belongs to its own."""
    width = indices.shape[1]
    for row in range(len(indices)):
        is_near[row] = 1
        for position in range(width):
            is_near[indices[row, position]] = 1
        for edge in range(weights.shape[1]):
            count, other = 1, indices[row, edge]
            for position in range(width):
                count += is_near[indices[other, position]]
            weights[row, edge] *= np.sqrt(count / (width + 1))
        is_near[row] = 0
        for position in range(width):
            is_near[indices[row, position]] = 0


def extension_shares(distances: Array, indices: Array, scales: Array) -> Array:
    """Return the weights with which new rows average their fitted neighbours, of those ``scales``.

    A row that coincides with a fitted one gives it all the weight.
    """
    row_scales, count = local_scales(distances), indices.shape[1]
    weights = _affinities(distances, indices, row_scales, scales, _SHARPNESS, count)
    weights[distances[:, 0] <= _COINCIDENT * scales[indices[:, 0]], 1:] = 0
    totals = weights.sum(axis=1, keepdims=True)
    return weights / (totals + (totals == 0))


def laplacian(affinity: sparse.csr_array, *, plus: Array | float = 0.0) -> sparse.csr_array:
    """Return ``D - W`` for symmetric weights W with row sums D, and ``plus`` on the diagonal."""
    return sparse.diags_array(affinity.sum(axis=1) + plus, format="csr") - affinity
