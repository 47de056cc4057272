"""Maps between known angles and observations."""

from typing import Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_memory,
    check_option,
    check_points,
    check_real,
    is_auto,
    power_of_two_scale,
    row_blocks,
    validate_points,
)
from ...geometry import spread_over
from ...neighbors import farthest_points, unique_rows
from ._flat_torus import TURN, from_cos_sin, to_cos_sin, wrap
from ._kernel_ridge import RidgeSearch, judges
from ._torus_steps import LONGEST_STEP, first_steps, refine_angles


class TorusMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Read known angles, such as view and pose, off new observations, and render any angles.

    Two kernel ridge regressions (after Lee and Elgammal, 2006) go from the cosines and sines of
    the angles to the observations and back. Leave-one-out error sets their widths and ridges.
    To find angles that are not known, use :class:`~skmanifoldtopo.CircularCoordinates`.

    Parameters
    ----------
    period : float, default=2 pi
        A whole turn in the unit of the angles: 360 for degrees.
    refine : "auto" or bool, default="auto"
        Whether `transform` goes on to seek the angles whose rendering is closest to the row. That
        is sharper where the angles explain the rows, and worse where other things vary too.
        "auto" takes whichever has the lower leave-one-out error.
    n_centers : int, default=500
        The most rows to put a kernel on. Their number is doubled only while that lowers the
        leave-one-out error. At worst time grows as the rows times its square.

    Attributes
    ----------
    angle_error_ : ndarray of shape (n_angles,)
        Estimated mean absolute error of `transform` on new rows. Guessing gives a quarter turn.
    refine_ : bool
        Whether `transform` refines.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from skmanifoldtopo import TorusMap
    >>> from skmanifoldtopo.datasets import make_torus
    >>> X, angles = make_torus(200)
    >>> model = TorusMap().fit(X, angles)
    >>> model.transform(model.inverse_transform([[1.0, 5.0]])).round(3)
    array([[1., 5.]])
    """

    def __init__(
        self, *, period: float = TURN, refine: str | bool = "auto", n_centers: int = 500
    ) -> None:
        self.period = period
        self.refine = refine
        self.n_centers = n_centers

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Learn both maps.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Observations.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            Their angles.

        Returns
        -------
        self : TorusMap
            The fitted estimator.
        """
        check_real(self.period, "period", above=0)
        check_option(self.refine, "refine", ("auto", True, False))
        check_int(self.n_centers, "n_centers", at_least=2)
        if y is None:
            raise ValueError("TorusMap requires y to be passed, but the target y is None.")
        X, angles = validate_points(self, X, reset=True, ensure_min_samples=2), self._to_radians(y)
        check_consistent_length(X, angles)
        # A copy would be its own left-out twin, and the order must not be the caller's.
        rows, _ = unique_rows(np.column_stack([angles, unique_rows(X)[1]]))
        X, angles = X[rows], angles[rows]
        if not (X[0] != X).any() or not (angles != angles[0]).any():
            raise ValueError("All rows of X, or all angles, are equal. A map needs both to vary.")
        check_memory(
            40.0 * len(X) * min(len(X), self.n_centers),
            f"A kernel of {len(X):,} rows and {self.n_centers:,} centres",
            "Lower n_centers",
        )
        self._fit_frame(X)
        self._fit_maps(self._to_frame(X), angles)
        self._n_features_out = angles.shape[1]
        return self

    def _fit_frame(self, X: Array) -> None:
        """Find a centre and a unit, and axes for wide rows, so that later products are small."""
        self._origin = X[0] + (X - X[0]).mean(axis=0)
        self._unit = power_of_two_scale(X - self._origin)
        self._axes = None
        if X.shape[1] > len(X):
            self._axes = np.linalg.qr((X - self._origin).T / self._unit)[0]

    def _to_frame(self, X: Array) -> Array:
        X = (X - self._origin) / self._unit
        return X if self._axes is None else X @ self._axes

    def _fit_maps(self, X: Array, angles: Array) -> None:
        pairs = to_cos_sin(angles)
        candidates = np.arange(len(X))
        if len(X) > self.n_centers:
            spread = farthest_points(pairs, self.n_centers)[0]
            # Where few angles recur in many rows, the other candidates stand for what else varies.
            others = spread_over(np.delete(candidates, spread), self.n_centers - len(spread))
            candidates = np.append(spread, others)
        forward, rows = RidgeSearch(pairs, X, candidates), judges(len(X))
        while forward.grow():
            pass
        self._forward = forward.fitted()
        # To first order, refining a left-out row moves its angles by one step along its residual.
        steps = first_steps(self._forward, forward.residuals, angles[rows])
        steps = np.minimum(np.abs(steps), np.pi)
        backward = RidgeSearch(X, pairs, candidates)

        def measure() -> tuple[Array, Array]:
            direct = np.abs(from_cos_sin(pairs[rows] - backward.residuals) - angles[rows])
            direct = np.minimum(direct, np.abs(TURN - direct))
            # Refining cannot rescue a row that starts on the wrong side of the torus.
            return direct, np.where(direct > 2 * LONGEST_STEP, np.maximum(direct, steps), steps)

        direct, refined = measure()
        while backward.grow():
            before = direct.sum() + 1e-300
            direct, refined = measure()
            # A map that would not catch up with refining at this pace need only be a fair start.
            hoped = direct.sum() * min(direct.sum() / before, 1) ** backward.doublings_left
            is_behind = hoped > 0.9 * refined.sum() and direct.max() < LONGEST_STEP
            if is_behind and self.refine is not False:
                break
        self._backward, (direct, refined) = backward.fitted(), measure()
        is_sharper = refined.mean() < direct.mean() < LONGEST_STEP
        self.refine_ = bool(is_sharper if is_auto(self.refine) else self.refine)
        # However wide the centred rows, their renderings span no more axes than there are centres.
        self._span, weights = np.linalg.qr(self._forward.weights.T)
        self._forward = self._forward._replace(weights=weights.T, mean=np.zeros(len(weights)))
        errors = refined if self.refine_ else direct
        self.angle_error_ = errors.mean(axis=0) * (self.period / TURN)

    def _to_radians(self, angles: MatrixLike) -> Array:
        if isinstance(angles, np.ndarray) and angles.ndim == 1:
            angles = angles[:, None]
        angles = check_points(angles, input_name="angles", ensure_2d=False)
        return wrap(angles.reshape(len(angles), -1), self.period) * (TURN / self.period)

    def transform(self, X: MatrixLike) -> Array:
        """Estimate the angles of observations.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Observations.

        Returns
        -------
        angles : ndarray of shape (n_queries, n_angles)
            In [0, period).
        """
        check_is_fitted(self, "angle_error_")
        X = validate_points(self, X, reset=False)
        angles = np.empty((len(X), self._n_features_out))
        for block in row_blocks(len(X), 64 * (X.shape[1] + self.n_centers), max_rows=512):
            rows = self._to_frame(X[block])
            found = from_cos_sin(self._backward(rows))
            if self.refine_:
                found = refine_angles(self._forward, rows @ self._span, found)
            angles[block] = found
        return wrap(angles * (self.period / TURN), self.period)

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Render the observations at some angles.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_angles)
            Angles; a single angle may come as shape (n_queries,).

        Returns
        -------
        observations : ndarray of shape (n_queries, n_features)
            The expected observation at each.
        """
        check_is_fitted(self, "angle_error_")
        angles = self._to_radians(X)
        if angles.shape[1] != self._n_features_out:
            raise ValueError(
                f"TorusMap was fitted on {self._n_features_out} angles a row; got "
                f"{angles.shape[1]}. Pass shape (n_queries, {self._n_features_out})."
            )
        pairs, blocks = to_cos_sin(angles), row_blocks(len(angles), 32 * self.n_centers)
        rows = np.vstack([self._forward(pairs[one]) @ self._span.T for one in blocks])
        return self._origin + self._unit * (rows if self._axes is None else rows @ self._axes.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
