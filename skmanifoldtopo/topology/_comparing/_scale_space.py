"""The scale-space kernel, as the inner product of blurred diagrams.

Each bar is a Gaussian, less its mirror image in the diagonal. On a grid of half a bandwidth, the
sum of two such pictures' products is their integral to eight digits, so no pair of bars is visited.
"""

import math

import numpy as np

from ..._utils import Array, check_memory, thread_map

_CELLS_PER_BANDWIDTH = 2
_DECAY = -1 / _CELLS_PER_BANDWIDTH**2
_REACH = 9  # in cells; a Gaussian has then fallen to 2e-9


def blurred(
    diagrams: list[Array], fitted: list[Array], bandwidth: float, n_jobs: int | None
) -> Array:
    """Return a row for each diagram, on the cells that the fitted bars reach."""

    def in_cells(bars: Array) -> Array:  # along the diagonal and across it
        turned = np.column_stack([bars[:, 1] + bars[:, 0], bars[:, 1] - bars[:, 0]])
        return turned * (_CELLS_PER_BANDWIDTH / math.sqrt(2) / bandwidth)

    along, across = (
        np.unique(np.unique(np.floor(centres))[:, None] + np.arange(-_REACH, _REACH + 1)) + 0.5
        for centres in in_cells(np.concatenate(fitted)).T
    )
    across = across[across > 0]  # the other half is the mirror image
    shape = (len(diagrams), len(along), len(across))
    remedy = 'Raise the bandwidth, or use kernel="sliced_wasserstein"'
    check_memory(8.0 * math.prod(shape), f"Blurring diagrams on a grid of shape {shape}", remedy)
    pictures = np.zeros(shape)

    def draw(sample: int) -> None:
        x, y = in_cells(diagrams[sample]).T[..., None]
        mirrored = -np.expm1(4 * _DECAY * across * y)
        np.dot(_bell(along - x).T, _bell(across - y) * mirrored, out=pictures[sample])

    thread_map(draw, range(len(diagrams)), n_jobs=n_jobs)
    return pictures.reshape(len(diagrams), -1)


def _bell(offsets: Array) -> Array:
    """Return a Gaussian of such a height that two equal ones in the plane have the product 1."""
    bell = np.exp(_DECAY * offsets**2, where=abs(offsets) < _REACH, out=np.zeros_like(offsets))
    return (-2 * _DECAY / math.pi) ** 0.25 * bell
