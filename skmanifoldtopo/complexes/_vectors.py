"""Small exact linear algebra on the boundaries of simplices, for searches that backtrack.

A vector over GF(2) is an int with a bit for each coordinate. Over another field it is a dict from
coordinates to nonzero residues. Either is false exactly when it is zero.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

Simplex: TypeAlias = tuple[int, ...]
Vector: TypeAlias = Any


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


def boundaries(
    simplices: Sequence[Simplex], faces: Sequence[Simplex], field: int, first_coordinate: int = 0
) -> list[Vector]:
    """Return the boundary of each simplex, up to sign, with a coordinate for each face."""
    coordinate = {face: i for i, face in enumerate(faces, first_coordinate)}
    if field == 2:
        return [sum(1 << coordinate[face] for face in facets(simplex)) for simplex in simplices]
    return [
        {coordinate[face]: (-1) ** i % field for i, face in enumerate(facets(simplex))}
        for simplex in simplices
    ]


def last_coordinate(vector: Vector) -> int:
    """Return the largest nonzero coordinate, or -1."""
    return vector.bit_length() - 1 if isinstance(vector, int) else max(vector, default=-1)


def eliminate(vectors: list[Vector], pivot: Vector, field: int) -> list[Vector]:
    """Clear the last coordinate of ``pivot`` from each vector by subtracting a multiple of it."""
    last = last_coordinate(pivot)
    if field == 2:
        bit = 1 << last
        return [vector ^ pivot if vector & bit else vector for vector in vectors]
    inverse = pow(pivot[last], -1, field)

    def cleared(vector: dict[int, int]) -> dict[int, int]:
        factor = vector[last] * inverse
        changed = {i: (vector.get(i, 0) - factor * value) % field for i, value in pivot.items()}
        return {i: value for i, value in (vector | changed).items() if value}

    return [cleared(vector) if last in vector else vector for vector in vectors]


def in_greedy_basis(
    simplices: Sequence[Simplex], faces: Sequence[Simplex], field: int
) -> tuple[list[Vector], list[int]]:
    """Express each boundary in the basis of those that are independent of all before them.

    Return the vectors, and the positions of the simplices that form the basis.
    """
    vectors = boundaries(simplices, faces, field, first_coordinate=len(faces))
    basis: list[int] = []
    for position in range(len(vectors)):
        vector = vectors[position]
        if last_coordinate(vector) >= len(faces):
            # The new coordinate takes the place of the one that is cleared.
            tagged = vector | (1 << len(basis) if field == 2 else {len(basis): 1})
            vectors[position:] = eliminate(vectors[position:], tagged, field)
            basis.append(position)
    return vectors, basis
