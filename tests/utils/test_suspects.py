import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import SuspectDataWarning
from skmanifoldtopo._utils import check_points, encode_classes

MOONS, SIDES = datasets.make_moons(300, noise=0.06, random_state=0)
RNG, STEPS = np.random.default_rng(0), np.arange(300)
BUNDLED = ["iris", "wine", "digits", "breast_cancer", "diabetes", "linnerud"]
CLEAN = {
    **{name: getattr(datasets, f"load_{name}")().data for name in BUNDLED},
    "grid": np.mgrid[:30, :30].reshape(2, -1).T,
    "sorted": MOONS[np.argsort(MOONS[:, 0])],
    "whole numbers, sorted": np.round(1e5 * MOONS[np.argsort(MOONS[:, 0])]),
    "signal": np.c_[STEPS, np.sin(STEPS / 9)],
    "line": np.outer(STEPS, [1, 2, 3]),
    "one column": STEPS[:, None],
    "skewed": np.exp(2 * RNG.normal(size=(2000, 3))),
    "rare flag": np.c_[MOONS / 100, STEPS == 5],
    "remote cluster": MOONS + 1e4 * (STEPS < 30)[:, None],
    "square": RNG.random((30, 30)),
    "all far from the origin": MOONS * [50, 1] + 1e9,
    "dense, of five decimals": RNG.normal(size=(5000, 1)).round(5),
    "some rows of fewer decimals": np.r_[MOONS[:150], MOONS[150:].round(3)],
    "words": sparse.random(300, 5000, density=0.01, random_state=0),
}


def screen(X):
    return check_points(X, metric="euclidean", keep_sparse=True)


@pytest.mark.parametrize("name", CLEAN)
def test_clean_rows_give_no_warning(name):
    assert screen(CLEAN[name]).shape == CLEAN[name].shape


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "ids",
    [
        STEPS + 1001,
        RNG.permutation(400)[:300],
        np.cumsum(RNG.integers(1, 50, 300)),
        RNG.choice(10**6, 300, replace=False),
        np.c_[STEPS + 1, STEPS],
    ],
)
def test_row_numbers_are_named(ids, form):
    with pytest.warns(SuspectDataWarning, match="Column [23] of X looks like a row number"):
        screen(form(np.c_[MOONS, ids]))


@pytest.mark.parametrize(
    "times",
    [1.7e9 + 86400 * RNG.random(300), 1.7e18 + 6e10 * (STEPS // 4), 20240101 + STEPS % 28],
)
def test_timestamps_are_named(times):
    with pytest.warns(SuspectDataWarning, match="Column 2 of X looks like a timestamp"):
        screen(np.c_[MOONS, times])


@pytest.mark.parametrize("digits", [3, 5])
@pytest.mark.parametrize("n_copies", [30, 300])
def test_rounded_copies_are_named_and_the_remedy_works(digits, n_copies):
    X = RNG.permutation(np.r_[MOONS, MOONS[:n_copies].round(digits)])
    with pytest.warns(SuspectDataWarning, match=rf"{n_copies} rows .* X.round\({digits}\)"):
        screen(X)
    assert len(np.unique(screen(X.round(digits)), axis=0)) == 300


@pytest.mark.parametrize("share", [0.001, 0.05, 0.4])
def test_sentinels_are_named(share):
    table = pd.DataFrame(MOONS, columns=["width", "depth"], copy=True)
    table.loc[11 : 11 + int(300 * share), "depth"] = -999
    with pytest.warns(SuspectDataWarning, match="'depth' of X holds the outlier -999 in row 11"):
        screen(table)


def test_distances_without_their_flag_are_named():
    for table in squareform(pdist(MOONS)), kneighbors_graph(MOONS, 8, mode="distance"):
        with pytest.warns(SuspectDataWarning, match="precomputed"):
            screen(table)
    with pytest.raises(ValueError, match="condensed"):
        screen(pdist(MOONS))


@pytest.mark.parametrize("marker", [-999, 99, "unknown", "?"])
def test_a_marker_that_is_read_as_a_class_is_named(marker):
    y = np.where(STEPS < 40, SIDES.astype(type(marker)), marker)
    with pytest.warns(SuspectDataWarning, match="Pass unlabeled="):
        encode_classes(y, "auto", MOONS)
    assert len(encode_classes(y, None, MOONS)[1]) == 3
    assert len(encode_classes(y, marker, MOONS)[1]) == 2


@pytest.mark.parametrize("unlabeled", ["auto", -1])
def test_a_large_class_is_no_marker(unlabeled):
    X, y = datasets.load_digits(return_X_y=True)
    assert encode_classes(np.maximum(y - 7, 0), unlabeled, X)[0].all()


def test_missing_cells_hide_no_row_number():
    X = np.c_[STEPS, np.where(RNG.random(MOONS.shape) < 0.1, np.nan, MOONS)]
    with pytest.warns(SuspectDataWarning, match="row number"):
        check_points(X, metric="nan_euclidean")
