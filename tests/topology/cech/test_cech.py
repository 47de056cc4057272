import itertools

import gudhi
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

from skmanifoldtopo._utils import MemoryLimitError
from skmanifoldtopo.datasets import make_projective_plane
from skmanifoldtopo.topology._cech._complex import estimate_nerve_size, nerve_levels
from skmanifoldtopo.topology._cech._edges import close_pairs, collapse
from skmanifoldtopo.topology._nerve import ball_bars

RING_BAR = [[np.sin(np.pi / 20), 1]]


def bars(points, max_dim=1, max_scale=np.inf, field=2):
    points = np.ascontiguousarray(points, dtype=float)
    return ball_bars(points, "euclidean", max_dim, max_scale, field)


def gudhi_bars(points, max_dim, max_scale=np.inf, field=2):
    tree = gudhi.DelaunayCechComplex(points).create_simplex_tree(output_squared_values=False)
    tree.prune_above_filtration(max_scale)
    tree.compute_persistence(field, min_persistence=1e-12, persistence_dim_max=True)
    return [tree.persistence_intervals_in_dimension(k).reshape(-1, 2) for k in range(max_dim + 1)]


def assert_same_bars(ours, theirs):
    for first, second in zip(ours, theirs, strict=True):
        first = first[first[:, 1] - first[:, 0] > 1e-12]
        first, second = (
            item[np.argsort(item.clip(max=9) @ [1, np.pi])] for item in (first, second)
        )
        assert_allclose(first, second, atol=1e-9)


def grid(side, dim):
    return np.array(list(itertools.product(range(side), repeat=dim)), dtype=float)


@pytest.mark.parametrize("field", [2, 7])
@pytest.mark.parametrize("max_scale", [np.inf, 0.3])
@pytest.mark.parametrize(
    ("n_points", "dim", "max_dim"),
    [(30, 1, 1), (400, 2, 2), (200, 3, 0), (200, 3, 1), (200, 3, 2), (20, 4, 3), (120, 4, 3),
     (60, 5, 2), (13, 7, 4)],
)  # fmt: skip
def test_random_clouds_match_gudhi(rng, n_points, dim, max_dim, max_scale, field):
    points = rng.random((n_points, dim))
    options = max_dim, max_scale, field
    assert_same_bars(bars(points, *options), gudhi_bars(points, *options))


@pytest.mark.parametrize("dim", [2, 3, 4])
def test_ties_and_duplicates_match_gudhi(rng, dim):
    for size in range(2, 80, 4):
        points = rng.integers(0, 4, (size, dim)) * 0.1
        assert_same_bars(bars(points, dim - 1, field=3), gudhi_bars(points, dim - 1, field=3))


@pytest.mark.parametrize(("n_points", "max_scale"), [(40, np.inf), (700, 0.1)])
def test_the_whole_nerve_has_the_bars_of_the_delaunay_complex(rng, n_points, max_scale):
    points = rng.random((n_points, 3))
    thick = np.hstack([points, 1e-8 * rng.random((n_points, 9))])  # too many axes to triangulate
    assert_same_bars(bars(thick, 2, max_scale, 5), bars(points, 2, max_scale, 5))


@pytest.mark.parametrize("seed", range(10))
def test_a_rotated_grid_has_only_its_true_holes(seed):
    _, loops, voids = bars(grid(5, 3) @ ortho_group.rvs(3, random_state=seed), 2)
    assert_allclose(loops, [[0.5, np.sqrt(2) / 2]] * 176)
    assert_allclose(voids, [[np.sqrt(2) / 2, np.sqrt(3) / 2]] * 64)


@pytest.mark.parametrize("n_points", [12, 200, 5000])
@pytest.mark.parametrize("dim", [2, 3, 10])
def test_cocircular_points_have_one_loop(n_points, dim):
    angles = np.arange(n_points) * 2 * np.pi / n_points
    points = np.c_[np.cos(angles), np.sin(angles)] @ ortho_group.rvs(dim, random_state=0)[:2]
    components, loops, voids = bars(points, 2)
    assert_allclose(loops, [[np.sin(np.pi / n_points), 1]])
    assert (len(components), len(voids)) == (n_points, 0)


