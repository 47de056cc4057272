"""Before a kernel is compiled, Python may run it, but never to another result."""

import io
import sys
from contextvars import ContextVar
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core import config, event

import skmanifoldtopo as smt
from skmanifoldtopo import _precompile
from skmanifoldtopo._utils import always_compiling, kernel
from skmanifoldtopo._utils._compiled import _first_call
from skmanifoldtopo._utils._compiled._first_call import Kernel, _Notice, _Trial


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(_first_call, "_MUST_COMPILE", ContextVar("fresh", default=False))


def add_up(values, n_rounds):
    for _ in range(n_rounds):
        for index in range(len(values)):
            values[index] += 1
    return values[0] * values[1]


def add_then_grow(values, n_rounds):
    values[0] += n_rounds
    return np.exp(values[0])


def test_only_the_first_process_and_its_first_calls_go_without_compiling(empty_cache):
    first, second = kernel(add_up), kernel(add_up)
    assert first(np.arange(2), 2) == 6
    assert type(first(np.arange(2), 2)) is int
    assert not first.signatures
    assert second(np.arange(2), 2) == 6
    assert second.signatures
    assert {first(np.arange(2), 2) for _ in range(100)} == {6}
    assert first.signatures


@pytest.mark.parametrize(
    ("function", "values", "n_rounds"),
    [
        (add_up, np.arange(1000), 10**5),
        (add_up, np.full(2, 2**20, np.int32), 1),
        (add_up, np.full(2, 0.1, np.float32), 1),
        (add_then_grow, np.zeros(2), 1),
    ],
    ids=["slow", "overflow", "float32", "exp"],
)
def test_a_call_that_python_gives_up_leaves_no_trace(empty_cache, function, values, n_rounds):
    tried, used, expected = kernel(function), values.copy(), values.copy()
    result = tried(used, n_rounds)
    assert tried.signatures
    assert result == tried(expected, n_rounds)
    np.testing.assert_array_equal(used, expected)


def test_results_are_the_same_to_the_last_bit(monkeypatch, rng):
    X = smt.datasets.make_circle(70, noise=0.05)[0]
    y, image = np.where(np.arange(70) < 10, X[:, 0] > 0, np.nan), rng.random((6, 6, 6))
    cloud = rng.normal(size=(25, 3))

    def results():
        rips = smt.persistence(cloud, max_dim=2, field=3, representatives=True)
        return [
            *rips,
            rips.cycle(1).vertices,
            *smt.persistence(X.round(1)),
            *smt.persistence(cloud, max_dim=2, filtration="cech"),
            *smt.persistence(image, max_dim=2, filtration="cubical"),
            [bar.support for bar in smt.infer_topology(X).bars],
            smt.wasserstein_distance(rips[1], rips[1] / 2),
            smt.PersistenceFeatures().fit_transform([X[:20], X[20:50]]),
            smt.ManifoldThenClassify().fit(X, y).predict_proba(X + 0.01),
            smt.GeodesicMetric().fit_transform(X),
        ]

    compiled, trials, call = results(), {}, Kernel.__call__

    def try_python(self, *args):
        if self not in trials:
            trials[self] = _Trial(self)
        if self.is_hot or trials[self].seconds <= 0 or not _first_call._is_exact(args):
            return call(self, *args)
        return trials[self].run(self, *args)

    monkeypatch.setattr(_first_call, "_SECONDS_PER_KERNEL", 60)
    monkeypatch.setattr(Kernel, "__call__", try_python, raising=False)
    np.testing.assert_equal(results(), compiled)
    assert sum(trial.n_calls > 0 for trial in trials.values()) > 20


@pytest.mark.parametrize(
    ("module", "is_terminal", "process", "patience", "n_lines"),
    [
        ("io", True, "MainProcess", 0, 1),
        ("ipykernel.iostream", False, "MainProcess", 0, 1),
        ("io", False, "MainProcess", 0, 0),
        ("io", True, "LokyProcess-1", 0, 0),
        ("io", True, "MainProcess", 1000, 0),
    ],
)
def test_a_long_wait_is_explained_once_to_whoever_watches(
    empty_cache, monkeypatch, module, is_terminal, process, patience, n_lines
):
    stream = type("Stream", (io.StringIO,), {"__module__": module, "isatty": lambda _: is_terminal})
    with event.install_listener("numba:compile", _Notice()), always_compiling():
        monkeypatch.setattr(_first_call._NOTICE, "is_told", True)
        monkeypatch.setattr(_first_call, "_PATIENCE", patience)
        monkeypatch.setattr(_first_call, "current_process", lambda: SimpleNamespace(name=process))
        monkeypatch.setattr(sys, "stderr", stream())
        for dtype in (int, float):
            kernel(add_up)(np.ones(2, dtype), 1)
    assert sys.stderr.getvalue().count("is compiling") == n_lines


def test_precompile_compiles_even_for_small_input(empty_cache, monkeypatch, tmp_path):
    calls = [lambda: kernel(add_up)(np.arange(2), 1)]
    monkeypatch.setattr(_precompile, "sample_calls", lambda: calls)
    smt.precompile()
    assert list(tmp_path.rglob("*add_up*.nbc"))
