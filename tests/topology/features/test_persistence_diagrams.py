import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import (
    Diagrams,
    GeodesicMetric,
    PersistenceDiagrams,
    PersistenceFeatures,
    compare_to_baseline,
    persistence,
)
from skmanifoldtopo.topology._cech import _persistence

KINDS = ["auto", "betti", "landscape", "statistics"]
GRID = {"persistencefeatures__features": KINDS}
Y = np.arange(24) % 2


@pytest.fixture
def clouds(rng):
    return rng.normal(size=(24, 30, 2)) + 3 * Y[:, None, None]


@pytest.fixture
def computed(monkeypatch):
    """The samples whose homology was computed."""
    seen, compute = [], _persistence.normalise
    monkeypatch.setattr(_persistence, "normalise", lambda x: seen.append(x) or compute(x))
    return seen


def test_each_cloud_gets_the_diagrams_of_persistence(clouds):
    found = PersistenceDiagrams(n_landmarks=20).fit_transform(clouds)
    assert found.shape == (24,)
    for diagrams, cloud in zip(pickle.loads(pickle.dumps(found)), clouds, strict=True):
        expected = persistence(cloud, filtration="cech", n_landmarks=20)
        assert isinstance(diagrams, Diagrams) and repr(diagrams) == repr(expected)
        assert_array_equal(np.vstack(diagrams), np.vstack(expected))


def test_arrays_of_diagrams_are_compared_bar_by_bar(clouds):
    model = PersistenceDiagrams().fit(clouds)
    found, moved = model.transform(clouds), clouds + 1
    assert np.allclose(found, model.transform(moved))
    moved[3] *= 1.001
    moved[5] = moved[6]
    assert np.flatnonzero(~np.isclose(found, model.transform(moved))).tolist() == [3, 5]
    assert np.flatnonzero(~np.isclose(found, model.transform(moved), rtol=0.01)).tolist() == [5]


@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"max_scale": 0.4}, {"max_dim": 2}, {"n_landmarks": 9}, {"metric": GeodesicMetric()}],
)
def test_two_steps_give_the_features_of_one(clouds, options, is_table):
    X = clouds.reshape(-1, 4)[:60] if is_table else clouds
    one = PersistenceFeatures(KINDS, **options)
    two = make_pipeline(
        PersistenceDiagrams(**options), PersistenceFeatures(KINDS, max_dim=one.max_dim)
    )
    assert_array_equal(two.fit_transform(X[5:]), one.fit_transform(X[5:]))
    assert_array_equal(two.transform(X[:5]), one.transform(X[:5]))
    assert_array_equal(two.get_feature_names_out(), one.get_feature_names_out())
    assert two[-1].error_bound_ == one.error_bound_


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_diagrams_travel_in_a_frame(clouds, library):
    steps = make_pipeline(PersistenceDiagrams(), PersistenceFeatures())
    found = steps.set_output(transform=library).fit_transform(clouds)
    assert_array_equal(found.to_numpy(), PersistenceFeatures().fit_transform(clouds))
    assert list(steps[0].transform(clouds).columns) == ["diagrams"]


def test_memory_computes_each_training_set_once(clouds, computed, tmp_path):
    model = make_pipeline(PersistenceDiagrams(), PersistenceFeatures(), SVC(), memory=str(tmp_path))
    GridSearchCV(model, GRID, cv=3, refit=False).fit(clouds, Y)
    # A Pipeline caches fits alone, so each candidate transforms the held-out clouds anew.
    assert len(computed) == 3 * 16 + len(KINDS) * 3 * 8


def test_ahead_of_a_search_each_cloud_is_computed_once(clouds, computed):
    search = GridSearchCV(make_pipeline(PersistenceFeatures(), SVC()), GRID, cv=3)
    make_pipeline(PersistenceDiagrams(), search).fit(clouds, Y)
    assert len(computed) == len(clouds)


@pytest.mark.parametrize("is_table", [False, True])
def test_two_steps_get_the_baseline_of_one(clouds, is_table):
    def scores(*steps):
        X = clouds[:, 0] if is_table else clouds
        return compare_to_baseline(make_pipeline(*steps), X, Y, cv=2).baseline_scores

    expected = scores(PersistenceFeatures(), SVC())
    features = PersistenceFeatures(input_type="diagrams")
    assert_array_equal(scores(PersistenceDiagrams(), features, SVC()), expected)
    search = GridSearchCV(make_pipeline(PersistenceFeatures(), SVC()), GRID, cv=2)
    assert_array_equal(scores(PersistenceDiagrams(), search), expected)


def test_diagrams_are_no_input(clouds):
    with pytest.raises(ValueError, match="takes no diagrams"):
        PersistenceDiagrams().fit([persistence(clouds[0])])
