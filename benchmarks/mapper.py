"""Mapper's defaults on known shapes, and its time beside KeplerMapper's.

python -m benchmarks.mapper [shapes] [speed]
"""

import sys
from functools import partial

import kmapper
import numpy as np
from sklearn.cluster import DBSCAN

from skmanifoldtopo import Mapper
from skmanifoldtopo.complexes import SimplicialComplex

from .harness import best_time, print_table

N_JOBS = 2


def sample(shape, n_rows, noise, seed):
    rng = np.random.default_rng(1000 + seed)
    angles = rng.uniform(0, 2 * np.pi, n_rows)
    radii = np.sqrt(rng.random((n_rows, 1))) if shape == "disc" else 1
    return radii * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(
        0, noise, (n_rows, 2)
    )


def shapes():
    def n_right(shape, noise, n_rows, n_seeds):
        fits = (Mapper().fit(sample(shape, n_rows, noise, seed)) for seed in range(n_seeds))
        wanted = (1, int(shape == "ring"))
        return f"{sum(fit.complex_.betti_numbers(max_dim=1) == wanted for fit in fits)}/{n_seeds}"

    sizes = {100: 50, 200: 50, 500: 50, 2000: 50, 20_000: 10}
    cases = [("ring", noise) for noise in (0, 0.05, 0.1, 0.2, 0.3)] + [("disc", 0), ("disc", 0.1)]
    rows = ((*case, *(n_right(*case, *size) for size in sizes.items())) for case in cases)
    print_table(["Shape", "Noise", *(f"{size:,} rows" for size in sizes)], rows)


def kepler(X, radius, n_jobs):
    # Its overlap is also a share of an interval.
    cover, clusterer = kmapper.Cover(12, 0.5), DBSCAN(radius, min_samples=5, n_jobs=n_jobs)
    graph = kmapper.KeplerMapper().map(X[:, :1], X, cover=cover, clusterer=clusterer)
    number = {name: k for k, name in enumerate(graph["nodes"])}
    return SimplicialComplex([number[name] for name in names] for names in graph["simplices"])


def speed():
    X = sample("ring", 100_000, 0.05, 0)
    Mapper().fit(X[:500])
    seconds, ours = best_time(partial(Mapper(0, n_jobs=N_JOBS).fit, X))
    rows = [("Mapper(0)", seconds, 1.0, ours.complex_.betti_numbers(max_dim=1))]
    for radius in 0.005, 0.01, 0.02, 0.04:
        theirs, nerve = best_time(partial(kepler, X, radius, N_JOBS))
        name = f"kmapper, DBSCAN({radius})"
        rows.append((name, theirs, theirs / seconds, nerve.betti_numbers(max_dim=1)))
    print_table(["100,000 points on a ring", "Seconds", "Ratio", "Components, loops"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["shapes", "speed"]:
        {"shapes": shapes, "speed": speed}[name]()
