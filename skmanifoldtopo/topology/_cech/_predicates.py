"""The exact geometric test behind the Delaunay triangulation.

For a cell with vertices v_0 .. v_d and a point p, let M_i be (-1)^i times the determinant of the
rows v_j - p, j != i. In a positively oriented cell the M_i are p's barycentric coordinates, times
the cell's volume. So M_i < 0 when p lies beyond facet i, and the sum of M_i |v_i - p|^2 is positive
when p lies inside the circumsphere. Coordinates are whole numbers below 2^118, held in floats.
"""

import numpy as np

from ..._utils import Array, kernel

SPHERE = -1  # in place of a facet: test against the circumsphere
_TERM_ERROR = 2.0**-47  # bounds the relative error of each term, up to dimension 6
_DIGIT_BITS = 24  # sums of products of two digits stay far below 2^63
_DIGITS = 5  # in a coordinate
# Laplace's expansion for up to 7 columns. The minor of a set of columns, written as a bit mask,
# takes the first rows. Each line is one term: mask, row, column, sign. Small matrices use a prefix.
_TERMS = np.array(
    [
        (mask, mask.bit_count() - 1, column, (-1) ** (mask >> column + 1).bit_count())
        for mask in range(1 << 7)
        for column in range(7)
        if mask >> column & 1
    ]
)


@kernel
def side(points: Array, cells: Array, cell: int, point: int, facet: int) -> float:
    """Return a number with the sign of M_facet, or of the circumsphere test for ``SPHERE``."""
    if points.shape[1] == 2:
        value, size = _estimate_in_plane(points, cells, cell, point, facet)
    elif points.shape[1] == 3:
        value, size = _estimate_in_space(points, cells, cell, point, facet)
    else:
        value, size = _estimate(points, cells, cell, point, facet)
    if abs(value) >= _TERM_ERROR * size:
        return value
    return _exact_sign(points, cells, cell, point, facet)


@kernel(inline="always")
def _weight(square: float, slot: int, facet: int) -> float:
    return square if facet == SPHERE else 1.0 * (slot == facet)


@kernel
def _estimate_in_plane(
    points: Array, cells: Array, cell: int, point: int, facet: int
) -> tuple[float, float]:
    """Return the test in floating point, and a bound on the sum of its terms' sizes."""
    x, y = points[point, 0], points[point, 1]
    a, b, c = cells[cell, 0], cells[cell, 1], cells[cell, 2]
    ax, ay = points[a, 0] - x, points[a, 1] - y
    bx, by = points[b, 0] - x, points[b, 1] - y
    cx, cy = points[c, 0] - x, points[c, 1] - y
    wa = _weight(ax * ax + ay * ay, 0, facet)
    wb = _weight(bx * bx + by * by, 1, facet)
    wc = _weight(cx * cx + cy * cy, 2, facet)
    na, nb, nc = abs(ax) + abs(ay), abs(bx) + abs(by), abs(cx) + abs(cy)
    value = wa * (bx * cy - by * cx) - wb * (ax * cy - ay * cx) + wc * (ax * by - ay * bx)
    return value, wa * nb * nc + wb * na * nc + wc * na * nb


@kernel
def _estimate_in_space(
    points: Array, cells: Array, cell: int, point: int, facet: int
) -> tuple[float, float]:
    x, y, z = points[point, 0], points[point, 1], points[point, 2]
    a, b, c, d = cells[cell, 0], cells[cell, 1], cells[cell, 2], cells[cell, 3]
    ax, ay, az = points[a, 0] - x, points[a, 1] - y, points[a, 2] - z
    bx, by, bz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
    cx, cy, cz = points[c, 0] - x, points[c, 1] - y, points[c, 2] - z
    dx, dy, dz = points[d, 0] - x, points[d, 1] - y, points[d, 2] - z
    wa = _weight(ax * ax + ay * ay + az * az, 0, facet)
    wb = _weight(bx * bx + by * by + bz * bz, 1, facet)
    wc = _weight(cx * cx + cy * cy + cz * cz, 2, facet)
    wd = _weight(dx * dx + dy * dy + dz * dz, 3, facet)
    na, nb = abs(ax) + abs(ay) + abs(az), abs(bx) + abs(by) + abs(bz)
    nc, nd = abs(cx) + abs(cy) + abs(cz), abs(dx) + abs(dy) + abs(dz)
    ab, ac, ad = ax * by - ay * bx, ax * cy - ay * cx, ax * dy - ay * dx
    bc, bd, cd = bx * cy - by * cx, bx * dy - by * dx, cx * dy - cy * dx
    value = (
        wa * (bz * cd - cz * bd + dz * bc)
        - wb * (az * cd - cz * ad + dz * ac)
        + wc * (az * bd - bz * ad + dz * ab)
        - wd * (az * bc - bz * ac + cz * ab)
    )
    return value, (wa * nb + wb * na) * nc * nd + (wc * nd + wd * nc) * na * nb


