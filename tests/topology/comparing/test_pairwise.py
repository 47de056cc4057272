from itertools import product

import numpy as np
import pandas as pd
import pytest
from gudhi import hera
from gudhi.wasserstein import wasserstein_distance as gudhi_wasserstein
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import (
    DiagramDistance,
    DiagramKernel,
    Diagrams,
    PersistenceDiagrams,
    bottleneck_distance,
    compare_to_baseline,
    diagram_test,
    persistence,
    wasserstein_distance,
)
from skmanifoldtopo.datasets import make_circle, make_figure_eight

MODELS = [
    *map(DiagramDistance, ["wasserstein", "bottleneck", "sliced_wasserstein"]),
    *map(DiagramKernel, ["sliced_wasserstein", "scale_space"]),
]


def random_bars(rng, size):
    births = rng.normal(size=size) * rng.integers(2)  # at times born together
    bars = np.column_stack([births, births + rng.exponential(size=size)])
    return bars.round(rng.choice([0, 12]))  # at times with ties


def collection(seed=0, sizes=(0, 1, 2, 3, 8, 9, 20, 21, 50, 60, 130, 140)):
    rng = np.random.default_rng(seed)
    return [random_bars(rng, size) for size in sizes]


def table_of(function, diagrams):
    return np.array([[function(one, other) for other in diagrams] for one in diagrams])


def shapes(n_each=12):
    makers = [make_circle, make_figure_eight] * n_each
    clouds = [make(40, noise=0.03, random_state=seed)[0] for seed, make in enumerate(makers)]
    return clouds, np.arange(len(clouds)) % 2


