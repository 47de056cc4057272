"""Fitting transformers on partly labelled rows, and shaping their output for a classifier."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags

from .._utils import SINGLE_ROUNDING, Array, MatrixLike, is_auto, is_ours
from ..geometry import DistanceKernel, GeodesicMetric
from ._base import labeled_rows
from ._graph_model._kernel import GraphKernel
from ._metric import as_target


def flatten(estimator: Any) -> list[Any]:
    """Return the steps of an estimator that may be a Pipeline, without those that pass through."""
    if isinstance(estimator, Pipeline):
        return [step for _, part in estimator.steps for step in flatten(part)]
    return [] if estimator is None or isinstance(estimator, str) else [estimator]


def labeled_columns(table: MatrixLike, labeled: Array) -> MatrixLike:
    """Return the labelled rows' columns of a table that has a column for each fitted row."""
    if labeled.all():
        return table
    table = check_array(table, accept_sparse="csr", ensure_all_finite=False)
    if table.shape[1] != len(labeled):
        raise ValueError(
            f"An estimator on precomputed distances or kernels needs one column for each of the "
            f"{len(labeled)} fitted rows; got {table.shape[1]}. Put GeodesicMetric or GraphKernel "
            "before it, or choose an estimator that takes coordinates."
        )
    return table[:, np.flatnonzero(labeled)]


def labeled_block(table: MatrixLike, labeled: Array) -> MatrixLike:
    """Return the labelled rows and columns of a square table."""
    return labeled_columns(labeled_rows(table, labeled), labeled)


def _target_for(step: Any, labeled: Array, labels: Array) -> Array | None:
    """Return what a step may see of y: our steps get NaN for no label, others never a marker."""
    if not (is_ours(step) and hasattr(step, "unlabeled")):
        return labels if labeled.all() else None
    if not is_auto(step.unlabeled):
        step.set_params(unlabeled="auto")
    return as_target(labeled, np.unique(labels, return_inverse=True)[1])


def fit_step(step: Any, X: MatrixLike, labeled: Array, labels: Array) -> Any:
    """Fit one of our transformers on all rows."""
    return step.fit(X, _target_for(step, labeled, labels))


def _fit_transform_step(
    step: Any, X: MatrixLike, labeled: Array, labels: Array
) -> tuple[MatrixLike, bool]:
    """Return the step's output for all rows, and whether it was shown labels."""
    target = _target_for(step, labeled, labels)
    if target is not None or not get_tags(step).target_tags.required:
        try:
            if hasattr(step, "fit_transform"):
                return step.fit_transform(X, target), target is not None
            return step.fit(X, target).transform(X), target is not None
        except (TypeError, ValueError):  # some steps, such as SelectKBest, need y without saying so
            if target is not None or is_ours(step):
                raise
    return step.fit(labeled_rows(X, labeled), labels).transform(X), True


def input_kind(classifier: Any) -> str:
    """Tell whether a classifier takes "features", "distances" or a "kernel"."""
    if not get_tags(classifier).input_tags.pairwise:
        return "features"
    first = flatten(classifier)[0]
    settings = first.get_params()
    if any(isinstance(part, DistanceKernel) for part in (first, *settings.values())):
        return "distances"
    precomputed = {
        name.rpartition("__")[2]
        for name, value in settings.items()
        if isinstance(value, str) and value == "precomputed"
    }
    return "distances" if "metric" in precomputed else "kernel"


def _output_kind(table: MatrixLike) -> str:
    """Tell a square symmetric table of distances or similarities from coordinates."""
    shape = getattr(table, "shape", ())
    if sparse.issparse(table) or len(shape) != 2 or len(set(shape)) > 1 or min(shape) < 3:
        return "features"
    table = check_array(table)
    rounding = SINGLE_ROUNDING * np.abs(table).max()
    if np.abs(table - table.T).max() > rounding:
        return "features"
    return "distances" if np.abs(table.diagonal()).max() <= rounding else "kernel"


