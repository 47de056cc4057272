"""Accuracy, confidence and speed of the inference of Betti numbers.

Run ``python -m benchmarks.betti [section...]``. Only "accuracy", "false_holes", "confidence" and
"speed" use the held-out shapes.
"""

import sys
import warnings
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from skmanifoldtopo import (
    GeodesicMetric,
    betti_numbers,
    bottleneck_distance,
    confidence_band,
    datasets,
    infer_topology,
    persistence,
)
from skmanifoldtopo.topology._inference._counts import DOUBTS, MAX_SAMPLES, examine, infer
from skmanifoldtopo.topology._inference._links import Settings
from skmanifoldtopo.topology._inference._sample import draw_sample

from .betti_shapes import CONDITIONS, HELD_OUT, TUNING, extruded, ring, sample
from .data import point_clouds
from .harness import best_time, print_table

ABLATIONS = {
    "none": {},
    "no removal of noise axes": {"denoise": False},
    "no cap on a point's spacing": {"spacing_cap": 1e9},
    "gaps ignore direction": {"slant_power": 0.0},
    "one widest gap, the curve's": {"gap_decay": 0.0},
    "one widest gap, the surface's": {"gap_decay": 0.0, "curve_gap": 1.26},
    "no floor under the widest gap": {"solid_gap": 0.0},
    "dimension from growth alone": {"flatness_weight": 0.0},
    "loops cross any gap that joins": {"loop_gap": 1.0},
    "loops trusted among folds": {"harmless_crowding": np.inf},
    "no allowance at junctions": {"straight": 2.0},
    "paths take slanted links": {"most_slant": np.inf},
    "no allowance at rims": {"rim_allowance": 0.0},
    "grids treated as random": {"detect_grids": False},
    "no stretch for path lengths": {"path_stretch": 1.0},
    "voids trusted among folds": {"folded_void_birth": 1.2},
    "voids need no lifetime": {"void_death": 1.0, "void_lifetime": 1.0},
    "chambers count as voids": {"merge_chambers": False},
    "loops as if there were no void": {"closed_loop_death": 1.12},
    "hole scale 2.0": {"hole_scale": 2.0},
    "hole scale 2.8": {"hole_scale": 2.8},
    "3 ln n links": {"links_per_log": 3.0},
    "spacing from ln n neighbours": {"spacing_per_log": 1.0},
    "6 neighbours for directions": {"n_directions": 6},
    "landmarks twice as far apart": {"cover_radius": 0.7},
}


def report_on(X, **options):
    return infer(np.ascontiguousarray(X), max_dim=2, field=2, **options)


def has_no_hole(shape):
    return not any(shape.betti[1:])


def thinned(shapes, seed):
    """Yield samples from a shape's least adequate size down to an eighth of it."""
    for shape, condition, factor in product(shapes, CONDITIONS, (1, 1.5, 2, 3, 5, 8)):
        yield shape, sample(shape, condition, seed, int(shape.size / factor))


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
    print_table(["Held-out shape", "Betti", *CONDITIONS], exact_counts(HELD_OUT, range(3, 6)))


def tuning():
    print_table(["Tuning shape", "Betti", *CONDITIONS], exact_counts(TUNING, range(1)))


