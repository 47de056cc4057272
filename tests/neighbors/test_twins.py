import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import GeodesicMetric, SuspectDataWarning
from skmanifoldtopo.neighbors import pairwise_distances, unique_rows

FORMS = {
    "dense": lambda X: (X, "euclidean"),
    "sparse": lambda X: (sparse.hstack([X, sparse.csr_array((len(X), 5000))], "csr"), "euclidean"),
    "table": lambda X: (cdist(X, X), "precomputed"),
    "squares": lambda X: (cdist(X, X) ** 2, "precomputed"),
    "graph": lambda X: (kneighbors_graph(X, 12, mode="distance"), "precomputed"),
}


@pytest.fixture
def plane(rng):
    return rng.random((300, 2)) @ rng.normal(size=(2, 8))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_copies", [10, 300])
def test_float32_copies_are_merged_and_nothing_else(plane, form, n_copies):
    first, inverse = unique_rows(*FORMS[form](np.r_[plane, plane[:n_copies].astype("float32")]))
    assert len(first) == 300
    np.testing.assert_array_equal(inverse[300:], inverse[:n_copies])


@pytest.mark.parametrize("offset", [100, 3000])
def test_copies_far_from_the_origin(plane, offset):
    assert len(unique_rows(np.r_[plane + offset, (plane + offset).astype("float32")])[0]) == 300


def test_rows_that_are_merely_close_stay_apart(plane, rng):
    clouds = [
        plane + 1e9,
        np.r_[plane, plane + 1e9],
        np.c_[plane, np.full(300, 2.0**31)],
        rng.random((20_000, 1)),
    ]
    for X in clouds:
        assert len(unique_rows(X)[0]) == len(X)


def test_zeros_of_a_rounded_table_do_not_chain():
    line = np.arange(100)[:, None] * 0.04
    with pytest.warns(SuspectDataWarning, match="rounded"):
        first, _ = unique_rows(cdist(line, line).round(1), "precomputed")
    assert first.tolist() == list(range(0, 100, 2))


@pytest.mark.parametrize("no_edge", [np.inf, 1e9])
def test_paths_go_round_missing_edges(ring, no_edge):
    table = cdist(ring, ring)
    table[table > 0.4] = no_edge
    found = GeodesicMetric(metric="precomputed").fit_transform(table)
    assert found.max() == pytest.approx(10 * table[0, 1])


def test_zeros_for_missing_edges_are_refused_in_queries_too(ring):
    table = np.where(cdist(ring, ring) < 0.7, cdist(ring, ring), 0)
    with pytest.raises(ValueError, match="no edge"):
        GeodesicMetric(metric="precomputed").fit(sparse.csr_array(table)).transform(table)


def test_nan_euclidean_is_that_of_scikit_learn_at_any_offset(plane, rng):
    plane[rng.random(plane.shape) < 0.05] = np.nan
    found = pairwise_distances(plane + 1e6, metric="nan_euclidean")
    np.testing.assert_allclose(found, nan_euclidean_distances(plane), atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_sparse_rows_beside_a_large_column(metric):
    words = sparse.random(60, 50_000, density=0.001, random_state=0)
    X = sparse.csr_array(sparse.hstack([words, 1e8 + np.arange(60)[:, None] % 3]))
    dense = X.toarray()
    np.testing.assert_allclose(pairwise_distances(X, metric=metric), cdist(dense, dense, metric))
