import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from skmanifoldtopo import NeighborMap, betti_numbers
from skmanifoldtopo.embedding._map._forces import _TILE, _pull, _push

X, y = load_digits(return_X_y=True)


def accuracy(points, labels):
    return KNeighborsClassifier().fit(points[::2], labels[::2]).score(points[1::2], labels[1::2])


@pytest.mark.parametrize("n_axes", [2, 3])
def test_the_forces_are_the_gradient_of_tsne(rng, n_axes):
    n = _TILE + 30
    points = rng.normal(size=(n, n_axes)).astype(np.float32)
    graph = sparse.csr_array((rng.random((n, n)) < 0.05).astype(np.float32))
    offsets, closeness = points[:, None] - points, 1 / (1 + cdist(points, points) ** 2)
    pulls, pushes = np.empty((2, n, n_axes), np.float32)
    edges = graph.indptr.astype(np.uint64), graph.indices.astype(np.uint32), graph.data
    _pull(points.ravel(), (0,) * n_axes, *edges, 0, pulls)
    work = np.empty((n_axes + 2, _TILE), np.float32)
    total = _push(np.tile(points, (3, 1)).T.copy(), np.array([5, 99]), n, 0, work, pushes)
    assert total == pytest.approx(closeness.sum(), rel=1e-5)
    for found, weights in [(pulls, -graph.toarray() * closeness), (pushes, closeness**2)]:
        np.testing.assert_allclose(found, np.einsum("ij,ijk->ik", weights, offsets), atol=1e-3)


@pytest.mark.parametrize("n_components", [2, 3])
def test_new_digits_land_among_their_own(n_components):
    model = NeighborMap(n_components).fit(X[::2])
    placed = model.transform(X[1::2])
    assert KNeighborsClassifier().fit(model.embedding_, y[::2]).score(placed, y[1::2]) > 0.96
    np.testing.assert_allclose(model.transform(X[::2]), model.embedding_)
    np.testing.assert_array_equal(model.transform(X[1:2]), placed[:1])


def test_tightness_trades_detail_for_gaps():
    loose, tight = (NeighborMap(tightness=value).fit_transform(X[:900]) for value in (1, 4))
    assert trustworthiness(X[:900], loose) > trustworthiness(X[:900], tight) > 0.97
    assert silhouette_score(tight, y[:900]) > silhouette_score(loose, y[:900])


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "noise"), [(300, 2, 0.1), (1000, 3, 0.1), (1000, 30, 0.1)]
)
@pytest.mark.filterwarnings("ignore::skmanifoldtopo.UnreliableTopologyWarning")
def test_a_noisy_ring_stays_one_ring(rng, n_rows, n_columns, noise):
    for _ in range(3):
        rows, angles = noise * rng.normal(size=(n_rows, n_columns)), 2 * np.pi * rng.random(n_rows)
        rows[:, :2] += np.column_stack([np.cos(angles), np.sin(angles)])
        assert betti_numbers(NeighborMap().fit_transform(rows), max_dim=1) == (1, 1)


@pytest.mark.parametrize("n_columns", [2, 3, 5, 10, 50])
@pytest.mark.filterwarnings("ignore::skmanifoldtopo.UnreliableTopologyWarning")
def test_a_gaussian_stays_one_lump(rng, n_columns):
    points = NeighborMap().fit_transform(rng.normal(size=(1000, n_columns)))
    assert betti_numbers(points, max_dim=1) == (1, 0)


def test_threads_change_nothing_and_a_seed_does(rng):
    rows = rng.normal(size=(10_500, 14))
    one, two, other = (
        NeighborMap(n_epochs=10, **options).fit_transform(rows)
        for options in ({}, {"n_jobs": 2}, {"random_state": 1})
    )
    np.testing.assert_array_equal(one, two)
    assert not np.allclose(one, other)


@pytest.mark.parametrize("form", ["rows", "table", "graph"])
def test_many_components_stay_apart(form):
    rows, labels = make_blobs(1200, 10, centers=60, random_state=0)
    given = {
        "rows": rows,
        "table": cdist(rows, rows),
        "graph": kneighbors_graph(rows, 15, mode="distance"),
    }[form]
    model = NeighborMap(metric="euclidean" if form == "rows" else "precomputed")
    assert accuracy(model.fit_transform(given), labels) > 0.99


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
@pytest.mark.parametrize("n_wild", [1, 3, 30])
def test_wild_cells_do_not_shrink_the_rest(n_wild):
    rows = X[:800].copy()
    rows[:n_wild, 20] = 2**31
    points = NeighborMap().fit_transform(rows)
    clean, labels = NeighborMap().fit_transform(rows[n_wild:]), y[n_wild:800]
    assert accuracy(points[n_wild:], labels) > accuracy(clean, labels) - 0.02
    assert np.ptp(points[n_wild:]) > np.ptp(points) / 3


@pytest.mark.parametrize("n_rows", [2, 3, 5, 17])
def test_tiny_samples_with_copies(n_rows):
    points = NeighborMap().fit_transform(np.repeat(X[:n_rows], 2, axis=0))
    np.testing.assert_array_equal(points[::2], points[1::2])
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == n_rows


@pytest.mark.parametrize("option", [{"tightness": 0}, {"tightness": "umap"}, {"n_epochs": 0}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        NeighborMap(**option).fit(X[:30])
