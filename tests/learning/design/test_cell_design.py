import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs

from skmanifoldtopo import GraphKernel, OptimalDesign
from skmanifoldtopo.learning._design._cells import find_cells


def test_cells_are_connected_and_of_like_size(rng):
    graph = GraphKernel().fit(rng.random((1000, 2))).graph_
    cells = find_cells(graph, 50)
    sizes = np.bincount(cells)
    assert len(sizes) == 50
    assert 10 <= sizes.min() <= sizes.max() <= 50
    for cell in range(50):
        assert connected_components(graph[cells == cell][:, cells == cell])[0] == 1


def test_surplus_components_share_the_last_cell():
    graph = sparse.csr_array(linalg.block_diag(*(1 - np.eye(size) for size in (2, 5, 3, 4))))
    assert_array_equal(find_cells(graph, 3), np.repeat([2, 0, 2, 1], [2, 5, 3, 4]))


@pytest.mark.parametrize("n_first", [5, 32, 50, 130])
def test_a_design_is_the_start_of_every_longer_one(rng, n_first):
    X = rng.normal(size=(4500, 3))
    whole = OptimalDesign(135).fit(X, labeled=[7]).indices_
    first = OptimalDesign(n_first).fit(X, labeled=[7]).indices_
    rest = OptimalDesign(135 - n_first).fit(X, labeled=[7, *first]).indices_
    assert_array_equal([*first, *rest], whole)


def test_sampled_rows_ignore_units_rotation_and_row_order(rng):
    X, order = rng.normal(size=(5000, 4)), rng.permutation(5000)
    moved = 1e100 * (X[order] @ np.linalg.qr(rng.normal(size=(4, 4)))[0] + 50)
    design = OptimalDesign(40)
    assert_array_equal(order[design.fit(moved).indices_], design.fit(X).indices_)


def test_a_grid_is_covered_evenly():
    X = np.indices((128, 64)).reshape(2, -1).T.astype(float)
    picks = OptimalDesign(16).fit(X).indices_
    assert KDTree(X[picks]).query(X)[0].max() < 30
    assert_array_equal(OptimalDesign(16).fit(0.37 * X + 5).indices_, picks)


def test_labels_outside_the_sample_count():
    X, y = make_blobs(8000, centers=30 * np.eye(6), random_state=0)
    known = [np.flatnonzero(y == label)[0] for label in range(4)]
    assert set(y[OptimalDesign(2).fit(X, labeled=known).indices_]) == {4, 5}


def test_small_clusters_are_found_as_the_labels_grow():
    sizes = np.geomspace(20, 1000, 30).astype(int)
    X, y = make_blobs(sizes, centers=30 * np.eye(30), random_state=0)
    assert len(set(y[OptimalDesign(200).fit(X).indices_])) == 30


@pytest.mark.parametrize("criterion", "ADEV")
@pytest.mark.parametrize("options", [{"n_components": 1}, {"n_components": 5}, {"n_neighbors": 1}])
def test_every_row_can_be_picked_however_few_the_cells(rng, criterion, options):
    design = OptimalDesign(60, criterion=criterion, kernel="graph", **options)
    assert sorted(design.fit(rng.normal(size=(60, 2))).indices_) == list(range(60))


def test_picks_in_one_cell_keep_apart(rng):
    X = rng.random((600, 2))
    picks = X[OptimalDesign(30, n_components=3).fit(X).indices_]
    assert KDTree(picks).query(picks, 2)[0][:, 1].min() > 0.05
