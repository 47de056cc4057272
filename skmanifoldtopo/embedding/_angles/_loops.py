"""Find the clear loops among landmarks, and the angles along them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._utils import NEGLIGIBLE, TIE, Array, is_auto
from ...geometry import GeodesicMetric
from ...neighbors import (
    NeighborIndex,
    csr_from_neighbors,
    farthest_points,
    pairwise_distances,
    resolve_metric,
    take_rows,
)
from ...topology import persistence
from ._cocycles import harmonic_potentials, lift_cocycle, primitive_cocycles, reduce_lattice
from ._flat_torus import TURN, from_cos_sin, to_cos_sin

_OUTLYING = 4.0  # spacing, relative to the lower quartile, at which a landmark is clutter
# Share of the distance to the last neighbour that counts as the spacing. Paths go round gaps
# that straight lines cross, so sampling leaves longer bars under geodesic distances.
_AMBIENT_SPACING, _GEODESIC_SPACING = 0.85, 2.0
_COINCIDENT = 1e-5  # share of the next distance by which float32 may move a fitted row


@dataclass
class Loops:
    """The longest clear loops of the Rips filtration on some landmarks that are alive together.

    A bar is clear if it outlives its birth, and also the spacing of the sample around it, by
    ``min_ratio - 1`` times. Gaps left by random sampling fail the second test, and loops that
    close only across a wide gap fail the first.
    """

    distances: Array
    spacings: Array
    count: int
    min_ratio: float
    field: int

    def __post_init__(self) -> None:
        self.diagrams = persistence(
            self.distances, metric="precomputed", field=self.field, representatives=True
        )
        bars = self.diagrams[1]
        self.chosen: list[int] = []
        for bar in np.flatnonzero(bars[:, 1] >= self.min_ratio * bars[:, 0])[::-1].tolist():
            births, deaths = bars[[*self.chosen, bar]].T
            if (
                len(self.chosen) < self.count
                and births.max() < deaths.min()
                and self._is_clear(bar)
            ):
                self.chosen.append(bar)

    def __len__(self) -> int:
        return len(self.chosen)

    @property
    def bars(self) -> Array:
        """The births and deaths of the loops."""
        return self.diagrams[1][self.chosen]

    def spans_everything(self) -> bool:
        """Tell whether all the data lies along the longest loop, under geodesic distances.

        A bare loop dies at two thirds of its diameter; tails and folds lower that share.
        """
        return len(self) > 0 and bool(self.bars[0, 1] >= 0.55 * self.distances.max())

    def _is_clear(self, bar: int) -> bool:
        birth, death = self.diagrams[1][bar]
        corners = np.array(self.diagrams.death_simplex(1, bar))
        spacing = np.median(self.spacings[self.distances[corners].min(axis=0) < death / 4])
        return bool(death - birth >= (self.min_ratio - 1) * spacing)

    def angles(self) -> Array:
        """Return the landmarks' angles, of shape (n_landmarks, n_loops)."""
        size = len(self.distances)
        scale = (self.bars[:, 0].max() + self.bars[:, 1].min()) / 2
        closeness = np.maximum(1 - self.distances / scale, 0)
        edges = np.argwhere(np.triu(closeness > TIE, 1))
        # Dividing by the density makes the angle follow length, not the count of rows.
        density = closeness.sum(axis=1)
        near = closeness[edges[:, 0], edges[:, 1]]
        # Short edges weigh most, which keeps neighbours in order.
        weights = near / (1.05 - near) / density[edges].prod(axis=1)
        lifts = np.array([self._lift(bar, edges) for bar in self.chosen])
        cocycles = primitive_cocycles(edges, lifts, size)
        potentials, gram = harmonic_potentials(edges, cocycles, weights, size)
        angles = TURN * (potentials - potentials[0]) @ reduce_lattice(gram).T
        # The first landmark is at 0, and the first one well off that axis sets the direction.
        sines = np.sin(angles)
        off_axis = np.argmax(np.abs(sines) > 0.37 * np.abs(sines).max(axis=0), axis=0)
        return angles * np.where(sines[off_axis, np.arange(len(self))] < 0, -1, 1)

    def _lift(self, bar: int, edges: Array) -> Array:
        cocycle = self.diagrams.cocycle(bar)
        tails, heads = cocycle.simplices.T
        table = np.zeros(self.distances.shape, dtype=np.int64)
        table[tails, heads] = cocycle.coefficients
        table[heads, tails] = -table[tails, heads]
        lifted = lift_cocycle(edges, table[edges[:, 0], edges[:, 1]], len(table), self.field)
        if lifted is None:
            raise ValueError(
                f"A loop found modulo field={self.field} is no loop over the integers, so it has "
                "no angle. Choose another, larger prime for field."
            )
        return lifted


View = tuple[Loops, Array, GeodesicMetric | None]  # the loops, their landmarks, and their metric


