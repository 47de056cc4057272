import numpy as np
import pytest
from scipy import sparse

from skmanifoldtopo._utils import robust_weights


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("wild", [-999, 2**31 - 1, 1e30])
def test_only_wild_rows_lose_weight(rng, form, wild):
    X = rng.normal(size=(600, 4))
    assert (robust_weights(form(X)) == 1).all()
    X[::20, 2] = wild
    weights = robust_weights(form(X))
    assert np.flatnonzero(weights < 1).tolist() == list(range(0, 600, 20))
    assert np.average((X**2).sum(axis=1), weights=weights**2) == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize(("unit", "offset"), [(1e-170, 0), (1e160, 0), (1, 1e9)])
def test_units_offsets_and_order_change_nothing(rng, unit, offset):
    X = rng.normal(size=(600, 4))
    X[5, 0] = 100
    moved = robust_weights(X[::-1] * unit + offset)[::-1]
    np.testing.assert_allclose(moved, robust_weights(X), rtol=1e-5)
