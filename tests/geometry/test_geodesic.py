import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons, make_swiss_roll
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph, radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import DistanceKernel, GeodesicMetric, MemoryLimitError
from skmanifoldtopo.datasets import make_posterior_roll

METHODS = ["knn", "radius", "density", "posterior", "ambient"]


def polygon(n_vertices):
    angles = np.arange(n_vertices) * 2 * np.pi / n_vertices
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.fixture
def square(rng):
    X = rng.random((150, 2))
    return X, (X[:, 0] + 0.2 * rng.normal(size=150) > 0.5).astype(int), rng.random((20, 2))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("power", [1, 3])
def test_knn_equals_scipy(rng, metric, power):
    X, queries = rng.normal(size=(200, 4)), rng.normal(size=(30, 4))
    table = dijkstra(kneighbors_graph(X, 6, mode="distance", metric=metric).power(power), False)
    model = GeodesicMetric(n_neighbors=6, edge_power=power, metric=metric)
    assert_allclose(model.fit_transform(X), table, rtol=1e-9)
    raw = cdist(queries, X, metric)
    near = np.argsort(raw, axis=1)[:, :6]
    expected = (np.take_along_axis(raw, near, 1)[..., None] ** power + table[near]).min(axis=1)
    assert_allclose(model.transform(queries), expected, rtol=1e-9)
    model.set_params(metric="precomputed").fit(cdist(X, X, metric))
    assert_allclose(model.transform(raw), expected, rtol=1e-9)


def test_radius_joins_balls_that_meet(square):
    X = square[0]
    expected = dijkstra(radius_neighbors_graph(X, 0.1, mode="distance"), False)
    model = GeodesicMetric("radius", radius=0.05, disconnected="inf")
    assert_allclose(model.fit_transform(X), expected)


def test_local_scaling(square):
    X = square[0]
    graph = kneighbors_graph(X, 10, mode="distance")
    shrink = sparse.diags_array(np.asarray(graph.sum(axis=1) / 10).ravel() ** -0.5)
    expected = dijkstra((shrink @ graph @ shrink).power(8), False)
    assert_allclose(
        GeodesicMetric(local_scaling=True, edge_power=8).fit_transform(X * 1e60), expected
    )


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"n_neighbors": 2}, 3.140157),
        ({"n_neighbors": 2, "edge_power": 2}, 0.328686),
        ({"method": "density", "n_neighbors": 59, "bandwidth": 0.1, "density_power": 1}, 0.166426),
        ({"method": "density", "n_neighbors": 59, "bandwidth": 0.1}, 4.921),
    ],
)
def test_opposite_points_of_a_polygon(parameters, expected):
    assert GeodesicMetric(**parameters).fit_transform(polygon(60))[0, 30] == pytest.approx(
        expected, rel=1e-4
    )


@pytest.mark.parametrize(("power", "expected"), [(1, 0.309684), (-1, 21.164839)])
def test_density_integral_of_one_edge(power, expected):
    model = GeodesicMetric("density", bandwidth=0.5, density_power=power).fit(
        [[0, 0], [1, 0], [0, 2]]
    )
    assert model.graph_[model.vertices_[1], model.vertices_[2]] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("n_features", [2, 20])
def test_density_weights_equal_quadrature(rng, n_features):
    X = np.unique(rng.random((900, 2)) @ rng.normal(size=(2, n_features)), axis=0)
    model = GeodesicMetric("density", bandwidth=0.2 if n_features > 2 else 0.02).fit(X)
    height = (2 * np.pi * model.bandwidth_**2) ** (-n_features / 2)
    edges = model.graph_.tocoo()
    for a, b, weight in list(zip(edges.row, edges.col, edges.data, strict=True))[::1000]:
        path = np.linspace(X[a], X[b], 401)
        density = height * np.exp(-cdist(path, X, "sqeuclidean") / (2 * model.bandwidth_**2)).mean(
            1
        )
        expected = integrate.simpson(1 / density, dx=np.linalg.norm(X[a] - X[b]) / 400)
        assert weight == pytest.approx(expected, rel=1e-4)


