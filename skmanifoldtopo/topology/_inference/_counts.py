"""Betti numbers with no parameters."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..._utils import Array, MatrixLike
from .._persistence import persistence
from ._bars import (
    FULL_EVIDENCE,
    Components,
    build_filtration,
    find_components,
    weigh_components,
    weigh_holes,
)
from ._density import blur
from ._dips import FEWEST_IN_RING, weigh_dips
from ._links import Links, Settings, measure_links
from ._report import Bar, TopologyReport
from ._sample import Sample, draw_sample, few_coordinates
from ._view import Holes, View

MAX_SAMPLES = 6000
_FEWEST_POINTS = 8  # fewer have no neighbourhoods to compare
_MOST_LEFT_OUT = 3  # holes listed in each degree
_DEFAULTS = Settings()

# A logistic model of being right, fitted by the "calibrate" section of the benchmark.
_LOG_ODDS = 3.45
DOUBTS = {
    "a bar is close to its threshold": 4.4,
    "there are few points": 0.22,
    "no hole or gap was found, but so few points could hide one": 1.6,
    "parts of the shape lie as close as its points": 1.9,
    "a loop almost closes, or two folds almost touch": 0.5,
    "many points were set aside": 1.1,
    "the rows form many tight clusters, which were taken as points": 5.0,
}


class Findings(NamedTuple):
    """The weighed bars of a sample."""

    components: Components
    holes: list[Holes]  # from degree 1 up
    n_clusters: int
    scale: float  # a length in the unit of the space
    doubts: Array  # the size of each of DOUBTS

    @property
    def betti(self) -> tuple[int, ...]:
        n_components = int(np.count_nonzero(weigh_components(self.components).min(axis=1) > 1))
        return n_components, *(holes.n_counted for holes in self.holes)


def infer(
    X: MatrixLike,
    *,
    max_dim: int,
    field: int,
    metric: Any = "euclidean",
    max_samples: int = MAX_SAMPLES,
    with_points: bool = False,
    n_jobs: int | None = None,
) -> TopologyReport:
    """Report on checked, non-empty input, without warning; bars get points only if asked."""
    sample = draw_sample(X, metric, max_samples, n_jobs)
    found = examine(sample, max_dim, field, n_jobs=n_jobs)
    bars = []
    for degree, weights in enumerate(
        [weigh_components(found.components), *(holes.weights for holes in found.holes)]
    ):
        evidence = weights.min(axis=1)
        n_listed = int(np.count_nonzero(evidence > 1 / FULL_EVIDENCE))
        if degree:
            n_listed = min(n_listed, found.betti[degree] + _MOST_LEFT_OUT)
        for bar in np.argsort(-evidence, kind="stable")[:n_listed]:
            rows = _rows_on(sample, found, degree, bar) if with_points else np.empty(0, np.intp)
            support, width = np.minimum(weights[bar], FULL_EVIDENCE).tolist()
            bars.append(Bar(degree, support, width, rows))
    costs = found.doubts * list(DOUBTS.values())
    confidence = float(expit(_LOG_ODDS - costs.sum()))
    is_aside = np.append(found.components.label < 0, True)[sample.position[sample.drawn]]
    return TopologyReport(
        betti=found.betti + (0,) * (max_dim - len(found.holes)),
        confidence=confidence,
        doubt=list(DOUBTS)[costs.argmax()] if confidence < 0.9 else "",
        scale=(found.scale * sample.unit) ** sample.power / 2,
        bars=tuple(bars),
        sample=sample.drawn,
        outliers=sample.drawn[is_aside],
        field=field,
        resolution=(max(1.2 * found.scale, 5 * sample.noise) * sample.unit) ** sample.power / 2,
        n_clusters=found.n_clusters,
    )


def examine(
    sample: Sample,
    max_dim: int,
    field: int,
    settings: Settings = _DEFAULTS,
    n_jobs: int | None = None,
) -> Findings:
    """Find and weigh the bars of a sample, first by its gaps and then by its density."""
    space = sample.space
    if space.n_points < _FEWEST_POINTS:
        return _separate_points(space.n_points)
    links = measure_links(space, settings, n_jobs)
    components = find_components(links, settings)
    found = Findings(components, [], 0, links.hole_scale * links.spacing, np.empty(0))
    fold = 0.0
    if max_dim > 0 or found.betti[0] >= FEWEST_IN_RING:
        holes, scale, fold = _holes_by_gaps(links, components, max_dim, field, settings, n_jobs)
        found = found._replace(holes=holes, scale=scale * links.spacing)
        if blurs := blur(few_coordinates(space), sample.are_windows, field, n_jobs):
            dips = weigh_dips(blurs, links, components.leader, settings)
            if _trusts_density(dips.holes, holes[:2], sample.are_windows):
                holes[:2] = dips.holes
                joined = components.joined(dips.ring)
                found = found._replace(components=joined, n_clusters=dips.n_clusters)
        if sample.clump_size > 1 and any(found.betti[1:]):
            found = found._replace(n_clusters=space.n_points)
    components = found.components
    del found.holes[max_dim:]

    evidence = np.concatenate(
        [weigh_components(components).min(axis=1), *(h.evidence for h in found.holes)]
    )
    evidence = evidence.clip(1 / FULL_EVIDENCE, FULL_EVIDENCE)
    doubts = [
        1 - np.abs(np.log(evidence)).min() / np.log(FULL_EVIDENCE),
        np.log(1000 / space.n_points),
        np.log(300 / space.n_points) * ((evidence > 1).sum() == 1),
        links.crowding,
        fold > 1,
        10 * np.mean(components.label < 0),
        sample.clump_size > links.n_local and not found.n_clusters,
    ]
    return found._replace(doubts=np.maximum(doubts, 0))


def _holes_by_gaps(
    links: Links,
    components: Components,
    max_dim: int,
    field: int,
    settings: Settings,
    n_jobs: int | None,
) -> tuple[list[Holes], float, float]:
    """Return the empty holes, their scale in spacings, and the width of the widest fold."""
    filtration = build_filtration(links, components.label, settings, max_dim, n_jobs)
    diagrams = persistence(
        filtration.values,
        max_dim=max(max_dim, 2),  # voids bear on which loops count
        max_scale=filtration.limit,
        field=field,
        metric="precomputed",
        representatives=True,
        n_jobs=n_jobs,
    )
    view = View(filtration.values, diagrams, filtration.landmarks, filtration.cell)
    weights, fold = weigh_holes(diagrams, filtration.scale, links.crowding, settings)
    return [Holes(each, np.arange(len(each)), view) for each in weights], filtration.scale, fold


def _trusts_density(dips: list[Holes], gaps: list[Holes], are_windows: bool) -> bool:
    """Choose between the loops and voids of the density and those of the gaps."""
    # A series that wanders across its own path closes loops, but leaves no deep dip in them.
    if are_windows and any(
        empty.n_counted > np.count_nonzero(dip.weights[:, 1] > 1 / FULL_EVIDENCE)
        for empty, dip in zip(gaps, dips, strict=True)
    ):
        return True
    if (gaps[1].evidence >= FULL_EVIDENCE).any():  # a surface so thin that nothing hides in it
        return False
    return (dips[0].n_counted, dips[1].n_counted) > (gaps[0].n_counted, 0)


def _separate_points(n_points: int) -> Findings:
    """Count each of a handful of points as a component, which is certain for one point only."""
    each, endless = np.arange(n_points), np.full(n_points, np.inf)
    doubts = np.zeros(len(DOUBTS))
    doubts[1] = np.inf if n_points > 1 else -np.inf
    return Findings(Components(each, endless, endless, each, each), [], 0, 0.0, doubts)


def _rows_on(sample: Sample, found: Findings, degree: int, bar: int) -> Array:
    """Return every row of a component, and for a hole one row at each position, in order."""
    if degree == 0:
        return np.flatnonzero(np.isin(sample.position, found.components.members(bar)))
    if degree > 2:
        return np.empty(0, np.intp)
    holes = found.holes[degree - 1]
    return sample.row[holes.view.points_on(degree, holes.bars[bar])]
