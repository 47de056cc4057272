import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ortho_group, spearmanr
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, make_swiss_roll
from sklearn.linear_model import LinearRegression
from sklearn.manifold import Isomap, LocallyLinearEmbedding, SpectralEmbedding
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from skmanifoldtopo import (
    GeodesicIsomap,
    GeodesicMetric,
    LaplacianEigenmaps,
    LocalityPreservingProjection,
    LocallyLinearMap,
)
from skmanifoldtopo._utils import memory_limit

NONLINEAR = [GeodesicIsomap, LocallyLinearMap, LaplacianEigenmaps]
ALL = [*NONLINEAR, LocalityPreservingProjection]
ROLL, POSITION = make_swiss_roll(900, random_state=0)


def polygon(n_corners):
    angles = np.arange(n_corners) * 2 * np.pi / n_corners
    return np.column_stack([np.cos(angles), np.sin(angles)])


def order_kept(values, truth=None):
    return abs(spearmanr(values, np.arange(len(values)) if truth is None else truth).statistic)


def assert_equal_up_to_signs(ours, theirs, tolerance=1e-6):
    signs = np.sign((ours * theirs).sum(axis=0))
    np.testing.assert_allclose(ours * signs, theirs, atol=tolerance * np.abs(theirs).max())


@pytest.fixture(params=["small", "roll", "solid"])
def sample(request, rng):
    """Inputs for the dense solver, the factorisation and the polynomial filter."""
    if request.param == "solid":
        return rng.random((900, 12)) * np.linspace(2, 1, 12)
    return ROLL[: 120 if request.param == "small" else None]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (GeodesicIsomap(3), Isomap(n_components=3, n_neighbors=10)),
        (
            LocallyLinearMap(3),
            LocallyLinearEmbedding(n_components=3, n_neighbors=10, random_state=0),
        ),
    ],
)
def test_agrees_with_scikit_learn_on_fitted_and_new_rows(sample, ours, theirs):
    old, new = sample[20:], sample[:20]
    assert_equal_up_to_signs(
        np.vstack([ours.fit_transform(old), ours.transform(new)]),
        np.vstack([theirs.fit_transform(old), theirs.transform(new)]),
        1e-4,
    )


def test_eigenmaps_agree_with_scikit_learn(sample):
    theirs = SpectralEmbedding(3, n_neighbors=11, random_state=0)  # it counts the row itself
    assert_equal_up_to_signs(
        LaplacianEigenmaps(3).fit_transform(sample), theirs.fit_transform(sample)
    )


@pytest.mark.parametrize(
    "model",
    [
        GeodesicIsomap(),
        GeodesicIsomap(n_landmarks=30),
        GeodesicIsomap(geodesic=GeodesicMetric("radius", radius=1.8, output="neighbors")),
        LocallyLinearMap(),
        LaplacianEigenmaps(),
        LaplacianEigenmaps(weights="heat"),
    ],
)
def test_unrolls_fitted_and_new_rows(model):
    fitted = model.fit_transform(ROLL[:800])
    assert order_kept(fitted[:, 0], POSITION[:800]) > 0.99
    assert order_kept(model.transform(ROLL[800:])[:, 0], POSITION[800:]) > 0.99
    np.testing.assert_allclose(model.transform(ROLL[:800]), fitted, atol=1e-9)


@pytest.mark.parametrize("kind", ALL)
def test_signs_and_shape_survive_any_frame_order_and_container(kind):
    X = ROLL[:300]
    expected = kind().fit_transform(X)
    turned = np.pad(X, [(0, 0), (0, 17)]) @ ortho_group.rvs(20, random_state=0)
    for found in (
        kind().fit_transform(turned[::-1] + 1e6)[::-1],
        kind().fit_transform(X * 1e-170),
        kind().fit_transform(X * 1e170),
        kind().fit_transform(sparse.csr_array(X)),
        kind(n_jobs=2).fit_transform(np.vstack([X, X]))[:300],
    ):
        np.testing.assert_allclose(
            found / np.abs(found).max(), expected / np.abs(expected).max(), atol=1e-5
        )


