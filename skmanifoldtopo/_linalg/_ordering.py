"""An order of elimination that keeps a sparse Cholesky factor sparse.

The method is approximate minimum degree (Amestoy, Davis and Duff, 1996). Eliminating a vertex
joins all its neighbours, so it is kept as a *clique* that lists them, in place of those edges.
"""

from functools import partial

import numpy as np
from scipy import sparse

from .._utils import Array, in_background, inner_kernel, plain_kernel
from ._hops import count_hops

_FIELDS = (
    "length",  # of its list, which holds a vertex's cliques and then its neighbours
    "n_cliques",
    "weight",  # vertices that it stands for; negative while in the front, 0 once gone
    "degree",  # for a clique, the weight of its vertices; 0 once absorbed
    "outside",  # weight of a clique's vertices outside the front of the pivot `seen_by`
    "seen_by",
    "mark",
    "before",  # its neighbours in the queue of its degree
    "after",
    "key",  # a hash of its list
    "first_with_key",  # for the key that equals this node's number
    "next_twin",  # in a ring of the vertices that it stands for
    "last_twin",
    "parent",  # in the elimination tree
)
_NODE = np.dtype([("start", np.int64), *((name, np.int32) for name in _FIELDS)], align=True)
_LARGE = 20_000  # rows from which a failed attempt would waste a noticeable time
_SCAN_COST = 20  # multiply-adds of the factorisation that last as long as one entry of a list


def minimum_degree(
    matrix: sparse.csr_array, max_work: float, max_entries: float
) -> tuple[Array, Array] | None:
    """Return each row's rank in the order, and by rank the factor's entries below the diagonal.

    The pattern of ``matrix`` must be symmetric. None is returned as soon as the factor is known
    to need more than ``max_work`` multiply-adds or ``max_entries`` entries.
    """
    size = matrix.shape[0]
    if size > _LARGE:  # some cut nearly as wide as the widest breadth-first level becomes a clique
        levels = np.bincount(count_hops(matrix, np.array([0])) + 1)[1:]
        if levels.max() > 5 * np.cbrt(max_work):
            return None
    # Cliques that are not yet absorbed never list more than the edges that they replaced.
    lists = np.empty(3 * matrix.nnz + size, dtype=np.uint32)
    lists[: matrix.nnz] = matrix.indices
    nodes, queues = np.zeros(size, _NODE).view(np.recarray), np.full(size + 1, -1, dtype=np.int32)
    sequence, ranks, counts = np.empty((3, size), dtype=np.uint32)
    bounds = matrix.indptr.astype(np.int64)
    eliminate = partial(
        _eliminate, bounds, lists, nodes, queues, sequence, ranks, max_work, max_entries
    )
    if not (in_background(eliminate) if size > _LARGE else eliminate()):
        return None
    _number_by_subtrees(nodes, sequence, ranks, counts)
    return ranks, counts


@inner_kernel
def _enqueue(nodes: Array, queues: Array, vertex: int) -> None:
    node = nodes[vertex]
    node.before, node.after = -1, queues[node.degree]
    if node.after >= 0:
        nodes[node.after].before = vertex
    queues[node.degree] = vertex


@inner_kernel
def _gather(nodes: Array, lists: Array, queues: Array, start: int, stop: int, free: int) -> int:
    """Move the listed vertices that are not yet there from their queues to the front."""
    for vertex in lists[start:stop]:
        node = nodes[vertex]
        if node.weight > 0:
            node.weight = -node.weight
            lists[free] = vertex
            free += 1
            if node.after >= 0:
                nodes[node.after].before = node.before
            if node.before >= 0:
                nodes[node.before].after = node.after
            else:
                queues[node.degree] = node.after
    return free


@inner_kernel
def _absorb(nodes: Array, clique: int, pivot: int) -> None:
    node = nodes[clique]
    node.degree, node.outside = 0, -1
    nodes[node.last_twin].parent = pivot


@inner_kernel
def _merge(nodes: Array, vertex: int, twin: int) -> None:
    node, other = nodes[vertex], nodes[twin]
    node.next_twin, other.next_twin = other.next_twin, node.next_twin
    node.weight += other.weight
    other.weight = 0


@inner_kernel
def _prune_lists(nodes: Array, lists: Array, pivot: int, front: Array) -> int:
    """Replace by the pivot's clique whatever it covers; return the number of entries read."""
    for vertex in front:
        node = nodes[vertex]
        for clique in lists[node.start : node.start + node.n_cliques]:
            other = nodes[clique]
            whole = other.outside if other.seen_by == pivot else other.degree
            other.outside, other.seen_by = whole + node.weight, pivot
    n_read = 0
    for vertex in front:
        node = nodes[vertex]
        own = lists[node.start : node.start + node.length]
        n_read += len(own)
        kept = degree = key = 0
        for clique in own[: node.n_cliques]:
            outside = nodes[clique].outside
            if outside == 0:
                _absorb(nodes, clique, pivot)
            own[kept] = clique
            kept += outside > 0
            key += clique * (outside > 0)
            degree += max(outside, 0)
        n_cliques = kept
        for neighbor in own[node.n_cliques :]:
            weight = nodes[neighbor].weight
            own[kept] = neighbor
            kept += weight > 0
            key += neighbor * (weight > 0)
            degree += max(weight, 0)
        if degree == 0:  # it has no neighbour but the pivot's, so it goes with the pivot
            _merge(nodes, pivot, vertex)
            continue
        own[kept] = own[n_cliques]  # there is room, as the pivot or one of its cliques has gone
        own[n_cliques] = pivot
        node.n_cliques, node.length = n_cliques + 1, kept + 1
        node.degree, node.key = min(node.degree, degree), np.uint32(key) % np.uint32(len(nodes))
        # Outside the queues, `after` is free to chain the vertices of one key.
        node.after = nodes[node.key].first_with_key
        nodes[node.key].first_with_key = vertex
    return n_read


