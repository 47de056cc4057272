"""Candidate components, loops and voids, each weighed against what sampling alone would leave."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._utils import TIE, Array
from ...graph import farthest_vertices, nearest_source, shortest_paths, truncated_paths
from ...neighbors import symmetric_graph
from .._filtrations import diagrams_of
from .._options import Options
from .._rips._arrivals import LEAST_TABLE_DENSITY, edge_table
from ._links import FULL_EVIDENCE, Links, Settings
from ._view import View

_PATHS_START = 2.0  # in the filtration, gaps come below this value and path lengths above
_MOST_LANDMARKS = 2500
_FEW_LANDMARKS = 1000  # too few for most pairs to lie out of reach
_MOST_WEDGES = 6e7  # pairs of edges that share a landmark; the cost of the reduction follows them
_MOST_WEDGES_ABOVE_VOIDS = 3e6


class Components(NamedTuple):
    """A tree in which each point hangs under the larger group that its own group joined."""

    parent: Array
    gap: Array  # at which it did; infinite for a root
    size: Array  # of its group then, or at gap 1 if that is earlier, relative to the least to count
    leader: Array  # of the point's component
    label: Array  # the same, or -1 if that is too small to count

    @property
    def n_counted(self) -> int:
        return int(np.count_nonzero(weigh_components(self).min(axis=1) > 1))

    def members(self, leader: int) -> Array:
        """Return the points of the group that ``leader`` led."""
        is_attached = (self.gap <= 1) & (np.arange(len(self.gap)) != leader)
        return np.flatnonzero(_tops(self.parent, is_attached) == leader)

    def joined(self, is_member: Array) -> "Components":
        """Make one component of all those that have any of the members."""
        leaders = np.unique(self.leader[is_member])
        if not len(leaders):
            return self
        parent, gap, size = self.parent.copy(), self.gap.copy(), self.size.copy()
        parent[leaders], gap[leaders] = leaders[0], 0
        gap[leaders[0]], size[leaders[0]] = np.inf, size[leaders].sum()
        is_moved = np.isin(self.leader, leaders)
        moved = (np.where(is_moved, leaders[0], each) for each in (self.leader, self.label))
        return Components(parent, gap, size, *moved)


def _tops(parent: Array, is_attached: Array) -> Array:
    """Return the first of each point's ancestors, itself included, that is not attached."""
    top = np.arange(len(parent))
    while (rises := is_attached[top]).any():
        top[rises] = parent[top[rises]]
    return top


def find_components(links: Links, settings: Settings) -> Components:
    """Join the points by their links, narrowest gap first; sizes stop growing at a gap of 1."""
    n_points = len(links.gaps)
    tree = minimum_spanning_tree(links.narrow(links.gaps)).tocoo()
    parent, gap, size = np.arange(n_points), np.full(n_points, np.inf), np.ones(n_points)
    for width, *ends in sorted(zip(tree.data, tree.row, tree.col, strict=True)):
        for side in range(2):
            while gap[ends[side]] < np.inf:
                ends[side] = parent[ends[side]]
        smaller, larger = sorted(ends, key=size.item)
        parent[smaller], gap[smaller] = larger, width
        size[larger] += size[smaller] * (width <= 1)
    leader = _tops(parent, gap <= 1)
    least = min(max(links.n_local, settings.least_share * size.max()), size.max() - 1) + 0.5
    return Components(parent, gap, size / least, leader, np.where(size[leader] > least, leader, -1))


def gap_view(
    links: Links, label: Array, settings: Settings, options: Options
) -> tuple[View, float]:
    """Order first the links between the landmarks' cells by gap, then all pairs by path length.

    So a loop is born at the widest gap that it must cross, and dies when paths span it. Also return
    the length, in spacings, by which the holes of sampling have closed.
    """
    is_kept = label >= 0
    is_inside = is_kept[:, None] & (label[:, None] == label[links.neighbors])
    rows, ranks = np.nonzero(is_inside)
    kept, position = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1
    ends = position[rows], position[links.neighbors[rows, ranks]]
    graph = symmetric_graph(*ends, links.lengths[rows, ranks], len(kept))
    landmarks, radii = farthest_vertices(graph, _MOST_LANDMARKS, min_radius=settings.cover_radius)
    scales = links.hole_scale + np.maximum(0, radii - settings.cover_radius)
    reaches = FULL_EVIDENCE * settings.void_death * scales
    budget = _MOST_WEDGES if options.max_dim <= 2 else _MOST_WEDGES_ABOVE_VOIDS
    count, starts, stops, lengths = _short_paths(graph, landmarks, reaches, budget, options.n_jobs)
    landmarks = landmarks[:count]

    cell, gaps = nearest_source(graph, landmarks)[1], links.loop_gaps[rows, ranks]
    is_narrow = gaps < FULL_EVIDENCE
    left, right = (cell[end[is_narrow]] for end in ends)
    edges = (starts, left), (stops, right), (lengths + _PATHS_START, gaps[is_narrow])
    starts, stops, values = map(np.concatenate, edges)
    joined = symmetric_graph(starts, stops, values, count)
    values = joined if joined.nnz < LEAST_TABLE_DENSITY * count**2 else edge_table(joined)
    diagrams = diagrams_of(values, options._replace(max_scale=_PATHS_START + reaches[count - 1]))
    view = View(values, diagrams, kept[landmarks], np.where(is_kept, cell[position], -1))
    return view, float(scales[count - 1])


