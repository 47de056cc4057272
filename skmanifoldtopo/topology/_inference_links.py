"""Links between neighbours, measured against the spacing and the directions of the sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils import Array, kernel
from ..graph import NeighborIndex

_N_ANCHORS = 200  # rows round which regional medians are taken
_N_NEAREST = 6  # neighbours that are surely along the shape, however close its folds


@dataclass(frozen=True)
class Settings:
    """The constants of the inference. The ablation in the benchmarks varies each of them."""

    denoise: bool = True
    links_per_log: float = 5.0  # a point's links, for each unit of log(n)
    spacing_per_log: float = 2.0  # those of them that set its spacing
    n_directions: int = 12  # those of them that show the directions of the shape
    spacing_cap: float = 1.5  # the most that a spacing may exceed its region's
    curve_gap: float = 3.2  # the widest sampling gap, in spacings, on a curve
    gap_decay: float = 1.35  # the power of the dimension by which it falls
    solid_gap: float = 1.1  # the least to which it falls
    flatness_weight: float = 0.7
    slant_power: float = 1.0
    most_slant: float = 1.7
    rim_allowance: float = 0.6
    least_share: float = 0.02  # of the largest component, for another to count
    cover_radius: float = 0.35  # of the landmarks, in spacings
    loop_gap: float = 0.86  # the widest gap that a loop may cross
    hole_scale: float = 2.4  # holes left by sampling have closed by this length, in spacings
    regular_scale: float = 1.8  # the same for a grid, which leaves none
    path_stretch: float = 1.35  # its growth where the distances are lengths of paths
    void_birth: float = 1.2  # a void must be closed by this multiple of that scale,
    folded_void_birth: float = 0.8  # or by this one if paths jump between folds,
    void_lifetime: float = 1.3  # and must outlast both its birth and that scale by this factor


class Links(NamedTuple):
    """Each point's links to its nearest neighbours; the first three have a row for each point."""

    neighbors: Array
    gaps: Array  # at most 1 where sampling alone can explain the space between the ends
    lengths: Array  # in spacings; infinite for a link that leaves the shape
    n_local: int  # how many neighbours set a spacing
    hole_scale: float  # in spacings, the length by which this sample's own holes have closed
    spacing: float  # the median, in the table's unit
    dimension: float  # from how fast neighbourhoods grow
    thickness: float  # how many more directions the nearest neighbours span than that


