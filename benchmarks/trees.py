"""Random projection trees: ``python -m benchmarks.trees [section ...]``."""

import sys
import time
from collections import defaultdict
from itertools import product

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import BisectingKMeans
from sklearn.random_projection import GaussianRandomProjection

from skmanifoldtopo import GeodesicMetric, RandomProjectionTree

from .data import fashion_mnist, mnist
from .harness import best_time, in_fresh_process, print_table

TREES = {
    "k-d random": {"rule": "kd_random"},
    "k-d best": {"rule": "kd"},
    "RP, 1 direction": {"rule": "rp_single"},
    "RP, 20 directions": {},
    "PCA": {"rule": "pca"},
}


def diagonal(n, n_features, rng):
    """The noisy diagonal of the unit cube."""
    return rng.random((n, 1)) + rng.standard_normal((n, n_features))


def two_gaussians(n, n_features, rng):
    return rng.choice([-1.0, 1.0], (n, 1)) + rng.standard_normal((n, n_features))


def curved_sheet(n, n_features, rng):
    """A smooth image of the unit cube in 3 dimensions, with a little noise."""
    frequencies = np.random.default_rng(0).normal(scale=2, size=(3, n_features))
    return np.sin(rng.random((n, 3)) @ frequencies) + rng.normal(scale=0.05, size=(n, n_features))


def stream(X, chunk=500, **options):
    tree = RandomProjectionTree(**options)
    for start in range(0, len(X), chunk):
        tree.partial_fit(X[start : start + chunk])
    return tree


