"""Small exact linear algebra on the boundaries of simplices, for searches that backtrack.

A vector is a dict from coordinates to nonzero residues, so it is false exactly when it is zero.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

Simplex: TypeAlias = tuple[int, ...]
Vector: TypeAlias = dict[int, int]


def spanned_simplices(faces: Sequence[Simplex]) -> list[Simplex]:
    """Return the simplices all of whose facets are among ``faces``."""
    present = set(faces)
    last_vertices: dict[Simplex, list[int]] = {}
    for face in sorted(faces):
        last_vertices.setdefault(face[:-1], []).append(face[-1])
    joined = (
        prefix + pair
        for prefix, vertices in last_vertices.items()
        for pair in combinations(vertices, 2)
    )
    return [simplex for simplex in joined if present.issuperset(facets(simplex))]


def facets(simplex: Simplex) -> Any:
    """Iterate over the faces that lack one vertex, the last vertex first."""
    return combinations(simplex, len(simplex) - 1)


def last_coordinate(vector: Vector) -> int:
    """Return the largest nonzero coordinate, or -1."""
    return max(vector, default=-1)


def eliminate(vectors: list[Vector], pivot: Vector, field: int) -> list[Vector]:
    """Clear the last coordinate of ``pivot`` from each vector by subtracting a multiple of it."""
    last = max(pivot)
    inverse = pow(pivot[last], -1, field)

    def cleared(vector: Vector) -> Vector:
        factor, result = vector[last] * inverse, vector.copy()
        for i, value in pivot.items():
            if residue := (result.pop(i, 0) - factor * value) % field:
                result[i] = residue
        return result

    return [cleared(vector) if last in vector else vector for vector in vectors]


def in_greedy_basis(
    simplices: Sequence[Simplex], faces: Sequence[Simplex], field: int
) -> tuple[list[Vector], list[int]]:
    """Express each boundary in the basis of those that are independent of all before them.

    Return the vectors, and the positions of the simplices that form the basis.
    """
    coordinate = {face: i for i, face in enumerate(faces, len(faces))}  # the basis takes the first
    vectors = [
        {coordinate[face]: (-1) ** i % field for i, face in enumerate(facets(simplex))}
        for simplex in simplices
    ]
    basis: list[int] = []
    for position in range(len(vectors)):
        vector = vectors[position]
        if last_coordinate(vector) >= len(faces):
            # The new coordinate takes the place of the one that is cleared.
            vectors[position:] = eliminate(vectors[position:], vector | {len(basis): 1}, field)
            basis.append(position)
    return vectors, basis