@pytest.mark.parametrize(("order", "norm"), [(1, np.inf), (2, 2), (3, 1), (1.5, 3)])
def test_wasserstein_equals_gudhi(order, norm):
    diagrams = collection(int(2 * order))
    wanted = table_of(lambda *pair: gudhi_wasserstein(*pair, False, order, norm), diagrams)
    found = DiagramDistance(order=order, ground_norm=norm).fit_transform(diagrams)
    assert_allclose(found, wanted, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_bottleneck_equals_hera(seed):
    diagrams = collection(seed, (0, 1, 2, 3, 5, 5, 8, 9, 20, 21, 50, 60))
    wanted = table_of(lambda *pair: hera.bottleneck_distance(*pair, 1e-9), diagrams)
    assert_allclose(DiagramDistance("bottleneck").fit_transform(diagrams), wanted, atol=1e-7)


def test_sliced_distance_and_kernel_equal_their_definitions():
    def sliced(one, other):
        sides = (
            np.vstack([bars, shadows.mean(axis=1)[:, None] * [1, 1]])
            for bars, shadows in [(one, other), (other, one)]
        )
        angles = np.linspace(-np.pi / 2, np.pi / 2, 7, endpoint=False)
        first, second = (np.sort(side @ [np.cos(angles), np.sin(angles)], 0) for side in sides)
        return abs(first - second).sum() / 7

    diagrams = collection()
    wanted = table_of(sliced, diagrams)
    found = DiagramDistance("sliced_wasserstein", n_directions=7).fit_transform(diagrams)
    assert_allclose(found, wanted, atol=1e-12)
    found = DiagramKernel(bandwidth=3, n_directions=7).fit_transform(diagrams)
    assert_allclose(found, np.exp(-wanted / 3))


@pytest.mark.parametrize("bandwidth", [0.1, 1.0, 30.0])
def test_scale_space_equals_its_definition(bandwidth):
    def product_of(one, other):
        near, mirrored = (cdist(one, bars, "sqeuclidean") for bars in (other, other[:, ::-1]))
        return (np.exp(-near / 2 / bandwidth**2) - np.exp(-mirrored / 2 / bandwidth**2)).sum()

    diagrams = [*collection(), np.array([[1e6, 3e6]])]
    model = DiagramKernel("scale_space", bandwidth=bandwidth).fit(diagrams[::2])
    wanted = table_of(product_of, diagrams)[:, ::2]
    assert_allclose(model.transform(diagrams) * model.scale_, wanted, rtol=1e-6, atol=1e-6)


def test_degrees_and_immortal_bars_count_as_in_the_functions():
    diagrams = [persistence(cloud, dtm_neighbors=3) for cloud in shapes(3)[0]]
    for degree in None, 0, 1:
        wanted = table_of(lambda *pair, k=degree: bottleneck_distance(*pair, degree=k), diagrams)
        assert_allclose(
            DiagramDistance("bottleneck", degree=degree).fit_transform(diagrams), wanted
        )
    wanted = table_of(lambda *pair: wasserstein_distance(*pair, order=2), diagrams)
    assert_allclose(DiagramDistance(order=2).fit_transform(diagrams), wanted)


def test_an_immortal_bar_without_a_partner_is_far_but_finite():
    table = DiagramDistance().fit_transform([[[0, np.inf], [0, 1]], [[0, 1]], [[0, 0.5]]])
    assert table[1, 2] < table[0, 1] < np.inf
    cut_off = [Diagrams([[[0, death]]], max_scale=1) for death in (0.99, np.inf)]
    assert DiagramDistance().fit_transform(cut_off)[0, 1] == pytest.approx(0.01)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_batches_threads_units_and_containers(model):
    diagrams = PersistenceDiagrams().fit_transform(shapes(4)[0])
    table = model.fit_transform(diagrams)
    assert_allclose(np.vstack([model.transform([item]) for item in diagrams]), table)
    assert_array_equal(model.set_params(n_jobs=2).fit_transform(pd.Series(diagrams)), table)
    is_kernel = isinstance(model, DiagramKernel)
    for unit in 1e-170, 0.3, 1e160:
        scaled = model.fit_transform([[bars * unit for bars in item] for item in diagrams])
        assert_allclose(scaled / (1 if is_kernel else unit), table, rtol=1e-6)
    if is_kernel:
        assert np.linalg.eigvalsh(table)[0] > -1e-9


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_equal_or_empty_diagrams_give_a_constant_table(model):
    for bars in np.empty((0, 2)), np.array([[0, 1.0], [0, np.inf]]):
        assert np.ptp(model.fit_transform([bars] * 3)) == pytest.approx(0)
        assert np.isfinite(model.transform([[[5, 9], [7, np.inf]]])).all()


@pytest.mark.parametrize("kernel", ["sliced_wasserstein", "scale_space"])
@pytest.mark.parametrize("bar", [[0, 1e6], [-3.4e38, 1]])
def test_one_wild_bar_leaves_the_bandwidth(kernel, bar):
    diagrams = [persistence(cloud)[1] for cloud in shapes()[0]]
    clean = DiagramKernel(kernel).fit(diagrams).bandwidth_
    wild = DiagramKernel(kernel).fit([*diagrams, np.array([bar])]).bandwidth_
    assert 0.5 < wild / clean < 2


@pytest.mark.parametrize(
    "steps",
    [
        (DiagramKernel(), SVC(kernel="precomputed")),
        (DiagramDistance(), KNeighborsClassifier(3, metric="precomputed")),
    ],
    ids=repr,
)
def test_pipelines_are_tuned_and_compared_with_the_raw_points(steps):
    pipeline = make_pipeline(PersistenceDiagrams(), *steps)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__degree": [None, 1]}, cv=2)
    result = compare_to_baseline(search, *shapes(), cv=2)
    assert np.mean(result.scores) > 0.9
    assert np.mean(result.baseline_scores) > 0.6
    with pytest.raises(ValueError, match="Put PersistenceDiagrams first"):
        compare_to_baseline(make_pipeline(*steps), collection(), [0, 1] * 6, cv=2)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (DiagramDistance("hausdorff"), collection(), "metric must be one of"),
        (DiagramKernel(bandwidth=0), collection(), "bandwidth"),
        (DiagramKernel(), shapes(1)[0], "put PersistenceDiagrams first"),
        (DiagramKernel(), Diagrams([[[0, 1]], [[1, 2]]]), r"as \[diagrams\]"),
        (DiagramKernel(), [Diagrams([[[0, 1]]] * k) for k in (1, 2)], "Pass degree="),
        (DiagramKernel(degree=2), [Diagrams([[[0, 1]]])], "degree must be"),
        (DiagramKernel(), [Diagrams([[[0, 1]]], filtration=f) for f in ("rips", "cech")], "units"),
        (DiagramKernel("scale_space", bandwidth=1e-9), collection(0, [2000] * 99), "bandwidth"),
    ],
)
def test_bad_input_is_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)


