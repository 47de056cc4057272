"""Two models on the same splits: the set-up, the fits and the scores."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable

from .._utils import (
    Array,
    MatrixLike,
    check_int,
    check_real,
    encode_classes,
    is_auto,
    joblib_map,
    split_labels,
)
from ._baseline import raw_baseline
from ._results import Comparison, SplitDesign, summarize
from ._split import LabeledKFold, OnLabeledRows, Split
from ._unlabeled import declared_marker, mark_unlabeled, marker_of, with_labeled_folds

_N_FOLDS, _N_REPEATS = 5, 3
_SHARES_OF_ROWS = ("accuracy", "balanced_accuracy", "f1", "jaccard", "precision", "recall")


@dataclass
class Trial:
    """Two models, their data and their splits."""

    models: tuple[Any, Any]
    X: MatrixLike
    labels: Array  # one for each row; meaningless where the row is unlabelled
    strata: Array  # class index, 0 for a regression target, or -1 where unlabelled
    splits: list[Split]
    seeds: Array
    scorer: Any
    scoring: str
    design: SplitDesign

    def most_labels(self) -> int:
        """Return the size of the largest class that every training set can supply."""
        return min(np.bincount(self.strata[train] + 1)[1:].max() for train, _ in self.splits)

    def compare(
        self, counts: Sequence[int | None], n_jobs: int | None, verbose: int
    ) -> tuple[Comparison, ...]:
        """Return a comparison for each number of labels kept; None keeps all."""
        n_splits = len(self.splits)
        tasks = [(n, model, i) for n in counts for model in self.models for i in range(n_splits)]
        results = joblib_map(
            self._fit_and_score, tasks, n_jobs=n_jobs, verbose=verbose, description="Fits"
        )
        table = np.reshape(results, (len(counts), 2, n_splits, 2))
        if not np.isfinite(table).all():
            raise ValueError(
                f"The score {self.scoring!r} is undefined on some test set; the smallest has "
                f"{min(len(test) for _, test in self.splits)} labelled rows. Use fewer folds, or a "
                'score of single rows such as "accuracy" or "neg_mean_absolute_error".'
            )
        return tuple(
            summarize(one[..., 0], one[..., 1], self.design, self.models, self.scoring)
            for one in table
        )

    def _fit_and_score(self, task: tuple[int | None, Any, int]) -> tuple[float, float]:
        count, model, split = task
        train, test = self.splits[split]
        labeled = _keep_labels(self.strata[train], count, self.seeds[split])
        labels, marker = self.labels[train[labeled]], marker_of(model)
        if marker is None or labeled.all():
            model, train, target = clone(model), train[labeled], labels
        else:
            model = with_labeled_folds(model, marker, labels)
            target = mark_unlabeled(labels, labeled, marker)
        X_train, X_test = _safe_indexing(self.X, train), _safe_indexing(self.X, test)
        if get_tags(model).input_tags.pairwise:
            X_train, X_test = (
                (part if sparse.issparse(part) else np.asarray(part))[:, train]
                for part in (X_train, X_test)
            )
        start = time.perf_counter()
        model.fit(X_train, target)
        seconds = time.perf_counter() - start
        return self.scorer(model, X_test, self.labels[test]), seconds


def _keep_labels(strata: Array, count: int | None, seed: int) -> Array:
    """Return the mask of ``count`` random labelled rows of each stratum, or of all of them."""
    if count is None:
        return strata >= 0
    order = np.random.default_rng(seed).permutation(len(strata))
    keep = np.zeros(len(strata), dtype=bool)
    for stratum in range(strata.max() + 1):
        keep[order[strata[order] == stratum][:count]] = True
    return keep


def set_up_trial(
    estimator: Any,
    X: MatrixLike,
    y: MatrixLike,
    baseline: Any,
    cv: Any,
    scoring: Any,
    unlabeled: Any,
    groups: MatrixLike,
    confidence: float,
    random_state: Any,
) -> Trial:
    """Check the arguments of a comparison, and draw its splits."""
    confidence = check_real(confidence, "confidence", above=0, below=1)
    classifies = _classifies(estimator, "estimator")
    if baseline is None:
        baseline = raw_baseline(estimator, X)
    if _classifies(baseline, "baseline") != classifies:
        raise ValueError(
            f"estimator and baseline must both classify or both regress; got {estimator!r} and "
            f"{baseline!r}."
        )
    if scoring is None:
        scoring = "accuracy" if classifies else "r2"
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one name or one scorer; got {scoring!r}.")
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))

    X, y, groups = indexable(X, y, groups)
    marker = declared_marker(estimator, baseline, cv) if is_auto(unlabeled) else unlabeled
    labels, strata = _read_target(y, marker, classifies)
    rng = check_random_state(random_state)
    if cv is None or isinstance(cv, Integral):
        splits = _default_splits(strata, cv, classifies, name, groups, rng)
    else:
        labeled = strata >= 0
        target = mark_unlabeled(labels[labeled], labeled, np.nan)
        splits = list(OnLabeledRows(cv, np.nan).split(X, target, groups))
        splits = [(train, test) for train, test in splits if len(test)]
    if len(splits) < 2:
        raise ValueError(
            f"cv gives {len(splits)} split with labelled test rows, and an interval needs at "
            "least 2. Pass more splits, or cv=None."
        )
    n_test = sum(len(test) for _, test in splits)
    n_train = sum(np.count_nonzero(strata[train] >= 0) for train, _ in splits)
    # Our repeats only steady the estimate. Counted as evidence they gave up to 9% false verdicts.
    n_independent = len(splits) // (_N_REPEATS if cv is None else 1)
    design = SplitDesign(
        variance_factor=1 / n_independent + n_test / n_train,
        n_tested=int(np.count_nonzero(np.bincount(np.concatenate([test for _, test in splits])))),
        counts_rows=isinstance(scoring, str) and scoring.startswith(_SHARES_OF_ROWS),
        confidence=confidence,
    )
    seeds = rng.randint(2**31 - 1, size=len(splits))
    scorer = get_scorer(scoring)
    models = clone(estimator), clone(baseline)
    return Trial(models, X, labels, strata, splits, seeds, scorer, name, design)


def _classifies(model: Any, name: str) -> bool:
    is_instance = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not (is_instance and (is_classifier(model) or is_regressor(model))):
        raise ValueError(
            f"{name} must be a classifier or a regressor; got {model!r}. Put a transformer in a "
            "Pipeline or in ManifoldThenClassify."
        )
    return is_classifier(model)


def _read_target(y: MatrixLike, marker: Any, classifies: bool) -> tuple[Array, Array]:
    if classifies:
        labeled, classes, codes = encode_classes(y, marker)
        known = classes[codes]
        if len(classes) < 2:
            raise ValueError(
                f"y has only the class {classes.tolist()[0]!r} (unlabeled={marker!r}). Label "
                "another class, or pass unlabeled=None if the marker is one."
            )
    else:
        labeled, known = split_labels(y, np.nan if is_auto(marker) else marker)
        codes = np.zeros(len(known), dtype=int)
    labels, strata = np.zeros(len(labeled), dtype=known.dtype), np.full(len(labeled), -1)
    labels[labeled], strata[labeled] = known, codes
    return labels, strata


def _default_splits(
    strata: Array,
    n_folds: Any,
    classifies: bool,
    scoring: str,
    groups: MatrixLike,
    rng: np.random.RandomState,
) -> list[Split]:
    sizes = np.bincount(strata[strata >= 0], minlength=1)
    if classifies and sizes.max() < 2:
        raise ValueError(
            "Every class has one labelled row, so none can be held out for testing. Label at least "
            "two rows a class, or pass fully labelled data with n_labels=1."
        )
    # A class's only label cannot be predicted once it is held out, so it always trains.
    testable = np.where(np.isin(strata, np.flatnonzero(sizes > 1)), strata, -1)
    n_repeats = 1
    if n_folds is None:
        if not classifies:
            supported = sizes[0] // 2  # R2 needs two test rows
        elif scoring == "accuracy":
            supported = sizes.max()
        else:
            supported = sizes[sizes > 1].min()  # other scores need every class in every fold
        if groups is not None:
            supported = min(supported, len(np.unique(np.asarray(groups)[testable >= 0])))
        n_folds, n_repeats = int(np.clip(supported, 2, _N_FOLDS)), _N_REPEATS
    stratify = bool(np.count_nonzero(sizes > 1) > 1)
    folds = LabeledKFold(
        check_int(n_folds, "cv", at_least=2),
        n_repeats=n_repeats,
        stratify=stratify,
        random_state=rng,
    )
    return list(folds.split(testable, testable, groups))
