"""The same model on the raw metric."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import get_tags

from .._utils import MatrixLike, is_ours
from ..geometry import DistanceKernel, GeodesicMetric
from ..neighbors import NeighborGraph, takes_distances
from ..topology import CloudHistogram, DiagramDistance, DiagramKernel, RawValues
from ._wrappers import Rewritten, is_estimator, is_search, parts_of

_REPLACED = object()  # in place of X: an earlier step read the samples, and its twin gives columns
_REMEDY = "Pass baseline=, a model that works on the raw data, such as baseline=SVC()."


def raw_baseline(estimator: Any, X: MatrixLike = None) -> Any:
    """Return the same model with its manifold and topological steps replaced by the raw metric.

    - :class:`~skmanifoldtopo.GeodesicMetric` measures ambient distances, so a kernel model after
      it gets an RBF kernel.
    - An estimator with a ``raw_baseline`` method, as our classifiers have, supplies its own.
    - Embeddings and topological features of a table give way to the columns themselves.
    - Topological features of other samples give way to the raw features of their kind, such as a
      histogram of each cloud's points.
    - :class:`~skmanifoldtopo.PersistenceDiagrams` and the features after it count as one step.
    - A search is run over the raw twins of all its candidates, so both sides are tuned alike.
      Seed a random one, or pass it to :func:`~skmanifoldtopo.compare_to_baseline`, which does.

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
    twin = _twin(clone(estimator), X)
    if _signature(twin) == _signature(estimator):
        raise ValueError(
            f"No baseline can be derived from {estimator!r}: it has no manifold or topological "
            f"step that we know how to replace, or is on the raw metric already. {_REMEDY}"
        )
    return twin


def _signature(value: Any) -> Any:
    """Return something hashable that is equal for equal settings."""
    if is_estimator(value):
        return type(value), _signature(value.get_params(deep=False))
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, np.ndarray):
        return value.shape, tuple(map(_signature, value.ravel().tolist()))
    if isinstance(value, list | tuple):
        return tuple(map(_signature, value))
    # The default repr holds an address, which differs between clones.
    return type(value) if type(value).__repr__ is object.__repr__ else repr(value)


def _twin(value: Any, X: MatrixLike) -> Any:
    """Rewrite a cloned estimator, or a list that holds some, for the input ``X``."""
    if type(value) in (list, tuple):
        return type(value)(_twin(item, X) for item in value)
    if not is_estimator(value) or isinstance(value, DistanceKernel | CloudHistogram | RawValues):
        return value
    if isinstance(value, FrozenEstimator):  # its own clone, so it must not be changed
        twin = _twin(clone(value.estimator), X) if hasattr(value, "transform") else value.estimator
        return value if _signature(twin) == _signature(value.estimator) else twin
    if is_search(value):
        return _search_twin(value, X)
    if isinstance(value, Pipeline):
        return _pipeline_twin(value, X)
    if isinstance(value, GeodesicMetric):
        return value.set_params(method="ambient")
    if isinstance(value, DiagramDistance | DiagramKernel) and X is not _REPLACED:
        raise ValueError(f"Diagrams have no raw form. Put PersistenceDiagrams first. {_REMEDY}")
    if hasattr(value, "raw_baseline"):
        # Samples other than rows cannot be passed through; the step that reads them is replaced.
        value = value if _reads_samples(value) else value.raw_baseline()
    elif _describes_shape(value) and not isinstance(value, NeighborGraph):  # which is raw already
        return _raw_features(value, X)
    settings = value.get_params(deep=False)
    return value.set_params(**{name: _twin(one, X) for name, one in settings.items()})


def _pipeline_twin(pipeline: Pipeline, X: MatrixLike) -> Pipeline:
    steps = []
    for name, step in pipeline.steps:
        X_next = _REPLACED if _reads_samples(step) else X
        steps.append((name, _twin(step, X)))
        X = X_next
    return pipeline.set_params(steps=steps)


def _reads_samples(model: Any) -> bool:
    return any(hasattr(part, "raw_features") for part in parts_of(model))


def _describes_shape(estimator: Any) -> bool:
    is_embedding = isinstance(estimator, Isomap | LocallyLinearEmbedding)
    return is_embedding or (is_ours(estimator) and hasattr(estimator, "transform"))


