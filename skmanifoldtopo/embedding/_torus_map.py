"""Maps between known angles and observations."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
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
from ..graph import unique_rows
from ._angles import TURN, from_cos_sin, to_cos_sin, wrap
from ._kernel_ridge import GaussianMap, fit_gaussian_map, judges

_N_STEPS = 8
_LONGEST_STEP = 0.5  # radians


def render(forward: GaussianMap, angles: Array) -> tuple[Array, Array]:
    """Return the observations at some angles, and their derivatives by each angle."""
    pairs = to_cos_sin(angles)
    activations = forward.activations(pairs)
    slopes = np.empty((len(angles), angles.shape[1], forward.weights.shape[1]))
    for axis in range(angles.shape[1]):
        cos_sin = slice(2 * axis, 2 * axis + 2)
        sines = (pairs[:, cos_sin][:, ::-1] * [-1, 1]) @ forward.centres[:, cos_sin].T
        slopes[:, axis] = (activations * sines) @ forward.weights
    return activations @ forward.weights + forward.mean, slopes * (2 / forward.width**2)


def _gauss_newton_steps(slopes: Array, residuals: Array) -> Array:
    normal = slopes @ slopes.transpose(0, 2, 1)
    damping = 1e-9 * np.trace(normal, axis1=1, axis2=2) + 1e-100
    normal += damping[:, None, None] * np.eye(slopes.shape[1])
    return np.linalg.solve(normal, slopes @ residuals[..., None])[..., 0]


def refine_angles(forward: GaussianMap, X: Array, angles: Array) -> Array:
    """Move each row's angles to where the forward map comes closest to the row."""
    angles, moving = angles.copy(), np.arange(len(X))
    rendered, slopes = render(forward, angles)
    residuals, reach = X - rendered, np.full(len(X), _LONGEST_STEP)
    for _ in range(_N_STEPS):
        steps = _gauss_newton_steps(slopes[moving], residuals[moving])
        lengths = np.linalg.norm(steps, axis=1)
        moving, steps, lengths = (part[lengths > 1e-9] for part in (moving, steps, lengths))
        if not len(moving):
            break
        allowed = np.minimum(lengths, reach[moving])
        tried = angles[moving] + steps * (allowed / lengths)[:, None]
        rendered, new_slopes = render(forward, tried)
        misses = X[moving] - rendered
        # Near the optimum the change in error is below rounding, and the step can be trusted.
        gains = (allowed < 1e-4) | ((misses**2 - residuals[moving] ** 2).sum(axis=1) < 0)
        won = moving[gains]
        angles[won], residuals[won], slopes[won] = tried[gains], misses[gains], new_slopes[gains]
        reach[moving[~gains]] = allowed[~gains] / 4
    return angles


class TorusMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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
        The most rows to put a kernel on; up to this many the regressions are exact. At worst time
        grows as the rows times its square.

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
        self._forward, misses = fit_gaussian_map(pairs, X, self.n_centers)
        self._backward, shortfalls = fit_gaussian_map(X, pairs, self.n_centers)
        rows = judges(len(X))
        direct = from_cos_sin(pairs[rows] - shortfalls) - angles[rows]
        # To first order, refining a left-out row moves its angles by one step along its residual.
        slopes = render(self._forward, angles[rows])[1]
        refined = np.clip(_gauss_newton_steps(slopes, misses), -np.pi, np.pi)
        errors = [np.abs(wrap(one + np.pi) - np.pi) for one in (direct, refined)]
        # Refining cannot rescue a row that starts on the wrong side of the torus.
        errors[1] = np.where(errors[0] > 2 * _LONGEST_STEP, np.maximum(*errors), errors[1])
        is_sharper = errors[1].mean() < errors[0].mean() < _LONGEST_STEP
        self.refine_ = bool(is_sharper if is_auto(self.refine) else self.refine)
        self.angle_error_ = errors[self.refine_].mean(axis=0) * (self.period / TURN)

    def _to_radians(self, angles: MatrixLike) -> Array:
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
        check_is_fitted(self)
        X = validate_points(self, X, reset=False)
        angles = np.empty((len(X), self._n_features_out))
        for block in row_blocks(len(X), 64 * (X.shape[1] + self.n_centers), max_rows=512):
            rows = self._to_frame(X[block])
            found = from_cos_sin(self._backward(rows))
            if self.refine_:
                found = refine_angles(self._forward, rows, found)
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
        check_is_fitted(self)
        angles = self._to_radians(X)
        if angles.shape[1] != self._n_features_out:
            raise ValueError(
                f"TorusMap was fitted on {self._n_features_out} angles a row; got "
                f"{angles.shape[1]}. Pass shape (n_queries, {self._n_features_out})."
            )
        pairs, blocks = to_cos_sin(angles), row_blocks(len(angles), 32 * self.n_centers)
        rows = np.vstack([self._forward(pairs[one]) for one in blocks])
        return self._origin + self._unit * (rows if self._axes is None else rows @ self._axes.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
