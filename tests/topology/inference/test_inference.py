import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.datasets import make_blobs, make_moons, make_swiss_roll
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import (
    GeodesicMetric,
    MemoryLimitError,
    UnreliableTopologyWarning,
    betti_numbers,
    datasets,
    infer_topology,
    memory_limit,
)
from skmanifoldtopo.topology._inference._bars import _short_paths


@pytest.fixture(scope="module")
def cluttered():
    """A noisy circle, then a blob, then three stray points."""
    circle = datasets.make_circle(300, noise=0.03)[0]
    blob = np.random.default_rng(0).normal((4, 0), 0.1, (100, 2))
    return np.vstack([circle, blob, [[0, 0], [2, 2], [-2, 1.5]]])


@pytest.mark.parametrize("field", [2, 3])
@pytest.mark.parametrize(
    "space", ["circle", "figure_eight", "linked_circles", "sphere", "torus", "klein_bottle"]
)
def test_known_spaces(space, field):
    X, _ = getattr(datasets, f"make_{space}")(noise=0.03)
    assert betti_numbers(X, field=field) == datasets.known_betti_numbers(space, field=field)


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (make_moons(400, noise=0.05, random_state=0)[0], (2, 0, 0)),
        (make_moons(100)[0], (2, 0, 0)),
        (make_blobs(400, 20, centers=5, random_state=0)[0], (5, 0, 0)),
        (make_swiss_roll(400, random_state=0)[0], (1, 0, 0)),
        (datasets.make_sphere(300, noise=0.1, n_features=50)[0], (1, 0, 1)),
        (datasets.make_circle(200, noise=0.05, n_features=1000)[0], (1, 1, 0)),
        (datasets.make_torus(300)[0], (1, 2, 1)),
        (datasets.make_image_patches(600, model="three_circles")[0], (1, 5, 0)),
        (np.random.default_rng(0).normal(size=(300, 10)), (1, 0, 0)),
        (np.arange(300)[:, None], (1, 0, 0)),
    ],
)
def test_harder_clouds(X, expected):
    assert infer_topology(X).betti == expected


@pytest.mark.parametrize("sides", [(30, 10), (20, 15), (15, 20)])
def test_gridded_torus(sides):
    u, v = 2 * np.pi * np.indices(sides).reshape(2, -1) / np.array(sides)[:, None]
    X = np.column_stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])
    assert betti_numbers(X) == (1, 2, 1)
    assert betti_numbers(X @ ortho_group.rvs(3, random_state=0)) == (1, 2, 1)


@pytest.mark.parametrize(
    "seed", [2073, 2034, 2046], ids=["narrow tube", "late void", "void in chambers"]
)
def test_small_random_torus(seed):
    X, _ = datasets.make_torus(300, random_state=seed)
    assert infer_topology(X).betti == (1, 2, 1)
    assert infer_topology(X, max_dim=1).betti == (1, 2)


def test_wide_sampling_hole_in_a_sheet_is_left_out():
    report = infer_topology(np.random.default_rng(555).random((150, 2)))
    assert report.betti == (1, 0, 0)
    assert any(bar.degree == 1 and bar.evidence > 0.9 for bar in report.bars)


def test_separate_tori_keep_a_void_each():
    first, second = (datasets.make_torus(500, random_state=seed)[0] for seed in (0, 1))
    assert infer_topology(np.vstack([first, second + 10])).betti == (2, 4, 2)


def test_many_equal_axes_are_not_taken_for_noise():
    phases = datasets.make_circle(400)[1][:, None] * np.arange(1, 8)
    assert betti_numbers(np.hstack([np.cos(phases), np.sin(phases)])) == (1, 1, 0)


def test_report(cluttered):
    report = infer_topology(cluttered)
    assert (report.betti, report.euler_characteristic) == ((2, 1, 0), 1)
    assert {400, 401, 402} <= set(report.outliers)
    assert len(report.outliers) < 10
    assert report.is_reliable
    assert 0.02 < report.scale < 0.5
    *components, loop = (bar for bar in report.bars if bar.counted)
    assert sorted(np.mean(bar.points < 300) for bar in components) == [0, 1]
    rows = np.concatenate([report.outliers, *(bar.points for bar in components)])
    assert_array_equal(np.sort(rows), report.sample)
    on_loop = cluttered[loop.points] @ [1, 1j]
    assert abs(np.angle(on_loop / np.roll(on_loop, 1)).sum()) == pytest.approx(2 * np.pi)
    assert "Betti numbers (2, 1, 0) over Z/2" in str(report)
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_void_has_a_wall_all_round():
    X, _ = datasets.make_sphere(300)
    void = infer_topology(X).bars[-1]
    assert (void.kind, void.counted) == ("void", True)
    assert cdist(X, X[void.points]).min(axis=1).max() < 0.8


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-170,
        lambda X: X * 1e170,
        lambda X: X + 1e9,
        lambda X: X @ ortho_group.rvs(20, random_state=0)[:2],
        lambda X: X[::-1],
        lambda X: np.vstack([X, X[:100], X]),
        lambda X: X.astype(np.float32),
        lambda X: X.tolist(),
        pd.DataFrame,
        lambda X: pl.DataFrame(X, orient="row"),
        sparse.csr_array,
    ],
)
@pytest.mark.parametrize("max_samples", [300, 6000])
def test_invariance(cluttered, change, max_samples):
    expected = infer_topology(cluttered, max_samples=max_samples)
    report = infer_topology(change(cluttered), max_samples=max_samples)
    assert report.betti == expected.betti == (2, 1, 0)
    assert report.confidence == pytest.approx(expected.confidence, abs=1e-3)


