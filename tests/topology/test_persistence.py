import numpy as np
import pandas as pd
import polars as pl
import pytest
from gudhi.dtm_rips_complex import DTMRipsComplex
from ripser import ripser
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import special_ortho_group
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import (
    Diagrams,
    GeodesicMetric,
    bottleneck_distance,
    memory_limit,
    persistence,
)
from skmanifoldtopo.datasets import make_circle, make_klein_bottle

RING_BAR = [[2 * np.sin(np.pi / 20), 2 * np.sin(7 * np.pi / 20)]]


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


CONTAINERS = [
    np.ndarray.tolist,
    pd.DataFrame,
    pl.DataFrame,
    sparse.csr_matrix,
    np.asfortranarray,
    read_only,
    lambda X: X.astype(np.float32),
    lambda X: X.astype(">f8"),
]


@pytest.mark.parametrize("convert", CONTAINERS)
def test_containers_of_points_and_of_distances(ring, convert):
    np.testing.assert_allclose(persistence(convert(ring))[1], RING_BAR, rtol=1e-6)
    diagrams = persistence(convert(squareform(pdist(ring))), metric="precomputed")
    np.testing.assert_allclose(diagrams[1], RING_BAR, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-170, 1e-50, 1e50, 1e170])
@pytest.mark.parametrize("options", [{}, {"dtm_neighbors": 3}, {"n_landmarks": 10}])
def test_any_unit(ring, unit, options):
    expected = persistence(ring, **options)[1]
    np.testing.assert_allclose(persistence(ring * unit, **options)[1] / unit, expected)


def test_offsets_integers_and_duplicates(ring):
    np.testing.assert_allclose(persistence(ring + 1e9)[1], RING_BAR, atol=1e-6)
    pixels = np.round(100 * ring + 120).astype(np.uint8)
    assert persistence(pixels, max_scale=100).betti_numbers(100) == (1, 1)
    tripled = persistence(np.tile(ring, (3, 1)))
    assert [len(bars) for bars in tripled] == [20, 1]


def test_a_rotated_grid_has_no_bars_made_of_rounding():
    grid = np.indices((5, 5, 5)).reshape(3, -1).T
    rotated = persistence(grid @ special_ortho_group.rvs(3, random_state=0), max_dim=2)
    for found, expected in zip(rotated, persistence(grid, max_dim=2), strict=True):
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("filtration", ["rips", "cech"])
@pytest.mark.parametrize("X", [[[1.0, 2.0]], np.ones((400, 2))])
def test_one_distinct_point(X, filtration):
    diagrams = persistence(X, max_dim=2, filtration=filtration)
    assert [bars.tolist() for bars in diagrams] == [[[0, np.inf]], [], []]


def test_units_of_the_two_filtrations(ring):
    assert persistence([[0], [6]])[0][0, 1] == 6
    assert persistence([[0], [6]], filtration="cech", max_scale=4)[0][0, 1] == 3
    np.testing.assert_allclose(persistence(ring, filtration="cech")[1], [[0.156434, 1]], atol=1e-6)


def test_the_field_shows_the_twist_of_a_klein_bottle():
    X = make_klein_bottle(3000)[0]
    by_field = [persistence(X, max_dim=2, n_landmarks=400, field=field) for field in (2, 3)]
    birth, death = by_field[0][2][-1]
    betti = [diagrams.betti_numbers((birth + death) / 2) for diagrams in by_field]
    assert betti == [(1, 2, 1), (1, 1, 0)]


@pytest.mark.parametrize(
    "metric", ["cityblock", "cosine", "mahalanobis", lambda a, b: abs(a - b).max()]
)
def test_metrics(metric, rng):
    X = rng.normal(size=(40, 3))
    expected = persistence(squareform(pdist(X, metric)), metric="precomputed")
    assert bottleneck_distance(persistence(X, metric=metric), expected) < 1e-12


@pytest.mark.parametrize("options", [{}, {"dtm_neighbors": 5}, {"max_scale": 0.05}])
def test_a_geodesic_metric_is_its_table(options):
    X, metric = make_circle(1100, noise=0.02)[0], GeodesicMetric(output="neighbors")
    expected = persistence(GeodesicMetric().fit_transform(X), metric="precomputed", **options)
    assert bottleneck_distance(persistence(X, metric=metric, **options), expected) < 1e-12
    assert not hasattr(metric, "graph_")


