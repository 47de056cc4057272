"""Distances between diagrams, as a step of a Pipeline."""

from dataclasses import KW_ONLY, dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from ..._utils import Array, check_option, check_real
from ...geometry import GeodesicMetric
from .._diagrams._distances import finite_bottleneck
from ._base import Degree, PairwiseTransformer
from ._tables import matching_cost, pair_table, sliced_table


@dataclass(repr=False, eq=False)
class DiagramDistance(PairwiseTransformer):
    """Measure how far each sample's diagrams are from those of every fitted sample.

    The output suits any model with ``metric="precomputed"``, and is in the unit of the diagrams.

    Parameters
    ----------
    metric : {"wasserstein", "bottleneck", "sliced_wasserstein"}, default="wasserstein"
        The total or the largest move of the best matching, exactly as in
        :func:`wasserstein_distance` and :func:`bottleneck_distance`; or the mean total along
        ``n_directions`` lines [1]_, which is far quicker on large diagrams.
    degree : int, default=None
        The degree to compare. None counts the moves of all degrees.
    order : float, default=1.0
        For "wasserstein", the total is this norm of the moves.
    ground_norm : float, default=inf
        For "wasserstein", the norm that measures one move.
    n_directions : int, default=10
        For "sliced_wasserstein", the number of evenly turned lines.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns, if ``X`` was a table.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    See Also
    --------
    DiagramKernel : Similarities, for support vector machines.

    Notes
    -----
    Every distance is finite. Immortal bars end at ``max_scale`` if the filtration was cut off.
    Otherwise they match only each other, and one without a partner ends well past the fitted bars.

    References
    ----------
    .. [1] Carriere, Cuturi and Oudot, "Sliced Wasserstein kernel for persistence diagrams", 2017.

    Examples
    --------
    >>> from skmanifoldtopo import DiagramDistance
    >>> fitted = [[[0, 4], [1, 1.5]], [[0, 5]]]
    >>> DiagramDistance().fit(fitted).transform([[[0, 4]]])
    array([[0.25, 1.  ]])
    """

    metric: str = "wasserstein"
    _: KW_ONLY
    order: float = 1.0
    ground_norm: float = np.inf

    def raw_baseline(self) -> Any:
        """Return the step that gives Euclidean distances between raw features instead."""
        return GeodesicMetric("ambient", n_jobs=self.n_jobs)

    def _check_parameters(self) -> None:
        check_option(self.metric, "metric", ("wasserstein", "bottleneck", "sliced_wasserstein"))
        check_real(self.order, "order", at_least=1)
        check_real(self.ground_norm, "ground_norm", at_least=1, allow_inf=True)

    def _table(self, degrees: list[Degree]) -> Array:
        norms = float(self.order), float(self.ground_norm)
        table: Any
        table, join, order = {
            "wasserstein": (partial(pair_table, partial(matching_cost, norms)), np.add, norms[0]),
            "bottleneck": (partial(pair_table, finite_bottleneck), np.maximum, 1),
            "sliced_wasserstein": (partial(sliced_table, n_lines=self.n_directions), np.add, 1),
        }[self.metric]
        tables = map(partial(self._combine, table, join=join), degrees, self._fitted)
        return self._unit * reduce(join, tables) ** (1 / order)
