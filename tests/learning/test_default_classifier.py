import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.kernel_ridge import KernelRidge

from skmanifoldtopo import GraphKernel, ManifoldThenClassify, MemoryLimitError, memory_limit


def keep(y, per_class, rng):
    few = np.full(len(y), -1)
    for label in np.unique(y):
        few[rng.choice(np.flatnonzero(y == label), per_class, replace=False)] = label
    return few


def raw_ridge(X, y, queries):
    indicators = np.eye(y.max() + 1)[y[y >= 0]]
    mean = indicators.mean(axis=0)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / X.var(axis=0).sum())
    return (ridge.fit(X[y >= 0], indicators - mean).predict(queries) + mean).argmax(axis=1)


def test_three_labels_a_digit_beat_the_raw_metric_on_unseen_rows(rng):
    X, y = load_digits(return_X_y=True)
    is_new = rng.random(len(y)) < 0.2
    few = keep(y[~is_new], 3, rng)
    model = ManifoldThenClassify(unlabeled=-1).fit(X[~is_new], few)
    accuracy = model.score(X[is_new], y[is_new])
    assert accuracy > np.mean(raw_ridge(X[~is_new], few, X[is_new]) == y[is_new]) + 0.08
    assert model.predict_proba(X[is_new]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize(
    ("n_labels", "n_columns"),
    [(20, 3), (2500, 2), (2500, 30)],
    ids=["few", "low rank", "full rank"],
)
def test_passthrough_is_rbf_ridge(rng, n_labels, n_columns):
    X, queries = rng.normal(size=(2500, n_columns)), rng.normal(size=(200, n_columns))
    y = np.where(np.arange(2500) < n_labels, rng.integers(3, size=2500), -1)
    model = ManifoldThenClassify("passthrough", unlabeled=-1).fit(X, y)
    assert_array_equal(model.predict(queries), raw_ridge(X, y, queries))


def test_a_rare_class_does_not_take_an_equal_share(rng):
    X, y = make_blobs([950, 50], centers=np.eye(2, 10) * 2.5, random_state=0)
    draws = [keep(y, 10, rng) for _ in range(5)]
    ours = [ManifoldThenClassify(unlabeled=-1).fit(X, few).score(X, y) for few in draws]
    assert np.mean(ours) >= np.mean([raw_ridge(X, few, X) == y for few in draws])


def test_a_component_without_labels_gets_the_prior_and_is_reported(rng):
    X = rng.normal(size=(150, 2)) + np.repeat([0, 30, 60], 50)[:, None]
    y = np.full(150, -1)
    y[:9], y[50:53] = 0, 1
    with pytest.warns(UserWarning, match="50 of 150 rows"):
        model = ManifoldThenClassify(unlabeled=-1).fit(X, y)
    assert_array_equal(model.manifold_.unreached_, np.arange(150) >= 100)
    assert_allclose(model.predict_proba(X[100:]), np.tile([0.75, 0.25], (50, 1)), atol=0.02)


def test_two_labels_reach_the_whole_of_long_spirals():
    angles = np.linspace(1, 12, 1500)
    arm = angles[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    X, y = np.vstack([arm, -arm]), np.repeat([0, 1], 1500)
    few = np.where(np.arange(3000) % 1500 == 0, y, -1)
    assert ManifoldThenClassify(unlabeled=-1).fit(X, few).score(X, y) == 1


def test_many_labels_use_the_graph_where_the_raw_kernel_is_too_wide(rng):
    X = rng.random((3200, 2))
    y = (8 * X).astype(int).sum(axis=1) % 2
    few = np.where(np.arange(3000) < 1500, y[:3000], -1)
    model = ManifoldThenClassify(unlabeled=-1).fit(X[:3000], few)
    assert model.score(X[3000:], y[3000:]) > 0.8
    assert model.raw_baseline().fit(X[:3000], few).score(X[3000:], y[3000:]) < 0.65


def test_no_square_table_is_formed_when_every_row_is_labelled():
    X, y = make_moons(8000, noise=0.2, random_state=0)
    ManifoldThenClassify().fit(X[:2600], y[:2600])  # compiles
    tracemalloc.start()
    ManifoldThenClassify().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 8000**2


@pytest.mark.parametrize("metric", ["cosine", "manhattan", "chebyshev", "precomputed"])
def test_other_metrics(rng, metric):
    X, y = load_digits(n_class=4, return_X_y=True)
    X = cdist(X, X) if metric == "precomputed" else X
    for weight, floor in [("auto", 0.93), (1, 0.8)]:
        model = ManifoldThenClassify(
            GraphKernel(metric=metric, ambient_weight=weight), unlabeled=-1
        )
        assert model.fit(X, keep(y, 10, rng)).score(X, y) > floor


def test_wide_sparse_rows_give_the_same_as_dense(rng):
    y = np.repeat([0, 1], 100)
    X = np.zeros((200, 30_000))
    X[np.arange(200)[:, None], rng.integers(60, size=(200, 12)) + 45 * y[:, None]] = rng.random(
        (200, 12)
    )
    few, model = (
        keep(y, 5, rng),
        ManifoldThenClassify(GraphKernel(ambient_weight=0.5), unlabeled=-1),
    )
    expected = model.fit(X[:, :105], few).predict_proba(X[:, :105])
    wide = sparse.csr_array(X)
    assert_allclose(model.fit(wide, few).predict_proba(wide), expected, atol=1e-6)


def test_weights_silence_wrong_labels(arc):
    y = np.full(60, -1)
    y[[0, 1, 2, 57, 58, 59]] = 0, 1, 1, 0, 0, 1
    weights = np.isin(np.arange(60), [0, 59])
    model = ManifoldThenClassify(unlabeled=-1).fit(arc, y, sample_weight=weights)
    assert_array_equal(model.predict(arc[[3, 56]]), [0, 1])


def test_one_label_a_class_uses_a_good_graph_in_many_dimensions(rng):
    X, y = make_blobs(1500, 32, centers=10, center_box=(-1.5, 1.5), random_state=0)
    model, few = ManifoldThenClassify(unlabeled=-1), keep(y, 1, rng)
    assert model.fit(X, few).score(X, y) > 0.95 > 0.9 > model.raw_baseline().fit(X, few).score(X, y)


def test_lone_labels_trust_a_graph_as_far_as_it_has_clusters(rng):
    X, y = rng.normal(size=(800, 20)), np.arange(800) % 2
    few, model = keep(y, 1, rng), ManifoldThenClassify(unlabeled=-1)
    assert model.fit(X, few).manifold_.ambient_weight_ > 0.6
    assert model.fit(X + 1.5 * y[:, None], few).manifold_.ambient_weight_ < 0.1


def test_lone_labels_of_many_overlapping_classes_keep_the_graph(rng):
    X, y = make_blobs(2000, 30, centers=8, center_box=(-1, 1), random_state=0)
    draws, model = [keep(y, 1, rng) for _ in range(4)], ManifoldThenClassify(unlabeled=-1)
    gains = [model.fit(X, f).score(X, y) - np.mean(raw_ridge(X, f, X) == y) for f in draws]
    assert np.mean(gains) > 0.15


def test_smoothed_rows_remove_noise_that_misleads_the_graph(rng, monkeypatch):
    X, y = make_blobs(900, 45, centers=0.4 * rng.normal(size=(3, 45)), random_state=0)
    draws, model = [keep(y, 5, rng) for _ in range(6)], ManifoldThenClassify(unlabeled=-1)
    smoothed = np.mean([model.fit(X, few).score(X, y) for few in draws])
    monkeypatch.setattr("skmanifoldtopo.learning._graph_model._blend._MOST_SMOOTHED", 0)
    assert smoothed > np.mean([model.fit(X, few).score(X, y) for few in draws]) + 0.02


def test_noisy_classes_get_a_stiffer_raw_model(rng):
    y = np.arange(600) % 2
    X = rng.normal(size=(600, 4)) + 0.5 * y[:, None]
    draws, model = [keep(y, 15, rng) for _ in range(8)], ManifoldThenClassify(unlabeled=-1)
    gains = [model.fit(X, f).score(X, y) - np.mean(raw_ridge(X, f, X) == y) for f in draws]
    assert np.mean(gains) > 0.015


def test_short_texts_keep_their_rare_words(rng):
    y = np.arange(1200) % 150
    words = np.c_[
        4 * y[:, None] + rng.integers(4, size=(1200, 4)), rng.integers(600, 660, (1200, 2))
    ]
    X = sparse.csr_array((np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 6)))
    assert GraphKernel().fit(X)._graph.axes is None
    rates = np.exp(rng.normal(-3.5, 1, 660) + rng.normal(0, 0.7, (4, 660)))
    assert GraphKernel().fit(sparse.csr_array(rng.poisson(rates[y % 4])))._graph.axes is not None


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning", "ignore:.*hold no label")
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
@pytest.mark.parametrize("wild", [-9999, 2**31 - 1])
def test_a_wild_cell_sets_no_width_or_axis(rng, metric, wild):
    X, y = load_digits(n_class=4, return_X_y=True)
    X[0, 20], few = wild, keep(y, 10, rng)
    X = cdist(X, X) if metric == "precomputed" else X
    for weight in (0, 1):
        model = ManifoldThenClassify(
            GraphKernel(ambient_weight=weight), metric=metric, unlabeled=-1
        )
        assert model.fit(X, few).score(X, y) > 0.9


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.4, 0.3, 0.2, 0.1]])
def test_random_labels_give_their_frequencies(rng, shares):
    X, y = rng.normal(size=(500, 8)), rng.choice(len(shares), 200, p=shares)
    model = ManifoldThenClassify(unlabeled=-1).fit(X, np.r_[y, np.full(300, -1)])
    assert np.abs(model.predict_proba(X[200:]) - np.bincount(y) / 200).mean() < 0.06


