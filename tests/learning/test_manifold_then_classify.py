import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE, Isomap
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from skmanifoldtopo import (
    DistanceKernel,
    GeodesicMetric,
    GraphKernel,
    LabeledKFold,
    ManifoldThenClassify,
    PluginClassifier,
)

POINTS, CLASSES = make_moons(160, noise=0.15, random_state=0)
X, NEW = POINTS[:120], POINTS[120:]
LABELED = np.arange(120) % 3 == 0
Y = np.where(LABELED, CLASSES[:120], -1)
VOTE, MACHINE = KNeighborsClassifier(3, metric="precomputed"), SVC(kernel="precomputed")


@pytest.mark.parametrize(
    ("manifold", "classifier", "is_pairwise"),
    [
        (Isomap(n_neighbors=15), LogisticRegression(), False),
        (GeodesicMetric(), LogisticRegression(max_iter=1000), False),
        (GeodesicMetric(), VOTE, True),
        (GeodesicMetric("posterior"), VOTE, True),
        (make_pipeline(StandardScaler(), GraphKernel()), MACHINE, True),
        (make_pipeline(GeodesicMetric(), DistanceKernel()), MACHINE, True),
        (GeodesicMetric(), make_pipeline(DistanceKernel(), MACHINE), True),
        (GeodesicMetric(n_landmarks=9), make_pipeline(DistanceKernel(), SVC()), False),
    ],
)
def test_two_steps_are_exactly_their_composition(manifold, classifier, is_pairwise):
    model = ManifoldThenClassify(manifold, classifier, unlabeled=-1).fit(X, Y)
    manifold, columns = clone(manifold), LABELED if is_pairwise else slice(None)
    table = manifold.fit_transform(X, np.where(LABELED, Y, np.nan))
    by_hand = clone(classifier).fit(table[LABELED][:, columns], Y[LABELED])
    method = "decision_function" if hasattr(by_hand, "decision_function") else "predict_proba"
    expected = getattr(by_hand, method)(manifold.transform(NEW)[:, columns])
    assert_allclose(getattr(model, method)(NEW), expected, atol=1e-3)


def test_sparse_neighbours_feed_a_vote():
    manifold = GeodesicMetric(output="neighbors")
    for y in (Y, CLASSES[:120]):
        expected = ManifoldThenClassify(GeodesicMetric(), VOTE, unlabeled=-1).fit(X, y).predict(NEW)
        model = ManifoldThenClassify(manifold, VOTE, unlabeled=-1).fit(X, y)
        assert_array_equal(model.predict(NEW), expected)


@pytest.mark.parametrize(
    ("classifier", "twin"),
    [
        (LogisticRegression(), LogisticRegression()),
        (VOTE, KNeighborsClassifier(3)),
        (MACHINE, SVC(gamma=2 / cdist(X, X, "sqeuclidean").mean())),
    ],
)
def test_passthrough_is_the_raw_metric_for_any_classifier(classifier, twin):
    model = ManifoldThenClassify("passthrough", classifier, unlabeled=-1).fit(X, Y)
    assert_array_equal(model.predict(NEW), twin.fit(X[LABELED], Y[LABELED]).predict(NEW))


@pytest.mark.parametrize(
    "manifold",
    [
        GeodesicMetric(),
        GeodesicMetric(disconnected="inf", output="neighbors"),
        make_pipeline(GeodesicMetric(), DistanceKernel()),
        make_pipeline(GeodesicMetric(), FunctionTransformer(np.sqrt)),
        Isomap(n_neighbors=15),
        LinearDiscriminantAnalysis(),
    ],
    ids=["distances", "sparse", "kernel", "other distances", "coordinates", "supervised"],
)
def test_a_suitable_classifier_is_chosen(manifold):
    model = ManifoldThenClassify(manifold, unlabeled=-1).fit(X, Y, sample_weight=np.ones(120))
    assert model.score(NEW, CLASSES[120:]) >= 0.8
    assert_array_equal(model.classes_, [0, 1])


def test_other_libraries_never_see_the_marker():
    class Spy(StandardScaler):
        def fit(self, X, y=None):
            self.seen_ = y
            return super().fit(X)

    model = ManifoldThenClassify(make_pipeline(Spy(), GraphKernel()), unlabeled=-1)
    assert model.fit(X, Y).manifold_[0].seen_ is None
    assert_array_equal(model.fit(X, CLASSES[:120]).manifold_[0].seen_, CLASSES[:120])


def test_only_labelled_columns_are_computed(monkeypatch):
    monkeypatch.delattr(GeodesicMetric, "fit_transform")
    monkeypatch.setattr(GeodesicMetric, "transform", None)
    model = ManifoldThenClassify(GeodesicMetric(), VOTE, unlabeled=-1).fit(X, Y)
    assert model.classifier_.n_features_in_ == 40
    assert len(model.predict(NEW)) == 40


