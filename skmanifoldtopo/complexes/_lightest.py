"""The lightest complex with given Betti numbers on given points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import pairwise_distances

from .._utils import (
    NEGLIGIBLE,
    Array,
    MatrixLike,
    check_distances,
    check_field,
    check_memory,
    check_option,
    check_points,
    power_of_two_scale,
    to_dense,
)
from ._complex import SimplicialComplex
from ._f_vectors import check_betti, check_enough_vertices, check_size, minimal_f_vector
from ._forests import spanning_tree
from ._heuristic import Heuristic, total_weight
from ._search import Budget, Search

_MAX_POINTS_SEARCHED = 16
_MAX_STEPS = 1_000_000
_SLACK = 1 - NEGLIGIBLE  # or rounding would send the search through every tie


@dataclass(frozen=True)
class LightestComplex:
    """The result of :func:`lightest_complex`.

    Attributes
    ----------
    complex : SimplicialComplex
        A complex with the Betti numbers asked for. Vertex ``i`` is row ``i`` of the data.
    weight : float
        The sum, over its simplices, of the mean distance between their vertices.
    is_optimal : bool
        Whether it is proved that no such complex is lighter.
    method : {"formula", "search", "heuristic"}
        How it was found. The first two are exact.
    """

    complex: SimplicialComplex
    weight: float
    is_optimal: bool
    method: str


def lightest_complex(
    X: MatrixLike,
    betti: Iterable[int],
    *,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    field: int = 2,
    method: str = "auto",
) -> LightestComplex:
    """Find the lightest complex with given Betti numbers that has all the points as vertices.

    A simplex weighs the mean distance between its vertices, and a complex the sum over its
    simplices. The optimum has tiny holes, not those of the shape that the points come from. The
    problem is NP-hard, so the result says whether it is exact.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The points, or their square distances. All distances are held in memory, unless they are
        Euclidean and ``betti`` counts only components.
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table. Any pair may become an edge, so
        a sparse neighbour graph is not enough.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    field : int, default=2
        A prime: coefficients are integers modulo it.
    method : {"auto", "exact", "heuristic"}, default="auto"
        What to do where no formula applies; one always does for ``(c,)`` and ``(1, m)``. "auto"
        follows the heuristic with a few seconds of branch and bound if there are at most 16
        points. "exact" searches to the end, in exponential time. "heuristic" never searches.

    Returns
    -------
    LightestComplex
        With ``complex``, ``weight``, ``is_optimal`` and ``method``.

    Examples
    --------
    >>> from skmanifoldtopo.complexes import lightest_complex
    >>> found = lightest_complex([[0, 0], [1, 0], [0, 2], [3, 1], [4, 4]], (1, 0, 1))
    >>> found.complex.f_vector, round(found.weight, 4), found.is_optimal
    ((5, 7, 4), 26.1568, True)
    """
    betti, field = check_betti(betti), check_field(field)
    check_option(method, "method", ("auto", "exact", "heuristic"))
    X = check_points(X, metric=metric, keep_sparse=True)
    check_enough_vertices(betti, X.shape[0])
    check_size(minimal_f_vector(betti))
    if len(betti) == 1 and metric == "euclidean" and not (metric_params or sparse.issparse(X)):
        return _lightest_forest(X, betti[0])
    distances = _distances(X, metric, {} if metric_params is None else metric_params)
    weigh = partial(total_weight, distances=distances)

    heuristic = Heuristic(distances, betti, field)
    arrays, used = heuristic.by_formula(), "formula"
    if arrays is None:
        arrays, used = min(heuristic.candidates(), key=weigh), "heuristic"
        if method == "exact" or (method == "auto" and len(distances) <= _MAX_POINTS_SEARCHED):
            rows = distances.tolist()
            budget = Budget(
                cache(lambda simplex: fmean([rows[i][j] for i, j in combinations(simplex, 2)])),
                weight=weigh(arrays) * _SLACK,
                steps=math.inf if method == "exact" else _MAX_STEPS,
            )
            for arrays in Search(betti, len(distances), field, budget):
                budget.weight = weigh(arrays) * _SLACK
            used = "search" if budget.steps >= 0 else "heuristic"
    found = SimplicialComplex.from_arrays(arrays, check=False)
    return LightestComplex(found, weigh(arrays), used != "heuristic", used)


def _lightest_forest(X: Array, n_trees: int) -> LightestComplex:
    """Return Kruskal's forest, which needs no table of distances."""
    scale = power_of_two_scale(X)
    points = X / scale
    edges = np.sort(spanning_tree(points, False))
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    kept = np.argsort(lengths, kind="stable")[: len(X) - n_trees]
    forest = SimplicialComplex.from_arrays([np.arange(len(X))[:, None], edges[kept]], check=False)
    return LightestComplex(forest, float(scale * lengths[kept].sum()), True, "formula")


def _distances(X: MatrixLike, metric: Any, parameters: dict[str, Any]) -> Array:
    is_geodesic = hasattr(metric, "fit_transform")  # its class lies in a later subpackage
    if not isinstance(parameters, dict) or (
        parameters and (is_geodesic or metric == "precomputed")
    ):
        raise ValueError(
            "metric_params must be a dict, and goes with a name or a callable; got "
            f"{parameters!r} with metric={metric!r}."
        )
    if metric == "precomputed":
        if sparse.issparse(X):
            raise ValueError(
                "Pairs that a sparse matrix leaves out have no length; pass dense distances, or "
                'metric=GeodesicMetric(metric="precomputed") to measure along the graph.'
            )
        return check_distances(X)
    n_rows = X.shape[0]
    check_memory(
        8.0 * n_rows**2, f"The distances between {n_rows:,} points", "Pass a sample of the rows"
    )
    if is_geodesic:
        table = clone(metric).set_params(output="distance", n_landmarks=None).fit_transform(X)
        return check_points(table, input_name="the distances")
    X = to_dense(X)
    if parameters or metric not in ("euclidean", "l2", "minkowski"):
        table = pairwise_distances(X, metric=metric, **parameters)
        return check_distances(check_points(table, input_name="the distances"))
    scale = power_of_two_scale(X)
    distances = cdist(X / scale, X / scale)  # from differences, so an offset loses no digits
    distances *= scale
    return distances
