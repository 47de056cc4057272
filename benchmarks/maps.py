"""NeighborMap beside umap-learn and openTSNE: ``python -m benchmarks.maps [section ...]``.

The peers take minutes, so with ``MAP_STORE=folder`` their maps and times are kept and reused.
"""

import os
import sys
import time
import warnings
from functools import cache

import numpy as np
from joblib import Memory
from sklearn.neighbors import NearestNeighbors

import skmanifoldtopo as smt

from .data import fashion_mnist
from .harness import in_fresh_process, print_table

THREADS = int(os.environ.get("OMP_NUM_THREADS", 2))
# On one thread CPU time is the same measure, and other work on the machine disturbs it less.
clock = time.process_time if THREADS == 1 else time.perf_counter
UMAP, FAST_UMAP, TSNE = PEERS = "umap-learn", "umap-learn, new pipeline", "openTSNE"
OURS = {"NeighborMap": {}, "NeighborMap, tightness 1": {"tightness": 1}}


def embed(method, X):
    if method in OURS:
        return smt.NeighborMap(**OURS[method], n_jobs=THREADS).fit_transform(X)
    if method == TSNE:
        from openTSNE import TSNE as Peer

        return np.array(Peer(n_jobs=THREADS, random_state=0).fit(X))
    from umap import UMAP as Peer

    with warnings.catch_warnings(action="ignore"):
        return Peer(compatibility_layout=method == UMAP, n_jobs=THREADS).fit_transform(X)


@cache
def warm_up(method):
    if method != TSNE:  # on fewer rows umap-learn leaves some of its code uncompiled
        embed(method, fashion_mnist(20_000)[0].astype(np.float32))


def timed(method, X, threads):
    warm_up(method)
    start = clock()
    return embed(method, X), clock() - start


stored = Memory(os.environ.get("MAP_STORE"), verbose=0).cache(timed)


def run(method, X):
    """Return the map and its seconds."""
    return (timed if method in OURS else stored)(method, X, THREADS)


def wide_rows(n_rows, n_classes=50, dimension=25, n_columns=384):
    """Overlapping classes, bent into many columns as text embeddings are."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    hidden = rng.normal(size=(n_rows, dimension)) + 0.8 * rng.normal(size=(n_classes, dimension))[y]
    bend = rng.normal(size=(dimension, n_columns)) / dimension**0.5
    X = hidden.astype(np.float32) @ bend.astype(np.float32)
    return np.tanh(X, out=X), y


def inputs(n_rows):
    X, y = fashion_mnist(n_rows)
    yield "Fashion-MNIST", X.astype(np.float32), y
    yield "384 columns", *wide_rows(n_rows)


def shape(name, seed, n_rows=1000, n_columns=10):
    """A ring of radius 1 under noise of 0.1 in every column, or one Gaussian."""
    rng = np.random.default_rng(seed)
    X, angles = rng.normal(size=(n_rows, n_columns)), rng.uniform(0, 2 * np.pi, n_rows)
    if name == "ring":
        X *= 0.1
        X[:, :2] += np.column_stack([np.cos(angles), np.sin(angles)])
    return X


def scorer(X, y):
    """Return a function that gives a map's label accuracy, neighbours kept and triplets kept."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(X.shape[0])[:5000]

    def nearest(points):
        return NearestNeighbors(n_neighbors=11).fit(points).kneighbors(points[rows])[1][:, 1:]

    def first_is_nearer(points):
        lengths = [
            np.linalg.norm(points[ends] - points[triplets[0]], axis=1) for ends in triplets[1:]
        ]
        return lengths[0] < lengths[1]

    triplets = rng.integers(X.shape[0], size=(3, 30_000))
    true, order = nearest(X), first_is_nearer(X)

    def score(Y):
        found = nearest(Y)
        votes = np.array([np.bincount(labels).argmax() for labels in y[found]])
        kept = (found[:, :, None] == true[:, None]).any(axis=2).mean()
        return 100 * np.mean(votes == y[rows]), kept, np.mean(first_is_nearer(Y) == order)

    return score


def _compare(cases, methods):
    def rows():
        for name, X, y in cases:
            score = scorer(X, y)
            for method in methods:
                Y, seconds = run(method, X)
                yield name, len(X), method, seconds, *score(Y)

    header = ["Data", "Rows", "Method", "Seconds", "Accuracy", "Neighbours kept", "Triplets kept"]
    print_table(header, rows())


def small():
    images, columns = inputs(20_000)
    _compare([images], [*PEERS, *OURS])
    _compare([columns], [UMAP, FAST_UMAP, "NeighborMap"])


def large():
    _compare(inputs(70_000), [UMAP, FAST_UMAP, "NeighborMap"])


def shapes(n_draws=20):
    """How often the map has the Betti numbers of the data."""

    def n_right(method, name, betti):
        maps = (run(method, shape(name, seed))[0] for seed in range(n_draws))
        with warnings.catch_warnings(action="ignore"):
            return sum(smt.betti_numbers(Y, max_dim=1) == betti for Y in maps)

    rows = (
        (method, n_right(method, "ring", (1, 1)), n_right(method, "Gaussian", (1, 0)))
        for method in [*PEERS, *OURS]
    )
    print_table([f"Of {n_draws} draws", "One ring", "One lump"], rows)


def _map_a_million():
    X, y = wide_rows(1_000_000)
    start = clock()
    Y = smt.NeighborMap(n_jobs=THREADS).fit_transform(X)
    seconds = clock() - start
    near = NearestNeighbors(n_neighbors=2).fit(Y).kneighbors(Y[:5000])[1][:, 1]
    return seconds, 100 * np.mean(y[near] == y[:5000])


def million():
    _, gigabytes, (seconds, accuracy) = in_fresh_process(_map_a_million)
    print_table(["Seconds", "Peak GB", "Nearest has the class"], [(seconds, gigabytes, accuracy)])


SECTIONS = {f.__name__: f for f in (small, large, shapes, million)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
