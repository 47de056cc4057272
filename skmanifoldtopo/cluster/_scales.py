"""The scales at which the densest rows of a cloud have given Betti numbers."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from .._utils import TIE, Array
from ..neighbors import NeighborIndex, farthest_points, pairwise_distances, take_rows
from ..topology import persistence
from ._linkage import cuts_from_all_pairs, cuts_from_neighbors

_TIE_BREAK = 1e-6
_TRIM_STEP = 0.05
_MAX_ROWS_FOR_ALL_PAIRS = 20_000  # beyond this, searching at each step is quicker


class Partition(NamedTuple):
    """The components of some rows under edges up to any length from ``low`` to ``high``."""

    rows: Array
    labels: Array
    low: float
    high: float

    @property
    def smallest(self) -> int:
        return np.bincount(self.labels).min()

    @property
    def score(self) -> float:
        """The range of scales, weighted, as trimming can widen a gap by eating into a cluster."""
        return (self.high - self.low) * np.sqrt(self.smallest)


def trimmed_partitions(
    index: NeighborIndex, n_parts: int, n_neighbors: int, max_trim: float, n_jobs: int | None
) -> list[Partition]:
    """Drop ever fewer of the sparsest rows, and give the single-linkage partition of the rest."""
    n_rows = index.n_rows
    distances, neighbors = index.kneighbors(min(n_neighbors, n_rows - 1), n_jobs=n_jobs)
    # On whole numbers the last distance takes few values, so the nearer ones break its ties.
    remoteness = distances.max(axis=1, initial=0) + _TIE_BREAK * distances.sum(axis=1)
    trims = np.linspace(max_trim, 0, int(np.ceil(max_trim / _TRIM_STEP - TIE)) + 1)
    limits = np.quantile(remoteness, 1 - trims, method="higher") * (1 + TIE)
    entry = np.searchsorted(limits, remoteness)
    if n_rows > _MAX_ROWS_FOR_ALL_PAIRS:
        cuts = cuts_from_neighbors(index, entry, distances, neighbors, n_parts, n_jobs)
    else:
        cuts = cuts_from_all_pairs(index, entry, n_parts)
    return [found for found in starmap(Partition, cuts) if found.high > found.low * (1 + TIE)]


def with_holes(
    partition: Partition,
    index: NeighborIndex,
    holes: tuple[int, ...],
    min_ratio: float,
    n_landmarks: int,
    field: int,
    n_jobs: int | None,
) -> Partition:
    """Narrow the scales to the longest range in which the Rips complex also has these holes.

    Each hole must stay open up to ``min_ratio`` times the start of the range, and longer the more
    rows were dropped, because dropping them opens holes in any cloud.
    """
    min_ratio *= np.sqrt(index.n_rows / len(partition.rows))
    points = take_rows(index.X, partition.rows, index.metric)
    if len(partition.rows) > n_landmarks:
        landmarks = farthest_points(points, n_landmarks, metric=index.metric)[0]
        points = take_rows(points, landmarks, index.metric)
    every_degree = persistence(
        pairwise_distances(points, metric=index.metric),
        max_dim=len(holes),
        max_scale=min_ratio * partition.high,
        field=field,
        metric="precomputed",
        n_jobs=n_jobs,
    )
    diagrams = list(every_degree)[1:]
    events = np.concatenate([[partition.low, partition.high], *(bars.ravel() for bars in diagrams)])
    scales = np.unique(events.clip(partition.low, partition.high))
    # Events that only rounding keeps apart, as on a grid, happen together.
    scales = scales[np.append(scales[1:] > scales[:-1] * (1 + TIE), True)]
    matches = np.ones(len(scales) - 1, dtype=bool)
    for bars, wanted in zip(diagrams, holes, strict=True):
        born, dead = (np.searchsorted(ends, scales[:-1], side="right") for ends in np.sort(bars.T))
        matches &= born - dead == wanted
    ranges = scales[np.diff(matches, prepend=False, append=False)].reshape(-1, 2)
    births, deaths = np.concatenate(diagrams).T
    lasting = [
        (low, high)
        for low, high in ranges
        if not np.any((births <= low) & (low < deaths) & (deaths < min_ratio * low))
    ]
    low, high = max(lasting, key=np.ptp, default=(0.0, 0.0))
    return partition._replace(low=low, high=high)
