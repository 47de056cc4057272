"""Links between neighbours, measured against the spacing and the directions of the sample."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import SINGLE_ROUNDING, TIE, Array, kernel
from ...neighbors import csr_from_neighbors, symmetric_graph
from ._space import EVERY_POINT, Space, square_between

FULL_EVIDENCE = 1.25  # evidence is not followed beyond this factor from 1
_N_ANCHORS = 200  # rows round which regional medians are taken
_N_NEAREST = 6  # neighbours that are surely along the shape, however close its folds


@dataclass(frozen=True)
class Settings:
    """The constants of the inference; lengths are in spacings. The ablation varies them."""

    links_per_log: float = 5.0  # a point's links, for each unit of log(n)
    spacing_per_log: float = 2.0  # those of them that set its spacing
    curve_gap: float = 3.2  # the widest gap that sampling leaves in a curve,
    gap_decay: float = 1.35  # the power of the dimension by which it falls,
    solid_gap: float = 1.1  # and the least to which it falls
    loop_gap: float = 0.86  # the share of that gap which a loop may cross
    harmless_crowding: float = 0.5  # with more, that share shrinks among folds
    flatness_weight: float = 0.7  # of the directions spanned, in the dimension
    straight: float = 0.92  # the cosine from which a link continues a curve
    rim_allowance: float = 0.6
    least_share: float = 0.02  # of the largest component, for another to count
    cover_radius: float = 0.35  # of the landmarks
    hole_scale: float = 2.4  # holes left by sampling have closed by this length
    path_stretch: float = 1.35  # its growth where the distances are lengths of paths
    grid_gap: float = 1.4  # on a grid, these two replace the widest gap and the hole scale
    grid_scale: float = 1.8
    void_birth: float = 1.2  # a void must be closed by this multiple of the hole scale,
    folded_void_birth: float = 0.8  # or by this one if paths jump between folds,
    void_death: float = 1.3  # and must last to this one
    open_loop_death: float = 1.12  # a loop must last to this multiple of the hole scale,
    closed_loop_death: float = 0.92  # or to this one if a void counts
    loop_score: float = 4.2  # standard errors by which the density must dip inside a loop,
    void_score: float = 2.6  # and inside a void
    clear_ratio: float = 2.0  # of death to birth, at which a loop needs no test
    tube_discount: float = 2.2  # by which a void may be shallower if two loops count
    least_depth: float = 0.65  # of the deepest loop, for another to count
    dip_gap: float = 0.9  # the share of a loop's widest gap that the rim of a dip may cross


class Links(NamedTuple):
    """Each point's links to its nearest neighbours; the arrays have a row for each point."""

    neighbors: Array
    gaps: Array  # at most 1 where sampling alone can explain the space between the ends
    loop_gaps: Array  # at most 1 where the link may also close a loop
    lengths: Array  # in spacings
    n_local: int  # how many neighbours set a spacing
    hole_scale: float
    spacing: float  # the median, in the unit of the space
    n_spanned: float  # the directions that a neighbourhood usually spans
    crowding: float  # the most by which a region's dimension exceeds the directions that it spans

    def narrow(self, gaps: Array) -> sparse.csr_array:
        """Return the graph of the links whose gaps, of either kind, are followed."""
        rows, ranks = np.nonzero(gaps < FULL_EVIDENCE)
        return symmetric_graph(rows, self.neighbors[rows, ranks], gaps[rows, ranks], len(gaps))


class _Neighborhoods(NamedTuple):
    distances: Array
    neighbors: Array
    n_local: int
    spacing: Array
    cosines: Array  # for both ends of each link
    leans: Array
    usual_cosine: Array  # in the region; its inverse square is the number of directions spanned
    dimension: Array  # in the region, from how fast neighbourhoods grow
    disorder: float  # 0 for a grid, 1 for a random sample

    def at_both_ends(self, values: Array) -> Array:
        return np.sqrt(values[:, None] * values[self.neighbors])


