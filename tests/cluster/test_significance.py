import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import binom, f, kstest
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AffinityPropagation, AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skmanifoldtopo import cluster_significance, held_out_feature_test
from skmanifoldtopo.cluster import project_on_centers
from skmanifoldtopo.plotting import plot_cluster_span

both_nulls = pytest.mark.parametrize("null", ["unimodal", "gaussian"])


class FirstAxisSplit(ClusterMixin, BaseEstimator):
    """Nearly 2-means, and far quicker on small data."""

    def fit(self, X, y=None):
        rows = X - X.mean(axis=0)
        self.labels_ = (np.linalg.eigh(rows @ rows.T)[1][:, -1] > 0).astype(int)
        return self


class UnrecognisedKMeans(KMeans):
    """A subclass may differ in anything, so it gets the rows as they are."""


def gaussian(kind, shape, rng):
    X = rng.normal(size=shape)
    if kind == "correlated":
        return X + rng.normal(size=(shape[0], 1))
    return X * np.append(5, np.ones(shape[1] - 1))


def mixture(shape, rng):
    """Two clusters, 6 sd apart in the first feature and in the last."""
    X = rng.normal(size=shape)
    X[:, [0, -1]] += rng.choice([-3, 3], (shape[0], 1))
    return X


def assert_level(pvalues):
    assert np.sum(np.less_equal(pvalues, 0.05)) <= binom.ppf(0.999, len(pvalues), 0.05)
    assert np.mean(pvalues) == pytest.approx(0.5, abs=0.03 + len(pvalues) ** -0.5)


@pytest.mark.parametrize("kind", ["elongated", "correlated"])
@pytest.mark.parametrize("shape", [(30, 5), (20, 50)])
def test_significance_holds_its_level(rng, kind, shape):
    samples = (gaussian(kind, shape, rng) for _ in range(100))
    results = (
        cluster_significance(
            X, FirstAxisSplit(), null="gaussian", n_simulations=19, random_state=seed
        )
        for seed, X in enumerate(samples)
    )
    assert_level([result.pvalue for result in results])


@pytest.mark.parametrize(
    "clusterer",
    [
        KMeans(2),
        AgglomerativeClustering(2),
        make_pipeline(StandardScaler(), KMeans(2, n_init=3)),
        AffinityPropagation(preference=-200, damping=0.8, max_iter=1000),
        DBSCAN(eps=1.8),
    ],
)
@both_nulls
def test_significance_finds_two_clusters(rng, clusterer, null):
    X = mixture((80, 3), rng)
    assert cluster_significance(X, clusterer, null=null, n_simulations=39).pvalue <= 0.05
    assert not hasattr(clusterer, "n_features_in_")


@both_nulls
def test_significance_with_more_features_than_rows(rng, null):
    result = cluster_significance(
        mixture((50, 200), rng), KMeans(2, n_init=5), null=null, n_simulations=39
    )
    assert result.pvalue <= 1 / 40


LUMPS = {
    "uniform": lambda rng, shape: rng.random(shape) * np.append(5, np.ones(shape[1] - 1)),
    "skewed": lambda rng, shape: rng.normal(size=shape) + rng.lognormal(size=(shape[0], 1)),
    "heavy": lambda rng, shape: rng.normal(size=shape) / rng.chisquare(3, (shape[0], 1)) ** 0.5,
    "outlier": lambda rng, shape: rng.normal(size=shape) + 9 * np.eye(shape[0], 1),
    "counts": lambda rng, shape: rng.poisson(2, shape),
}


@pytest.mark.parametrize("kind", LUMPS)
def test_one_lump_is_not_clusters(rng, kind):
    pvalues = []
    for shape, n_clusters in [((200, 3), 2), ((200, 3), 4), ((50, 80), 2)] * 7:
        X, y = np.hsplit(LUMPS[kind](rng, shape), [-1])
        found = cluster_significance(X, KMeans(n_clusters))
        pvalues.append([found.pvalue, held_out_feature_test(X, found.labels, y).pvalue])
    assert (np.less_equal(pvalues, 0.05).sum(axis=0) <= 2).all()


