"""Cubical persistence beside gudhi and cripser, and features of images, series and graphs.

python -m benchmarks.images [speed memory images series graphs]
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage, sparse
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import PersistenceDiagrams, PersistenceFeatures, persistence
from skmanifoldtopo.model_selection import raw_baseline

from .data import mnist
from .harness import best_time, in_fresh_process, print_table


def noise(*shape, blur=0):
    return ndimage.gaussian_filter(np.random.default_rng(0).random(shape), blur)


def cubical(X):
    return [persistence(X, filtration="cubical", max_dim=X.ndim - 1, n_jobs=2)]


def speed():
    import cripser
    from gudhi.sklearn.cubical_persistence import CubicalPersistence
    from skimage.data import camera

    def by_gudhi(stack):
        return CubicalPersistence(list(range(stack.ndim - 1))).fit_transform(stack)

    def by_cripser(stack):
        rows = cripser.computePH_T(stack[0], maxdim=2)
        rows[rows > 1e300] = np.inf
        return [[rows[rows[:, 0] == degree, 1:3] for degree in range(3)]]

    def row(name, X, ours=cubical):
        stack = X[None] if ours is cubical else X
        peer = by_cripser if stack.ndim == 4 else by_gudhi
        ours(X[:3])
        (mine, found), (theirs, expected) = (
            best_time(lambda: ours(X)),
            best_time(lambda: peer(stack)),
        )
        for diagrams, others in zip(found, expected, strict=True):
            for bars, other in zip(diagrams, others, strict=True):
                assert np.array_equal(
                    np.sort(bars, 0), np.sort(other[other[:, 0] < other[:, 1]], 0)
                )
        return name, peer.__name__[3:], 1000 * mine, 1000 * theirs, theirs / mine

    many = PersistenceDiagrams(input_type="images", n_jobs=2).fit_transform
    cases = [
        ("line of 1,000,000, white noise", noise(10**6)),
        ("the same, smooth", noise(10**6, blur=5)),
        ("photograph, 512 x 512", 1.0 * camera()),
        ("1,000 x 1,000, white noise", noise(1000, 1000)),
        ("the same, smooth", noise(1000, 1000, blur=3)),
        ("5,000 MNIST digits", mnist()[0].reshape(-1, 28, 28), many),
        ("64 cubed, white noise", noise(64, 64, 64)),
        ("128 cubed, smooth", noise(128, 128, 128, blur=2)),
    ]
    print_table(["Input", "Peer", "Ours (ms)", "Peer (ms)", "Ratio"], (row(*one) for one in cases))


def large_volume(blur):
    cubical(noise(256, 256, 256, blur=blur))


def memory():
    rows = ((blur, *in_fresh_process(large_volume, blur)[:2]) for blur in (2, 0))
    print_table(["256 cubed, blurred by", "Seconds", "Peak GB"], rows)


def accuracies(name, X, y, cv, **options):
    model = make_pipeline(PersistenceFeatures(**options), SVC(C=10))
    scores = [cross_val_score(one, X, y, cv=cv).mean() for one in (model, raw_baseline(model, X))]
    return name, *(f"{100 * score:.1f}" for score in scores)


HEADER = ["Task", "Persistence (%)", "Raw (%)"]


def images():
    from skimage import data

    X, y = mnist()
    rows = np.random.default_rng(0).permutation(len(X))[:2000]
    digits = X[rows].reshape(-1, 28, 28), y[rows]
    photographs = np.array([data.brick(), data.grass(), data.gravel()], float)
    tiles = photographs.reshape(3, 16, 32, 16, 32).swapaxes(2, 3).reshape(-1, 32, 32)
    tiles = (tiles - tiles.mean((1, 2), keepdims=True)) / tiles.std((1, 2), keepdims=True)
    textures = tiles, np.repeat(range(3), 256)
    cases = [("textures", textures, "auto"), ("MNIST", digits, "auto"), ("MNIST", digits, "height")]
    print_table(
        HEADER,
        (
            accuracies(f"{name}, {views}", *task, 5, input_type="images", views=views)
            for name, task, views in cases
        ),
    )


def series():
    """Read the UCR and UEA ``.ts`` files in the folders under ``SERIES``, such as aeon's."""

    def read(path):
        lines = [line for line in path.read_text().splitlines() if line and line[0] not in "#@%"]
        rows = [line.split(":") for line in lines]
        return [(np.array([x.split(",") for x in row[:-1]], float).T, row[-1]) for row in rows]

    def row(name):
        train, test = (read(Path(folder, name, f"{name}_{part}.ts")) for part in ("TRAIN", "TEST"))
        X, y = map(list, zip(*train, *test, strict=True))
        split = np.split(np.arange(len(X)), [len(train)])
        return accuracies(name, X, y, [split], input_type="series")

    names = ["GunPoint", "OSULeaf", "ItalyPowerDemand", "ArrowHead", "PickupGestureWiimoteZ"]
    if folder := os.environ.get("SERIES"):
        print_table(HEADER, map(row, [*names, "ACSF1", "BasicMotions", "JapaneseVowels"]))


def graphs():
    """Read ``dhfr.sizes``, ``dhfr.y`` and ``dhfr.edges`` (graph, end, end) from ``MOLECULES``."""
    if path := os.environ.get("MOLECULES"):
        data = np.load(path)
        edges = data["dhfr.edges"].astype(int)
        ends = [edges[edges[:, 0] == index, 1:].T for index in range(len(data["dhfr.y"]))]
        X = [
            sparse.coo_array((np.ones(pairs.shape[1]), pairs), shape=(size, size))
            for pairs, size in zip(ends, data["dhfr.sizes"].tolist(), strict=True)
        ]
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        print_table(HEADER, [accuracies("DHFR", X, data["dhfr.y"], folds, input_type="graphs")])


if __name__ == "__main__":
    sections = {f.__name__: f for f in (speed, memory, images, series, graphs)}
    for section in sys.argv[1:] or sections:
        sections[section]()
