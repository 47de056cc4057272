"""The lightest complex with given Betti numbers on given points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from statistics import fmean

from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from .._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_field,
    check_memory,
    check_option,
    check_points,
    power_of_two_scale,
)
from ._complex import SimplicialComplex
from ._f_vectors import check_betti, check_enough_vertices, check_size, minimal_f_vector
from ._heuristic import Heuristic, total_weight
from ._search import Budget, Search

_MAX_POINTS_SEARCHED = 16
_MAX_STEPS = 1_000_000
_SLACK = 1 - 1e-12  # or rounding would send the search through every tie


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
    metric: str = "euclidean",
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
        The points, or their square distances. All distances are held in memory.
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.
    metric : str or callable, default="euclidean"
        One of scikit-learn's metrics, or "precomputed".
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
    if metric == "precomputed" and sparse.issparse(X):
        raise ValueError(
            "Pairs that a sparse matrix leaves out have no length; pass dense distances."
        )
    X = check_points(X)
    check_enough_vertices(betti, len(X))
    check_size(minimal_f_vector(betti))
    distances = _distances(X, metric)
    weigh = partial(total_weight, distances=distances)

    heuristic = Heuristic(distances, betti, field)
    arrays, used = heuristic.by_formula(), "formula"
    if arrays is None:
        arrays, used = min(heuristic.candidates(), key=weigh), "heuristic"
        if method == "exact" or (method == "auto" and len(X) <= _MAX_POINTS_SEARCHED):
            rows = distances.tolist()
            budget = Budget(
                cache(lambda simplex: fmean([rows[i][j] for i, j in combinations(simplex, 2)])),
                weight=weigh(arrays) * _SLACK,
                steps=math.inf if method == "exact" else _MAX_STEPS,
            )
            for arrays in Search(betti, len(X), field, budget):
                budget.weight = weigh(arrays) * _SLACK
            used = "search" if budget.steps >= 0 else "heuristic"
    found = SimplicialComplex.from_arrays(arrays, check=False)
    return LightestComplex(found, weigh(arrays), used != "heuristic", used)


def _distances(X: Array, metric: str) -> Array:
    if metric == "precomputed":
        return check_distances(X)
    check_memory(
        8.0 * len(X) ** 2, f"The distances between {len(X):,} points", "Pass a sample of the rows"
    )
    if metric not in ("euclidean", "l2", "minkowski", "nan_euclidean"):
        return check_distances(
            check_points(pairwise_distances(X, metric=metric), input_name="the distances")
        )
    scale = power_of_two_scale(X)
    distances = cdist(X / scale, X / scale)  # from differences, so an offset loses no digits
    distances *= scale
    return distances