def measure_links(space: Space, settings: Settings, n_jobs: int | None) -> Links:
    """Measure each link twice: as a gap that may join the shape, and as a path across a hole."""
    local = _describe_neighborhoods(space, settings, n_jobs)
    distances, n_spanned = local.distances, local.usual_cosine**-2
    # Near a junction neighbourhoods grow like a surface's, though they still lie along a line.
    flatness = np.minimum(1, n_spanned / local.dimension) ** settings.flatness_weight
    widest = settings.curve_gap / (local.dimension * flatness) ** settings.gap_decay
    widest = np.maximum(settings.solid_gap, widest)
    widest = local.disorder * widest + (1 - local.disorder) * settings.grid_gap
    cosine = np.sqrt(local.cosines.prod(axis=0))
    slants = local.at_both_ends(local.usual_cosine) / cosine
    gaps = slants * distances / local.at_both_ends(local.spacing * widest)
    # A stray point has a wide spacing of its own, and between two folds would pass for a junction.
    usual = np.median(local.spacing[local.neighbors[:, :_N_NEAREST]], axis=1)
    loneliness = distances[:, :2] / (usual * np.where(n_spanned > 2.5, 2, 1))[:, None]
    is_stray = loneliness[:, 0] > 1
    gaps[is_stray[:, None] | is_stray[local.neighbors]] = np.inf
    # A link that continues a thin curve may run into a junction, so one end's word closes a loop.
    best = local.cosines.max(axis=0)
    loop_gaps = gaps * (cosine / best) ** np.clip((best - settings.straight) / 0.05, 0, 1)
    loop_gaps *= local.at_both_ends(np.maximum(1, loneliness[:, 1]) ** 2)  # so would a stray pair

    # Points on the rim of a sampling hole lean away from it, and so give back some of its width.
    lengths = np.maximum(distances + settings.rim_allowance * local.leans, 0.3 * distances)
    lengths /= local.at_both_ends(local.spacing)

    # Very long cells leave holes as wide as a random sample's.
    elongation = np.quantile(distances[:, :12].max(axis=1) / distances[:, 0], 0.95)
    unevenness = max(local.disorder, elongation - 4.5)
    scale = np.interp(unevenness, [0, 1], [settings.grid_scale, settings.hole_scale])
    if _holds_paths(space, distances, local.neighbors):
        scale *= settings.path_stretch
    return Links(
        neighbors=local.neighbors,
        gaps=gaps,
        loop_gaps=loop_gaps / settings.loop_gap,
        lengths=lengths,
        n_local=local.n_local,
        hole_scale=float(scale),
        spacing=float(np.median(local.spacing)),
        n_spanned=float(np.median(n_spanned)),
        crowding=float(np.quantile(local.dimension - n_spanned, 0.9)),
    )


