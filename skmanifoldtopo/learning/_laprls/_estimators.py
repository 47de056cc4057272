"""Laplacian regularised least squares."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from ..._utils import Array, MatrixLike, encode_classes, is_auto, power_of_two_scale
from ...geometry import spread_over
from .._base import PartlyLabeledClassifier, labeled_rows, split_values
from .._calibration import Calibration, check_class_memory
from .._metric import as_target
from .._pooled_labels import indicators
from ._fit import BaseLapRLS, with_shared_docs

_SHARPNESSES = 2.0 ** np.arange(9)
_MOST_JUDGES = 500  # labelled rows whose leave-one-out loss chooses the settings


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class LapRLSClassifier(PartlyLabeledClassifier, BaseLapRLS):
    """Least squares on class indicators, kept smooth along a neighbour graph of all rows.

    It minimises the squared error on the labelled rows plus ``graph_weight * f' L f`` plus
    ``alpha * |f|**2``, where L is the graph's Laplacian (Belkin, Niyogi and Sindhwani, 2006). The
    result is an ordinary linear or RBF function, so prediction needs no graph.
    :class:`ManifoldThenClassify` is usually more accurate.

    Parameters
    ----------
    {parameters}
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`ManifoldThenClassify`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_moons
    >>> from skmanifoldtopo import LapRLSClassifier
    >>> X, y = make_moons(300, noise=0.05, shuffle=False, random_state=0)
    >>> few = np.full(300, -1)
    >>> few[[0, 150]] = y[[0, 150]]
    >>> LapRLSClassifier(unlabeled=-1).fit(X, few).score(X, y)
    1.0
    """

    unlabeled: Any = "auto"
    _doubt = -1.0

    def fit(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> Self:
        """Fit one function for each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, labelled or not.
        y : array-like of shape (n_samples,)
            Classes, and the marker for unlabelled rows.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the labelled rows' squared errors. A row of weight 0 is left out altogether.

        Returns
        -------
        self : LapRLSClassifier
            The fitted estimator.
        """
        labeled, self.classes_, codes = encode_classes(y, self.unlabeled, X)
        check_class_memory(len(labeled), len(self.classes_))
        gaussian, points, labels = self._pool(
            X, labeled, indicators(codes), sample_weight, as_target(labeled, codes)
        )
        positions = spread_over(np.arange(len(labels.vertices)), _MOST_JUDGES)
        judges = labels.judges(positions)

        def loss(scores: Array, _: float) -> float:
            return -np.logaddexp.reduce(judges.likelihoods(scores, _SHARPNESSES)[0])

        held_out, scores = self._fit(gaussian, points, labels, positions, loss)
        if is_auto(self.graph_weight) and self.graph_weight_:
            # A smooth function is flat but near the labels, and its level must not pick the class.
            level = (scores.mean(axis=0) - labels.mean) / labels.per_class
            self._offset, scores = self._offset - level, scores - level
        self._calibration = Calibration(scores[spread_over(gaussian.order, 128)], held_out, judges)
        is_binary = len(self.classes_) == 2
        self._set_linear_function(slice(int(is_binary), None), 2.0)
        if self.kernel == "linear":
            self.intercept_ -= 1
        return self

    def decision_function(self, X: MatrixLike) -> Array:
        """Return the fitted functions, whose targets were +1 in a class and -1 outside it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        scores : ndarray of shape (n_queries,) or (n_queries, n_classes)
            With two classes, that of the second alone.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else 2 * scores - 1

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return a softmax of the scores, calibrated on held-out labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        probabilities : ndarray of shape (n_queries, n_classes)
            In the order of ``classes_``; each row sums to 1.
        """
        scores = self._scores(X)
        return self._calibration.probabilities(scores)


@with_shared_docs
class LapRLSRegressor(RegressorMixin, BaseLapRLS):
    """Kernel ridge regression that is kept smooth along a neighbour graph of all rows.

    It minimises the squared error on the labelled rows plus ``graph_weight * f' L f`` plus
    ``alpha * |f|**2``, where L is the graph's Laplacian (Belkin, Niyogi and Sindhwani, 2006). NaN
    in ``y`` marks an unlabelled row.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    Twenty values are enough to read the distance from the middle of a Swiss roll, along it.

    >>> import numpy as np
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldtopo import LapRLSRegressor
    >>> X, position = make_swiss_roll(1500, random_state=0)
    >>> y = abs(position - 9.5)
    >>> few = np.where(np.arange(1500) < 20, y, np.nan)
    >>> model = LapRLSRegressor(n_components=300)
    >>> round(model.fit(X, few).score(X, y), 2)
    0.96
    >>> round(model.raw_baseline().fit(X, few).score(X, y), 2)
    0.7
    """

    _doubt = 4.0

    def fit(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> Self:
        """Fit the function.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, labelled or not.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Values, and NaN for unlabelled rows.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the labelled rows' squared errors. A row of weight 0 is left out altogether.

        Returns
        -------
        self : LapRLSRegressor
            The fitted estimator.
        """
        labeled, values = split_values(y)
        self._unit, self._columns = (
            power_of_two_scale(values),
            slice(None) if values.ndim > 1 else 0,
        )
        targets = values.reshape(len(values), -1) / self._unit
        gaussian, points, labels = self._pool(X, labeled, targets, sample_weight)
        positions = spread_over(np.arange(len(labels.vertices)), _MOST_JUDGES)

        def loss(scores: Array, surprise: float) -> float:
            # Held-out errors alone are erratic on few labels; the marginal likelihood is steady,
            # but trusts the kernel too much on many.
            errors = np.mean((scores - labels.targets[positions]) ** 2, axis=1)
            error = np.average(errors, weights=labels.weights[positions])
            return len(errors) * np.log(error + 1e-30) + 2 * surprise

        self._fit(gaussian, points, labels, positions, loss)
        self._set_linear_function(self._columns, self._unit)
        return self

    def predict(self, X: MatrixLike) -> Array:
        """Return the fitted function.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        y : ndarray of shape (n_queries,) or (n_queries, n_targets)
            Values.
        """
        return self._scores(X)[:, self._columns] * self._unit

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> float:
        """Return the coefficient of determination on the labelled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Their values. Rows of NaN are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        score : float
            R squared.
        """
        labeled, values = split_values(y)
        weights = None if sample_weight is None else labeled_rows(sample_weight, labeled)
        return r2_score(values, self.predict(labeled_rows(X, labeled)), sample_weight=weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
