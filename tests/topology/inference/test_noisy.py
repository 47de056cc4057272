import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll

from skmanifoldtopo import (
    CircularCoordinates,
    betti_numbers,
    datasets,
    infer_topology,
)
from skmanifoldtopo.topology import windings


def resultant(found, truth):
    return max(abs(np.exp(1j * (found.ravel() + sign * truth)).mean()) for sign in (1, -1))


@pytest.mark.parametrize(("space", "noise"), [("circle", 0.33), ("sphere", 0.28), ("torus", 0.18)])
def test_holes_that_noise_has_partly_filled(space, noise):
    X, _ = getattr(datasets, f"make_{space}")(1200, noise=noise, n_features=50)
    report = infer_topology(X)
    assert report.betti == datasets.known_betti_numbers(space)
    assert all(len(bar.points) > 3 for bar in report.bars if bar.counted)


def test_uneven_density_adds_no_loop_to_a_thin_surface():
    assert betti_numbers(datasets.make_image_patches(2000, noise=0.02)[0], field=3) == (1, 1, 0)


def test_a_table_shows_the_same_dip():
    X, _ = datasets.make_circle(500, noise=0.3, n_features=30)
    assert infer_topology(cdist(X, X), metric="precomputed").betti == (1, 1, 0)


def test_angles_of_new_rows_under_noise_and_outliers(rng):
    X, truth = datasets.make_circle(900, noise=0.25, n_features=50)
    clutter = rng.uniform(X.min(axis=0), X.max(axis=0), (200, 50))
    model = CircularCoordinates().fit(np.vstack([X[:800], clutter]))
    assert resultant(model.transform(X[800:]), truth[800:]) > 0.9


def test_the_angle_keeps_its_pace_where_the_loop_is_thin(rng):
    truth = rng.vonmises(0, 1.2, 1200)
    X = rng.normal(size=(1200, 6)) * (0.16 + 0.1 * np.cos(truth))[:, None]
    X[:, :2] += np.column_stack([np.cos(truth), np.sin(truth)])
    assert resultant(CircularCoordinates().fit_transform(X), truth) > 0.9


def test_a_hole_drowned_in_noise_is_not_confidently_absent():
    report = infer_topology(datasets.make_circle(500, noise=0.6, n_features=50)[0])
    assert report.betti == (1, 0, 0)
    assert report.confidence < 0.85
    assert report.resolution > 1


@pytest.mark.parametrize("seed", range(3))
def test_a_thin_tube_is_not_confidently_a_circle(seed):
    report = infer_topology(datasets.make_torus(500, radius=8, random_state=seed)[0])
    assert report.betti == (1, 2, 1) or report.confidence < 0.85


def test_blurred_folds_and_openings_close_no_hole():
    sphere, _ = datasets.make_sphere(1000)
    angles = np.random.default_rng(0).uniform(0.4, 2 * np.pi, 600)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    for X in make_swiss_roll(1000, random_state=0)[0], sphere[sphere[:, 0] < 0.8], arc:
        assert infer_topology(X).betti == (1, 0, 0)


@pytest.mark.parametrize("seed", range(4))
def test_clutter_does_not_join_the_turns_of_a_spiral(seed):
    rng = np.random.default_rng(seed)
    t = np.pi * np.sqrt(rng.uniform(1, 36, 800))
    X = np.vstack([np.column_stack([t * np.cos(t), t * np.sin(t)]), rng.uniform(-18, 18, (24, 2))])
    assert infer_topology(X).betti[1:] == (0, 0)


@pytest.mark.parametrize(("memory", "width"), [(0.9, 60), (0.97, 24), (0.995, 24), (0.995, 12)])
def test_windows_of_a_wandering_series_have_no_hole(memory, width, rng):
    X = sliding_window_view(lfilter([1], [1, -memory], rng.normal(size=700)), width)
    assert infer_topology(rng.permutation(X)).betti[1:] == (0, 0)


@pytest.mark.parametrize("noise", [1e-3, 0.1, 0.2])
def test_seasons_are_a_ring_of_clusters(noise, rng):
    months = 2 * np.pi * np.arange(240) / 12
    X = sliding_window_view(np.sin(months) + rng.normal(0, noise, 240), 12)
    report = infer_topology(X)
    assert (report.betti, report.n_clusters) == ((1, 1, 0), 12)
    assert "12 separate clusters" in str(report)
    assert len(report.bars[0].points) + len(report.outliers) == len(X)
    assert infer_topology(X, max_dim=0).betti == (1,)
    assert resultant(CircularCoordinates().fit_transform(X), months[: len(X)]) > 0.95


def test_a_cycle_of_neighbours_is_one_loop_however_close_its_far_sides(rng):
    turns = 2 * np.pi * np.arange(72) / 72
    X = np.column_stack([np.exp(2j * turns), 0.13 * np.exp(1j * turns)]).view(float)
    order = rng.permutation(72)
    assert betti_numbers(X[order]) == (1, 1, 0)
    assert resultant(CircularCoordinates().fit_transform(X[order]), turns[order]) > 0.999


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_a_wild_cell_is_set_aside():
    X, _ = datasets.make_torus(1000, n_features=20, noise=0.05)
    X[5, 0] = 100
    report = infer_topology(X)
    assert report.betti == (1, 2, 1)
    assert 5 in report.outliers


def test_many_tight_clusters_are_not_silently_one(rng):
    X = np.repeat(1000 * rng.random((200, 3)), 30, axis=0) + 0.01 * rng.normal(size=(6000, 3))
    report = infer_topology(X, max_samples=1200)
    assert not report.is_reliable
    assert "tight clusters" in report.doubt


def test_the_costliest_edge_of_a_cycle_holds_its_winding():
    edges = np.array([[0, 1], [1, 2], [0, 2], [3, 4], [4, 5], [3, 5]])  # two triangles
    found = windings(edges, np.array([1, 2, 0, 1, 1, 2]), np.array([1, 3, 2, 1, 1, 2.0]), 7)
    assert found.tolist() == [0, 3, 0, 0, 0, 0]
