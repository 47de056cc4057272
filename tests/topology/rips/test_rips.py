"""The edge sweep, on each of its routes, against independent implementations."""

import gudhi
import numpy as np
import pytest
from gudhi.sklearn.rips_persistence import RipsPersistence
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from skmanifoldtopo import persistence
from skmanifoldtopo.topology._rips import _driver


@pytest.fixture(autouse=True)
def threads_on_small_input(monkeypatch):
    monkeypatch.setattr(_driver, "_LEAST_EDGES_PER_THREAD", (500, 500, 500))


def assert_same_bars(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        theirs = theirs[theirs[:, 1] > theirs[:, 0]]
        np.testing.assert_array_equal(ours[np.lexsort(ours.T)], theirs[np.lexsort(theirs.T)])


def from_simplex_tree(distances, max_dim, max_scale, field):
    complex_ = gudhi.RipsComplex(distance_matrix=distances, max_edge_length=max_scale)
    tree = complex_.create_simplex_tree(max_dim + 1)
    tree.compute_persistence(field, persistence_dim_max=tree.dimension() <= max_dim)
    return [tree.persistence_intervals_in_dimension(k).reshape(-1, 2) for k in range(max_dim + 1)]


def from_gudhi(distances, max_dim, field=2):
    kind = "distance coo_matrix" if sparse.issparse(distances) else "full distance matrix"
    engine = RipsPersistence(range(max_dim + 1), input_type=kind, homology_coeff_field=field)
    return engine.fit_transform([distances])[0]


def random_table(kind, n, rng):
    if kind == "gaussian":
        return squareform(pdist(rng.normal(size=(n, 6))))
    if kind == "duplicates":
        return squareform(pdist(rng.integers(0, 3, (n, 4))))
    if kind == "non-metric":
        return squareform(rng.random(n * (n - 1) // 2))
    if kind == "near ties":
        return squareform(
            rng.integers(1, 6, n * (n - 1) // 2) * (1 + 1e-15 * rng.normal(size=n * (n - 1) // 2))
        )
    return squareform(rng.integers(0, 7, n * (n - 1) // 2) * 1.0)


@pytest.mark.parametrize("kind", ["gaussian", "duplicates", "non-metric", "near ties", "ties"])
def test_every_route_equals_gudhi_on_random_tables(kind, rng):
    for trial in range(40):
        n, field = rng.integers(1, 24), (2, 3, 47, 46337)[trial % 4]
        distances = random_table(kind, n, rng)
        max_scale = np.quantile(distances, rng.random()) if trial % 3 == 0 else np.inf
        # gudhi takes seconds to set up a large field, and so few points have no such torsion.
        expected = from_simplex_tree(distances, 2, max_scale, min(field, 47))
        options = {"metric": "precomputed", "max_scale": max_scale, "field": field}
        for max_dim in range(3):
            for representatives in (False, True):
                found = persistence(
                    distances, max_dim=max_dim, representatives=representatives, **options
                )
                assert_same_bars(found, expected[: max_dim + 1])
        # Isolated vertices keep the graph sparse; their bars come last.
        i, j = np.tril_indices(n, -1)
        edges = sparse.csr_array((distances[i, j], (i, j)), shape=(3 * n, 3 * n))
        points, *others = persistence(edges, max_dim=2, **options)
        assert_same_bars([points[: -2 * n], *others], expected)


def late_loop(rng):
    """Clusters at the corners of a square: all is quiet for long before the last loop is born."""
    corners = np.repeat([[0, 0], [30, 0], [30, 30], [0, 30]], 200, axis=0)
    path = np.linspace([0, 0], [30, 0], 30), np.linspace([30, 0], [30, 30], 30)
    bridges = np.vstack([*path, np.linspace([30, 30], [0, 30], 30)])
    return squareform(pdist(np.vstack([corners + rng.normal(size=(800, 2)), bridges])))


def network(rng):
    graph = sparse.random_array((400, 400), density=0.005, rng=rng)
    return shortest_path(graph + sparse.eye_array(400, k=1), directed=False, unweighted=True)


@pytest.mark.parametrize(
    "make",
    [
        late_loop,
        network,
        lambda rng: squareform(pdist(rng.normal(size=(600, 12)))),
        lambda rng: squareform(pdist(rng.integers(0, 9, (600, 3)))),
        lambda rng: squareform(pdist(0.1 * np.indices((20, 20)).reshape(2, -1).T)),
    ],
)
def test_stopping_early_loses_no_loop(make, rng):
    distances = make(rng)
    expected = from_gudhi(distances, 1)
    for n_jobs in (1, 3):
        assert_same_bars(persistence(distances, metric="precomputed", n_jobs=n_jobs), expected)


@pytest.mark.parametrize(("kind", "n", "field"), [("gaussian", 270, 2), ("non-metric", 40, 5)])
def test_voids_of_tables_that_outgrow_the_first_buffers(kind, n, field, rng):
    distances = random_table(kind, n, rng)
    options = {"metric": "precomputed", "max_dim": 2, "field": field}
    expected = from_gudhi(distances, 2, field)
    assert_same_bars(persistence(distances, **options), expected)
    serial, threaded = (
        persistence(distances, representatives=True, n_jobs=k, **options) for k in (1, 3)
    )
    assert_same_bars(threaded, expected)
    assert np.array_equal(serial.cycle(2).simplices, threaded.cycle(2).simplices)


def test_far_more_classes_than_edges():
    """The join of k sets of 20 vertices has 19**k classes of degree k - 1."""
    for n_groups in (2, 3):
        group = np.repeat(np.arange(n_groups), 20)
        distances = (1.0 + (group[:, None] == group)) - 2 * np.eye(len(group))
        diagrams = persistence(distances, metric="precomputed", max_dim=2)
        assert diagrams.betti_numbers(1.5)[n_groups - 1] == 19**n_groups
        assert diagrams.betti_numbers(2) == (1, 0, 0)


def test_blocks_of_a_large_sparse_graph_miss_nothing(rng):
    distances = squareform(pdist(rng.random((1500, 3))))
    edges = np.triu(distances * (distances < 0.15))
    edges[0, 1::2] = 0.14  # a hub, whose neighbours alone fill a block
    edges = sparse.coo_matrix(edges)
    found = persistence(edges, metric="precomputed", max_dim=2, field=3)
    assert_same_bars(found, from_gudhi(edges, 2, 3))


@pytest.mark.parametrize("max_scale", [np.inf, 0.6])
def test_degrees_above_two(max_scale, rng):
    distances = random_table("non-metric", 18, rng)
    found = persistence(distances, metric="precomputed", max_dim=4, max_scale=max_scale)
    assert_same_bars(found, from_simplex_tree(distances, 4, max_scale, 2))
    cross = np.vstack([np.eye(4), -np.eye(4)])
    assert persistence(cross, max_dim=5).betti_numbers(1.5) == (1, 0, 0, 1, 0, 0)