def errors():
    """Mean training error by depth, for each rule."""
    digits, labels = mnist()
    ones = digits[labels == 1]
    data = {
        "diagonal": lambda rng: diagonal(10_000, 1000, rng),
        "two Gaussians": lambda rng: two_gaussians(10_000, 1000, rng),
        "MNIST digit 1": lambda rng: ones,
    }
    curves = defaultdict(list)
    for (title, draw), seed in product(data.items(), range(10)):
        X = draw(np.random.default_rng(seed))
        for name in TREES if seed < 4 else TREES.keys() - {"PCA", "k-d best"}:
            tree = RandomProjectionTree(max_depth=4, random_state=seed, **TREES[name]).fit(X)
            curves[name, title].append(tree.quantization_errors_)
        streamed = stream(X, len(X) // 20, max_depth=4, random_state=seed)
        curves["RP, streamed", title].append(streamed.quantization_error(X))

    def mean_curve(name, title):
        return " ".join(f"{error:.4g}" for error in np.mean(curves[name, title], axis=0)[1:])

    print_table(
        ["Tree", *data],
        ([name, *(mean_curve(name, title) for title in data)] for name in [*TREES, "RP, streamed"]),
    )
    trees = {name: RandomProjectionTree(max_depth=4, **TREES[name]).fit(ones) for name in TREES}
    print_table(
        ["Covariance dimension, MNIST digit 1", *(f"Depth {depth}" for depth in range(5))],
        ([name, *tree.covariance_dimension(ones)] for name, tree in trees.items()),
    )


def speed():
    """256 cells against BisectingKMeans, which uses every core."""
    rng = np.random.default_rng(0)

    def compare(name, X, depth):
        tree = RandomProjectionTree(max_depth=depth, n_jobs=-1)
        peer = BisectingKMeans(2**depth, random_state=0)
        tree.fit(X[:100])
        times = [
            best_time(call)[0] * 1000
            for call in (
                lambda: tree.fit(X),
                lambda: peer.fit(X),
                lambda: tree.apply(X),
                lambda: peer.predict(X),
                lambda: tree.apply(X[:1]),
                lambda: peer.predict(X[:1]),
            )
        ]
        pairs = zip(times[::2], times[1::2], strict=True)
        cells = [f"{ours:.4g} / {theirs:.4g} ({theirs / ours:.1f}x)" for ours, theirs in pairs]
        return name, 2**depth, *cells, f"{-tree.score(X):.4g} / {peer.inertia_ / len(X):.4g}"

    print_table(
        ["Data", "Cells", "Fit, ms", "Assign, ms", "Assign one row, ms", "Error"],
        [
            compare("diagonal, 100,000 x 256", diagonal(100_000, 256, rng), 8),
            compare("sheet, 100,000 x 256", curved_sheet(100_000, 256, rng), 8),
            compare("sheet, float32", curved_sheet(100_000, 256, rng).astype(np.float32), 8),
            compare("MNIST, 5,000 x 784", mnist()[0], 8),
            compare("sheet, 100 x 10", curved_sheet(100, 10, rng), 4),
        ],
    )


def scaling():
    """Time a row as the rows multiply."""
    X = diagonal(800_000, 256, np.random.default_rng(0))
    tree = RandomProjectionTree(n_jobs=-1).fit(X[:100])

    def row(n):
        calls = (lambda: tree.fit(X[:n]), lambda: tree.apply(X[:n]))
        return n, *(best_time(call)[0] / n * 1e6 for call in calls)

    print_table(
        ["Rows", "Fit, µs a row", "Assign, µs a row"], map(row, [12_500, 50_000, 200_000, 800_000])
    )


def streaming():
    """Error of a streamed tree over that of a batch tree, on all the rows."""
    rng = np.random.default_rng(0)
    data = {
        "diagonal, 100,000 x 256": lambda: diagonal(100_000, 256, rng),
        "sheet, 100,000 x 256": lambda: curved_sheet(100_000, 256, rng),
        "square, 200,000 x 2": lambda: rng.random((200_000, 2)),
        "Fashion-MNIST, 70,000 x 784": lambda: fashion_mnist()[0],
    }

    def row(name):
        X = data[name]()
        batch = np.mean([RandomProjectionTree(random_state=i).fit(X).score(X) for i in range(3)])
        ratios = [
            np.mean([stream(rows, 2000, random_state=i).score(X) for i in range(3)]) / batch
            for rows in (X, X[np.argsort(X.sum(axis=1))])
        ]
        return name, *(f"{ratio:.3f}" for ratio in ratios)

    print_table(["Data", "Random order", "Sorted by row sum"], map(row, data))


def _long_stream(n_rows):
    rng = np.random.default_rng(0)
    pool, tree, seconds = diagonal(20_000, 256, rng), RandomProjectionTree(), 0.0
    for _ in range(n_rows // 10_000):
        chunk = pool[rng.integers(len(pool), size=10_000)]
        start = time.process_time()
        tree.partial_fit(chunk)
        seconds += time.process_time() - start
    return seconds, tree.n_builds_


def memory():
    """Peak memory of the whole process while rows of 256 features stream through."""

    def row(n_rows):
        _, peak, result = in_fresh_process(_long_stream, n_rows)
        return n_rows, peak, *result

    header = ["Rows", "Peak GB", "CPU seconds", "Trees grown"]
    print_table(header, map(row, [100_000, 1_000_000, 10_000_000]))


def projection():
    """Distortion of distances among 2,000 MNIST digits by a Johnson-Lindenstrauss projection."""
    X = np.random.default_rng(0).permutation(mnist()[0])[:2000]

    def distances(rows):
        return pdist(rows), squareform(GeodesicMetric().fit_transform(rows))

    exact = distances(X)

    def row(n_components):
        projected = GaussianRandomProjection(n_components, random_state=0).fit_transform(X)
        errors = np.abs(np.divide(distances(projected), exact) - 1)
        return n_components, *(f"{np.median(e):.1%} / {e.max():.0%}" for e in errors)

    header = ["Components", "Euclidean, median / worst", "Geodesic, median / worst"]
    print_table(header, map(row, [25, 100, 400]))


SECTIONS = {f.__name__: f for f in (errors, speed, scaling, streaming, memory, projection)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
