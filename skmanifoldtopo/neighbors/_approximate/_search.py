"""The approximate search, which measures on a sample of rows how many neighbours it finds."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import threadpool_info

from ..._utils import SINGLE_ROUNDING, Array, row_blocks, thread_map
from .._ranking import measure_nearest
from .._searches import Nearest, ShortlistSearch
from ._codes import N_AXES, encode, leading_axes, numbers, project, resolution
from ._descent import descend, first_lists
from ._joins import EMPTY, Lists
from ._walk import Walk

_N_PROBES = 200
_ROUNDING = 2.0  # steps; five standard deviations of what rounding adds to a distance
_MOST_STRAYS = 256  # rows that the principal axes fit badly, and that are searched exactly


class Found(NamedTuple):
    """What a search among the fitted rows leaves behind for new rows."""

    neighbors: Array
    cells: Array
    probes: Array
    truths: Array  # the distances to the probes' true neighbours
    recall: float


class ApproximateSearch(ShortlistSearch):
    """Descent for the fitted rows and walks for new ones; exact where those would not pay.

    New rows are searched exactly until a search among the fitted rows has set ``found``.
    """

    def __init__(self, points: Array, min_recall: float, found: Found | None = None) -> None:
        super().__init__(points)
        self.min_recall, self.found = min_recall, found
        self._beams: dict[int, int | None] = {}

    def nearest(self, X: Array, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Return for each query ``count`` points, most of which are its nearest."""
        # The exact search runs on the threads of the BLAS, so by default this one takes as many.
        pools = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        n_jobs = n_jobs or max(effective_n_jobs(None), min(pools, default=1))
        if itself[0] >= 0:
            nearest = self._among_fitted(count, n_jobs) if 4 * count < self.n_rows else None
        elif beam := self._beam(count, n_jobs):
            nearest = self._walk.nearest(X, itself, count, beam, n_jobs)
        else:
            nearest = None
        if nearest is None:
            return super().nearest(X, itself, count, n_jobs)
        if len(rest := np.flatnonzero(np.isinf(nearest[0][:, -1]))):
            exact = ShortlistSearch(self.points)  # whose copy of the rows is then let go
            nearest[0][rest], nearest[1][rest] = exact.nearest(X[rest], itself[rest], count, n_jobs)
        if itself[0] >= 0 and self.found is not None and not self.found.neighbors.size:
            self.found = self.found._replace(neighbors=nearest[1].astype(np.int32))
        return nearest

    def _among_fitted(self, count: int, n_jobs: int) -> Nearest | None:
        """Return the fitted rows' lists; a row that is left to the exact search gets ``inf``."""
        # Not the seed of the cells, whose centres are better served than other rows.
        probes = np.random.default_rng(1).permutation(self.n_rows)[:_N_PROBES]
        for dtype in (np.int32, np.float32):
            codes, unit = encode(self.points, dtype, n_jobs)
            if codes is None:
                continue
            near = Lists(codes[probes], 4 * count + 1, n_jobs, codes).join_all("Probes").rows()
            truths, nearest = self._measure(probes, near, 2 * count)
            reaches = truths[:, count - 1]
            if np.all((reaches == 0) | (reaches > resolution(codes[probes]) * unit)):
                break
        else:
            return None
        sketch, strays = codes, probes[:0]
        if numbers(codes).shape[1] >= 2.5 * N_AXES:
            # Along the principal axes the cells are always drawn, and the lists if little is lost.
            sketch, lost = project(codes, leading_axes(codes))
            gaps = numbers(sketch)[near] - numbers(sketch)[probes, None].astype(float)
            kept = np.take_along_axis(near, (gaps**2).sum(axis=2).argsort()[:, : 2 * count], 1)
            ceiling = _shares(self._measure(probes, kept, count)[0], reaches).mean()
            afar = np.flatnonzero(lost > np.median(reaches / unit) ** 2)
            if len(afar) <= _MOST_STRAYS and ceiling > (3 + self.min_recall) / 4:
                codes, strays = sketch, afar
        share = self.min_recall - 0.09  # a round or two of descent finds the rest
        lists, cells, order = first_lists(codes, sketch, probes, nearest[:, :count], share, n_jobs)
        if not (recall := self._refine(lists, order, probes, reaches, count)):
            return None
        distances, indices = self._measure_all(lists, order, count, unit, n_jobs)
        distances[strays] = np.inf
        self.found = self.found or Found(
            np.empty(0), cells.astype(np.int32), probes, truths, recall
        )
        return distances, indices

    def _refine(
        self, lists: Lists, order: Array, probes: Array, reaches: Array, count: int
    ) -> float | None:
        """Descend until the probes' recall is enough, and return it, unless that costs too much."""
        # An exact search takes each pair of rows once, several times as fast.
        most_pairs, recall = self.n_rows * max(self.n_rows // 8, 5000), 0.0
        while True:
            shares = _shares(self._measure(probes, lists.rows(probes), count)[0], reaches)
            gain, recall, width = shares.mean() - recall, float(shares.mean()), lists.keys.shape[1]
            if self._is_enough(shares):
                return recall
            if lists.n_pairs + self.n_rows * width**2 > most_pairs:
                return None
            is_stalled = recall + gain < self.min_recall + 0.01 and gain < 0.1
            descend(lists, order, width * 3 // 2 if is_stalled else width + 4, is_stalled)

    def _is_enough(self, shares: Array) -> bool:
        """Tell whether the recall is two standard errors above the least that will do."""
        return bool(shares.mean() - 2 * shares.std() / len(shares) ** 0.5 >= self.min_recall)

    def _measure(self, rows: Array, near: Array, count: int) -> Nearest:
        floors = np.zeros(near.shape)
        return measure_nearest(self.points[rows], self.points, near, floors, rows, count)

    def _measure_all(
        self, lists: Lists, order: Array, count: int, unit: float, n_jobs: int
    ) -> Nearest:
        distances = np.empty((self.n_rows, count))
        indices = np.empty(distances.shape, dtype=np.intp)

        def measure(block: slice) -> None:
            rows = order[block]
            squares = lists.squares(rows)
            floors = np.sqrt(np.where(squares == EMPTY, np.inf, squares.view(lists.points.dtype)))
            floors = (floors.astype(float) * (1 - 1e-4) - _ROUNDING) * unit
            distances[rows], indices[rows] = measure_nearest(
                self.points[rows], self.points, lists.rows(rows), floors, rows, count
            )

        blocks = row_blocks(self.n_rows, 0, max_rows=1024)
        thread_map(measure, blocks, n_jobs=n_jobs, description="Distances")
        return distances, indices

    @cached_property
    def _walk(self) -> Walk:
        assert self.found is not None
        return Walk(self.points, *self.found[:2], 1e-5 * np.median(self.found.truths))

    def _beam(self, count: int, n_jobs: int) -> int | None:
        """Return the least beam with which the probes, taken for new rows, find enough."""
        if self.found is None or count > self.found.truths.shape[1]:
            return None
        if count not in self._beams:
            probes, reaches, beam = self.found.probes, self.found.truths[:, count - 1], count
            while (beam := beam * 3 // 2 + 1) < max(self.n_rows // 256, 8 * count):
                distances = self._walk.nearest(self.points[probes], probes, count, beam, n_jobs)[0]
                if self._is_enough(_shares(distances, reaches)):
                    self._beams[count] = beam
                    break
        return self._beams.setdefault(count, None)


def _shares(distances: Array, reaches: Array) -> Array:
    """Return the share of each list that is as near as the last true neighbour."""
    return np.mean(distances <= reaches[:, None] * (1 + SINGLE_ROUNDING), axis=1)