@pytest.mark.parametrize(
    ("manifold", "classifier", "message"),
    [
        (GeodesicMetric(), MACHINE, "DistanceKernel"),
        (GraphKernel(), VOTE, "takes distances"),
        (TSNE(), None, "transform method"),
        ("raw", None, "passthrough"),
        (None, "svm", "classifier must be"),
    ],
)
def test_steps_that_do_not_fit_together_are_refused(manifold, classifier, message):
    with pytest.raises(ValueError, match=message):
        ManifoldThenClassify(manifold, classifier, unlabeled=-1).fit(X, Y)


@pytest.mark.parametrize("routing", [False, True])
def test_fit_parameters_reach_the_classifier_cut_to_labelled_rows(rng, routing):
    weights = rng.random(120)
    expected = LogisticRegression().fit(X[LABELED], Y[LABELED], weights[LABELED]).coef_
    with config_context(enable_metadata_routing=routing):
        classifier = LogisticRegression()
        if routing:
            classifier.set_fit_request(sample_weight=True)
        model = ManifoldThenClassify("passthrough", classifier, unlabeled=-1)
        assert_allclose(model.fit(X, Y, sample_weight=weights).classifier_.coef_, expected)
        default = ManifoldThenClassify(unlabeled=-1)
        weighted = clone(default).fit(X, Y, sample_weight=weights).predict_proba(NEW)
        assert not np.allclose(weighted, default.fit(X, Y).predict_proba(NEW))


def test_memory_builds_each_folds_graph_once(tmp_path, monkeypatch):
    fits, fit = [], GraphKernel._fit
    monkeypatch.setattr(GraphKernel, "_fit", lambda *args: fits.append(1) or fit(*args))
    model = ManifoldThenClassify(classifier=MACHINE, unlabeled=-1, memory=str(tmp_path))
    grid = {"classifier__C": [0.1, 1, 10]}
    cached = GridSearchCV(model, grid, cv=LabeledKFold(3, unlabeled=-1), refit=False).fit(X, Y)
    assert len(fits) == 3
    plain = clone(cached).set_params(estimator__memory=None).fit(X, Y)
    assert_array_equal(cached.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"])


def test_data_frames_reach_the_first_step_and_global_output_is_harmless():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "note": "text"})
    manifold = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b"])), GraphKernel())
    expected = ManifoldThenClassify(manifold, unlabeled=-1).fit(frame, Y).predict_proba(frame)
    with config_context(transform_output="pandas"):
        model = ManifoldThenClassify(manifold, unlabeled=-1).fit(frame, Y)
        assert_allclose(model.predict_proba(frame), expected)
    assert list(model.feature_names_in_) == ["a", "b", "note"]


def test_the_raw_twin_keeps_the_scaler():
    scaled = ManifoldThenClassify(make_pipeline(StandardScaler(), GraphKernel()), unlabeled=-1)
    expected = ManifoldThenClassify(StandardScaler(), unlabeled=-1).fit(X, Y).predict_proba(NEW)
    assert_allclose(scaled.raw_baseline().fit(X, Y).predict_proba(NEW), expected)
    assert ManifoldThenClassify().raw_baseline().manifold == "passthrough"


@pytest.mark.parametrize("manifold", [None, "passthrough", StandardScaler()])
def test_memory_written_by_other_source_is_never_read(tmp_path, monkeypatch, manifold):
    fits, fit = [], GraphKernel._fit
    monkeypatch.setattr(GraphKernel, "_fit", lambda *args: fits.append(1) or fit(*args))
    model = ManifoldThenClassify(manifold, unlabeled=-1, memory=str(tmp_path))
    model.fit(X, Y).fit(X, Y)
    assert len(fits) == 1
    digest = "skmanifoldtopo.learning._manifold_then_classify.source_digest"
    monkeypatch.setattr(digest, lambda: "other")
    model.fit(X, Y)
    assert len(fits) == 2


def test_the_default_step_can_be_searched():
    model = ManifoldThenClassify(unlabeled=-1)
    search = GridSearchCV(
        model, {"manifold__n_neighbors": [7, 12]}, cv=LabeledKFold(2, unlabeled=-1)
    ).fit(X, Y)
    best = search.best_estimator_.manifold_
    assert best.n_neighbors == search.best_params_["manifold__n_neighbors"]
    assert model.manifold is None
    assert ManifoldThenClassify().fit(X, Y.clip(0)).manifold_.n_neighbors == 10
    model.set_params(manifold__edge_power=2, classifier=PluginClassifier(metric="precomputed"))
    assert isinstance(model.manifold, GeodesicMetric)