def test_copies_are_no_evidence(rng):
    X = rng.random((60, 2))
    once, often = (cluster_significance(np.tile(X, (n, 1)), FirstAxisSplit()) for n in (1, 3))
    assert often.pvalue == pytest.approx(once.pvalue, abs=0.1)


@pytest.mark.parametrize("n_clusters", [2, 3, 8])
def test_one_real_gap_is_enough(n_clusters):
    assert cluster_significance(load_iris().data, KMeans(n_clusters)).pvalue < 0.05


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_a_wild_cell_changes_nothing(rng):
    X, y = np.hsplit(mixture((100, 4), rng), [-1])
    X[0, 1] = 2**31
    found, clean = (cluster_significance(rows, KMeans(2)) for rows in (X, X[1:]))
    assert (found.pvalue, found.variance_drop) == (clean.pvalue, clean.variance_drop)
    assert found.labels.tolist() == [-1, *clean.labels]
    found, clean = (held_out_feature_test(X[i:], X[i:, 0] > 0, y[i:]) for i in (0, 1))
    assert found.pvalue == clean.pvalue < 0.01
    found, clean = (project_on_centers(rows, KMeans(2)) for rows in (X, X[1:]))
    np.testing.assert_array_equal(found.rows, clean.rows + 1)
    np.testing.assert_array_equal(found.coordinates, clean.coordinates)


def test_the_drops_of_the_gaussian_are_the_same_under_either_null(rng):
    X, clusterer = mixture((40, 3), rng), KMeans(2)
    late = pickle.loads(pickle.dumps(cluster_significance(X, clusterer, n_simulations=5)))
    early = cluster_significance(X, clusterer, null="gaussian", n_simulations=5)
    np.testing.assert_array_equal(late.null_drops, early.null_drops)


def test_reported_drops(rng):
    X = gaussian("elongated", (2000, 10), rng)
    clusterer = KMeans(2, random_state=0, tol=0)
    result = cluster_significance(X, clusterer, n_simulations=10)
    variances = np.linalg.eigvalsh(np.cov(X.T))
    assert result.effective_dimension == pytest.approx(variances.sum() / variances.max())
    assert result.expected_drop == pytest.approx(2 / np.pi / result.effective_dimension, abs=0.01)
    assert result.variance_drop == pytest.approx(
        1 - clusterer.fit(X).inertia_ / X.var(0).sum() / 2000
    )
    np.testing.assert_array_equal(result.labels, clusterer.labels_)


def test_exemplars_can_raise_the_variance(rng):
    X, clusterer = rng.normal(size=(40, 300)), AffinityPropagation(random_state=0)
    result = cluster_significance(X, clusterer, n_simulations=5)
    residuals = X - clusterer.fit(X).cluster_centers_[clusterer.labels_]
    assert result.variance_drop == pytest.approx(1 - np.sum(residuals**2) / X.var(0).sum() / 40)
    assert max(result.variance_drop, result.expected_drop) < 0


@both_nulls
def test_one_cluster_or_none_is_never_significant(ring, null):
    for clusterer in (KMeans(1), DBSCAN(eps=0.01), AgglomerativeClustering(20)):
        assert cluster_significance(ring, clusterer, null=null, n_simulations=5).pvalue == 1


def test_significance_is_invariant(rng):
    X = gaussian("elongated", (40, 3), rng)

    def drops(X, **options):
        result = cluster_significance(X, KMeans(2, n_init=3), n_simulations=4, **options)
        return [result.variance_drop, *result.null_drops]

    expected = pytest.approx(drops(X), abs=1e-6)
    turned = X @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    for same in (X + 1e9, X * 1e170, X / 1e170, turned, pd.DataFrame(X), sparse.csr_array(X)):
        assert drops(same) == expected
    with joblib.parallel_config(backend="threading"):
        assert drops(X, n_jobs=2) == expected


