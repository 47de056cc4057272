"""First lists from k-means cells, and better ones from the neighbours of neighbours.

The second is NN-descent (Dong, Charikar and Li, "Efficient k-nearest neighbor graph construction
for generic similarity measures", WWW 2011), with lists that grow from round to round.
"""

import numpy as np
from scipy import sparse

from ..._utils import Array
from ._codes import empty_codes, numbers
from ._joins import Groups, Lists

_VISITS = (2, 3, 4, 6, 8, 12, 16, 20, 24)  # of a row to cells, its own included
_REGIONS_VISITED = 6
MOST_HOSTS = 512  # copies of one row share a cell, and need not all meet each other


class Cells:
    """At most ``count`` rough k-means centres; if they are many, they lie in cells of their own."""

    def __init__(self, points: Array, count: int, n_jobs: int | None) -> None:
        chosen = np.random.default_rng(0).permutation(len(points))[: 12 * count]
        sample = points[chosen]
        self.centres, self.n_jobs, self.regions = sample[:count], n_jobs, None
        if count > 256:
            self.regions = Cells(sample, int((_REGIONS_VISITED * count) ** 0.5), n_jobs)
        for _ in range(2):
            means = cell_means(numbers(sample), self.locate(sample, 1).rows(np.s_[:, 0]))
            self.centres = empty_codes(len(means), points.shape[1], points.dtype)
            numbers(self.centres)[:] = means

    def locate(self, points: Array, count: int, description: str | None = None) -> Lists:
        """List for each row the nearest centres that its nearest regions hold."""
        lists = Lists(points, count, self.n_jobs, self.centres)
        if self.regions is None:
            return lists.join_all(description)
        hosts = self.regions.locate(self.centres, 1).listers(0, 1)
        n_regions = min(2 * count, _REGIONS_VISITED)
        guests = self.regions.locate(points, n_regions, description).listers(0, n_regions)
        lists.join(np.arange(len(hosts.starts)), hosts, guests, description)
        return lists


def cell_means(X: Array, homes: Array) -> Array:
    """Return the mean of the rows in each cell that has any."""
    _, cells, sizes = np.unique(homes, return_inverse=True, return_counts=True)
    shares = (1 / sizes[cells]).astype(np.result_type(X, np.float32))
    return sparse.csr_array((shares, (cells, np.arange(len(X))))) @ X


def first_lists(
    codes: Array, sketch: Array, probes: Array, truths: Array, share: float, n_jobs: int
) -> tuple[Lists, Array, Array]:
    """Let each row meet those of its nearest cells, which are drawn in ``sketch``.

    It visits as many as would bring the probes together with ``share`` of their true neighbours.
    Returns the lists, each row's cell, and the rows cell by cell.
    """
    size = 48 if codes.shape[1] > 64 else 112  # short rows cost less to measure than to file
    cells = Cells(sketch, len(sketch) // size + 1, n_jobs)
    mine = cells.locate(sketch[probes], _VISITS[-1]).rows()[:, None]
    theirs = cells.locate(sketch[truths.ravel()], _VISITS[-1]).rows().reshape(*truths.shape, -1)
    meets = (mine == theirs[..., :1]) | (theirs == mine[..., :1])
    n_visits = next((n for n in _VISITS if meets[..., :n].any(axis=2).mean() >= share), _VISITS[-1])
    near = cells.locate(sketch, n_visits, "Cells")
    order = np.arange(len(cells.centres))
    if cells.regions is not None:  # rows that are met together then stay in the cache
        order = cells.regions.locate(cells.centres, 1).rows(np.s_[:, 0]).argsort(kind="stable")
    # Where neighbours spread over many cells, the descent needs longer lists too.
    lists = Lists(codes, truths.shape[1] + min(max(1, (n_visits - 8) * size // 64), 17), n_jobs)
    starts, stops, rows = near.listers(0, 1)
    hosts = Groups(starts, np.minimum(stops, starts + MOST_HOSTS), rows)
    lists.join(order, hosts, near.listers(1, n_visits), "Neighbours in cells")
    few = Groups(starts, starts + size, rows)
    lists.join(np.flatnonzero(hosts.stops < stops), few, Groups(hosts.stops, stops, rows), None)
    homes = near.rows(np.s_[:, 0])
    return lists, homes, order.argsort()[homes].argsort(kind="stable")


def descend(lists: Lists, order: Array, width: int, afresh: bool) -> None:
    """Widen the lists, and let the rows on each meet each other and those that list its owner.

    Rows that have met before meet again if ``afresh``, to compete for the new places.
    """
    lists.keys |= afresh
    depth = lists.keys.shape[1]
    guests = lists.listers(0, depth, lists.squares(np.s_[:, -1]))  # the nearer ones are hosts
    starts = np.arange(len(order)) * depth
    hosts = Groups(starts, starts + depth, lists.keys.astype(np.int32).ravel())
    lists.widen(width)
    lists.join(order, hosts, guests, "Neighbours of neighbours")
