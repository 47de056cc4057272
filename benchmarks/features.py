"""Cech persistence, vectorisers and PersistenceFeatures against gudhi, and ORBIT5K.

python -m benchmarks.features [cech] [degenerate] [nerves] [vectorisers] [clouds] [table]
[orbits]
"""

import itertools
import sys

import numpy as np
from gudhi import representations
from gudhi.sklearn import CechPersistence, RipsPersistence
from scipy.stats import ortho_group
from sklearn.datasets import make_swiss_roll
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skmanifoldtopo import PersistenceDiagrams, PersistenceFeatures, betti_numbers, persistence
from skmanifoldtopo.datasets import make_circle, make_orbits, make_sphere, make_torus

from .harness import best_time, print_table

RNG = np.random.default_rng(7)
CURVES = ["betti", "landscape", "silhouette", "entropy"]


def lifetime(bar):
    return bar[1] - bar[0]


def time_cech(name, clouds):
    top = clouds[0].shape[1] - 1
    persistence(clouds[0][:50], max_dim=top, filtration="cech")
    ours, found = best_time(
        lambda: [persistence(x, max_dim=top, filtration="cech") for x in clouds]
    )
    theirs, expected = best_time(lambda: CechPersistence(range(top + 1)).fit_transform(clouds))
    for first, second in zip(found[0], expected[0], strict=True):
        first, second = (np.sort(x[lifetime(x.T) > 1e-9], axis=0) for x in (first, second))
        np.testing.assert_allclose(first, second, atol=1e-9)
    return name, ours, theirs, theirs / ours


def print_cech(inputs):
    rows = (time_cech(name, clouds) for name, clouds in inputs.items())
    print_table(["Cech, all degrees, one thread", "Ours (s)", "gudhi (s)", "Ratio"], rows)


def cech():
    print_cech(
        {
            "100 planar clouds of 1,000": RNG.random((100, 1000, 2)),
            "1,000 planar clouds of 100": RNG.random((1000, 100, 2)),
            "200,000 planar points": RNG.random((1, 200_000, 2)),
            "50,000 points in a cube": RNG.random((1, 50_000, 3)),
            "20,000 points near a torus": [make_torus(20_000, noise=0.02)[0]],
            "2,000 points in 4-D": RNG.random((1, 2000, 4)),
            "300 points in 5-D": RNG.random((1, 300, 5)),
        }
    )


def degenerate():
    def grid(side, dim):
        return np.array(list(itertools.product(np.linspace(0, 1, side), repeat=dim)))

    print_cech(
        {
            "200 x 200 grid": [grid(200, 2)],
            "15 x 15 x 15 grid, rotated": [grid(15, 3) @ ortho_group.rvs(3, random_state=0)],
            "20,000 cocircular points": [make_circle(20_000)[0]],
            "5,000 cospherical points": [make_sphere(5000)[0]],
            "5,000 collinear points": [RNG.random((5000, 1)) * [1.0, 2.0]],
        }
    )


def nerves():
    def row(name, make, n_points, n_features, noise, radius):
        X = make(n_points, noise=noise, n_features=n_features)[0]
        betti_numbers(X[:100], radius)
        seconds, betti = best_time(lambda: betti_numbers(X, radius))
        return name, n_points, n_features, noise, radius, betti, seconds

    cases = [
        ("circle", make_circle, 1000, 50, 0.001, 0.5),
        ("circle", make_circle, 500, 50, 0.01, 0.3),
        ("sphere", make_sphere, 2000, 10, 0.01, 0.3),
        ("torus", make_torus, 2000, 20, 0.01, 0.6),
    ]
    header = ["Shape", "Points", "Coordinates", "Noise", "Radius", "Betti numbers", "Seconds"]
    print_table(header, (row(*case) for case in cases))


def gudhi_features(kind, diagrams, grid):
    """gudhi's version of one kind of features, on our grid and with our height of a tent."""
    span = {"sample_range": [grid[0], grid[-1]], "resolution": len(grid)}
    if kind == "betti":
        return representations.BettiCurve(predefined_grid=grid).fit_transform(diagrams)
    if kind == "entropy":
        return representations.Entropy().fit_transform(diagrams)
    if kind == "landscape":
        return representations.Landscape(**span).fit_transform(diagrams) / np.sqrt(2)
    if kind == "silhouette":
        return representations.Silhouette(lifetime, **span).fit_transform(diagrams) / np.sqrt(2)
    image = representations.PersistenceImage(1.0, lambda bar: bar[1], im_range=[0.5, 19.5] * 2)
    return image.fit_transform(diagrams).reshape(-1, 20, 20).swapaxes(1, 2).reshape(-1, 400)


