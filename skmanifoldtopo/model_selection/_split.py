"""Cross-validation that trains on unlabelled rows and never tests on them."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    PredefinedSplit,
    StratifiedGroupKFold,
)
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state

from .._utils import Array, MatrixLike, check_int, check_option, is_auto, split_labels

Split = tuple[Array, Array]


class LabeledKFold(BaseCrossValidator):
    """K-fold cross-validation of the labelled rows, with the unlabelled ones always in training.

    Each labelled row is tested once per repeat. Classes are spread evenly over the folds, also
    when they have fewer rows than there are folds.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds; at least 2 and at most the number of labelled rows.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, such as -1. Under "auto" NaN, None and NA do;
        -1 among classes is then refused as ambiguous, unless the only other is +1. Under None
        every value is a label.
    n_repeats : int, default=1
        How many times the folds are drawn.
    stratify : "auto" or bool, default="auto"
        Whether ``y`` holds classes. "auto" takes text and whole numbers for classes.
    random_state : int, RandomState or None, default=0
        Seeds the assignment of rows to folds.

    Examples
    --------
    >>> from skmanifoldtopo import LabeledKFold
    >>> y = [0, 0, 1, 1, -1, -1]
    >>> for train, test in LabeledKFold(2, unlabeled=-1).split(y, y):
    ...     print(train[-2:], [y[row] for row in test])
    [4 5] [0, 1]
    [4 5] [0, 1]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        n_splits: int = 5,
        *,
        unlabeled: Any = "auto",
        n_repeats: int = 1,
        stratify: str | bool = "auto",
        random_state: Any = 0,
    ) -> None:
        # As in scikit-learn's splitters, which have no fit to check in.
        self.n_splits = check_int(n_splits, "n_splits", at_least=2)
        self.n_repeats = check_int(n_repeats, "n_repeats")
        check_option(stratify, "stratify", ("auto", True, False))
        self.unlabeled = unlabeled
        self.stratify = stratify
        self.random_state = random_state

    def get_n_splits(self, X: MatrixLike = None, y: MatrixLike = None, groups: Any = None) -> int:
        """Return the number of splits, ``n_splits * n_repeats``; the arguments are ignored."""
        return self.n_splits * self.n_repeats

    def split(self, X: MatrixLike, y: MatrixLike = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test rows of each fold.

        Parameters
        ----------
        X : array-like of length n_samples
            Only its length is used.
        y : array-like of shape (n_samples,)
            Classes or numbers, with the unlabelled rows marked.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group are tested together. While they are, the group's unlabelled rows
            stay out of training too.

        Yields
        ------
        train, test : ndarray of int
            Row indices.
        """
        # Among numbers to regress on, -1 is just another.
        is_numbers = is_auto(self.unlabeled) and not self._stratifies(split_labels(y, np.nan)[1])
        labeled, labels = split_labels(y, np.nan if is_numbers else self.unlabeled)
        check_consistent_length(X, labeled, groups)
        if len(labels) < self.n_splits:
            raise ValueError(
                f"y has {len(labels)} labelled rows (unlabeled={self.unlabeled!r}), fewer than "
                f"n_splits={self.n_splits}. Label more rows or use fewer folds."
            )
        strata = self._strata(labels, has_unlabeled=not labeled.all())
        rows, rng = np.flatnonzero(labeled), check_random_state(self.random_state)
        for _ in range(self.n_repeats):
            if groups is None:
                splits = _deal(strata, self.n_splits, rng)
            else:
                is_plentiful = strata.any() and np.bincount(strata).min() >= self.n_splits
                kind = StratifiedGroupKFold if is_plentiful else GroupKFold
                splitter = kind(self.n_splits, shuffle=True, random_state=rng)
                splits = splitter.split(rows, strata, np.asarray(groups)[rows])
            for train, test in splits:
                yield _add_unlabeled(rows[train], rows[test], labeled, groups)

    def _stratifies(self, labels: Array) -> bool:
        is_whole = labels.dtype.kind != "f" or (labels == np.floor(labels)).all()
        return bool(is_whole if is_auto(self.stratify) else self.stratify)

    def _strata(self, labels: Array, has_unlabeled: bool) -> Array:
        if not self._stratifies(labels):
            return np.zeros(len(labels), dtype=int)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) == 1 and has_unlabeled:
            raise ValueError(
                f"With unlabeled={self.unlabeled!r} only the class {classes.tolist()[0]!r} is left "
                "in y. Pass unlabeled=None if the marker is a class too, or label another class."
            )
        if len(classes) == len(labels):
            raise ValueError(
                "Every class has one labelled row, so a tested class is never in training. Label "
                "at least two rows a class, or pass stratify=False if y is a regression target."
            )
        return codes


def _deal(strata: Array, n_folds: int, rng: np.random.RandomState) -> Iterator[Split]:
    """Deal the rows out like cards, a stratum at a time, so no fold gets two more than another."""
    shuffled = rng.permutation(len(strata))
    stratum_order = rng.permutation(strata.max() + 1)
    order = shuffled[np.argsort(stratum_order[strata[shuffled]], kind="stable")]
    folds = np.empty(len(strata), dtype=int)
    folds[order] = np.arange(len(strata)) % n_folds
    for fold in range(n_folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _add_unlabeled(train: Array, test: Array, labeled: Array, groups: Any) -> Split:
    if labeled.all():
        return train, test
    trains = ~labeled
    if groups is not None:
        trains &= ~np.isin(groups, np.asarray(groups)[test])
    trains[train] = True
    return np.flatnonzero(trains), test


def split_labeled_rows(
    cv: Any, X: MatrixLike, y: MatrixLike, unlabeled: Any, groups: Any
) -> list[Split]:
    """Apply any splitter, or list of splits, to the labelled rows; the others always train.

    Where every split trains on the past and tests on the future, only past rows do.
    """
    labeled, labels = split_labels(y, unlabeled)
    rows, every_row = np.flatnonzero(labeled), np.arange(len(labeled))
    cv = cv.split() if isinstance(cv, PredefinedSplit) else cv
    if isinstance(cv, LabeledKFold):  # the marker is settled, so a -1 that is left is a class
        cv = copy(cv)
        cv.unlabeled = None
    if hasattr(cv, "split"):
        kept_groups = None if groups is None else np.asarray(groups)[rows]
        splits = cv.split(_safe_indexing(X, rows), labels, kept_groups)
        splits = [(rows[train], rows[test]) for train, test in splits]
    else:  # these count all rows, labelled or not
        splits = [(every_row[train], every_row[test]) for train, test in cv]
    splits = [(train, test[labeled[test]]) for train, test in splits if labeled[test].any()]
    is_forward = all(train.max() < test.min() for train, test in splits)
    return [
        _add_unlabeled(train, test, labeled | is_forward & (every_row > train.max()), groups)
        for train, test in splits
    ]
