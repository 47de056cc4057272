"""Soiled input gives the clean result or a message that names the cause, in every public call.

Estimators and functions are discovered, so a new one is covered as soon as it is exported.
"""

import inspect
import re
import tracemalloc
import warnings
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.ensemble import VotingClassifier

import skmanifoldtopo as smt
from skmanifoldtopo.complexes import SimplicialComplex

N_ROWS = 150
NEED_COORDINATES = {"LocalityPreservingProjection"}
GEODESIC_VOTE = smt.PluginClassifier(metric=smt.GeodesicMetric())


def parameters(name):
    return inspect.signature(getattr(smt, name)).parameters


def reads_rows(name):
    item = getattr(smt, name)
    if inspect.isclass(item):
        return issubclass(item, BaseEstimator) and name not in {"DelayEmbedding", "DistanceKernel"}
    return inspect.isfunction(item) and "X" in parameters(name)


def takes_metric(name):
    return "metric_params" in parameters(name)


CALLS = [name for name in smt.__all__ if reads_rows(name)]
CLASSIFIERS = [name for name in CALLS if "Classif" in name]
OPTIONS = {
    "CircularCoordinates": {"output": "cos_sin"},
    "NerveBetti": {"input_type": "table", "radius": [0.04, 0.2], "n_neighbors": 10},
    "PersistenceFeatures": {"input_type": "table", "features": "betti", "filtration": "rips"},
    "RandomProjectionTree": {"max_depth": 2, "rule": "pca"},
    "TopologicalClustering": {"betti": (1, 1)},
    "cluster_significance": {"clusterer": KMeans(2, n_init=1, random_state=0), "n_simulations": 19},
    "compare_to_baseline": {"estimator": GEODESIC_VOTE, "cv": 3},
    "compare_on_disagreements": {"estimator": GEODESIC_VOTE},
    "confidence_band": {"n_subsamples": 50},
    "held_out_feature_test": {"n_simulations": 99},
    "nerve": {"radius": 0.2, "max_dim": 2},
}
every_call = pytest.mark.parametrize("name", CALLS)
# A confidence band has to cover the farthest row, wild or not.
every_result = pytest.mark.parametrize("name", sorted(set(CALLS) - {"confidence_band"}))
every_metric = pytest.mark.parametrize("name", [name for name in CALLS if takes_metric(name)])
every_classifier = pytest.mark.parametrize("name", CLASSIFIERS)


def loop(n_rows, seed):
    """Return a noisy ellipse in 6 columns, in no order, and each row's angle."""
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * (rng.permutation(n_rows) + rng.random(n_rows)) / n_rows
    plane = np.linalg.qr(np.random.default_rng(5).normal(size=(6, 2)))[0].T
    rows = np.column_stack([1.3 * np.cos(angles), np.sin(angles)]) @ plane
    return rows + 0.02 * rng.normal(size=rows.shape), angles


