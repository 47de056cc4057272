import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context

from skmanifoldtopo.topology._gudhi import gudhi_rips_bars, hera_bottleneck


def test_rips_bars_ignore_a_global_output_setting():
    rows, columns = np.triu_indices(10, 1)
    lengths = np.where(columns == rows + 5, 2.0, 1.0)  # the 4-sphere as a cross-polytope
    with config_context(transform_output="pandas"):
        bars = gudhi_rips_bars(rows, columns, lengths, 10, max_dim=4, field=3)
    assert [len(item) for item in bars] == [10, 0, 0, 0, 1]
    assert_allclose(bars[4], [[1, 2]])


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-170), (0, 1e170)])
def test_bottleneck_distance_at_any_offset_and_unit(offset, unit):
    first, second = np.array([[0, 4], [1, 1.0]]), np.array([[0.5, 4]])
    distance = hera_bottleneck(unit * first + offset, unit * second + offset)
    assert distance / unit == pytest.approx(0.5)
