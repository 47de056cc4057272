"""Time and memory with few labels: ``python -m benchmarks.few_labels_speed [section ...]``.

The sections are small, 20000, 70000, plugin, relabel, memory, million, all_labels and design.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading

from skmanifoldtopo import ManifoldThenClassify, OptimalDesign, PluginClassifier

from .data import fashion_mnist, mnist, wide_rows
from .few_labels_data import digits, draws, keep_labels
from .harness import best_time, in_fresh_process, print_table

HEADER = ["task", "call", "ours, s", "peer, s", "ratio", "our accuracy", "peer's accuracy"]


def race(name: str, ours, peer, X, few, y, calls=("fit", "predict", "one row")) -> list[list]:
    sample = slice(None, None, -(-len(X) // 2000))
    actions = {
        "fit": lambda model: model.fit(X, few),
        "predict": lambda model: model.predict(X[sample]),
        "one row": lambda model: model.predict(X[:1]),
    }
    times = [
        [best_time(partial(actions[call], model))[0] for model in (ours, peer)] for call in calls
    ]
    scores = [f"{100 * model.score(X[sample], y[sample]):.1f}" for model in (ours, peer)]
    return [[name, call, a, b, b / a, *scores] for call, (a, b) in zip(calls, times, strict=True)]


def against_spreading(name: str, X, y, per_class: int = 10, **options) -> list[list]:
    ours = ManifoldThenClassify(unlabeled=-1, n_jobs=-1)
    ours.fit(X[:3000], next(draws(y[:3000], 1, 1))).predict(X[:5])
    peer = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=10_000, n_jobs=-1)
    return race(name, ours, peer, X, next(draws(y, per_class, 1)), y, **options)


def small() -> None:
    X, y = digits()
    roll, position = make_swiss_roll(20_000, random_state=0)
    print_table(
        HEADER,
        against_spreading("100 digits", X[:100], y[:100], 1)
        + against_spreading("digits", X, y)
        + against_spreading("MNIST", *mnist())
        + against_spreading("Swiss roll, 20,000", roll, (position > 9.5).astype(int)),
    )


def fashion(n_rows: int, **options) -> None:
    rows = against_spreading(f"Fashion-MNIST, {n_rows:,}", *fashion_mnist(n_rows), **options)
    print_table(HEADER, rows)


def plugin() -> None:
    X, y = digits()
    models = PluginClassifier(n_neighbors=5), KNeighborsClassifier(5)
    models[0].fit(X, y).predict(X)
    rows = race("100 digits", *models, X[:100], y[:100], y[:100])
    print_table(
        HEADER,
        rows + race("digits", *models, X, y, y) + race("MNIST", *models, *mnist(), mnist()[1]),
    )


def relabel() -> None:
    def row(kind: str) -> list:
        X, y = wide_rows(kind, 50_000)
        first, more = (keep_labels(y, np.arange(count)) for count in (100, 200))
        model, seconds = ManifoldThenClassify(unlabeled=-1).fit(X, first), []
        for call in (partial(model.relabel, more), partial(model.fit, X, more)):
            start = time.process_time()
            call()
            seconds.append(time.process_time() - start)
        return [kind, *seconds, seconds[1] / seconds[0]]

    header = ["50,000 x 384", "relabel, CPU s", "fit, CPU s", "ratio"]
    print_table(header, map(row, ["curved", "patches"]))


def _fit_fashion() -> float:
    X, y = fashion_mnist()
    model = ManifoldThenClassify(unlabeled=-1, n_jobs=-1).fit(X, next(draws(y, 10, 1)))
    return 100 * model.score(X[:2000], y[:2000])


def _fit_cube(n_rows: int, per_class: int) -> float:
    X = np.random.default_rng(0).random((n_rows, 3))
    y = (X[:, 0] + X[:, 1] ** 2 > 0.8).astype(int)
    model = ManifoldThenClassify(unlabeled=-1, n_jobs=-1).fit(X, next(draws(y, per_class, 1)))
    return 100 * model.score(X[:2000], y[:2000])


def _choose_from_fashion() -> int:
    return len(OptimalDesign(100, n_jobs=-1).fit(fashion_mnist()[0]).indices_)


def peak(name: str, function, *args) -> None:
    print_table(["task", "s", "peak GB", "result"], [[name, *in_fresh_process(function, *args)]])


SECTIONS = {
    "small": small,
    "20000": partial(fashion, 20_000),
    "70000": partial(fashion, 70_000, calls=("fit",)),
    "plugin": plugin,
    "relabel": relabel,
    "memory": partial(peak, "Fashion-MNIST, 70,000 rows, 100 labels", _fit_fashion),
    "million": partial(peak, "1,000,000 rows in a cube, 100 labels", _fit_cube, 10**6, 50),
    "all_labels": partial(peak, "200,000 rows in a cube, all labelled", _fit_cube, 200_000, 10**6),
    "design": partial(peak, "100 picks among 70,000 rows", _choose_from_fashion),
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*hold no label")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
