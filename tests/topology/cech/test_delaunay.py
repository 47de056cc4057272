import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial import Delaunay

from skmanifoldtopo._utils import MemoryLimitError, memory_limit
from skmanifoldtopo.topology._cech._delaunay import spatial_order, triangulate
from skmanifoldtopo.topology._cech._predicates import SPHERE, side


def determinant(rows):
    if not rows:
        return 1
    return sum(
        (-1) ** i * row[0] * determinant([other[1:] for other in rows[:i] + rows[i + 1 :]])
        for i, row in enumerate(rows)
    )


@pytest.mark.parametrize("dim", [2, 3, 4])
def test_signs_are_exact_on_nearly_degenerate_points(rng, dim):
    cells = np.arange(dim + 1, dtype=np.int32)[None]
    seen = set()
    for trial in range(60):
        # Corners of a cube are cospherical and often coplanar; some get the least possible error.
        points = rng.choice([-0.1, 0.7], (dim + 2, dim))
        points = np.nextafter(points, points + rng.integers(-1, 2, points.shape) * (trial % 2))
        points = np.rint(points * 2.0**110)
        exact = [[Fraction(x) for x in row] for row in points]
        steps = [[x - y for x, y in zip(row, exact[-1], strict=True)] for row in exact[:-1]]
        for facet in [SPHERE, *range(dim + 1)]:
            weights = [
                sum(x * x for x in step) if facet == SPHERE else i == facet
                for i, step in enumerate(steps)
            ]
            truth = determinant([[w, *step] for w, step in zip(weights, steps, strict=True)])
            sign = np.sign(side(points, cells, 0, dim + 1, facet))
            assert sign == (truth > 0) - (truth < 0)
            seen.add(sign)
    assert seen == {-1, 0, 1}


@pytest.mark.parametrize(("dim", "n_points"), [(2, 3000), (3, 500), (4, 80), (5, 40), (6, 20)])
def test_cells_with_small_spheres_are_qhulls(rng, dim, n_points):
    points = rng.uniform(-1, 1, (n_points, dim))
    points = points[spatial_order(points)]
    ours = {tuple(cell) for cell in triangulate(points) if cell[-1] < n_points}
    theirs = np.sort(Delaunay(points).simplices, axis=1)
    edges = points[theirs[:, 1:]] - points[theirs[:, :1]]
    centres = np.linalg.solve(edges, (edges**2).sum(axis=2, keepdims=True) / 2)[..., 0]
    # Larger spheres may reach a corner of the wrapping simplex.
    small = theirs[np.linalg.norm(centres, axis=1) < 4]
    assert len(small) > len(theirs) / 2
    assert set(map(tuple, small)) <= ours <= set(map(tuple, theirs))


def test_cells_of_a_repeated_grid_fill_it_exactly():
    points = np.repeat(list(itertools.product(range(5), repeat=3)), 2, axis=0) / 4
    points = points[spatial_order(points)]
    cells = triangulate(points)
    cells = cells[cells[:, -1] < len(points)]
    volumes = np.abs(np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]])) / 6
    assert volumes.sum() == pytest.approx(1)
    assert len(np.unique(cells)) == 125


def test_a_quadratic_triangulation_grows_until_the_memory_limit():
    line = np.linspace(-1, 1, 200)
    points = np.vstack([np.c_[line, 0 * line, 0 * line - 1], np.c_[0 * line, line, 0 * line + 1]])
    points = points[spatial_order(points)]
    assert len(triangulate(points)) > 199**2
    with memory_limit(0.005), pytest.raises(MemoryLimitError, match="n_landmarks"):
        triangulate(points)
