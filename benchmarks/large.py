"""Many wide rows: the graph and the estimators beside their peers, growth, and a million rows.

    python -m benchmarks.large graph estimators growth million compile [--only NAME ...] [--cpu]

``--only`` keeps the table rows whose names hold any of the words. ``--cpu`` gives CPU seconds on
one thread, for a busy machine; hold the BLAS and numba to one thread too.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import skmanifoldtopo as smt

from .data import fashion_mnist, wide_rows
from .harness import in_fresh_process, peak_gigabytes, print_table

N_NEIGHBORS, N_LABELS = 15, 100


def load(name, n_rows):
    if name == "roll":
        X, along = make_swiss_roll(n_rows, random_state=0)
        return X, (along // 1.5 % 2).astype(int)
    X, y = fashion_mnist(n_rows) if name == "fashion" else wide_rows(name, n_rows)
    return X.astype(np.float32, copy=False), y


def timed(call, cpu):
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    result = call()
    return clock() - start, result


def our_neighbors(X, n_jobs):
    graph = smt.NeighborGraph(N_NEIGHBORS, search="approximate", n_jobs=n_jobs).fit_transform(X)
    return graph.indices.reshape(len(X), -1)


def their_neighbors(X, n_jobs, width):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=width, n_jobs=n_jobs, random_state=0).neighbor_graph[0]


def graph(options):
    """Time pynndescent at the shortest of a few list lengths that reaches a recall of 0.97."""
    cases = {
        ("fashion", 70_000): (16, 20),
        ("patches", 70_000): (16, 20, 24),
        ("curved", 70_000): (24, 28, 32),
        ("patches", 280_000): (20, 24, 28, 32),
        ("curved", 280_000): (32, 36, 44),
    }
    for (name, n_rows), widths in cases.items():
        if not options.wants(f"{name} {n_rows}"):
            continue
        X, rows = load(name, n_rows)[0], np.arange(0, n_rows, n_rows // 1000)
        truth = NearestNeighbors(n_neighbors=N_NEIGHBORS + 1).fit(X).kneighbors(X[rows])[1][:, 1:]

        def recall(lists, rows=rows, truth=truth):
            return float((lists[rows, : N_NEIGHBORS + 1, None] == truth[:, None]).any(1).mean())

        our_neighbors(X[:5000], options.n_jobs), their_neighbors(X[:5000], options.n_jobs, 16)
        ours, found = timed(partial(our_neighbors, X, options.n_jobs), options.cpu)
        for width in widths:
            theirs, other = timed(partial(their_neighbors, X, options.n_jobs, width), options.cpu)
            if recall(other) >= 0.97:
                break
        yield name, n_rows, width, theirs, recall(other), ours, recall(found), theirs / ours


def eigenmaps(X, y, n_jobs):
    return smt.LaplacianEigenmaps(n_jobs=n_jobs).fit(X)


def classifier(X, y, n_jobs):
    few = np.where(np.arange(len(y)) < N_LABELS, y, -1)
    model = smt.ManifoldThenClassify(unlabeled=-1, n_jobs=n_jobs).fit(X, few)
    model.accuracy = float(np.mean(model.transduction_ == y))
    return model


def dimension(X, y, n_jobs):
    return smt.IntrinsicDimension(n_jobs=n_jobs).fit(X)


def neighbor_map(X, y, n_jobs):
    return smt.NeighborMap(n_jobs=n_jobs).fit(X)


def their_eigenvalue(X, y, n_jobs):
    """Return the first eigenvalue; lists of 16 are needed for a recall of 0.97 in the first 10."""
    lists = their_neighbors(X, n_jobs, 16)[:, 1:11]
    edges = sparse.csr_array((np.ones(lists.size), lists.ravel(), np.arange(len(X) + 1) * 10))
    edges.resize(len(X), len(X))
    scales = sparse.diags_array((edges + edges.T).sum(axis=1) ** -0.5)
    return 1 - np.sort(eigsh(scales @ (edges + edges.T) @ scales, 3, which="LA", tol=1e-6)[0])[1]


def their_accuracy(X, y, n_jobs):
    import graphlearning
    from pynndescent import NNDescent

    coordinates = PCA(48, random_state=0).fit_transform(X)
    lists, distances = NNDescent(coordinates, n_neighbors=16, n_jobs=n_jobs).neighbor_graph
    weights = graphlearning.weightmatrix.knn(None, 10, knn_data=(lists, distances))
    labelled = np.arange(N_LABELS)
    return float(
        np.mean(graphlearning.ssl.poisson(weights).fit_predict(labelled, y[labelled]) == y)
    )


def estimators(options):
    X, y = load("fashion", 70_000)
    pairs = {
        "eigenmaps": (their_eigenvalue, lambda *given: eigenmaps(*given).eigenvalues_[0]),
        "classifier": (their_accuracy, lambda *given: classifier(*given).accuracy),
    }
    for name in filter(options.wants, pairs):
        cells = []
        for call, n_rows in zip(pairs[name], (5000, 70_000), strict=True):
            call(X[:n_rows], y[:n_rows], options.n_jobs)  # ours takes other paths on few rows
            cells += timed(partial(call, X, y, options.n_jobs), options.cpu)
        yield name, *cells, cells[0] / cells[2]


def run(fit, name, n_rows, options):
    """Return the seconds of a fit, the peak GB, its recall, and its pickle against the data."""
    X, y = load(name, n_rows)
    fit(X[:60_000], y[:60_000], options.n_jobs)
    seconds, model = timed(partial(fit, X, y, options.n_jobs), options.cpu)
    measured = seconds, peak_gigabytes(), model.recall_
    if fit is not classifier:
        return *measured, ""
    with tempfile.TemporaryFile() as file:
        pickle.dump(model, file, protocol=5)
        return *measured, file.tell() / X.nbytes


def growth(options):
    for fit, name in [
        (f, n) for n in ("roll", "patches", "curved") for f in (classifier, eigenmaps)
    ]:
        if options.wants(f"{fit.__name__} {name}"):
            small, large = (run(fit, name, n_rows, options)[0] for n_rows in (10**5, 10**6))
            yield fit.__name__, name, small, large, large / small


def million(options):
    for name in ("curved", "patches"):
        for fit in (classifier, eigenmaps, dimension, neighbor_map):
            if options.wants(f"{fit.__name__} {name}"):
                yield fit.__name__, name, *in_fresh_process(run, fit, name, 10**6, options)[2]


def first_call(options):
    setup = "import time, numpy as np; X = np.random.rand(5000, 384).astype('f4'); "
    calls = {
        "ours": ("from skmanifoldtopo import NeighborGraph as G", "G(search='approximate').fit(X)"),
        "pynndescent": ("from pynndescent import NNDescent", "NNDescent(X, n_neighbors=16)"),
    }
    clock = "time.process_time()" if options.cpu else "time.perf_counter()"
    for name in filter(options.wants, calls):
        imports, call = calls[name]
        code = f"{setup}import sklearn, numba; t = {clock}; {imports}; {call}; print({clock} - t)"
        with tempfile.TemporaryDirectory() as cache:
            settings = {**os.environ, "NUMBA_CACHE_DIR": cache}
            yield name, float(subprocess.check_output([sys.executable, "-c", code], env=settings))


PARTS = {
    "graph": (graph, "Data|Rows|Their lists|pynndescent (s)|Recall|Ours (s)|Recall|Ratio"),
    "estimators": (estimators, "Call|Peer (s)|Result|Ours (s)|Result|Ratio"),
    "growth": (growth, "Call|Data|100,000 rows (s)|1,000,000 rows (s)|Ratio"),
    "million": (million, "Call|Data|Seconds|Peak GB|Recall|Pickle against data"),
    "compile": (first_call, "Import and first call|Seconds"),
}


class Options(argparse.Namespace):
    @property
    def n_jobs(self):
        return 1 if self.cpu else -1

    def wants(self, name):
        return not self.only or any(word in name for word in self.only)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args(namespace=Options())
    for measure, header in map(PARTS.get, options.parts):
        print_table(header.split("|"), measure(options))
