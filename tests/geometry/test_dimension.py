import warnings

import numpy as np
import pytest
import skdim
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import IntrinsicDimension

METHODS = ["mle", "twonn", "packing", "growth", "quantization", "covariance"]


def dimension(X, method="mle", **options):
    return IntrinsicDimension(method, **options).fit(X).dimension_


def sphere(rng, dim, n_rows=2000):
    X = rng.normal(size=(n_rows, dim + 1))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def grid(*shape):
    return np.indices(shape).reshape(len(shape), -1).T


def test_worked_example():
    X = [[0], [1], [3], [7], [15]]
    assert dimension(X, n_neighbors=3, average="mean") == pytest.approx(1.810228)
    assert dimension(X, n_neighbors=3) == pytest.approx(1.235797)


def test_agrees_with_scikit_dimension(rng):
    X = sphere(rng, 4, 300)
    with warnings.catch_warnings(action="ignore"):
        peer = skdim.id
        likelihood = peer.MLE().fit(X, n_neighbors=20)
        mean = peer.MLE().fit(X, n_neighbors=20, comb="mean")
        twonn = peer.TwoNN().fit(X)
        pca = peer.lPCA(ver="ratio", alphaRatio=0.95).fit_pw(X, n_neighbors=20)
    assert dimension(X) == pytest.approx(likelihood.dimension_, rel=1e-10)
    assert dimension(X, average="mean") == pytest.approx(mean.dimension_, rel=1e-10)
    assert dimension(X, "twonn") == pytest.approx(twonn.dimension_, rel=1e-10)
    for method, theirs in (("mle", likelihood), ("covariance", pca)):
        ours = IntrinsicDimension(method).fit_transform(X)
        np.testing.assert_allclose(ours[:, 0], theirs.dimension_pw_)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dim", [1, 2])
def test_spheres(rng, method, dim):
    model = IntrinsicDimension(method).fit(sphere(rng, dim))
    assert model.dimension_ == pytest.approx(dim, rel=0.15)
    assert np.median(model.transform(sphere(rng, dim, 100))) == pytest.approx(dim, rel=0.15)
    assert not model.evenly_spaced_


@pytest.mark.parametrize("method", METHODS)
def test_local_estimates_tell_a_curve_from_a_surface(rng, method):
    curve = np.pad(4 * sphere(rng, 1, 1000), [(0, 0), (0, 1)])
    local = IntrinsicDimension(method).fit_transform(np.vstack([curve, sphere(rng, 2, 1000)]))
    assert np.median(local.reshape(2, -1), axis=1).round().tolist() == [1, 2]


@pytest.mark.parametrize("method", METHODS)
def test_copies_units_offsets_rotation_and_order_change_nothing(rng, method):
    plane = rng.random((400, 2))
    expected = dimension(plane, method)
    turned = np.pad(plane, [(0, 0), (0, 28)]) @ ortho_group.rvs(30, random_state=0)
    for X in (
        np.vstack([plane, plane[:1]]),
        np.vstack([plane, plane]),
        np.vstack([plane, plane[:100] * (1 + 1e-15)]),
        plane * 1e-20,
        plane * 1e170,
        turned[::-1] + 1e9,
        sparse.csr_array(plane),
    ):
        assert dimension(X, method) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_grids_even_steps_and_one_column(rng, arc, method):
    for X, expected in ((grid(20, 20), 2), (arc, 1), (rng.random((300, 1)), 1)):
        assert round(dimension(X, method)) == expected


@pytest.mark.parametrize("shape", [(100,), (20, 20), (12, 12, 12)])
def test_lattices_are_recognised_and_measured_closely(shape):
    model = IntrinsicDimension("twonn").fit(grid(*shape))
    assert model.evenly_spaced_
    assert model.dimension_ == pytest.approx(len(shape), rel=0.08)
    assert np.median(model.transform(grid(*shape))) == pytest.approx(model.dimension_)


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_samples_stay_finite(method):
    assert dimension(np.ones((60, 3)), method) == 0
    assert dimension([[0, 0], [1, 1]], method) == 1
    assert (IntrinsicDimension(method).fit_transform(np.eye(30)) <= 29).all()


@pytest.mark.parametrize("method", ["mle", "twonn", "packing", "growth"])
def test_precomputed_distances(rng, method):
    X, new = rng.random((200, 3))[np.arange(220) % 200], rng.random((5, 3))
    model = IntrinsicDimension(method, metric="precomputed").fit(cdist(X, X))
    expected = IntrinsicDimension(method).fit(X)
    assert model.dimension_ == pytest.approx(expected.dimension_, rel=1e-2)
    np.testing.assert_allclose(model.transform(cdist(new, X)), expected.transform(new), rtol=0.05)


def test_sparse_precomputed_distances(rng):
    X = rng.random((200, 3))
    graph = kneighbors_graph(X, 5, mode="distance")
    assert dimension(graph, "twonn", metric="precomputed") == pytest.approx(dimension(X, "twonn"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pca"}, "method must be"),
        ({"n_neighbors": 1}, "n_neighbors"),
        ({"method": "covariance", "metric": "cosine"}, "Euclidean"),
    ],
)
def test_bad_parameters(ring, options, message):
    with pytest.raises(ValueError, match=message):
        IntrinsicDimension(**options).fit(ring)


def test_a_coarsely_rounded_table_is_named(rng):
    X = rng.random((400, 6))
    table = np.linalg.norm(X[:, None] - X, axis=2)
    model = IntrinsicDimension("twonn", metric="precomputed")
    wanted = model.fit(table).dimension_
    assert model.fit(table.round(3)).dimension_ == pytest.approx(wanted, rel=0.02)
    with pytest.warns(UserWarning, match="rounded"):
        model.fit(table.round(1))
