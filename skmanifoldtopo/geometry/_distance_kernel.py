"""From distances to a kernel."""

from typing import Self

import numpy as np
from scipy import linalg
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_distances,
    check_memory,
    check_option,
    check_real,
    some_rows,
    validate_points,
)


class DistanceKernel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Turn distances into the Gaussian kernel ``exp(-gamma * (distance / scale_) ** 2)``.

    Put it between :class:`GeodesicMetric` and an estimator with ``kernel="precomputed"``, which
    would otherwise take the distances for similarities without complaint. Distances to landmarks
    give a rectangular table, whose Gaussians serve as features for a linear model.

    Parameters
    ----------
    gamma : float, default=1.0
        Sharpness, relative to the fitted scale, so the same value suits any unit.
    psd : bool, default=True
        Project a square kernel on its positive eigenvectors. A Gaussian of geodesics is
        indefinite, which ruins kernel ridge. This takes cubic time in the fitted rows.

    Attributes
    ----------
    scale_ : float
        Root mean square of the fitted distances, without wild ones.
    negative_directions_ : ndarray of shape (n_features, n_negative)
        The eigenvectors that are projected out.
    n_features_in_ : int
        Number of columns seen in ``fit``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skmanifoldtopo import DistanceKernel, GeodesicMetric
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> model = make_pipeline(GeodesicMetric(), DistanceKernel(), SVC(kernel="precomputed"))
    >>> model.fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9
    True
    """

    metric = "precomputed"  # how scikit-learn tells pairwise distances from a pairwise kernel

    def __init__(self, *, gamma: float = 1.0, psd: bool = True) -> None:
        self.gamma = gamma
        self.psd = psd

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Learn the scale and the projection.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_samples) or (n_samples, n_landmarks)
            Finite distances.
        y : None
            Ignored.

        Returns
        -------
        self : DistanceKernel
            The fitted estimator.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Fit, and return the kernel of the fitted rows; a square one is exactly symmetric.

        Parameters
        ----------
        X, y : array-like
            As in :meth:`fit`.

        Returns
        -------
        kernel : ndarray of the same shape
            The similarities.
        """
        kernel, eigenvalues = self._fit(X)
        if len(eigenvalues):
            correction = self.negative_directions_ * np.sqrt(-eigenvalues)
            kernel += correction @ correction.T
        return kernel

    def _fit(self, X: MatrixLike) -> tuple[Array, Array]:
        """Return the plain Gaussian kernel and its negative eigenvalues."""
        check_real(self.gamma, "gamma", above=0)
        check_option(self.psd, "psd", (False, True))
        X = validate_points(self, X, reset=True, accept_sparse=False)
        is_square = X.shape[0] == X.shape[1]
        if is_square and self.psd:
            check_memory(
                40.0 * X.size,
                f"The eigenvectors of a kernel on {len(X):,} rows",
                "Give GeodesicMetric n_landmarks, use GraphKernel, pass psd=False",
            )
        X = check_distances(X, square=is_square)
        self._n_features_out = X.shape[1]
        self.scale_ = _root_mean_square(X) or 1.0
        kernel = self._gaussian(X)
        eigenvalues, self.negative_directions_ = np.empty(0), np.empty((X.shape[1], 0))
        if is_square and self.psd:
            values, vectors = np.linalg.eigh(kernel)
            # Eigenvalues within rounding of zero have arbitrary signs and vectors.
            is_negative = values < -len(values) * np.finfo(float).eps * values[-1]
            eigenvalues, self.negative_directions_ = values[is_negative], vectors[:, is_negative]
        return kernel, eigenvalues

    def transform(self, X: MatrixLike) -> Array:
        """Return the kernel between new rows and the fitted columns.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            Finite distances.

        Returns
        -------
        kernel : ndarray of the same shape
            The similarities.
        """
        check_is_fitted(self, "negative_directions_")
        X = validate_points(self, X, reset=False, accept_sparse=False)
        kernel = self._gaussian(check_distances(X, square=False))
        if self.negative_directions_.size:
            kernel -= (kernel @ self.negative_directions_) @ self.negative_directions_.T
        return kernel

    def _gaussian(self, distances: Array) -> Array:
        with np.errstate(over="ignore"):
            exponents = distances / self.scale_
            exponents *= exponents
            exponents *= -self.gamma
        return np.exp(exponents, out=exponents)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags


def _root_mean_square(table: Array) -> float:
    """Leave out the distances that are wild beside those from nine rows in ten to the rest."""
    fence = 8 * np.quantile(np.median(some_rows(table.T), axis=0), 0.9, method="lower")
    kept = table[table <= fence] if 0 < fence < table.max() else table.ravel()
    return float(linalg.norm(kept, check_finite=False) / np.sqrt(kept.size))