def measure_links(table: Array, settings: Settings, n_jobs: int | None) -> Links:
    """Measure each link twice: as a gap that may join the shape, and as a path across a hole."""
    n_points = len(table)
    n_links = min(round(settings.links_per_log * np.log(n_points)), max(n_points // 3, 6))
    n_links = min(n_links, n_points - 1)
    n_local = min(round(settings.spacing_per_log * np.log(n_points)), max(n_points // 4, 3))
    distances, neighbors = NeighborIndex(table, "precomputed").kneighbors(n_links, n_jobs=n_jobs)

    def at_both_ends(values: Array) -> Array:
        return np.sqrt(values[:, None] * values[neighbors])

    anchors = table[:_N_ANCHORS, :_N_ANCHORS]
    nearest_anchor = table[:, :_N_ANCHORS].argmin(axis=1)

    def regional(values: Array, regions: Array) -> Array:
        return np.median(values[regions], axis=1)[nearest_anchor]

    spacing = np.sqrt(np.mean(distances[:, :n_local] ** 2, axis=1))
    # Clutter is sparse but never a majority, so this denies it a spacing of its own.
    capped = np.minimum(spacing, settings.spacing_cap * regional(spacing, _regions(anchors, 0.12)))
    # In the finer of two spacings, a part's region leaves out parts at other scales.
    finer = np.minimum.outer(capped[:_N_ANCHORS], capped[:_N_ANCHORS])
    regions = _regions(anchors / finer, 0.3)

    cosines, leans = np.empty_like(distances), np.empty_like(distances)
    n_directions = min(settings.n_directions, n_links - 1, n_local + 2)
    _project_neighborhoods(table, neighbors, distances, n_directions, cosines, leans)
    usual_cosine = regional(cosines[:, :_N_NEAREST].mean(axis=1), regions)
    slants = at_both_ends(usual_cosine) / cosines

    inner = max(1, round(0.4 * n_links))
    growth = np.log(distances[:, -1] / distances[:, inner - 1])
    growth = regional(growth, regions) / np.log((n_links - 0.5) / (inner - 0.5))
    dimension, n_spanned = 1 / np.clip(growth, 0.01, 1), usual_cosine**-2
    # Near a junction neighbourhoods grow like a surface's, though they still lie along a line.
    blended = dimension * np.minimum(1, n_spanned / dimension) ** settings.flatness_weight
    widest = np.maximum(settings.solid_gap, settings.curve_gap / blended**settings.gap_decay)
    gaps = distances * slants**settings.slant_power / at_both_ends(capped * widest)

    # Points on the rim of a sampling hole lean away from it, and so give back some of its width.
    lengths = np.maximum(distances + settings.rim_allowance * leans, 0.3 * distances)
    lengths /= at_both_ends(spacing)
    lengths[(gaps > 1) & (slants > settings.most_slant)] = np.inf
    medians = np.median([spacing, dimension, n_spanned - dimension], axis=1)

    hole_scale = _hole_scale(table, distances, neighbors, medians[1], settings)
    return Links(neighbors, gaps, lengths, n_local, hole_scale, *medians.tolist())


def _hole_scale(
    table: Array, distances: Array, neighbors: Array, dimension: float, settings: Settings
) -> float:
    # At random this is exponential with mean 1. On a grid two neighbours are equally near.
    disorder = np.quantile(dimension * np.log(distances[:, 1] / distances[:, 0]), 0.85)
    scale = np.interp(disorder, [0.3, 1.0], [settings.regular_scale, settings.hole_scale])
    # Distances that are themselves paths through the sample go round its holes.
    through = distances[:, :-1] + table[neighbors[:, -1:], neighbors[:, :-1]]
    is_path = np.quantile(through.min(axis=1) / distances[:, -1], 0.9) < 1 + 1e-6
    return float(scale * settings.path_stretch if is_path else scale)


def _regions(anchors: Array, share: float) -> Array:
    return np.argsort(anchors, axis=1)[:, : max(12, int(share * len(anchors)))]


@kernel
def _project_neighborhoods(
    table: Array, neighbors: Array, distances: Array, n_used: int, cosines: Array, leans: Array
) -> None:
    """Project both ends' nearest neighbours on each link, by the law of cosines.

    ``cosines`` gets the geometric mean over the ends of the share of the neighbours' spread that
    lies along the link. ``leans`` gets the sum over the ends of the nearest few's mean offset.
    """
    variances = np.zeros(len(neighbors))
    for point in range(len(neighbors)):
        for rank in range(n_used):
            for earlier in range(rank):
                apart = table[neighbors[point, rank], neighbors[point, earlier]]
                variances[point] += (apart / n_used) ** 2
    n_nearest = min(_N_NEAREST, n_used + 1)
    for point in range(len(neighbors)):
        for link in range(neighbors.shape[1]):
            end, other, length = point, neighbors[point, link], distances[point, link]
            product, lean = 1.0, 0.0
            for _ in range(2):
                total, squares, count = 0.0, 0.0, 0
                for rank in range(n_used + 1):
                    third, near = neighbors[end, rank], distances[end, rank]
                    offset = (near**2 + length**2 - table[other, third] ** 2) / (2 * length)
                    offset = max(-near, min(near, offset))  # not every table is a metric
                    if rank < n_nearest:
                        lean += offset / n_nearest
                    if third != other and count < n_used:  # a link is no evidence for itself
                        total += offset
                        squares += offset**2
                        count += 1
                along = squares / n_used - (total / n_used) ** 2
                product *= max(1e-9, min(1.0, along / variances[end]))
                end, other = other, end
            cosines[point, link], leans[point, link] = np.sqrt(np.sqrt(product)), lean
