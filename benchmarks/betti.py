"""Accuracy, confidence and speed of the inference of Betti numbers.

Run ``python -m benchmarks.betti [section...]``. The sections "tuning" and "ablation" use the shapes
and seeds that set the constants, and the others do not.
"""

import sys
import warnings
from collections import defaultdict
from itertools import chain, product
from unittest.mock import patch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from skmanifoldtopo import (
    CircularCoordinates,
    GeodesicMetric,
    betti_numbers,
    bottleneck_distance,
    confidence_band,
    datasets,
    infer_topology,
    persistence,
)
from skmanifoldtopo.topology._inference import _counts
from skmanifoldtopo.topology._inference._links import Settings
from skmanifoldtopo.topology._inference._sample import draw_sample, few_coordinates

from .betti_noisy import cell_cycle, hole_free, noisy, spike_counts
from .betti_shapes import CONDITIONS, TESTING, TUNING, extruded, ring, sample
from .data import point_clouds
from .harness import best_time, print_table

ABLATIONS = {
    "none": {},
    "no holes from the density": {"loop_score": 1e9, "void_score": 1e9, "clear_ratio": 1e9},
    "dips of 3.5 standard errors": {"loop_score": 3.5},
    "a tube's void as deep as a sphere's": {"tube_discount": 1.0},
    "shallow dips beside deep ones": {"least_depth": 0.0},
    "rims of dips cross any gap": {"dip_gap": 9.0},
    "one widest gap, the surface's": {"gap_decay": 0.0, "curve_gap": 1.26},
    "no floor under the widest gap": {"solid_gap": 0.0},
    "dimension from growth alone": {"flatness_weight": 0.0},
    "loops cross any gap that joins": {"loop_gap": 1.0},
    "loops trusted among folds": {"harmless_crowding": np.inf},
    "no allowance at junctions": {"straight": 2.0},
    "no allowance at rims": {"rim_allowance": 0.0},
    "no stretch for path lengths": {"path_stretch": 1.0},
    "voids trusted among folds": {"folded_void_birth": 1.2},
    "voids born at any scale": {"void_birth": 9.0},
    "loops as if there were no void": {"closed_loop_death": 1.12},
}


def report_on(X):
    return _counts.infer(np.ascontiguousarray(X), max_dim=2, field=2)


def has_no_hole(shape):
    return not any(shape.betti[1:])


def thinned(shapes, seed):
    """Yield samples from a shape's least adequate size down to an eighth of it."""
    for turn, (shape, factor) in enumerate(product(shapes, (1, 1.5, 2, 3, 5, 8))):
        X = sample(shape, CONDITIONS[turn % 5], seed, int(shape.size / factor))
        yield shape.name, X, shape.betti, None


def gridded_torus(n_round, n_across, radius=2):
    u, v = 2 * np.pi * np.indices((n_round, n_across)).reshape(2, -1) / [[n_round], [n_across]]
    ring = radius + np.cos(v)
    return np.column_stack([ring * np.cos(u), ring * np.sin(u), np.sin(v)])


def exact_counts(shapes, seeds):
    totals = np.zeros(len(CONDITIONS), dtype=int)
    for shape in shapes:
        counts = [
            sum(report_on(sample(shape, condition, seed)).betti == shape.betti for seed in seeds)
            for condition in CONDITIONS
        ]
        totals += counts
        yield shape.name, shape.betti, *counts
    n_cases = len(shapes) * len(seeds) * len(CONDITIONS)
    yield "all", f"{totals.sum()} of {n_cases}", *totals.tolist()


def accuracy():
    print_table(["Test shape", "Betti", *CONDITIONS], exact_counts(TESTING, range(6, 8)))


def tuning():
    print_table(["Tuning shape", "Betti", *CONDITIONS], exact_counts(TUNING, range(1)))