@pytest.mark.parametrize("kind", ["elongated", "correlated"])
@pytest.mark.parametrize(
    ("n_features", "n_held_out"), [(5, 1), (5, 4), (5, 60), (27, 1), (80, 1), (80, 40)]
)
def test_held_out_holds_its_level(rng, kind, n_features, n_held_out):
    pvalues = []
    for seed in range(200):
        X, y = np.hsplit(gaussian(kind, (30, n_features + n_held_out), rng), [n_features])
        labels = FirstAxisSplit().fit_predict(X) + 2 * (np.argsort(np.argsort(X.var(1))) < 8)
        test = held_out_feature_test(
            X, labels, y, null="gaussian", n_simulations=99, random_state=seed
        )
        pvalues.append(test.pvalue)
    assert_level(pvalues)


@pytest.mark.parametrize(("shape", "method"), [((100, 6), "regression"), ((80, 120), "sign flips")])
def test_held_out_finds_two_clusters(rng, shape, method):
    for _ in range(10):
        X, y = np.hsplit(mixture(shape, rng), [-3])
        result = held_out_feature_test(X, KMeans(2, n_init=5, random_state=0).fit_predict(X), y)
        assert (result.method, result.feature_pvalues.argmin()) == (method, 2)
        assert result.pvalue <= 0.05


def test_held_out_is_the_partial_f_test(rng):
    X, y, labels = rng.normal(size=(50, 4)), rng.normal(size=50), rng.integers(4, size=50)
    reduced, full = (
        np.linalg.lstsq(np.column_stack([X, extra]), y)[1][0]
        for extra in (np.ones(50), np.eye(4)[labels])
    )
    ratio = (reduced - full) / 3 / (full / (50 - 4 - 4))
    result = held_out_feature_test(X, labels, y, null="gaussian")
    assert result.statistic == pytest.approx(ratio)
    assert [result.pvalue, *result.feature_pvalues] == pytest.approx([f.sf(ratio, 3, 42)] * 2)


@pytest.mark.parametrize("n_features", [4, 90])
def test_held_out_is_invariant(rng, n_features):
    X, y = np.hsplit(gaussian("correlated", (40, n_features + 2), rng), [n_features])
    labels, rows = FirstAxisSplit().fit_predict(X), rng.permutation(40)
    expected = pytest.approx(held_out_feature_test(X, labels, y).pvalue, abs=1e-5)
    for same in [
        (X + 1e9, labels, y + 1e9),
        (X * 1e170, labels, y * [1e-170, 1e170]),
        (
            pd.DataFrame(X),
            pd.Series(["b", "a"])[labels],
            pd.DataFrame(y).assign(constant=0.1).values,
        ),
        (sparse.csr_array(X), labels.tolist(), y.tolist()),
        (X[rows], labels[rows], y[rows]),
        (np.column_stack([X, np.full(40, 0.1)]), labels, y),
    ]:
        assert held_out_feature_test(*same).pvalue == expected
    with pytest.raises(ValueError, match="feature 2 is a linear function of X"):
        held_out_feature_test(X, labels, np.column_stack([y, 3 * X[:, 1] + 1]))


@pytest.mark.parametrize("gap", [0, 1e-7, 1e-5, 5e-4, 1e-2])
def test_held_out_keeps_its_digits_beside_collinear_columns(rng, gap):
    X, y, labels = rng.normal(size=(300, 5)), rng.normal(size=300), rng.integers(3, size=300)
    y += 1e4 * X[:, 4] * (gap > 1e-4)
    collinear = np.column_stack([X[:, :4], X[:, 0] - X[:, 1] + gap * X[:, 4]])
    expected = held_out_feature_test(X if gap else X[:, :4], labels, y).statistic
    assert held_out_feature_test(collinear, labels, y).statistic == pytest.approx(expected)
    with pytest.raises(ValueError, match="linear function"):
        held_out_feature_test(collinear, labels, collinear[:, 4] - X[:, 0] + X[:, 1] * (gap > 0))