def test_density_is_finite_in_many_dimensions_and_across_gaps(rng):
    X = rng.normal(size=(60, 784)) + 1000 * (np.arange(60)[:, None] < 30)
    model = GeodesicMetric("density")
    table = model.fit_transform(X)
    assert np.isfinite(table).all()
    assert (table + np.eye(60) > 0).all()
    assert np.isfinite(model.transform(X[:3] * 50)).all()


def test_posterior_is_the_difference_of_neighbours_mean_labels(square):
    X, y, _ = square
    voters = np.argsort(GeodesicMetric().fit_transform(X), axis=1)[:, 1:11]
    eta = y[voters].mean(axis=1)
    assert_allclose(
        GeodesicMetric("posterior").fit_transform(X, y), abs(eta[:, None] - eta), atol=1e-15
    )


@pytest.mark.parametrize("copies", [1, 3])
def test_posterior_hides_a_row_and_its_copies_from_itself(square, copies):
    X, y = np.tile(square[0], (copies, 1)), np.tile(square[1], copies)
    flipped = np.where((X[0] == X).all(axis=1), 1 - y, y)
    farthest = cdist(X[:1], X).argmax()
    before, after = (
        GeodesicMetric("posterior").fit(X, labels).transform(X[:1]) for labels in (y, flipped)
    )
    assert before[0, farthest] == after[0, farthest]


def test_posterior_with_unlabelled_rows(square):
    X, y, _ = square
    marked = np.where(np.arange(150) < 60, y, -1)
    with pytest.raises(ValueError, match="unlabeled=-1"):
        GeodesicMetric("posterior").fit(X, marked)
    expected = GeodesicMetric("posterior").fit_transform(X, np.where(marked < 0, np.nan, y))
    assert_array_equal(GeodesicMetric("posterior", unlabeled=-1).fit_transform(X, marked), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weights", [{}, {"local_scaling": True, "edge_power": 4}])
def test_every_view_of_the_distances_agrees(square, method, weights):
    X, y, queries = square
    X, y = np.vstack([X, X[:9]]), np.r_[y, y[:9]]
    model = GeodesicMetric(method, **weights)
    table = model.fit_transform(X, y)
    assert_array_equal(table, table.T)
    assert not table.diagonal().any()
    assert_array_equal(model.transform(X), table)
    batch = np.vstack([queries, X[:5]])
    full = model.transform(batch)
    assert_allclose(full[20:], table[:5])
    assert_allclose(model.transform(queries[:1]), full[:1])
    assert_allclose(model.pairwise(batch, to=[7, 3, 7]), full[:, [7, 3, 7]])
    for among in ([4, 9, 50], np.arange(100)):
        distances, indices = model.kneighbors(batch, 3, among=among)
        assert_allclose(distances, np.sort(full[:, among])[:, :3])
        assert_allclose(distances, np.take_along_axis(full, indices, 1))

    near = model.set_params(output="neighbors", n_nearest=4).fit(X, y).transform(batch)
    assert_allclose(near.data.reshape(25, 5), np.sort(full)[:, :5])
    cut = np.quantile(full, 0.2) * 1.0001
    within = model.set_params(output="radius", max_distance=cut).fit(X, y).transform(batch)
    assert within.nnz == (full <= cut).sum()
    assert_allclose(within.toarray(), full * (full <= cut))
    model.set_params(output="distance", n_landmarks=12)
    assert_allclose(model.fit_transform(X, y), table[:, model.landmarks_])
    assert_allclose(model.transform(batch), full[:, model.landmarks_])


@pytest.mark.parametrize("method", ["knn", "ambient"])
def test_sparse_output_without_duplicates(square, method):
    X, _, queries = square
    full = GeodesicMetric(method).fit(X).transform(queries)
    near = GeodesicMetric(method, output="neighbors").fit(X).transform(queries)
    assert_array_equal(near.indices.reshape(20, 11), np.argsort(full)[:, :11])
    counts = np.diff(GeodesicMetric(method, output="radius").fit_transform(X).indptr)
    assert np.mean(counts > 10) == pytest.approx(0.9, abs=0.01)


def test_twins():
    table = GeodesicMetric(n_neighbors=2).fit_transform([[0], [0], [1], [1]])
    assert_array_equal(table[0], [0, 0, 1, 1])
    assert not GeodesicMetric().fit_transform(np.ones((60, 3))).any()


@pytest.mark.parametrize("copies", [3, 8])
def test_copies_do_not_use_up_neighbours(copies):
    model = GeodesicMetric(n_neighbors=2)
    assert model.fit_transform(np.tile(polygon(12), (copies, 1)))[0, 6] == pytest.approx(3.105829)
    assert model.n_components_ == 1


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-170), (0, 1e170)])
@pytest.mark.parametrize("method", ["knn", "radius", "ambient"])
def test_offset_and_unit(arc, method, offset, unit):
    X = np.pad(arc, [(0, 0), (0, 18)])
    expected = GeodesicMetric(method).fit_transform(X)
    assert_allclose(
        GeodesicMetric(method).fit_transform(X * unit + offset) / unit, expected, atol=1e-4
    )


