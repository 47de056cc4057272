"""The Rips entry of the table of filtrations: it chooses the sweep that suits the input."""

import math
import sys

import numpy as np
from scipy import sparse, special

from ..._utils import (
    TIE,
    Array,
    MatrixLike,
    check_distances,
    check_memory,
    check_points,
    refuse_zeros_for_no_edge,
    row_blocks,
)
from .._diagrams._result import Diagrams
from .._gudhi import gudhi_rips_bars
from .._options import Options
from ._arrivals import Arrivals, arrivals_with_births, check_table_size, holds_births, rips_arrivals
from ._bars import bars_of
from ._driver import REMEDY, sweep_sparse, sweep_table
from ._edges import sorted_edges
from ._representatives import Representatives
from ._small import SMALL, small_sweep


def check_rips_input(X: MatrixLike, options: Options) -> MatrixLike:
    """Return checked points, or distances in which ``inf`` means no edge."""
    if options.metric != "precomputed":
        return check_points(X, metric=options.metric, keep_sparse=True)
    is_whole = options.n_landmarks is None and options.max_scale == np.inf
    if is_whole and isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] == X.shape[1]:
        check_table_size(len(X))
    return check_distance_input(X)


def check_distance_input(X: MatrixLike) -> MatrixLike:
    """Return checked distances, whose diagonal is zero unless it holds the points' births."""
    X = check_points(X, metric="precomputed", keep_sparse=True, ensure_all_finite=False)
    is_square = isinstance(X, np.ndarray) and X.shape[0] == X.shape[1]
    if is_square and X.min() >= 0 and not X.trace():
        asymmetry = _asymmetry(X)
        if asymmetry == 0 or asymmetry <= TIE * X.max(axis=1).min() < np.inf:
            refuse_zeros_for_no_edge(X)
            return np.maximum(X, X.T, order="C") if asymmetry else X
    if np.isnan(X.data if sparse.issparse(X) else X).any():
        raise ValueError("Input X contains NaN. Mark a pair that is never joined with inf instead.")
    return X if holds_births(X) else check_distances(X)


def _asymmetry(table: Array) -> float:
    """Compare strip by strip: with the whole transpose, this would outlast the sweep."""
    with np.errstate(invalid="ignore"):  # fmax passes over inf - inf
        return max(
            np.fmax.reduce(abs(table[: rows.stop, rows] - table[rows, : rows.stop].T), axis=None)
            for rows in row_blocks(len(table), 0, max_rows=64)
        )


def rips_diagrams(X: MatrixLike, options: Options) -> Diagrams:
    """Return the diagrams, in edge lengths, of checked points or distances."""
    if options.metric != "precomputed" or not holds_births(X):
        return _sweep(rips_arrivals(X, options), options)
    arrivals, origin = arrivals_with_births(X, options)
    diagrams = _sweep(arrivals, options._replace(max_scale=options.max_scale - origin))
    return diagrams._with(_bars=[bars + origin for bars in diagrams], max_scale=options.max_scale)


def _sweep(arrivals: Arrivals, options: Options) -> Diagrams:
    distances, births, rounding, landmarks, error_bound = arrivals
    max_dim, max_scale, field = options.max_dim, options.max_scale, options.field
    representatives, radius = options.representatives, math.inf
    longest, last_death, top = min(max_scale, sys.float_info.max), math.inf, min(max_dim, 2)
    if is_table := isinstance(distances, np.ndarray):
        radius = float(distances.max(axis=1).min())  # from here on the complex is a cone
        longest = min(longest, radius)
    else:
        distances = _edges_up_to(distances, longest)
    higher = _higher_bars(distances, longest, max_dim, field, rounding) if max_dim > 2 else []
    if longest == radius and not representatives:
        # Every class dies there, so edges of just that length, often most of all, can be skipped.
        longest, last_death = math.nextafter(longest, -1), longest
    scales = (max_scale, last_death, rounding)
    if is_table and len(births) <= SMALL and not (representatives or options.verbose):
        ends = sorted_edges(distances, -math.inf, longest)
        is_done, *bars = small_sweep(distances, ends, births, top, field, scales)
        if is_done:
            return options.diagrams(bars[: top + 1] + higher, landmarks, error_bound)
    if is_table:
        pairing = sweep_table(distances, births, longest, options)
    else:
        pairing = sweep_sparse(distances, births, options)
    found = [bars_of(pairing.graph, births, pairing.classes(k), scales) for k in range(top + 1)]
    bars, rows = [item[0] for item in found] + higher, [item[1] for item in found]
    names = np.arange(len(births)) if landmarks is None else landmarks
    source = Representatives(pairing, rows, names, field) if representatives else None
    return options.diagrams(bars, landmarks, error_bound, source)


def _edges_up_to(graph: sparse.csr_array, longest: float) -> sparse.csr_array:
    if graph.data.max(initial=0) <= longest:
        return graph
    kept = np.flatnonzero(graph.data <= longest)
    indptr = np.searchsorted(kept, graph.indptr)
    return sparse.csr_array((graph.data[kept], graph.indices[kept], indptr), graph.shape)


def _higher_bars(
    distances: MatrixLike, longest: float, max_dim: int, field: int, rounding: float
) -> list[Array]:
    """Return the bars of degree 3 and above, from gudhi."""
    n = distances.shape[0]
    is_table = isinstance(distances, np.ndarray)
    degrees = (distances <= longest).sum(axis=1) - 1 if is_table else np.diff(distances.indptr)
    top = min(max_dim, (degrees.max() - 1) // 2 + 1)  # a k-cycle needs vertices with 2k neighbours
    n_simplices = max(special.comb(degrees, k).sum() / (k + 1) for k in range(max(top, 0) + 1))
    check_memory(
        8 * n_simplices, f"Rips persistence up to degree {max_dim}", f"{REMEDY} or max_dim"
    )
    bars = []
    if top > 2:
        if is_table:
            rows, columns = np.nonzero(np.tril(distances <= longest, -1))
            lengths = distances[rows, columns]
        else:
            edges = sparse.tril(distances, format="coo")
            rows, columns, lengths = edges.row, edges.col, edges.data
        bars = gudhi_rips_bars(rows, columns, lengths, n, max_dim=int(top), field=field)[3:]
    bars += [np.empty((0, 2)) for _ in range(max_dim - 2 - len(bars))]
    bars = [item[item[:, 1] > item[:, 0] * (1 + rounding)] for item in bars]
    return [item[np.argsort(item[:, 1] - item[:, 0])] for item in bars]
