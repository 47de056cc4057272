"""Betti numbers with no parameters."""

from typing import Any, NamedTuple

import numpy as np

from ..._utils import TIE, Array, MatrixLike
from .._options import Options
from ._bars import Components, find_components, gap_view, weigh_components, weigh_holes
from ._confidence import Doubts
from ._density import blur
from ._dips import FEWEST_IN_RING, weigh_dips
from ._links import FULL_EVIDENCE, Settings, measure_links
from ._report import Bar, TopologyReport
from ._sample import Sample, draw_sample, few_coordinates
from ._view import Holes

MAX_SAMPLES = 6000
_FEWEST_POINTS = 8  # fewer have no neighbourhoods to compare
_MOST_LEFT_OUT = 3  # holes listed in each degree
_DEFAULTS = Settings()
_ON_TABLES = Options(metric="precomputed", representatives=True)


class Findings(NamedTuple):
    """The weighed bars of a sample."""

    components: Components
    holes: list[Holes]  # from degree 1 up
    n_clusters: int
    scale: float  # this and the next are diameters, in the unit of the space
    resolution: float
    doubts: Doubts

    @property
    def betti(self) -> tuple[int, ...]:
        return self.components.n_counted, *(holes.n_counted for holes in self.holes)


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
    confidence, doubt = found.doubts.weigh()
    is_aside = np.append(found.components.label < 0, True)[sample.position[sample.drawn]]
    return TopologyReport(
        betti=found.betti + (0,) * (max_dim - len(found.holes)),
        confidence=confidence,
        doubt=doubt,
        scale=(found.scale * sample.unit) ** sample.power / 2,
        bars=tuple(bars),
        sample=sample.drawn,
        outliers=sample.drawn[is_aside],
        field=field,
        resolution=(found.resolution * sample.unit) ** sample.power / 2,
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
    holes: list[Holes] = []
    points, n_clusters = few_coordinates(space), 0
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) / len(points) ** 0.5
    n_axes = int(np.count_nonzero(spreads > 0.01 * spreads[0]))
    scale, fold, runner_up = links.hole_scale, 0.0, 0.0
    if max_dim > 0 or components.n_counted >= FEWEST_IN_RING:
        top = max(max_dim, 2)  # voids bear on which loops count
        options = _ON_TABLES._replace(max_dim=top, field=field, n_jobs=n_jobs)
        view, scale = gap_view(links, components.label, settings, options)
        weights, fold = weigh_holes(view.diagrams, scale, links.crowding, settings)
        holes = [Holes(each, np.arange(len(each)), view) for each in weights]
        if blurs := blur(points, sample.are_windows, options):
            dips = weigh_dips(blurs, links, components.leader, settings)
            n_clusters = dips.n_clusters
            if _trusts_density(dips.holes, holes[:2], sample.are_windows, n_axes, links.n_spanned):
                holes[:2] = dips.holes
                components = components.joined(dips.ring)
            else:
                for dip, gap in zip(dips.holes[:max_dim], holes, strict=False):
                    runner_up = np.sort(dip.evidence)[::-1][gap.n_counted :].max(initial=runner_up)
    counts = [each.n_counted for each in holes]
    n_clusters = (space.n_points if sample.clump_size > 1 else n_clusters) * any(counts)
    holes, scale = holes[:max_dim], scale * links.spacing
    resolution = max(1.2 * scale, 5 * sample.noise)

    evidence = [weigh_components(components).min(axis=1), *(each.evidence for each in holes)]
    # A dip that passed, yet was overruled by a firm and thin shape, is no near miss.
    margins = np.log(np.concatenate([*evidence, [runner_up * (runner_up <= 1)]]).clip(TIE))
    is_empty = max_dim > 0 and not any(counts)
    doubts = Doubts(
        close_call=1 - np.abs(margins).min() / np.log(FULL_EVIDENCE),
        few_points=np.log(1000 / space.n_points),
        few_for_nothing=np.log(300 / space.n_points) * (components.n_counted + sum(counts) == 1),
        crowding=links.crowding,
        folds=fold > 1,
        set_aside=10 * np.mean(components.label < 0),
        clumps=sample.clump_size > links.n_local and not n_clusters,
        coarse=is_empty and min(1, resolution / (0.7 * np.linalg.norm(spreads))),
        thick=any(counts) and not counts[1] and n_axes > 2 and min(1, 2 * links.n_spanned - 3),
    )
    return Findings(components, holes, n_clusters, scale, resolution, doubts)


def _trusts_density(
    dips: list[Holes], gaps: list[Holes], are_windows: bool, n_axes: int, n_spanned: float
) -> bool:
    """Choose between the loops and voids of the density and those of the gaps."""
    has_firm_loop, has_firm_void = ((gap.evidence >= FULL_EVIDENCE).any() for gap in gaps)
    if not are_windows and (has_firm_void or (has_firm_loop and n_spanned < n_axes - 1.5)):
        return False  # the shape is so thin that noise has filled nothing
    # A series that crosses its own path closes loops, as do clusters that barely touch in many
    # dimensions, but neither leaves a deep dip inside.
    supports = gaps[0].weights[gaps[0].evidence > 1, 0]
    is_shaky = n_axes > 3 and not gaps[1].n_counted and (supports < 1.1).any()
    if (are_windows or is_shaky) and any(
        gap.n_counted > np.count_nonzero(dip.weights[:, 1] > 0.9)
        for gap, dip in zip(gaps, dips, strict=True)
    ):
        return True
    return (dips[0].n_counted, dips[1].n_counted) > (gaps[0].n_counted, 0)


def _separate_points(n_points: int) -> Findings:
    """Count each of a handful of points as a component, which is safe for one point only."""
    each, endless = np.arange(n_points), np.full(n_points, np.inf)
    doubts = Doubts(few_points=np.inf if n_points > 1 else 0)
    return Findings(Components(each, endless, endless, each, each), [], 0, 0.0, 0.0, doubts)


def _rows_on(sample: Sample, found: Findings, degree: int, bar: int) -> Array:
    """Return every row of a component, and for a hole one row at each position, in order."""
    if degree == 0:
        return np.flatnonzero(np.isin(sample.position, found.components.members(bar)))
    if degree > 2:
        return np.empty(0, np.intp)
    holes = found.holes[degree - 1]
    return sample.row[holes.view.points_on(degree, holes.bars[bar])]
