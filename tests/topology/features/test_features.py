import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import GeodesicMetric, PersistenceFeatures, persistence
from skmanifoldtopo.datasets import make_circle, make_orbits

ALL = ["auto", "betti", "landscape", "silhouette", "image", "entropy", "statistics"]


@pytest.fixture
def clouds(rng):
    return rng.normal(size=(12, 40, 2))


@pytest.fixture
def table(rng):
    return rng.normal(size=(60, 4))


def column(transformer, X, name):
    return transformer.fit_transform(X)[:, list(transformer.get_feature_names_out()).index(name)]


def through_diagrams(clouds, **options):
    return PersistenceFeatures(ALL).fit_transform([persistence(x, **options) for x in clouds])


@pytest.mark.parametrize(
    "options",
    [
        {"filtration": "cech"},
        {"filtration": "rips"},
        {"filtration": "cech", "n_landmarks": 15},
        {"filtration": "rips", "max_scale": 0.8, "field": 3},
        {"n_landmarks": 15, "filtration": "rips"},
        {"dtm_neighbors": 4},
        {"metric": "manhattan"},
        {"metric": GeodesicMetric(n_neighbors=4)},
    ],
)
def test_clouds_get_the_features_of_their_diagrams(clouds, options):
    found = PersistenceFeatures(ALL, **options).fit_transform(clouds)
    assert_allclose(found, through_diagrams(clouds, **options), atol=1e-9)


def test_the_landmarks_error_bound_is_reported(clouds):
    fitted = PersistenceFeatures(filtration="rips", n_landmarks=10).fit(clouds)
    assert (
        fitted.error_bound_ == max(persistence(x, n_landmarks=10).error_bound for x in clouds) > 0
    )
    assert PersistenceFeatures().fit(clouds).error_bound_ == 0


def test_weights_keep_a_loop_that_outliers_fill(rng):
    cloud = np.vstack([make_circle(150, noise=0.02)[0], rng.uniform(-0.7, 0.7, (15, 2))])

    def lead_of_longest_loop(**options):
        model = PersistenceFeatures("statistics", **options)
        return column(model, [cloud], "h1_longest_0") / column(model, [cloud], "h1_lifetime_total")

    assert lead_of_longest_loop() < 0.5 < lead_of_longest_loop(dtm_neighbors=15)


