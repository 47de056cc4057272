"""What every kind of sample keeps to, and what is particular to images, series and graphs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage, sparse
from scipy.sparse.csgraph import laplacian
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import (
    DelayEmbedding,
    PersistenceDiagrams,
    PersistenceFeatures,
    SuspectDataWarning,
    compare_to_baseline,
    persistence,
)
from skmanifoldtopo.model_selection import raw_baseline
from skmanifoldtopo.topology._features._input_types import INPUT_TYPES

Y = np.arange(24) % 2


def texture(rng, label, *shape):
    field = ndimage.gaussian_filter(rng.normal(size=shape), 1 + label)
    return field / field.std()


def graph(rng, label):
    n = rng.integers(12, 18)
    upper = np.triu(rng.random((n, n)) < 0.15 + 0.35 * label, 1)
    return sparse.csr_array(upper + upper.T + np.diag(rng.random(n)))


MAKERS = {
    "images": lambda rng, label: texture(rng, label, rng.integers(20, 23), 20),
    "images in colour": lambda rng, label: texture(rng, label, 16, 16, 3),
    "images in 3-D": lambda rng, label: texture(rng, label, 9, 8, 7),
    "series": lambda rng, label: texture(rng, 3 * label, rng.integers(60, 80)),
    "series of channels": lambda rng, label: texture(rng, 3 * label, 70, 2),
    "graphs": graph,
    "clouds": lambda rng, label: rng.random((40, 2)) ** (1 + 3 * label),
}


@pytest.fixture(params=MAKERS)
def case(request, rng):
    input_type = request.param.split()[0]
    options = {"input_type": input_type, "views": list(INPUT_TYPES[input_type].views)}
    return [MAKERS[request.param](rng, label) for label in Y], options


def assert_same(found, expected):
    assert [sorted(bars.tolist()) for bars in found] == [sorted(bars.tolist()) for bars in expected]


def test_rows_depend_on_no_batch_container_or_step(case):
    X, options = case
    model = PersistenceFeatures(image_size=6, **options)
    expected = model.fit_transform(X)
    assert np.isfinite(expected).all()
    assert len(set(model.get_feature_names_out())) == expected.shape[1]
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(np.vstack([restored.transform([x]) for x in X[:3]]), expected[:3])
    column = pd.Series(np.fromiter(X, object)).to_frame()
    assert_array_equal(clone(model).set_params(n_jobs=2).fit_transform(column), expected)
    diagrams = pickle.loads(pickle.dumps(PersistenceDiagrams(**options).fit_transform(X)))
    assert_array_equal(PersistenceFeatures(image_size=6).fit_transform(diagrams), expected)


def test_the_defaults_learn_and_get_a_baseline(case):
    X, options = case
    model = make_pipeline(PersistenceFeatures(input_type=options["input_type"]), SVC(C=10))
    assert cross_val_score(model, X, Y, cv=2).mean() > 0.85
    raw = raw_baseline(model, X)[0].fit_transform(X)
    assert raw.ndim == 2 and raw.var(axis=0).sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["images", "series"])
def test_no_unit_offset_or_wild_cell_matters(rng, name):
    X = [MAKERS[name](rng, label) for label in Y]
    model = PersistenceFeatures(input_type=name)
    expected = model.fit_transform(X)
    for unit, offset in ((1e-150, 0), (1e150, 0), (3, 1e5)):
        assert_allclose(model.fit_transform([unit * x + offset for x in X]), expected, atol=1e-4)
    raw = model.raw_features()
    for step in (model, raw):
        expected = step.fit(X).transform(X)
        wild = X[0].copy()
        wild.flat[5] = -9999
        found = step.fit([*X, wild]).transform(X)
        assert np.linalg.norm(found - expected) < 0.2 * np.linalg.norm(expected)


def test_a_stack_gives_each_images_own_diagrams(rng):
    for shape in [(300, 30, 20), (5, 6, 5, 7)]:
        stack = np.where(rng.random(shape) < 0.1, np.inf, rng.integers(0, 5, shape))
        found = PersistenceDiagrams(filtration="cubical", max_dim=2).fit_transform(stack)
        for diagrams, image in zip(found, stack, strict=True):
            assert_same(diagrams, persistence(image, filtration="cubical", max_dim=2))


@pytest.mark.parametrize("ink", [0, 200])
def test_heights_and_distances_of_a_frame(ink):
    image = np.full((9, 9), 200 - ink, np.uint8)
    image[1:8, 1:8], image[2:7, 2:7] = ink, 200 - ink
    model = PersistenceDiagrams(input_type="images", views=["height", "distance"])
    views = model.fit_transform([image])[0].views
    assert len(views) == 9
    assert [bars.tolist() for bars in views["height+0"]] == [[[-3, np.inf]], [[3, np.inf]]]
    assert [bars.tolist() for bars in views["distance"]] == [[[-1, np.inf]], [[-1, 3]]]


def test_heights_tell_digits_apart():
    digits = load_digits()
    model = PersistenceFeatures(input_type="images", views="height", image_size=8)
    features = model.fit_transform(digits.images[:500])
    assert cross_val_score(SVC(C=10), features, digits.target[:500], cv=3).mean() > 0.75


def test_every_layout_of_series(rng):
    X = [rng.normal(size=(length, 2)) for length in (30, 40, 35)]
    padded = np.stack([np.pad(x, ((0, 40 - len(x)), (0, 0)), constant_values=np.nan) for x in X])
    expected = PersistenceFeatures(input_type="series").fit_transform(X)
    for other in (padded, padded.swapaxes(1, 2), [x.T for x in X], [pd.DataFrame(x) for x in X]):
        assert_array_equal(PersistenceFeatures(input_type="series").fit_transform(other), expected)


def test_heat_is_the_diagonal_of_the_heat_kernel(rng):
    adjacency = np.triu(graph(rng, 0).toarray() * rng.random(), 1)
    adjacency[0] = 0
    values = np.diag(linalg.expm(-10 * laplacian(adjacency + adjacency.T, normed=True)))
    found = PersistenceDiagrams(input_type="graphs").fit_transform([adjacency])[0].views["heat10"]
    for ours, bars in zip(found, persistence(adjacency, values=values, extended=True), strict=True):
        assert_allclose(np.sort(ours, 0), np.sort(bars[np.diff(bars)[:, 0] > 1e-9], 0), atol=1e-8)


def test_the_numbering_of_vertices_does_not_matter(rng):
    graphs = [graph(rng, label) for label in Y]
    orders = [rng.permutation(one.shape[0]) for one in graphs]
    shuffled = [one.toarray()[order][:, order] for one, order in zip(graphs, orders, strict=True)]
    model = PersistenceFeatures(input_type="graphs")
    assert_allclose(model.fit_transform(shuffled), model.fit_transform(graphs), atol=1e-6)


def test_a_comparison_needs_no_baseline(rng):
    X = [MAKERS["series"](rng, label) for label in Y]
    model = make_pipeline(DelayEmbedding(2), PersistenceFeatures(), SVC(C=10))
    assert compare_to_baseline(model, X, Y, cv=3).scores.mean() > 0.85


def test_samples_that_are_unlikely_clouds_are_named(rng):
    pictures = [texture(rng, 0, 30, 12) for _ in range(3)]
    bars = list(np.sort(rng.random((3, 20, 2))))
    for X, words in ((pictures, '"images"'), ([graph(rng, 1)], '"graphs"'), (bars, '"diagrams"')):
        with pytest.warns(SuspectDataWarning, match=words):
            PersistenceDiagrams().fit(X)
        PersistenceDiagrams(input_type="clouds").fit(X)
    windows = DelayEmbedding(10, 2).fit_transform([texture(rng, 4, 90)])
    for clouds in (
        windows,
        rng.random((3, 30, 12)),
        rng.random((3, 30, 3)) * [1, 1, 0] + [0, 9, 0],
    ):
        assert PersistenceDiagrams().fit(clouds).input_type_ == "clouds"


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.ones((3, 64)), {"input_type": "images"}, "reshape"),
        (np.ones((3, 8, 8, 3)), {}, 'input_type="images"'),
        ([np.ones((8, 8)), np.ones((8, 8, 3))], {"input_type": "images"}, "Image 1 has shape"),
        ([[[1, 2]], [[1, np.nan]]], {"input_type": "images"}, "Image 1 is invalid.*NaN"),
        ([[[1, -np.inf]]], {"input_type": "images"}, "birth must be finite"),
        (np.ones((3, 8, 8)), {"input_type": "images", "filtration": "height"}, "views="),
        (np.ones((3, 8, 8)), {"input_type": "images", "views": "delay"}, "views"),
        (np.ones((3, 8, 8)), {"input_type": "images", "n_landmarks": 5}, "n_landmarks"),
        ([[1, 2, 3], [1, 2]], {}, 'input_type="series"'),
        ([[1, 2, 3], [1, np.nan, 3]], {"input_type": "series"}, "Series 1.*NaN at step 1"),
        ([np.ones((9, 2)), np.ones(8)], {"input_type": "series"}, "Series 1.*1 channel"),
        ([np.ones((5, 2))], {"input_type": "graphs"}, "Graph 0.*square"),
        ([-np.ones((2, 2))], {"input_type": "graphs"}, "positive weights"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        PersistenceFeatures(**options).fit(X)


def test_masked_voxels_arrive_in_no_view(rng):
    volumes = np.ma.masked_array(rng.random((3, 6, 6, 6)))
    volumes[:, 4:] = np.ma.masked
    model = PersistenceFeatures(input_type="images")
    assert_allclose(
        model.fit_transform(volumes),
        model.fit_transform(volumes.data[:, :4].repeat(2, 1)),
        atol=1e-9,
    )
