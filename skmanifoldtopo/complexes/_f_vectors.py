"""Which f-vectors go with given Betti numbers (Björner and Kalai), and complexes that have them."""

from collections.abc import Iterable, Mapping, Set
from itertools import zip_longest
from math import comb, inf
from numbers import Real
from typing import Any

import numpy as np

from .._utils import Array, check_memory
from ._complex import BYTES_PER_VERTEX, SimplicialComplex


def minimal_f_vector(betti: Iterable[int]) -> tuple[int, ...]:
    """Return the fewest simplices, in each dimension, of a complex with given Betti numbers.

    One complex attains all these minima at once, over every field. The arithmetic is exact, and
    its cost grows with the number of digits of the Betti numbers.

    Parameters
    ----------
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.

    Returns
    -------
    tuple of int
        The numbers of vertices, edges, triangles and so on.

    Examples
    --------
    >>> from skmanifoldtopo.complexes import minimal_f_vector
    >>> minimal_f_vector((1, 2, 1))
    (5, 9, 4)
    >>> minimal_f_vector((1, 10**12))
    (1414216, 1000001414215)
    """
    betti = check_betti(betti)
    counts = []
    rank_above = 0
    for k in reversed(range(len(betti))):
        n_cycles = betti[k] + rank_above
        rank_above = shadow(n_cycles, k + 1) if k else 0
        counts.append(n_cycles + rank_above)
    return tuple(reversed(counts))


def is_realizable(f_vector: Iterable[int], betti: Iterable[int]) -> bool:
    """Tell whether some complex has both this f-vector and these Betti numbers.

    This is the characterisation of Björner and Kalai (1988). It holds over every field.

    Parameters
    ----------
    f_vector : sequence of int
        The numbers of vertices, edges, triangles and so on; later ones are 0.
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.

    Returns
    -------
    bool

    Examples
    --------
    >>> from skmanifoldtopo.complexes import is_realizable
    >>> is_realizable((7, 21, 14), (1, 2, 1))
    True
    >>> is_realizable((3, 4), (1, 2))
    False
    """
    return bool(cycle_counts(check_counts(f_vector, "f_vector"), check_betti(betti)))


def minimal_complex(
    betti: Iterable[int], *, f_vector: Iterable[int] | None = None
) -> SimplicialComplex:
    """Build a complex with given Betti numbers and the fewest simplices in every dimension.

    The result is a wedge of spheres in homotopy type, with the same Betti numbers over every
    field: for ``(1, 2, 1)`` it is no torus. The time is nearly linear in its size.

    Parameters
    ----------
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.
    f_vector : sequence of int, optional
        Attain this f-vector instead of :func:`minimal_f_vector`.

    Returns
    -------
    SimplicialComplex
        Its vertices are 0, 1, 2 and so on.

    Examples
    --------
    >>> from skmanifoldtopo.complexes import minimal_complex
    >>> minimal_complex((2, 1)).maximal_simplices()
    [(3,), (0, 1), (0, 2), (1, 2)]
    """
    betti = check_betti(betti)
    counts = minimal_f_vector(betti) if f_vector is None else check_counts(f_vector, "f_vector")
    cycles = cycle_counts(counts, betti)
    if not cycles:
        raise ValueError(
            f"No complex has the f-vector {counts} and the Betti numbers {betti}. "
            f"The least f-vector for them is {minimal_f_vector(betti)}."
        )
    check_size(counts)
    arrays = []
    bases = np.empty((1, 0), dtype=np.int64)
    for k, n_cycles in enumerate(cycles):
        # Each simplex away from vertex 0 closes a cycle, and a cone from vertex 0 fills one.
        closing = _first_subsets(n_cycles, k + 1)
        cones = np.insert(bases[: counts[k] - n_cycles], 0, 0, axis=1)
        arrays.append(np.concatenate([cones, closing]))
        bases = closing
    return SimplicialComplex.from_arrays(arrays, check=False)


def check_counts(values: Any, name: str) -> tuple[int, ...]:
    """Return a sequence of whole numbers as Python ints, without its trailing zeros."""
    if not np.iterable(values) or isinstance(values, str | bytes | Set | Mapping):
        raise ValueError(f"{name} must be a sequence of integers, such as (1, 2); got {values!r}.")
    counts = []
    for value in values:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and 0 <= value < inf and value == int(value)):
            raise ValueError(f"{name} must hold non-negative integers; got {value!r}.")
        counts.append(int(value))
    while counts and not counts[-1]:
        counts.pop()
    return tuple(counts)


def check_betti(betti: Any) -> tuple[int, ...]:
    """Return Betti numbers that some space has, without their trailing zeros."""
    counts = check_counts(betti, "betti")
    if not counts or not counts[0]:
        raise ValueError(
            f"betti must start with b0, the number of components, which is at least 1; "
            f"got {betti!r}."
        )
    return counts


def check_size(f_vector: tuple[int, ...]) -> None:
    """Refuse to build a complex that would pass the memory limit."""
    n_entries = sum(size * number for size, number in enumerate(f_vector, 1))
    check_memory(
        BYTES_PER_VERTEX * min(n_entries, 10**300),
        "A complex with these Betti numbers",
        "Call minimal_f_vector, which counts the simplices without building them",
    )


def check_enough_vertices(betti: tuple[int, ...], n_vertices: int) -> None:
    """Refuse Betti numbers that no complex on so few vertices has."""
    needed = minimal_f_vector(betti)[0]
    if n_vertices < needed:
        raise ValueError(
            f"Too few vertices: the Betti numbers {betti} need at least {needed}; got {n_vertices}."
        )


def shadow(n_sets: int, size: int) -> int:
    """Return the fewest facets that ``n_sets`` sets of one size can have (Kruskal and Katona)."""
    n_facets = 0
    while n_sets:
        low, step = size, 1
        while comb(low + step, size) <= n_sets:
            step *= 2
        while step := step // 2:
            low += step * (comb(low + step, size) <= n_sets)
        n_sets -= comb(low, size)
        n_facets += comb(low, size - 1)
        size -= 1
    return n_facets


def cycle_counts(f_vector: tuple[int, ...], betti: tuple[int, ...]) -> list[int]:
    """Return the dimensions of the reduced cycle spaces, or [] if no complex has the pair."""
    reduced = (betti[0] - 1, *betti[1:])
    cycles = []
    rank = 0
    for k, (number, holes) in reversed(
        list(enumerate(zip_longest(f_vector, reduced, fillvalue=0)))
    ):
        cycles.append(holes + rank)
        rank = number - cycles[-1]
        if rank < shadow(cycles[-1], k + 1):
            return []
    return cycles[::-1] if rank == 1 else []


def _first_subsets(n_sets: int, size: int) -> Array:
    """Return the first subsets of 1, 2, 3, ..., ordered by their largest elements first."""
    subsets = np.empty((n_sets, size), dtype=np.int64)
    ranks = np.arange(n_sets)
    for column in range(size - 1, 0, -1):
        binomials = [0]
        while binomials[-1] < n_sets:
            binomials.append(comb(len(binomials), column + 1))
        subsets[:, column] = np.searchsorted(binomials, ranks, side="right")
        ranks -= np.take(binomials, subsets[:, column] - 1)
    subsets[:, 0] = ranks + 1
    return subsets
