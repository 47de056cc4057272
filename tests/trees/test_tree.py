import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from scipy.stats import special_ortho_group
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from skmanifoldtopo import RandomProjectionTree
from skmanifoldtopo._utils import MemoryLimitError
from skmanifoldtopo.trees._reservoir import Reservoir

RULES = ["rp", "rp_single", "pca", "kd", "kd_random"]


def sheet(n, n_features, rng):
    return np.sin(rng.random((n, 2)) @ rng.normal(scale=2, size=(2, n_features)))


def cell_error(X, cells):
    return sum(X[cells == c].var(axis=0).sum() * np.mean(cells == c) for c in np.unique(cells))


def stream(X, chunk, **options):
    tree = RandomProjectionTree(**options)
    for start in range(0, len(X), chunk):
        tree.partial_fit(X[start : start + chunk])
    return tree


@pytest.mark.parametrize("rule", RULES)
def test_outputs_describe_one_partition(rng, rule):
    X, new = np.split(sheet(700, 40, rng), [500])
    tree = RandomProjectionTree(rule=rule, max_depth=5, min_samples_leaf=9).fit(X)
    cells = tree.apply(X)
    np.testing.assert_array_equal(np.bincount(cells), tree.cell_sizes_)
    assert tree.cell_sizes_.min() >= 9
    means = [X[cells == cell].mean(axis=0) for cell in range(tree.n_cells_)]
    np.testing.assert_allclose(tree.cell_centers_, means, atol=1e-12)
    np.testing.assert_array_equal(tree.transform(X).toarray(), np.eye(tree.n_cells_)[cells])
    np.testing.assert_array_equal(tree.quantize(X[:1]), tree.cell_centers_[cells[:1]])
    for depth in range(6):
        shallow = RandomProjectionTree(rule=rule, max_depth=depth, min_samples_leaf=9).fit(X)
        assert tree.quantization_errors_[depth] == pytest.approx(cell_error(X, shallow.apply(X)))
        quantized = tree.quantize(new, depth=depth)
        np.testing.assert_allclose(quantized, shallow.quantize(new), atol=1e-12)
        error = ((new - quantized) ** 2).sum(axis=1).mean()
        assert tree.quantization_error(new)[depth] == pytest.approx(error)
    assert tree.score(new) == pytest.approx(-error)


def test_projection_split_is_the_best_cut(rng):
    X = rng.random((80, 1)) ** 2
    best = min(cell_error(X, X[:, 0] > value) for value in X[:, 0])
    assert RandomProjectionTree(max_depth=1).fit(X).quantization_errors_[1] == pytest.approx(best)


def test_median_rules(rng):
    X = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))
    best = min(cell_error(X, column > np.median(column)) for column in X.T)
    assert -RandomProjectionTree(rule="kd", max_depth=1).fit(X).score(X) == pytest.approx(best)
    for rows in (X, X[:4]):
        scores = PCA(1).fit_transform(rows)[:, 0]
        cells = RandomProjectionTree(rule="pca", max_depth=1).fit(rows).apply(rows)
        assert adjusted_rand_score(cells, scores > np.median(scores)) == 1


@pytest.mark.parametrize("n_features", [3, 100])
def test_outliers_cause_a_split_by_distance(rng, n_features):
    X = rng.normal(size=(400, n_features))
    X[:4] *= 30
    assert pdist(X).max() ** 2 > 10 * 2 * X.var(axis=0).sum()
    radii = np.linalg.norm(X - X.mean(axis=0), axis=1)
    cells = RandomProjectionTree(max_depth=1).fit(X).apply(X)
    np.testing.assert_array_equal(cells, radii > np.median(radii))
    assert RandomProjectionTree(max_depth=1, diameter_ratio=np.inf).fit(X).cell_sizes_.min() < 5


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
@pytest.mark.parametrize("rule", RULES[1:])
@pytest.mark.parametrize("value", [-999, 2**31, 1e15])
def test_a_wild_row_chooses_no_cut(rng, rule, value):
    X = sheet(300, 6, rng)
    X[0, 2] = value
    found, clean = (RandomProjectionTree(rule=rule, max_depth=4).fit(rows) for rows in (X, X[1:]))
    np.testing.assert_array_equal(found.apply(X), clean.apply(X))
    assert found.cell_sizes_.sum() == 300


def test_projections_beat_coordinates_on_a_noisy_diagonal(rng):
    X = rng.random((2000, 1)) + rng.normal(size=(2000, 300))
    errors = [-RandomProjectionTree(rule=r, max_depth=4).fit(X).score(X) for r in RULES]
    rp, single, pca, kd, kd_random = errors
    assert pca < rp < min(single, kd_random)
    assert kd < kd_random


def test_covariance_dimension(rng):
    angles = rng.uniform(0, 2 * np.pi, 2000)
    X = np.column_stack([wave(k * angles) for wave in (np.cos, np.sin) for k in (1, 2)])
    tree = RandomProjectionTree(max_depth=5).fit(X)
    assert tree.covariance_dimension(X)[[0, -1]].tolist() == [4, 1]
    assert tree.covariance_dimension(X, epsilon=0.6)[0] == 2
    assert not tree.covariance_dimension(np.repeat(X[:1], 7, axis=0)).any()