@kernel
def _estimate(
    points: Array, cells: Array, cell: int, point: int, facet: int
) -> tuple[float, float]:
    dim = points.shape[1]
    matrix = np.empty((dim + 1, dim + 1))
    size, norms = 0.0, 1.0
    for row in range(dim + 1):
        square, norm = 0.0, 0.0
        for axis in range(dim):
            step = points[cells[cell, row], axis] - points[point, axis]
            matrix[row, axis + 1] = step
            square += step * step
            norm += abs(step)
        matrix[row, 0] = _weight(square, row, facet)
        size = size * norm + matrix[row, 0] * norms
        norms *= norm
    minors = np.zeros(2 << dim)
    minors[0] = 1.0
    for term in range((dim + 1) << dim):
        mask, row, column = _TERMS[term, 0], _TERMS[term, 1], _TERMS[term, 2]
        minors[mask] += _TERMS[term, 3] * matrix[row, column] * minors[mask ^ (1 << column)]
    return minors[-1], size


@kernel
def _exact_sign(points: Array, cells: Array, cell: int, point: int, facet: int) -> float:
    """Evaluate the same determinant on long integers, each a row of signed digits."""
    dim = points.shape[1]
    n_minors = 2 << dim
    # The minors come first, then the entries of the matrix row by row.
    numbers = np.zeros((n_minors + (dim + 1) ** 2, _DIGITS * (dim + 2) + 1), np.int64)
    for row in range(dim + 1):
        weight = n_minors + row * (dim + 1)
        numbers[weight, 0] = row == facet
        for axis in range(dim):
            step = weight + axis + 1
            _add_float(numbers, step, points[cells[cell, row], axis])
            _add_float(numbers, step, -points[point, axis])
            if facet == SPHERE:
                _add_product(numbers, weight, step, step, np.int64(1))
    numbers[0, 0] = 1
    for term in range((dim + 1) << dim):
        mask, row, column = _TERMS[term, 0], _TERMS[term, 1], _TERMS[term, 2]
        entry = n_minors + row * (dim + 1) + column
        _add_product(numbers, mask, entry, mask ^ (1 << column), _TERMS[term, 3])
    # The digits are balanced, so the leading one decides the sign.
    return 1.0 * numbers[n_minors - 1, max(_length(numbers, n_minors - 1) - 1, 0)]


@kernel
def _add_float(numbers: Array, target: int, value: float) -> None:
    place = 2.0 ** (_DIGIT_BITS * (_DIGITS - 1))
    for position in range(_DIGITS - 1, -1, -1):
        digit = np.rint(value / place)
        numbers[target, position] += np.int64(digit)
        value -= digit * place
        place /= 1 << _DIGIT_BITS


@kernel
def _length(numbers: Array, number: int) -> int:
    length = numbers.shape[1]
    while length and numbers[number, length - 1] == 0:
        length -= 1
    return length


@kernel
def _add_product(numbers: Array, target: int, first: int, second: int, sign: int) -> None:
    second_length = _length(numbers, second)
    for i in range(_length(numbers, first)):
        digit = sign * numbers[first, i]
        for j in range(second_length if digit else 0):
            numbers[target, i + j] += digit * numbers[second, j]
    carry = 0
    for position in range(numbers.shape[1]):
        total = numbers[target, position] + carry
        carry = (total + (1 << _DIGIT_BITS - 1)) >> _DIGIT_BITS
        numbers[target, position] = total - (carry << _DIGIT_BITS)
