"""The same model on the raw metric."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._utils import MatrixLike, is_ours
from ..geometry import DistanceKernel, GeodesicMetric
from ..neighbors import takes_distances
from ..topology import CloudHistogram, PersistenceDiagrams, as_items, nesting
from ._unlabeled import is_search

_WAS_DIAGRAMS = 0  # as a depth: an earlier step gave diagrams, and its twin gives raw columns
_REMEDY = "Pass baseline=, a model that works on the raw data, such as baseline=SVC()."


def raw_baseline(estimator: Any, X: MatrixLike = None) -> Any:
    """Return the same model with its manifold and topological steps replaced by the raw metric.

    - :class:`~skmanifoldtopo.GeodesicMetric` measures ambient distances, so a kernel model after
      it gets an RBF kernel.
    - An estimator with a ``raw_baseline`` method, as our classifiers have, supplies its own.
    - Embeddings and topological features of a table give way to the columns themselves.
    - Topological features of clouds give way to a histogram of each cloud's points.
    - :class:`~skmanifoldtopo.PersistenceDiagrams` and the features after it count as one step.
    - A search is run over the raw twins of all its candidates, so both sides are tuned alike.

    The rules apply at any depth inside Pipelines and other composite estimators.

    Parameters
    ----------
    estimator : estimator
        It is left unchanged.
    X : array-like, default=None
        The data, to tell a collection of clouds from a table. None stands for a table.

    Returns
    -------
    baseline : estimator
        Unfitted.

    Raises
    ------
    ValueError
        If the estimator has no step to replace, or its input has no raw form.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skmanifoldtopo import GeodesicIsomap
    >>> from skmanifoldtopo.model_selection import raw_baseline
    >>> raw_baseline(make_pipeline(GeodesicIsomap(), SVC(C=10)))
    Pipeline(steps=[('geodesicisomap', 'passthrough'), ('svc', SVC(C=10))])
    """
    twin = _twin(clone(estimator), 2 if X is None else nesting(as_items(X)))
    if _signature(twin) == _signature(estimator):
        raise ValueError(
            f"No baseline can be derived from {estimator!r}: it has no manifold or topological "
            f"step that we know how to replace, or is on the raw metric already. {_REMEDY}"
        )
    return twin


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _signature(value: Any) -> Any:
    """Return something hashable that is equal for equal settings."""
    if _is_estimator(value):
        return type(value), _signature(value.get_params(deep=False))
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, np.ndarray):
        return value.shape, tuple(map(_signature, value.ravel().tolist()))
    if isinstance(value, list | tuple):
        return tuple(map(_signature, value))
    # The default repr holds an address, which differs between clones.
    return type(value) if type(value).__repr__ is object.__repr__ else repr(value)


def _twin(value: Any, depth: int) -> Any:
    """Rewrite a cloned estimator, or a list that holds some, for input nested ``depth`` deep."""
    if type(value) in (list, tuple):
        return type(value)(_twin(item, depth) for item in value)
    if not _is_estimator(value) or isinstance(value, DistanceKernel | CloudHistogram):
        return value
    if is_search(value):
        return _search_twin(value, depth)
    if isinstance(value, Pipeline):
        return _pipeline_twin(value, depth)
    if isinstance(value, GeodesicMetric):
        return value.set_params(method="ambient")
    if hasattr(value, "raw_baseline"):
        # Clouds cannot be passed through, so there the step that reads them is replaced instead.
        value = value.raw_baseline() if depth <= 2 else value
    elif _describes_shape(value):
        return _raw_features(value, depth)
    settings = value.get_params(deep=False)
    return value.set_params(**{name: _twin(one, depth) for name, one in settings.items()})


def _pipeline_twin(pipeline: Pipeline, depth: int) -> Pipeline:
    steps = []
    for name, step in pipeline.steps:
        steps.append((name, _twin(step, depth)))
        if isinstance(step, PersistenceDiagrams):
            depth = _WAS_DIAGRAMS
    return pipeline.set_params(steps=steps)


def _describes_shape(estimator: Any) -> bool:
    is_embedding = isinstance(estimator, Isomap | LocallyLinearEmbedding)
    return is_embedding or (is_ours(estimator) and hasattr(estimator, "transform"))


def _raw_features(transformer: Any, depth: int) -> Any:
    if depth == _WAS_DIAGRAMS:
        return "passthrough"
    metric = getattr(transformer, "metric", None)
    takes_diagrams = depth > 3 or getattr(transformer, "input_type", None) == "diagrams"
    if takes_diagrams or takes_distances(metric) or get_tags(transformer).input_tags.pairwise:
        raise ValueError(
            f"No baseline can be derived from {transformer!r}: its input is distances or diagrams, "
            f"which are no raw features for the next step. {_REMEDY}"
        )
    return CloudHistogram() if depth == 3 and hasattr(transformer, "input_type") else "passthrough"


def _search_twin(search: Any, depth: int) -> Any:
    if hasattr(search, "param_grid"):
        settings = ParameterGrid(search.param_grid)
    elif hasattr(search, "param_distributions") and hasattr(search, "n_iter"):
        seed = 0 if search.random_state is None else search.random_state
        settings = ParameterSampler(search.param_distributions, search.n_iter, random_state=seed)
    else:
        raise ValueError(f"The candidates of {type(search).__name__} cannot be listed. {_REMEDY}")
    candidates = [clone(search.estimator).set_params(**clone(one, safe=False)) for one in settings]
    twins = {_signature(twin): twin for twin in _twin(clone(candidates), depth)}
    if twins.keys() == set(map(_signature, candidates)):
        return search
    # Whole models are the grid, since a twin need not have the parameters of its original.
    models = list(twins.values())
    shared = {
        name: getattr(search, name) for name in ("scoring", "cv", "refit", "n_jobs", "error_score")
    }
    return GridSearchCV(Pipeline([("model", models[0])]), {"model": models}, **shared)
