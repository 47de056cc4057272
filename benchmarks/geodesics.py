"""Geodesics and exact neighbours against scikit-learn and scipy."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from skmanifoldtopo import GeodesicMetric
from skmanifoldtopo.neighbors import NeighborIndex

from .data import fashion_mnist, mnist
from .harness import best_time, print_table


def time_geodesics(name, X):
    def peer():
        return dijkstra(kneighbors_graph(X, 10, mode="distance", n_jobs=-1), directed=False)

    GeodesicMetric().fit_transform(X[:500])
    peer_seconds, expected = best_time(peer)
    row = [name, peer_seconds]
    for n_jobs in (None, -1):
        seconds, table = best_time(
            lambda n=n_jobs: GeodesicMetric(n_jobs=n).fit_transform(X), budget=2
        )
        np.testing.assert_allclose(table[::10], expected[::10], rtol=1e-9)
        row += [seconds, peer_seconds / seconds]
    return row


def time_neighbors(name, X):
    NeighborIndex(X[:500]).kneighbors(10)
    peer_seconds, expected = best_time(
        NearestNeighbors(n_neighbors=10, n_jobs=-1).fit(X).kneighbors
    )
    seconds, found = best_time(lambda: NeighborIndex(X).kneighbors(10, n_jobs=-1))
    np.testing.assert_allclose(found[0], expected[0], atol=1e-5)
    return name, peer_seconds, seconds, peer_seconds / seconds


def main():
    inputs = {"Swiss roll": make_swiss_roll(5000, random_state=0)[0], "MNIST": mnist()[0]}
    print_table(
        [
            "5,000 rows",
            "scikit-learn + scipy (s)",
            "Default (s)",
            "Ratio",
            "n_jobs=-1 (s)",
            "Ratio",
        ],
        (time_geodesics(*item) for item in inputs.items()),
    )
    inputs = {"MNIST, 5,000": mnist()[0], "Fashion-MNIST, 15,000": fashion_mnist(15_000)[0]}
    print_table(
        ["784 columns", "scikit-learn (s)", "Ours (s)", "Ratio"],
        (time_neighbors(*item) for item in inputs.items()),
    )


if __name__ == "__main__":
    main()
