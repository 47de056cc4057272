"""The regularised Laplacian kernel of a neighbour graph, applied without ever being formed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse.csgraph import connected_components

from .._linalg import LaplacianSolver, PrincipalAxes, count_hops
from .._utils import Array, MatrixLike, row_blocks, some_rows, to_dense
from ..neighbors import EUCLIDEAN, NeighborIndex, csr_from_neighbors
from ._laplacian import extension_shares, laplacian, local_scales, shared_neighbor_graph

_MOST_VERTICES_FOR_FLOAT64 = 2**18
_CACHED_ENTRIES = 2**17  # of a table of solutions that stays in the processor's cache
_TOLERANCE = 1e-4  # of iterative solves
_ROUGH_TOLERANCE = 1e-2  # halves their time, and changes up to 1% of a classifier's answers
_MOST_TEXTS = 50_000  # a search among sparse rows is quadratic
_SHARED_OFF_AXES = 0.12  # of the variance; texts have over 0.2, and cells under 0.06


class Placement(NamedTuple):
    """Rows that are weighted sums of vertices; both arrays have a row for each."""

    vertices: Array
    weights: Array

    @classmethod
    def at(cls, vertices: Array) -> "Placement":
        """Return the rows that are the given vertices."""
        return cls(vertices[:, None], np.ones((len(vertices), 1)))

    def read(self, values: Array) -> Array:
        """Return each row's sum of a table that has a row for each vertex."""
        return csr_from_neighbors(self.weights, self.vertices, len(values)) @ values

    def sources(self, rows: slice, n_vertices: int, dtype: type = float) -> Array:
        """Return a column of weights on the vertices for each of some rows."""
        vertices = self.vertices[rows]
        table: Array = np.zeros((n_vertices, len(vertices)), dtype)
        table[vertices, np.arange(len(vertices))[:, None]] = self.weights[rows]
        return table