def _raw_features(transformer: Any, X: MatrixLike) -> Any:
    if X is _REPLACED:
        return "passthrough"
    metric = getattr(transformer, "metric", None)
    if takes_distances(metric) or get_tags(transformer).input_tags.pairwise:
        raise ValueError(
            f"No baseline can be derived from {transformer!r}: its input is distances, which are "
            f"no raw features for the next step. {_REMEDY}"
        )
    return transformer.raw_features(X) if hasattr(transformer, "raw_features") else "passthrough"


def _search_twin(search: Any, X: MatrixLike) -> Any:
    if hasattr(search, "n_iter") and hasattr(search, "param_distributions"):
        seed = 0 if search.random_state is None else search.random_state
        settings = ParameterSampler(search.param_distributions, search.n_iter, random_state=seed)
    elif isinstance(search, GridSearchCV):
        settings = ParameterGrid(search.param_grid)
    else:  # its candidates depend on the data, so each becomes its twin as it is fitted
        parts = list(parts_of(search))[1:]
        if _signature(_twin(clone(parts), _REPLACED)) != _signature(parts):
            search.estimator = RawTwin(search.estimator, (_twin_for_fit,))
        return search
    candidates = [clone(search.estimator).set_params(**clone(one, safe=False)) for one in settings]
    twins = {_signature(twin): twin for twin in _twin(clone(candidates), X)}
    if twins.keys() == set(map(_signature, candidates)):
        return search
    # Whole models are the grid, since a twin need not have the parameters of its original.
    models = list(twins.values())
    shared = {
        name: getattr(search, name) for name in ("scoring", "cv", "refit", "n_jobs", "error_score")
    }
    return GridSearchCV(Pipeline([("model", models[0])]), {"model": models}, **shared)


class RawTwin(Rewritten):
    """A candidate of a search, which is fitted on the raw metric."""

    def __repr__(self) -> str:
        return f"RawTwin({self.estimator!r})"


def _twin_for_fit(model: Any, X: MatrixLike, y: MatrixLike) -> Any:
    return _twin(model, X)


def common_baselines(estimator: Any, X: MatrixLike, balanced: bool) -> dict[str, Any]:
    """Return the twin, if there is one, and three usual models on the same raw features."""
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            'baseline="common" needs features, but the model takes a precomputed table. Pass a '
            "dict of baselines that take it too."
        )
    twin = _twin(clone(estimator), X)
    baselines = {"raw metric": twin} if _signature(twin) != _signature(estimator) else {}
    if is_classifier(estimator):
        weights = "balanced" if balanced else None
        linear = LogisticRegression(max_iter=1000, class_weight=weights)
        voters = KNeighborsClassifier(weights="distance")
        forest = RandomForestClassifier(class_weight=weights, random_state=0)
    else:
        linear = RidgeCV(tuple(10.0**power for power in range(-4, 5)))
        voters = KNeighborsRegressor(weights="distance")
        forest = RandomForestRegressor(max_features=1 / 3, random_state=0)
    head = _preprocessing(estimator, X)[0]
    for name, model, scaler in (
        ("linear", linear, StandardScaler()),
        ("neighbours", voters, MinMaxScaler()),  # which does not blow up rarely used columns
        ("forest", forest, "passthrough"),
    ):
        last = Rewritten(model, (partial(_suit_to_data, scaler),))
        baselines[name] = make_pipeline(*head, last) if head else last
    return baselines


def _preprocessing(model: Any, X: MatrixLike) -> tuple[list[Any], bool]:
    """Return the steps that turn ``X`` into raw columns, and whether they end before the model."""
    if isinstance(model, Pipeline):
        head: list[Any] = []
        for _, step in model.steps:
            steps, is_over = _preprocessing(step, X)
            head += steps
            if is_over:
                return head, True
        return head, False
    if not is_estimator(model):
        return [], False
    if hasattr(model, "predict") and not (hasattr(model, "transform") and not is_search(model)):
        inner = getattr(model, "manifold", getattr(model, "estimator", None))
        return _preprocessing(inner, X)[0], True
    if _describes_shape(model) and not _reads_samples(model):
        return [], True
    return [_twin(clone(model), X)], _reads_samples(model)


def _suit_to_data(scaler: Any, model: Any, X: MatrixLike, y: MatrixLike) -> Pipeline:
    if hasattr(model, "n_neighbors"):  # no more voters than a class has labels
        n_classes = len(np.unique(y)) if is_classifier(model) else 2
        model.n_neighbors = int(np.clip(len(y) // n_classes, 1, 5))
    scaler = "passthrough" if sparse.issparse(X) else clone(scaler, safe=False)
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), scaler, model)