@inner_kernel
def _merge_twins(nodes: Array, lists: Array, front: Array, mark: int) -> int:
    """Merge vertices whose lists are equal; return the last mark that was used."""
    for member in front:
        holder = nodes[nodes[member].key]
        vertex, holder.first_with_key = holder.first_with_key, -1
        while vertex >= 0:
            node = nodes[vertex]
            twin = node.after
            if twin >= 0 and node.weight:
                mark += 1
                for entry in lists[node.start : node.start + node.length]:
                    nodes[entry].mark = mark
            while twin >= 0 and node.weight:
                other, n_shared = nodes[twin], 0
                if other.weight and other.length == node.length:
                    for entry in lists[other.start : other.start + other.length]:
                        n_shared += nodes[entry].mark == mark
                if n_shared == node.length:
                    _merge(nodes, vertex, twin)
                twin = other.after
            vertex = node.after
    return mark


@inner_kernel
def _pack_cliques(nodes: Array, lists: Array, eliminated: Array, free: int) -> int:
    for vertex in eliminated:
        node = nodes[vertex]
        if node.degree:
            for position in range(node.length):
                lists[free + position] = lists[node.start + position]
            node.start = free
            free += node.length
    return free


@plain_kernel
def _eliminate(
    bounds: Array,
    lists: Array,
    nodes: Array,
    queues: Array,
    sequence: Array,
    counts: Array,
    max_work: float,
    max_entries: float,
) -> bool:
    """Fill ``sequence`` with the vertices, and ``counts`` with their degrees on elimination."""
    size = len(nodes)
    for vertex in range(size):
        node = nodes[vertex]
        node.start, node.weight, node.next_twin = bounds[vertex], 1, vertex
        node.seen_by = node.first_with_key = node.parent = -1
        for neighbor in lists[bounds[vertex] : bounds[vertex + 1]]:
            lists[node.start + node.length] = neighbor
            node.length += neighbor != vertex
        node.degree = node.length
        _enqueue(nodes, queues, np.int64(vertex))
    free, work, n_entries = bounds[size], 0.0, 0.0
    n_done = least = mark = np.int64(0)
    while n_done < size:
        while queues[least] < 0:
            least += 1
        if free + size > len(lists):
            free = _pack_cliques(nodes, lists, sequence[:n_done], bounds[size])
        pivot = np.int64(queues[least])
        node, start = nodes[pivot], free
        lists[free] = pivot
        _gather(nodes, lists, queues, free, free + 1, free)
        for clique in lists[node.start : node.start + node.n_cliques]:
            other = nodes[clique]
            if other.degree:
                free = _gather(nodes, lists, queues, other.start, other.start + other.length, free)
                _absorb(nodes, clique, pivot)
        neighbors = node.start + node.n_cliques, node.start + node.length
        free = _gather(nodes, lists, queues, neighbors[0], neighbors[1], free)
        front = lists[start:free]
        work += _SCAN_COST * _prune_lists(nodes, lists, pivot, front)
        mark = _merge_twins(nodes, lists, front, mark)

        free, degree, n_twins = start, 0, -node.weight
        for vertex in front:
            lists[free] = vertex
            free += nodes[vertex].weight < 0
            degree -= nodes[vertex].weight
        for vertex in lists[start:free]:
            other = nodes[vertex]
            other.weight = -other.weight
            other.degree = min(other.degree + degree, size - n_done - n_twins) - other.weight
            least = min(least, other.degree)
            _enqueue(nodes, queues, np.int64(vertex))
        twin = pivot
        for count in range(degree + n_twins - 1, degree - 1, -1):
            other = nodes[twin]
            sequence[n_done], counts[twin], node.last_twin = twin, count, twin
            other.degree, other.parent = 0, other.next_twin if count > degree else -1
            twin, n_done = other.next_twin, n_done + 1
            work, n_entries = work + count * count / 2, n_entries + count
        node.start, node.length, node.weight, node.degree = start, free - start, 0, degree
        # The front is now a clique, whose own elimination is still to come.
        if work + float(degree) ** 3 / 6 > max_work or n_entries > max_entries:
            return False
    return True


@plain_kernel
def _number_by_subtrees(nodes: Array, sequence: Array, ranks: Array, counts: Array) -> None:
    """Rank each subtree's vertices together, as their rows of the factor are alike.

    ``ranks`` comes in holding each vertex's count.
    """
    for vertex in sequence:
        node = nodes[vertex]
        node.weight += 1  # now the size of its subtree
        if node.parent >= 0:
            nodes[node.parent].weight += node.weight
    stop = len(nodes)
    for vertex in sequence[::-1]:
        node = nodes[vertex]
        # `start` becomes the lowest rank given out so far within the subtree.
        if node.parent >= 0:
            node.start = nodes[node.parent].start - 1
            nodes[node.parent].start -= node.weight
        else:
            node.start = stop - 1
            stop -= node.weight
        counts[node.start], ranks[vertex] = ranks[vertex], node.start