def _describe_neighborhoods(space: Space, settings: Settings, n_jobs: int | None) -> _Neighborhoods:
    n_points = space.n_points
    most_links = max(n_points // 3, min(n_points // 2, 6))
    n_links = min(round(settings.links_per_log * np.log(n_points)), most_links)
    n_local = min(round(settings.spacing_per_log * np.log(n_points)), max(n_points // 4, 3))
    distances, neighbors = space.nearest(n_links, n_jobs)
    cosines, leans = np.empty((2, *distances.shape)), np.zeros_like(distances)
    n_directions = min(2 * _N_NEAREST, n_links - 1, n_local + 2)
    incoming = csr_from_neighbors(np.arange(neighbors.size), neighbors, n_points).tocsc()
    _project_neighborhoods(
        *space, neighbors, distances, incoming.indptr, incoming.data, n_directions, cosines, leans
    )

    to_anchors = space.between(EVERY_POINT, slice(_N_ANCHORS))
    anchors, nearest_anchor = to_anchors[:_N_ANCHORS], to_anchors.argmin(axis=1)

    def regional(values: Array) -> Array:
        return np.median(values[regions], axis=1)[nearest_anchor]

    spacing = np.sqrt(np.mean(distances[:, :n_local] ** 2, axis=1))
    # In the finer of two spacings, a part's region leaves out parts at other scales.
    regions = np.argsort(anchors / np.minimum.outer(spacing[:_N_ANCHORS], spacing[:_N_ANCHORS]))
    regions = regions[:, : max(12, int(0.3 * len(anchors)))]
    nearest_cosines = np.sqrt(cosines[:, :_N_ANCHORS, :_N_NEAREST].prod(axis=0))
    usual_cosine = regional(nearest_cosines.mean(axis=1))
    inner = round(0.4 * n_links)
    growth = regional(np.log(distances[:, -1] / distances[:, inner - 1]))
    dimension = 1 / np.clip(growth / np.log((n_links - 0.5) / (inner - 0.5)), 0.01, 1)

    # At random this is exponential with mean 1, but on a grid two neighbours are equally near.
    contrast = np.maximum(dimension, usual_cosine**-2) * np.log(distances[:, 1] / distances[:, 0])
    disorder = float(np.interp(np.quantile(contrast, 0.85), [0.3, 1], [0, 1]))
    # Where the lines of a grid crowd, as at a pole, it resolves no more than it does nearby.
    spacing = np.maximum(spacing, (1 - disorder) * regional(spacing))
    return _Neighborhoods(
        distances, neighbors, n_local, spacing, cosines, leans, usual_cosine, dimension, disorder
    )


def _holds_paths(space: Space, distances: Array, neighbors: Array) -> bool:
    """Tell whether the distances are paths through the sample, which go round its holes."""
    distances, neighbors = distances[:_N_ANCHORS], neighbors[:_N_ANCHORS]
    onward = space.between(neighbors[:, -1])
    through = distances[:, :-1] + np.take_along_axis(onward, neighbors[:, :-1], axis=1)
    return bool(np.quantile(through.min(axis=1) / distances[:, -1], 0.9) < 1 + SINGLE_ROUNDING)


@kernel
def _project_neighborhoods(
    values: Array,
    is_table: bool,
    neighbors: Array,
    distances: Array,
    starts: Array,
    incoming: Array,
    n_used: int,
    cosines: Array,
    leans: Array,
) -> None:
    """Project both ends' nearest neighbours on each link, by the law of cosines.

    ``incoming[starts[point]:starts[point + 1]]`` are the flat indices of the links to a point.
    ``cosines`` gets, for each end, the share of the neighbours' spread that lies along the link.
    ``leans`` gets the sum over the ends of the nearest few's mean offset.
    """
    n_points, n_links = neighbors.shape
    variances = np.zeros(n_points)
    for point in range(n_points):
        for rank in range(n_used):
            for earlier in range(rank):
                pair = neighbors[point, rank], neighbors[point, earlier]
                variances[point] += square_between(values, is_table, pair[0], pair[1])
        variances[point] /= n_used**2
    n_nearest = min(_N_NEAREST, n_used + 1)
    # The links at one far end share most of their third points, so each is measured once.
    squares, measured_from = np.empty(n_points), np.full(n_points, -1)
    for far in range(n_points):
        for slot in range(starts[far] - n_links, starts[far + 1]):
            if slot < starts[far]:
                side, point, link = 1, far, slot - starts[far] + n_links
                end = neighbors[point, link]
            else:
                side, (point, link) = 0, divmod(incoming[slot], n_links)
                end = point
            for rank in range(n_used + 1):
                third = neighbors[end, rank]
                if measured_from[np.uint64(third)] != far:
                    measured_from[third] = far
                    squares[third] = square_between(values, is_table, far, third)
            length, lean = distances[point, link], 0.0
            total, total_square, count, scale = 0.0, 0.0, 0, 0.5 / length
            for rank in range(n_used + 1):
                third, near = neighbors[end, rank], distances[end, rank]
                offset = (near**2 + length**2 - squares[np.uint64(third)]) * scale
                offset = max(-near, min(near, offset))  # not every table is a metric
                lean += offset if rank < n_nearest else 0.0
                # A link is no evidence for itself.
                is_used = (third != far) & (count < n_used)
                offset *= is_used
                total, total_square = total + offset, total_square + offset**2
                count += is_used
            along = total_square / n_used - (total / n_used) ** 2
            cosines[side, point, link] = np.sqrt(max(TIE, min(1.0, along / variances[end])))
            leans[point, link] += lean / n_nearest