@pytest.mark.parametrize("rule", RULES)
def test_invariance(rng, rule):
    X, new = np.split(np.round(sheet(300, 5, rng) * 2**14), [200])
    expected = RandomProjectionTree(rule=rule).fit(X).apply(new)
    changes = [np.float32, np.int32, pd.DataFrame, sparse.csr_array, np.asfortranarray]
    changes += [lambda A: A + 1e9, lambda A: A * 2.0**560, lambda A: A / 2.0**560]
    for change in changes:
        tree = RandomProjectionTree(rule=rule).fit(change(X))
        np.testing.assert_array_equal(tree.apply(change(new)), expected)
    for rows in (rng.permutation(X), np.repeat(X, 2, axis=0)):
        np.testing.assert_array_equal(
            RandomProjectionTree(rule=rule).fit(rows).apply(new), expected
        )


def test_principal_rule_follows_rotations(rng):
    X = rng.normal(size=(101, 4))
    tree = RandomProjectionTree(rule="pca", max_depth=4)
    turned = X @ special_ortho_group.rvs(4, random_state=0)
    assert adjusted_rand_score(tree.fit(X).apply(X), tree.fit(turned).apply(turned)) == 1


@pytest.mark.parametrize("rule", RULES)
def test_duplicates_are_never_parted(rng, rule):
    X = np.repeat(rng.normal(size=(6, 50)), 37, axis=0)
    tree = RandomProjectionTree(rule=rule, max_depth=1000).fit(X)
    assert tree.cell_sizes_.tolist() == [37] * 6
    np.testing.assert_allclose(tree.quantize(X), X)
    assert tree.fit(X[:37]).n_cells_ == tree.fit(X[:1]).n_cells_ == tree.fit(0 * X).n_cells_ == 1


def test_threads_change_nothing(rng):
    X = sheet(20_000, 3, rng)
    trees = [RandomProjectionTree(n_jobs=n_jobs).fit(X) for n_jobs in (1, 2)]
    np.testing.assert_array_equal(*(tree.quantize(X) for tree in trees))


@pytest.mark.parametrize("order", ["random", "sorted"])
def test_streaming_nears_the_batch_error(rng, order):
    X = sheet(30_000, 20, rng)
    X = X[np.argsort(X[:, 0])] if order == "sorted" else X
    streamed = [stream(X, 700, max_depth=5, random_state=seed).score(X) for seed in range(3)]
    batch = [RandomProjectionTree(max_depth=5, random_state=s).fit(X).score(X) for s in range(3)]
    assert np.mean(streamed) / np.mean(batch) < 1.05


def test_a_steady_stream_keeps_its_cells_and_its_size(rng):
    X = sheet(100_000, 4, rng)
    tree = stream(X[:5000], 1000, max_depth=4)
    cells, size, n_builds = tree.apply(X), len(pickle.dumps(tree)), tree.n_builds_
    for chunk in np.split(X[5000:], 95):
        tree.partial_fit(chunk)
    assert (tree.n_builds_, tree.n_samples_seen_) == (n_builds, len(X))
    assert len(pickle.dumps(tree)) < size + 100
    np.testing.assert_array_equal(tree.apply(X), cells)
    np.testing.assert_array_equal(tree.cell_sizes_, np.bincount(cells))
    assert tree.quantization_errors_[-1] == pytest.approx(cell_error(X, cells))


def test_other_ways_to_stream(rng):
    X = sheet(3000, 4, rng)
    batch = RandomProjectionTree(max_depth=3).fit(X)
    np.testing.assert_array_equal(stream(X, 3000, max_depth=3).apply(X), batch.apply(X))
    resumed = RandomProjectionTree(max_depth=3).fit(X[:3]).partial_fit(X[3:])
    for tree in (resumed, stream(X, 1, max_depth=3)):
        assert (tree.n_samples_seen_, tree.n_cells_) == (3000, 8)
        assert tree.score(X) / batch.score(X) < 1.1


def test_reservoir_is_uniform():
    counts = np.zeros(100)
    for seed in range(1000):
        reservoir = Reservoir(20, 1, seed)
        for chunk in np.split(np.arange(100.0)[:, None], [7, 30]):
            reservoir.add(chunk)
        counts[reservoir.sample[:, 0].astype(int)] += 1
    assert np.abs(counts - 200).max() < 4 * np.sqrt(160)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("max_depth", [0, 3])
def test_rows_must_be_finite(rng, bad, max_depth):
    X = rng.normal(size=(50, 37))
    tree = RandomProjectionTree(rule="kd", max_depth=max_depth).fit(X)
    for column in (0, 20, 36):
        broken = X.copy()
        broken[7, column] = bad
        with pytest.raises(ValueError, match="NaN" if np.isnan(bad) else "infinity"):
            tree.apply(broken)


def test_bad_parameters(ring):
    for name in ["rule", "max_depth", "n_directions", "diameter_ratio", "buffer_size"]:
        with pytest.raises(ValueError, match=name):
            RandomProjectionTree(**{name: -1}).fit(ring)
    with pytest.raises(MemoryLimitError, match="buffer_size"):
        RandomProjectionTree(buffer_size=10**12).partial_fit(ring)


def test_principal_rule_splits_rows_that_vary_equally_in_all_directions():
    for n_rows in range(20, 40):
        X = np.eye(n_rows)
        assert len(np.unique(RandomProjectionTree(rule="pca").fit(X).apply(X))) > 1