@pytest.mark.parametrize("n_samples", [25, 300])
@pytest.mark.parametrize("max_scale", [np.inf, 0.9])
def test_weights_equal_gudhis(n_samples, max_scale, rng):
    X = rng.normal(size=(n_samples, 2))
    tree = DTMRipsComplex(points=X, k=4, max_filtration=max_scale).create_simplex_tree(1)
    tree.collapse_edges(3)
    tree.expansion(2)
    tree.compute_persistence(2, persistence_dim_max=tree.dimension() < 2)
    expected = [tree.persistence_intervals_in_dimension(degree) for degree in range(2)]
    found = persistence(X, dtm_neighbors=4, max_scale=max_scale)
    assert bottleneck_distance(found, expected) < 1e-9


@pytest.mark.parametrize("dtm_neighbors", [None, 5])
def test_max_scale_on_many_points_lists_the_same_edges(dtm_neighbors, rng):
    X, options = rng.random((1500, 2)), {"max_dim": 2, "dtm_neighbors": dtm_neighbors}
    with memory_limit(0.02):  # too little for the table
        found = persistence(X, max_scale=0.08, **options)
    for bars, uncut in zip(found, persistence(X, **options), strict=True):
        expected = np.where(uncut > 0.08, np.inf, uncut)[uncut[:, 0] <= 0.08]
        assert len(bars) == len(expected)
        assert bottleneck_distance(bars, expected) < 1e-12


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"filtration": "cech"},
        {"dtm_neighbors": 10},
        {"metric": "sqeuclidean"},
        {"metric": "cosine"},
        {"metric": "seuclidean"},
        {"metric": GeodesicMetric()},
    ],
)
def test_landmarks_stay_within_their_bound(options):
    X = make_circle(300, noise=0.05)[0]
    exact, rough = persistence(X, **options), persistence(X, n_landmarks=40, **options)
    assert (exact.landmarks, exact.error_bound) == (None, 0)
    assert len(rough.landmarks) == 40
    assert 0 < bottleneck_distance(exact, rough) <= rough.error_bound < 2


def test_the_bound_holds_without_the_triangle_inequality(ring):
    distances = squareform(pdist(ring)) ** 8
    rough = persistence(distances, metric="precomputed", n_landmarks=5)
    error = bottleneck_distance(rough, persistence(distances, metric="precomputed"))
    assert 2 * distances[rough.landmarks].min(axis=0).max() < error <= rough.error_bound


def test_sparse_distances_in_either_direction_or_both(ring, rng):
    distances = squareform(pdist(ring))
    near = distances * (distances < 0.7)
    for listed in (near, np.triu(near), np.tril(near)):
        diagrams = persistence(sparse.csr_array(listed), metric="precomputed")
        np.testing.assert_allclose(diagrams[1], [[RING_BAR[0][0], np.inf]])
    one_way = kneighbors_graph(np.cumsum(1.5 ** np.arange(20))[:, None], 3, mode="distance")
    assert np.isinf(persistence(one_way, metric="precomputed")[0]).sum() == 1


def test_zeros_lost_to_a_sparse_format_are_told_from_missing_edges(ring):
    doubled = sparse.csr_array(squareform(pdist(np.repeat(ring, 2, axis=0))))
    np.testing.assert_allclose(persistence(doubled, metric="precomputed")[1], RING_BAR)
    octahedron = sparse.csr_array(1 - np.eye(6) - np.eye(6)[::-1])
    assert persistence(octahedron, metric="precomputed", max_dim=2).betti_numbers(9) == (1, 0, 1)


def test_infinite_distances_are_missing_edges(ring):
    distances = squareform(pdist(np.vstack([ring, ring + 9])))
    distances[distances > 1] = np.inf
    assert persistence(distances, metric="precomputed").betti_numbers(1e300) == (2, 2)


@pytest.mark.parametrize("noise", [1e-15, 1e-7])
def test_rounding_between_the_triangles_is_forgiven_and_the_input_kept(ring, rng, noise):
    distances = squareform(pdist(ring)) * (1 + noise * rng.random((20, 20)))
    before = distances.copy()
    np.testing.assert_allclose(persistence(distances, metric="precomputed")[1], RING_BAR, rtol=1e-6)
    assert np.array_equal(distances, before)


