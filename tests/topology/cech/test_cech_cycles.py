import pickle
from collections import Counter
from itertools import combinations, product

import gudhi
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from skmanifoldtopo import persistence
from skmanifoldtopo.datasets import make_circle, make_sphere

rng = np.random.default_rng(0)
CLOUDS = {
    "plane": rng.random((60, 2)),
    "sphere": make_sphere(70, noise=0.1)[0],
    "grid with copies": np.array([*product(range(3), repeat=3)] * 2, float),
    "five columns": rng.normal(size=(25, 5)),
    "eight columns": rng.normal(size=(14, 8)),
}


def radius(points):
    tree = gudhi.DelaunayCechComplex(points).create_simplex_tree(output_squared_values=False)
    return max(value for _, value in tree.get_filtration())


def boundary(chain, field):
    total = Counter()
    for simplex, factor in zip(chain.simplices.tolist(), chain.coefficients, strict=True):
        for slot in range(len(simplex)):
            face = simplex[:slot] + simplex[slot + 1 :]
            swaps = sum(a > b for a, b in combinations(face, 2))
            total[tuple(sorted(face))] += (-1) ** (slot + swaps) * factor
    return [face for face, factor in total.items() if factor % field]


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("options", [{}, {"field": 3, "max_scale": 0.85}, {"n_landmarks": 13}])
def test_simplices_have_the_bars_ends_and_cycles_are_born_with_them(name, options):
    X, options = CLOUDS[name], {"filtration": "cech", "max_dim": 2, **options}
    diagrams = persistence(X, representatives=True, **options)
    for degree, (bars, plain) in enumerate(zip(diagrams, persistence(X, **options), strict=True)):
        assert_allclose(np.sort(bars, axis=0), np.sort(plain, axis=0))
        for bar in range(len(bars))[-6:]:
            opener, closer = (
                diagrams.birth_simplex(degree, bar),
                diagrams.death_simplex(degree, bar),
            )
            ends = [np.inf if one is None else radius(X[list(one)]) for one in (opener, closer)]
            assert_allclose(ends, bars[bar], rtol=1e-5)
            if degree:
                cycle = diagrams.cycle(degree, bar)
                assert not boundary(cycle, diagrams.field)
                assert list(opener) in np.sort(cycle.simplices).tolist()
                assert max(map(radius, X[cycle.simplices])) == pytest.approx(ends[0], rel=1e-5)


def test_the_loop_of_a_ring_goes_round_it_once_and_is_stored():
    X = make_circle(2000, noise=0.1)[0]
    diagrams = persistence(X, filtration="cech", representatives=True)
    places = X[diagrams.cycle(1).simplices] @ [1, 1j]
    assert abs(np.angle(places[:, 1] / places[:, 0]).sum()) == pytest.approx(2 * np.pi)
    data = pickle.dumps(diagrams)
    assert b"topology." not in data
    assert_equal(pickle.loads(data).cycle(1), diagrams.cycle(1))
    with pytest.raises(ValueError, match='filtration="rips"'):
        diagrams.cocycle()
