"""Designs on a neighbour graph, solved on a few hundred cells of well-joined rows."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from ..._utils import TIE, Array, kernel
from ...geometry import Gaussian, spread_over
from ...graph import AffinityGraph
from ...neighbors import take_rows
from .._features import check_feature_memory
from .._pooled_labels import indicators
from ._greedy import first_best, greedy_picks

_SHIFT = 0.02  # shorter in range than the classifier's kernel, which spreads the picks out
_FIRST_STAGE, _STAGE_GROWTH = 32, 4  # labels
_ROWS_PER_LABEL, _ROWS_PER_CELL = 32, 8
_N_AXES = 48
_LEAST_RIDGE = 1e-10  # with less, rounding could leave a negative variance
_CELL_GROWTH = 1.3
_CROWDING = 0.25  # what is left of a row's appeal for each labelled neighbour


def graph_picks(
    gaussian: Gaussian,
    taken: Array,
    criterion: str,
    ridge: float,
    build_graph: Callable[..., AffinityGraph],
    n_cells: int | None,
) -> Iterator[int]:
    """Yield the distinct rows that are not ``taken``, the most telling first.

    Few labels can only resolve the coarse shape of the data, so the graph's rows and cells grow in
    stages. A stage is fixed by the labels so far, never by how many more will be asked for.
    """
    points, order, metric = gaussian.points, gaussian.order, gaussian.metric
    is_labeled = np.zeros(len(order), dtype=bool)
    is_labeled[taken] = True
    n_labels, stage_end, rows = len(taken), _FIRST_STAGE, order[:0]
    # Principal axes remove noise, but repay their cost only where they drop most of the columns.
    n_axes = _N_AXES if points.shape[1] > 2 * _N_AXES else None
    while n_labels < len(order):
        while stage_end <= n_labels:
            stage_end *= _STAGE_GROWTH
        count = min(n_cells or min(max(2 * stage_end, 128), 1024), len(order))
        check_feature_memory(count, count, 3)
        if len(rows) < len(order):
            n_rows = max(_ROWS_PER_LABEL * stage_end, _ROWS_PER_CELL * count)
            is_sampled = is_labeled.copy()
            is_sampled[spread_over(order, n_rows)] = True
            rows = order[is_sampled[order]]
            sample = take_rows(points, rows, metric)
            weights = build_graph(sample, n_axes=n_axes).weights
        # The centred kernel of a single cell would be zero.
        vertices = _picks_by_cell(weights, max(count, 2), is_labeled[rows], criterion, ridge)
        for vertex in islice(vertices, stage_end - n_labels):
            is_labeled[rows[vertex]] = True
            n_labels += 1
            yield rows[vertex]


def _picks_by_cell(
    weights: sparse.csr_array, n_cells: int, is_labeled: Array, criterion: str, ridge: float
) -> Iterator[int]:
    """Yield for each cell that the design asks for its best-joined vertex away from the labels."""
    appeal, cells = weights.sum(axis=1), find_cells(weights, n_cells)
    members = indicators(cells)
    features = _cell_features((members.T @ weights @ members).toarray())
    precision = max(ridge, _LEAST_RIDGE) * np.eye(len(features))
    open_cells = np.where(is_labeled, -1, cells)
    appeal *= _CROWDING ** (weights.sign() @ is_labeled)
    for cell in greedy_picks(features, precision, criterion, cells[is_labeled], np.bincount(cells)):
        vertex = first_best(appeal, open_cells == cell)
        yield vertex
        open_cells[vertex] = -1
        appeal[weights.indices[weights.indptr[vertex] : weights.indptr[vertex + 1]]] *= _CROWDING


def _cell_features(between: Array) -> Array:
    """Return a root of the centred kernel ``G D G``, where G inverts ``L + shift * D``.

    Its rows have unit length, so that no outlier is picked for its variance alone.
    """
    volumes = between.sum(axis=1)
    features = np.linalg.inv(np.diag((1 + _SHIFT) * volumes) - between)
    features -= 1 / (_SHIFT * volumes.sum())
    features *= np.sqrt(volumes)
    features /= np.sqrt(np.einsum("ij,ij->i", features, features))[:, None]
    return features


def find_cells(graph: sparse.csr_array, n_cells: int) -> Array:
    """Return each vertex's cell, numbered from the largest.

    Cells are connected, but if the graph has too many components the smallest share the last.
    """
    starts, ends = graph.indptr.astype(np.intp), graph.indices.astype(np.intp)
    cells = _merge_cells(starts, ends, graph.data, graph.sum(axis=1), n_cells)
    numbers = np.full(len(cells), n_cells - 1)
    largest = np.argsort(-np.bincount(cells), kind="stable")[:n_cells]
    numbers[largest] = np.arange(len(largest))
    return numbers[cells]


@kernel
def _merge_cells(
    starts: Array, ends: Array, weights: Array, volumes: Array, n_wanted: int
) -> Array:
    """Merge cells, small ones first, each into the neighbour with the most links for its volume.

    ``next_member`` joins the vertices of each cell in a ring.
    """
    n_cells, most_members = len(volumes), 1.0
    cells, next_member, linked = np.arange(n_cells), np.arange(n_cells), np.arange(n_cells)
    sizes, links = np.ones(n_cells, np.intp), np.zeros(n_cells)
    while most_members < len(cells):
        for cell in range(len(cells)):
            if n_cells <= n_wanted:
                return cells
            if not 0 < sizes[cell] <= most_members:
                continue
            n_linked, member = 0, cell
            for _ in range(sizes[cell]):
                for edge in range(starts[member], starts[member + 1]):
                    other = cells[ends[edge]]
                    linked[n_linked] = other
                    n_linked += (links[other] == 0) & (other != cell)
                    links[other] += weights[edge]
                member = next_member[member]
            links[cell], host, strongest = 0, cell, 0.0
            for position in range(n_linked):
                other = linked[position]
                strength, links[other] = links[other] / volumes[other], 0
                if strength > strongest * (1 + TIE):
                    host, strongest = other, strength
            if host == cell:
                continue
            for _ in range(sizes[cell]):
                cells[member], member = host, next_member[member]
            next_member[cell], next_member[host] = next_member[host], next_member[cell]
            sizes[host], sizes[cell] = sizes[host] + sizes[cell], 0
            volumes[host] += volumes[cell]
            n_cells -= 1
        most_members = max(most_members + 1, most_members * _CELL_GROWTH)
    return cells
