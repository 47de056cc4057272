"""What a new user waits for: each feature's first call, with an empty cache of kernels.

    python -m benchmarks.first_use [--beside FOLDER] [part of a name ...]

``--beside`` names a checkout of another version, which is timed in turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .harness import print_table

PROGRAM = """
import time
import numpy as np
from sklearn.datasets import load_digits
from skmanifoldtopo import *
from skmanifoldtopo.datasets import make_circle, make_torus

rng, X, ring = np.random.default_rng(0), make_torus(500)[0], make_circle(500, noise=0.05)[0]
digits, y = (part[:500] for part in load_digits(return_X_y=True))
y = np.where(np.arange(500) < 30, y, np.nan)
diagrams, paths = list(np.sort(rng.random((20, 50, 2)))), [np.eye(9, k=1) + np.eye(9, k=-1)] * 9
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
CALLS = [
    "persistence(X)",
    "betti_numbers(X)",
    "ManifoldThenClassify().fit(digits, y).predict(digits)",
    "persistence(X, filtration='cech')",
    "persistence(rng.random((64, 64)), filtration='cubical')",
    "persistence(rng.random((20, 20, 20)), filtration='cubical', max_dim=2)",
    "PersistenceFeatures(input_type='images').fit_transform(digits.reshape(-1, 8, 8))",
    "PersistenceFeatures(input_type='series').fit_transform(rng.random((50, 150)))",
    "PersistenceFeatures(input_type='graphs').fit_transform(paths)",
    "PersistenceDiagrams().fit_transform(np.split(X, 10))",
    "DiagramDistance().fit_transform(diagrams)",
    "DiagramKernel().fit_transform(diagrams)",
    "NeighborGraph(search='approximate').fit_transform(rng.random((5000, 50)))",
    "NeighborMap().fit_transform(digits)",
    "Mapper().fit(ring)",
    "CircularCoordinates().fit_transform(ring)",
]


def seconds(call, checkout, cache):
    finished = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(call)],
        cwd=checkout,
        env={**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)},
        capture_output=True,
    )
    return float(finished.stdout) if finished.returncode == 0 else "fails"


def row(call, other):
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as other_cache:
        ours = [seconds(call, Path(__file__).parents[1], cache) for _ in range(3)]
        return f"`{call}`", *ours, seconds(call, other, other_cache) if other else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--beside", type=Path)
    options = parser.parse_args()
    chosen = [call for call in CALLS if any(part in call for part in options.names)]
    header = ["Call", "First process (s)", "Second", "Third", "The other version's first"]
    print_table(header, (row(call, options.beside) for call in chosen))