def false_holes():
    """Half of the samples have the least adequate size, and half have a half or a third of it."""

    def rows():
        for shape in filter(has_no_hole, TESTING):
            sizes = [shape.size] * 2 + [shape.size // 2, shape.size // 3]
            counts = np.zeros(2, dtype=int)
            for condition, (seed, n) in product(CONDITIONS, enumerate(sizes, start=40)):
                counts[int(n is not None)] += any(
                    report_on(sample(shape, condition, seed, n)).betti[1:]
                )
            yield shape.name, *counts.tolist()

    print_table(["Test shape", "False holes, 10 adequate", "10 sparse"], rows())


def noise():
    """Count right loops and voids, then check the confidence on these and on thinned shapes."""
    kinds = [(noisy, 4), (cell_cycle, 10), (hole_free, 10)]
    cases = chain.from_iterable(kind(100 + seed) for kind, count in kinds for seed in range(count))
    by_name, answers = defaultdict(list), []

    def judge(X, truth):
        report = report_on(X)
        answers.append((report.confidence, report.betti[-len(truth) :] == truth))
        return answers[-1][1]

    for name, X, holes, _ in cases:
        by_name[name].append(judge(X, holes))
    print_table(["Cloud", "Samples", "Right"], [(k, len(v), sum(v)) for k, v in by_name.items()])
    for _, X, betti, _ in thinned(TESTING, 22):
        judge(X, betti)
    given, is_right = np.transpose(answers)
    bins = {"0.85 or more": given >= 0.85, "0.5 to 0.85": (given >= 0.5) & (given < 0.85)}
    bins["under 0.5 (warns)"] = given < 0.5
    print_table(
        ["Confidence", "Answers", "Right", "Share"],
        [
            (name, int(rows.sum()), int(is_right[rows].sum()), f"{is_right[rows].mean():.1%}")
            for name, rows in bins.items()
        ],
    )


def angles():
    """DREiMac is told how many loops there are, and gets only the first principal axes."""
    from dreimac import ToroidalCoords
    from sklearn.decomposition import PCA

    def agreement(found, truth):
        # Any two of the three waves of grid cells are a right answer.
        truth = np.column_stack([truth, truth.sum(axis=1)])
        turns = np.exp(1j * np.stack([found, -found])[:, : len(truth)])
        best = np.abs(np.exp(-1j * truth.T) @ turns).max(axis=(0, 1))
        return f"{best.min() / len(truth):.2f}"

    def rows():
        for name, X, _, truth in noisy(100):
            if truth is not None:
                count = truth.shape[1]
                axes = PCA(6 if "grid" in name else count + 1).fit_transform(X)
                peer = ToroidalCoords(axes, min(200 * count, len(X)), prime=47)
                theirs = peer.get_coordinates(cocycle_idxs=list(range(count)), standard_range=False)
                ours = CircularCoordinates(count).fit_transform(X)
                yield name, agreement(ours, truth), agreement(np.transpose(theirs), truth)

    warnings.simplefilter("ignore")
    print_table(["Cloud", "Our agreement", "DREiMac's"], rows())


def ablation():
    """Count errors where each step matters most: on the smallest adequate samples, and below."""
    by_name = {shape.name: shape for shape in TUNING}
    small = [shape for shape in TUNING if shape.size == 300]
    rng, rolls = np.random.default_rng(0), ("Swiss roll", "helix", "spiral")
    tori = [datasets.make_torus(300, random_state=seed)[0] for seed in range(12)]
    tori += [gridded_torus(*sides, radius=3) for sides in [(30, 10), (25, 12), (20, 15)]]
    discs = [sample(by_name["disc"], "clean", seed, 300) for seed in range(5)]
    sets = {
        "Adequate": [
            (sample(shape, how, 2, 300), shape.betti)
            for shape, how in list(product(small, CONDITIONS))[::3]
        ],
        "Sparse rolls": [
            (sample(by_name[name], how, seed, by_name[name].size // factor), (0, 0))
            for name, how, factor, seed in product(rolls, CONDITIONS, (2, 3), [0])
        ],
        "Small tori": [(X, (1, 2, 1)) for X in tori],
        "Other": [
            (sample(by_name["figure eight"], "uneven", seed, 300), (1, 2, 0)) for seed in range(20)
        ]
        + [(extruded(ring(1), 6)(rng, 300), (1, 1, 0)) for _ in range(5)]
        + [(GeodesicMetric().fit_transform(X), (1, 0, 0)) for X in discs],
        "Noisy": [case[1:3] for case in noisy(0)],
    }

    def count_errors(X, truth):
        metric = "precomputed" if X.shape[0] == X.shape[1] else "euclidean"
        drawn = draw_sample(X, metric, _counts.MAX_SAMPLES, None)
        blurs = _counts.blur(few_coordinates(drawn.space), drawn.are_windows, _counts._ON_TABLES)
        with patch.object(_counts, "blur", return_value=blurs):  # no setting changes them
            found = [_counts.examine(drawn, 2, 2, Settings(**each)) for each in ABLATIONS.values()]
        return [each.betti[-len(truth) :] != truth for each in found]

    errors = [np.sum([count_errors(*case) for case in cases], axis=0) for cases in sets.values()]
    print_table(
        ["Change", *(f"{name} ({len(cases)})" for name, cases in sets.items())],
        zip(ABLATIONS, *np.array(errors).tolist(), strict=True),
    )


def real():
    files = point_clouds()
    clouds = {name: files[name] for name in ("turntable_cat", "torus_1307") if name in files}
    for sides in [(30, 10), (25, 12), (20, 15), (15, 20), (12, 25)]:
        clouds["torus, {} x {} grid".format(*sides)] = gridded_torus(*sides)
    reports = {name: infer_topology(X) for name, X in clouds.items()}
    print_table(
        ["Cloud", "Betti", "Confidence"],
        [(name, report.betti, f"{report.confidence:.2f}") for name, report in reports.items()],
    )
    tori = (datasets.make_torus(300, random_state=seed)[0] for seed in range(7000, 7100))
    print("Right on 100 tori of 300 points:", sum(report_on(X).betti == (1, 2, 1) for X in tori))


def speed():
    warnings.simplefilter("ignore")
    infer_topology(datasets.make_torus(800, noise=0.05, n_features=20)[0])

    def seconds(function, X):
        return best_time(lambda: function(X), budget=1e-9)[0]

    clouds = [sample(shape, CONDITIONS[i % 5], 0) for i, shape in enumerate(TESTING)]
    rng = np.random.default_rng(0)
    inputs = {
        f"{len(clouds)} test samples of 300 to 3,000 points": clouds,
        "circle, 100 points": [datasets.make_circle(100, random_state=i)[0] for i in range(9)],
        "Gaussian, 3,000 points in 8 and 784 dimensions": [
            rng.normal(size=(3000, d)) for d in (8, 784)
        ],
        "5,000 rows: noisy torus, grid cells, autoregressive windows": [
            datasets.make_torus(5000, noise=0.2, n_features=50)[0],
            spike_counts(rng, 2, 150, 2, 5000)[0],
            sliding_window_view(lfilter([1], [1, -0.9], rng.normal(size=5059)), 60),
        ],
        "torus and solid cube, 1,000,000 points": [
            datasets.make_torus(10**6, noise=0.05)[0],
            rng.random((10**6, 3)),
        ],
    }

    def rows():
        for name, group in inputs.items():
            times = [[seconds(f, X) for X in group] for f in (betti_numbers, infer_topology)]
            yield name, *(float(summary(t)) for t in times for summary in (np.median, max))

    print_table(
        ["Input", "betti_numbers, median s", "most", "infer_topology, median s", "most"], rows()
    )


def band():
    """Compare each sample's Cech diagrams with the shape's, whose one hole is the bar [0, 1)."""

    def rows():
        makers = [("circle", datasets.make_circle, 1), ("sphere", datasets.make_sphere, 2)]
        for (name, make, degree), n in product(makers, (100, 600)):
            truth = [np.array([[0, np.inf]]), np.empty((0, 2)), np.empty((0, 2))]
            truth[degree] = np.array([[0.0, 1.0]])
            covers, found, widths = 0, 0, []
            for seed in range(100):
                X = make(n, random_state=seed)[0]
                widths.append(confidence_band(X, filtration="cech", n_subsamples=100))
                diagrams = persistence(X, max_dim=degree, filtration="cech")
                errors = [bottleneck_distance(bars, truth[k]) for k, bars in enumerate(diagrams)]
                covers += max(errors) <= widths[-1] / 2
                found += np.diff(diagrams[-1]).max() > widths[-1]
            yield name, n, float(np.median(widths)), int(covers), int(found)

    print_table(["Shape", "Points", "Median band", "Covers, of 100", "Hole above the band"], rows())


SECTIONS = [accuracy, false_holes, noise, angles, real, speed, band, tuning, ablation]

if __name__ == "__main__":
    sections = {section.__name__: section for section in SECTIONS}
    for name in sys.argv[1:] or sections:
        sections[name]()
