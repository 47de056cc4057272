"""A weighted graph on distinct rows, and the edges by which new rows enter it."""

from types import SimpleNamespace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._utils import COINCIDENT, Array, MatrixLike, is_auto, to_dense
from ..graph import (
    bridge_components,
    extend_paths,
    farthest_vertices,
    shortest_paths,
    truncated_paths,
)
from ..neighbors import (
    NeighborIndex,
    PathMetric,
    csr_from_neighbors,
    csr_from_sorted_rows,
    estimate_dimension,
    keep_nearest,
    outermost_row,
    row_of_each_entry,
    symmetric_graph,
)
from ._density import log_mean_density_power

_LOG_WIDEST_FACTOR = np.log(1e12)  # beyond it, squares of distances leave the range of float32


class GraphSpace(PathMetric):
    """Shortest paths between the rows of ``index``, which occur ``counts`` times each.

    The code of a fitted row is its vertex. That of a new row lists the vertices that it is joined
    to and then the lengths of those edges, padded with ``inf``.
    ``rule`` holds the parameters of :class:`GeodesicMetric` as they were when it was fitted.
    """

    def __init__(
        self, index: NeighborIndex, counts: Array, rule: SimpleNamespace, n_jobs: int | None
    ) -> None:
        self.index, self.rule, self.shares = index, rule, counts / counts.sum()
        self.points = np.arange(index.n_rows, dtype=float)[:, None]
        self.n_neighbors = min(rule.n_neighbors, index.n_rows - 1)
        near = self._nearest(None, n_jobs)
        self.scales = _row_means(near)
        self.spacing = float(np.median(self.scales))
        reaches = np.append(0, near.data)[near.indptr[1:]]  # a row ends at its farthest neighbour
        self.radius = None if is_auto(rule.radius) else float(rule.radius)
        self.bandwidth = None if is_auto(rule.bandwidth) else float(rule.bandwidth)
        if rule.method == "radius":
            self.radius = self.radius or float(np.quantile(reaches, 0.9)) / 2
            near = index.radius_neighbors(2 * self.radius, n_jobs=n_jobs)
        elif rule.method == "density" and self.bandwidth is None:
            # A Gaussian in d dimensions has its mass at sqrt(d) bandwidths from the centre.
            dimension = estimate_dimension(near.data.reshape(index.n_rows, self.n_neighbors))
            dimension = np.clip(dimension, 1, index.X.shape[1])
            self.bandwidth = float(np.median(reaches) / np.sqrt(dimension)) or 1.0
        self.graph = symmetric_graph(row_of_each_entry(near), near.indices, near.data, index.n_rows)
        self._join_components(n_jobs)
        self.log_typical_factor = 0.0
        self.reweighs = rule.method == "density" or rule.local_scaling or rule.edge_power != 1
        if self.reweighs:
            edges = self.graph.tocoo()
            once = edges.row < edges.col
            rows, columns = edges.row[once], edges.col[once]
            weights = self._weigh(None, self.scales, rows, columns, edges.data[once], n_jobs)
            self.graph = symmetric_graph(rows, columns, weights, index.n_rows)

    def _nearest(self, queries: MatrixLike, n_jobs: int | None) -> sparse.csr_array:
        n_neighbors = self.n_neighbors if queries is None else max(self.n_neighbors, 1)
        given = self.index.X if queries is None else queries
        if self.index.metric == "precomputed" and sparse.issparse(given):
            return keep_nearest(given, n_neighbors)
        found = self.index.kneighbors(n_neighbors, queries, n_jobs=n_jobs)
        return csr_from_neighbors(*found, self.index.n_rows)

    def _join_components(self, n_jobs: int | None) -> None:
        if self.rule.disconnected != "connect":
            self.n_components = connected_components(self.graph, connection="strong")[0]
            if self.n_components > 1 and self.rule.disconnected == "raise":
                raise ValueError(
                    f'The graph has {self.n_components} components, and disconnected="raise". '
                    'Raise n_neighbors or radius, or pass disconnected="connect".'
                )
            return
        *links, self.n_components = bridge_components(self.graph, self.index, n_jobs=n_jobs)
        if self.n_components > 1:
            edges = self.graph.tocoo()
            joined = zip((edges.row, edges.col, edges.data), links, strict=True)
            rows, columns, lengths = map(np.concatenate, joined)
            self.graph = symmetric_graph(rows, columns, lengths, self.index.n_rows)

    def _weigh(
        self,
        queries: MatrixLike,
        scales: Array,
        rows: Array,
        columns: Array,
        lengths: Array,
        n_jobs: int | None,
    ) -> Array:
        """Weigh edges from ``queries``, or from the vertices if that is None, to the vertices."""
        weights = lengths
        if self.rule.local_scaling:
            local = np.sqrt(scales[rows]) * np.sqrt(self.scales[columns])
            weights = lengths / np.where(local > 0, local, self.spacing or 1.0)
        with np.errstate(over="ignore"):
            weights = weights**self.rule.edge_power
            if self.rule.method == "density" and len(rows):
                weights = weights * self._density_factors(queries, rows, columns, n_jobs)
            overflows = np.isinf(weights.sum())
        # A few near-twins may vanish without harm; more would merge distinct rows.
        vanishes = queries is None and np.sum((weights == 0) & (lengths > 0)) > len(rows) / 10
        if overflows or vanishes:
            raise ValueError(
                f"Edges of length up to {lengths.max():g} raised to edge_power="
                f"{self.rule.edge_power:g} leave the range of float64. Rescale X, lower "
                "edge_power, or pass local_scaling=True."
            )
        return weights

    def _density_factors(
        self, queries: MatrixLike, rows: Array, columns: Array, n_jobs: int | None
    ) -> Array:
        assert self.bandwidth is not None
        points, power = to_dense(self.index.X), self.rule.density_power
        origins = points if queries is None else to_dense(queries)
        mixture = points, self.shares, self.bandwidth
        logs = log_mean_density_power(origins, rows, columns, *mixture, power, n_jobs)
        if queries is None:
            self.log_typical_factor = float(np.median(logs))
        log_kernel_height = -points.shape[1] * np.log(np.sqrt(2 * np.pi) * self.bandwidth)
        log_unit = self.log_typical_factor + power * log_kernel_height
        if abs(log_unit) > _LOG_WIDEST_FACTOR:
            log_unit = 0.0
        return np.exp(log_unit + np.minimum(logs - self.log_typical_factor, _LOG_WIDEST_FACTOR))

    def place(self, X: MatrixLike, n_jobs: int | None) -> Array:
        """Return the codes of new rows."""
        near = self._nearest(X, n_jobs)
        starts = near.indptr[:-1]
        has_edge = starts < near.indptr[1:]
        if not has_edge.all():
            raise ValueError(
                f"Row {has_edge.argmin()} of the sparse precomputed distances lists no fitted row. "
                "Store each row's nearest neighbours."
            )
        gaps, closest = near.data[starts], near.indices[starts]
        is_vertex = gaps <= COINCIDENT * np.minimum(self.scales[closest], self.spacing)
        if is_vertex.all():
            return self.points[closest]
        edges = (
            self._within_radius(X, gaps, closest, n_jobs) if self.rule.method == "radius" else near
        )
        if self.reweighs:
            rows, scales = row_of_each_entry(edges), _row_means(near)
            edges.data = self._weigh(X, scales, rows, edges.indices, edges.data, n_jobs)
        counts = np.diff(edges.indptr)
        is_edge = np.arange(max(counts.max(), 1)) < counts[:, None]
        vertices, lengths = np.zeros(is_edge.shape), np.full(is_edge.shape, np.inf)
        vertices[is_edge], lengths[is_edge] = edges.indices, edges.data
        # A fitted row enters the graph at its vertex alone.
        vertices[is_vertex], lengths[is_vertex] = closest[is_vertex, None], 0
        return np.hstack([vertices, lengths])

    def _decode(self, codes: Array) -> MatrixLike:
        """Return the vertices of fitted rows, or the edges of new ones."""
        if codes.size == len(codes):
            return codes.ravel().astype(np.intp)
        vertices, lengths = np.hsplit(codes, 2)
        is_edge, shape = np.isfinite(lengths), (len(codes), len(self.points))
        return csr_from_sorted_rows(
            is_edge.nonzero()[0], vertices[is_edge], lengths[is_edge], shape
        )

    def _within_radius(
        self, X: MatrixLike, gaps: Array, closest: Array, n_jobs: int | None
    ) -> sparse.csr_array:
        assert self.radius is not None
        near = self.index.radius_neighbors(2 * self.radius, X, n_jobs=n_jobs)
        is_alone = np.diff(near.indptr) == 0
        if self.rule.disconnected == "inf" or not is_alone.any():
            return near
        if self.rule.disconnected == "raise":
            raise ValueError(
                f"Row {is_alone.argmax()} has no fitted row within twice radius={self.radius:g}, "
                'and disconnected="raise". Raise radius, or pass disconnected="connect".'
            )
        alone = np.flatnonzero(is_alone)
        slots = near.indptr[alone]
        rows = np.insert(row_of_each_entry(near), slots, alone)
        columns = np.insert(near.indices, slots, closest[alone])
        return csr_from_sorted_rows(
            rows, columns, np.insert(near.data, slots, gaps[alone]), near.shape
        )

    def table(self, X: Array, Y: Array, n_jobs: int | None) -> Array:
        """Return every distance from ``X`` to ``Y``, searching from the fewer."""
        sources, targets = self._decode(X), self._decode(Y)
        if len(X) <= len(Y):
            return shortest_paths(self.graph, sources, targets=targets, n_jobs=n_jobs)
        if not sparse.issparse(sources):
            return shortest_paths(self.graph, targets, targets=sources, n_jobs=n_jobs).T
        entered, columns = np.unique(sources.indices, return_inverse=True)
        from_targets = shortest_paths(self.graph, targets, targets=entered, n_jobs=n_jobs)
        edges = sparse.csr_array((sources.data, columns, sources.indptr), (len(X), len(entered)))
        return extend_paths(from_targets.T, edges)

    def nearest(
        self, X: Array, Y: Array, count: int | None, limit: float, n_jobs: int | None
    ) -> sparse.csr_array:
        """Return each row's ``count`` nearest of ``Y`` within ``limit``, nearest first."""
        # Among few targets each search would cross much of the graph before it found enough.
        if len(Y) ** 2 < len(X) * (count or 0) and len(Y) * len(X) < 2**26:
            table = self.table(X, Y, n_jobs)
            columns = np.argsort(table, axis=1, kind="stable")[:, :count]
            distances = np.take_along_axis(table, columns, axis=1)
            kept = np.isfinite(distances) & (distances <= limit)
            return csr_from_sorted_rows(
                kept.nonzero()[0], columns[kept], distances[kept], table.shape
            )
        sources, targets = self._decode(X), self._decode(Y)
        return truncated_paths(
            self.graph, sources, targets=targets, limit=limit, n_nearest=count, n_jobs=n_jobs
        )

    def landmarks(self, n_landmarks: int) -> Array:
        """Return vertices that are spread evenly along the graph."""
        start = outermost_row(self.index.X, self.index.metric)
        return farthest_vertices(self.graph, n_landmarks, start=start)[0]

    def remoteness(self, Y: Array) -> Array:
        """Return the distances from the outermost vertex."""
        return self.table(self.landmarks(1), Y, None)[0]


def _row_means(matrix: sparse.csr_array) -> Array:
    sums = np.bincount(row_of_each_entry(matrix), matrix.data, matrix.shape[0])
    return sums / np.maximum(np.diff(matrix.indptr), 1)
