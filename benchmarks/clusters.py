"""Cluster tests and topological clustering: ``python -m benchmarks.clusters [section ...]``."""

import sys

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_breast_cancer, load_digits, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.cluster import contingency_matrix
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import StandardScaler

from skmanifoldtopo import (
    TopologicalClustering,
    cluster_significance,
    compare_to_baseline,
    held_out_feature_test,
)

from .harness import best_time, print_table


class TwoExemplars(ClusterMixin, BaseEstimator):
    """The two rows that leave the least squared error, by trying every pair."""

    def fit(self, X, y=None):
        squares = cdist(X, X, "sqeuclidean")
        errors = np.minimum(squares[:, None], squares).sum(axis=2)
        pair = list(np.unravel_index(errors.argmin(), errors.shape))
        self.cluster_centers_, self.labels_ = X[pair], squares[pair].argmin(axis=0)
        return self


def gaussian_or_mixture(kind, n, n_features, rng):
    """Return features to cluster and one to hold out."""
    X = rng.standard_normal((n, n_features + 1))
    if kind == "elongated":
        X[:, 0] *= 5
    elif kind == "correlated":
        X += rng.standard_normal((n, 1))
    elif kind == "decaying spectrum":
        X[:, :-1] /= np.arange(1, n_features + 1)
        X[:, -1] = X[:, 1:-1].sum(axis=1) + 0.1 * X[:, -1]
    else:  # two clusters: 6 sd apart in one clustered feature, and in the held-out one
        X[:, [0, -1]] += rng.choice([-3, 3], (n, 1))
    return X[:, :-1], X[:, -1]


CASES = [
    (kind, *shape)
    for kind in ("elongated", "correlated", "decaying spectrum", "two clusters")
    for shape in [(100, 10), (60, 100)]
] + [("two clusters", 50, 200)]


def _rate(pvalues):
    return f"{np.mean(np.less_equal(pvalues, 0.05)):.1%}"


def _apart(distance, share=0.5):
    def draw(rng, n, d):
        X = rng.normal(size=(n, d))
        X[:, [0, -1]] += distance * (rng.random((n, 1)) < share)
        return X

    return draw


LUMPS_AND_CLUSTERS = {
    "uniform": lambda rng, n, d: rng.random((n, d)) * np.append(5, np.ones(d - 1)),
    "skewed": lambda rng, n, d: rng.normal(size=(n, d)) + rng.lognormal(size=(n, 1)),
    "heavy tails": lambda rng, n, d: rng.normal(size=(n, d)) / rng.chisquare(3, (n, 1)) ** 0.5,
    "one outlier": lambda rng, n, d: rng.normal(size=(n, d)) + 30 * np.eye(n, 1),
    "two clusters, 4 sd apart": _apart(4),
    "two clusters, 6 sd apart": _apart(6),
    "the same, one in ten rows": _apart(6, 0.1),
}


def valleys(n_runs=20):
    """Rejections at the 5% level under the default null, by both tests."""

    def rates(draw, n_rows, n_features):
        pvalues = []
        for seed in range(n_runs):
            X, y = np.hsplit(draw(np.random.default_rng(500 + seed), n_rows, n_features + 1), [-1])
            found = cluster_significance(X, KMeans(2), random_state=seed)
            pvalues.append([found.pvalue, held_out_feature_test(X, found.labels, y).pvalue])
        return " / ".join(map(_rate, np.transpose(pvalues)))

    shapes = [(300, 2), (300, 50), (60, 100)]
    rows = (
        [name, *(rates(draw, *shape) for shape in shapes)]
        for name, draw in LUMPS_AND_CLUSTERS.items()
    )
    print_table(["Data", *(f"{n} x {d}" for n, d in shapes)], rows)


def significance(n_runs=200):
    """Rejections at the 5% level. With 19 simulations the level is still exact."""
    clusterers = {
        "k-means": KMeans(2, n_init=10),
        "Exemplars": TwoExemplars(),
        "Ward": AgglomerativeClustering(2),
    }

    def row(case):
        rng = np.random.default_rng(0)
        samples = [gaussian_or_mixture(*case, rng)[0] for _ in range(n_runs)]
        rates = [
            _rate(
                [
                    cluster_significance(
                        X, clusterer, null="gaussian", n_simulations=19, random_state=seed
                    ).pvalue
                    for seed, X in enumerate(samples)
                ]
            )
            for clusterer in clusterers.values()
        ]
        return *case, *rates

    print_table(["Data", "Rows", "Features", *clusterers], map(row, CASES))


def held_out(n_runs=1000):
    """Rejections at the 5% level, for k-means labels."""

    def row(case):
        rng, pvalues = np.random.default_rng(0), []
        for seed in range(n_runs):
            X, y = gaussian_or_mixture(*case, rng)
            labels = KMeans(2, n_init=10, random_state=seed).fit_predict(X)
            ours = held_out_feature_test(X, labels, y, null="gaussian", random_state=seed)
            pvalues.append([ours.pvalue, f_oneway(y[labels == 0], y[labels == 1]).pvalue])
        return *case, *map(_rate, np.transpose(pvalues))

    print_table(["Data", "Rows", "Features", "This test", "Analysis of variance"], map(row, CASES))


