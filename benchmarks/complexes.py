"""Abstract complexes: ``python -m benchmarks.complexes [section ...]``."""

import sys
import time

import gudhi
import numpy as np

from skmanifoldtopo.complexes import (
    SimplicialComplex,
    iter_complexes,
    lightest_complex,
    minimal_complex,
    minimal_f_vector,
)
from skmanifoldtopo.datasets import make_sphere

from .harness import best_time, print_table


def _rips(X, scale):
    return SimplicialComplex.from_simplex_tree(
        gudhi.RipsComplex(points=X, max_edge_length=scale).create_simplex_tree(3)
    )


def homology():
    """From arrays of simplices to Betti numbers, against gudhi's SimplexTree."""
    rng = np.random.default_rng(0)
    minimal_complex((1, 1, 1)).betti_numbers()  # compiles
    spaces = {
        "Rips, 100 points in a square": _rips(rng.random((100, 2)), 0.15),
        "Rips, 2,000 on a sphere": _rips(make_sphere(2000)[0], 0.22),
        "Rips, 10,000 in a cube": _rips(rng.random((10_000, 3)), 0.08),
        "minimal for (1, 10^5, 10^5)": minimal_complex((1, 10**5, 10**5)),
    }

    def row(name):
        arrays = [rng.permutation(spaces[name].simplices(k).copy()) for k in range(4)]

        def with_gudhi():
            tree = gudhi.SimplexTree()
            for rows in arrays:
                tree.insert_batch(rows.T, np.zeros(len(rows)))
            tree.compute_persistence(2, persistence_dim_max=True)
            return tuple(tree.betti_numbers())

        ours, betti = best_time(lambda: SimplicialComplex.from_arrays(arrays).betti_numbers())
        theirs, expected = best_time(with_gudhi)
        assert betti == expected
        return name, len(spaces[name]), ours * 1000, theirs * 1000, f"{theirs / ours:.1f}x"

    print_table(["Complex", "Simplices", "Ours, ms", "gudhi, ms", "Ratio"], map(row, spaces))


def minimal():
    """Time to count, and to build, the least complex."""
    seconds = best_time(lambda: minimal_f_vector([10**12] * 4))[0]
    print(f"\nminimal_f_vector([10**12] * 4): {seconds * 1e6:.0f} µs")

    def row(m):
        seconds, built = best_time(lambda: minimal_complex((1, m, m)))
        return m, len(built), seconds / len(built) * 1e9

    print_table(["b1 = b2", "Simplices", "ns a simplex"], map(row, [10**4, 10**5, 10**6, 10**7]))


def enumeration():
    """Counts on six vertices. The twelve projective planes have no homology modulo 3."""

    def row(case):
        start = time.process_time()
        count = sum(1 for _ in iter_complexes(case[0], n_vertices=6, field=case[1]))
        return *case, count, time.process_time() - start

    cases = [((1,), 2), ((1,), 3), ((1, 1), 2), ((2, 1), 2), ((1, 0, 1), 2), ((1, 2, 1), 2)]
    print_table(["Betti numbers", "Field", "Complexes", "CPU seconds"], map(row, cases))


def lightest(n_runs=30):
    """The heuristic against the exact search, on 8 uniform points in the unit square."""

    def row(betti):
        clouds = np.random.default_rng(1).random((n_runs, 8, 2))
        quick = [lightest_complex(X, betti, method="heuristic").weight for X in clouds]
        start = time.process_time()
        exact = [lightest_complex(X, betti, method="exact").weight for X in clouds]
        seconds = (time.process_time() - start) / n_runs
        excess = np.divide(quick, exact) - 1
        return betti, f"{np.sum(excess < 1e-9)} of {n_runs}", f"{excess.max():.1%}", seconds * 1000

    cases = [(3, 3), (1, 0, 1), (1, 2, 1), (2, 3, 2), (1, 0, 0, 1)]
    header = ["Betti numbers", "Heuristic optimal", "Worst excess", "Exact search, CPU ms"]
    print_table(header, map(row, cases))


SECTIONS = {f.__name__: f for f in (homology, minimal, enumeration, lightest)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
