import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from skmanifoldtopo import TopologicalClustering
from skmanifoldtopo.cluster._scales import trimmed_partitions
from skmanifoldtopo.datasets import make_sphere
from skmanifoldtopo.neighbors import NeighborIndex


def two_rings(rng, n_clutter=150):
    truth, angles = np.arange(400) % 2, rng.uniform(0, 2 * np.pi, 400)
    X = np.column_stack([np.cos(angles) + 3 * truth, np.sin(angles)])
    clutter = rng.uniform([-1.5, -1.5], [4.5, 1.5], (n_clutter, 2))
    return np.vstack([X + rng.normal(scale=0.04, size=X.shape), clutter]), truth


@pytest.mark.parametrize("betti", [(2,), (2, 2)])
def test_two_rings_in_clutter(rng, betti):
    for _ in range(3):
        X, truth = two_rings(rng)
        model = TopologicalClustering(betti).fit(X)
        assert adjusted_rand_score(model.labels_[:400], truth) > 0.98
        np.testing.assert_array_equal(model.predict(X), model.labels_)
        assert adjusted_rand_score(model.predict(two_rings(rng, 0)[0]), truth) > 0.98
        assert model.trim_ == pytest.approx(1 - len(model.core_sample_indices_) / len(X))


def test_scale_range_is_where_ripser_finds_the_betti_numbers(rng):
    ripser = pytest.importorskip("ripser").ripser
    X = two_rings(rng)[0]
    model = TopologicalClustering((2, 2)).fit(X)
    diagrams = ripser(X[model.core_sample_indices_], thresh=1.6)["dgms"]
    low, high = model.scale_range_
    for scale in (low * 0.9999, low * 1.0001, high * 0.9999, high * 1.0001):
        betti = [((bars[:, 0] <= scale) & (scale < bars[:, 1])).sum() for bars in diagrams]
        assert (betti == [2, 2]) == (low < scale < high)


@pytest.mark.parametrize("n_neighbors", [1, 3, 10])
@pytest.mark.parametrize("n_parts", [2, 7])
@pytest.mark.parametrize("max_rows", [0, 1000])
def test_partitions_are_exact_single_linkage(rng, monkeypatch, max_rows, n_neighbors, n_parts):
    monkeypatch.setattr("skmanifoldtopo.cluster._scales._MAX_ROWS_FOR_ALL_PAIRS", max_rows)
    X = np.repeat(rng.random((30, 2)), 12, axis=0) + rng.standard_t(2, size=(360, 2)) / 100
    partitions = list(trimmed_partitions(NeighborIndex(X), n_parts, n_neighbors, 0.5, None))
    assert len(partitions) == 11
    for found in partitions:
        merges = linkage(X[found.rows], "single")
        assert [found.low, found.high] == pytest.approx(merges[-n_parts:, 2][:2])
        assert adjusted_rand_score(found.labels, fcluster(merges, n_parts, "maxclust")) == 1


def test_voids_and_landmarks(ring):
    X = np.vstack([make_sphere(500)[0], np.column_stack([ring + 3, np.zeros(20)])])
    model = TopologicalClustering((2, 1, 1), n_landmarks=200).fit(X)
    assert model.labels_.tolist() == [0] * 500 + [1] * 20


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
@pytest.mark.parametrize(
    ("n_clusters", "metric"),
    [(2, "euclidean"), (4, "euclidean"), (2, "cosine"), (2, "precomputed")],
)
def test_clear_clusters_in_many_columns(rng, n_clusters, metric):
    y = np.arange(600) % n_clusters
    X = rng.normal(size=(600, 100)) + 5 * np.eye(100)[y]
    X[0, 7] = 1e9
    X = cdist(X, X[:500]) if metric == "precomputed" else X
    model = TopologicalClustering((n_clusters,), metric=metric).fit(X[:500])
    assert metric == "cosine" or model.n_axes_ == n_clusters - 1
    assert adjusted_rand_score(model.predict(X), y) > 0.95
    np.testing.assert_array_equal(model.predict(X[:500]), model.labels_)


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_a_far_outlier_is_no_cluster(rng):
    X, truth = two_rings(rng, 0)
    labels = TopologicalClustering().fit_predict(np.vstack([X, [1e4, 0]]))
    assert adjusted_rand_score(labels[:400], truth) == 1


@pytest.mark.parametrize("betti", [(2,), (2, 2)])
def test_invariance(rng, betti):
    X = two_rings(rng)[0]
    model = TopologicalClustering(betti)
    expected = model.fit_predict(X)
    turned = X @ np.linalg.qr(rng.normal(size=(20, 2)))[0].T
    for same in (X + 1e9, X * 1e170, X / 1e170, turned, pd.DataFrame(X), sparse.csr_array(X)):
        np.testing.assert_array_equal(model.fit_predict(same), expected)
    rows = rng.permutation(np.arange(3 * len(X)) % len(X))
    np.testing.assert_array_equal(model.fit_predict(X[rows]), expected[rows])
    model.set_params(metric="precomputed").fit(cdist(X[rows], X[rows]))
    np.testing.assert_array_equal(model.predict(cdist(X, X[rows])), expected)


def test_whole_numbers_are_trimmed_in_small_steps(rng):
    X = np.unique(np.round(12 * two_rings(rng, 400)[0]), axis=0)
    sizes = [
        len(found.rows)
        for found in trimmed_partitions(NeighborIndex(X, "manhattan"), 1, 5, 0.8, None)
    ]
    assert np.diff(sizes).max() < 0.15 * len(X)


@pytest.mark.parametrize(
    ("options", "unmet"),
    [
        ({"metric": "cosine"}, set()),
        # The checks' 20 rows of whole numbers have two components only among the densest 10%.
        ({"metric": "manhattan", "max_trim": 0.95}, set()),
        # That check passes coordinates whatever the tags say, so DBSCAN fails it too.
        ({"metric": "precomputed"}, {"check_clustering"}),
    ],
)
def test_common_checks_under_other_metrics(options, unmet):
    results = check_estimator(TopologicalClustering(**options), on_skip=None, on_fail=None)
    assert {one["check_name"] for one in results if one["status"] == "failed"} == unmet


def test_small_and_regular_inputs(ring):
    assert TopologicalClustering().fit_predict([[0], [1], [9]]).tolist() == [0, 0, 1]
    assert TopologicalClustering((1,)).fit_predict([[0], [0]]).tolist() == [0, 0]
    model = TopologicalClustering((1, 1)).fit(ring)
    assert model.scale_range_ == pytest.approx((0.312869, 1.78201), abs=1e-5)
    assert model.trim_ == 0


def test_clear_failures(rng, ring):
    for X, betti in [
        (ring, (2,)),
        (ring, (1, 2)),
        (two_rings(rng)[0], (2, 5)),
        (rng.random((300, 2)), (2, 2)),
        (rng.normal(size=(300, 2)), (1, 1)),
    ]:
        with pytest.raises(ValueError, match="No scale has the Betti numbers"):
            TopologicalClustering(betti).fit(X)
    with pytest.raises(ValueError, match="need at least 2 distinct rows"):
        TopologicalClustering().fit(np.ones((60, 2)))
    with pytest.raises(ValueError, match="dense distances"):
        TopologicalClustering(metric="precomputed").fit(sparse.csr_array(cdist(ring, ring)))
    for betti in [(0, 1), (), 2, (1.5,), (2, -1)]:
        with pytest.raises(ValueError, match="betti must"):
            TopologicalClustering(betti).fit(ring)
