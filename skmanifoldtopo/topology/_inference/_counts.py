"""Betti numbers with no parameters."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..._utils import Array, MatrixLike
from .._persistence import persistence
from ._bars import FULL_EVIDENCE, build_filtration, find_components, weigh_components, weigh_holes
from ._links import Settings, measure_links
from ._report import Bar, TopologyReport
from ._sample import Sample, draw_sample
from ._space import Space

MAX_SAMPLES = 6000
_FEWEST_POINTS = 8  # fewer have no neighbourhoods to compare
_DEFAULTS = Settings()

# A logistic model of being right, fitted by the "calibrate" section of the benchmark. The third
# weight is raised from 0.6: the fit gives credit for guessing "no holes" on shapes that have none.
_LOG_ODDS = 3.45
DOUBTS = {
    "a bar is close to its threshold": 4.4,
    "there are few points": 0.22,
    "no hole or gap was found, but so few points could hide one": 1.6,
    "parts of the shape lie as close as its points": 1.9,
    "a loop almost closes, or two folds almost touch": 0.5,
    "many points were set aside": 1.1,
}


class Findings(NamedTuple):
    """The weighed bars of a sample."""

    weights: list[Array]  # by degree, each bar's support and width
    points_on: Callable[[int, int], Array]  # from a degree and a bar to positions in the space
    is_kept: Array
    scale: float  # a length in the unit of the space
    doubts: Array  # the size of each of DOUBTS

    @property
    def betti(self) -> tuple[int, ...]:
        return tuple(int((weights.min(axis=1) > 1).sum()) for weights in self.weights)


def infer(
    X: MatrixLike,
    *,
    max_dim: int,
    field: int,
    metric: Any = "euclidean",
    max_samples: int = MAX_SAMPLES,
    with_points: bool = False,
    settings: Settings = _DEFAULTS,
    n_jobs: int | None = None,
) -> TopologyReport:
    """Report on checked, non-empty input, without warning; bars get points only if asked."""
    sample = draw_sample(X, metric, max_samples, denoise=settings.denoise, n_jobs=n_jobs)
    found = examine(sample.space, max_dim, field, with_points, settings, n_jobs)
    bars = []
    for degree, weights in enumerate(found.weights):
        evidence = weights.min(axis=1)
        for bar in np.argsort(-evidence, kind="stable")[: (evidence > 1 / FULL_EVIDENCE).sum()]:
            positions = found.points_on(degree, bar) if with_points else np.empty(0, np.intp)
            support, width = np.minimum(weights[bar], FULL_EVIDENCE).tolist()
            bars.append(Bar(degree, support, width, _rows_at(sample, positions, degree)))
    costs = found.doubts * list(DOUBTS.values())
    confidence = float(expit(_LOG_ODDS - costs.sum()))
    drawn = np.flatnonzero(sample.position >= 0)
    return TopologyReport(
        betti=found.betti,
        confidence=confidence,
        doubt=list(DOUBTS)[costs.argmax()] if confidence < 0.9 else "",
        scale=(found.scale * sample.unit) ** sample.power / 2,
        bars=tuple(bars),
        sample=drawn,
        outliers=drawn[~found.is_kept[sample.position[drawn]]],
        field=field,
    )


def examine(
    space: Space,
    max_dim: int,
    field: int,
    with_points: bool,
    settings: Settings,
    n_jobs: int | None,
) -> Findings:
    """Find and weigh the bars of distinct points."""
    if space.n_points < _FEWEST_POINTS:
        return _separate_points(space.n_points, max_dim)
    links = measure_links(space, settings, n_jobs)
    components = find_components(links, settings)
    weights, scale, fold = [weigh_components(components)], links.hole_scale, 0.0
    if max_dim > 0:
        filtration = build_filtration(links, components.label, settings, max_dim, n_jobs)
        diagrams = persistence(
            filtration.values,
            max_dim=max(max_dim, 2),  # voids bear on which loops count
            max_scale=filtration.limit,
            field=field,
            metric="precomputed",
            representatives=with_points,
            n_jobs=n_jobs,
        )
        scale = filtration.scale
        holes, fold = weigh_holes(diagrams, scale, links.crowding, settings)
        weights += holes[:max_dim]

    def points_on(degree: int, bar: int) -> Array:
        if degree == 0:
            return components.members(bar)
        if degree > 2:
            return np.empty(0, np.intp)
        return filtration.landmarks[diagrams.cycle(degree, bar).vertices]

    evidence = np.concatenate(weights).min(axis=1).clip(1 / FULL_EVIDENCE, FULL_EVIDENCE)
    doubts = [
        1 - np.abs(np.log(evidence)).min() / np.log(FULL_EVIDENCE),
        np.log(1000 / space.n_points),
        np.log(300 / space.n_points) * ((evidence > 1).sum() == 1),
        links.crowding,
        fold > 1,
        10 * np.mean(components.label < 0),
    ]
    return Findings(
        weights, points_on, components.label >= 0, scale * links.spacing, np.maximum(doubts, 0)
    )


def _separate_points(n_points: int, max_dim: int) -> Findings:
    """Count each of a handful of points as a component, which is certain for one point only."""
    weights = [np.full((n_points, 2), np.inf)] + [np.empty((0, 2))] * max_dim
    doubts = np.zeros(len(DOUBTS))
    doubts[1] = np.inf if n_points > 1 else -np.inf
    return Findings(weights, lambda _, bar: np.array([bar]), np.ones(n_points, bool), 0.0, doubts)


def _rows_at(sample: Sample, positions: Array, degree: int) -> Array:
    """Return every row of a component, and for a hole one row at each position, in order."""
    if degree == 0 and len(positions):
        return np.flatnonzero(np.isin(sample.position, positions))
    return sample.row[positions]
