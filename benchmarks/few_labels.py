"""Accuracy from few labels: ``python -m benchmarks.few_labels [section ...]``.

The sections are tuning, held_out, images, chapelle, many and design.
"""

import sys
import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import LabelSpreading

from skmanifoldtopo import ManifoldThenClassify, OptimalDesign

from .data import fashion_mnist
from .few_labels_data import IMAGES, chapelle, chapelle_splits, draws, keep_labels, real_tasks
from .harness import print_table

# Takes the rows' labels, with -1 for none, and returns the classes of all rows.
Method = Callable[[np.ndarray], np.ndarray]
COUNTS = (1, 3, 10)


class Default:
    """The default classifier on fixed rows; it records the calibration error given ``truth``."""

    def __init__(self, X: np.ndarray, truth: np.ndarray | None = None) -> None:
        self.X, self.truth, self.errors = X, truth, []
        self.model = ManifoldThenClassify(unlabeled=-1).fit(X, -np.arange(X.shape[0]).clip(0, 1))

    def __call__(self, y: np.ndarray) -> np.ndarray:
        found = self.model.relabel(y).transduction_
        if self.truth is not None:
            rows = np.flatnonzero(y < 0)[:: len(y) // 1000 + 1]
            sure = self.model.predict_proba(self.X[rows]).max(axis=1)
            gaps = np.bincount((9.999 * sure).astype(int), sure - (found == self.truth)[rows])
            self.errors.append(np.abs(gaps).sum() / len(rows))
        return found


def raw_ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Exact RBF ridge from scikit-learn, with gamma = 2 / mean squared distance."""
    indicators = np.eye(y.max() + 1)[y[y >= 0]]
    mean, variance = indicators.mean(axis=0), ((X * X).mean(axis=0) - X.mean(axis=0) ** 2).sum()
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / variance)
    return (ridge.fit(X[y >= 0], indicators - mean).predict(X) + mean).argmax(axis=1)


def rivals(X: np.ndarray) -> dict[str, Method]:
    import graphlearning

    search = NearestNeighbors(n_neighbors=11).fit(X)
    (distances, indices), edges = search.kneighbors(X), search.kneighbors_graph(X, 10)
    weights = graphlearning.weightmatrix.knn(None, 10, knn_data=(indices, distances + 1e-9))
    spreading = LabelSpreading(lambda *_: edges.copy(), alpha=0.9, max_iter=10_000)

    def supervised(model) -> Method:
        return lambda y: model.fit(X[y >= 0], y[y >= 0]).predict(X)

    def on_graph(make) -> Method:
        return lambda y: make(weights).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])

    return {
        "raw RBF ridge": partial(raw_ridge, X),
        "logistic": supervised(LogisticRegression(max_iter=1000)),
        "forest": supervised(RandomForestClassifier(random_state=0)),
        "LabelSpreading": lambda y: spreading.fit(X, y).transduction_,
        # Its default, conjugate gradients, does not end on a graph in pieces.
        "Poisson": on_graph(partial(graphlearning.ssl.poisson, solver="gradient_descent")),
        "Laplace": on_graph(partial(graphlearning.ssl.laplace, tau=1e-8)),
    }


def accuracy(method: Method, y: np.ndarray, masks: Iterable[np.ndarray]) -> float:
    """Return the mean percentage of unlabelled rows that ``method`` gets right."""
    return 100 * np.mean([np.mean((method(few) == y)[few < 0]) for few in masks])


def by_label_count(method: Method, y: np.ndarray, n_draws: int) -> np.ndarray:
    return np.array([accuracy(method, y, draws(y, count, n_draws)) for count in COUNTS])


def slashed(values: np.ndarray, digits: int = 1) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def real(group: str) -> None:
    scores, errors = {}, []
    for task, load in real_tasks(group).items():
        X, y = load()
        X = sparse.csr_array(X) if np.mean(X != 0) < 0.05 else X
        ours = Default(X, y)
        methods = {"default": ours, **rivals(X)}
        n_draws = 10 if y.max() < 50 else 2
        scores[task] = np.array([by_label_count(one, y, n_draws) for one in methods.values()])
        errors.append(np.reshape(ours.errors, (len(COUNTS), -1)).mean(axis=1))
        print(task, *map(slashed, scores[task]), slashed(errors[-1], 2), sep="; ", file=sys.stderr)
    table = np.array(list(scores.values()))
    means, worst = table.mean(axis=0), (table - table[:, 1:2]).min(axis=0)
    rows = zip(methods, map(slashed, means), map(slashed, worst), strict=True)
    print_table([f"{len(table)} tasks", "mean accuracy", "worst task against raw"], rows)
    print("Median calibration error:", slashed(np.median(errors, axis=0), 2))


def images() -> None:
    def row(name: str) -> list[str]:
        X, y = IMAGES[name]()
        methods = Default(X), partial(raw_ridge, X)
        return [name] + [slashed(by_label_count(method, y, 20)) for method in methods]

    print_table(["1 / 3 / 10 labels a class", "default", "raw RBF ridge"], map(row, IMAGES))


def chapelle_errors() -> None:
    def row(name: str) -> list[str]:
        X, y = chapelle(name)
        masks = [keep_labels(y, rows) for rows in chapelle_splits(name)]
        return [name] + [
            f"{100 - accuracy(one, y, masks):.2f}" for one in (Default(X), partial(raw_ridge, X))
        ]

    print_table(
        ["error, %", "default", "raw RBF ridge"], map(row, ["Digit1", "USPS", "COIL", "g241c"])
    )


def many() -> None:
    def row(n_rows: int, n_labels: int) -> list:
        X, y = fashion_mnist(n_rows)
        masks = [keep_labels(y, np.arange(n_labels))]
        methods = Default(X), partial(raw_ridge, X)
        return [n_rows, n_labels] + [f"{accuracy(method, y, masks):.1f}" for method in methods]

    header = ["Fashion-MNIST rows", "labels", "default", "exact raw RBF ridge"]
    print_table(header, (row(*sizes) for sizes in [(10_000, 500), (10_000, 2000), (10_000, 5000)]))


def design() -> None:
    def row(name: str) -> list[str]:
        X, y = IMAGES[name]()
        centres = (KMeans(50, random_state=seed).fit(X).cluster_centers_ for seed in range(5))
        choices = [
            [OptimalDesign(50).fit(X).indices_],
            [pairwise_distances_argmin(some, X) for some in centres],
            [np.random.default_rng(seed).permutation(len(X))[:50] for seed in range(5)],
        ]
        masks = ([keep_labels(y, rows) for rows in choice] for choice in choices)
        default = Default(X)
        return [name] + [f"{accuracy(default, y, some):.1f}" for some in masks]

    header = ["50 labels", "OptimalDesign()", "k-means medoids", "random"]
    print_table(header, map(row, IMAGES))


SECTIONS = {
    "tuning": partial(real, "tuning"),
    "held_out": partial(real, "held_out"),
    "images": images,
    "chapelle": chapelle_errors,
    "many": many,
    "design": design,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*hold no label")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
