"""Backtracking over the complexes with given Betti numbers, one dimension at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .._utils import Array, check_field, check_int, check_memory
from ._complex import SimplicialComplex
from ._f_vectors import (
    check_betti,
    check_enough_vertices,
    check_size,
    cycle_counts,
    minimal_f_vector,
)
from ._vectors import Simplex, eliminate, in_greedy_basis, last_coordinate, spanned_simplices


def iter_complexes(
    betti: Iterable[int], *, n_vertices: int, field: int = 2
) -> Iterator[SimplicialComplex]:
    """Iterate lazily over all complexes on the vertices ``0..n_vertices - 1`` with given homology.

    Complexes that differ only in the names of their vertices count as different. Their number
    grows doubly exponentially (there are 7,785,062 complexes on 6 vertices), but only the one at
    hand is held in memory.

    Parameters
    ----------
    betti : sequence of int
        The numbers of components (at least 1), loops, voids and so on; later ones are 0.
    n_vertices : int
        The number of vertices, all of which each complex uses.
    field : int, default=2
        A prime: coefficients are integers modulo it.

    Returns
    -------
    iterator of SimplicialComplex
        Each complex once. Its dimension may exceed the last degree of ``betti``.

    Examples
    --------
    >>> from skmanifoldtopo.complexes import iter_complexes
    >>> sum(1 for _ in iter_complexes((1, 1), n_vertices=4))
    33
    """
    betti, field = check_betti(betti), check_field(field)
    n_vertices = check_int(n_vertices, "n_vertices")
    check_enough_vertices(betti, n_vertices)
    return map(SimplicialComplex._from_sorted, Search(betti, n_vertices, field))


@dataclass
class Budget:
    """What turns the enumeration into branch and bound. The caller lowers ``weight`` as it goes."""

    weigh: Callable[[Simplex], float]
    weight: float
    steps: float


class Search:
    """An iterable of complexes, each as its list of arrays; with a budget, the lighter ones only.

    Once the simplices below dimension k are fixed, so is the rank that the boundaries of the
    k-simplices must have. Each dimension is thus a choice of subsets of given rank.
    """

    def __init__(
        self, betti: tuple[int, ...], n_vertices: int, field: int, budget: Budget | None = None
    ) -> None:
        least = minimal_f_vector(betti)
        check_size(least)
        # A vector for each possible edge and each simplex in play, and a stack of references.
        n_vectors = max(math.comb(n_vertices, 2) * (n_vertices > betti[0]), *least)
        # A budget weighs, and remembers, every possible simplex above the edges.
        sizes = range(3, len(least) + 1) if budget else ()
        n_weighed = sum(math.comb(n_vertices, size) for size in sizes)
        check_memory(
            min(n_vectors * (300 + 8 * max(n_vertices, *least)) + 200 * n_weighed, 10**300),
            f"A search among the complexes on {n_vertices:,} vertices",
            'Pass method="heuristic"'
            if budget
            else "Call minimal_complex for one complex with these Betti numbers",
        )
        self.betti, self.n_vertices, self.field, self.budget = betti, n_vertices, field, budget
        self.least_cycles = cycle_counts(least, betti)
        self.weight_above = [0.0] * (n_vertices + 1)
        if budget:
            for k in range(len(least) - 1, 1, -1):
                weights = map(budget.weigh, combinations(range(n_vertices), k + 1))
                self.weight_above[k - 1] = self.weight_above[k] + sum(sorted(weights)[: least[k]])

    def __iter__(self) -> Iterator[list[Array]]:
        vertices: list[Simplex] = [(vertex,) for vertex in range(self.n_vertices)]
        return self._extend([], vertices, self.n_vertices - self.betti[0], 0.0)

    def _extend(
        self, below: list[Array], faces: list[Simplex], rank: int, weight: float
    ) -> Iterator[list[Array]]:
        """Yield the complexes that go on from ``faces`` with boundaries of the given rank."""
        k = len(below) + 1
        if rank == 0:
            if k >= len(self.betti):
                yield [*below, np.array(sorted(faces))]
            return
        holes, n_cycles = (self.betti[k], self.least_cycles[k]) if k < len(self.betti) else (0, 0)
        candidates = spanned_simplices(faces)
        if len(candidates) < rank + n_cycles:
            return
        candidates.sort(key=self.budget.weigh if self.budget else lambda simplex: simplex[::-1])
        arrays = [*below, np.array(sorted(faces))]
        for chosen, total in self._subsets(candidates, faces, rank, n_cycles, weight):
            yield from self._extend(arrays, list(chosen), len(chosen) - rank - holes, total)

    def _subsets(
        self,
        candidates: list[Simplex],
        faces: list[Simplex],
        rank: int,
        n_cycles: int,
        weight: float,
    ) -> Iterator[tuple[tuple[Simplex, ...], float]]:
        """Yield the subsets with this rank and at least ``n_cycles`` more members, with weights.

        Members are chosen from the last to the first. ``vectors`` holds the boundaries of the
        earlier candidates modulo those chosen, and ``spare`` the first of them that are
        independent, as many as the rank still lacks.
        """
        vectors, basis = in_greedy_basis(candidates, faces, self.field)
        if len(basis) < rank:
            return
        budget, k = self.budget, len(faces[0])
        weights = [budget.weigh(simplex) if budget else 0.0 for simplex in candidates]
        # Nothing above the last hole can make a complex lighter.
        is_top = budget is not None and k >= len(self.betti) - 1
        stack: list[Any] = [((), weight, vectors, len(vectors), 0, basis[:rank], n_cycles)]
        while stack:
            chosen, weight, vectors, end, start, spare, n_cycles = stack.pop()
            if start == 0 and not spare and n_cycles <= 0:
                yield chosen, weight
                if is_top:
                    continue
            first = max(start, len(spare) + n_cycles - 1, spare[-1] if spare else 0)
            for position in range(first, end):
                if spare or not vectors[position]:
                    break
            else:
                continue
            vector = vectors[position]
            total = weight + weights[position]
            if budget:
                budget.steps -= 1
                if budget.steps < 0:
                    return
            stack.append((chosen, weight, vectors, end, position + 1, spare, n_cycles))
            if vector:
                replaced = min(basis[last_coordinate(vector)], spare[-1])
                spare = [other for other in spare if other != replaced]
                vectors = eliminate(vectors[:position], vector, self.field)
            else:
                n_cycles -= 1
            if budget:
                least = total + _lightest_completion(weights, spare, n_cycles)
                if least + self.weight_above[k] >= budget.weight:
                    continue
            stack.append(
                ((*chosen, candidates[position]), total, vectors, position, 0, spare, n_cycles)
            )


def _lightest_completion(weights: list[float], spare: list[int], n_cycles: int) -> float:
    total = sum([weights[position] for position in spare])
    position = 0
    while n_cycles > 0:
        if position not in spare:
            total += weights[position]
            n_cycles -= 1
        position += 1
    return total
