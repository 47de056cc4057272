"""The one table of the kinds of input that the transformers take.

A new kind is an entry here: how to read its samples, and which filtration suits them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..._utils import MatrixLike, check_distances, check_int, validate_points
from ...neighbors import EUCLIDEAN, resolve_metric, takes_distances
from ._neighborhoods import Neighborhoods
from ._samples import Samples, check_clouds, nesting

_LARGEST_CECH_DIM = 3


class InputType(NamedTuple):
    """One kind of input. Its functions take the transformer, on which ``read`` may record a fit."""

    form: str  # in words, for errors
    looks_like: str  # what its nesting alone would suggest
    read: Callable[[Any, MatrixLike, bool], Samples]  # the flag is set in fit
    auto_filtration: Callable[[Any], str]


def guess_input_type(X: MatrixLike) -> str:
    """Name the kind of input by its nesting."""
    return {3: "clouds", 4: "diagrams"}.get(nesting(X), "table")


def _read_clouds(model: Any, X: MatrixLike, reset: bool) -> Samples:
    clouds = check_clouds(X, model.metric)
    if not clouds:
        raise ValueError("X holds no cloud, but at least 1 sample is needed.")
    if not takes_distances(model.metric):
        if reset:
            model.n_features_in_ = clouds[0].shape[1]
        if clouds[0].shape[1] != model.n_features_in_:
            raise ValueError(
                f"The clouds have {clouds[0].shape[1]} coordinates, but {type(model).__name__} "
                f"was fitted on clouds with {model.n_features_in_}."
            )
    return Samples(clouds, model.metric, model.metric_params)


def _filtration_of_clouds(model: Any) -> str:
    is_plain = model.metric in EUCLIDEAN and not model.metric_params and model.dtm_neighbors is None
    return "cech" if is_plain and model.n_features_in_ <= _LARGEST_CECH_DIM else "rips"


def _read_table(model: Any, X: MatrixLike, reset: bool) -> Samples:
    X = validate_points(model, X, reset=reset, keep_sparse=True)
    if takes_distances(model.metric):
        if reset and X.shape[0] != X.shape[1] and model.input_type == "auto":
            raise ValueError(
                f"Precomputed distances must be square; got shape {X.shape}. In "
                'cross-validation set input_type="table", so that columns are split as well.'
            )
        # A graph gains its diagonal, by which fitted rows are known again as queries.
        X = resolve_metric(X, "precomputed").X if reset else check_distances(X, square=False)
    if reset:
        n_neighbors = check_int(model.n_neighbors, "n_neighbors")
        model._neighborhoods = Neighborhoods(X, n_neighbors, model.metric, model.metric_params)
    return model._neighborhoods.around(X, model.n_jobs)


INPUT_TYPES = {
    "clouds": InputType(
        "a 3-D array or a list of 2-D arrays, one cloud for each sample; pass one as [X]",
        "clouds",
        _read_clouds,
        _filtration_of_clouds,
    ),
    # On a few dozen points the Rips sweep is faster than a triangulation.
    "table": InputType(
        "a 2-D table with a row for each sample", "table", _read_table, lambda _: "rips"
    ),
}