def test_large_float32(arc):
    table = GeodesicMetric().fit_transform(arc.astype(np.float32) * np.float32(1e20))
    assert_allclose(table / 1e20, GeodesicMetric().fit_transform(arc), atol=1e-5)


def test_ties_do_not_depend_on_row_order(rng):
    grid = np.indices((9, 9)).reshape(2, -1).T
    order = rng.permutation(81)
    table = GeodesicMetric().fit_transform(grid)
    assert_allclose(GeodesicMetric().fit_transform(0.1 * grid[order]), 0.1 * table[order][:, order])


def test_policies_for_a_split_graph(arc):
    X = np.vstack([arc, arc + 50])
    model = GeodesicMetric()
    table = model.fit_transform(X)
    assert model.n_components_ == 2
    assert table[:60, 60:].min() == pytest.approx(cdist(arc, arc + 50).min())
    assert_allclose(table[:60, :60], GeodesicMetric().fit_transform(arc))
    assert np.isinf(GeodesicMetric(disconnected="inf").fit_transform(X)[:60, 60:]).all()
    with pytest.raises(ValueError, match="2 components"):
        GeodesicMetric(disconnected="raise").fit(X)
    graph = kneighbors_graph(X, 10, mode="distance")
    with pytest.raises(ValueError, match="2 components"):
        GeodesicMetric(metric="precomputed").fit(graph)
    given = GeodesicMetric(metric="precomputed", disconnected="inf").fit_transform(graph)
    assert_allclose(given, dijkstra(graph, False))


def test_query_with_no_neighbour_in_reach(arc):
    def distances(policy):
        return GeodesicMetric("radius", disconnected=policy).fit(arc).transform([[9.0, 9.0]])

    assert distances("connect").min() == pytest.approx(cdist([[9, 9]], arc).min())
    assert np.isinf(distances("inf")).all()
    with pytest.raises(ValueError, match="no fitted row within"):
        distances("raise")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_tiny_samples(method, n_rows):
    model = GeodesicMetric(method).fit(np.eye(3)[:n_rows], np.arange(n_rows))
    assert np.isfinite(model.transform([[0.2, 0.3, 0.4], [1, 0, 0]])).all()


def test_a_table_too_large_is_refused_and_the_remedy_works(rng):
    X = rng.random((40_000, 2))
    with pytest.raises(MemoryLimitError, match="n_landmarks"):
        GeodesicMetric().fit_transform(X)
    assert GeodesicMetric(n_landmarks=3).fit_transform(X).shape == (40_000, 3)


