import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skmanifoldtopo.geometry._gaussian import Gaussian, spread_over


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 2.0**-560), (0, 2.0**560)])
@pytest.mark.parametrize("narrowing", [1, 30, 1e7])
def test_the_kernel_keeps_its_digits(rng, offset, unit, narrowing):
    X = rng.normal(size=(50, 20)) + offset
    queries = X + rng.normal(size=X.shape) / narrowing / 3
    gaussian = Gaussian(X * unit, "euclidean", None)
    assert_allclose((gaussian.width / unit) ** 2, cdist(X, X, "sqeuclidean").mean() / 2)
    gaussian.width /= narrowing
    expected = np.exp(-((cdist(queries, X) / (gaussian.width / unit)) ** 2))
    assert_allclose(gaussian.kernel(queries * unit, np.arange(50)), expected, rtol=0, atol=1e-11)


def test_the_kernel_vanishes_far_away(rng):
    gaussian = Gaussian(rng.normal(size=(50, 2)) * 1e-20, "euclidean", None)
    values = gaussian.kernel(np.array([[1e300, -1e300], [1, 0]]), np.arange(50))
    assert_allclose(values, 0, atol=1e-80)


def test_a_sample_of_a_grid_covers_every_quadrant():
    grid = np.indices((128, 64)).reshape(2, -1).T.astype(float)
    sample = spread_over(Gaussian(grid, "euclidean", None).order, 1024)
    assert len(set(sample)) == 1024
    assert_allclose(np.bincount((grid[sample] >= [64, 32]) @ [1, 2]), 256, rtol=0.15)