def _has_rare_words(points: MatrixLike, axes: PrincipalAxes) -> bool:
    """Tell whether the rows are mostly zeros, and much that neighbours share is off the axes.

    Short texts are so. In counts of genes, which look alike, what is off the axes is noise.
    """
    n_rows, n_columns = points.shape
    if n_rows > _MOST_TEXTS or (some_rows(points) != 0).mean() > 0.1:
        return False
    probes = some_rows(np.argsort(axes.project(points)[:, 0]), min(64, 2**22 // n_columns + 1))
    nearest = NeighborIndex(points).kneighbors(2, points[probes])[1][:, 1]
    left, right = ((to_dense(points[rows]) - axes.mean) / axes.unit for rows in (probes, nearest))
    shared = np.vdot(left, right) - np.vdot(left @ axes.axes, right @ axes.axes)
    return shared > _SHARED_OFF_AXES * np.vdot(left, left)


class AffinityGraph:
    """Weighted neighbours among two or more distinct rows, and the placing of new rows on them."""

    def __init__(
        self,
        points: MatrixLike,
        n_neighbors: int,
        n_axes: int | None = 48,
        metric: Any = "euclidean",
        n_jobs: int | None = None,
        search: str = "auto",
    ) -> None:
        self.n_vertices, self.n_jobs = points.shape[0], n_jobs
        self.n_neighbors = min(n_neighbors, self.n_vertices - 1)
        self.axes = None
        if metric in EUCLIDEAN and n_axes is not None and n_axes < min(points.shape):
            axes = PrincipalAxes(points, n_axes)
            if not _has_rare_words(points, axes):
                self.axes, points = axes, axes.project(points)
        self._index = NeighborIndex(points, metric, search=search)
        n_compared = min(2 * n_neighbors, self.n_vertices - 1)
        distances, indices = self._index.kneighbors(n_compared, n_jobs=n_jobs)
        self.recall = self._index.recall
        self.scales = local_scales(distances[:, : self.n_neighbors])
        self.weights = shared_neighbor_graph(distances, indices, self.n_neighbors)
        self.degrees = np.add.reduceat(self.weights.data, self.weights.indptr[:-1])
        self._diffusion: Diffusion | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_diffusion": None}

    def diffusion(self, shift: float) -> "Diffusion":
        """Return the kernel. The last one is kept, with all that it has solved for."""
        if self._diffusion is None or self._diffusion.shift != shift:
            self._diffusion = Diffusion(self.weights, self.degrees, shift, self.n_jobs)
        return self._diffusion

    def place(self, queries: MatrixLike) -> Placement:
        """Return the weights with which each query averages the vertices."""
        if self.axes is not None:
            queries = self.axes.project(queries)
        distances, indices = self._index.kneighbors(self.n_neighbors, queries, n_jobs=self.n_jobs)
        shares = extension_shares(distances, indices, self.scales)
        return Placement(indices, shares)

    def roughness(self, functions: Array) -> Array:
        """Return ``functions.T @ L @ functions`` for the Laplacian L."""
        matrix = laplacian(self.weights)
        blocks = row_blocks(self.n_vertices, 8 * functions.shape[1], max_rows=2**14)
        total = np.zeros((functions.shape[1],) * 2)
        for rows in blocks:
            total += functions[rows].T @ (matrix[rows] @ functions)
        return total

    def hops(self, sources: Array | None) -> Array:
        """Return each vertex's hops to the sources, or to its component's remotest; -1 if none."""
        if sources is None:
            components = connected_components(self.weights, connection="strong")[1]
            by_scale = np.argsort(-self.scales, kind="stable")
            sources = by_scale[np.unique(components[by_scale], return_index=True)[1]]
        return count_hops(self.weights, sources)


class Diffusion:
    """The kernel ``G D G``, where G inverts ``L + shift * D`` on functions of weighted mean 0."""

    def __init__(
        self, weights: MatrixLike, degrees: Array, shift: float, n_jobs: int | None
    ) -> None:
        self.degrees, self.shift, self.n_jobs = degrees, shift, n_jobs
        self._solver = LaplacianSolver(laplacian(weights, plus=shift * degrees), tol=_TOLERANCE)
        # Vertices, and a column for each, whose inner products are the kernel among them.
        self._roots: list[tuple[Array, Array]] = []

    def _solve_once(self, sources: Array, scales: Array, tol: float = _TOLERANCE) -> Array:
        """Return G times ``sources``, which is overwritten, with its rows scaled."""
        totals = np.einsum("ij->j", sources)
        solutions = self._solver.solve(sources, n_jobs=self.n_jobs, tol=tol)
        # The constant solves the system for the degrees, so its share can be taken off afterwards.
        solutions -= totals / (self.shift * self.degrees.sum())
        solutions *= scales[:, None]
        return solutions

    def apply(self, sources: Array) -> Array:
        """Return the kernel times ``sources``, which is overwritten."""
        degrees = self.degrees
        return self._solve_once(self._solve_once(sources, degrees), np.ones(len(degrees)))

    def between(self, left: Placement, right: Placement) -> Array:
        """Return the kernel between two sets, solving for the smaller one."""
        is_flipped = len(left.vertices) < len(right.vertices)
        table = np.empty((len(left.vertices), len(right.vertices)))
        solved, read, columns = (left, right, table.T) if is_flipped else (right, left, table)
        size = len(self.degrees)
        width = 8 * max(_CACHED_ENTRIES // size // 8, 2 * effective_n_jobs(self.n_jobs))
        for block in row_blocks(columns.shape[1], 24 * max(size, len(columns)), max_rows=width):
            columns[:, block] = read.read(self.apply(solved.sources(block, size)))
        return table

    def _find_roots(self, vertices: Array) -> Array:
        """Keep the roots of just these vertices, solving for the new ones; return their order."""
        kept = []
        for solved, roots in self._roots:
            if (is_wanted := np.isin(solved, vertices)).any():
                kept.append((solved[is_wanted], roots if is_wanted.all() else roots[:, is_wanted]))
        known = np.concatenate([vertices[:0], *(solved for solved, _ in kept)])
        if len(new := np.setdiff1d(vertices, known)):
            # On a large graph the roots are most of the memory, and too rough to need float64.
            dtype = np.float32 if len(self.degrees) > _MOST_VERTICES_FOR_FLOAT64 else float
            sources = Placement.at(new).sources(slice(None), len(self.degrees), dtype)
            kept.append((new, self._solve_once(sources, np.sqrt(self.degrees), _ROUGH_TOLERANCE)))
        self._roots = kept
        return np.append(known, new).argsort()[vertices.argsort().argsort()]

    def _root_rows(self) -> Iterator[Array]:
        """Yield a few rows of all roots at a time; joining them whole costs as much as solving."""
        for rows in row_blocks(len(self.degrees), 0, max_rows=1024):
            yield np.hstack([roots[rows] for _, roots in self._roots], dtype=float)

    def gram(self, vertices: Array) -> Array:
        """Return the kernel among distinct vertices; it is rough, but positive semidefinite."""
        columns = self._find_roots(vertices)
        return np.asarray(sum(part.T @ part for part in self._root_rows()))[columns][:, columns]

    def expand(self, vertices: Array, coefficients: Array) -> Array:
        """Return the kernel from every vertex to some distinct ones, times their coefficients."""
        coefficients = coefficients[self._find_roots(vertices).argsort()]
        sources = np.concatenate([part @ coefficients for part in self._root_rows()])
        sources *= np.sqrt(self.degrees)[:, None]
        return self._solve_once(sources, np.ones(len(sources)), _ROUGH_TOLERANCE)
