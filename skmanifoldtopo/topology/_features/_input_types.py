"""The one table of the kinds of input that the transformers take.

A new kind is an entry here: how to read its samples, which filtration suits them, the views that
can be taken of them, and their raw features.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..._utils import MatrixLike, check_distances, check_int, check_points, validate_points
from ...neighbors import EUCLIDEAN, resolve_metric, takes_distances
from ._inputs import _clouds, _graphs, _images, _series
from ._inputs._raw import CloudHistogram, RawValues
from ._neighborhoods import Neighborhoods
from ._samples import Samples, View, check_clouds

_LARGEST_CECH_DIM = 3


class InputType(NamedTuple):
    """One kind of input. Its functions take the transformer, on which ``read`` may record a fit."""

    form: str  # in words, for errors
    looks_like: tuple[str, ...]  # what its nesting alone may suggest
    read: Callable[[Any, MatrixLike, bool], Samples]  # the flag is set in fit
    auto_filtration: Callable[[Any], str]
    filtrations: tuple[str, ...]
    views: dict[str, Callable[[Any, Samples], dict[str, View]]]  # each gives one or more, by suffix
    auto_views: Callable[[Any], tuple[str, ...]]
    raw_features: Callable[[], Any]


def _read_clouds(model: Any, X: MatrixLike, reset: bool) -> Samples:
    clouds = check_clouds(X, model.metric)
    if not takes_distances(model.metric):
        if reset:
            check_points(clouds[0], metric=model.metric, ensure_min_samples=0)  # for its warnings
            model.n_features_in_ = clouds[0].shape[1]
        if clouds[0].shape[1] != model.n_features_in_:
            raise ValueError(
                f"The clouds have {clouds[0].shape[1]} coordinates, but {type(model).__name__} "
                f"was fitted on clouds with {model.n_features_in_}."
            )
    return Samples(clouds, model.metric, model.metric_params)


def _filtration_of_points(model: Any, n_coordinates: int = 0) -> str:
    is_plain = model.metric in EUCLIDEAN and not model.metric_params and model.dtm_neighbors is None
    return "cech" if is_plain and n_coordinates <= _LARGEST_CECH_DIM else "rips"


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


_OF_POINTS = ("rips", "cech")
INPUT_TYPES = {
    "clouds": InputType(
        "a 3-D array or a list of 2-D arrays, one cloud for each sample; pass one as [X]",
        ("clouds",),
        _read_clouds,
        lambda model: _filtration_of_points(model, getattr(model, "n_features_in_", 0)),
        _OF_POINTS,
        {"points": _clouds.point_views, "density": _clouds.density_views},
        lambda _: ("points",),
        CloudHistogram,
    ),
    "table": InputType(
        "a 2-D table with a row for each sample",
        ("table",),
        _read_table,
        lambda _: "rips",  # on a few dozen points its sweep is faster than a triangulation
        _OF_POINTS,
        {"points": _clouds.point_views},
        lambda _: ("points",),
        lambda: "passthrough",
    ),
    "images": InputType(
        "a stack or a list of images or volumes; pass one as [X], and flattened ones as "
        "X.reshape(-1, height, width)",
        ("clouds", "diagrams"),
        _images.read_images,
        lambda _: "cubical",
        ("cubical",),
        {
            "sublevel": partial(_images.level_views, superlevel=False),
            "superlevel": partial(_images.level_views, superlevel=True),
            "height": _images.height_views,
            "distance": _images.distance_views,
        },
        _images.auto_views,
        partial(RawValues, "images"),
    ),
    "series": InputType(
        "a 2-D table with a series in each row, or a list of series; pass one as [X]",
        ("table", "clouds"),
        _series.read_series,
        _filtration_of_points,
        _OF_POINTS,
        {
            "delay": _series.delay_views,
            "sublevel": partial(_series.level_views, superlevel=False),
            "superlevel": partial(_series.level_views, superlevel=True),
        },
        lambda _: ("delay", "sublevel", "superlevel"),
        partial(RawValues, "series"),
    ),
    "graphs": InputType(
        "a list of square adjacency matrices, dense or sparse; pass one as [X]",
        ("clouds",),
        _graphs.read_graphs,
        lambda _: "lower_star",
        ("lower_star",),
        {
            "heat": _graphs.heat_views,
            "degree": _graphs.degree_views,
            "diagonal": _graphs.diagonal_views,
        },
        lambda _: ("heat",),
        partial(RawValues, "graphs"),
    ),
}