def test_false_rejections_stay_at_the_level():
    rng = np.random.default_rng(0)
    pvalues = []
    for seed, n_first in product(range(150), [2, 6]):
        diagrams = [random_bars(rng, size) for size in rng.integers(1, 6, 12)]
        groups = diagrams[:n_first], diagrams[n_first:]
        pvalues.append(diagram_test(*groups, n_permutations=99, random_state=seed).pvalue)
    assert np.mean(np.array(pvalues) <= 0.05) < 0.08  # 2.4 standard errors above the level
    assert 0.45 < np.mean(pvalues) < 0.56


@pytest.mark.parametrize("kernel", ["sliced_wasserstein", "scale_space"])
def test_groups_that_differ_are_told_apart_and_ties_count(kernel):
    diagrams = PersistenceDiagrams().fit_transform(shapes()[0])
    assert diagram_test(diagrams[::2], diagrams[1::2], kernel=kernel).pvalue < 0.001
    # Of the 20 ways to split six samples, the given one and its mirror image are the farthest.
    result = diagram_test(diagrams[:6:2], diagrams[1:6:2], kernel=kernel)
    assert result.pvalue == pytest.approx(0.1, abs=0.01)
    assert diagram_test([diagrams[0]] * 4, [diagrams[0]] * 7, kernel=kernel).pvalue == 1


def test_foreign_forms_give_the_same_table():
    diagrams = [[bars[:-1] for bars in persistence(cloud)] for cloud in shapes(2)[0]]
    diagrams[0][1] = np.empty((0, 2))
    pairs = [[(k, tuple(bar)) for k, bars in enumerate(one) for bar in bars] for one in diagrams]
    triples = [np.array([(*bar, k) for k, bar in one]) for one in pairs]
    for form in pairs, triples, [{"dgms": one} for one in diagrams]:
        assert_allclose(*map(DiagramDistance().fit_transform, (form, diagrams)))


def test_extended_bars_match_only_their_own_kind():
    ordinary, relative = [[(1, (0.0, 2.0))], [], [], []], [[], [(1, (2.0, 0.0))], [], []]
    assert DiagramDistance().fit_transform([ordinary, relative])[0, 1] == 2
    assert wasserstein_distance(ordinary, relative) == 2


def test_each_view_counts_in_its_own_unit():
    def with_views(unit):
        pairs = zip(collection(0), collection(1), strict=True)
        views = [{"a": Diagrams([one]), "b": Diagrams([unit * other])} for one, other in pairs]
        return [one["a"]._with(views=one) for one in views]

    tables = [DiagramDistance().fit_transform(collection(seed)) for seed in (0, 1)]
    assert_allclose(DiagramDistance().fit_transform(with_views(1)), sum(tables))
    assert_allclose(*(DiagramKernel().fit_transform(with_views(unit)) for unit in (1, 1000)))


@pytest.mark.parametrize("degree", [None, 1])
def test_series_whose_views_differ_in_their_degrees(degree):
    y = np.arange(12) % 2
    X = np.random.default_rng(0).normal(0, 0.1, (12, 60)) + y[:, None] * np.sin(np.arange(60) / 3)
    steps = PersistenceDiagrams(input_type="series"), DiagramKernel(degree=degree)
    result = compare_to_baseline(make_pipeline(*steps, SVC(kernel="precomputed")), X, y, cv=2)
    assert np.mean(result.scores) == np.mean(result.baseline_scores) == 1
