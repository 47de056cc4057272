import numpy as np
import pytest
from scipy.spatial.distance import pdist

from skmanifoldtopo._linalg import PrincipalAxes


@pytest.mark.parametrize("n_rows, dtype", [(500, np.float64), (60_000, np.float32)])
@pytest.mark.parametrize("wild", [0, -999, 1e30])
def test_a_wild_cell_moves_no_other_row(n_rows, dtype, wild):
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(n_rows, 3)) * [3, 2, 1]
    X = (flat @ np.linalg.qr(rng.normal(size=(20, 3)))[0].T + 100).astype(dtype)
    X[0, 0] += wild
    axes = PrincipalAxes(X, 4)
    coordinates = axes.project(X)
    assert coordinates.dtype == dtype
    assert axes.unit == pytest.approx(14**0.5, rel=0.1)
    assert pdist(coordinates[1:99]) * axes.unit == pytest.approx(pdist(flat[1:99]), abs=1e-3)
