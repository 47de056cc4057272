"""The random projection tree as a scikit-learn transformer."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
    Estimator,
    MatrixLike,
    all_but_strays,
    check_int,
    check_option,
    check_real,
    is_auto,
    robust_weights,
    validate_points,
)
from ._reservoir import Reservoir
from ._rules import RULES
from ._tree import (
    Moments,
    coarse_means,
    covariance_dimensions,
    errors_by_depth,
    grow,
    measure,
    route,
)

_DTYPES = [np.float64, np.float32]  # converting float32 would take longer than routing it
_MIN_GROWTH = 1.02  # of a stream between two trees, so that their number is logarithmic


class RandomProjectionTree(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A partition of space whose cells shrink at a rate set by the intrinsic dimension.

    Each cell is cut along the best of a few fixed random directions. A cell with far outliers is
    cut by distance from its mean instead. Use the cells to compress rows (:meth:`quantize`), or as
    features of a piecewise constant model (:meth:`transform`).

    Parameters
    ----------
    rule : {"rp", "pca", "kd", "kd_random", "rp_single"}, default="rp"
        How to split a cell. The rules other than "rp" are for comparison: the median of the cell's
        first principal axis, of the coordinate that lowers the error most or of a random
        coordinate, and the best cut along one new random direction. "pca" is slower than "rp"
        and usually has less error.
    max_depth : int, default=8
        There are at most ``2 ** max_depth`` cells.
    n_directions : int, default=20
        The size of the dictionary of directions, for "rp".
    diameter_ratio : float, default=10.0
        "rp" splits by distance when a cell's squared diameter passes this multiple of the mean
        squared distance between its rows. With ``numpy.inf`` it never does.
    min_samples_leaf : int, default=1
        The fewest rows that a split may leave on a side.
    buffer_size : int or "auto", default="auto"
        The rows that :meth:`partial_fit` keeps. "auto" is 128 a cell, from 2,048 to 65,536 in all.
    random_state : int, RandomState or None, default=0
        Draws the directions, and the sample of a stream.
    n_jobs : int, optional
        The number of threads. It does not change the result.
    verbose : int, default=0
        Show progress bars.

    Attributes
    ----------
    n_cells_ : int
        The number of cells. They are numbered from left to right in the tree.
    depth_ : int
        The depth of the deepest cell.
    cell_centers_ : ndarray of shape (n_cells, n_features)
        The mean of each cell.
    cell_sizes_ : ndarray of shape (n_cells,)
        The number of rows in each cell; an estimate once a stream has moved.
    quantization_errors_ : ndarray of shape (depth + 1,)
        :meth:`quantization_error` of the training rows.
    n_samples_seen_ : int
        The number of training rows.
    n_builds_ : int
        How often the splits were chosen. Cells keep their meaning while it stays the same.
    n_features_in_ : int
        The number of features seen in fitting.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were strings.

    References
    ----------
    Freund, Dasgupta, Kabra and Verma, "Learning the structure of manifolds using random
    projections", NeurIPS 2007.

    Examples
    --------
    >>> from skmanifoldtopo import RandomProjectionTree
    >>> X = [[0, 0], [0, 2], [10, 0], [10, 2]]
    >>> tree = RandomProjectionTree(max_depth=1).fit(X)
    >>> tree.quantize([[1, 5], [8, 0]])
    array([[ 0.,  1.],
           [10.,  1.]])
    >>> tree.quantization_errors_
    array([26.,  1.])
    """

    _moments: Moments
    _stale_error: float

    def __init__(
        self,
        *,
        rule: str = "rp",
        max_depth: int = 8,
        n_directions: int = 20,
        diameter_ratio: float = 10.0,
        min_samples_leaf: int = 1,
        buffer_size: int | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.rule = rule
        self.max_depth = max_depth
        self.n_directions = n_directions
        self.diameter_ratio = diameter_ratio
        self.min_samples_leaf = min_samples_leaf
        self.buffer_size = buffer_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: None = None) -> Self:
        """Grow the tree on all rows. None of them is kept.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_parameters()
        X = validate_points(self, X, reset=True, dtype=_DTYPES)
        self._reservoir: Reservoir | None = None
        self.n_samples_seen_, self.n_builds_ = len(X), 0
        self._build(X)
        return self

    def partial_fit(self, X: MatrixLike, y: None = None) -> Self:
        """Learn from the next rows of a stream, in memory that does not grow with its length.

        Until ``buffer_size`` rows have been seen, the tree is grown again as they accumulate. Then
        the splits are frozen and rows update the cell means. Should the error rise by a few per
        cent, as on sorted or drifting data, the tree is grown again from a uniform sample of the
        stream. Each new tree renumbers the cells and adds one to ``n_builds_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The next rows, however few.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        size = self._check_parameters()
        is_first = not hasattr(self, "n_builds_")
        X = validate_points(self, X, reset=is_first, dtype=_DTYPES)
        if is_first or self._reservoir is None:
            seed = check_random_state(self.random_state).randint(2**31)
            self._reservoir = Reservoir(size, X.shape[1], seed)
            if is_first:
                self.n_samples_seen_ = self.n_builds_ = self._n_seen_at_build = 0
            else:
                self._reservoir.stand_in(self.cell_centers_, self._moments.counts)
        reservoir = self._reservoir
        self.n_samples_seen_ += len(X)
        has_grown = self.n_samples_seen_ >= _MIN_GROWTH * self._n_seen_at_build
        has_all_rows = reservoir.n_seen < len(reservoir.rows)
        if has_all_rows and (has_grown or self.n_samples_seen_ >= len(reservoir.rows)):
            self._build(X if is_first else np.concatenate([reservoir.sample, X]))
            reservoir.add(X)
            return self
        reservoir.add(X)
        self._moments = measure(self._tree, X, route(self._tree, X, self.n_jobs), self._moments)
        if has_grown and not self._moments.mean_error() <= self._stale_error:
            self._build(reservoir.sample)
        return self

    def apply(self, X: MatrixLike) -> Array:
        """Return the cell of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Integers from 0 to ``n_cells_ - 1``.
        """
        return self._rows_and_cells(X)[1]

    def transform(self, X: MatrixLike) -> sparse.csr_array:
        """Return the indicator of each row's cell.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Any rows.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_cells)
            A single 1 in each row.
        """
        cells = self.apply(X)
        index_type = sparse.get_index_dtype(maxval=max(len(cells), self.n_cells_))
        structure = cells.astype(index_type), np.arange(len(cells) + 1, dtype=index_type)
        return sparse.csr_array(
            (np.ones(len(cells)), *structure), shape=(len(cells), self.n_cells_)
        )

    def quantize(self, X: MatrixLike, *, depth: int | None = None) -> Array:
        """Replace each row by the mean of its cell.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Any rows.
        depth : int, optional
            Use the coarser cells at this depth, which cost as many bits a row.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        cells = self.apply(X)
        depth = self.depth_ if depth is None else check_int(depth, "depth", at_least=0)
        return self._tree.restore(coarse_means(self._moments, self._tree.starts(depth))[cells])

    def quantization_error(self, X: MatrixLike) -> Array:
        """Return the mean squared distance from a row to its cell's mean, at each depth.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Any rows. The means are those of the training rows.

        Returns
        -------
        ndarray of shape (depth + 1,)
            Item 0 is for the root.
        """
        X, cells = self._rows_and_cells(X)
        return errors_by_depth(self._tree, self._moments, measure(self._tree, X, cells))

    def covariance_dimension(self, X: MatrixLike, *, epsilon: float = 0.1) -> Array:
        """Return the local covariance dimension at each depth.

        That of a cell is the fewest principal axes that hold ``1 - epsilon`` of its variance. It
        is always less than the number of its rows, so deep cells need many rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows whose covariance is taken in each cell.
        epsilon : float, default=0.1
            The share of the variance that may be left out.

        Returns
        -------
        ndarray of shape (depth + 1,)
            The mean over cells, weighted by their rows. Item 0 is for the root.
        """
        epsilon = check_real(epsilon, "epsilon", at_least=0, below=1)
        X, cells = self._rows_and_cells(X)
        return covariance_dimensions(self._tree, X, cells, epsilon)

    def score(self, X: MatrixLike, y: None = None) -> float:
        """Return the negative of the quantisation error at full depth, so that more is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Any rows.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        return -float(self.quantization_error(X)[-1])

    @property
    def cell_centers_(self) -> Array:
        check_is_fitted(self, "n_cells_")
        return self._tree.restore(self._moments.means)

    @property
    def cell_sizes_(self) -> Array:
        check_is_fitted(self, "n_cells_")
        return np.rint(self._moments.counts).astype(np.int64)

    @property
    def quantization_errors_(self) -> Array:
        check_is_fitted(self, "n_cells_")
        return errors_by_depth(self._tree, self._moments, self._moments)

    def _check_parameters(self) -> int:
        """Check them all, and return the size of the buffer."""
        check_option(self.rule, "rule", RULES)
        max_depth = check_int(self.max_depth, "max_depth", at_least=0)
        check_int(self.n_directions, "n_directions")
        check_int(self.min_samples_leaf, "min_samples_leaf")
        check_real(self.diameter_ratio, "diameter_ratio", at_least=0, allow_inf=True)
        if is_auto(self.buffer_size):
            return 128 << min(max(max_depth, 4), 9)
        return check_int(self.buffer_size, "buffer_size", at_least=2)

    def _build(self, X: Array) -> None:
        """Choose the splits from rows that are all, or a uniform sample, of those seen."""
        random_state = check_random_state(self.random_state)
        weight = self.n_samples_seen_ / len(X)
        options: dict[str, Any] = {"min_size": math.ceil(self.min_samples_leaf / weight)}
        if self.rule == "rp":
            options["n_directions"] = int(self.n_directions)
            options["diameter_ratio"] = float(self.diameter_ratio)
            options["random_state"] = random_state
        # "rp" has its own way with outliers. Under the other rules they must choose no cut.
        tame = X if self.rule == "rp" else X[all_but_strays(robust_weights(X))]
        make_rule = partial(RULES[self.rule], **options)
        self._tree = grow(
            tame, make_rule, int(self.max_depth), random_state, self.n_jobs, self.verbose
        )
        counts, means, squares = measure(self._tree, X, route(self._tree, X, self.n_jobs))
        self._moments = Moments(weight * counts, means, weight * squares)
        # A stream has moved if the error rises by more than the fit to these rows explains.
        self._stale_error = self._moments.mean_error() * (1.03 + 4 * len(counts) / len(X))
        self._n_seen_at_build = self.n_samples_seen_
        self.n_builds_ += 1
        self.n_cells_ = self._n_features_out = self._tree.n_cells
        self.depth_ = int(self._tree.depths[-1])

    def _rows_and_cells(self, X: MatrixLike) -> tuple[Array, Array]:
        check_is_fitted(self, "n_cells_")
        X = validate_points(self, X, reset=False, dtype=_DTYPES)
        return X, route(self._tree, X, self.n_jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
