"""Labels pooled by distinct row, so that a weight of 2 is a repeat and no copy judges its twin."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike
from ._calibration import Judges

_N_FOLDS = 5


def indicators(codes: Array) -> sparse.csr_array:
    """Return a column of zeros and ones for each class."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


class Labels(NamedTuple):
    """Labelled vertices, from the centre of the data outwards, with mean targets and weights."""

    vertices: Array
    targets: Array
    weights: Array
    n_judged: int = 2000

    @classmethod
    def pool(cls, ranks: Array, vertices: Array, targets: MatrixLike, weights: Array) -> Self:
        """Pool the labels of rows, given the rank of every vertex."""
        _, first, pools = np.unique(ranks[vertices], return_index=True, return_inverse=True)
        totals = np.bincount(pools, weights)
        means = (
            sparse.csr_array((weights / totals[pools], (pools, np.arange(len(pools))))) @ targets
        )
        return cls(vertices[first], means.toarray() if sparse.issparse(means) else means, totals)

    @property
    def mean(self) -> Array:
        """The weighted mean of the targets."""
        return self.weights @ self.targets / self.weights.sum()

    @property
    def centred(self) -> Array:
        """The targets less their mean."""
        return self.targets - self.mean

    @property
    def per_class(self) -> float:
        """The mean number of labelled vertices a class, and at least 1."""
        return max(len(self.vertices) / self.targets.shape[1], 1)

    def judged(self) -> tuple[Array, Array]:
        """Return the positions that get held-out scores, and the fold that leaves each out."""
        count = len(self.vertices)
        stride = max(_N_FOLDS, count // self.n_judged)
        folds = np.arange(count) % stride
        positions = np.flatnonzero(folds < -(-self.n_judged * stride // count))
        return positions, folds[positions]

    @property
    def has_peer(self) -> Array:
        """Whether each class is on several vertices, so that one of them can be held out."""
        return np.count_nonzero(self.targets, axis=0) > 1

    def judges(self, positions: Array) -> Judges:
        """Return the classes at some positions, if the targets are their indicators."""
        masses = self.targets[positions] * self.weights[positions, None]
        return Judges(masses * self.has_peer, self.mean)
