import pickle

import gudhi
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from skmanifoldtopo import bottleneck_distance, memory_limit, persistence


def cubical(X, **options):
    return persistence(X, filtration="cubical", **{"max_dim": 2, **options})


def assert_as_gudhi(diagrams, X, field=2):
    oracle = gudhi.CubicalComplex(top_dimensional_cells=X)
    oracle.compute_persistence(field)
    for degree, ours in enumerate(diagrams):
        theirs = oracle.persistence_intervals_in_dimension(degree).reshape(-1, 2)
        theirs = theirs[theirs[:, 0] < theirs[:, 1]]
        assert_array_equal(ours[np.lexsort(ours.T)], theirs[np.lexsort(theirs.T)])


def random_array(rng, n_axes):
    X = rng.normal(size=rng.integers(1, (80, 16, 9)[n_axes - 1], n_axes))
    X = (X, X.round(), 1.0 * (X > 0.5), 1e13 + X, ndimage.gaussian_filter(X, 1))[rng.integers(5)]
    X[rng.random(X.shape) < rng.choice([0, 0, 0.1, 0.7])] = np.inf
    X[rng.random(X.shape) < rng.choice([0, 0, 0, 0.1])] = -np.inf
    return X


@pytest.mark.parametrize("n_axes", [1, 2, 3])
def test_bars_are_gudhis_and_lie_at_their_pixels(rng, n_axes):
    for _ in range(150):
        X, field = random_array(rng, n_axes), int(rng.choice([2, 3, 11]))
        diagrams = cubical(X, field=field, representatives=True)
        assert_as_gudhi(diagrams, X, field)
        for degree, bars in enumerate(diagrams):
            pixels = diagrams.pixels(degree)
            found = np.where(pixels[..., 0] < 0, np.inf, X[*np.moveaxis(pixels, -1, 0)])
            assert_array_equal(found, bars)
            assert_array_equal(np.diff(bars)[:, 0], np.sort(np.diff(bars)[:, 0]))


@pytest.mark.parametrize("field", [2, 5])
def test_a_larger_volume_on_threads(rng, field):
    X = rng.random((45, 40, 38))
    assert_as_gudhi(cubical(X, field=field, n_jobs=2), X, field)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, bool])
def test_superlevel_sets_of_any_dtype(rng, dtype):
    X = rng.integers(0, 4, (9, 12)).astype(dtype).T
    assert_as_gudhi(cubical(X, superlevel=True), -X.astype(float))


def test_masked_pixels_never_arrive():
    line = np.ma.masked_array([1, 2, 9, 3], [0, 0, 1, 0])
    assert sorted(cubical(line)[0].tolist()) == [[1, np.inf], [3, np.inf]]
    assert sorted(cubical(line, superlevel=True)[0].tolist()) == [[-3, np.inf], [-2, np.inf]]


def test_the_pixels_of_a_crater_are_stored():
    image = [[1, 2, 3], [0, 9, 4], [7, 6, 5]]
    diagrams = pickle.loads(pickle.dumps(cubical(image, representatives=True)))
    assert (diagrams.birth_simplex(1), diagrams.death_simplex(1)) == ((2, 1), (1, 1))
    assert (diagrams.birth_simplex(0), diagrams.death_simplex(0)) == ((1, 0), None)
    with pytest.raises(ValueError, match="no cycles"):
        diagrams.cycle(1)
    with pytest.raises(ValueError, match="representatives=True"):
        cubical(image).pixels(0)


def test_refusals():
    for shape in [(), (0,), (3, 0), (2, 2, 2, 2)]:
        with pytest.raises(ValueError, match="one line, image or volume"):
            cubical(np.zeros(shape))
    with memory_limit(0.01), pytest.raises(ValueError, match="downsample"):
        cubical(np.zeros((99, 99, 99), bool))
    with pytest.raises(ValueError, match="birth must be finite"):
        bottleneck_distance(cubical([-np.inf, 1]), cubical([0, 1]))
