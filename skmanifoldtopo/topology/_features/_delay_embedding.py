"""Series as clouds of their windows."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._utils import SINGLE_ROUNDING, Array, Estimator, MatrixLike, check_int, is_auto, some_rows
from ._inputs._raw import RawValues
from ._inputs._series import check_series, embed, learn_delay, standardised, typical_length
from ._samples import as_items

_MOST_DIMENSIONS = 10
_FALSE_RATIO = 10  # as Kennel, Brown and Abarbanel set it
_FALSE_SHARE = 0.02
_LONGEST_PROBE = 5000


class DelayEmbedding(TransformerMixin, Estimator):
    """Turn each series into a cloud, with a point for each window of its values.

    The point at step ``t`` is ``x[t], x[t + delay], ..., x[t + (dimension - 1) * delay]``. A series
    that repeats itself traces a loop (Takens, 1981).

    Series come as the rows of a table, or as a list or Series of arrays of any lengths. NaN may pad
    their ends. With several channels each series is 2-D, and time runs along the axis whose length
    varies, or else the longer one. A point then holds every channel at each of its steps.

    Parameters
    ----------
    dimension : int or "auto", default="auto"
        The number of steps in a window. "auto" takes the least, from 2 to 10, at which under 2% of
        nearest neighbours are false, in that one more step parts them tenfold (Kennel, Brown and
        Abarbanel, 1992).
    delay : int or "auto", default="auto"
        The lag between those steps. "auto" takes the median lag at which the series'
        autocorrelation falls to ``1 / e``, as long as a window covers at most half a series.

    Attributes
    ----------
    dimension_, delay_ : int
        The values in use.
    n_features_in_ : int
        The columns of a fitted table. Pass ``list(X)`` to transform series of another length.
    feature_names_in_ : ndarray of str
        Their names, if it had any.

    See Also
    --------
    PersistenceFeatures : With ``input_type="series"``, features of series in one step.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo import DelayEmbedding
    >>> embedding = DelayEmbedding()
    >>> embedding.fit_transform([np.sin(np.arange(500) / 8)]).shape
    (1, 490, 2)
    >>> embedding.dimension_, embedding.delay_
    (2, 10)
    """

    def __init__(self, dimension: int | str = "auto", delay: int | str = "auto") -> None:
        self.dimension = dimension
        self.delay = delay

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Learn one delay and one dimension for all the series.

        Parameters
        ----------
        X : array-like
            The series; pass one as ``[x]``.
        y : None
            Ignored.

        Returns
        -------
        self : DelayEmbedding
            The fitted estimator.
        """
        series = check_series(self, as_items(X), reset=True)
        length = typical_length(series)
        dimension = (
            min(2, length) if is_auto(self.dimension) else check_int(self.dimension, "dimension")
        )
        delay = (
            learn_delay(series, dimension)
            if is_auto(self.delay)
            else check_int(self.delay, "delay")
        )
        if (dimension - 1) * delay >= length:
            raise ValueError(
                f"A window of dimension={dimension} and delay={delay} is longer than the median "
                f"series, which has {length} step(s). Lower either; a table holds one a row."
            )
        if is_auto(self.dimension):
            indices = some_rows(np.arange(len(series)), 16)
            probes = [standardised(series[index][:_LONGEST_PROBE]) for index in indices]
            most = min(_MOST_DIMENSIONS, 1 + length // (2 * delay))
            while dimension < most and _false_share(probes, dimension, delay) > _FALSE_SHARE:
                dimension += 1
        self.dimension_, self.delay_ = dimension, delay
        return self

    def transform(self, X: MatrixLike) -> Array:
        """Return each series' cloud.

        Parameters
        ----------
        X : array-like
            Series with the fitted number of channels.

        Returns
        -------
        clouds : ndarray of shape (n_samples, n_points, dimension * n_channels)
            For series of unequal length, an array of objects with one cloud each. The cloud of a
            series that is shorter than a window is empty.
        """
        check_is_fitted(self, "delay_")
        series = check_series(self, as_items(X), reset=False)
        clouds = [embed(one, self.dimension_, self.delay_) for one in series]
        return np.stack(clouds) if len({*map(len, clouds)}) == 1 else np.fromiter(clouds, object)

    def raw_features(self, X: MatrixLike = None) -> Any:
        """Return the step that gives a raw baseline the series themselves, whatever ``X`` is."""
        return RawValues("series")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.sparse = True
        return tags


def _false_share(series: list[Array], dimension: int, delay: int) -> float:
    """Return the share of nearest neighbours that one more step tears apart."""
    are_false = [np.zeros(1, bool)]
    for one in series:
        points, n_channels = embed(one, dimension + 1, delay), one.shape[1]
        if len(points) > 1:
            windows, nexts = points[:, :-n_channels], points[:, -n_channels:]
            distances, pairs = KDTree(windows).query(some_rows(windows), 2)
            gaps = np.linalg.norm(nexts[pairs[:, 0]] - nexts[pairs[:, 1]], axis=1)
            # Rounded values coincide by chance, so no pair counts as nearer than one rounding step.
            step = np.diff(np.unique(one[:, 0])).min(initial=0.1)
            are_false.append(
                gaps > _FALSE_RATIO * np.maximum(distances[:, 1], max(step, SINGLE_ROUNDING))
            )
    return float(np.concatenate(are_false).mean())