@pytest.mark.parametrize(
    "parameters",
    [
        {"method": "nearest"},
        {"n_neighbors": 0},
        {"radius": -1},
        {"bandwidth": "scott"},
        {"edge_power": np.nan},
        {"edge_power": 900},
        {"n_landmarks": 0.5},
        {"metric": "cosine", "method": "density"},
        {"metric": "precomputed"},
        {"metric": "unheard"},
    ],
)
def test_bad_parameters_are_named(arc, parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        GeodesicMetric(**parameters).fit(arc)


@pytest.mark.parametrize(
    "steps",
    [
        (GeodesicMetric(), KNeighborsClassifier(metric="precomputed")),
        (GeodesicMetric(output="neighbors"), KNeighborsClassifier(metric="precomputed")),
        (GeodesicMetric(), DistanceKernel(), SVC(kernel="precomputed", C=10)),
        (GeodesicMetric(n_landmarks=20), DistanceKernel(), RidgeClassifier(0.1)),
        (GeodesicMetric(), DistanceKernel(), KernelPCA(5, kernel="precomputed"), SVC()),
    ],
)
def test_feeds_classifiers(steps):
    X, y = make_moons(300, noise=0.05, random_state=0)
    assert make_pipeline(*steps).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_feeds_dbscan_and_tsne():
    X, y = make_moons(200, noise=0.03, random_state=0)
    dbscan = DBSCAN(0.3, metric="precomputed")
    labels = make_pipeline(GeodesicMetric(output="radius", radius=0.3), dbscan).fit_predict(X)
    assert_array_equal(labels == labels[0], y == y[0])
    tsne = TSNE(metric="precomputed", init="random", perplexity=3, max_iter=250, random_state=0)
    assert make_pipeline(GeodesicMetric(output="neighbors", n_nearest=12), tsne).fit_transform(
        X
    ).shape == (200, 2)


def test_kernel_is_the_positive_part_of_the_gaussian():
    X, position = make_swiss_roll(400, random_state=0)
    table = GeodesicMetric().fit_transform(X)
    gaussian = np.exp(-2 * table**2 / np.mean(table**2))
    assert_allclose(DistanceKernel(gamma=2, psd=False).fit_transform(table * 1e170), gaussian)
    values, vectors = np.linalg.eigh(gaussian)
    assert values[0] < -0.01
    positive_part = (vectors * values.clip(0)) @ vectors.T
    assert_allclose(DistanceKernel(gamma=2).fit_transform(table), positive_part, atol=1e-10)
    assert_allclose(DistanceKernel(gamma=2).fit(table).transform(table), positive_part, atol=1e-10)
    ridge = make_pipeline(
        GeodesicMetric(), DistanceKernel(), KernelRidge(0.01, kernel="precomputed")
    )
    assert ridge.fit(X[:300], position[:300]).score(X[300:], position[300:]) > 0.9


def test_kernel_refuses_similarities():
    with pytest.raises(ValueError, match="zero diagonal"):
        DistanceKernel().fit(np.eye(4))


def test_automatic_bandwidth_follows_the_intrinsic_dimension(rng):
    X = rng.random((2000, 2)) @ np.linalg.qr(rng.normal(size=(9, 2)))[0].T
    reach = np.median(kneighbors_graph(X, 10, mode="distance").max(axis=1).toarray())
    assert GeodesicMetric("density").fit(X).bandwidth_ == pytest.approx(reach / 2**0.5, rel=0.03)


@pytest.mark.parametrize("method", ["knn", "ambient"])
def test_radius_neighbors_are_the_short_entries_of_the_table(rng, method):
    X, queries = rng.random((150, 2)), rng.random((9, 2))
    metric = GeodesicMetric(method, n_landmarks=5).fit(X)
    for given in None, queries:
        table = metric.pairwise(given, to=np.arange(150))
        found = metric.radius_neighbors(given, radius=0.3)
        assert found.nnz == np.sum(table <= 0.3)
        assert np.allclose(found.toarray(), table * (table <= 0.3))


def test_posterior_converges():
    X_test, _, posterior = make_posterior_roll(1000, random_state=100)
    errors = []
    for n_rows in (500, 8000):
        X, y, chances = make_posterior_roll(n_rows)
        metric = GeodesicMetric("posterior").fit(X, y)
        anchor = int(chances.argmax())  # where the posterior is 0.9
        errors.append(np.std(metric.pairwise(X_test, to=[anchor])[:, 0] - (0.9 - posterior)))
    assert errors[1] < min(0.07, 0.7 * errors[0])  # ten voters would stay near 0.11