def rings(rng, circles, sizes, n_clutter, noise=0.04):
    """Return points on circles (x, y, radius) and then clutter, and the circle of the former."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    circles, angles = np.array(circles)[truth], rng.uniform(0, 2 * np.pi, len(truth))
    X = circles[:, :2] + circles[:, 2:] * np.column_stack([np.cos(angles), np.sin(angles)])
    clutter = rng.uniform(X.min(axis=0) - 0.5, X.max(axis=0) + 0.5, (n_clutter, 2))
    return np.vstack([X + rng.normal(scale=noise, size=X.shape), clutter]), truth


def error(labels, truth):
    counts = contingency_matrix(truth, labels[: len(truth)])
    return 1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth)


APART, NESTED = [(0, 0, 1), (3, 0, 1)], [(0, 0, 1), (0, 0, 2)]
SCENES = {
    "3 apart, 150 clutter": (APART, (200, 200), 150),
    "3 apart, 400 clutter": (APART, (200, 200), 400),
    "2.5 apart, 150 clutter": ([(0, 0, 1), (2.5, 0, 1)], (200, 200), 150),
    "3 apart, 300 and 100 points, 150 clutter": (APART, (300, 100), 150),
    "3 apart, 1,000 clutter": (APART, (200, 200), 1000),
    "nested, no clutter": (NESTED, (200, 200), 0),
    "nested, 100 clutter": (NESTED, (200, 200), 100),
}


def topological(n_runs=50):
    """Mean error on the points of two rings, and what the number of loops adds to b0."""

    def row(name):
        errors = []
        for seed in range(n_runs):
            X, truth = rings(np.random.default_rng(1000 + seed), *SCENES[name])
            models = [
                AgglomerativeClustering(2, linkage="single"),
                HDBSCAN(20, copy=True),
                TopologicalClustering((2,)),
            ]
            errors.append([error(model.fit_predict(X), truth) for model in models])
            labels = _labels_or_none((2, 2), X)
            errors[-1].append(np.nan if labels is None else error(labels, truth))
        errors = np.array(errors)
        answered = errors[~np.isnan(errors[:, -1])]
        means = [
            *errors[:, :3].mean(axis=0),
            *(answered[:, 2:].sum(axis=0) / max(len(answered), 1)),
        ]
        return (
            name,
            *(f"{mean:.1%}" for mean in means[:3]),
            n_runs - len(answered),
            f"{means[4]:.1%}",
            f"{means[3]:.1%}",
        )

    header = ["Single linkage", "HDBSCAN", "`(2,)`", "`(2, 2)` refused", "`(2, 2)` otherwise"]
    print_table(["Rings", *header, "`(2,)` on the same"], map(row, SCENES))


def refusals(n_runs=50):
    """How often samples with no holes are accepted."""

    def n_accepted(draw, betti):
        samples = (draw(np.random.default_rng(1000 + seed)) for seed in range(n_runs))
        return sum(_labels_or_none(betti, X) is not None for X in samples)

    wrong = [(1, 1), (2, 1), (2, 2), (3, 3)]
    noise = {
        "Gaussian": lambda rng: rng.normal(size=(400, 2)),
        "uniform square": lambda rng: rng.random((400, 2)),
    }
    rows = ([name, *(n_accepted(draw, betti) for betti in wrong)] for name, draw in noise.items())
    print_table([f"Wrongly accepted, of {n_runs}", *map(str, wrong)], rows)


def _labels_or_none(betti, X):
    try:
        return TopologicalClustering(betti).fit_predict(X)
    except ValueError:
        return None


def speed():
    """No peer takes Betti numbers, so the nearest alternatives are timed."""
    rng = np.random.default_rng(0)
    models = {
        "`(2,)`": TopologicalClustering((2,)),
        "`(2, 2)`": TopologicalClustering((2, 2)),
        "HDBSCAN": HDBSCAN(20, copy=True),
        "Single linkage": AgglomerativeClustering(2, linkage="single"),
    }

    def fit_times(factor):
        X = rings(rng, APART, (200 * factor,) * 2, 150 * factor)[0]
        return len(X), *(best_time(lambda m=m: m.fit(X))[0] * 1000 for m in models.values())

    print_table(["Fit in ms; rows", *models], map(fit_times, [1, 10, 100]))

    def test_times(shape):
        X, y = gaussian_or_mixture("correlated", *shape, rng)
        labels = KMeans(2, random_state=0).fit_predict(X)
        calls = [
            lambda: cluster_significance(X, KMeans(2), null="gaussian"),
            lambda: [KMeans(2).fit(rng.standard_normal(shape) * X.std(axis=0)) for _ in range(200)],
            lambda: held_out_feature_test(X, labels, y, null="gaussian"),
        ]
        return *shape, *(best_time(call)[0] * 1000 for call in calls)

    header = [
        "`cluster_significance`, ms",
        "200 Gaussian k-means fits",
        "`held_out_feature_test`",
    ]
    print_table(
        ["Rows", "Features", *header], map(test_times, [(100, 10), (100, 5000), (5000, 50)])
    )


def features():
    """Accuracy of logistic regression with and without the distances to 30 k-means centres."""
    rng = np.random.default_rng(0)
    gaussian = gaussian_or_mixture("correlated", 1000, 20, rng)
    data = {
        "one Gaussian, linear label": (gaussian[0], gaussian[1] > 0),
        "breast cancer": load_breast_cancer(return_X_y=True),
        "digits": load_digits(return_X_y=True),
        "two moons": make_moons(1000, noise=0.2, random_state=0),
    }
    union = FeatureUnion([("raw", "passthrough"), ("clusters", KMeans(30, random_state=0))])
    linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    model = make_pipeline(StandardScaler(), union, linear)

    def row(name):
        found = compare_to_baseline(model, *data[name], baseline=linear)
        return name, found.scores.mean(), found.baseline_scores.mean(), found.pvalue, found.verdict

    print_table(["Data", "With clusters", "Without", "p-value", "Verdict"], map(row, data))


SECTIONS = {
    f.__name__: f for f in (valleys, significance, held_out, features, topological, refusals, speed)
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