def test_many_classes_and_prices_stay_within_the_memory_limit(rng):
    X, y = rng.normal(size=(1500, 4)), np.arange(1500) % 500
    ManifoldThenClassify().fit(X[:600], y[:600] % 3)  # compiles
    tracemalloc.start()
    with memory_limit(0.25):
        ManifoldThenClassify().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**28
    prices = np.rint(1e5 * X[:, 0])
    with memory_limit(0.03):
        expected = GraphKernel().fit(X, prices + 0.5).ambient_weight_
        assert GraphKernel().fit(X, prices.astype(int)).ambient_weight_ == pytest.approx(expected)
        with pytest.raises(MemoryLimitError, match="500 classes"):
            ManifoldThenClassify().fit(X, y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_wide_rows_pickle_to_less_than_their_size(rng, dtype):
    X, y = make_blobs(3000, 8, centers=3, cluster_std=6, random_state=0)
    X = (X @ rng.normal(size=(8, 384)) + rng.normal(size=(3000, 384))).astype(dtype)
    model = ManifoldThenClassify(unlabeled=-1).fit(X, keep(y, 1, rng))
    stored, more = pickle.dumps(model), keep(y, 5, rng)
    assert len(stored) < X.nbytes
    loaded = pickle.loads(stored)
    assert_array_equal(loaded.predict_proba(X[:99]), model.predict_proba(X[:99]))
    expected = model.relabel(more).predict_proba(X[:99])
    assert_allclose(loaded.relabel(more).predict_proba(X[:99]), expected, atol=1e-4)