def test_cospherical_points_have_one_void(rng):
    points = rng.normal(size=(500, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    assert_same_bars(bars(points, 2), gudhi_bars(points, 2))
    assert len(bars(points, 2)[2]) == 1


@pytest.mark.parametrize("dim", [1, 2, 3, 8])
def test_collinear_points_have_no_loop(rng, dim):
    direction = rng.normal(size=dim)
    components, loops = bars(np.outer(np.arange(8), direction / np.linalg.norm(direction)))
    assert_allclose(np.sort(components[:, 1]), [0.5] * 7 + [np.inf])
    assert len(loops) == 0


@pytest.mark.parametrize("unit", [1e-300, 1e-170, 1e-20, 1e50, 1e170, 1e308])
def test_any_unit(ring, unit):
    assert_allclose(bars(ring * unit)[1] / unit, RING_BAR)


@pytest.mark.parametrize("dim", [2, 3, 20])
def test_an_offset_leaves_one_loop(ring, dim):
    points = ring @ ortho_group.rvs(dim, random_state=0)[:2] + 1e9
    assert_allclose(bars(points)[1], RING_BAR, atol=1e-6)


def test_a_far_outlier_does_not_hide_a_loop(ring):
    loops = bars(np.vstack([np.pad(ring, [(0, 0), (0, 1)]), [1e20, 0, 1e20]]))[1]
    assert_allclose(loops, RING_BAR)


def test_tiny_clouds(ring):
    assert [len(item) for item in bars(np.empty((0, 2)))] == [0, 0]
    for points in ([[1, 2, 3]], np.ones((9, 2)), np.zeros((9, 8))):
        assert [item.tolist() for item in bars(points)] == [[[0, np.inf]], []]
    assert sorted(bars([[0, 0], [6, 0]], max_scale=3)[0][:, 1]) == [3, np.inf]
    assert sorted(bars([[0, 0], [6, 0]], max_scale=2.9)[0][:, 1]) == [np.inf, np.inf]
    assert_allclose(bars(np.repeat(ring, 3, axis=0))[1], RING_BAR)
    assert_allclose(bars([[0, 0], [1, 0], [0.5, 0.75**0.5]])[1], [[0.5, 3**-0.5]])


def test_the_field_matters_on_a_projective_plane():
    points = make_projective_plane(120)[0]
    for field, betti in [(2, [1, 1, 1]), (3, [1, 0, 0])]:
        diagrams = bars(points, 2, 0.5, field)
        assert [np.isinf(item[:, 1]).sum() for item in diagrams] == betti


@pytest.mark.parametrize("seed", range(6))
def test_collapsing_edges_changes_no_bar(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 5, (90, 3)) / 4 if seed % 2 else rng.random((90, 3))
    thick = np.hstack([points, 1e-13 * rng.random((90, 9))])
    max_scale = [0.3, 0.5, np.inf][seed % 3]
    assert_same_bars(bars(thick, 2, max_scale, 3), gudhi_bars(points, 2, max_scale, 3))


def test_a_smooth_curve_in_many_dimensions_keeps_only_short_edges():
    angles = np.arange(1000)[:, None] * 2 * np.pi / 1000 * np.arange(1, 6)
    points = np.hstack([np.cos(angles), np.sin(angles)]) / np.tile(np.arange(1, 6) ** 2, 2)
    assert len(collapse(close_pairs(points, 0.16), 0.16).first) == 1000
    assert [np.isinf(item[:, 1]).sum() for item in bars(points, 2, 0.4)] == [1, 1, 0]


def test_the_size_of_a_nerve_is_estimated_well(rng):
    points = rng.random((1500, 8))
    counts = [len(level.last) for level in nerve_levels(close_pairs(points, 0.1), 2, 0.1)]
    assert_allclose(estimate_nerve_size(points, 2, 0.1), counts, rtol=0.5)


def test_a_huge_nerve_is_refused_with_a_remedy(rng):
    with pytest.raises(MemoryLimitError, match="max_scale"):
        bars(rng.normal(size=(20_000, 10)), 2)
