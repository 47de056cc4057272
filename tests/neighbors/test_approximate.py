import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.manifold import Isomap
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline

from skmanifoldtopo import LaplacianEigenmaps
from skmanifoldtopo.graph import bridge_components
from skmanifoldtopo.neighbors import NeighborGraph, NeighborIndex, csr_from_neighbors

pytestmark = pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")


def curved(n_rows=4000, n_columns=50, dimension=12, seed=0):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(dimension, n_columns)) / dimension**0.5
    return np.tanh(np.random.default_rng(seed).normal(size=(n_rows, dimension)) @ mixing)


def true_recall(graph, queries, X, metric="euclidean"):
    """Check the stored distances on some rows, and return the share that belong there."""
    width = graph.indptr[1]
    rows = np.arange(0, len(queries), len(queries) // 200)
    table = cdist(queries[rows], X, metric)
    stored, columns = (part.reshape(-1, width)[rows] for part in (graph.data, graph.indices))
    assert_allclose(stored, np.take_along_axis(table, columns, 1), rtol=1e-4, atol=1e-12)
    assert np.diff(stored).min() >= 0 and np.diff(np.sort(columns)).min() > 0
    return np.mean(stored <= np.sort(table)[:, width - 1 : width] * (1 + 1e-4) + 1e-12)


def soiled(kind):
    X = curved(n_columns=300 if kind in ("wide", "float32", "off the axes") else 50)
    if kind == "float32":
        return (X + 100).astype(np.float32)
    if kind == "offset":
        return X * 1e-120 + 1e-112
    if kind == "wild cell":
        X[0, 0] = 1e30
    elif kind == "sentinel":
        X[::7, 3] = -999
    elif kind == "copies":
        X[:1500], X[2000:3000] = X[0], X[3000:]
    elif kind == "far apart":
        X[::3] += 1e9
    elif kind == "off the axes":
        X[:600:20] = np.random.default_rng(1).normal(size=(30, 300))
    return X


@pytest.mark.parametrize(
    "kind",
    ["clean", "wide", "float32", "offset", "wild cell", "sentinel", "copies", "off the axes"],
)
def test_recall_is_reached_and_reported(kind):
    X = soiled(kind)
    model = NeighborGraph(search="approximate")
    unit = 1e-120 if kind == "offset" else 1
    graph = model.fit_transform(X)
    recall = true_recall(graph / unit, X / unit, X / unit)
    assert model._index._search.found is not None
    assert recall >= 0.97 and model.recall_ == pytest.approx(recall, abs=0.015)
    queries = (X[1:601] + X[1:601] - X[601:1201] / 4 + X[1201:1801] / 4) / 2
    assert true_recall(model.transform(queries) / unit, queries / unit, X / unit) >= 0.96


def test_cosine():
    X = curved() * np.geomspace(1e-3, 1e3, 4000)[:, None]
    model = NeighborGraph(search="approximate", metric="cosine")
    assert true_recall(model.fit_transform(X), X, X, "cosine") >= 0.97
    queries = curved(400, seed=1)
    assert true_recall(model.transform(queries), queries, X, "cosine") >= 0.96


def test_rows_that_float32_cannot_tell_apart_are_searched_exactly():
    X, model = soiled("far apart"), NeighborGraph(search="approximate")
    assert true_recall(model.fit_transform(X), X, X) == model.recall_ == 1


def test_noise_is_refined_until_enough_is_found():
    X, model = (
        np.random.default_rng(0).normal(size=(6000, 100)),
        NeighborGraph(search="approximate"),
    )
    assert true_recall(model.fit_transform(X), X, X) >= 0.97


def test_results_depend_on_no_thread_batch_or_pickle():
    X, queries = curved(20_000, dimension=20), curved(300, dimension=20, seed=1)
    one, three = (NeighborGraph(search="approximate", n_jobs=n) for n in (1, 3))
    graph = one.fit_transform(X)
    assert_array_equal(graph.indices, three.fit_transform(X).indices)
    assert 0.97 <= one.recall_ < 1
    assert_array_equal(one.transform(X[:500]).indices, graph[:500].indices)
    stored = pickle.dumps(three)
    assert len(stored) < 1.25 * X.nbytes
    loaded = pickle.loads(stored)
    parts = [loaded.transform(part) for part in (queries[:1], queries[1:])]
    assert_array_equal(sparse.vstack(parts).indices, one.transform(queries).indices)
    assert loaded.recall_ == one.recall_


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_float32_gets_no_float64_copy(metric):
    X = curved(8000, 1000).astype(np.float32)
    model = NeighborGraph(search="approximate", metric=metric, n_jobs=1).fit(X)
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (2 + (metric == "cosine")) * X.nbytes


def test_components_of_an_approximate_graph_are_bridged():
    X, sides = curved(17_000), np.arange(17_000) % 2
    X[:, 0] += 10 * sides
    index = NeighborIndex(X, search="approximate")
    graph = csr_from_neighbors(*index.kneighbors(8), len(X))
    rows, columns, lengths, n_components = bridge_components(graph + graph.T, index)
    assert index.recall < 1 and n_components == 2 and sides[rows] != sides[columns]
    assert_allclose(lengths, np.linalg.norm(X[rows] - X[columns], axis=1))
    assert lengths < cdist(X[:600:2], X[1:600:2]).min() * 1.05


@pytest.mark.parametrize("n_neighbors", [1, 70, 299])
@pytest.mark.parametrize("n_distinct", [1, 3, 300])
def test_few_rows_and_long_lists(n_neighbors, n_distinct):
    X = curved(n_distinct, 200)[np.arange(300) % n_distinct]
    model = NeighborGraph(n_neighbors, search="approximate")
    assert true_recall(model.fit_transform(X), X, X) >= 0.97
    assert true_recall(model.transform(X + 0.1), X + 0.1, X) >= 0.96


def test_auto_is_exact_where_that_is_quick():
    assert not NeighborIndex(curved(20_000, 100), search="auto").is_approximate
    assert not NeighborIndex(curved(60_000, 20, dimension=2), search="auto").is_approximate
    assert NeighborIndex(curved(60_000, 20, dimension=20), search="auto").is_approximate
    with pytest.raises(ValueError, match="search must be one of"):
        NeighborGraph(search="fast").fit(curved(30))


def test_exact_search_of_float32_rows_with_a_wild_cell():
    X = curved(3000, 400).astype(np.float32)
    X[0, 0], X[1::50, 1] = 1e30, -999
    assert true_recall(NeighborGraph(search="exact").fit_transform(X), X, X) == 1


def test_graph_is_scikit_learns_and_feeds_estimators(capsys):
    X, queries = curved(300, dimension=3), curved(50, dimension=3, seed=1)
    ours, theirs = NeighborGraph(12, verbose=1), KNeighborsTransformer(n_neighbors=12)
    graph = ours.fit_transform(X)
    assert "Neighbours" in capsys.readouterr().err
    assert_array_equal(graph.indices, theirs.fit_transform(X).indices)
    assert_allclose(ours.transform(queries).data, theirs.transform(queries).data)
    for model in (LaplacianEigenmaps(n_neighbors=10), Isomap(n_neighbors=10, eigen_solver="dense")):
        expected = model.fit_transform(X)
        assert_allclose(model.set_params(metric="precomputed").fit_transform(graph), expected, 1e-4)
    assert len(DBSCAN(metric="precomputed").fit_predict(graph)) == len(X)
    pipeline = make_pipeline(NeighborGraph(), KNeighborsClassifier(metric="precomputed"))
    expected = KNeighborsClassifier().fit(X, X[:, 0] > 0).predict(queries)
    assert_array_equal(pipeline.fit(X, X[:, 0] > 0).predict(queries), expected)
