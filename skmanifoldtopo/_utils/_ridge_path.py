"""Solves with one matrix under many ridges, from a tridiagonal form and no eigenvectors."""

import numpy as np

from ._compiled._jit import plain_kernel
from ._compiled._lanes import aligned_zeros, fill_lanes, load_lanes, store_lanes
from ._typing import Array

_LANES = 16  # columns of a panel; each panel is stored whole, row after row


def ridge_path(gram: Array, probes: Array, targets: Array, ridges: Array) -> tuple[Array, Array]:
    """Return ``targets.T @ S @ probes`` and the diagonal of ``probes.T @ S @ probes``.

    There is one of each for every ridge. S is the inverse of ``gram + ridge * I``, and ``gram`` is
    positive semi-definite.
    """
    size, n_probes, n_targets = len(gram), probes.shape[1], targets.shape[1]
    first_probe = -(-size // _LANES)
    first_target = first_probe - (-n_probes // _LANES)
    n_panels = first_target - (-n_targets // _LANES)
    panels = aligned_zeros(n_panels * size, _LANES)
    for table, start in ((gram, 0), (probes, first_probe), (targets, first_target)):
        _pack(np.ascontiguousarray(table), panels[start * size :])
    bands = np.empty((4, size))
    _tridiagonalize(panels, bands, aligned_zeros(4, n_panels * _LANES))
    width = (first_target - first_probe) * _LANES
    products = np.empty((len(ridges), n_targets + -n_targets % 4, width))
    diagonals = np.empty((len(ridges), width))
    sides, solved = panels[first_probe * size :], panels[first_probe * size :].copy()
    _follow_ridges(bands, sides, ridges, solved, products, diagonals)
    return products[:, :n_targets, :n_probes], diagonals[:, :n_probes]


@plain_kernel
def _pack(table: Array, panels: Array) -> None:
    size, n_columns = table.shape
    for panel in range(-(-n_columns // _LANES)):
        for row in range(size):
            for lane in range(min(_LANES, n_columns - panel * _LANES)):
                panels[panel * size + row, lane] = table[row, np.uint64(panel * _LANES + lane)]


@plain_kernel(fastmath={"contract", "reassoc"})
def _tridiagonalize(panels: Array, bands: Array, work: Array) -> None:
    """Reflect the leading square into two ``bands``, and the columns beyond it along with it.

    One sweep applies a Householder reflection, as ``v w' + w v'``, and multiplies by the next.
    """
    size = bands.shape[1]
    n_panels = len(panels) // size
    v, w, reflector, product = work[0], work[1], work[2], work[3]
    for top in range(size):
        for panel in range(top // _LANES, n_panels):
            change = load_lanes(w, panel, _LANES) * v[top] + load_lanes(v, panel, _LANES) * w[top]
            entries = load_lanes(panels, panel * size + top, _LANES) - change
            store_lanes(panels, panel * size + top, entries)
            store_lanes(product, panel, entries)
        bands[0, top], reflector[top] = product[top], 0.0
        if top == size - 1:
            return
        below, squares = product[top + 1 : size], 0.0
        for row in range(len(below)):
            squares += below[row] ** 2
        bands[1, top] = band = -np.copysign(np.sqrt(squares), below[0])
        scale = 1 / np.sqrt(squares - band * below[0]) if squares > 1e-290 else 0.0
        below[0] -= band
        for row in range(len(below)):
            reflector[np.uint64(top + 1 + row)] = below[row] * scale
        for panel in range((top + 1) // _LANES, n_panels):
            some_v, some_w = load_lanes(v, panel, _LANES), load_lanes(w, panel, _LANES)
            total = fill_lanes(0.0, _LANES)
            for row in range(np.uint64(top + 1), np.uint64(size)):
                entries = load_lanes(panels, panel * size + np.int64(row), _LANES)
                entries = entries - some_w * v[row] - some_v * w[row]
                store_lanes(panels, panel * size + np.int64(row), entries)
                total = total + entries * reflector[row]
            store_lanes(product, panel, total)
        overlap = 0.0
        for row in range(len(below)):
            overlap += below[row] * reflector[np.uint64(top + 1 + row)]
        for panel in range((top + 1) // _LANES, n_panels):
            some_v = load_lanes(reflector, panel, _LANES)
            store_lanes(v, panel, some_v)
            store_lanes(w, panel, load_lanes(product, panel, _LANES) - some_v * (overlap / 2))


@plain_kernel
def _follow_ridges(
    bands: Array, sides: Array, ridges: Array, solved: Array, products: Array, diagonals: Array
) -> None:
    """Solve both sides with the bidiagonal Cholesky factor at each ridge, and multiply them."""
    size, n_probe_panels = bands.shape[1], diagonals.shape[1] // _LANES
    scales, carries = bands[2], bands[3]
    for trial in range(len(ridges)):
        pivot, band = 1.0, 0.0
        for row in range(size):
            # Only rounding can take a pivot below the ridge.
            pivot = max(bands[0, row] - band * band / pivot, 0.0) + ridges[trial]
            scales[row] = 1 / np.sqrt(pivot)
            carries[row] = band * scales[row] * scales[row - 1] if row else 0.0
            band = bands[1, row]
        for panel in range(len(sides) // size - 1, -1, -1):  # the targets first
            entries = squares = fill_lanes(0.0, _LANES)
            for row in range(size):
                given = load_lanes(sides, panel * size + row, _LANES) * scales[row]
                entries = given - entries * carries[row]
                store_lanes(solved, panel * size + row, entries)
                squares = squares + entries * entries
            if panel >= n_probe_panels:
                continue
            store_lanes(diagonals[trial], panel, squares)
            for target in range(0, products.shape[1], 4):
                start, lane = (n_probe_panels + target // _LANES) * size, target % _LANES
                first = second = third = fourth = fill_lanes(0.0, _LANES)
                for row in range(size):
                    entries = load_lanes(solved, panel * size + row, _LANES)
                    factors = solved[np.uint64(start + row), lane:]
                    first, second = first + entries * factors[0], second + entries * factors[1]
                    third, fourth = third + entries * factors[2], fourth + entries * factors[3]
                store_lanes(products[trial, target], panel, first)
                store_lanes(products[trial, target + 1], panel, second)
                store_lanes(products[trial, target + 2], panel, third)
                store_lanes(products[trial, target + 3], panel, fourth)