def _short_paths(
    graph: sparse.csr_array, landmarks: Array, reaches: Array, budget: float, n_jobs: int | None
) -> tuple[int, Array, Array, Array]:
    """Return how many landmarks the budget of wedges allows, and the paths within their reach.

    Paths come as two ends and a length. With ``count`` landmarks the reach is the ``count``-th.
    """
    count = len(landmarks)
    if count > _FEW_LANDMARKS:
        search = partial(truncated_paths, targets=landmarks, limit=reaches[-1], n_jobs=n_jobs)
        probes = search(graph, landmarks[:: count // 8])
        if probes.nnz < LEAST_TABLE_DENSITY * np.prod(probes.shape):
            paths = search(graph, landmarks).tocoo()
            if (np.bincount(paths.row) ** 2).sum() <= budget:
                paths_up = paths.row < paths.col
                return count, paths.row[paths_up], paths.col[paths_up], paths.data[paths_up]
    # The rows of a few landmarks often suffice to show that there are too many.
    table = np.empty((0, count))
    while True:
        is_near = table[:count, :count] <= reaches[count - 1]
        n_wedges = (np.count_nonzero(is_near, axis=1) ** 2).sum()
        if n_wedges > budget:
            count = int(0.8 * count)
        elif len(table) < count:
            n_rows = 1.2 * budget * len(table) / n_wedges if n_wedges else budget / count**2
            sources = landmarks[len(table) : min(count, max(int(n_rows), len(table) + 64))]
            more = shortest_paths(graph, sources, targets=landmarks[:count], n_jobs=n_jobs)
            table = np.vstack([table[:, :count], more])
        else:
            starts, stops = np.nonzero(np.triu(is_near, 1))
            return count, starts, stops, table[starts, stops]


def weigh_components(components: Components) -> Array:
    """Return the support and the width of the group that each point led."""
    return np.column_stack([np.sqrt(components.size), components.gap])


def weigh_holes(
    diagrams: Sequence[Array], scale: float, crowding: float, settings: Settings
) -> tuple[list[Array], float]:
    """Return, from degree 1 up, how firmly the sample encloses each hole and how wide it is.

    Both are relative to their thresholds, so a hole counts if both exceed 1. Also return the width
    of the widest loop that the sample does not close. The diagrams must reach degree 2.
    """
    gaps, widths = diagrams[1][:, 0], np.maximum(diagrams[1][:, 1] - _PATHS_START, 0) / scale
    # A wide loop of that kind may jump between folds, and such jumps also wall in false voids.
    fold = widths[gaps > 1].max(initial=TIE)
    if fold > 1:  # among crowded folds, the narrowest of many jumps can pass for a sampling gap
        gaps = gaps * (1 + max(0, crowding - settings.harmless_crowding))
    weights = [np.column_stack([1 / gaps, widths])]
    for bars in diagrams[2:]:
        births, deaths = np.maximum(bars - _PATHS_START, TIE).T / scale
        unfolded = np.minimum(settings.void_birth / births, 1.1 / fold)
        support = np.maximum(settings.folded_void_birth / births, unfolded)
        width = deaths / settings.void_death
        weights.append(np.column_stack([support, width]))

    loops, voids = weights[:2]
    is_void = voids.min(axis=1) > 1
    # A sampling hole in a closed surface adds no loop, but only delays the void.
    loops[:, 1] /= settings.closed_loop_death if is_void.any() else settings.open_loop_death
    if is_void.any():
        # Paths that span a tube cut its void into chambers, of which only the first counts.
        births = np.maximum(diagrams[2][:, 0] - _PATHS_START, TIE) / scale
        first_spanned = widths[loops.min(axis=1) > 1].min(initial=np.inf)
        is_later = np.arange(len(voids)) != np.where(is_void, births, np.inf).argmin()
        voids[is_later & (births >= first_spanned), 0] = 0
    return weights, float(fold)
