"""Abstract simplicial complexes, held as one sorted array for each dimension."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    StoredResult,
    check_field,
    check_int,
    check_memory,
    check_real,
    import_gudhi,
    kernel_array,
    pickled_from,
)
from ._rank import boundary_matrix, boundary_ranks
from ._rows import find_facets, sorted_unique

BYTES_PER_VERTEX = 32  # of each simplex: the array, its facet table and copies made in sorting


@pickled_from("skmanifoldtopo.complexes")
class SimplicialComplex(StoredResult):
    """A finite set of simplices that holds every face of each of them.

    A complex is immutable and hashable. ``len``, ``in`` and iteration see each simplex as a sorted
    tuple of vertices, lowest dimension first.

    Parameters
    ----------
    simplices : iterable of iterables of int
        Simplices, each given by its vertices in any order. Their faces are added, so the maximal
        ones suffice. Vertices are any integers, and need not be consecutive.

    Examples
    --------
    >>> from skmanifoldtopo.complexes import SimplicialComplex
    >>> house = SimplicialComplex([(0, 1, 2), (1, 3), (3, 4), (2, 4)])
    >>> house.f_vector, house.betti_numbers(), house.euler_characteristic
    ((5, 6, 1), (1, 1, 0), 0)
    >>> (2, 1) in house
    True
    """

    def __init__(self, simplices: Iterable[Iterable[int]]) -> None:
        self._arrays = _close_under_faces(_group_by_size(simplices))

    @classmethod
    def from_arrays(cls, arrays: Sequence[MatrixLike], *, check: bool = True) -> Self:
        """Build a complex from all its simplices, without the cost of generating faces.

        Parameters
        ----------
        arrays : sequence of array-like of int
            Item ``k`` has shape ``(n_k, k + 1)`` and lists every k-simplex, in any order.
        check : bool, default=True
            Sort each simplex, drop repeats and verify that no face is missing. With False the rows
            must be distinct, increasing and closed under faces, and the arrays may be kept
            without a copy.

        Returns
        -------
        SimplicialComplex
        """
        arrays = list(arrays)
        while arrays and not len(arrays[-1]):
            arrays.pop()
        if check:
            arrays = [_check_simplices(rows, size) for size, rows in enumerate(arrays, 1)]
        built = cls._from_sorted([sorted_unique(kernel_array(rows, np.int64)) for rows in arrays])
        if check:
            built._facet_tables = find_facets(built._arrays)
        return built

    @classmethod
    def _from_sorted(cls, arrays: list[Array]) -> Self:
        built = cls.__new__(cls)
        built._arrays = arrays
        return built

    @classmethod
    def from_simplex_tree(cls, tree: Any, *, max_scale: float = math.inf) -> Self:
        """Build a complex from a ``gudhi.SimplexTree``.

        Parameters
        ----------
        tree : gudhi.SimplexTree
            The simplices.
        max_scale : float, default=inf
            Leave out simplices whose filtration value, in the tree's own units, is larger.

        Returns
        -------
        SimplicialComplex
        """
        max_scale = check_real(max_scale, "max_scale", allow_inf=True)
        return cls(simplex for simplex, value in tree.get_simplices() if not value > max_scale)

    def to_simplex_tree(self) -> Any:
        """Return the complex as a ``gudhi.SimplexTree`` in which every filtration value is 0."""
        vertices = self.simplices(0)
        if len(vertices) and not 0 <= vertices.min() <= vertices.max() < 2**31:
            raise ValueError(
                f"gudhi needs vertices from 0 to 2**31 - 1; got {vertices.min()} to "
                f"{vertices.max()}. Renumber the vertices first."
            )
        tree = import_gudhi("Export to a simplex tree").SimplexTree()
        for rows in self._arrays:
            tree.insert_batch(rows.T.astype(np.int32), np.zeros(len(rows)))
        return tree

    @property
    def dimension(self) -> int:
        """The largest dimension of a simplex; -1 for the empty complex."""
        return len(self._arrays) - 1

    @property
    def f_vector(self) -> tuple[int, ...]:
        """The number of simplices in each dimension."""
        return tuple(len(rows) for rows in self._arrays)

    @property
    def euler_characteristic(self) -> int:
        """The alternating sum of the f-vector, which is also that of the Betti numbers."""
        return sum(self.f_vector[::2]) - sum(self.f_vector[1::2])

    def simplices(self, k: int) -> Array:
        """Return the simplices of one dimension.

        Parameters
        ----------
        k : int
            The dimension.

        Returns
        -------
        ndarray of shape (n_k, k + 1)
            Read-only increasing rows, in lexicographic order.
        """
        k = check_int(k, "k", at_least=0)
        rows = self._arrays[k].view() if k <= self.dimension else np.empty((0, k + 1), np.int64)
        rows.flags.writeable = False
        return rows

    def maximal_simplices(self) -> list[tuple[int, ...]]:
        """Return the simplices that are faces of no other, lowest dimension first."""
        covered = [facets.ravel() for facets in self._facet_tables] + [np.empty(0, np.int64)]
        return [
            tuple(simplex)
            for rows, faces in zip(self._arrays, covered, strict=False)
            for simplex in np.delete(rows, faces, axis=0).tolist()
        ]

    def boundary(self, k: int) -> sparse.csc_array:
        """Return the boundary matrix in one degree.

        Parameters
        ----------
        k : int
            The dimension of the simplices whose boundaries are the columns.

        Returns
        -------
        scipy.sparse.csc_array of shape (n_(k-1), n_k)
            The face without a simplex's i-th vertex has the integer entry ``(-1) ** i``. Rows and
            columns follow :meth:`simplices`. For ``k=0`` there are no rows.
        """
        n_columns = len(self.simplices(k))
        shape = (len(self.simplices(k - 1)) if k else 0, n_columns)
        if 0 in shape:
            return sparse.csc_array(shape, dtype=np.int64)
        return boundary_matrix(self._facet_tables[k - 1], shape[0])

    def betti_numbers(self, field: int = 2, *, max_dim: int | None = None) -> tuple[int, ...]:
        """Return the Betti numbers, by exact elimination.

        Parameters
        ----------
        field : int, default=2
            A prime: coefficients are integers modulo it.
        max_dim : int, optional
            The last degree to report; by default the dimension of the complex.

        Returns
        -------
        tuple of int
            The numbers of components, loops, voids and so on.
        """
        field = check_field(field)
        last = self.dimension if max_dim is None else check_int(max_dim, "max_dim", at_least=0)
        n_vertices = len(self.simplices(0))
        ranks = [0, *boundary_ranks(n_vertices, self._facet_tables[: last + 1], field), 0]
        counts = self.f_vector[: last + 1]
        betti = tuple(count - ranks[k] - ranks[k + 1] for k, count in enumerate(counts))
        return betti + (0,) * (last + 1 - len(betti))

    @cached_property
    def _facet_tables(self) -> list[Array]:
        return find_facets(self._arrays)

    def __len__(self) -> int:
        return sum(self.f_vector)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return (tuple(simplex) for rows in self._arrays for simplex in rows.tolist())

    def __contains__(self, simplex: Iterable[int]) -> bool:
        vertices = sorted(simplex)
        if not 0 < len(vertices) <= len(self._arrays):
            return False
        rows = self._arrays[len(vertices) - 1]
        position = bisect_left(rows, vertices, key=np.ndarray.tolist)
        return position < len(rows) and rows[position].tolist() == vertices

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SimplicialComplex):
            return NotImplemented
        return self.f_vector == other.f_vector and all(
            map(np.array_equal, self._arrays, other._arrays)
        )

    def __hash__(self) -> int:
        return hash(tuple(rows.tobytes() for rows in self._arrays))

    def __repr__(self) -> str:
        return f"<SimplicialComplex with f-vector {self.f_vector}>"


def _group_by_size(simplices: Iterable[Iterable[int]]) -> dict[int, Array]:
    if hasattr(simplices, "__array__") and np.ndim(simplices) == 2:  # type: ignore[arg-type]
        table = np.asarray(simplices)
        return {table.shape[1]: _check_simplices(table, table.shape[1])} if table.size else {}
    groups = defaultdict(list)
    try:
        for simplex in map(tuple, simplices):
            groups[len(simplex)].append(simplex)
    except TypeError as error:
        raise ValueError(
            f"simplices must be a collection of simplices, such as [(0, 1), (2,)]: {error}."
        ) from error
    return {size: _check_simplices(rows, size) for size, rows in groups.items() if size}


def _check_simplices(simplices: MatrixLike, size: int) -> Array:
    """Return a copy as int64, with the vertices of each simplex in increasing order."""
    rows = np.asarray(simplices)
    if rows.ndim != 2 or rows.shape[1] != size:
        raise ValueError(
            f"The {size - 1}-simplices must have shape (n, {size}); got shape {rows.shape}."
        )
    if rows.dtype.kind != "i":
        for vertex in rows.ravel().tolist():
            is_whole = isinstance(vertex, int) or (isinstance(vertex, float) and vertex % 1 == 0)
            if not is_whole or abs(vertex) >= (2**53 if isinstance(vertex, float) else 2**63):
                raise ValueError(
                    f"Vertices must be 64-bit integers; got {vertex!r}. Number them first."
                )
    rows = rows.astype(np.int64, order="C")
    rows.sort()
    if len(repeating := np.nonzero(rows[:, 1:] == rows[:, :-1])[0]):
        raise ValueError(
            f"The simplex {tuple(rows[repeating[0]].tolist())} repeats a vertex. List each once."
        )
    return rows


def _close_under_faces(given: dict[int, Array]) -> list[Array]:
    if not given:
        return []
    largest = max(given)
    what = f"The faces of simplices with up to {largest} vertices"
    remedy = "Pass only the faces up to the dimension that you need"
    check_memory(BYTES_PER_VERTEX * largest * 2.0 ** min(largest - 1, 500), what, remedy)
    arrays = [sorted_unique(given[largest])]
    for size in range(largest - 1, 0, -1):
        check_memory(BYTES_PER_VERTEX * size * arrays[-1].size, what, remedy)
        faces = [np.delete(arrays[-1], column, axis=1) for column in range(size + 1)]
        arrays.append(sorted_unique(np.concatenate([*faces, given.get(size, faces[0][:0])])))
    return arrays[::-1]
