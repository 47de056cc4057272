"""Light complexes with given Betti numbers, by greedy choices and local search."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from .._utils import Array
from ._complex import SimplicialComplex
from ._f_vectors import cycle_counts, minimal_complex
from ._forests import join, shortest_edges, spanning_tree
from ._placement import improve_placement, placement_weight
from ._vectors import facets, in_greedy_basis, last_coordinate, spanned_simplices

_MAX_STARTS = 64
_MAX_FINALISTS = 8
_MAX_EXCHANGED = 300  # simplices in one dimension; exchanging them takes quadratic time
_WORK = 10**7  # about a second of local search


def simplex_weights(simplices: Array, distances: Array) -> Array:
    """Return the mean distance between the vertices of each simplex of positive dimension."""
    return np.mean([distances[pair] for pair in combinations(simplices.T, 2)], axis=0)


def total_weight(arrays: list[Array], distances: Array) -> float:
    """Return the weight of a complex, given as an array for each dimension."""
    return float(sum(simplex_weights(rows, distances).sum() for rows in arrays[1:]))


class Heuristic:
    """Candidates for the lightest complex, each as an array of simplices for each dimension."""

    def __init__(self, distances: Array, betti: tuple[int, ...], field: int) -> None:
        self.distances, self.betti, self.field = distances, betti, field
        self.vertices = np.arange(len(distances))[:, None]
        tree = np.sort(spanning_tree(distances, True), axis=1)
        self.tree = tree[np.argsort(simplex_weights(tree, distances), kind="stable")]

    def by_formula(self) -> list[Array] | None:
        """Return Kruskal's forest with the shortest other edges, if that has the Betti numbers.

        No graph with as many edges and at most as many components is lighter.
        """
        if len(self.betti) > 2:
            return None
        n_joins = len(self.vertices) - self.betti[0]
        forest = self.tree[:n_joins]
        roots = np.arange(len(self.vertices))
        join(forest, roots, n_joins)
        edges = self._with_shortest(forest, np.zeros_like(roots), n_joins + sum(self.betti[1:]))
        is_forest_kept = (roots[edges[:, 0]] == roots[edges[:, 1]]).all()
        return [self.vertices, edges] if is_forest_kept else None

    def candidates(self) -> Iterator[list[Array]]:
        """Place minimal complexes on tight groups of points, and lighten the best placements."""
        voids = self.betti[2:]
        # Loops are usually cheaper as stray edges, but there may be no room for those.
        for n_loops in np.unique(
            np.linspace(0 if voids else 1, self.betti[1], 4).astype(int)
        ).tolist():
            core = minimal_complex((1, n_loops, *voids))
            for points in self._placements(core):
                arrays = [np.sort(points[rows], axis=1) for rows in core._arrays]
                cycles = cycle_counts(core.f_vector, (1, n_loops, *voids))
                for k in range(core.dimension, 1, -1):
                    if len(arrays[k]) <= _MAX_EXCHANGED:
                        arrays[k] = self._exchange(arrays, k, len(arrays[k]) - cycles[k])
                n_edges = len(self.vertices) - self.betti[0] + cycles[1] + self.betti[1] - n_loops
                faces = SimplicialComplex(arrays[2]).simplices(1) if voids else arrays[1][:0]
                # The core's own edges come second because they may be needed to leave room.
                for required in (faces, arrays[1]):
                    edges = self._complete_graph(required, n_edges)
                    if len(edges) == n_edges:
                        yield [self.vertices, edges, *arrays[2:]]

    def _placements(self, core: SimplicialComplex) -> list[Array]:
        size = core.f_vector[0]
        shares = np.zeros((size, size))
        for rows in core._arrays[1:]:
            pairs = list(combinations(rows.T, 2))
            for pair in pairs:
                np.add.at(shares, pair, 1 / len(pairs))
        lengths = simplex_weights(self.tree, self.distances)
        problem = (shares + shares.T, self.distances, self.tree, lengths, self.betti[0])
        n_nearest = min(2 * size + 4, len(self.vertices))
        starts = []
        for row in self.distances:
            nearest = np.argpartition(row, n_nearest - 1)[:n_nearest]
            starts.append(nearest[np.argsort(row[nearest], kind="stable")])
        starts.sort(key=lambda points: placement_weight(points, *problem))
        n_starts = np.clip(_WORK // (size**2 * (size + len(self.vertices))), 1, _MAX_STARTS)
        improved = {improve_placement(points, *problem): points for points in starts[:n_starts]}
        return [improved[weight] for weight in sorted(improved)[:_MAX_FINALISTS]]

    def _exchange(self, arrays: list[Array], k: int, rank: int) -> Array:
        """Choose the k-simplices again, lightest first, keeping their number and their rank."""
        faces = list(map(tuple, arrays[k - 1].tolist()))
        above = arrays[k + 1].tolist() if k + 1 < len(arrays) else []
        required = {face for simplex in above for face in facets(simplex)}
        spanned = spanned_simplices(faces)
        weights = simplex_weights(np.array(spanned), self.distances)
        weights[[simplex in required for simplex in spanned]] = -1
        order = np.argsort(weights, kind="stable")
        vectors, basis = in_greedy_basis([spanned[i] for i in order], faces, self.field)
        in_span = [i for i, vector in enumerate(vectors) if last_coordinate(vector) < rank]
        chosen = [*basis[:rank], *sorted(set(in_span) - set(basis))][: len(arrays[k])]
        return np.array(spanned)[order[chosen]] if len(chosen) == len(arrays[k]) else arrays[k]

    def _complete_graph(self, required: Array, n_edges: int) -> Array:
        """Add Kruskal's edges, then the shortest within components, as far as there is room."""
        roots = np.arange(len(self.vertices))
        edges = np.concatenate([required, self.tree])
        is_used = join(edges, roots, len(roots) - self.betti[0])
        is_used[: len(required)] = True
        return self._with_shortest(edges[is_used], roots, n_edges)

    def _with_shortest(self, edges: Array, groups: Array, n_edges: int) -> Array:
        if len(edges) >= n_edges:
            return edges
        shortest = shortest_edges(self.distances, groups, n_edges)[::-1]
        key = [len(groups), 1]
        others = shortest[~np.isin(shortest @ key, edges @ key)]
        return np.concatenate([edges, others[: n_edges - len(edges)]])