def vectorisers():
    def row(kind, n_diagrams, n_bars):
        # Births and lifetimes span 0 to 20, so that a pixel is one unit wide for both libraries.
        bars = RNG.uniform(0.01, 1, (n_diagrams, n_bars, 2)) ** [1, 3]
        bars[..., 0] -= bars[..., 0].min()
        diagrams = list(np.cumsum(20 * bars / bars.max(axis=(0, 1)), axis=2))
        model = PersistenceFeatures(kind, input_type="diagrams").fit(diagrams[:2])
        ours, found = best_time(lambda: model.fit_transform(diagrams))
        theirs, expected = best_time(
            lambda: gudhi_features(kind, diagrams, model.scales_[0]), budget=0.3
        )
        assert np.isclose(found, expected, atol=1e-8).mean() > 0.999  # an end may sit on a scale
        return kind, f"{n_diagrams:,} x {n_bars:,}", 1000 * ours, 1000 * theirs, theirs / ours

    sizes = [(2000, 100), (100, 2000), (100, 30)]
    rows = (row(kind, *size) for kind in [*CURVES, "image"] for size in sizes)
    print_table(["Vectoriser", "Diagrams x bars", "Ours (ms)", "gudhi (ms)", "Ratio"], rows)


def time_features(name, X, kinds, filtration, to_clouds=lambda X: X):
    model = PersistenceFeatures(kinds, filtration=filtration)
    found = model.fit_transform(X)
    ours = [best_time(lambda n=n: model.set_params(n_jobs=n).fit_transform(X))[0] for n in (1, -1)]

    def with_gudhi(n_jobs):
        engine = {"cech": CechPersistence, "rips": RipsPersistence}[filtration]
        diagrams = engine([0, 1], homology_coeff_field=2, n_jobs=n_jobs).fit_transform(to_clouds(X))
        blocks = []
        for bars, grid in zip(zip(*diagrams, strict=True), model.scales_, strict=True):
            finite = [item[item[:, 1] < np.inf] for item in bars]
            blocks += [gudhi_features(k, bars if k == "betti" else finite, grid) for k in kinds]
        return np.hstack(blocks)

    (serial, expected), (threaded, _) = (best_time(lambda n=n: with_gudhi(n)) for n in (1, -1))
    assert np.isclose(found, expected, atol=1e-8).mean() > 0.999
    theirs = serial, min(serial, threaded)
    times = [f"{first:.2f} / {second:.2f}" for first, second in (ours, theirs)]
    ratios = f"{theirs[0] / ours[0]:.1f} / {theirs[1] / ours[1]:.1f}"
    return name, filtration, "landscape" if len(kinds) == 1 else "four kinds", *times, ratios


def print_features(rows):
    header = ["One / all cores", "Filtration", "Features", "Ours (s)", "gudhi (s)", "Ratio"]
    print_table(header, rows)


def clouds():
    X = RNG.random((2000, 100, 2))
    print_features(
        time_features("2,000 clouds of 100", X, kinds, filtration)
        for filtration in ("cech", "rips")
        for kinds in (["landscape"], CURVES)
    )


def table():
    def neighbourhoods(X):
        return X[NearestNeighbors(n_neighbors=30, n_jobs=-1).fit(X).kneighbors(X)[1]]

    X = make_swiss_roll(20_000, noise=0.1, random_state=0)[0]
    print_features(
        time_features("Table of 20,000 rows", X, kinds, "rips", neighbourhoods)
        for kinds in (["landscape"], CURVES)
    )


def orbits():
    splits = StratifiedShuffleSplit(5, test_size=0.3, random_state=0)

    def row(name, model, X):
        scores = 100 * cross_val_score(model, X, y, cv=splits)
        return name, f"{scores.mean():.2f}", f"{scores.std(ddof=1):.2f}"

    def histograms(X, n_bins, margin):
        # The numbers of bins are the best of 10, 15, 20 and 30 on other orbits.
        square = [[-margin, 1 + margin]] * 2
        counts = [np.histogram2d(*x.T, n_bins, square)[0].ravel() for x in X]
        return np.sqrt(counts)

    X, y = make_orbits(1000)
    turned = make_orbits(1000, rotate=True)[0]
    baseline = make_pipeline(StandardScaler(with_std=False), SVC(C=10))
    # Equal to passing the orbits themselves, but each diagram is computed once for all splits.
    diagrams = [persistence(x, filtration="cech") for x in X]
    by_density = PersistenceDiagrams(views=["points", "density"]).fit_transform(X)
    on_diagrams = make_pipeline(PersistenceFeatures(), SVC(C=10))
    print_table(
        ["ORBIT5K, five 70/30 splits", "Accuracy (%)", "Standard deviation"],
        [
            row("PersistenceFeatures", on_diagrams, diagrams),
            row('With views=["points", "density"]', on_diagrams, by_density),
            row("Histogram of the points", baseline, histograms(X, 10, 0)),
            row("The same, orbits rotated", baseline, histograms(turned, 15, 0.21)),
        ],
    )


if __name__ == "__main__":
    sections = {
        f.__name__: f for f in (cech, degenerate, nerves, vectorisers, clouds, table, orbits)
    }
    for section in sys.argv[1:] or sections:
        sections[section]()
