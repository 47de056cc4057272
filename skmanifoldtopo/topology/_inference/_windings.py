"""How often the cycles of a graph wind round a loop."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ..._utils import Array


def windings(edges: Array, cocycle: Array, costs: Array, n_vertices: int) -> Array:
    """Sum a cocycle round the cycle that each edge closes in the cheapest spanning forest.

    Edges are distinct pairs ``(i, j)`` with ``i < j``, and costs are positive. No edge of a cycle
    costs more than the one that closes it.
    """
    (tails, heads), root, shape = edges.T, n_vertices, (n_vertices + 1,) * 2
    # A costly edge from every vertex to an extra one makes the forest a tree.
    ends = np.append(tails, np.arange(root)), np.append(heads, np.full(root, root))
    costs = np.append(costs, np.full(root, 1 + costs.max(initial=0)))
    tree = minimum_spanning_tree(sparse.csr_matrix((costs, ends), shape))
    above = breadth_first_order(tree, root, directed=False)[1]
    above[root] = root
    steps = sparse.csr_array((cocycle, (tails, heads)), shape)
    potentials = (steps - steps.T)[above, np.arange(root + 1)]
    while (above != root).any():
        potentials, above = potentials + potentials[above], above[above]
    return cocycle - (potentials[heads] - potentials[tails])
