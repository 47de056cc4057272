import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons, make_swiss_roll
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline

from skmanifoldtopo import GraphKernel, MemoryLimitError, memory_limit


def test_graph_part_is_the_centred_squared_inverse_laplacian(rng):
    X = rng.normal(size=(40, 5))
    model = GraphKernel(ambient_weight=0)
    table = model.fit_transform(X)
    weights = model.graph_.toarray()[np.ix_(model.vertices_, model.vertices_)]
    roots = np.sqrt(weights.sum(axis=1))
    values, vectors = np.linalg.eigh(np.eye(40) - weights / np.outer(roots, roots))
    features = vectors[:, 1:] / (values[1:] + 2e-3) / roots[:, None]
    expected = features @ features.T
    assert_allclose(table / table[0, 0], expected / expected[0, 0], atol=1e-9)


def test_ambient_part_is_a_self_scaling_rbf_kernel(rng):
    X = rng.normal(size=(40, 5))
    raw, graph, mixed = (GraphKernel(ambient_weight=w).fit_transform(X) for w in (1, 0, 0.25))
    assert_allclose(raw, rbf_kernel(X, gamma=2 / cdist(X, X, "sqeuclidean").mean()))
    assert_allclose(mixed, 0.25 * raw + 0.75 * graph, atol=1e-12)
    assert_array_equal(mixed, mixed.T)
    assert np.linalg.eigvalsh(mixed)[0] > 0


@pytest.mark.parametrize("n_columns", [3, 60])
def test_every_route_gives_the_same_values(rng, n_columns):
    X, queries = rng.normal(size=(80, n_columns)), rng.normal(size=(7, n_columns))
    model = GraphKernel(ambient_weight=0.3)
    table = model.fit_transform(X)
    assert_allclose(model.transform(X[5:9]), table[5:9], atol=1e-10)
    assert_allclose(model.pairwise(to=[3, 1]), table[:, [3, 1]], atol=1e-10)
    assert_allclose(
        model.pairwise(queries, [3, 1]), model.transform(queries)[:, [3, 1]], atol=1e-10
    )
    assert_allclose(model.transform(queries[:1]), model.transform(queries)[:1], atol=1e-10)


def test_precomputed_and_sparse_input_equal_coordinates(rng):
    X, queries = rng.normal(size=(60, 3)), rng.normal(size=(5, 3))
    y = np.where(np.arange(60) < 20, X[:, 0] > 0, np.nan)
    expected = GraphKernel(ambient_weight=0.5).fit(X, y).transform(queries)
    model = GraphKernel(ambient_weight=0.5, metric="precomputed").fit(cdist(X, X), y)
    assert_allclose(model.transform(cdist(queries, X)), expected, atol=1e-9)
    model = GraphKernel(ambient_weight=0.5).fit(sparse.csr_array(X), y)
    assert_allclose(model.transform(sparse.csr_array(queries)), expected, atol=1e-9)


def test_the_labels_decide_the_ambient_weight(rng):
    X, y = make_moons(400, noise=0.05, random_state=0)
    assert GraphKernel().fit(X, np.where(np.arange(400) < 20, y, np.nan)).ambient_weight_ < 0.5
    assert GraphKernel().fit(X).ambient_weight_ == 0
    cloud = rng.normal(size=(400, 100))
    y = np.where(np.arange(400) < 100, cloud[:, :50].sum(axis=1) > 0, np.nan)
    assert GraphKernel().fit(cloud, y).ambient_weight_ == 1


def test_real_targets_feed_a_regressor():
    X, position = make_swiss_roll(500, random_state=0)
    position -= position.mean()
    model = make_pipeline(GraphKernel(), KernelRidge(alpha=0.01, kernel="precomputed"))
    assert model.fit(X[:400], position[:400]).score(X[400:], position[400:]) > 0.95


def test_a_large_table_is_refused_before_the_work(rng):
    with memory_limit(1e-3), pytest.raises(MemoryLimitError, match="pairwise"):
        GraphKernel().fit_transform(rng.random((500, 2)))


@pytest.mark.parametrize(
    "setting", [{"ambient_weight": 1.5}, {"n_neighbors": 0}, {"n_principal_axes": "all"}]
)
def test_bad_settings_are_named(arc, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        GraphKernel(**setting).fit(arc)


def test_every_mark_of_an_unknown_value_means_the_same():
    X, position = make_swiss_roll(200, random_state=0)
    marked = np.where(np.arange(200) < 30, position + 0.3 * X[:, 1], -1)
    expected = GraphKernel().fit(X, np.where(marked < 0, np.nan, marked)).ambient_weight_
    assert 0 < expected < 1
    assert GraphKernel(unlabeled=-1).fit(X, marked).ambient_weight_ == expected
    assert GraphKernel().fit(X, np.ma.masked_equal(marked, -1)).ambient_weight_ == expected
    assert GraphKernel().fit(X, marked).ambient_weight_ != expected
