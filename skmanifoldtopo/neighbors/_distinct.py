"""What transformers share when they search for neighbours among the distinct fitted rows."""

from typing import Any

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from .._utils import Array, MatrixLike, check_distances, check_fitted, validate_points
from ._index import NeighborIndex
from ._rows import take_rows, unique_rows


class NeighborTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of transformers with ``metric`` and ``n_jobs``, to which a repeated row counts once."""

    metric: Any
    n_jobs: int | None

    def _validate(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        if not reset:
            check_fitted(self, "n_features_in_")
        X = validate_points(self, X, reset=reset, keep_sparse=True, ensure_min_samples=1 + reset)
        return check_distances(X, square=reset) if self.metric == "precomputed" else X

    def _index_distinct_rows(self, X: MatrixLike) -> Array:
        """Index the distinct rows; return the position among them of each row of ``X``."""
        self._first, inverse = unique_rows(X, self.metric)
        self._index = NeighborIndex(take_rows(X, self._first, self.metric), self.metric)
        return inverse

    def _neighbors(self, count: int, X: MatrixLike = None) -> tuple[Array, Array]:
        """Return up to ``count`` nearest distinct rows to each of ``X``, or to each other."""
        if X is not None and self.metric == "precomputed":
            X = X[:, self._first]
        count = min(count, len(self._first) - (X is None))
        return self._index.kneighbors(count, X, n_jobs=self.n_jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