@pytest.mark.parametrize("n", [20, 1100])
@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (([3, -1], [-1, 3]), np.nan, "NaN"),
        (([3, -1], [-1, 3]), -1, "Negative"),
        ((-1, 3), 7, "symmetric"),
        ((3, -1), np.inf, "symmetric"),
        ((-1, -1), 2, "zero diagonal"),
    ],
)
def test_bad_tables(n, place, value, message):
    distances = 1 - np.eye(n)
    distances[place] = value
    with pytest.raises(ValueError, match=message):
        persistence(distances, metric="precomputed")


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.array([[0, np.nan], [1, 1]]), {}, "NaN"),
        (np.array([[0, np.inf], [1, 1]]), {"filtration": "cech"}, "infinity"),
        (np.empty((0, 2)), {}, "0 sample"),
        ([[0, 1], [2]], {}, "inhomogeneous"),
        (np.ones((2, 3)), {"metric": "precomputed"}, "square"),
        (np.triu(1 - np.eye(3)), {"metric": "precomputed"}, "both triangles"),
        (sparse.csr_array(1 + np.eye(3)), {"metric": "precomputed"}, "zero diagonal"),
        (np.eye(3), {"field": 4}, "prime"),
        (np.eye(3), {"max_dim": -1}, "max_dim"),
        (np.eye(3), {"max_scale": np.nan}, "max_scale"),
        (np.eye(3), {"n_landmarks": 0}, "n_landmarks"),
        (np.eye(3), {"dtm_neighbors": 0.1}, "dtm_neighbors"),
        (np.eye(3), {"filtration": "alpha"}, "filtration"),
        (np.eye(3), {"metric": "manhatan"}, "metric"),
        (np.eye(3), {"metric": None}, "metric"),
        (np.eye(3), {"filtration": "cech", "metric": "cosine"}, "Euclidean"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        persistence(X, **options)


@pytest.mark.parametrize(
    ("n", "options"),
    [
        (200_000, {}),
        (200_000, {"max_scale": 0.1}),
        (200_000, {"max_scale": 9}),
        (200_000, {"n_landmarks": 100_000}),
        (200_000, {"metric": GeodesicMetric()}),
        (3000, {"max_dim": 4}),
    ],
)
def test_too_much_is_refused_with_the_estimate_and_the_remedy(n, options, rng):
    with pytest.raises(ValueError, match=r"needs about .* GiB.*n_landmarks or a lower max_scale"):
        persistence(rng.random((n, 2)), **options)


def test_a_reduction_that_outgrows_the_limit_stops(rng):
    distances = squareform(rng.random(300 * 299 // 2))
    with memory_limit(0.004), pytest.raises(ValueError, match="n_landmarks"):
        persistence(distances, metric="precomputed", max_dim=2)


@pytest.mark.parametrize("max_scale", [np.inf, 0.05])
def test_progress_only_when_asked(max_scale, rng, capsys):
    X = rng.random((1100, 2))
    persistence(X, max_scale=max_scale)
    assert capsys.readouterr() == ("", "")
    persistence(X, max_scale=max_scale, verbose=1)
    assert "100%" in capsys.readouterr().err


def test_diagrams_are_a_sequence_of_arrays_with_the_longest_bar_last(rng):
    diagrams = persistence(rng.random((300, 3)), max_dim=2, n_landmarks=99, max_scale=2)
    assert len(diagrams) == len(list(diagrams)) == 3
    for bars in diagrams:
        lifetimes = bars[:, 1] - bars[:, 0]
        assert bars.dtype == np.float64
        assert (lifetimes > 0).all() and np.array_equal(lifetimes, np.sort(lifetimes))
    assert "max_scale=2, 99 landmarks, error_bound=" in repr(diagrams)
    with pytest.raises(ValueError, match="at most 2"):
        diagrams.betti_numbers(3)


@pytest.mark.parametrize("bars", [[[0, np.nan]], [[2, 1]], [[0, 1, 2]]])
def test_diagrams_refuse_bad_bars(bars):
    with pytest.raises(ValueError, match="degree 1"):
        Diagrams([[], bars])


@pytest.mark.parametrize("offset", [0, -5])
@pytest.mark.parametrize(("n", "max_scale"), [(12, np.inf), (150, np.inf), (40, 1.5)])
def test_births_on_the_diagonal_match_ripser(rng, n, offset, max_scale):
    births, points = rng.integers(0, 64, n) / 64 + offset, rng.integers(0, 64, (n, 2)) / 64
    table = np.maximum.outer(births, births) + cdist(points, points, "cityblock")
    expected = ripser(table, distance_matrix=True, thresh=max_scale)["dgms"]
    edges = np.triu_indices(n)
    for X in (table, sparse.coo_array((table[edges], edges))):
        found = persistence(X, metric="precomputed", max_scale=max_scale)
        assert [sorted(bars.tolist()) for bars in found] == [sorted(x.tolist()) for x in expected]
    with pytest.raises(ValueError, match="births on its diagonal"):
        persistence(table, metric="precomputed", n_landmarks=5)
