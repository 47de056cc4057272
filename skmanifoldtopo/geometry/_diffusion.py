"""The regularised Laplacian kernel of a neighbour graph, applied without ever being formed."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from .._utils import Array, MatrixLike, row_blocks
from ..graph import (
    EUCLIDEAN,
    LaplacianSolver,
    NeighborIndex,
    PrincipalAxes,
    estimate_dimension,
    extension_weights,
    laplacian,
    local_scales,
    shared_neighbor_graph,
)


class NeighborGraph:
    """Weighted neighbours among two or more distinct rows, and the placing of new rows on them."""

    def __init__(
        self,
        points: MatrixLike,
        n_neighbors: int,
        n_axes: int | None = 48,
        metric: Any = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.n_vertices, self.n_jobs = points.shape[0], n_jobs
        self.n_neighbors = min(n_neighbors, self.n_vertices - 1)
        self._axes = None
        if metric in EUCLIDEAN and n_axes is not None and n_axes < min(points.shape):
            self._axes = PrincipalAxes(points, n_axes)
            points = self._axes.project(points)
        self._index = NeighborIndex(points, metric)
        n_compared = min(2 * n_neighbors, self.n_vertices - 1)
        distances, indices = self._index.kneighbors(n_compared, n_jobs=n_jobs)
        self.dimension = estimate_dimension(distances)
        self.scales = local_scales(distances[:, : self.n_neighbors])
        self.weights = shared_neighbor_graph(distances, indices, self.n_neighbors)
        self.degrees = self.weights.sum(axis=1)
        self.components = connected_components(self.weights, connection="strong")[1]

    def place(self, queries: MatrixLike) -> sparse.csr_array:
        """Return the weights with which each query averages the vertices."""
        if self._axes is not None:
            queries = self._axes.project(queries)
        neighbors = self._index.kneighbors(self.n_neighbors, queries, n_jobs=self.n_jobs)
        return extension_weights(*neighbors, self.scales)

    def select(self, vertices: Array) -> sparse.csr_array:
        """Return the weights that pick the given vertices."""
        picks = (np.ones(len(vertices)), vertices, np.arange(len(vertices) + 1))
        return sparse.csr_array(picks, (len(vertices), self.n_vertices))

    def roughness(self, functions: Array) -> Array:
        """Return ``functions.T @ L @ functions`` for the Laplacian L."""
        matrix = laplacian(self.weights)
        blocks = row_blocks(self.n_vertices, 8 * functions.shape[1], max_rows=2**14)
        total = np.zeros((functions.shape[1],) * 2)
        for rows in blocks:
            total += functions[rows].T @ (matrix[rows] @ functions)
        return total

    def reach(self, sources: Array | None) -> float:
        """Return the most hops from a vertex to the sources, or to its component's remotest."""
        if sources is None:
            by_scale = np.argsort(-self.scales, kind="stable")
            sources = by_scale[np.unique(self.components[by_scale], return_index=True)[1]]
        hops = dijkstra(self.weights, indices=np.unique(sources), unweighted=True, min_only=True)
        return float(hops[np.isfinite(hops)].max())


class Diffusion:
    """The kernel ``G D G``, where G inverts ``L + shift * D`` on functions of weighted mean zero.

    Its arguments are sparse matrices whose rows hold weights on the vertices.
    """

    def __init__(self, graph: NeighborGraph, shift: float) -> None:
        self.graph, self.shift = graph, shift
        self._solver = LaplacianSolver(
            laplacian(graph.weights) + sparse.diags_array(shift * graph.degrees, format="csr")
        )

    def _solve_once(self, sources: Array) -> Array:
        """Return G times ``sources``, which is overwritten."""
        degrees, totals = self.graph.degrees, sources.sum(axis=0)
        # The constant solves the system for the degrees, so its share can be taken off afterwards.
        self._solver.solve(sources, out=sources, n_jobs=self.graph.n_jobs)
        sources -= totals / (self.shift * degrees.sum())
        return sources

    def apply(self, sources: Array) -> Array:
        """Return the kernel times ``sources``, which is overwritten."""
        halfway = self._solve_once(sources)
        halfway *= self.graph.degrees[:, None]
        return self._solve_once(halfway)

    def between(self, left: sparse.csr_array, right: sparse.csr_array) -> Array:
        """Return the kernel between two sets, solving for the smaller one."""
        if left.shape[0] < right.shape[0]:
            return np.ascontiguousarray(self.between(right, left).T)
        table = np.empty((left.shape[0], right.shape[0]))
        for block in row_blocks(right.shape[0], 24 * max(left.shape)):
            table[:, block] = left @ self.apply(right[block].T.toarray(order="C"))
        return table

    def modes(self, seeds: Array) -> tuple[Array, Array]:
        """Return the Laplacian's low eigenvalues and their functions, roughly.

        They are the best within the span of the kernel's columns at ``seeds``, and exact if every
        vertex is a seed. The functions are orthonormal under the degrees.
        """
        basis = self.apply(self.graph.select(seeds).T.toarray(order="C"))
        roots = np.sqrt(self.graph.degrees)[:, None]
        basis *= roots
        basis /= np.sqrt(np.einsum("ij,ij->j", basis, basis))
        sizes, rotation = np.linalg.eigh(basis.T @ basis)
        kept = sizes > 1e-13 * sizes[-1]
        whiten = rotation[:, kept] / np.sqrt(sizes[kept])
        basis /= roots
        basis = basis @ whiten
        values, rotation = np.linalg.eigh(self.graph.roughness(basis))
        return np.maximum(values, 0), basis @ rotation

    def gram(self, rows: sparse.csr_array) -> Array:
        """Return the kernel within one set, from one solve a member instead of two."""
        features = self._solve_once(rows.T.toarray(order="C"))
        features *= np.sqrt(self.graph.degrees)[:, None]
        return features.T @ features
