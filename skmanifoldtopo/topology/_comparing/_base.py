"""What the transformers that compare diagrams share: reading them, and bars that never die."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_memory,
    length_weights,
    power_of_two_scale,
    validate_points,
)
from .._diagrams._distances import check_same_keys, comparable_bars
from .._diagrams._result import Diagrams, as_degrees, check_same_units
from .._features._persistence_diagrams import PersistenceDiagrams
from .._features._samples import as_items, nesting

Part = list[Array]  # each sample's finite bars, from the shortest to the longest
Degree = tuple[Part, Part]  # the mortal and the immortal bars, which never match each other


def check_collection(X: MatrixLike, name: str = "X") -> tuple[list[Any], int]:
    """Return a list with each sample's diagrams, and the most degrees that any has."""
    if isinstance(X, Diagrams) or not _holds_diagrams(X):
        raise ValueError(
            f"{name} must be a list with the diagrams of each sample, as PersistenceDiagrams "
            "returns; pass one sample's as [diagrams]."
        )
    samples, n_degrees = list(as_items(X)), 0
    for position, item in enumerate(samples):
        try:
            n_degrees = max(n_degrees, len(as_degrees(item)))
        except ValueError as error:
            raise ValueError(
                f"Sample {position} of {name} is no diagram. {error} For clouds or images, put "
                "PersistenceDiagrams first."
            ) from error
    if not samples:
        raise ValueError(f"{name} holds no diagrams, but at least 1 sample is needed.")
    return samples, n_degrees


def _holds_diagrams(X: MatrixLike) -> bool:
    is_ripsers = isinstance(X, list | tuple) and any(isinstance(item, Mapping) for item in X[:1])
    return is_ripsers or nesting(as_items(X)) > 2


def _extent(parts: list[Part]) -> tuple[float, float]:
    """Return the least and greatest finite end of any bar, leaving out wild samples."""
    ends = [bars[np.isfinite(bars)] for bars in map(np.concatenate, zip(*parts, strict=True))]
    ranges = np.array([(one.min(), one.max()) for one in ends if len(one)] or [(0.0, 0.0)])
    ranges = ranges[length_weights(abs(ranges - np.median(ranges[:, 0])).max(axis=1)) == 1]
    return ranges.min(), ranges.max()


@dataclass(kw_only=True, repr=False, eq=False)
class PairwiseTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Base of transformers with a column for each fitted sample's diagrams."""

    degree: int | None = None
    n_directions: int = 10
    n_jobs: int | None = None

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Keep the diagrams, and learn their scale.

        Parameters
        ----------
        X : sequence of diagrams
            For each sample a :class:`Diagrams`, a list with an array for each degree, one
            ``(n_bars, 2)`` array, or what gudhi, ripser or giotto-tda return.
            A 2-D table instead stands for the diagrams that
            :class:`PersistenceDiagrams` gives its rows' neighbourhoods.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._check_parameters()
        check_int(self.n_directions, "n_directions")
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._rows = None
        if not _holds_diagrams(X):
            self._rows = PersistenceDiagrams(input_type="table").set_output(transform="default")
            self._rows.fit(validate_points(self, X, reset=True, keep_sparse=True))
        parts = self._read(X, reset=True)
        self._n_features_out, views = len(parts[0]), np.array([key[0] for key in self._keys])
        self._share_a_view = views[:, None] == views  # and so a unit
        low, high = np.array([_extent([*compress(parts, row)]) for row in self._share_a_view]).T
        spans = np.where(high > low, high - low, np.where(high, abs(high), 1))
        self._unit = power_of_two_scale(spans)
        self._caps = high + 2 * spans  # so far that two immortal bars rather match than vanish
        self._fitted = [*map(self._split, parts, self._caps)]
        self._fit_scales()
        return self

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Fit, and compare the diagrams with one another, each pair once.

        Parameters
        ----------
        X : sequence of diagrams
            As for :meth:`fit`.
        y : None
            Ignored.

        Returns
        -------
        table : ndarray of shape (n_samples, n_samples)
            Symmetric.
        """
        return self.fit(X)._checked_table(self._fitted)

    def transform(self, X: MatrixLike) -> Array:
        """Compare new diagrams with the fitted ones.

        Parameters
        ----------
        X : sequence of diagrams
            Of the kind seen in ``fit``.

        Returns
        -------
        table : ndarray of shape (n_samples, n_fitted)
            A row for each new sample and a column for each fitted one.
        """
        check_is_fitted(self, "_fitted")
        return self._checked_table([*map(self._split, self._read(X, reset=False), self._caps)])

    def _read(self, X: MatrixLike, *, reset: bool) -> list[Part]:
        if self._rows is not None:
            X = self._rows.transform(validate_points(self, X, reset=False, keep_sparse=True))
        samples, n_degrees = check_collection(X)
        if reset:
            self._filtration, self._n_degrees = check_same_units(samples), n_degrees
        check_same_units(samples, self._filtration)
        sets = [comparable_bars(one, self.degree, self._n_degrees, cut_off=True) for one in samples]
        if reset:
            self._keys = list(sets[0])
        for one in sets:
            check_same_keys(self._keys, one)
        return [[one[key] for one in sets] for key in self._keys]

    def _split(self, diagrams: Part, cap: float) -> Degree:
        mortal, immortal = [], []
        for bars in diagrams:
            bars = bars[np.argsort(bars[:, 1] - bars[:, 0])] / self._unit
            n_mortal = np.searchsorted(bars[:, 1] == np.inf, True)
            bars[n_mortal:, 1] = np.maximum(cap / self._unit, bars[n_mortal:, 0])
            mortal.append(bars[:n_mortal])
            immortal.append(bars[n_mortal:])
        return mortal, immortal

    def _checked_table(self, degrees: list[Degree]) -> Array:
        shape = (len(degrees[0][0]), self._n_features_out)
        what = f"A table of {shape[0]:,} x {shape[1]:,} diagrams"
        check_memory(32.0 * shape[0] * shape[1], what, "Use PersistenceFeatures")
        return self._table(degrees)

    def _combine(
        self, table: Callable[..., Array], rows: Degree, columns: Degree, join: Any = np.add
    ) -> Array:
        """Join the distances of the mortal bars with those of the immortal ones, if they differ."""
        distances = table(rows[0], columns[0], self.n_jobs)
        if len({bars.tobytes() for bars in rows[1] + columns[1]}) > 1:
            join(distances, table(rows[1], columns[1], self.n_jobs), out=distances)
        return distances

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _fit_scales(self) -> None:
        """Learn what else the table needs."""

    def _table(self, degrees: list[Degree]) -> Array:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.sparse = True
        return tags
