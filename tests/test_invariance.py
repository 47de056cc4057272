"""Properties of every estimator: the form, place and order of the data change nothing."""

import inspect
import pickle
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import special_ortho_group
from sklearn.base import BaseEstimator, clone, is_classifier

import skmanifoldtopo
from skmanifoldtopo import GeodesicMetric, OptimalDesign, TorusMap

CLASSES = {
    name: item
    for name in skmanifoldtopo.__all__
    if inspect.isclass(item := getattr(skmanifoldtopo, name)) and issubclass(item, BaseEstimator)
}
PARAMETERS = {"TopologicalClustering": {"betti": (1, 1)}, "RandomProjectionTree": {"max_depth": 3}}
IN_UNITS_OF_X = {
    "DelayEmbedding",
    "DiagramDistance",
    "GeodesicMetric",
    "GeodesicIsomap",
    "NeighborGraph",
}
ONE_COLUMN_A_ROW = {
    "DiagramDistance",
    "DiagramKernel",
    "GeodesicMetric",
    "DistanceKernel",
    "GraphKernel",
    "NeighborGraph",
}
N_FITTED = 150
every_estimator = pytest.mark.parametrize("name", CLASSES)


@cache
def sample():
    """A bent, noisy loop in whole numbers, which every dtype holds exactly; then new rows."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, N_FITTED + 20)
    X = np.column_stack([1.3 * np.cos(angles), np.sin(angles), 0.3 * np.cos(2 * angles + 1)])
    X = np.round(1e5 * (X + 0.03 * rng.normal(size=X.shape)))
    X.flags.writeable = False
    return X, angles


def build(name):
    return CLASSES[name](**PARAMETERS.get(name, {}))


def fit(model, X, angles):
    if is_classifier(model):
        return model.fit(X, np.where(angles % 0.1 < 0.03, angles // 2.1, np.nan))
    return model.fit(X, angles if isinstance(model, TorusMap) else np.sin(angles))


def answer(model, X):
    if isinstance(model, OptimalDesign):
        return model.indices_
    method = next(m for m in ("predict_proba", "transform", "predict") if hasattr(model, m))
    result = getattr(model, method)(X)
    if result.ndim == 3:  # clouds, which a shift moves
        return np.diff(result, axis=1)
    if result.dtype == object:  # diagrams
        return skmanifoldtopo.PersistenceFeatures("entropy").fit_transform(result)
    return result.toarray() if sparse.issparse(result) else result


def inputs(name, move=np.array, order=slice(None)):
    X, angles = sample()
    fitted, new = move(X[:N_FITTED][order]), move(X[N_FITTED:])
    if name == "DistanceKernel":
        metric = GeodesicMetric()
        fitted, new = metric.fit_transform(fitted), metric.transform(new)
    return fitted, angles[:N_FITTED][order], new


def outcome(name, move=np.array, order=slice(None), **parameters):
    fitted, angles, new = inputs(name, move, order)
    return answer(fit(build(name).set_params(**parameters), fitted, angles), new)


expected = cache(outcome)


def assert_close(found, wanted):
    assert found.shape == wanted.shape
    assert_allclose(found, wanted, rtol=0, atol=1e-6 * abs(wanted).max())


def read_only(X):
    X = np.array(X)
    X.flags.writeable = False
    return X


FORMS = {
    "list": np.ndarray.tolist,
    "pandas": lambda X: pd.DataFrame(X, columns=list("abc"), index=np.arange(len(X))[::-1]),
    "polars": lambda X: pl.DataFrame(X, schema=list("abc"), orient="row"),
    "csr": sparse.csr_array,
    "coo": sparse.coo_array,
    "float32": lambda X: X.astype(np.float32),
    "int32": lambda X: X.astype(np.int32),
    "fortran": np.asfortranarray,
    "read-only": read_only,
}


@every_estimator
@pytest.mark.parametrize("form", FORMS)
def test_form_of_the_input(name, form):
    assert_close(outcome(name, FORMS[form]), expected(name))


@every_estimator
def test_shifting(name):
    assert_close(outcome(name, lambda X: X + 1e13), expected(name))


@every_estimator
@pytest.mark.parametrize("unit", [1e-170, 0.37, 1e160])
def test_scaling(name, unit):
    found = outcome(name, lambda X: X * unit)
    assert_close(found / unit if name in IN_UNITS_OF_X else found, expected(name))


# The columns of a series are its steps, which no rotation mixes.
@pytest.mark.parametrize("name", [name for name in CLASSES if name != "DelayEmbedding"])
def test_rotating(name):
    rotation = special_ortho_group.rvs(3, random_state=0)
    # Random directions are drawn in the coordinates given, so only the PCA rule can follow.
    parameters = {"rule": "pca"} if name == "RandomProjectionTree" else {}
    found, wanted = (
        outcome(name, lambda X: X @ rotation, **parameters),
        expected(name, **parameters),
    )
    if name == "RandomProjectionTree":  # cells may swap their numbers
        found, wanted = found @ found.T, wanted @ wanted.T
    assert_close(found, wanted)


@every_estimator
def test_reordering(name):
    order = np.random.default_rng(1).permutation(N_FITTED)
    found, wanted = outcome(name, order=order), expected(name)
    if name == "OptimalDesign":
        found = order[found]
    assert_close(found, wanted[:, order] if name in ONE_COLUMN_A_ROW else wanted)


@every_estimator
def test_pickling_cloning_batches_and_the_callers_arrays(name):
    fitted, angles, new = given = inputs(name)
    copies = [np.copy(array) for array in given]
    model = fit(clone(build(name)), fitted, angles)
    assert_array_equal(answer(pickle.loads(pickle.dumps(model)), new), expected(name))
    if name != "OptimalDesign":
        assert_close(np.concatenate([answer(model, row[None]) for row in new]), expected(name))
    for array, copy in zip(given, copies, strict=True):
        assert_array_equal(array, copy)


@every_estimator
def test_later_changes_to_the_callers_array_do_not_reach_the_model(name):
    fitted, angles, new = inputs(name)
    model = fit(build(name), fitted, angles)
    fitted[:] = 0
    assert_array_equal(answer(model, new), expected(name))


@pytest.mark.parametrize("name", [name for name in CLASSES if "n_jobs" in build(name).get_params()])
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_jobs_and_backends(name, backend):
    with parallel_config(backend):
        assert_array_equal(outcome(name, n_jobs=2), expected(name))
