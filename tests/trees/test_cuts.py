import numpy as np
import pytest

from skmanifoldtopo.trees._cuts import cut_columns, cut_rows
from skmanifoldtopo.trees._sketch import sum_right_sides


@pytest.mark.parametrize("n_rows", [2, 3, 10, 100, 3000])
@pytest.mark.parametrize("least_share", [0, 0.1, 0.45])
def test_histograms_find_the_cuts_that_sorting_does(rng, n_rows, least_share):
    min_size = max(int(least_share * n_rows), 1)
    for _ in range(20):
        table = np.column_stack(
            [
                rng.random(n_rows),
                rng.normal(size=n_rows) + 1e6,
                rng.standard_cauchy(n_rows),
                rng.exponential(size=n_rows) ** 3,
                rng.integers(9, size=n_rows),
                rng.choice([-5, 0, 5], n_rows) + rng.normal(scale=0.1, size=n_rows),
                np.arange(n_rows),
                np.zeros(n_rows),
            ]
        )
        for width in (7, 8):  # a column with no cut makes all be sorted
            means = table[:, :width].mean(axis=0)
            expected = cut_rows((table[:, :width] - means).T.copy(), min_size, 1e-9, False)
            found = cut_columns(table, np.arange(n_rows), means, min_size, 1e-9)
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("n_cuts", [1, 8, 21])
def test_sums_of_right_sides(rng, n_cuts):
    points, projections = rng.normal(size=(200, 16)), rng.normal(size=(200, 24))
    rows, thresholds = np.arange(0, 200, 3), rng.normal(size=n_cuts)
    sides = (projections[rows, :n_cuts] > thresholds).T
    counts, sums = sum_right_sides(points, rows, points[0], projections, thresholds)
    np.testing.assert_array_equal(counts, sides.sum(axis=1))
    np.testing.assert_allclose(sums, sides @ (points[rows] - points[0]), atol=1e-12)
