"""Which dips in the density are holes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._utils import Array
from ._density import Blur
from ._links import FULL_EVIDENCE, Links, Settings
from ._view import Holes, View
from ._windings import windings

FEWEST_IN_RING = 5


class Dips(NamedTuple):
    """The loops and voids that the density shows."""

    holes: list[Holes]
    ring: Array  # the points of a ring of clusters, which no links close
    n_clusters: int


def weigh_dips(blurs: list[Blur], links: Links, leader: Array, settings: Settings) -> Dips:
    """Weigh the holes that two successive blurs both show."""
    loops, voids = _replicated(blurs, 1, settings), _replicated(blurs, 2, settings)
    widths = loops.weights[:, 1]
    if len(voids.bars) and voids.weights[0, 1] * settings.tube_discount > 1:
        # The loops of a closed surface come in pairs, so a marginal one goes with its partner.
        pairs = widths[: len(widths) // 2 * 2].reshape(-1, 2)
        means = np.sqrt(pairs.prod(axis=1, keepdims=True))
        pairs[:] = np.clip(means, pairs / FULL_EVIDENCE, pairs * FULL_EVIDENCE)
    # Dips far shallower than the deepest are uneven density.
    widths /= max(1, settings.least_depth * widths.max(initial=0))
    for rank in np.flatnonzero(widths > 1 / FULL_EVIDENCE):
        bar = loops.bars[rank]
        birth, death = loops.view.diagrams[1][bar]
        # A loop that is wide beside its rim is no jump between folds, so it may cross more.
        allowance = np.clip(
            np.sqrt(death / birth) / settings.clear_ratio, 1, FULL_EVIDENCE / settings.dip_gap
        )
        loops.weights[rank, 0] = allowance * settings.dip_gap / _closing_gap(loops.view, bar, links)
    clearness, ring, n_clusters = _ring_of_clusters(blurs[0], leader, settings)
    loops.weights[:1, 0] = np.maximum(loops.weights[:1, 0], clearness)

    # A wall that must be spanned across empty space is a vase's, not a void's.
    finest = blurs[0]
    for void, bar in enumerate(finest.ranked(2)[0][: len(voids.bars)]):
        rim = finest.variances[list(finest.view.diagrams.birth_simplex(2, bar))].max()
        voids.weights[void, 0] = 3 * rim / finest.view.diagrams[2][bar, 0]
    if loops.n_counted >= 2:
        voids.weights[:1, 1] *= settings.tube_discount
    return Dips([loops, voids], ring, n_clusters)


def _replicated(blurs: list[Blur], degree: int, settings: Settings) -> Holes:
    """Give each bar the lesser of its widths in two blurs, and return the pair with most holes."""
    score = settings.loop_score if degree == 1 else settings.void_score
    clear = 2 * np.log(settings.clear_ratio) if degree == 1 else np.inf  # values are squares
    candidates = []
    for finer, coarser in pairwise(blurs):
        bars, depths = finer.ranked(degree)
        again = np.pad(coarser.ranked(degree)[1], (0, len(bars)))[: len(bars)]
        weights = np.full((len(bars), 2), FULL_EVIDENCE)
        weights[:, 1] = np.minimum(
            depths / min(score * finer.error, clear), again / min(score * coarser.error, clear)
        )
        candidates.append(Holes(weights, bars, finer.view))
    return max(candidates, key=lambda c: (c.n_counted, c.weights[: c.n_counted or 1, 1].sum()))


def _closing_gap(view: View, bar: int, links: Links) -> float:
    """Return the widest gap that the links must cross to go round a loop."""
    n_points, graph = len(view.cell), sparse.triu(links.narrow(links.loop_gaps))
    edges = np.column_stack([graph.row, graph.col])
    is_early = view.values[*view.cell[edges].T] < view.diagrams[1][bar, 1]
    edges, gaps = edges[is_early], graph.data[is_early]
    turns = windings(edges, view.cocycle(bar).toarray()[*view.cell[edges].T], gaps, n_points)
    return float(gaps[turns % view.diagrams.field != 0].min(initial=2))


def _ring_of_clusters(finest: Blur, leader: Array, settings: Settings) -> tuple[float, Array, int]:
    """Weigh the deepest loop as one of many like gaps; a single gap would make it an arc.

    Also return the points that it joins, and the number of clusters if that is beyond doubt.
    """
    view, (bars, depths) = finest.view, finest.ranked(1)
    clearness = np.exp(depths.max(initial=0) / 2) / settings.clear_ratio
    if clearness > 1:
        birth, cycle = view.diagrams[1][bars[0], 0], view.diagrams.cycle(1, bars[0]).vertices
        part = connected_components(view.values <= birth)[1]
        is_joined = part == part[cycle[0]]

        def count_modes(level: float) -> int:
            is_dense = is_joined & (finest.variances < level)
            if is_dense[view.cell].sum() < 0.7 * is_joined[view.cell].sum():
                return 0  # most points lie between them, so chance made them
            return int(connected_components(view.values[np.ix_(is_dense, is_dense)] < level)[0])

        n_modes, n_parts = count_modes(birth / 2), len(np.unique(leader[view.landmarks[cycle]]))
        if max(n_modes, n_parts) >= FEWEST_IN_RING:
            is_steady = n_modes >= FEWEST_IN_RING and n_modes == count_modes(birth / 5)
            n_clusters = n_modes if is_steady else n_parts * (n_parts >= FEWEST_IN_RING)
            return clearness, is_joined[view.cell], n_clusters
    return 0.0, np.zeros(len(leader), dtype=bool), 0
