"""Betti numbers of unions of balls as features for scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import chain

import numpy as np
from sklearn.utils import Tags

from ..._utils import Array, MatrixLike, check_field, check_int, check_option, is_auto
from ...neighbors import EUCLIDEAN
from .._inference._counts import infer
from .._inference._report import UnreliableTopologyWarning
from .._inference._sample import by_remoteness, check_cloud
from .._nerve import ball_bars, ball_centres, check_radii, nerve_betti
from ._base import SampleTransformer
from ._samples import Samples

_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_N_PROBES = 200  # neighbourhoods from which a table's radii are learned
_CLEARANCE = 1.001  # a radius must not equal a birth or death, or rounding would decide the count


@dataclass(repr=False, eq=False)
class NerveBetti(SampleTransformer):
    """Count the components, loops and voids of each sample's union of balls.

    The output has one row for each sample: each cloud of a collection, or each row of a table,
    which is described by its neighbourhood. For one whole cloud call :func:`betti_numbers`. For
    Euclidean points the counts are those of the exact nerve of the closed balls, in any dimension.
    Each radius has a column for each degree, then one for the Euler characteristic if asked for.

    Parameters
    ----------
    radius : float, sequence of float or "auto", default="auto"
        The radius of the balls, or several. With "auto" each cloud of a collection gets the Betti
        numbers that :func:`infer_topology` finds for it, and for a table ``fit`` learns five radii
        across the scales at which the neighbourhoods change.
    max_dim : int, default=1
        The highest degree of homology.
    field : int, default=2
        The prime order of the coefficient field.
    input_type : {"auto", "clouds", "table"}, default="auto"
        "auto" goes by nesting. A 2-D array or DataFrame is a table. A 3-D array, or a list or
        Series of 2-D arrays, holds clouds.
    n_neighbors : int, default=30
        For a table, how many of the nearest distinct fitted rows make up a neighbourhood.
    euler : bool, default=False
        Add the Euler characteristic at each radius. It takes in every degree, not only those up
        to ``max_dim``, which is costly for overlapping balls in many dimensions. Where the Betti
        numbers are inferred it is their alternating sum up to degree 2, or ``max_dim`` if higher.
    metric : str, callable or GeodesicMetric, default="euclidean"
        One of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, which is fitted
        to each cloud, or once to a table. :func:`nerve` says when such balls meet.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    n_jobs : int, default=None
        Workers for the clouds, on joblib's active backend; threads by default.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    radii_ : ndarray of shape (n_radii,) or None
        The radii, in the order of the columns; None where each cloud's scale is inferred.
    input_type_ : str
        The kind of input seen in ``fit``, which ``transform`` then requires.
    n_features_in_ : int
        The columns of the table, or the coordinates of a cloud.
    feature_names_in_ : ndarray of str
        The names of a table's columns, if it had any.

    See Also
    --------
    PersistenceFeatures : Features from all scales at once.

    Examples
    --------
    >>> from skmanifoldtopo import NerveBetti
    >>> from skmanifoldtopo.datasets import make_circle, make_figure_eight
    >>> clouds = [make_circle(200)[0], make_figure_eight(300)[0]]
    >>> NerveBetti(0.25, euler=True).set_output(transform="pandas").fit_transform(clouds)
       betti0  betti1  euler
    0       1       1      0
    1       1       2     -1
    """

    radius: float | Sequence[float] | str = "auto"
    _: KW_ONLY
    euler: bool = False

    _set_by_fit = "radii_"

    def _fit(self, X: MatrixLike) -> Samples:
        check_option(self.euler, "euler", (False, True))
        check_int(self.max_dim, "max_dim", at_least=0)
        check_field(self.field)
        radii = None if is_auto(self.radius) else check_radii(self.radius)
        self._settle_input_type(X, ("clouds", "table"))
        clouds = self._samples(X, reset=True)
        self.radii_ = (
            self._learn_radii(clouds) if radii is None and self.input_type_ == "table" else radii
        )
        return clouds

    def _learn_radii(self, clouds: Samples) -> Array:
        """Take quantiles of some neighbourhoods' deaths, weighted by lifetime within a degree."""
        # From the middle outwards: a fair sample that no shift, rotation or shuffle changes.
        rows = self._neighborhoods.rows[by_remoteness(clouds.reference, clouds.metric)]
        diagrams = [
            ball_bars(
                *ball_centres(cloud, clouds.metric, None), min(self.max_dim, 1), np.inf, self.field
            )
            for cloud in clouds[rows[:: 1 + len(rows) // _N_PROBES]]
        ]
        pooled = [np.concatenate(bars) for bars in zip(*diagrams, strict=True)]
        pooled = [bars[bars[:, 1] < np.inf] for bars in pooled]
        deaths = np.concatenate(pooled)[:, 1]
        if not len(deaths):  # all rows are equal, so any radii will do
            return _QUANTILES.copy()
        weights = np.concatenate([np.diff(bars)[:, 0] / np.diff(bars).sum() for bars in pooled])
        return _CLEARANCE * np.quantile(deaths, _QUANTILES, weights=weights, method="inverted_cdf")

    def _describe(self, clouds: Samples) -> Array:
        count = partial(
            _count, radii=self.radii_, max_dim=self.max_dim, field=self.field, euler=self.euler
        )
        rows, are_reliable = zip(*chain(*self._map_chunks(count, clouds)), strict=True)
        if not all(are_reliable):
            warnings.warn(
                f"The Betti numbers of {are_reliable.count(False)} of {len(rows)} clouds, first "
                f"cloud {are_reliable.index(False)}, are in doubt, and doubtful holes are left "
                "out. See infer_topology for the evidence, or pass a radius for exact counts.",
                UnreliableTopologyWarning,
                stacklevel=5,  # past set_output's wrapper
            )
        return np.array(rows, dtype=np.int64)

    def _column_names(self) -> list[str]:
        names = [f"betti{degree}" for degree in range(self.max_dim + 1)] + ["euler"] * self.euler
        if self.radii_ is None or len(self.radii_) == 1:
            return names
        return [f"{name}_r{position}" for position in range(len(self.radii_)) for name in names]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []  # counts are integers
        return tags


def _count(
    clouds: Samples, radii: Array | None, max_dim: int, field: int, euler: bool
) -> list[tuple[Array, bool]]:
    """Return each cloud's row, and whether it can be relied on."""
    results = []
    for cloud in clouds:
        betti, is_reliable = np.zeros((1, max_dim + 1), np.int64), True
        if radii is not None:
            X, metric = ball_centres(cloud, clouds.metric, clouds.metric_params)
            highest = min(X.shape) - 1 if metric in EUCLIDEAN else X.shape[0] // 2
            top = max(max_dim, highest) if euler else max_dim
            betti = nerve_betti(X, radii, max_dim=top, field=field, metric=metric)
        elif cloud.shape[0]:
            X, metric = check_cloud(cloud, clouds.metric, clouds.metric_params)
            top = max(max_dim, 2) if euler else max_dim
            report = infer(X, max_dim=top, field=field, metric=metric)
            betti, is_reliable = np.array([report.betti]), bool(report.is_reliable)
        columns = betti[:, : max_dim + 1]
        if euler:
            columns = np.column_stack([columns, betti @ (-1) ** np.arange(betti.shape[1])])
        results.append((columns.ravel(), is_reliable))
    return results
