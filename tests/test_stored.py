"""Results open in every later release; estimators say when another version stored them."""

import pickle
import pickletools
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_equal
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

import skmanifoldtopo
from skmanifoldtopo import GeodesicMetric, nerve, persistence
from skmanifoldtopo._utils import _stored

FORMAT_1 = Path(__file__).parent / "data" / "format_1.pkl"  # written by version 0.2.0
ESTIMATORS = [
    item
    for name in skmanifoldtopo.__all__
    if isinstance(item := getattr(skmanifoldtopo, name), type) and issubclass(item, BaseEstimator)
]


@pytest.fixture(params=["format 1", "stored again"])
def stored(request):
    results = pickle.loads(FORMAT_1.read_bytes())
    return results if request.param == "format 1" else pickle.loads(pickle.dumps(results))


def test_diagrams_open_with_their_representatives(stored):
    rips, cech = stored["rips"], stored["cech"]
    for old, new in zip(rips, persistence(stored["X"], max_dim=2, field=3), strict=True):
        assert old == pytest.approx(new)
    answers = (
        rips.cycle(1),
        rips.cycle(2),
        rips.cocycle(),
        rips.birth_simplex(2),
        rips.death_simplex(1),
    )
    assert_equal(answers, stored["answers"])
    assert_equal(stored["chain"].vertices, rips.cycle(1).vertices)
    assert (rips.field, cech.filtration, len(cech.landmarks)) == (3, "cech", 20)
    assert "20 landmarks" in repr(cech)


def test_reports_and_complexes_open(stored):
    report = stored["report"]
    assert report.betti == (1, 1, 0)
    assert report.is_reliable
    assert [bar.kind for bar in report.bars if bar.counted] == ["component", "loop"]
    assert_equal([bar.points for bar in report.bars], stored["points"])
    assert "Betti numbers (1, 1, 0)" in repr(report)
    fresh = nerve(stored["X"], 0.6)
    assert stored["nerve"] == fresh
    assert stored["nerve"].betti_numbers() == fresh.betti_numbers()


def test_results_pickle_under_public_names(stored):
    words = {
        word for _, word, _ in pickletools.genops(pickle.dumps(stored)) if isinstance(word, str)
    }
    modules = {word for word in words if word.startswith("skmanifoldtopo")}
    assert modules == {"skmanifoldtopo", "skmanifoldtopo.complexes"}


@pytest.mark.parametrize("name", ["rips", "report", "nerve"])
def test_a_later_format_is_refused(stored, name, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_stored, "FORMAT", _stored.FORMAT + 1)
        data = pickle.dumps(stored[name])
    with pytest.raises(ValueError, match="Upgrade skmanifoldtopo"):
        pickle.loads(data)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_estimator_from_another_version_says_so(kind, monkeypatch):
    data = pickle.dumps(kind())
    monkeypatch.setattr(_stored, "__version__", "9.0")
    with pytest.warns(InconsistentVersionWarning, match=r"9\.0 of skmanifoldtopo"):
        pickle.loads(data)


def test_a_pickle_that_names_a_moved_module_says_why_it_fails():
    with pytest.raises(ImportError, match="only with the version that stored it"):
        pickle.loads(b"cskmanifoldtopo.graph._neighbors\nNeighborIndex\n.")


def test_other_source_has_other_keys_in_a_pipelines_memory(monkeypatch):
    key = joblib.hash(GeodesicMetric())
    assert joblib.hash(GeodesicMetric()) == key
    monkeypatch.setattr(_stored, "source_digest", lambda: "another")
    assert joblib.hash(GeodesicMetric()) != key
