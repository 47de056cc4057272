import numpy as np
import pytest
from numpy.testing import assert_allclose

from skmanifoldtopo._utils import decay, kernel, ridge_path


@pytest.mark.parametrize("size", [1, 2, 16, 17, 50])
@pytest.mark.parametrize("rank", [0, 3, 60])
def test_path_equals_an_inverse_for_each_ridge(rng, size, rank):
    root, probes, targets = (rng.normal(size=(size, count)) for count in (rank, 33, 19))
    ridges = np.array([10, 1e-3])
    products, diagonals = ridge_path(root @ root.T, probes, targets, ridges)
    for ridge, product, diagonal in zip(ridges, products, diagonals, strict=True):
        solved = np.linalg.solve(root @ root.T + ridge * np.eye(size), probes)
        assert_allclose(product, targets.T @ solved, atol=1e-9 / ridge)
        assert_allclose(diagonal, np.diag(probes.T @ solved), atol=1e-9 / ridge)


def test_decay_is_the_exponential():
    exponents = np.r_[0, np.geomspace(1e-20, 800, 2000), np.inf]
    call = kernel(lambda exponent: decay(exponent))
    assert_allclose([call(one) for one in exponents], np.exp(-exponents), rtol=0, atol=1e-15)
