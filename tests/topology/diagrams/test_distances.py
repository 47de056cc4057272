from itertools import permutations

import gudhi
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from skmanifoldtopo import (
    Diagrams,
    bottleneck_distance,
    memory_limit,
    persistence,
    wasserstein_distance,
)
from skmanifoldtopo.topology._diagrams import _distances


def by_brute_force(first, second, order, ground_norm):
    def move(a, b):
        if a is None or b is None:
            bar = b if a is None else a
            return 0 if bar is None else np.linalg.norm(bar - bar.mean(), ground_norm)
        return np.linalg.norm(a - b, ground_norm)

    left, right = [*first, *[None] * len(second)], [*second, *[None] * len(first)]
    moves = np.array([[move(a, b) for b in right] for a in left])
    matchings = np.array(list(permutations(range(len(left)))))
    return np.linalg.norm(moves[np.arange(len(left)), matchings], order, axis=1).min()


@pytest.mark.parametrize(("order", "ground_norm"), [(1, np.inf), (2, 2), (3, 1), (np.inf, np.inf)])
def test_against_every_matching(order, ground_norm, rng):
    for _ in range(15):
        first, second = (np.sort(rng.random((rng.integers(k, 4), 2))) for k in (0, 1))
        found = wasserstein_distance(first, second, order=order, ground_norm=ground_norm)
        assert found == pytest.approx(by_brute_force(first, second, order, ground_norm))


@pytest.mark.parametrize("births", [0, 0.2, 1])
def test_bottleneck_equals_gudhis_on_every_route(births, rng):
    for size in [*rng.integers(1, 40, 60), 1100]:
        first, second = (
            np.cumsum(rng.random((size + extra, 2)) * [births, 1], axis=1) for extra in (0, 2)
        )
        if size % 2:
            first, second = first.round(1), second.round(1)
        expected = gudhi.bottleneck_distance(first, second, 0)
        assert bottleneck_distance(first, second) == pytest.approx(expected)


def test_a_slightly_moved_diagram_is_not_left_to_hera(monkeypatch, rng):
    """Its paths take several scans for each bar, and Hera is many times slower."""
    monkeypatch.setattr(_distances, "_MOST_VISITS", 0)  # as good as none, among 20,000 bars
    monkeypatch.delattr(_distances, "hera_bottleneck")
    first = rng.exponential(size=(1000, 2)).cumsum(axis=1)
    second = first + 0.1 * rng.random((1000, 1))
    expected = gudhi.bottleneck_distance(first, second)
    assert bottleneck_distance(first, second) == pytest.approx(expected)


def test_hera_takes_over_where_matching_gives_up(monkeypatch):
    monkeypatch.setattr(_distances, "_least_reach", lambda *_: np.inf)
    assert bottleneck_distance([[0, 4], [1, 1.5]], [[0, 5]]) == 1


@pytest.mark.parametrize("distance", [bottleneck_distance, wasserstein_distance])
class TestBoth:
    def test_known_answers(self, distance):
        assert distance([[0, 2]], []) == 1
        assert distance([], []) == 0
        assert distance(np.array([[0, 2]]) + 1e9, np.array([[0, 2.5]]) + 1e9) == 0.5
        for unit in (1e-170, 1e170):
            assert distance([[0, 2 * unit]], [[0, 2.5 * unit]]) / unit == pytest.approx(0.5)

    def test_immortal_bars_match_only_each_other(self, distance):
        assert distance([[5, np.inf], [0, np.inf]], [[0, np.inf], [7, np.inf]]) == 2
        assert distance([[0, np.inf]], [[0, 9]]) == np.inf

    def test_nearly_equal_diagrams(self, distance, rng):
        bars = np.sort(rng.random((300, 2)))
        assert distance(bars, rng.permutation(bars)) == 0
        assert 0 < distance(bars, bars + 1e-9) < 1e-6

    def test_choosing_a_degree(self, distance):
        first, second = Diagrams([[[0, 4]], [[1, 2]]]), Diagrams([[[0, 5]], [], []])
        assert distance(first, second, degree=0) == 1
        assert distance(first, list(second), degree=1) == distance(first, [], degree=1) == 0.5
        assert distance(first, second[:2]) == (1 if distance is bottleneck_distance else 1.5)
        with pytest.raises(ValueError, match="Pass degree="):
            distance(first, second)
        with pytest.raises(ValueError, match="degree"):
            distance(first, second, degree=2)
        with pytest.raises(ValueError, match="degree"):
            distance(Diagrams([[[0, 4]]]), second, degree=1)

    def test_bad_diagrams(self, distance, ring):
        with pytest.raises(ValueError, match="NaN"):
            distance([[0, np.nan]], [])
        with pytest.raises(ValueError, match="different units"):
            distance(persistence(ring), persistence(ring, filtration="cech"))


def by_assignment(first, second, order, ground_norm):
    """Solve the textbook square problem, in which each bar has a copy on the diagonal."""
    n, m = len(first), len(second)
    costs = np.zeros((n + m, n + m))
    costs[:n, :m] = np.linalg.norm(first[:, None] - second, ground_norm, axis=2)
    for bars, block in ((first, costs[:n, m:]), (second, costs[n:, :m].T)):
        block[:] = np.linalg.norm(bars - bars.mean(axis=1)[:, None], ground_norm, axis=1)[:, None]
    return np.linalg.norm(costs[linear_sum_assignment(costs**order)], order)


BARS = {
    "spread": lambda rng, n: rng.exponential(size=(n, 2)).cumsum(axis=1),
    "born together": lambda rng, n: rng.gamma(rng.integers(1, 4), size=(n, 2)) * [0, 1],
    "far from the diagonal": lambda rng, n: rng.random((n, 2)) + rng.random(2) + [0, 5],
    "repeated": lambda rng, n: rng.integers(6, size=(n, 2)).cumsum(axis=1) / 10,
    "of many scales": lambda rng, n: rng.lognormal(sigma=4, size=(n, 2)).cumsum(axis=1),
}


@pytest.mark.parametrize("kind", BARS)
@pytest.mark.parametrize(
    ("order", "ground_norm"), [(1, np.inf), (1, 1), (1, 2), (2, 2), (2, np.inf), (3.5, 1.5)]
)
def test_wasserstein_equals_a_dense_assignment(kind, order, ground_norm, rng):
    for sizes in [(200, 200), (0, 50), *rng.integers(1, 200, (4, 2))]:
        first, second = (BARS[kind](rng, size) for size in sizes)
        found = wasserstein_distance(first, second, order=order, ground_norm=ground_norm)
        assert found == pytest.approx(by_assignment(first, second, order, ground_norm), rel=1e-11)


def test_wasserstein_of_long_diagrams_needs_no_table(rng):
    bars = rng.random((6000, 2)) + np.array([0, 5])
    with memory_limit(0.01):
        # Under a squared cost, a translation is its own best matching.
        found = wasserstein_distance(bars, rng.permutation(bars) + 0.01, order=2, ground_norm=2)
    assert found == pytest.approx(0.01 * np.sqrt(2 * len(bars)), rel=1e-11)


@pytest.mark.parametrize("jitter", [1e-3, None])
def test_bottleneck_of_long_diagrams_equals_gudhi(rng, jitter):
    first, second = rng.exponential(size=(2, 1100, 2)).cumsum(axis=2)
    if jitter:
        second = first + jitter * np.sort(rng.random(first.shape))
    assert bottleneck_distance(first, second) == pytest.approx(
        gudhi.bottleneck_distance(first, second)
    )
