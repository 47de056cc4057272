"""Accuracy from few labels: ``python -m benchmarks.few_labels [section ...]``.

The sections are images, unseen, chapelle, tuning, held_out, many, laprls and design.
"""

import sys
import warnings
from collections.abc import Callable, Iterable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import StratifiedKFold
from sklearn.semi_supervised import LabelSpreading

from skmanifoldtopo import LapRLSClassifier, ManifoldThenClassify, OptimalDesign

from .data import fashion_mnist
from .few_labels_data import HELD_OUT, IMAGES, TUNING, chapelle, chapelle_splits, draws, keep_labels
from .harness import print_table

# Takes the rows, their labels with -1 for none, and the queries; returns the queries' classes.
Method = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def default(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return ManifoldThenClassify(unlabeled=-1).fit(X, y).predict(queries)


def raw_ridge(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Exact RBF ridge from scikit-learn, with gamma = 2 / mean squared distance."""
    indicators = np.eye(y.max() + 1)[y[y >= 0]]
    mean = indicators.mean(axis=0)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / X.var(axis=0).sum())
    return (ridge.fit(X[y >= 0], indicators - mean).predict(queries) + mean).argmax(axis=1)


def spreading(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    model = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=10_000)
    return model.fit(X, y).transduction_[y < 0]


def accuracy(method: Method, X: np.ndarray, y: np.ndarray, masks: Iterable[np.ndarray]) -> float:
    """Return the mean percentage of unlabelled rows that ``method`` gets right."""
    return 100 * np.mean([np.mean(method(X, few, X[few < 0]) == y[few < 0]) for few in masks])


def by_label_count(method: Method, X: np.ndarray, y: np.ndarray, n_draws: int) -> str:
    return " / ".join(f"{accuracy(method, X, y, draws(y, m, n_draws)):.1f}" for m in (1, 3, 10))


def images() -> None:
    print_table(
        ["1 / 3 / 10 labels a class", "default", "raw RBF ridge", "LabelSpreading (3 draws)"],
        (
            [name]
            + [
                by_label_count(method, *load(), n_draws)
                for method, n_draws in [(default, 20), (raw_ridge, 20), (spreading, 3)]
            ]
            for name, load in IMAGES.items()
        ),
    )


def unseen() -> None:
    def scores(method: Method, X: np.ndarray, y: np.ndarray) -> str:
        is_new = np.random.default_rng(0).random(len(y)) < 0.2
        means = (
            np.mean([method(X[~is_new], few, X[is_new]) == y[is_new] for few in masks])
            for masks in (draws(y[~is_new], m, 20) for m in (1, 3, 10))
        )
        return " / ".join(f"{100 * mean:.1f}" for mean in means)

    print_table(
        ["unseen fifth of the rows", "default", "raw RBF ridge"],
        (
            [name, scores(default, *load()), scores(raw_ridge, *load())]
            for name, load in IMAGES.items()
        ),
    )


def chapelle_errors() -> None:
    def row(name: str) -> list[str]:
        X, y = chapelle(name)
        masks = [keep_labels(y, rows) for rows in chapelle_splits(name)]
        return [name] + [
            f"{100 - accuracy(method, X, y, masks):.2f}" for method in (default, raw_ridge)
        ]

    print_table(
        ["error, %", "default", "raw RBF ridge"], map(row, ["Digit1", "USPS", "COIL", "g241c"])
    )


def against_raw(tasks: dict) -> None:
    def row(name: str) -> list[str]:
        X, y = tasks[name]()
        rng = np.random.default_rng(0)
        regimes = [list(draws(y, m, 20)) for m in (1, 3, 10)]
        regimes.append([keep_labels(y, rng.permutation(len(y))[:100]) for _ in range(5)])
        pairs = [
            [accuracy(method, X, y, masks) for method in (default, raw_ridge)] for masks in regimes
        ]
        folds = list(StratifiedKFold(shuffle=True, random_state=0).split(X, y))
        pairs.append(
            [
                100 * np.mean([np.mean(method(X[a], y[a], X[b]) == y[b]) for a, b in folds])
                for method in (default, raw_ridge)
            ]
        )
        return [name] + [f"{ours - raw:+.1f} ({raw:.0f})" for ours, raw in pairs]

    header = ["gain (raw accuracy)", "1 a class", "3 a class", "10 a class", "100 at random", "all"]
    print_table(header, map(row, tasks))


def many() -> None:
    X, y = fashion_mnist(25_000)

    def row(n_rows: int, n_labels: int) -> list:
        few = keep_labels(y[:n_rows], np.arange(n_labels))
        return [n_rows, n_labels] + [
            f"{100 * np.mean(method(X[:n_rows], few, X[-5000:]) == y[-5000:]):.1f}"
            for method in (default, raw_ridge)
        ]

    print_table(
        ["Fashion-MNIST rows", "labels", "default", "exact raw RBF ridge"],
        (row(*sizes) for sizes in [(20_000, 500), (20_000, 2000), (5000, 5000), (12_000, 12_000)]),
    )


def laprls() -> None:
    def method(kernel: str, graph_weight: float | str) -> Method:
        model = LapRLSClassifier(kernel=kernel, graph_weight=graph_weight, unlabeled=-1)
        return lambda X, y, queries: model.fit(X, y).predict(queries)

    print_table(
        ["LapRLS on digits (5 draws)", "with the graph", "without"],
        (
            [kernel]
            + [by_label_count(method(kernel, w), *IMAGES["digits"](), 5) for w in ("auto", 0)]
            for kernel in ("rbf", "linear")
        ),
    )


def design() -> None:
    def row(name: str) -> list[str]:
        X, y = IMAGES[name]()
        centres = (KMeans(50, random_state=seed).fit(X).cluster_centers_ for seed in range(5))
        choices = [
            [OptimalDesign(50).fit(X).indices_],
            [pairwise_distances_argmin(some, X) for some in centres],
            [np.random.default_rng(seed).permutation(len(X))[:50] for seed in range(5)],
            [OptimalDesign(50, criterion="A", kernel="graph").fit(X).indices_],
            [OptimalDesign(50, criterion="D", kernel="graph").fit(X).indices_],
        ]
        masks = ([keep_labels(y, rows) for rows in choice] for choice in choices)
        return [name] + [f"{accuracy(default, X, y, some):.1f}" for some in masks]

    header = ["50 labels", "OptimalDesign()", "k-means medoids", "random", "A, graph", "D, graph"]
    print_table(header, map(row, IMAGES))


SECTIONS = {
    "images": images,
    "unseen": unseen,
    "chapelle": chapelle_errors,
    "tuning": lambda: against_raw(TUNING),
    "held_out": lambda: against_raw(HELD_OUT),
    "many": many,
    "laprls": laprls,
    "design": design,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*hold no label")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
