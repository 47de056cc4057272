"""What the transformers that compare diagrams share: reading them, and bars that never die."""

from collections.abc import Callable, Sequence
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
    power_of_two_scale,
    validate_points,
)
from .._diagrams._distances import check_same_unit, one_degree
from .._diagrams._result import Diagrams, as_degrees
from .._features._persistence_diagrams import PersistenceDiagrams
from .._features._samples import as_items, nesting

Part = list[Array]  # each sample's finite bars, from the shortest to the longest
Degree = tuple[Part, Part]  # the mortal and the immortal bars, which never match each other


def read_diagrams(X: MatrixLike, name: str = "X") -> list[Sequence[Array]]:
    """Return the checked diagrams of each sample of a collection."""
    X = as_items(X)
    if isinstance(X, Diagrams) or nesting(X) < 3:
        raise ValueError(
            f"{name} must be a list with the diagrams of each sample, as PersistenceDiagrams "
            "returns; pass one sample's as [diagrams]."
        )
    samples = []
    for position, item in enumerate(X):
        try:
            samples.append(as_degrees(item))
        except ValueError as error:
            raise ValueError(
                f"Sample {position} of {name} is no diagram. {error} For clouds or images, put "
                "PersistenceDiagrams first."
            ) from error
    return samples


class PairwiseTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Base of transformers with a column for each fitted sample's diagrams."""

    degree: int | None
    n_jobs: int | None

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Keep the diagrams, and learn their scale.

        Parameters
        ----------
        X : sequence of diagrams
            For each sample a :class:`Diagrams`, a list with an array for each degree, or one
            ``(n_bars, 2)`` array. A 2-D table instead stands for the diagrams that
            :class:`PersistenceDiagrams` gives its rows' neighbourhoods.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._check_parameters()
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._rows = None
        if nesting(as_items(X)) < 3:
            self._rows = PersistenceDiagrams(input_type="table").set_output(transform="default")
            self._rows.fit(validate_points(self, X, reset=True, keep_sparse=True))
        samples = self._read(X)
        self._first, self._n_features_out = samples[0], len(samples)
        self._max_scale = min(getattr(sample, "max_scale", np.inf) for sample in samples)
        degrees = self._by_degree(samples)
        ends = np.concatenate([bars[np.isfinite(bars)] for degree in degrees for bars in degree])
        low, high = (ends.min(), ends.max()) if len(ends) else (0.0, 0.0)
        self._unit = power_of_two_scale(np.array([high - low or high]))
        # So far out that two immortal bars would rather match than vanish.
        self._cap = high / self._unit + 2.0
        self._fitted = [self._split(degree) for degree in degrees]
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
        return self._checked_table([*map(self._split, self._by_degree(self._read(X)))])

    def _read(self, X: MatrixLike) -> list[Sequence[Array]]:
        if self._rows is not None:
            X = self._rows.transform(validate_points(self, X, reset=False, keep_sparse=True))
        return read_diagrams(X)

    def _by_degree(self, samples: list[Sequence[Array]]) -> list[Part]:
        for position, sample in enumerate(samples):
            check_same_unit(self._first, sample)
            if self.degree is None and len(sample) != len(self._first):
                raise ValueError(
                    f"Sample {position} has diagrams in {len(sample)} degree(s), but the first "
                    f"fitted sample has {len(self._first)}. Pass degree= to choose one."
                )
        degrees = range(len(self._first)) if self.degree is None else [self.degree]
        degrees = [check_int(degree, "degree", at_least=0) for degree in degrees]
        return [
            [np.minimum(one_degree(sample, degree), self._max_scale) for sample in samples]
            for degree in degrees
        ]

    def _split(self, diagrams: Part) -> Degree:
        mortal, immortal = [], []
        for bars in diagrams:
            bars = bars[np.argsort(bars[:, 1] - bars[:, 0])] / self._unit
            n_mortal = np.searchsorted(bars[:, 1] == np.inf, True)
            bars[n_mortal:, 1] = np.maximum(self._cap, bars[n_mortal:, 0])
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
