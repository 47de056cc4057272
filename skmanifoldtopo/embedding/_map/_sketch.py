"""The first sketch of a map, from distances to a few rows, and what it tells of the data."""

import numpy as np
from scipy import sparse

from ..._linalg import orient
from ..._utils import Array, row_blocks, some_rows
from ...graph import local_scales, shortest_paths
from ...neighbors import NeighborIndex, csr_from_neighbors, pairwise_distances
from .._base import STRAY, pad_columns

_N_PATHS, _N_STRAIGHT = 32, 64  # pivots; a straight distance costs far less than a path
_FARTHEST = 3  # typical distances; a few remote rows must not shrink all the others to a dot
_N_PROBES, _N_COMPARED = 500, 5


def straight_distances(
    index: NeighborIndex, order: Array, n_pivots: int = _N_STRAIGHT
) -> tuple[Array, float]:
    """Return the distances from each row to the first few, in a unit that is returned too.

    The rows are those of the index in the given order, and the unit is a typical distance.
    """
    pivots, unit = order[:n_pivots], 0.0
    table = np.empty((len(order), len(pivots)), index.X.dtype)
    for rows in row_blocks(len(order), 16 * index.X.shape[1], max_rows=4096):
        if index.metric == "precomputed":
            block = index.X[np.ix_(order[rows], pivots)]
        else:
            block = pairwise_distances(index.X[order[rows]], index.X[pivots], metric=index.metric)
        unit = unit or float(np.median(some_rows(block)))
        table[rows] = np.minimum(block / unit, _FARTHEST)
    return table, unit


def path_distances(
    distances: Array, indices: Array, index: NeighborIndex, order: Array, n_jobs: int | None
) -> Array:
    """Return the distances from each row to the first few, in multiples of a typical one.

    They run along the graph, and straight between its components. Row ``i`` of the graph is row
    ``order[i]`` of the index.
    """
    scales = local_scales(distances)
    unit = np.median(scales)
    lengths = np.minimum(distances, STRAY * scales[indices]) / unit
    graph = csr_from_neighbors(np.where(distances < np.inf, lengths, 0), indices, len(indices))
    pivots = np.arange(min(_N_PATHS, len(indices)))
    table = shortest_paths(graph.maximum(graph.T), pivots, n_jobs=n_jobs).T
    is_joined = table < np.inf
    typical = np.quantile(table[is_joined], 0.5, method="higher") or 1.0
    if not is_joined.all():
        if index.lists_edges:  # unknown, and chance keeps components apart and the sketch in doubt
            across = table[is_joined].max() * np.random.default_rng(0).uniform(1, 2, table.shape)
        else:
            across, its_unit = straight_distances(index, order, len(pivots))
            across = across * (its_unit / unit)
        table = np.where(is_joined, table, across)
    return table / typical


def pivot_scaling(table: Array, n_axes: int) -> Array:
    """Return coordinates by pivot MDS (Brandes and Pich, 2007), of spread 1 on the first axis."""
    products = table**2
    products -= products.mean(axis=0, dtype=float)
    products -= products.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(products.T @ products)[1][:, ::-1][:, :n_axes]
    points = products @ (axes * orient(axes))
    # The pivots' own spread has stretched each axis once more.
    spreads = points.std(axis=0)
    points /= np.sqrt(np.maximum(spreads, 1e-6 * spreads[0]) * spreads[0])
    return pad_columns(points, n_axes)


def false_closeness(points: Array, table: Array) -> float:
    """Return how far apart, at least, a tenth of the pairs are that the sketch shows together."""
    count = min(_N_COMPARED, len(points) - 1)
    near = NeighborIndex(points).kneighbors(count + 1, points[:_N_PROBES])[1][:, 1:]
    return float(np.quantile(np.abs(table[near] - table[:_N_PROBES, None]).max(axis=2), 0.9))


def roughness(points: Array, graph: sparse.csr_array) -> float:
    """Return the share of the first coordinate's variance that lies between neighbours.

    It is smoothed first, since the zigzag of paths is no property of the data.
    """
    degrees, values = graph.sum(axis=1), points[:, 0]
    for _ in range(4):
        values = (values + 3 * (graph @ values) / degrees) / 4
    values = values - np.average(values, weights=degrees)
    return float(1 - values @ (graph @ values) / (degrees @ values**2))