@dataclass
class LoopSearch:
    """Look for ``count`` loops among the rows of an index, under one distance after another."""

    index: NeighborIndex
    count: int
    n_landmarks: int
    min_ratio: float
    field: int
    n_jobs: int | None

    def __post_init__(self) -> None:
        # With so few rows every view needs the whole table anyway.
        if self.index.n_rows <= self.n_landmarks and not self.index.lists_edges:
            table = pairwise_distances(self.index.X, metric=self.index.metric)
            self.index = NeighborIndex(table, "precomputed")
        self._queries = self.index.X
        if self.index.lists_edges:  # as a query, a row of a graph must list itself too
            self._queries = resolve_metric(self.index.X, "precomputed").X

    def best_view(self, distance: str) -> View:
        """Return the first view that has enough loops, or else the one with the most."""
        views = []
        for view in self._views(distance):
            if len(view[0]) == self.count:
                return view
            views.append(view)
        return max(views, key=lambda view: len(view[0]))

    def _views(self, distance: str) -> Iterator[View]:
        X, metric, log_size = self.index.X, self.index.metric, np.log(self.index.n_rows)
        if distance != "geodesic" and not self.index.lists_edges:
            landmarks = farthest_points(X, self.n_landmarks, metric=metric)[0]
            distances = pairwise_distances(take_rows(X, landmarks, metric), metric=metric)
            rank = int(min(2.5 * log_size, self.index.n_rows / 4))
            spacings = _AMBIENT_SPACING * self._reach(landmarks, rank)
            is_dense = spacings <= _OUTLYING * np.quantile(spacings, 0.25)
            if not is_dense.all():  # clutter inside a loop would cut it up
                kept = distances[is_dense][:, is_dense]
                yield self._loops(kept, spacings[is_dense]), landmarks[is_dense], None
            yield self._loops(distances, spacings), landmarks, None
        if distance != "ambient":
            n_neighbors = max(round(2 * log_size), 2)
            loops, landmarks, geodesic = self._along_graph(n_neighbors)
            if len(loops) > loops.spans_everything():
                # A stray edge between two folds also closes a loop, but not with fewer neighbours.
                # A true loop is then at least as long, where a mere gap in the sample is shorter.
                sparser = self._along_graph(max(n_neighbors // 3, 3))[0]
                survives = sparser.bars[: len(loops), 1] >= 0.9 * loops.bars[: len(sparser), 1]
                del loops.chosen[max(np.cumprod(survives).sum(), loops.spans_everything()) :]
            if is_auto(distance) and len(loops) == 1 and not loops.spans_everything():
                loops.chosen.clear()  # a sparsely sampled spiral looks just like this
            yield loops, landmarks, geodesic

    def _along_graph(self, n_neighbors: int) -> View:
        geodesic = GeodesicMetric(
            n_neighbors=n_neighbors,
            n_landmarks=self.n_landmarks,
            metric=self.index.metric,
            n_jobs=self.n_jobs,
        ).fit(self.index.X)
        landmarks = geodesic.landmarks_
        assert landmarks is not None
        distances = geodesic.pairwise(self._queries[landmarks])
        if len(landmarks) == self.index.n_rows:  # all rows, in an order that turning would change
            landmarks = farthest_points(distances, len(landmarks), metric="precomputed")[0]
            distances = take_rows(distances, landmarks, "precomputed")
        spacings = _GEODESIC_SPACING * self._reach(landmarks, n_neighbors)
        return self._loops(np.maximum(distances, distances.T), spacings), landmarks, geodesic

    def _reach(self, rows: Array, rank: int) -> Array:
        count = min(rank + 1, self.index.n_rows)
        return self.index.kneighbors(count, self._queries[rows], n_jobs=self.n_jobs)[0][:, -1]

    def _loops(self, distances: Array, spacings: Array) -> Loops:
        return Loops(distances, spacings, self.count, self.min_ratio, self.field)


def average_angles(angles: Array, distances: Array, indices: Array, width: float) -> Array:
    """Average the angles of each row's neighbours, with weights that vanish at the last one.

    A Gaussian of some ``width`` keeps the rows between landmarks in order. With width 0 weights go
    by inverse distance, so a row that coincides with a neighbour gets exactly its angles.
    """
    nearest = distances[:, :1]
    if width:
        weights = np.exp(-((distances - nearest) / width) * ((distances + nearest) / width))
    else:
        weights = distances[:, -1:] / np.maximum(distances, NEGLIGIBLE * distances[:, -1:])
    weights = weights - (1 - TIE) * weights[:, -1:]
    if not width:
        weights[nearest[:, 0] <= _COINCIDENT * distances[:, 1], 1:] = 0
    return from_cos_sin(csr_from_neighbors(weights, indices, len(angles)) @ to_cos_sin(angles))
