"""The scale-space kernel, as the inner product of blurred diagrams.

Each bar is a Gaussian, less its mirror image in the diagonal. On a grid of half a bandwidth, the
sum of two such pictures' products is their integral to eight digits, so no pair of bars is visited.
"""

import math

import numpy as np

from ..._utils import Array, check_memory, kernel, thread_map

_CELLS_PER_BANDWIDTH = 2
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
        _blur(in_cells(diagrams[sample]), along, across, pictures[sample])

    thread_map(draw, range(len(diagrams)), n_jobs=n_jobs)
    return pictures.reshape(len(diagrams), -1)


@kernel
def _blur(centres: Array, along: Array, across: Array, picture: Array) -> None:
    profile, decay = np.empty(2 * _REACH + 1), -1 / _CELLS_PER_BANDWIDTH**2
    height = math.sqrt(-2 * decay / math.pi)  # two equal Gaussians then have the product 1
    for bar in range(len(centres)):
        x, y = centres[bar, 0], centres[bar, 1]
        first, stop = np.searchsorted(across, y - _REACH), np.searchsorted(across, y + _REACH)
        for cell in range(first, stop):
            mirrored = -math.expm1(4 * decay * across[cell] * y)
            profile[cell - first] = math.exp(decay * (across[cell] - y) ** 2) * mirrored
        for row in range(np.searchsorted(along, x - _REACH), np.searchsorted(along, x + _REACH)):
            weight = height * math.exp(decay * (along[row] - x) ** 2)
            for cell in range(first, stop):
                picture[row, cell] += weight * profile[cell - first]
