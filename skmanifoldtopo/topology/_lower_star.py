"""The entry of the table of filtrations for values on the vertices of a graph, mesh or complex."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._utils import Array, MatrixLike, check_memory, check_points
from ..complexes import SimplicialComplex
from ._diagrams._result import Diagrams, sort_by_degree
from ._gudhi import gudhi_lower_star
from ._options import Options


class ValuedComplex(NamedTuple):
    """A value for each vertex, and arrays of simplices that stand for their faces too."""

    values: Array
    simplices: list[Array]


def check_adjacency(X: MatrixLike) -> sparse.coo_array:
    """Return the entries of a square adjacency matrix that are not zero."""
    X = check_points(X, keep_sparse=True, ensure_min_samples=0, ensure_min_features=0)
    if X.shape[0] != X.shape[1]:
        raise ValueError(
            f"An adjacency matrix must be square; got shape {X.shape}. From a list of edges, make "
            "one with scipy.sparse.coo_array((weights, edges.T), shape=(n, n))."
        )
    graph = sparse.coo_array(X)
    graph.eliminate_zeros()
    return graph


def check_lower_star_input(X: Any, options: Options) -> ValuedComplex:
    """Return the simplices of a complex, an adjacency matrix or a mesh, with their values."""
    if options.values is None or np.ndim(options.values) != 1:
        raise ValueError('filtration="lower_star" needs values=, with one number for each vertex.')
    values = check_array(options.values, dtype=np.float64, ensure_2d=False, input_name="values")
    if isinstance(X, SimplicialComplex):
        vertices = X.simplices(0)[:, 0]
        if len(values) != len(vertices):
            values = values[_check_vertices(vertices, len(values))]
        top = min(X.dimension, options.max_dim + 1)
        return ValuedComplex(
            values, [np.searchsorted(vertices, X.simplices(k)) for k in range(1, top + 1)]
        )
    X = check_points(X, keep_sparse=True, ensure_min_samples=0)
    is_square = X.shape[0] == X.shape[1]
    # A mesh of three triangles is square too, but no simplex repeats a vertex.
    if sparse.issparse(X) or (is_square and (len(X) > 4 or not _are_simplices(X))):
        graph = check_adjacency(X)
        if graph.shape[0] != len(values):
            raise ValueError(f"The graph has {graph.shape[0]} vertices, but {len(values)} values.")
        return ValuedComplex(values, [np.column_stack(graph.coords)])
    n_faces = len(X) * 2.0 ** min(X.shape[1], len(values), 99)
    what = f"A complex of {len(X):,} simplices with {X.shape[1]} vertices each"
    check_memory(16 * n_faces, what, "If X is a graph, pass its square adjacency matrix")
    return ValuedComplex(values, [_check_vertices(X, len(values))])


def _are_simplices(rows: Array) -> bool:
    return bool(np.diff(np.sort(rows)).all() and not (rows % 1).any() and (rows != rows.T).any())


def _check_vertices(vertices: Array, n_values: int) -> Array:
    is_wrong = (vertices % 1 != 0) | (vertices < 0) | (vertices >= n_values)
    if is_wrong.any():
        raise ValueError(
            f"With {n_values} values, vertices are numbered from 0 to {n_values - 1}; got "
            f"{vertices[is_wrong][0]:g}. X must be a SimplicialComplex, a square adjacency matrix, "
            "or an array with the vertices of one edge or triangle in each row."
        )
    return vertices.astype(np.int64)


def lower_star_diagrams(sample: ValuedComplex, options: Options) -> Diagrams:
    """Return the diagrams of the sublevel sets, in which a simplex arrives with its last vertex."""
    if options.extended and options.max_scale < np.inf:
        raise ValueError("extended=True sweeps all the values and back. Leave max_scale at inf.")
    values = -sample.values if options.superlevel else sample.values
    # gudhi rescales what it extends, so it gets ranks, from which the values come back exactly.
    levels, ranks = np.unique(values, return_inverse=True)
    rows = gudhi_lower_star(ranks, sample.simplices, options.field, options.extended)
    levels = np.append(np.where(levels > options.max_scale, np.inf, levels), np.inf)
    rows[:, :2] = levels[np.rint(np.minimum(rows[:, :2], len(levels) - 1)).astype(np.int64)]
    bars, kinds = sort_by_degree(rows, options.max_dim + 1)
    return options.diagrams(bars)._with(kinds=kinds)
