"""Calls leave the process as they found it, and run without the compiler."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.base import clone
from sklearn.datasets import make_moons
from threadpoolctl import threadpool_info, threadpool_limits

from skmanifoldtopo import GeodesicIsomap, LapRLSClassifier, ManifoldThenClassify, OptimalDesign

MAIN_CALLS = """
import numpy as np
import skmanifoldtopo as smt
from sklearn.neighbors import kneighbors_graph

rng = np.random.default_rng(0)
angles = (np.arange(60) + 0.3 * rng.random(60)) * 2 * np.pi / 60
X = np.column_stack([np.cos(angles), np.sin(angles)])
wide, y = X @ rng.normal(size=(2, 70)), (X[:, 0] > 0).astype(int)
few = np.where(np.arange(60) % 10 == 0, y, np.nan)
results = [
    smt.betti_numbers(X),
    smt.persistence(X[::3], max_dim=2, representatives=True).cycle(1).vertices,
    smt.persistence(X[::3], filtration="cech")[1][-1],
    smt.persistence(kneighbors_graph(X, 4, mode="distance"), metric="precomputed")[1],
    smt.persistence(rng.normal(size=(15, 3)), max_dim=2, filtration="cech", field=3)[1],
    smt.wasserstein_distance(smt.persistence(X[::3])[1], smt.persistence(X[::4])[1]),
    smt.DiagramKernel().fit_transform([smt.persistence(X[::k]) for k in (3, 4, 5)]),
    smt.DiagramDistance().fit_transform([smt.persistence(X[::k]) for k in (3, 4, 5)]),
    smt.Mapper(0).fit(X).complex_.f_vector,
    smt.PersistenceFeatures().fit_transform([X[::3], X[::4], X[:20]]),
    smt.NerveBetti(radius=0.3).fit_transform([X[::3], X[:20]]),
    smt.GeodesicMetric().fit_transform(X),
    smt.GeodesicMetric().fit_transform(wide),
    smt.IntrinsicDimension().fit(X).dimension_,
    smt.OptimalDesign(4).fit(X).indices_,
    smt.RandomProjectionTree(max_depth=2).fit(X).apply(X),
    smt.compare_to_baseline(smt.ManifoldThenClassify(), X, y, cv=2).scores,
]
for kind in smt.ManifoldThenClassify, smt.LapRLSClassifier, smt.PluginClassifier:
    results.append(kind().fit(X, few).predict_proba(X))
for kind in smt.GeodesicIsomap, smt.LaplacianEigenmaps, smt.CircularCoordinates:
    results.append(kind().fit_transform(X))
print(*np.concatenate([np.ravel(result) for result in results]))
"""


def run(program, **variables):
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_main_calls_give_the_same_without_the_compiler():
    interpreted, compiled = (
        [float(word) for word in run(MAIN_CALLS, NUMBA_DISABLE_JIT=flag).split()] for flag in "10"
    )
    assert interpreted == pytest.approx(compiled, abs=1e-5)


@pytest.mark.parametrize(
    "model",
    [ManifoldThenClassify(), LapRLSClassifier(), GeodesicIsomap(), OptimalDesign()],
    ids=repr,
)
def test_fits_in_threads_leave_the_pools_of_blas_alone(model):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    X, y = make_moons(200, noise=0.05, random_state=0)
    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before = counts()
        list(pool.map(lambda _: clone(model).fit(X, y), range(4)))
        assert counts() == before
        with threadpool_limits(1):
            assert counts() == {1}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_a_thread_compiles_can_fit():
    run("""
import os, signal, threading, time
from numba.core.compiler_lock import global_compiler_lock
from skmanifoldtopo import GeodesicMetric

holding = threading.Event()
def compile_slowly():
    with global_compiler_lock:
        holding.set()
        time.sleep(0.5)
threading.Thread(target=compile_slowly).start()
holding.wait()
if os.fork() == 0:
    signal.alarm(120)
    GeodesicMetric("ambient").fit_transform([[0.0], [2.0]])
    os._exit(0)
assert os.wait()[1] == 0
""")
