"""Which rows are copies but for rounding. Each function gives a row's earlier copy, or itself."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._utils import (
    COINCIDENT,
    SINGLE_ROUNDING,
    Array,
    MatrixLike,
    row_blocks,
    some_rows,
    typical_distance,
    warn_of,
)
from ._distances import pairwise_distances

_ROUNDING = 4 * SINGLE_ROUNDING  # of a few float32 operations, or of six printed digits
_N_DIRECTIONS, _N_PROBES = 3, 16


def near_twins(X: MatrixLike, rows: Array) -> Array:
    """Pair the distinct ``rows`` of ``X`` that agree in each column up to its rounding."""
    centre, scales = _column_scales(X[some_rows(rows)].astype(float))
    directions = np.random.default_rng(0).normal(size=(X.shape[1], _N_DIRECTIONS)) * scales[:, None]
    shadows = np.concatenate([(X[block] - centre) @ directions for block in _blocks(X, X.shape[0])])
    reach = 2 * np.sqrt(np.count_nonzero(scales))
    best, n_best = np.arange(len(rows)), 0
    # Far from the origin the full allowance joins neighbours too, so smaller ones are tried next.
    for share in (1, 1 / 4, 1 / 16):
        members, leaders = _close_groups(shadows[rows], share * reach)
        if len(members) <= n_best:
            break
        twin, moves = np.arange(len(rows)), np.zeros(len(rows))
        for block in _blocks(X, len(members)):
            steps = abs(X[rows[members[block]]] - X[rows[leaders[block]]])
            agrees = (steps * scales > share).sum(axis=1) + (steps @ (scales == 0) > 0) == 0
            twin[members[block][agrees]] = leaders[block][agrees]
            moves[members[block][agrees]] = steps.sum(axis=1)[agrees] / np.sqrt(X.shape[1])
        if np.count_nonzero(moves) > n_best:
            kept = rows[moves == 0]
            probes, blocks = X[some_rows(kept, _N_PROBES)], _blocks(X, len(kept))
            table = np.hstack([pairwise_distances(probes, X[kept[b]]) for b in blocks])
            if _beyond_chance(moves, _spacing(table)):
                best, n_best = twin, int(np.count_nonzero(moves))
    return best


def _close_groups(shadows: Array, reach: float) -> tuple[Array, Array]:
    """Return the rows that no gap in any column parts from an earlier row, and the first such.

    Copies stay together along any direction, while a few random ones part all other rows.
    """
    members, groups = np.arange(len(shadows)), np.zeros(len(shadows), dtype=np.intp)
    for shadow in shadows.T:
        values = shadow[members]
        order = np.lexsort((values, groups)) if groups.any() else np.argsort(values)
        is_joined = (np.diff(values[order]) <= reach) & (np.diff(groups[order]) == 0)
        if not is_joined.any():
            return members[:0], members[:0]
        has_company = np.append(is_joined, False) | np.append(False, is_joined)
        members = members[order][has_company]
        groups = np.cumsum(np.append(0, ~is_joined))[has_company]
    starts = np.diff(groups, prepend=-1) > 0
    leaders = np.minimum.reduceat(members, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return members[members != leaders], leaders[members != leaders]


def _blocks(X: MatrixLike, n_rows: int) -> list[slice]:
    return row_blocks(n_rows, 0, max_rows=2**14 if sparse.issparse(X) else 2**18 // X.shape[1] + 1)


def _column_scales(sample: MatrixLike) -> tuple[Array | int, Array]:
    """Return a centre, and the reciprocal of what rounding explains in each column, or 0."""
    if sparse.issparse(sample):
        typical = np.median(np.abs(sample.data)) if sample.nnz else 0.0
        centre, errors = 0, _ROUNDING * np.maximum(abs(sample).max(axis=0).toarray(), typical)
    else:
        ordered, sizes = np.sort(sample, axis=0), np.sort(np.abs(sample), axis=0)
        centre, high = ordered[len(sample) // 2], sizes[len(sample) * 9 // 10]
        # Far from the origin the whole cloud may lie within its rounding.
        most = 1e-3 * (ordered[-1] - ordered[0]).max()
        errors = np.minimum(_ROUNDING * np.where(high > 0, high, sizes[-1]), most)
    return centre, np.divide(1, errors, out=np.zeros(len(errors)), where=errors > 1e-290)


def _spacing(distances: Array) -> float:
    """Return the typical distance to a neighbour, given those from a few rows to all."""
    if distances.shape[1] < 10:  # so few are remote clusters, rather than sets of copies
        return 0.0
    return float(np.median(np.min(distances, axis=1, where=distances > 0, initial=np.inf)))


def _beyond_chance(moves: Array, spacing: float) -> bool:
    """Tell whether merging moves rows far less than chance would bring so many together.

    Chance does most on a line, where the share of rows within a step of another is about that step
    over the spacing.
    """
    return bool(np.median(moves[moves > 0]) < 0.02 * np.mean(moves > 0) * spacing)


def twins_in_table(distances: Array) -> Array:
    """Pair the rows of a square table that lie at no distance, never through a chain of others."""
    typical = typical_distance(distances)
    twin = _first_within(distances, _ROUNDING * typical)
    moves = distances[np.arange(len(twin)), twin]
    kept = np.flatnonzero(twin == np.arange(len(twin)))
    if moves.any() and not _beyond_chance(
        moves, _spacing(distances[some_rows(kept, _N_PROBES)][:, kept])
    ):
        twin = _first_within(distances, 0)
    merged = np.flatnonzero(twin != np.arange(len(twin)))
    probes = some_rows(merged, 64)
    gaps = np.abs(distances[probes] - distances[twin[probes]])
    is_gross = (np.median(gaps, axis=1) > typical / 4).any()
    n_differing = np.count_nonzero(gaps.max(axis=1) > 1e-3 * typical)
    if is_gross or 50 * len(merged) * n_differing > len(twin) * len(probes):
        _warn_of_zeros(len(merged))
    return twin


def _first_within(distances: Array, reach: float) -> Array:
    twin, witnesses = np.arange(len(distances)), some_rows(distances, 32).T
    for block in row_blocks(len(twin), 0, max_rows=256):
        is_near = distances[block, : block.stop] <= reach
        for row in np.flatnonzero(is_near.argmax(axis=1) < twin[block]) + block.start:
            earlier = np.flatnonzero(is_near[row - block.start, : row + 1])
            earlier = earlier[twin[earlier] == earlier]
            # Squared distances are tiny between mere neighbours, whom other rows tell apart.
            agrees = np.isclose(witnesses[earlier], witnesses[row], 0, 4 * reach).all(axis=1)
            twin[row] = earlier[np.argmax(agrees | (distances[row, earlier] == 0))]
    return twin


def twins_in_graph(graph: MatrixLike) -> Array:
    """Pair the rows of a sparse graph that edges of next to no length join."""
    edges, every_row = sparse.coo_array(graph), np.arange(graph.shape[0])
    reach = COINCIDENT * np.quantile(edges.data, 0.9) if edges.nnz else 0.0
    is_short, moves = edges.data <= reach, np.zeros(len(every_row))
    np.maximum.at(moves, edges.row[is_short], edges.data[is_short])
    if moves.any() and not _beyond_chance(moves, np.quantile(edges.data[~is_short], 0.1)):
        is_short = edges.data == 0
    ends = edges.row[is_short], edges.col[is_short]
    copies = sparse.coo_array((np.ones(len(ends[0])), ends), graph.shape)
    labels = connected_components(copies, directed=False)[1]
    twin = np.unique(labels, return_index=True)[1][labels]
    is_chained = (labels[edges.row] == labels[edges.col]) & (edges.data > 100 * reach)
    if len(np.unique(edges.row[is_chained])) > len(twin) / 50:
        _warn_of_zeros(int(np.sum(twin != every_row)))
    return twin


def _warn_of_zeros(n_rows: int) -> None:
    warn_of(
        f"{n_rows} row(s) lie at distance zero from another, and count as its copies, yet differ "
        "from it in their other distances. If the table was rounded, keep more digits. If zero "
        'means "no edge", leave those entries out of a sparse array, or write inf there.'
    )
