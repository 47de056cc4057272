import numpy as np
import pytest

from skmanifoldtopo.trees._cuts import cut_rows, split_gains


def error(*parts):
    return sum(np.sum((part - part.mean(axis=0)) ** 2) for part in parts)


@pytest.mark.parametrize("n_values", [2, 3, 10, 100])
@pytest.mark.parametrize("least_share", [0, 0.1, 0.45])
def test_cuts_leave_the_least_variance(rng, n_values, least_share):
    min_size = max(int(least_share * n_values), 1)
    table = np.array(
        [rng.standard_cauchy(n_values), rng.integers(4, size=n_values), np.zeros(n_values)]
    )
    table -= table.mean(axis=1, keepdims=True)
    for row, cut in zip(table, cut_rows(table, min_size, 1e-9, False), strict=True):
        allowed = [top for top in row if min_size <= np.sum(row > top) <= n_values - min_size]
        assert np.isinf(cut) == (not allowed)
        if allowed:
            least = min(error(row[row > top], row[row <= top]) for top in allowed)
            assert error(row[row > cut], row[row <= cut]) == pytest.approx(least)


def test_gains_are_the_fall_in_mean_squared_error(rng):
    rows, sides = rng.normal(size=(50, 4)), rng.random((3, 50)) < [[0.2], [0.5], [0]]
    falls = [(error(rows) - error(rows[side], rows[~side])) / 50 for side in sides[:2]]
    np.testing.assert_allclose(split_gains(sides, rows - rows.mean(axis=0)), [*falls, -1])
