"""Kernels between diagrams, as a step of a Pipeline."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.pipeline import make_pipeline

from ..._utils import NEGLIGIBLE, Array, check_option, check_real, is_auto
from ...geometry import DistanceKernel, GeodesicMetric
from ._base import Degree, PairwiseTransformer, Part
from ._scale_space import blurred
from ._tables import sliced_table

_N_TYPICAL = 20  # samples whose distances set the scales
_LEAST_SHARE = 0.05  # of the largest degree's scale; a degree that hardly varies is not blown up


@dataclass(repr=False, eq=False)
class DiagramKernel(PairwiseTransformer):
    """Measure how alike each sample's diagrams are to those of every fitted sample.

    Both kernels are positive semi-definite, so the output suits any model with
    ``kernel="precomputed"``. By default it is the same in any unit, and each degree counts alike.

    Parameters
    ----------
    kernel : {"sliced_wasserstein", "scale_space"}, default="sliced_wasserstein"
        "sliced_wasserstein" is ``exp(-sum(distance / bandwidth_))`` over the degrees, with the
        sliced distance of :class:`DiagramDistance` [1]_. "scale_space" adds up, over all pairs of
        bars, ``exp(-gap ** 2 / (2 * bandwidth_ ** 2))`` less the same with one bar mirrored in the
        diagonal [2]_; each degree's sum is divided by ``scale_``.
    bandwidth : "auto" or float, default="auto"
        In the unit of the diagrams. "auto" goes, in each degree, by the median distance between
        the fitted diagrams, or under "scale_space" by their typical lifetime.
    degree : int, default=None
        The degree to compare. None takes all.
    n_directions : int, default=10
        For "sliced_wasserstein", the number of evenly turned lines.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.

    Attributes
    ----------
    bandwidth_ : ndarray of shape (n_degrees,)
        The bandwidth in each degree; each view and each kind of extended bar has its own.
    scale_ : ndarray of shape (n_degrees,)
        Under "scale_space", the divisors that put the fitted samples about 1 apart; otherwise 1.
    n_features_in_ : int
        The number of columns, if ``X`` was a table.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    See Also
    --------
    DiagramDistance : Distances, and how immortal bars are treated.
    PersistenceFeatures : Columns in place of a table of pairs, for many samples.

    References
    ----------
    .. [1] Carriere, Cuturi and Oudot, "Sliced Wasserstein kernel for persistence diagrams", 2017.
    .. [2] Reininghaus, Huber, Bauer and Kwitt, "A stable multi-scale kernel for topological
       machine learning", 2015.

    Examples
    --------
    >>> from skmanifoldtopo import DiagramKernel
    >>> DiagramKernel().fit_transform([[[0, 4]], [[0, 5]], [[1, 2]]]).round(2)
    array([[1.  , 0.54, 0.37],
           [0.54, 1.  , 0.27],
           [0.37, 0.27, 1.  ]])
    """

    kernel: str = "sliced_wasserstein"
    _: KW_ONLY
    bandwidth: float | str = "auto"

    def raw_baseline(self) -> Any:
        """Return the steps that give a Gaussian kernel between raw features instead."""
        return make_pipeline(GeodesicMetric("ambient", n_jobs=self.n_jobs), DistanceKernel())

    def _check_parameters(self) -> None:
        check_option(self.kernel, "kernel", ("sliced_wasserstein", "scale_space"))
        if not is_auto(self.bandwidth):
            check_real(self.bandwidth, 'bandwidth, unless it is "auto",', above=0)

    def _fit_scales(self) -> None:
        # Evenly spread by total lifetime, so that the order of the samples does not matter.
        totals = np.sum([[np.diff(bars).sum() for bars in one[0]] for one in self._fitted], axis=0)
        ranks = np.linspace(0, len(totals) - 1, min(len(totals), _N_TYPICAL)).astype(int)
        chosen = np.argsort(totals)[ranks]
        few = [tuple([part[i] for i in chosen] for part in degree) for degree in self._fitted]
        is_sliced, n_degrees = self.kernel == "sliced_wasserstein", len(few)
        if not is_auto(self.bandwidth):
            self.bandwidth_ = np.full(n_degrees, float(self.bandwidth))
        elif is_sliced:
            pairs = np.triu_indices(len(chosen), 1)
            scales = self._typical([self._sliced(degree, degree)[pairs] for degree in few])
            self.bandwidth_ = n_degrees * self._unit * scales
        else:
            self.bandwidth_ = self._unit * self._typical([_lifetimes(one[0]) for one in few])
        self.scale_ = np.ones(n_degrees)
        if not is_sliced:
            gaps = [pdist(self._blurred(degree, k)) for k, degree in enumerate(few)]
            self.scale_ = n_degrees * self._typical(gaps) ** 2

    def _typical(self, values_by_degree: list[Array]) -> Array:
        """Return each degree's median, among the values that are more than rounding."""
        kept = [values[values > NEGLIGIBLE] for values in values_by_degree]
        medians = np.array([np.median(values) if len(values) else 0.0 for values in kept])
        least = _LEAST_SHARE * (self._share_a_view * medians).max(axis=1)
        return np.where(least > 0, np.maximum(medians, least), 1.0)

    def _sliced(self, rows: Any, columns: Any) -> Array:
        return self._combine(partial(sliced_table, n_lines=self.n_directions), rows, columns)

    def _blurred(self, samples: Any, degree: int) -> Array:
        blur = partial(blurred, bandwidth=self.bandwidth_[degree] / self._unit, n_jobs=self.n_jobs)
        return np.hstack([*map(blur, samples, self._fitted[degree])])

    def _table(self, degrees: list[Degree]) -> Array:
        total: Any = 0.0
        for k, (rows, columns) in enumerate(zip(degrees, self._fitted, strict=True)):
            if self.kernel == "sliced_wasserstein":
                total += self._sliced(rows, columns) * (self._unit / self.bandwidth_[k])
            else:
                fitted = self._blurred(columns, k)
                new = fitted if rows is columns else self._blurred(rows, k)
                total += new @ fitted.T / self.scale_[k]
        return np.exp(-total) if self.kernel == "sliced_wasserstein" else total


def _lifetimes(diagrams: Part) -> Array:
    """Return each sample's mean lifetime, weighted by lifetime so that short bars hardly count."""
    lengths = [bars[:, 1] - bars[:, 0] for bars in diagrams]
    return np.array([length @ length / length.sum() for length in lengths if length.any()])
