"""The bars of a Rips filtration, by whichever route suits its size and degree."""

import math
import sys
from typing import Any

import numpy as np
from scipy import sparse, special

from ..._utils import Array, MatrixLike, check_memory
from .._gudhi import gudhi_rips_bars
from ._bars import bars_of
from ._driver import REMEDY, scan_table, sweep_sparse, sweep_table
from ._edges import sorted_edges
from ._filtration import SMALL, Filtration
from ._representatives import Representatives
from ._small import small_sweep


def rips_bars(
    values: Filtration,
    max_dim: int,
    field: int,
    radius: float | None = None,
    representatives: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> tuple[list[Array], Representatives | None]:
    """Return the bars of each degree, longest last; ``radius`` is the enclosing one, if known."""
    distances, births, max_scale, rounding, landmarks, _ = values
    longest, last_death, top = min(max_scale, sys.float_info.max), math.inf, min(max_dim, 2)
    if is_table := isinstance(distances, np.ndarray):
        radius = scan_table(distances, n_jobs)[0] if radius is None else radius
        longest = min(longest, radius)
    else:
        distances = _edges_up_to(distances, longest)
    higher = _higher_bars(distances, longest, max_dim, field, rounding) if max_dim > 2 else []
    if longest == radius and not representatives:
        # Every class dies there, so edges of just that length, often most of all, can be skipped.
        longest, last_death = math.nextafter(longest, -1), longest
    scales = (max_scale, last_death, rounding)
    if is_table and len(births) <= SMALL and not (representatives or verbose):
        ends = sorted_edges(distances, -math.inf, longest)
        is_done, *bars = small_sweep(distances, ends, births, top, field, scales)
        if is_done:
            return bars[: top + 1] + higher, None
    options: dict[str, Any] = {"max_dim": top, "field": field, "n_jobs": n_jobs, "verbose": verbose}
    if is_table:
        pairing = sweep_table(distances, births, longest, **options)
    else:
        pairing = sweep_sparse(distances, births, **options)
    found = [bars_of(pairing.graph, births, pairing.classes(k), scales) for k in range(top + 1)]
    bars, rows = [item[0] for item in found] + higher, [item[1] for item in found]
    if not representatives:
        return bars, None
    names = np.arange(len(births)) if landmarks is None else landmarks
    return bars, Representatives(pairing, rows, names, field)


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
    return [longest_last(item[item[:, 1] > item[:, 0] * (1 + rounding)]) for item in bars]


def longest_last(bars: Array) -> Array:
    """Sort bars by their length."""
    return bars.take(np.argsort(bars[:, 1] - bars[:, 0]), axis=0)
