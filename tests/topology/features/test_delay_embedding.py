import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.integrate import solve_ivp

from skmanifoldtopo import DelayEmbedding


def test_windows_of_unequal_series_and_of_channels():
    model = DelayEmbedding(2, 3)
    clouds = model.fit_transform([np.arange(5), np.arange(6), np.arange(2)])
    assert [cloud.tolist() for cloud in clouds] == [[[0, 3], [1, 4]], [[0, 3], [1, 4], [2, 5]], []]
    assert_array_equal(model.fit_transform([np.arange(8).reshape(4, 2)]), [[[0, 1, 6, 7]]])


@pytest.mark.parametrize("period", [20, 61.3])
def test_a_sine_needs_two_steps_a_fifth_of_a_period_apart(period):
    x = np.sin(2 * np.pi * np.arange(2000) / period)
    wild = np.where(np.arange(2000) == 7, -999, x)
    for series in (x, 1e-150 * x, (30 * x).round() + 1e9, wild):
        model = DelayEmbedding().fit([series])
        assert (model.dimension_, model.delay_) == (2, np.ceil(0.19 * period))


def test_the_lorenz_attractor_needs_three():
    def lorenz(_, p):
        return 10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]

    x = solve_ivp(lorenz, (0, 70), (1, 1, 20), t_eval=np.arange(10, 70, 0.02)).y[0]
    assert DelayEmbedding(delay=5).fit([x]).dimension_ == 3


@pytest.mark.parametrize("shape", [50, (50, 1)])
def test_one_bare_series_is_refused(shape):
    with pytest.raises(ValueError, match=r"as \[x\]"):
        DelayEmbedding().fit(np.ones(shape))


def test_a_window_longer_than_the_series_is_refused():
    with pytest.raises(ValueError, match="10 step"):
        DelayEmbedding(3, 5).fit(np.ones((4, 10)))