class Representation(NamedTuple):
    """Fitted steps from the user's rows to a classifier's input."""

    head: list[Any]
    # A last step that is asked for the labelled columns alone, or that a built-in model works on.
    last: GeodesicMetric | GraphKernel | None
    # None if a built-in model reads the output of the head.
    kind: str | None
    labeled: Array
    is_head_supervised: bool

    def through_head(self, X: MatrixLike) -> MatrixLike:
        """Return the last step's input for new rows; None, for the fitted rows, stays None."""
        for step in self.head if X is not None else []:
            with config_context(transform_output="default"):
                X = step.transform(X)
        return X

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Return the classifier's input for new rows, or for the fitted ones under None."""
        X = self.through_head(X)
        if self.kind in (None, "features"):
            return X
        if self.last is None:
            return labeled_columns(X, self.labeled)
        return self.last.pairwise(X, self.labeled)


def fit_representation(
    manifold: Any,
    X: MatrixLike,
    labeled: Array,
    labels: Array,
    weights: Array,
    kind: str | None,
    n_jobs: int | None,
    source: str,
) -> tuple[Any, Representation, MatrixLike]:
    """Fit the manifold; return it, its steps, and the classifier's input for the labelled rows.

    ``kind`` is that of :func:`input_kind`, or None to suit the classifier to the manifold.
    ``source`` only enters the key of a cache, so that none written by other code is read.
    """
    head, last, is_supervised = flatten(manifold), None, False
    if head and kind != "features" and _gives_columns(head[-1], kind, labeled):
        last = head.pop()
    with config_context(transform_output="default"):
        for step in head:
            X, saw_labels = _fit_transform_step(step, X, labeled, labels)
            is_supervised |= saw_labels
    if kind == "features":
        steps = Representation(head, None, kind, labeled, is_supervised)
        return manifold, steps, labeled_rows(X, labeled)
    if last is None:
        given = _output_kind(X) if head else "features"
        is_graph = bool(head) and sparse.issparse(X) and X.shape[0] == X.shape[1]
        if given != "features" or (is_graph and kind is not None):
            _check_kinds_agree(kind, "distances" if is_graph else given)
            steps = Representation(head, None, kind or given, labeled, is_supervised)
            return manifold, steps, labeled_block(X, labeled)
        last = raw_step(kind, n_jobs)
    _check_kinds_agree(kind, "kernel" if isinstance(last, GraphKernel) else "distances")
    if isinstance(last, GraphKernel):  # its own fit would have to guess that these are classes
        last._fit(last._read_rows(X), labeled, np.unique(labels, return_inverse=True)[1], weights)
    else:
        fit_step(last, X, labeled, labels)
    table = None if kind is None else last.pairwise(labeled_rows(X, labeled), labeled)
    return manifold, Representation(head, last, kind, labeled, is_supervised), table


def raw_step(kind: str | None, n_jobs: int | None) -> GeodesicMetric | GraphKernel:
    """Return the step that turns rows into raw distances, or else into their Gaussian kernel."""
    if kind == "distances":
        return GeodesicMetric("ambient", n_jobs=n_jobs)
    return GraphKernel(ambient_weight=1.0, n_jobs=n_jobs)


def _gives_columns(step: Any, kind: str | None, labeled: Array) -> bool:
    if isinstance(step, GeodesicMetric):  # sparse output among all rows is better used as it is
        return kind is None or step.output == "distance" or not labeled.all()
    return isinstance(step, GraphKernel)


def _check_kinds_agree(wanted: str | None, given: str) -> None:
    if wanted == "kernel" and given == "distances":
        raise ValueError(
            "The manifold step gives distances, but the classifier takes a kernel. Put "
            "DistanceKernel() between them, or use GraphKernel()."
        )
    if wanted == "distances" and given == "kernel":
        raise ValueError(
            "The manifold step gives a kernel, but the classifier takes distances. Use "
            'GeodesicMetric(), or a classifier with kernel="precomputed".'
        )
