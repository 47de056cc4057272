"""Kernels that place a small complex on points, and join the other points by short edges."""

import numpy as np

from .._utils import NEGLIGIBLE, Array, kernel
from ._forests import join


@kernel
def placement_weight(
    points: Array, shares: Array, distances: Array, tree: Array, lengths: Array, n_components: int
) -> float:
    """Weigh a connected complex put on the first ``points``, with the edges that join the rest."""
    size = len(shares)
    parents = np.arange(len(distances))
    weight = 0.0
    for i in range(size):
        parents[points[i]] = points[0]
        for j in range(i):
            weight += shares[i, j] * distances[points[i], points[j]]
    is_used = join(tree, parents, len(distances) - size + 1 - n_components)
    for i in range(len(tree)):
        weight += is_used[i] * lengths[i]
    return weight


@kernel
def improve_placement(
    points: Array, shares: Array, distances: Array, tree: Array, lengths: Array, n_components: int
) -> float:
    """Swap ``points``, placed or spare, while that lowers :func:`placement_weight`; return it."""
    size = len(shares)
    weight = placement_weight(points, shares, distances, tree, lengths, n_components)
    improved = True
    while improved:
        improved = False
        for i in range(size):
            for j in range(i + 1, len(points)):
                change = 0.0
                for other in range(size):
                    if other != i and other != j:
                        share = shares[i, other] - (shares[j, other] if j < size else 0.0)
                        row = distances[points[other]]
                        change += share * (row[points[j]] - row[points[i]])
                # A spare point can also save one edge of the tree, at most the longest in use.
                saving = 0.0 if j < size else lengths[len(distances) - n_components - 1]
                if change >= saving:
                    continue
                points[i], points[j] = points[j], points[i]
                swapped = weight + change
                if j >= size:
                    swapped = placement_weight(
                        points, shares, distances, tree, lengths, n_components
                    )
                if swapped < weight * (1 - NEGLIGIBLE):
                    weight, improved = swapped, True
                else:
                    points[i], points[j] = points[j], points[i]
    return weight
