import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.stats import ortho_group

from skmanifoldtopo import nerve
from skmanifoldtopo._utils import MemoryLimitError
from skmanifoldtopo.topology._nerve import nerve_betti


def enclosing_radius(points):
    """The smallest ball round all points, among those centred on a subset's circumcentre."""
    best = np.inf
    for size in range(1, len(points) + 1):
        for subset in itertools.combinations(points, size):
            edges = np.array(subset) - subset[0]
            centre = subset[0] + np.linalg.lstsq(edges, (edges**2).sum(axis=1) / 2)[0]
            best = min(best, np.linalg.norm(points - centre, axis=1).max())
    return best


@pytest.mark.parametrize("dim", [1, 2, 3, 5, 40])
@pytest.mark.parametrize("has_ties", [False, True])
def test_nerve_and_betti_numbers_equal_brute_force(rng, dim, has_ties):
    points = rng.integers(0, 3, (8, dim)) * 1.0 if has_ties else rng.normal(size=(8, dim))
    subsets = [s for size in range(1, 6) for s in itertools.combinations(range(8), size)]
    entries = np.array([enclosing_radius(points[list(subset)]) for subset in subsets])
    radii = np.quantile(entries, [0.1, 0.2, 0.3, 0.5, 0.8], method="lower")  # balls just touch
    betti = nerve_betti(points, radii, max_dim=3, field=3)
    for radius, row in zip(radii, betti, strict=True):
        found = nerve(points, radius, max_dim=4)
        expected = {s for s, entry in zip(subsets, entries, strict=True) if entry <= radius + 1e-9}
        assert set(found) == expected
        assert found.betti_numbers(3, max_dim=3) == tuple(row)


def test_it_is_not_the_rips_complex():
    triangle = [[0, 0], [1, 0], [0.5, 0.75**0.5]]
    assert [nerve(triangle, r).f_vector for r in (0.49, 0.5, 0.577, 0.578)] == [
        (3,), (3, 3), (3, 3), (3, 3, 1)
    ]  # fmt: skip


def test_a_simplex_in_many_dimensions_passes_through_its_skeleta():
    radii = [np.sqrt(k / (k + 1)) for k in range(1, 6)]
    betti = nerve_betti(np.eye(9), radii, max_dim=4, field=2)
    assert_array_equal(betti[:, 1:], np.diag([28, 56, 70, 56, 0])[:, :4])


def test_the_whole_nerve_has_the_euler_characteristic_of_the_union(ring):
    assert nerve(ring, 0.6, max_dim=None).euler_characteristic == 0
    assert nerve(ring[::2], 1.0, max_dim=None).euler_characteristic == 1
    assert nerve(ring, 0.6, max_dim=0).f_vector == (20,)


def test_every_row_is_a_vertex():
    assert set(nerve([[0.0], [5.0], [0.0]], 0)) == {(0,), (1,), (2,), (0, 2)}
    assert nerve([[1.0, 2.0]], 1).f_vector == (1,)


def test_other_forms_of_the_same_points(ring):
    expected = set(nerve(ring, 0.5))
    turned = ring @ ortho_group.rvs(30, random_state=0)[:2]
    for points in (ring.tolist(), pd.DataFrame(ring), sparse.csr_array(ring), turned, ring + 1e9):
        assert set(nerve(points, 0.5)) == expected
    for unit in (1e-170, 1e170):
        assert set(nerve(ring * unit, 0.5 * unit)) == expected


def test_balls_that_cover_the_centroid_need_no_complex(rng):
    points = rng.normal(size=(5000, 20))
    assert_array_equal(
        nerve_betti(points, [0.1, 50], max_dim=2, field=2), [[5000, 0, 0], [1, 0, 0]]
    )
    with pytest.raises(MemoryLimitError, match="Lower the radius"):
        nerve(points, 50)
    with pytest.raises(MemoryLimitError, match="max_dim"):
        nerve(points[:60], 50, max_dim=None)


@pytest.mark.parametrize(
    ("X", "radius", "message"),
    [([[0, np.nan]], 1, "NaN"), ([[0, 1]], -1, "radius"), ([[0, 1]], np.nan, "radius")],
)
def test_bad_input(X, radius, message):
    with pytest.raises(ValueError, match=message):
        nerve(X, radius)
