"""Clouds whose holes noise has partly filled, and real or dependent rows that have none.

Each generator yields a name, the rows, their numbers of loops and voids, and their angles or None.
"""

import os

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from sklearn import datasets as tables
from sklearn.preprocessing import scale

from skmanifoldtopo import datasets


def spike_counts(rng, n_angles, n_cells, peak, n_rows=2000):
    """Return the roots of Poisson counts of head-direction (one angle) or grid cells (two)."""
    angles = rng.uniform(0, 2 * np.pi, (n_rows, n_angles))
    waves = np.ones((1, 3)) if n_angles == 1 else np.array([[1, 0, 1], [0, 1, 1]])
    preferred = rng.uniform(0, 2 * np.pi, (n_cells, n_angles))
    tuning = np.exp((np.cos((angles[:, None] - preferred) @ waves) - 1).sum(axis=2))
    return np.sqrt(rng.poisson(peak * rng.uniform(0.5, 1.5, n_cells) * (tuning + 0.03))), angles


def noisy(seed, n_rows=1000):
    """Shapes with noise in 50 columns, after Damrich, Berens and Kobak (2024), and neurons."""
    rng = np.random.default_rng(seed)

    def draw(space, noise):
        maker = getattr(datasets, f"make_{space}")
        return maker(n_rows, noise=noise, n_features=50, random_state=rng.integers(2**31))

    levels = {
        "circle": (0.25, 0.35),
        "sphere": (0.2, 0.3),
        "torus": (0.15, 0.2, 0.25),
        "linked_circles": (0.2,),
    }
    for space, noises in levels.items():
        for noise in noises:
            X, angles = draw(space, noise)
            angles = angles.reshape(n_rows, -1) if space in ("circle", "torus") else None
            yield (
                f"{space.replace('_', ' ')}, noise {noise}",
                X,
                datasets.known_betti_numbers(space)[1:],
                angles,
            )
    X, angles = draw("circle", 0.1)
    clutter = rng.uniform(X.min(axis=0), X.max(axis=0), (3 * n_rows // 10, 50))
    yield "circle, 30% outliers", np.vstack([X, clutter]), (1, 0), angles.reshape(-1, 1)
    for name, n_angles, n_cells, peaks in [
        ("head direction", 1, 60, (0.5, 1)),
        ("grid cells", 2, 150, (1, 2)),
    ]:
        for peak in peaks:
            X, angles = spike_counts(rng, n_angles, n_cells, peak, 2 * n_rows)
            yield f"{name}, peak {peak}", X, (n_angles, n_angles - 1), angles
    months = 2 * np.pi * np.arange(240) / 12
    X = sliding_window_view(10 * np.sin(months) + rng.normal(0, 2, 240), 12)
    yield "windows of a seasonal series", X, (1, 0), months[: len(X), None]


def cell_cycle(seed):
    """Draw 3,000 cells from the ``.npy`` table named by ``CELL_CYCLE``, if that is set."""
    if path := os.environ.get("CELL_CYCLE"):
        X = np.random.default_rng(seed).permutation(np.load(path))[:3000]
        yield "cell cycle", X, (1, 0), None


def hole_free(seed):
    rng = np.random.default_rng(seed)
    for memory, width in [(0.9, 60), (0.97, 24), (0.995, 12)]:
        series = lfilter([1], [1, -memory], rng.normal(size=600))
        yield "autoregressive windows", sliding_window_view(series, width), (0, 0), None
    for name in ("iris", "wine", "breast_cancer", "diabetes"):
        X = rng.permutation(scale(getattr(tables, f"load_{name}")().data))
        yield "real tables", X[: 4 * len(X) // 5], (0, 0), None
    for dim, noise in [(2, 0.02), (2, 0.1), (3, 0.05)]:
        X = np.pad(rng.random((600, dim)), [(0, 0), (0, 50 - dim)])
        yield "noisy squares and cubes", X + rng.normal(0, noise, X.shape), (0, 0), None