(X, ANGLES), (NEW, NEW_ANGLES) = loop(N_ROWS, 0), loop(24, 1)
CLASSES = (ANGLES // 2.1).astype(int)
IS_LABELED = np.arange(N_ROWS) % 4 == 0
TABLE, NEW_TABLE = cdist(X, X), cdist(NEW, X)


def target(model, rows):
    if is_classifier(model):
        return np.where(IS_LABELED, CLASSES, np.nan)[rows]
    if isinstance(model, smt.TorusMap):
        return ANGLES[rows]
    return np.sin(ANGLES)[rows] if is_regressor(model) else None


def answer(name, fitted, new, rows=slice(None), **options):
    """Return what a call says of new rows, or of the whole; ``rows`` names each fitted one."""
    call, options = getattr(smt, name), {**OPTIONS.get(name, {}), **options}
    if not inspect.isclass(call):
        extras = {"y": CLASSES[rows], "labels": CLASSES[rows], "held_out": np.sin(ANGLES)[rows]}
        if name == "compare_on_disagreements":
            extras["y"] = np.where(IS_LABELED, CLASSES, np.nan)[rows]
        options |= {key: value for key, value in extras.items() if key in parameters(name)}
        return summary(call(X=fitted, **options))
    model = call(**options)
    model.fit(fitted, target(model, rows))
    if isinstance(model, smt.RandomProjectionTree):  # the scatter within cells
        cells = model.apply(new)
        return np.array([cdist(NEW, NEW)[cells[:, None] == cells].mean()])
    for method in ("predict_proba", "transform", "predict"):
        if hasattr(model, method):
            return summary(getattr(model, method)(new))
    if hasattr(model, "indices_"):  # how far the rows lie from the nearest chosen one
        return np.array([TABLE[np.arange(N_ROWS)[rows][model.indices_]].min(axis=0).mean()])
    return summary(getattr(model, "complex_", getattr(model, "embedding_", None))[:N_ROWS])


def summary(result):
    if isinstance(result, smt.Diagrams):
        return np.array([np.diff(result[1]).max(initial=0)])
    if isinstance(result, SimplicialComplex):
        return np.array([sum(result.betti_numbers()[1:2])])
    if isinstance(result, smt.Comparison):
        return np.array([result.scores.mean()])
    if isinstance(result, smt.TopologyReport):
        return np.array(result.betti)
    if hasattr(result, "judge"):
        return np.array([1 + result.rate])
    if hasattr(result, "pvalue"):
        return 1 + (np.ravel(result.pvalue) < 0.02)
    result = result.toarray() if sparse.issparse(result) else np.asarray(result)
    if result.dtype == object:
        return np.array([np.diff(item[0][:-1]).sum() for item in result.ravel()]).mean(
            keepdims=True
        )
    return np.atleast_1d(result)


@cache
def clean(name):
    return answer(name, X, NEW)


@cache
def clean_table(name):
    return answer(name, TABLE, NEW_TABLE, metric="precomputed")


def agree(found, wanted, tolerance):
    """Tell whether two answers are close, or set the new rows in the same arrangement."""
    found, wanted = found.astype(float), wanted.astype(float)
    if len(found) != len(wanted) or not np.isfinite(found).all():
        return False
    error = np.linalg.norm(found - wanted) if found.shape == wanted.shape else np.inf
    if error <= tolerance * np.linalg.norm(wanted):
        return True
    if len(found) != len(NEW):
        return False
    gaps = [pdist(side.reshape(len(NEW), -1)) for side in (found, wanted)]
    return all(np.ptp(side) > 0 for side in gaps) and np.corrcoef(*gaps)[0, 1] > 1 - tolerance


def assert_clean_or_told(call, wanted, cause, tolerance=0.2):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found, said = call(), []
        except ValueError as error:
            found, said = None, [str(error)]
    said += [str(warning.message) for warning in caught]
    if not (cause and any(re.search(cause, message) for message in said)):
        assert not said
        assert agree(found, wanted, tolerance), (found.ravel()[:6], wanted.ravel()[:6])


@every_call
def test_clean_input_gives_no_warning(name):
    assert np.isfinite(clean(name)).all()


@every_result
@pytest.mark.parametrize("value", [40, 2**31 - 1])
def test_a_wild_cell(name, value):
    soiled = X.copy()
    soiled[7, 2] = value
    assert_clean_or_told(lambda: answer(name, soiled, NEW), clean(name), "outlier")


@every_result
@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_sentinels_move_no_scale(name):
    soiled = X.copy()
    soiled[[7, 30, 61], 2] = -99999
    found = answer(name, soiled, NEW)
    assert agree(found, clean(name), 0.2), (found.ravel()[:6], clean(name).ravel()[:6])


@every_call
def test_copies_that_differ_by_rounding(name):
    rows = np.r_[:N_ROWS, np.repeat(np.arange(0, N_ROWS, 2), 3)]
    copies = X[rows] * (1 + 1e-7 * np.random.default_rng(0).normal(size=(len(rows), 6)))
    wanted = answer(name, X[rows], NEW, rows)
    assert_clean_or_told(lambda: answer(name, copies, NEW, rows), wanted, None, 0.1)


@every_call
def test_a_row_number_among_the_columns(name):
    table, new = (
        pd.DataFrame(np.c_[np.arange(len(rows)), rows], columns=["id", *"abcdef"])
        for rows in (X, NEW)
    )
    assert_clean_or_told(lambda: answer(name, table, new), clean(name), "looks like a row number")


@every_call
def test_a_table_without_its_flag(name):
    assert_clean_or_told(lambda: answer(name, TABLE, NEW_TABLE), clean(name), "precomputed")


@every_call
def test_masked_cells_are_missing_values(name):
    masked = np.ma.masked_array(X, np.eye(*X.shape, dtype=bool))
    with pytest.raises(ValueError, match="NaN"):
        answer(name, masked, NEW)


def rounding_noise(table):
    return table + 1e-9 * (np.random.default_rng(0).random(table.shape) - 1)


TABLES = {
    "three digits": (lambda table: table.round(3), None),
    "one digit": (lambda table: table.round(1), "rounded"),
    "float32": (np.float32, None),
    "tiny negatives": (rounding_noise, None),
    "condensed": (lambda table: squareform(table) if len(table) == N_ROWS else table, None),
    "zero for no edge": (lambda table: np.where(table < 0.7, table, 0), "no edge"),
    "inf for no edge": (lambda table: np.where(table < 2.2, table, np.inf), "with no inf"),
}


@pytest.mark.parametrize("name", sorted(set(filter(takes_metric, CALLS)) - NEED_COORDINATES))
@pytest.mark.parametrize("soil", TABLES)
def test_tables_of_distances(name, soil):
    change, cause = TABLES[soil]
    tables = change(TABLE), change(NEW_TABLE)
    assert_clean_or_told(
        lambda: answer(name, *tables, metric="precomputed"), clean_table(name), cause
    )


@every_metric
def test_nan_under_nan_euclidean(name):
    rng = np.random.default_rng(0)
    soiled = [np.where(rng.random(rows.shape) < 0.02, np.nan, rows) for rows in (X, NEW)]
    assert_clean_or_told(
        lambda: answer(name, *soiled, metric="nan_euclidean"),
        clean(name),
        "NaN.*(impute|coordinates)",
        0.3,
    )


NAMES = np.array(["ant", "bee", "cat"])[CLASSES]
LABELS = {
    "blank": np.where(IS_LABELED, NAMES, ""),
    "spaces": np.where(IS_LABELED, NAMES, " ").tolist(),
    "nan as text": np.where(IS_LABELED, CLASSES, np.nan).astype(str),
    "masked": np.ma.masked_array(CLASSES, ~IS_LABELED),
    "masked text": np.ma.masked_array(NAMES, ~IS_LABELED),
    "pandas Int64": pd.Series(CLASSES, dtype="Int64").where(IS_LABELED),
    "pandas category": pd.Series(CLASSES, dtype="category").where(IS_LABELED),
    "polars": pl.Series(np.where(IS_LABELED, CLASSES, None).tolist()),
}


@every_classifier
@pytest.mark.parametrize("form", LABELS)
def test_missing_labels(name, form):
    model = getattr(smt, name)().fit(X, LABELS[form])
    np.testing.assert_allclose(model.predict_proba(NEW), clean(name))
    is_text = isinstance(np.asarray(LABELS[form])[0], str)
    assert model.predict(NEW).dtype.kind in ("OU" if is_text else "i")
    assert model.score(X, LABELS[form]) > 0.85


@every_classifier
@pytest.mark.parametrize("unlabeled", [-1, "auto"])
def test_a_marker_that_a_wrapper_encodes_anew(name, unlabeled):
    voting = VotingClassifier([("only", getattr(smt, name)(unlabeled=unlabeled))])
    with pytest.warns(smt.SuspectDataWarning, match="encoded the marker anew"):
        voting.fit(X, np.where(IS_LABELED, CLASSES, -1))
    voting.fit(X, (ANGLES > 4) * 1 + (ANGLES > 5))  # a class that is really the largest


def peak_megabytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@every_call
def test_wide_sparse_rows_stay_sparse_or_within_the_limit(name):
    def widen(rows):
        return sparse.hstack([rows, sparse.csr_array((len(rows), 200_000))], format="csr")

    wanted = clean(name)

    def call():
        with smt.memory_limit(0.1):
            wide = widen(X), widen(NEW)
            assert_clean_or_told(lambda: answer(name, *wide), wanted, "memory limit")

    assert peak_megabytes(call) < 100  # a dense copy takes 229


def test_sparse_queries_and_a_large_column_stay_sparse(rng):
    words = sparse.random(500, 60_000, density=5e-4, format="csr", random_state=rng)
    vote = smt.PluginClassifier().fit(words[:10], np.arange(10) % 2)
    assert peak_megabytes(lambda: vote.predict(words)) < 40  # a dense copy takes 229
    dated = sparse.hstack([words, 1990 + np.arange(500)[:, None] // 50], format="csr")
    assert peak_megabytes(lambda: smt.GeodesicMetric().fit(dated)) < 40


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_a_sentinel_leaves_the_principal_axes_of_wide_rows_alone():
    digits, y = load_digits(return_X_y=True)
    few = np.where(np.arange(800) < 100, y[:800], np.nan)
    wanted = smt.ManifoldThenClassify().fit(digits[:800], few).predict(digits[800:])
    digits[300, 33] = -(2**31)
    found = smt.ManifoldThenClassify().fit(digits[:800], few).predict(digits[800:])
    assert np.mean(found == wanted) > 0.98


@every_classifier
def test_two_thousand_classes_keep_to_the_memory_limit(name, rng):
    rows, classes = rng.normal(size=(4000, 3)), np.arange(4000) % 2000

    def call():
        with smt.memory_limit(0.2), suppress(smt.MemoryLimitError):
            getattr(smt, name)().fit(rows, classes).predict(rows[:100])

    assert peak_megabytes(call) < 0.2 * 1024


def test_a_target_in_whole_numbers_is_no_set_of_classes():
    prices = np.round(1e5 * (2 + np.sin(ANGLES)))
    whole, real = (smt.GraphKernel().fit_transform(X, y) for y in (prices, prices + 0.5))
    np.testing.assert_allclose(whole, real, atol=1e-6)


def test_a_masked_target_is_not_read_through_its_mask():
    masked = np.ma.masked_array(np.where(IS_LABELED, np.sin(ANGLES), 999), ~IS_LABELED)
    assert smt.LapRLSRegressor().fit(X, masked).score(NEW, np.sin(NEW_ANGLES)) > 0.99