def test_jittered_repeats_count_once(rng):
    X = np.repeat(datasets.make_sphere(200)[0], 4, axis=0)
    X += rng.normal(scale=1e-4, size=X.shape)
    assert betti_numbers(X) == (1, 0, 1)
    assert str(infer_topology(X)) == str(infer_topology(cdist(X, X), metric="precomputed"))


@pytest.mark.parametrize(
    ("dim", "reach", "budget"), [(2, 0.1, 6e7), (2, 0.1, 1e5), (4, 0.8, 6e7), (4, 0.8, 1e5)]
)
def test_short_paths_equal_those_of_the_whole_table(dim, reach, budget, rng):
    graph = kneighbors_graph(rng.random((1300, dim)), 8, mode="distance")
    graph = sparse.csr_array(graph.maximum(graph.T))
    landmarks, reaches = rng.permutation(1300)[:1100], np.linspace(2 * reach, reach, 1100)
    table, count = dijkstra(graph, indices=landmarks)[:, landmarks], 1100
    while ((is_near := table[:count, :count] <= reaches[count - 1]).sum(1) ** 2).sum() > budget:
        count = int(0.8 * count)
    found, starts, stops, lengths = _short_paths(graph, landmarks, reaches, budget, None)
    assert found == count
    assert_array_equal(np.sort(starts * count + stops), np.flatnonzero(np.triu(is_near, 1)))
    assert_allclose(lengths, table[starts, stops])


def test_euclidean_points_need_no_table():
    with memory_limit(0.05):
        assert betti_numbers(datasets.make_circle(5000)[0]) == (1, 1, 0)


def test_precomputed_and_threads_change_nothing():
    X, _ = datasets.make_circle(400, noise=0.08, n_features=50)
    distances = cdist(X, X)
    report = infer_topology(distances, metric="precomputed", n_jobs=2)
    assert str(report) == str(infer_topology(X))
    assert_array_equal(distances, cdist(X, X))


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "cosine", "sqeuclidean"])
def test_other_metrics(metric):
    X, _ = datasets.make_sphere(400)
    assert betti_numbers(X, metric=metric) == (1, 0, 1)
    distances = cdist(X, X, metric.replace("manhattan", "cityblock"))
    assert betti_numbers(distances, metric="precomputed") == (1, 0, 1)


def test_graph_distances_make_no_holes(rng):
    paths = GeodesicMetric().fit_transform(rng.random((400, 2)))
    assert infer_topology(paths, metric="precomputed").betti == (1, 0, 0)


def test_each_max_dim(ring):
    assert [betti_numbers(ring, max_dim=k) for k in (1, 3)] == [(1, 1), (1, 1, 0, 0)]
    assert betti_numbers(datasets.make_linked_circles()[0], max_dim=0) == (2,)
    assert infer_topology(datasets.make_sphere(300, dim=3)[0], max_dim=3).betti == (1, 0, 0, 1)


def test_tiny_input():
    assert betti_numbers([[1, 2]]) == betti_numbers(np.ones((50, 30))) == (1, 0, 0)
    with pytest.warns(UnreliableTopologyWarning, match="few points"):
        assert betti_numbers([[0, 0], [1, 1]]) == (2, 0, 0)


@pytest.mark.parametrize("n_features", [1, 3, 15])
def test_small_clouds_have_a_component(rng, n_features):
    for n_samples in range(3, 30):
        for X in rng.random((n_samples, n_features)), rng.integers(3, size=(n_samples, n_features)):
            report = infer_topology(X)
            assert report.betti[0] >= 1
            assert 0 <= report.confidence <= 1


@pytest.mark.parametrize("n_samples", [20, 40, 80])
def test_undersampled_torus_warns(n_samples):
    X, _ = datasets.make_torus(n_samples)
    assert "too low to support an answer" in str(infer_topology(X))
    with pytest.warns(UnreliableTopologyWarning, match="cannot support"):
        betti_numbers(X)


def test_given_radius(ring):
    assert betti_numbers(ring, 0.5) == (1, 1, 0)
    assert betti_numbers(ring, [0.15, 0.16, 1.01], max_dim=1) == [(20, 0), (1, 1), (1, 0)]
    # Its three balls meet in pairs only, which a Rips complex would fill in.
    assert betti_numbers(np.eye(3), 0.75) == (1, 1, 0)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.empty((0, 2)), {}, "0 sample"),
        ([[0, np.nan], [1, 1]], {}, "NaN"),
        ([[0, 1], [1]], {}, "inhomogeneous"),
        (np.eye(3), {"field": 4}, "prime"),
        (np.eye(3), {"max_dim": -1}, "max_dim"),
        (np.eye(3), {"radius": "best"}, "radius"),
        (np.eye(3), {"metric": 3}, "metric"),
        (np.tril(np.ones((3, 3)), -1), {"metric": "precomputed"}, "symmetric"),
        (sparse.csr_array(1 - np.eye(3)), {"metric": "precomputed"}, "sparse"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        betti_numbers(X, **options)


def test_memory_limit(cluttered):
    with memory_limit(0.001), pytest.raises(MemoryLimitError, match="max_samples"):
        infer_topology(cluttered)