@pytest.mark.parametrize("filtration", ["rips", "cech"])
@pytest.mark.parametrize(("max_dim", "max_scale"), [(0, np.inf), (2, np.inf), (2, 1.0), (3, 2.0)])
def test_batches_of_ragged_and_tied_clouds(rng, filtration, max_dim, max_scale):
    sizes = [*range(1, 70), 170, 410]
    clouds = [rng.integers(0, 2 + size // 6, (size, 2)) * 1.0 for size in sizes]
    options = {"filtration": filtration, "max_dim": max_dim, "max_scale": max_scale, "field": 3}
    diagrams = [persistence(x, **options) for x in clouds]
    expected = PersistenceFeatures("statistics", max_dim=max_dim).fit_transform(diagrams)
    assert_allclose(
        PersistenceFeatures("statistics", **options).fit_transform(clouds), expected, atol=1e-9
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_row_is_described_by_its_nearest_fitted_rows(table, metric):
    train, test = table[:45], table[45:]
    nearest = train[cdist(table, train, metric.replace("manhattan", "cityblock")).argsort()[:, :12]]
    options = {"features": ALL, "metric": metric}
    expected = PersistenceFeatures(**options).fit(nearest[:45]).transform(nearest[45:])
    found = PersistenceFeatures(n_neighbors=12, **options).fit(train).transform(test)
    assert_allclose(found, expected, atol=1e-9)


def test_precomputed_and_geodesic_tables(table):
    train, test = table[:45], table[45:]
    model = PersistenceFeatures(n_neighbors=12)
    on_distances = clone(model).set_params(metric="precomputed")
    found = on_distances.fit(cdist(train, train)).transform(cdist(test, train))
    assert_allclose(found, model.fit(train).transform(test), atol=1e-9)
    for n_landmarks in (None, 25):
        metric = GeodesicMetric(n_neighbors=5, n_landmarks=n_landmarks)
        geodesic = clone(metric).fit(train)
        rows = slice(None) if n_landmarks is None else geodesic.landmarks_
        model.set_params(metric=metric, features="entropy").fit(train)
        on_distances.set_params(features="entropy").fit(geodesic.transform(train[rows]))
        assert_allclose(model.transform(test), on_distances.transform(geodesic.transform(test)))


def test_precomputed_input_in_cross_validation(clouds, table):
    def decisions(X, **options):
        model = make_pipeline(PersistenceFeatures(filtration="rips", **options), SVC())
        return cross_val_predict(model, X, np.arange(len(X)) % 2, cv=2, method="decision_function")

    ragged = [x[: 25 + i] for i, x in enumerate(clouds)]
    found = decisions([cdist(x, x) for x in ragged], metric="precomputed")
    assert_allclose(found, decisions(ragged), atol=1e-6)
    with pytest.raises(ValueError, match='input_type="table"'):
        decisions(cdist(table, table), metric="precomputed")
    found = decisions(cdist(table, table), metric="precomputed", input_type="table", n_neighbors=12)
    assert_allclose(found, decisions(table, n_neighbors=12), atol=1e-6)


def test_filtration_is_settled_in_fit(clouds, table, rng):
    def settled(X, **options):
        return PersistenceFeatures(**options).fit(X).filtration_

    assert settled(clouds) == settled(rng.random((2, 9, 3))) == "cech"
    assert settled(rng.random((2, 9, 4))) == settled(table[:, :2]) == "rips"
    assert settled(clouds, metric="chebyshev") == settled(clouds, dtm_neighbors=3) == "rips"


def test_every_container_of_clouds(clouds):
    clouds = (100 * clouds).round()
    expected = PersistenceFeatures(ALL).fit_transform(clouds)
    frozen = clouds.copy()
    frozen.flags.writeable = False
    series = pd.Series(list(clouds), index=range(5, 17))
    for X in (
        clouds.tolist(),
        tuple(clouds),
        frozen,
        np.asfortranarray(clouds),
        clouds.astype(np.float32),
        clouds.astype(np.int16),
        series,
        series.to_numpy(),
        series.to_frame(),
        pl.Series(clouds.tolist()),
        pl.Series(clouds),
        [pd.DataFrame(x) for x in clouds],
        [pl.DataFrame(x, orient="row") for x in clouds],
        [sparse.csr_array(x) for x in clouds],
    ):
        assert_array_equal(PersistenceFeatures(ALL).fit_transform(X), expected)
    frame = pd.DataFrame({"cloud": series, "other": 1})
    steps = make_column_transformer((PersistenceFeatures(ALL), ["cloud"]), remainder="passthrough")
    output = steps.set_output(transform="pandas").fit_transform(frame)
    assert list(output.index) == list(frame.index)
    assert_array_equal(output.iloc[:, :-1], expected)


@pytest.mark.parametrize("name", ["clouds", "table"])
def test_default_features_ignore_unit_offset_rotation_and_order(request, rng, name):
    X = request.getfixturevalue(name)
    expected = PersistenceFeatures().fit_transform(X)
    for changed in (
        X * 1e170,
        X * 1e-170,
        X + 1e9,
        X @ ortho_group.rvs(X.shape[-1], random_state=0),
    ):
        assert_allclose(PersistenceFeatures().fit_transform(changed), expected, atol=1e-4)
    order = rng.permutation(len(X))
    assert_allclose(PersistenceFeatures().fit_transform(X[order]), expected[order], atol=1e-9)
    doubled = PersistenceFeatures().fit_transform(np.concatenate([X, X], axis=-2))
    assert_allclose(doubled[: len(X)], expected, atol=1e-9)


def test_equal_clouds_give_no_amplified_rounding(ring):
    clouds = [ring @ ortho_group.rvs(2, random_state=seed) + seed for seed in range(6)]
    assert np.abs(PersistenceFeatures().fit_transform(clouds)).max() < 1e-6


@pytest.mark.parametrize("name", ["clouds", "table"])
def test_a_row_depends_on_neither_batch_nor_workers(request, name):
    X = request.getfixturevalue(name)
    model = PersistenceFeatures(ALL)
    expected = model.fit_transform(X)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(np.vstack([restored.transform(X[[i]]) for i in range(len(X))]), expected)
    model.set_params(n_jobs=2)
    assert_array_equal(model.fit_transform(X), expected)
    with joblib.parallel_config(backend="loky", max_nbytes=1):
        assert_array_equal(model.transform(X), expected)


def test_tiny_and_empty_clouds_have_rows(ring):
    clouds = [np.empty((0, 2)), ring[:1], np.ones((5, 2)), ring]
    for filtration in ("rips", "cech"):
        model = PersistenceFeatures(ALL, filtration=filtration)
        assert np.isfinite(model.fit_transform(clouds)).all()
        assert_array_equal(column(model, clouds, "h1_count"), [0, 0, 0, 1])
        assert_array_equal(column(model, clouds, "h0_betti_0"), [0, 1, 1, 20])


def test_progress_is_shown_only_when_asked(clouds, capsys):
    PersistenceFeatures().fit(clouds)
    assert capsys.readouterr().err == ""
    PersistenceFeatures(verbose=1).fit(clouds)
    assert "12/12" in capsys.readouterr().err


def test_default_features_tell_orbits_apart():
    orbits, y = make_orbits(30, 1000, rates=(2.5, 4.0, 4.3), rotate=True)
    scores = cross_val_score(make_pipeline(PersistenceFeatures(), SVC(C=10)), orbits, y, cv=3)
    assert scores.mean() > 0.85


def test_input_of_another_kind_is_refused(clouds, table):
    with pytest.raises(ValueError, match=r"pass one as \[X\]"):
        PersistenceFeatures().fit(clouds).transform(clouds[0])
    with pytest.raises(ValueError, match="2-D table"):
        PersistenceFeatures().fit(table).transform(clouds)
    with pytest.raises(ValueError, match="fitted on clouds with 2"):
        PersistenceFeatures().fit(clouds).transform([table])
    with pytest.raises(ValueError, match=r"as \[diagrams\]"):
        PersistenceFeatures().fit(persistence(table))
    refitted = PersistenceFeatures().fit(pd.DataFrame(table, columns=list("abcd"))).fit(clouds)
    assert not hasattr(refitted, "feature_names_in_")


def test_a_bad_cloud_is_named(clouds):
    with pytest.raises(ValueError, match="Cloud 1 has 40 coordinates"):
        PersistenceFeatures().fit([clouds[0], clouds[1].T])
    with pytest.raises(ValueError, match="Cloud 1 is invalid"):
        PersistenceFeatures().fit([clouds[0], [[0, 1], [2]]])
    with pytest.raises(ValueError, match="no cloud"):
        PersistenceFeatures().fit(clouds[:0])
    for value in (np.nan, np.inf):
        clouds[3, 0, 0] = value
        with pytest.raises(ValueError, match=r"Cloud 3 is invalid.*(NaN|infinity)"):
            PersistenceFeatures().fit(clouds)


@pytest.mark.parametrize(
    "options",
    [
        {"features": "curve"}, {"features": []}, {"features": ["betti", "betti"]}, {"max_dim": -1},
        {"filtration": "alpha"}, {"input_type": "rows"}, {"field": 4}, {"resolution": 0},
        {"bandwidth": 0}, {"n_landmarks": 0}, {"dtm_neighbors": 0.5}, {"max_scale": np.nan},
        {"metric": "manhattan", "filtration": "cech"}, {"metric": "nearness"},
    ],
)  # fmt: skip
def test_bad_parameters_are_named(clouds, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        PersistenceFeatures(**options).fit(clouds)