def false_holes():
    """Half of the samples have an adequate size, and half have a half or a third of the least."""

    def rows():
        for shape in filter(has_no_hole, HELD_OUT):
            sizes = [None] * 5 + [shape.size // 2] * 3 + [shape.size // 3] * 2
            counts = np.zeros(2, dtype=int)
            for condition, (seed, n) in product(CONDITIONS, enumerate(sizes, start=30)):
                counts[int(n is not None)] += any(
                    report_on(sample(shape, condition, seed, n)).betti[1:]
                )
            yield shape.name, *counts.tolist()

    print_table(["Held-out shape", "False holes, 25 adequate", "25 sparse"], rows())


def confidence():
    reports = [(shape, report_on(X)) for shape, X in thinned(HELD_OUT, 21)]
    given = np.array([report.confidence for _, report in reports])
    is_right = np.array([report.betti == shape.betti for shape, report in reports])
    bins = {"0.9 or more": given >= 0.9, "0.5 to 0.9": (given >= 0.5) & (given < 0.9)}
    bins["under 0.5 (warns)"] = given < 0.5
    print_table(
        ["Confidence", "Answers", "Right", "Share"],
        [
            (name, int(rows.sum()), int(is_right[rows].sum()), f"{is_right[rows].mean():.1%}")
            for name, rows in bins.items()
        ],
    )


def calibrate():
    """Fit the weights of the confidence. Wrong answers count threefold, to err on the low side."""
    doubts, is_right = [], []
    for shape, X in (case for seed in (0, 1) for case in thinned(TUNING, seed)):
        space = draw_sample(X, "euclidean", MAX_SAMPLES, denoise=True, n_jobs=None).space
        found = examine(space, 2, 2, False, Settings(), None)
        doubts.append(found.doubts)
        is_right.append(found.betti == shape.betti)
    model = LogisticRegression(C=100, class_weight={False: 3, True: 1}).fit(doubts, is_right)
    weights = zip(DOUBTS, -model.coef_[0], strict=True)
    print_table(["Term", "Log odds"], [("intercept", model.intercept_[0]), *weights])
    return np.array(doubts), np.array(is_right)


def ablation():
    """Count errors where each step matters most: on the smallest adequate samples, and below."""
    by_name = {shape.name: shape for shape in TUNING}
    small = [shape for shape in TUNING if shape.size == 300]
    adequate = [
        (sample(shape, condition, 2, shape.size), shape.betti)
        for shape, condition in product(small, CONDITIONS)
    ]
    rolled = [
        sample(by_name[name], condition, seed, by_name[name].size // factor)
        for name, condition, factor, seed in product(
            ("Swiss roll", "helix", "spiral"), CONDITIONS, (2, 3), range(2)
        )
    ]
    tori = [datasets.make_torus(300, random_state=seed)[0] for seed in range(17)]
    tori += [gridded_torus(*sides, radius=3) for sides in [(30, 10), (25, 12), (20, 15)]]
    rng = np.random.default_rng(0)
    eights = [sample(by_name["figure eight"], "uneven", seed, 300) for seed in range(20)]
    others = [(X, (1, 2, 0), "euclidean") for X in eights]
    others += [(rng.normal(size=(300, dim)), (1, 0, 0), "euclidean") for dim in (5, 8, 12, 20)]
    others += [(sample(by_name["circle"], "outliers", 0, 2000), (1, 1, 0), "euclidean")]
    for seed in range(5):
        paths = GeodesicMetric().fit_transform(sample(by_name["disc"], "clean", seed, 300))
        others.append((paths, (1, 0, 0), "precomputed"))

    def errors(settings):
        def betti(X, **options):
            return report_on(X, settings=settings, **options).betti

        return (
            sum(betti(X) != truth for X, truth in adequate),
            sum(any(betti(X)[1:]) for X in rolled),
            sum(betti(X) != (1, 2, 1) for X in tori),
            sum(betti(X, metric=metric) != truth for X, truth, metric in others),
        )

    sets = {"Adequate": adequate, "Sparse rolls": rolled, "Small tori": tori, "Other": others}
    print_table(
        ["Change", *(f"{name} ({len(cases)})" for name, cases in sets.items())],
        ((name, *errors(Settings(**changes))) for name, changes in ABLATIONS.items()),
    )


def guards():
    """Two constants matter on one kind of cloud each."""
    rng = np.random.default_rng(0)
    tubes = [extruded(ring(1), 6)(rng, 300) for _ in range(10)]
    cluttered = [
        np.vstack([ring(1)(rng, 2000), rng.uniform(-1.5, 1.5, (500, 2))]) for _ in range(10)
    ]

    def rows():
        for name, clouds, change in [
            ("voids born at any scale; long tubes", tubes, {"void_birth": 9.0}),
            (
                "no least share for a component; circles in 20% clutter",
                cluttered,
                {"least_share": 0.0},
            ),
        ]:
            both = Settings(), Settings(**change)
            yield (
                name,
                *(sum(report_on(X, settings=s).betti != (1, 1, 0) for X in clouds) for s in both),
            )

    print_table(["Change; clouds", "Errors in 10, as it is", "With the change"], rows())


def sparse():
    """The width asked of a loop trades false holes in sheets against the loops of thin tubes."""
    by_name = {shape.name: shape for shape in TUNING}

    def draw(names, conditions, factors):
        cases = product(map(by_name.get, names), conditions, factors, range(600, 620))
        return [sample(shape, how, seed, shape.size // by) for shape, how, by, seed in cases]

    rng = np.random.default_rng(0)
    sheets = draw(("disc", "saddle", "bowl", "S sheet"), CONDITIONS, (1, 2, 3))
    groups = {
        "sheets of 100 to 300 points": (sheets, (0, 0)),
        "long tubes of 200 points": ([extruded(ring(1), 6)(rng, 200) for _ in range(100)], (1, 0)),
        "sparse spirals and helices, clean": (draw(("spiral", "helix"), ["clean"], (2, 3)), (0, 0)),
        "the same with outliers": (draw(("spiral", "helix"), ["outliers"], (2, 3)), (0, 0)),
    }
    widths = (0.95, 1.0, Settings().open_loop_death)

    def rows():
        for name, (clouds, holes) in groups.items():
            errors = [
                sum(report_on(X, settings=settings).betti[1:] != holes for X in clouds)
                for settings in (Settings(open_loop_death=width) for width in widths)
            ]
            yield name, len(clouds), *errors

    print_table(["Clouds", "Samples", *(f"Errors at {width}" for width in widths)], rows())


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
    tori = [datasets.make_torus(300, random_state=seed)[0] for seed in range(7000, 7300)]
    is_right = np.array([report_on(X).betti == (1, 2, 1) for X in tori])
    lifetimes = [[np.diff(bars[-3:])[:, 0] for bars in persistence(X, max_dim=2)] for X in tori]
    is_clear = np.array([h1[1] > 1.5 * h1[0] and h2[2] > 1.5 * h2[1] for _, h1, h2 in lifetimes])
    print_table(
        ["Random tori of 300 points", "Samples", "Right"],
        [
            ("all", len(tori), int(is_right.sum())),
            ("true bars 1.5 times the others", int(is_clear.sum()), int(is_right[is_clear].sum())),
        ],
    )


def speed():
    warnings.simplefilter("ignore")
    infer_topology(datasets.make_torus(800, noise=0.05, n_features=20)[0])

    def seconds(function, X):
        return best_time(lambda: function(X), budget=1e-9)[0]

    pairs = enumerate(HELD_OUT * 2)
    clouds = [sample(shape, CONDITIONS[(i + i // len(HELD_OUT)) % 5], 0) for i, shape in pairs]
    rng = np.random.default_rng(0)
    inputs = {
        f"{len(clouds)} held-out samples of 300 to 3,000 points": clouds,
        "circle, 100 points": [datasets.make_circle(100, random_state=i)[0] for i in range(9)],
        "Gaussian, 3,000 points in 8 and 784 dimensions": [
            rng.normal(size=(3000, d)) for d in (8, 784)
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


SECTIONS = [
    accuracy,
    false_holes,
    confidence,
    real,
    speed,
    band,
    tuning,
    ablation,
    guards,
    sparse,
    calibrate,
]

if __name__ == "__main__":
    sections = {section.__name__: section for section in SECTIONS}
    for name in sys.argv[1:] or sections:
        sections[name]()
