from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.datasets import make_moons, make_swiss_roll

from skmanifoldtopo import CircularCoordinates, NoLoopWarning
from skmanifoldtopo.datasets import make_circle, make_flat_torus, make_sphere, make_torus
from skmanifoldtopo.embedding._angles._cocycles import (
    lift_cocycle,
    primitive_cocycle,
    reduce_lattice,
)


def agreement(found, truth):
    """The least, over the true angles, of |mean exp(i error)| for the best match either way."""
    found, truth = (
        np.exp(1j * np.hstack([found, -found])),
        np.exp(-1j * truth.reshape(len(truth), -1)),
    )
    return np.abs(truth.T @ found / len(truth)).max(axis=1).min()


def steps(angles):
    return np.angle(np.exp(1j * (np.roll(angles, -1) - angles)))


def test_a_regular_polygon_has_equal_steps(ring):
    model = CircularCoordinates()
    angles = model.fit_transform(ring)[:, 0]
    np.testing.assert_allclose(np.abs(steps(angles)), 2 * np.pi / 20)
    np.testing.assert_allclose(model.bars_, [[0.312869, 1.78201]], atol=1e-5)
    assert 0 == angles.min() < angles.max() < 2 * np.pi


@pytest.mark.parametrize("seed", range(3))
def test_flat_torus_in_30_dimensions_on_fitted_and_new_rows(seed):
    X, truth = make_flat_torus(1500, n_features=30, random_state=seed)
    angles = CircularCoordinates(2).fit(X[:1000]).transform(X)
    assert (
        min(agreement(angles[rows], truth[rows]) for rows in (slice(1000), slice(1000, None)))
        > 0.98
    )


def test_torus_of_revolution():
    X, truth = make_torus(2000)
    assert agreement(CircularCoordinates(2).fit_transform(X), truth) > 0.98


def test_three_angles(rng):
    truth = rng.uniform(0, 2 * np.pi, (6000, 3))
    X = np.hstack([np.cos(truth), np.sin(truth)])
    assert agreement(CircularCoordinates(3).fit_transform(X), truth) > 0.95


def test_clutter_and_uneven_density(rng):
    truth = rng.vonmises(0, 1.2, 600)
    X = np.column_stack([np.cos(truth), np.sin(truth)]) + 0.02 * rng.normal(size=(600, 2))
    assert agreement(CircularCoordinates().fit_transform(X), truth) > 0.98
    X, truth = make_circle(1000, noise=0.02)
    model = CircularCoordinates().fit(np.vstack([X, rng.uniform(-1.5, 1.5, (100, 2))]))
    assert agreement(model.transform(X), truth) > 0.98


def test_turning_pictures_come_out_in_order():
    turns = np.arange(72) * 2 * np.pi / 72
    pictures = np.exp(100 * (np.cos(turns[:, None] - np.arange(300) * np.pi / 150) - 1))
    model = CircularCoordinates()
    moves = steps(model.fit_transform(pictures)[:, 0])
    assert (moves > 0).all() or (moves < 0).all()


@pytest.mark.parametrize("distance", ["ambient", "geodesic"])
@pytest.mark.parametrize("n_rows", [120, 500])
def test_frame_order_copies_and_container_change_nothing(distance, n_rows):
    X, _ = make_circle(n_rows, noise=0.03)

    def fit(X, **options):
        return CircularCoordinates(distance=distance, output="cos_sin", **options).fit_transform(X)

    expected = fit(X)
    turned = np.pad(X, [(0, 0), (0, 8)]) @ ortho_group.rvs(10, random_state=0)
    for found in (
        fit(turned[::-1] + 1e6)[::-1],
        fit(X * 1e-170),
        fit(X * 1e170, n_jobs=2),
        fit(sparse.csr_array(np.vstack([X, X])))[:n_rows],
    ):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    from_distances = fit(cdist(X, X), metric="precomputed") @ [[1], [1j]]
    assert agreement(np.angle(from_distances), np.angle(expected @ [1, 1j])) > 0.999


@pytest.mark.parametrize(
    "X",
    [
        np.random.default_rng(0).random((300, 2)),
        np.random.default_rng(0).normal(size=(30, 3)),
        make_sphere(500)[0],
        make_moons(300, noise=0.05, random_state=0)[0],
        make_swiss_roll(1000, random_state=3)[0],
        *(make_swiss_roll(500, random_state=seed)[0] for seed in range(4)),
        np.ones((60, 2)),
        np.eye(2),
    ],
)
def test_no_loop_gives_a_message_and_no_angles(X):
    with pytest.warns(NoLoopWarning, match="no clear loop"):
        assert not CircularCoordinates(output="cos_sin").fit_transform(X).any()
    with pytest.raises(ValueError, match="no clear loop"):
        CircularCoordinates(if_no_loop="raise").fit(X)


def test_a_missing_second_loop_leaves_the_first(ring):
    with pytest.warns(NoLoopWarning, match="only 1 clear loop"):
        model = CircularCoordinates(2, output="cos_sin").fit(ring)
    assert model.get_feature_names_out().tolist() == ["cos0", "sin0", "cos1", "sin1"]
    assert model.transform(ring).any(axis=0).tolist() == [True, True, False, False]


def test_an_even_field_is_refused(ring):
    with pytest.raises(ValueError, match="odd prime"):
        CircularCoordinates(field=2).fit(ring)


def test_a_lift_that_breaks_a_triangle_is_repaired():
    edges = np.array(list(combinations(range(3), 2)))
    lifted = lift_cocycle(edges, np.array([20, 40, 20]), 3, 47)  # 40 lifts to -7
    assert lifted.tolist() == [-7, -14, -7]


def test_a_cocycle_of_the_projective_plane_kind_has_no_lift():
    # Modulo 3 these sum to 0 round the triangle, and no multiple does over the integers.
    assert lift_cocycle(np.array([[0, 1], [0, 2], [1, 2]]), np.array([1, 2, 1]), 3, 3) is None


def test_multiple_covers_are_undone():
    edges = np.array([[0, 1], [1, 2], [0, 2], [0, 3], [3, 4], [0, 4]])  # a figure of eight
    loops = np.array([[1, 1, -1, 0, 0, 0], [0, 0, 0, 1, 1, -1]])
    cocycle = np.array([1, 2, -1, 3, 0, -3])
    assert (loops @ cocycle).tolist() == [4, 6]
    assert (loops @ primitive_cocycle(edges, cocycle, 5)).tolist() == [2, 3]


@pytest.mark.parametrize("mixture", [[[2, 1], [1, 1]], [[1, 5, 2], [0, 1, 7], [1, 6, 10]]])
def test_lattice_reduction_unmixes(mixture):
    gram = np.array(mixture) @ np.transpose(mixture)
    basis = reduce_lattice(gram)
    np.testing.assert_allclose(basis @ gram @ basis.T, np.eye(len(gram)))


def test_rows_between_landmarks_stay_in_order():
    X, truth = make_circle(2000)
    moves = steps(CircularCoordinates().fit_transform(X)[np.argsort(truth.ravel()), 0])
    assert (moves > 0).all() or (moves < 0).all()
