"""Smallest enclosing balls of simplices, from their edge lengths alone."""

import numpy as np

from ..._utils import Array, kernel


@kernel
def enclose(
    facets: Array, facet_values: Array, facet_squares: Array, limit: float, is_top: bool
) -> tuple[Array, Array]:
    """Return the squared radii, and the squared edge lengths unless no level follows.

    Edges are listed as 01, 02, 12, 03, 13, 23 and so on. The smallest ball is the circumscribed
    one if its centre lies in the simplex, and otherwise the largest of the facets' balls.
    """
    n_simplices, width = facets.shape
    n_edges, n_shared = width * (width - 1) // 2, facet_squares.shape[1]
    values = np.empty(n_simplices)
    all_squares = np.empty((n_simplices, 0 if is_top else n_edges))
    squares, system = np.empty(n_edges), np.empty((width - 1, width))
    for simplex in range(n_simplices):
        value = 0.0
        for slot in range(width):
            value = max(value, facet_values[facets[simplex, slot]])
        if value < np.inf:
            for edge in range(n_shared):
                squares[edge] = facet_squares[facets[simplex, width - 1], edge]
            for edge in range(n_shared, n_edges - 1):
                squares[edge] = facet_squares[facets[simplex, width - 2], edge - width + 2]
            squares[n_edges - 1] = facet_squares[facets[simplex, 0], n_shared - 1]
            if width == 3:
                value = max(value, _triangle_ball(squares[0], squares[1], squares[2]))
            else:
                value = max(value, _circumscribed_ball(squares, system))
            for edge in range(all_squares.shape[1]):
                all_squares[simplex, edge] = squares[edge]
        values[simplex] = value if value <= limit else np.inf
    return values, all_squares


@kernel
def _triangle_ball(a: float, b: float, c: float) -> float:
    """Return the squared radius from the squared sides, in a form that cancels no digits."""
    longest, shortest = max(a, b, c), min(a, b, c)
    middle = max(min(a, b), min(max(a, b), c))
    excess = middle - longest + shortest
    return longest / (4 - (excess / middle) * (excess / shortest)) if excess > 0 else 0.0


@kernel
def _circumscribed_ball(squares: Array, system: Array) -> float:
    """Return the squared circumradius, or 0 if the centre lies outside the simplex.

    The result is the variance of the vertices under the centre's barycentric weights. Any weights
    bound the true value from below, so the ill-determined centre of a flat simplex does no harm.
    """
    size = len(system)
    for i in range(size):
        row = i * (i + 1) // 2
        system[i, i], system[i, size] = squares[row], squares[row] / 2
        for j in range(i):
            system[j, i] = (squares[row] + system[j, j] - squares[row + j + 1]) / 2
    for i in range(size):
        if not system[i, i] > 0:
            return 0.0
        for j in range(i + 1, size):
            factor = system[i, j] / system[i, i]
            for k in range(j, size + 1):
                system[j, k] -= factor * system[i, k]
    first_weight = 1.0
    for i in range(size - 1, -1, -1):
        weight = system[i, size]
        for j in range(i + 1, size):
            weight -= system[i, j] * system[j, size]
        system[i, size] = weight = weight / system[i, i]
        first_weight -= weight
        if not (weight > 0 and first_weight > 0):
            return 0.0
    variance = 0.0
    for i in range(size):
        row = i * (i + 1) // 2
        total = first_weight * squares[row]
        for j in range(i):
            total += system[j, size] * squares[row + j + 1]
        variance += system[i, size] * total
    return variance