@pytest.mark.parametrize("kind", ALL)
def test_wide_sparse_rows_match_dense_ones(kind):
    X = ROLL[:300]
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((300, 40_000))], format="csr")
    model, expected = kind().fit(wide[:280]), kind().fit(X[:280]).transform(X)
    np.testing.assert_allclose(model.transform(wide), expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("kind", ALL)
def test_automatic_number_of_components(kind, arc):
    assert kind("auto").fit_transform(ROLL).shape == (900, 2)
    assert kind("auto").fit(arc).n_components_ == 1


@pytest.mark.parametrize("kind", NONLINEAR)
def test_order_along_a_far_or_huge_arc(kind, arc):
    for X in (np.pad(arc, [(0, 0), (0, 18)]) + 1e9, (arc * 1e20).astype(np.float32)):
        assert order_kept(kind(1).fit_transform(X)[:, 0]) > 0.99


@pytest.mark.parametrize("kind", [LocallyLinearMap, LaplacianEigenmaps])
def test_each_component_keeps_its_shape_and_its_new_rows(kind, arc):
    X = np.vstack([arc[:50] + 100, arc])
    model = kind().fit(X)
    small, large = model.embedding_[:50, 0], model.embedding_[50:, 0]
    assert model.n_connected_components_ == 2
    assert model.component_labels_.tolist() == [1] * 50 + [0] * 60
    assert min(order_kept(small), order_kept(large)) > 0.99
    assert large.max() < small.min()
    np.testing.assert_allclose(model.transform(X + 1e-3), model.embedding_, atol=0.02)


@pytest.mark.parametrize("kind", NONLINEAR)
def test_a_clusterer_finds_the_components_and_the_groups_within_them(kind):
    X, y = load_iris(return_X_y=True)
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(kind().fit_transform(X))
    assert adjusted_rand_score(y, labels) > 0.7


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
@pytest.mark.parametrize("value", [-999, 2**31 - 1])
@pytest.mark.parametrize(
    "model",
    [
        LaplacianEigenmaps(),
        LocallyLinearMap(1),  # its next two modes all but tie on this roll
        LocalityPreservingProjection(),
        GeodesicIsomap(),
        GeodesicIsomap(n_landmarks=100),
        LaplacianEigenmaps(weights="heat"),
    ],
)
def test_a_wild_cell_sets_no_axis(model, value):
    X = ROLL.copy()
    X[0, 1] = value
    assert_equal_up_to_signs(model.fit_transform(X)[1:], model.fit_transform(ROLL[1:]), 0.05)


@pytest.mark.parametrize("kind", ALL)
def test_progress_is_shown_only_on_request(kind, capsys):
    kind().fit(ROLL)
    assert not capsys.readouterr().err
    kind(verbose=1).fit(ROLL)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("kind", NONLINEAR)
def test_many_tight_clusters(kind, rng):
    X = np.repeat(rng.random((150, 3)), 6, axis=0) + 1e-4 * rng.normal(size=(900, 3))
    embedding = kind(n_neighbors=5).fit_transform(X)
    assert np.isfinite(embedding).all()
    assert len(np.unique(embedding.round(9), axis=0)) > 150


def test_rows_that_choose_only_each_other_do_not_take_up_a_coordinate(rng):
    plane = rng.random((400, 2))
    clumps = np.repeat(rng.random((4, 2)), 12, axis=0) + 1e-3 * rng.normal(size=(48, 2))
    X = np.vstack([plane, clumps])

    def linearity(model):
        embedding = model.fit_transform(X)
        return LinearRegression().fit(embedding, X).score(embedding, X)

    assert linearity(LocallyLinearMap()) > 0.9
    assert linearity(LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense")) < 0.9


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("n_corners", [40, 400])
def test_a_polygon_with_copies_stays_a_circle(kind, n_corners):
    embedding = kind().fit_transform(np.repeat(polygon(n_corners), 8, axis=0))
    radii = np.linalg.norm(embedding, axis=1)
    np.testing.assert_allclose(radii, radii.mean(), rtol=1e-3)


@pytest.mark.parametrize("kind", ALL)
def test_tiny_samples(kind, arc):
    with pytest.raises(ValueError, match="1 sample"):
        kind().fit(arc[:1])
    with pytest.raises(ValueError, match="at least 3 rows"):
        kind().fit(arc[:2])
    assert np.isfinite(kind().fit(arc[:3]).transform(arc)).all()
    assert np.isfinite(kind().fit(arc[[0, 0, 0, 9]]).transform(arc)).all()


@pytest.mark.parametrize("kind", ALL[1:])
def test_equal_rows_are_refused(kind):
    with pytest.raises(ValueError, match="rows are equal"):
        kind().fit(np.ones((60, 3)))


@pytest.mark.parametrize("kind", [GeodesicIsomap, LaplacianEigenmaps])
def test_precomputed_distances(kind):
    old, new = ROLL[:300], ROLL[300:320]
    expected = kind().fit(old)
    model = kind(metric="precomputed").fit(cdist(old, old))
    np.testing.assert_allclose(model.transform(cdist(new, old)), expected.transform(new), atol=1e-7)
    edges = kneighbors_graph(old, 10, mode="distance")
    np.testing.assert_allclose(model.fit_transform(edges), expected.embedding_, atol=1e-7)


def test_isomap_zeroes_axes_without_room():
    assert not GeodesicIsomap().fit_transform(np.ones((200, 3))).any()
    embedding = GeodesicIsomap(10, n_neighbors=2).fit_transform(polygon(12))
    assert embedding.any(axis=0).tolist() == [True] * 6 + [False] * 4


def test_isomap_residual_variance_is_one_minus_r_squared():
    X = ROLL[:150]
    model = GeodesicIsomap(3).fit(X)
    geodesic = model.geodesic_.transform(X)[np.triu_indices(150, 1)]
    correlations = [np.corrcoef(geodesic, pdist(model.embedding_[:, :d]))[0, 1] for d in (1, 2, 3)]
    np.testing.assert_allclose(model.residual_variance_, 1 - np.square(correlations))
    np.testing.assert_allclose(model.explained_variance_, model.embedding_.var(axis=0))


def test_isomap_landmarks_are_exact_on_flat_data_and_chosen_by_size(rng):
    X = rng.random((6000, 2)) * [3, 1]
    model = GeodesicIsomap(geodesic=GeodesicMetric("ambient")).fit(X)
    assert len(model.landmarks_) == 500
    np.testing.assert_allclose(pdist(model.embedding_[:99]), pdist(X[:99]), atol=1e-9)
    with memory_limit(0.1), pytest.raises(ValueError, match="n_landmarks"):
        GeodesicIsomap(n_landmarks=None).fit(X)


def test_isomap_refuses_infinite_distances(arc):
    with pytest.raises(ValueError, match="2 components"):
        GeodesicIsomap(geodesic=GeodesicMetric(disconnected="inf")).fit(np.vstack([arc, arc + 9]))


def test_projection_worked_example():
    model = LocalityPreservingProjection(n_neighbors=1).fit(
        [[0, 0], [1, 0], [2, 1], [3, 3], [5, 4]]
    )
    np.testing.assert_allclose(model.eigenvalues_, [0.327301, 1.648890], atol=1e-6)
    np.testing.assert_allclose(np.abs(model.components_[0]), [0.051073, 0.188347], atol=1e-6)


def test_projection_solves_the_generalised_eigenproblem(rng):
    X = rng.normal(size=(200, 8))
    graph = kneighbors_graph(X, 10).toarray()
    graph = np.maximum(graph, graph.T)
    degrees = np.diag(graph.sum(axis=1))
    centred = X - np.average(X, axis=0, weights=degrees.diagonal())
    _, axes = linalg.eigh(centred.T @ (degrees - graph) @ centred, centred.T @ degrees @ centred)
    assert_equal_up_to_signs(
        LocalityPreservingProjection(3).fit_transform(X), centred @ axes[:, :3]
    )


def test_projection_generalises_with_more_columns_than_rows(rng):
    X, y = load_digits(return_X_y=True)
    X = X[:500] @ rng.normal(size=(64, 600)) + 20 * rng.normal(size=(500, 600))

    def accuracy(labels=None, **options):
        model = LocalityPreservingProjection(9, class_aware=labels is not None, **options)
        mapped = model.fit(X[:200], labels).transform(X)
        return KNeighborsClassifier(3).fit(mapped[:200], y[:200]).score(mapped[200:], y[200:500])

    assert accuracy(y[:200]) > accuracy() > 0.7
    assert accuracy(np.where(np.arange(200) < 100, y[:200], np.nan)) > 0.7


def test_class_aware_projection_finds_the_axis_that_separates(rng):
    y = np.array(["a", "b"])[np.arange(200) % 2]
    X = np.column_stack([10 * rng.normal(size=(200, 5)), (y == "a") + 0.05 * rng.normal(size=200)])
    direction = LocalityPreservingProjection(1, class_aware=True).fit(X, y).components_[0]
    assert abs(direction[5]) > 0.99 * np.linalg.norm(direction)


@pytest.mark.parametrize("kind", NONLINEAR)
def test_subnormal_values_are_embedded_like_any_others(kind):
    tiny, usual = (kind().fit_transform(unit * ROLL[:300]) for unit in (1e-310, 1))
    assert np.allclose(tiny / abs(tiny).max(), usual / abs(usual).max(), atol=1e-5)


@pytest.mark.parametrize("unit", [1e-310, 1e306])
def test_directions_beyond_float64_are_refused(unit):
    with pytest.raises(ValueError, match="Rescale X"):
        LocalityPreservingProjection().fit(unit * ROLL)


def test_isomap_reads_its_input_under_the_metric_of_the_given_geodesics(arc):
    table = cdist(arc, arc)
    table[table > np.sort(table)[:, 4].max()] = np.inf
    found = GeodesicIsomap(1, geodesic=GeodesicMetric(metric="precomputed")).fit(table)
    expected = GeodesicIsomap(1, metric="precomputed").fit_transform(table)
    assert order_kept(expected[:, 0]) > 0.99
    np.testing.assert_allclose(found.transform(table), expected, atol=1e-9)