def test_labels_that_x_explains_add_nothing(rng):
    labels = np.arange(30) % 2
    assert held_out_feature_test(labels[:, None], labels, rng.normal(size=30)).pvalue == 1


def test_projection_keeps_the_nearest_centre(rng):
    X = np.tile(rng.normal(size=(100, 30)) + 3 * np.eye(30)[np.arange(100) % 4], (2, 1))
    found = project_on_centers(X, AgglomerativeClustering(4))
    fitted = np.delete(X, found.rows, axis=0)
    assert found.coordinates.shape == (100, 3)
    assert cdist(fitted, X[found.rows]).min() > 0
    labels = AgglomerativeClustering(4).fit_predict(fitted)
    distances = cdist(X[found.rows], [fitted[labels == k].mean(axis=0) for k in range(4)])
    assert len(set(zip(found.labels, distances.argmin(axis=1), strict=True))) == 4


def test_projection_is_invariant(rng):
    X, rows = mixture((100, 4), rng), rng.permutation(100)
    expected = project_on_centers(X, KMeans(3)).centers
    for same, unit in [(X + 1e9, 1), (X * 1e170, 1e170), (X / 1e170, 1e-170), (X[rows], 1)]:
        found = project_on_centers(same, KMeans(3))
        np.testing.assert_allclose(found.centers / unit, expected, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"n_clusters": 0}, {"n_clusters": 11}, {"n_init": "all"}, {"max_iter": 1.5}, {"tol": -1}],
)
def test_projection_leaves_bad_settings_to_kmeans(ring, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        project_on_centers(ring, KMeans(**options))


def test_projected_noise_stays_gaussian(rng):
    found = project_on_centers(rng.normal(size=(200, 2000)), KMeans(2))
    assert kstest(found.coordinates[:, 0] - found.coordinates.mean(), "norm").pvalue > 0.05


def test_plot(rng):
    from matplotlib.figure import Figure

    X = mixture((100, 5), rng)
    left, right = Figure().subplots(1, 2)
    assert sum(bar.get_height() for bar in plot_cluster_span(X, KMeans(2), ax=left).patches) == 50
    np.testing.assert_array_equal(
        plot_cluster_span(X, KMeans(4), ax=right).collections[0].get_offsets(),
        project_on_centers(X, KMeans(4)).coordinates[:, :2],
    )


def test_bad_input(ring):
    labels, y = np.arange(20) % 2, np.arange(20.0)
    for call, message in [
        (lambda: cluster_significance(ring, KMeans), "fit_predict"),
        (lambda: cluster_significance(ring, DBSCAN(metric="precomputed")), "coordinates"),
        (lambda: cluster_significance(np.full((9, 2), 0.1), KMeans(2)), "All rows of X are equal"),
        (lambda: cluster_significance(ring, KMeans(2), n_simulations=0), "n_simulations"),
        (lambda: cluster_significance(ring, KMeans(2), null="uniform"), "null"),
        (lambda: held_out_feature_test(ring, labels, [0, 1]), "not their positions"),
        (lambda: held_out_feature_test(ring, 0 * labels, y), "got 1"),
        (lambda: held_out_feature_test(ring, labels, 0 * y), "constant"),
        (lambda: held_out_feature_test(ring, labels * np.nan, y), "NaN"),
        (lambda: held_out_feature_test(ring, ["a", None] * 10, y), "NaN or None"),
        (lambda: project_on_centers(ring, KMeans(1)), "a span needs two"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(
    "options", [{"n_clusters": 2}, {"n_clusters": 5, "n_init": 3}, {"n_clusters": 8, "max_iter": 1}]
)
def test_principal_coordinates_leave_the_null_of_kmeans_as_it_is(rng, options):
    X = rng.normal(size=(60, 6))
    ours, theirs = (
        cluster_significance(X, clusterer, n_simulations=200, random_state=seed).null_drops
        for seed, clusterer in enumerate([KMeans(**options), UnrecognisedKMeans(**options)])
    )
    assert kstest(ours, theirs).pvalue > 0.01
