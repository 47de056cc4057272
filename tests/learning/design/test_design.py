import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.linalg import eigh
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics.pairwise import rbf_kernel

from skmanifoldtopo import GraphKernel, LapRLSRegressor, ManifoldThenClassify, OptimalDesign


def brute_force(features, precision, criterion, count, taken):
    def loss(row):
        chosen = features[[*picks, row]]
        covariance = np.linalg.inv(precision + chosen.T @ chosen)
        values = np.linalg.eigvalsh(covariance)
        variance = np.trace(features @ covariance @ features.T)
        return {"A": values.sum(), "D": np.log(values).sum(), "E": values[-1], "V": variance}[
            criterion
        ]

    picks = list(taken)
    for _ in range(count):
        picks.append(min(set(range(len(features))) - set(picks), key=loss))
    return picks[len(taken) :]


@pytest.mark.parametrize("criterion", "ADEV")
@pytest.mark.parametrize("graph_weight", [0, 0.2])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_picks_equal_brute_force(rng, criterion, graph_weight, kernel):
    if (criterion, kernel) == ("E", "rbf"):
        graph_weight += 0.1  # or the least eigenvalue is repeated, and every row ties
    X = 3 * rng.normal(size=(25, 3))
    features = X if kernel == "linear" else np.linalg.cholesky(rbf_kernel(X, gamma=0.1))
    fitted = LapRLSRegressor().fit(X, X[:, 0])
    penalty = laplacian(fitted.graph_.toarray()[np.ix_(fitted.vertices_, fitted.vertices_)])
    precision = 0.05 * np.eye(features.shape[1]) + graph_weight * features.T @ penalty @ features
    design = OptimalDesign(6, criterion=criterion, kernel=kernel, graph_weight=graph_weight)
    design.set_params(alpha=0.05, gamma=0.1, fit_intercept=False).fit(X, labeled=[4, 9])
    assert list(design.indices_) == brute_force(features, precision, criterion, 6, [4, 9])


@pytest.mark.parametrize("criterion", "ADV")
def test_on_few_rows_the_picks_equal_brute_force_on_the_whole_graph(rng, criterion):
    X = rng.normal(size=(40, 3))
    fitted = GraphKernel().fit(X)
    weights = fitted.graph_.toarray()[np.ix_(fitted.vertices_, fitted.vertices_)]
    values, modes = eigh(laplacian(weights), np.diag(weights.sum(axis=1)))
    features = modes[:, 1:] / (values[1:] + 0.02)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    design = OptimalDesign(6, criterion=criterion, kernel="graph").fit(X, labeled=[4, 9])
    assert list(design.indices_) == brute_force(features, 0.01 * np.eye(39), criterion, 6, [4, 9])


@pytest.mark.parametrize("criterion", "ADV")
def test_a_tiny_ridge_loses_no_pick_to_rounding(rng, criterion):
    X = rng.normal(size=(60, 4))
    design = OptimalDesign(15, criterion=criterion, kernel="linear", alpha=1e-9)
    picks = list(design.set_params(fit_intercept=False).fit(X).indices_)
    assert picks[4:] == brute_force(X, 1e-9 * np.eye(4), criterion, 11, picks[:4])


@pytest.mark.parametrize("criterion", "ADE")
def test_a_line_is_best_measured_at_its_ends(criterion):
    X = 1e9 + np.arange(21.0)[:, None]
    assert set(OptimalDesign(2, criterion=criterion).fit(X).indices_) == {0, 20}


def test_the_default_visits_every_cluster():
    X, y = make_blobs(400, centers=8, cluster_std=0.2, n_features=3, random_state=0)
    assert len(set(y[OptimalDesign(8).fit(X).indices_])) == 8


def test_fifty_chosen_digits_label_the_rest():
    X, y = load_digits(return_X_y=True)
    is_chosen = np.isin(np.arange(len(y)), OptimalDesign(50).fit(X).indices_)
    model = ManifoldThenClassify(unlabeled=-1).fit(X, np.where(is_chosen, y, -1))
    assert model.score(X[~is_chosen], y[~is_chosen]) >= 0.98


def test_it_continues_from_labelled_rows_however_they_are_given(rng):
    X = rng.normal(size=(100, 3))
    whole = OptimalDesign(10).fit(X).indices_
    mask = np.isin(np.arange(100), whole[:4])
    for labeled in (whole[:4], mask):
        assert_array_equal(OptimalDesign(6).fit(X, labeled=labeled).indices_, whole[4:])
    assert_array_equal(OptimalDesign(6).fit(X, np.where(mask, 1, np.nan)).indices_, whole[4:])
    assert_array_equal(OptimalDesign(10).fit(X, mask).indices_, whole)  # a boolean target
    with pytest.raises(ValueError, match="labeled=indices"):
        OptimalDesign(6).fit(X, whole[:4])
    assert_array_equal(OptimalDesign(10).fit(X, labeled=[]).indices_, whole)


@pytest.mark.parametrize("kernel", ["graph", "rbf", "linear"])
def test_picks_ignore_units_rotation_and_row_order(rng, kernel):
    X, order = rng.normal(size=(300, 3)), rng.permutation(300)
    moved = 1e-20 * (X[order] @ np.linalg.qr(rng.normal(size=(3, 3)))[0] + 50)
    design = OptimalDesign(kernel=kernel)
    assert_array_equal(order[design.fit(moved).indices_], design.fit(X).indices_)


def test_copies_are_taken_last(ring):
    picks = OptimalDesign(23).fit(np.repeat(ring, 3, axis=0)).indices_
    assert len(set(picks[:20] // 3)) == 20
    assert len(set(picks)) == 23
    assert len(set(OptimalDesign(3).fit(np.ones((5, 2))).indices_)) == 3


def test_bad_requests_are_named(ring):
    with pytest.raises(ValueError, match="Lower n_queries"):
        OptimalDesign(20).fit(ring, labeled=[0])
    with pytest.raises(ValueError, match="index or mask"):
        OptimalDesign().fit(ring, labeled=[20])
    with pytest.raises(ValueError, match="not boolean"):
        OptimalDesign().fit(ring, labeled=np.arange(20) % 2)
    with pytest.raises(ValueError, match="graph_weight"):
        OptimalDesign(graph_weight=1).fit(ring)
