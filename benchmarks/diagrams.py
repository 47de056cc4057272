"""Tables of distances and kernels between diagrams, beside gudhi's.

python -m benchmarks.diagrams [speed] [accuracy] [level]
"""

import sys
from functools import partial

import numpy as np
from gudhi import representations as peer
from joblib import parallel_config
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import (
    DiagramDistance,
    DiagramKernel,
    PersistenceDiagrams,
    PersistenceFeatures,
    diagram_test,
)
from skmanifoldtopo.datasets import make_circle, make_orbits

from .harness import best_time, print_table

N_JOBS = 2


def rivals(ours):
    """Return gudhi's ways to the same table as a fitted model, and the tolerance of each."""
    name = getattr(ours, "metric", None) or f"{ours.kernel} kernel"
    width = getattr(ours, "bandwidth_", [1.0])[0]
    return {
        "wasserstein": [
            (partial(peer.WassersteinDistance, mode="hera"), 0.01),
            (partial(peer.WassersteinDistance, mode="pot"), 1e-9),
        ],
        "bottleneck": [(peer.BottleneckDistance, 1e-9)],
        "sliced_wasserstein": [(peer.SlicedWassersteinDistance, 1e-9)],
        "sliced_wasserstein kernel": [
            (partial(peer.SlicedWassersteinKernel, bandwidth=width), 1e-9)
        ],
        "scale_space kernel": [(partial(peer.PersistenceScaleSpaceKernel, bandwidth=width), 1e-6)],
    }[name], name


def completed(name, table, bars, ours):
    """Return gudhi's table by our definition."""
    if name == "scale_space kernel":  # it scales its Gaussians to unit mass
        return table * np.sqrt(2 * np.pi) * ours.bandwidth_[0] / ours.scale_[0]
    if name == "sliced_wasserstein kernel":
        width = ours.bandwidth_[0]
        return np.exp(-completed("sliced_wasserstein", -width * np.log(table), bars, ours) / width)
    if name != "sliced_wasserstein":
        return table
    # Of its ten directions it leaves out the last.
    line = np.array([np.cos(0.4 * np.pi), np.sin(0.4 * np.pi)])

    def along(one, other):
        return np.sort(np.append(one @ line, other.mean(axis=1) * line.sum()))

    last = [[abs(along(one, other) - along(other, one)).sum() for one in bars] for other in bars]
    return (9 * table + last) / 10


def speed_rows():
    for n_per_class, n_points, degree in [(30, 50, 1), (12, 200, 0), (12, 200, 1), (10, 1000, 1)]:
        diagrams = PersistenceDiagrams().fit_transform(make_orbits(n_per_class, n_points)[0])
        all_bars = [item[degree][np.isfinite(item[degree][:, 1])] for item in diagrams]
        for ours in [
            *map(DiagramDistance, ["wasserstein", "bottleneck", "sliced_wasserstein"]),
            *map(DiagramKernel, ["sliced_wasserstein", "scale_space"]),
        ]:
            bars = all_bars if "sliced" in repr(ours.get_params()) else all_bars[::5]
            table = ours.fit_transform(bars)
            ways, name = rivals(ours)
            our_times, times = [], []
            for n_jobs in {None, N_JOBS}:
                ours.set_params(n_jobs=n_jobs)
                our_times.append(best_time(partial(ours.fit_transform, bars), budget=0.2)[0])
                for way, tolerance in ways:
                    with parallel_config("threading"):
                        call = partial(way(n_jobs=n_jobs).fit_transform, bars)
                        seconds, theirs = best_time(call, budget=0.2)
                    theirs = completed(name, theirs, bars, ours)
                    np.testing.assert_allclose(table, theirs, tolerance, tolerance * table.max())
                    times.append(seconds)
            size = f"{len(bars)} x {np.mean([*map(len, bars)]):.0f} bars, H{degree}"
            yield size, name, min(our_times), min(times), min(times) / min(our_times)


def speed():
    print_table(["Diagrams", "Table", "Ours, s", "gudhi, s", "Ratio"], speed_rows())


def accuracy():
    clouds, y = make_orbits(60, 300, random_state=1)
    diagrams = PersistenceDiagrams().fit_transform(clouds)
    machine, neighbors = SVC(C=10, kernel="precomputed"), KNeighborsClassifier(metric="precomputed")
    models = [
        (PersistenceFeatures(), SVC(C=10)),
        (DiagramKernel(), machine),
        (DiagramKernel("scale_space"), machine),
        (DiagramDistance("sliced_wasserstein"), neighbors),
    ]
    rows = (
        (*steps, 100 * cross_val_score(make_pipeline(*steps), diagrams, y, cv=3).mean())
        for steps in models
    )
    print_table(["Step", "Model", "Accuracy, %"], rows)


def level(n_trials=1000):
    def rings(noise):
        clouds = [make_circle(40, noise=noise, random_state=rng)[0] for _ in range(4000)]
        return PersistenceDiagrams().fit_transform(clouds)

    def rejected(other, sizes, n_trials):
        pvalues = []
        for seed in range(n_trials):
            rows = rng.choice(len(plain), sum(sizes), replace=False)
            groups = plain[rows[: sizes[0]]], other[rows[sizes[0] :]]
            pvalues.append(diagram_test(*groups, n_permutations=199, random_state=seed).pvalue)
        return 100 * np.mean(np.array(pvalues) <= 0.05)

    rng = np.random.RandomState(0)
    plain, noisier = rings(0.1), rings(0.15)
    rows = (
        (sizes, rejected(plain, sizes, n_trials), rejected(noisier, sizes, n_trials // 5))
        for sizes in [(5, 5), (3, 20), (15, 15)]
    )
    print_table(["Group sizes", "Rejected: same noise, %", "Noise 0.1 against 0.15, %"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed", "accuracy", "level"]:
        {"speed": speed, "accuracy": accuracy, "level": level}[name]()
