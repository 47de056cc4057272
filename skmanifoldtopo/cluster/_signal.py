"""The few axes that stand out of noise in many columns, found from distances alone."""

from typing import Any, NamedTuple

import numpy as np

from .._utils import NEGLIGIBLE, Array, MatrixLike, length_weights, row_blocks
from ..neighbors import NeighborIndex, pairwise_distances, take_rows

_N_LANDMARKS = 1000
_STEP = 1.25  # in variance, from the last axis of signal down to the floor


class SignalAxes(NamedTuple):
    """Classical scaling on landmarks, which under the Euclidean metric gives principal axes."""

    landmarks: MatrixLike  # their positions, under "precomputed"
    metric: Any
    unit: float
    weights: Array

    def project(self, X: MatrixLike) -> Array:
        blocks = []
        for rows in row_blocks(X.shape[0], 24 * len(self.weights)):
            if self.metric == "precomputed":
                table = X[rows][:, self.landmarks]
            else:
                table = pairwise_distances(X[rows], self.landmarks, metric=self.metric)
            blocks.append((table / self.unit) ** 2 @ self.weights)
        return self.unit * np.concatenate(blocks)


def signal_axes(index: NeighborIndex, most: int) -> SignalAxes | None:
    """Return up to ``most`` axes above a flat floor of noise, if there is such a floor."""
    rows = np.arange(0, index.n_rows, -(-index.n_rows // _N_LANDMARKS))
    table = pairwise_distances(take_rows(index.X, rows, index.metric), metric=index.metric)
    is_tame = length_weights(np.median(table, axis=1)) == 1
    rows, table = rows[is_tame], table[np.ix_(is_tame, is_tame)]
    unit = float(table.max()) or 1.0
    gram = (table / unit) ** 2 / -2
    for axis in range(2):
        gram -= gram.mean(axis=axis, keepdims=True)
    variances, vectors = (part[..., ::-1] for part in np.linalg.eigh(gram))
    floor = variances[: most + 3][variances[: most + 3] > NEGLIGIBLE * variances[0]]
    counts = [
        count
        for count in range(1, len(floor) - 2)
        if floor[count - 1] > _STEP * floor[count] and floor[count + 2] > floor[count] / 2
    ]
    if not counts:
        return None
    weights = vectors[:, : counts[-1]] / np.sqrt(variances[: counts[-1]]) / -2
    landmarks = rows if index.metric == "precomputed" else index.X[rows]
    return SignalAxes(landmarks, index.metric, unit, weights - weights.mean(axis=0))
