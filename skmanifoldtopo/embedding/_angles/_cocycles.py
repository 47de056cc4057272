"""From cocycles modulo a prime to angles.

A cocycle is held as its values on a list of edges (i, j) with i < j; several are the rows of one
array.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from ..._utils import Array, row_blocks
from ...topology import windings


def lift_cocycle(edges: Array, residues: Array, n_vertices: int, prime: int) -> Array | None:
    """Return a multiple of the cocycle that is also one over the integers, or None if none is.

    Values are lifted to the integers nearest 0, and must then sum to 0 round every triangle.
    """
    tails, heads = edges.T
    is_edge = np.zeros((n_vertices, n_vertices), dtype=bool)
    is_edge[tails, heads] = is_edge[heads, tails] = True
    support = edges[residues != 0]  # a triangle whose sum is not 0 has an edge here
    table = np.zeros(is_edge.shape, dtype=np.int32)

    def has_broken_triangle(block: slice) -> bool:
        i, j = support[block].T
        sums = table[i, j][:, None] + table[j] - table[i]
        return bool(((sums != 0) & is_edge[i] & is_edge[j]).any())

    for multiple in range(1, prime // 2 + 1):
        lifted = (multiple * residues + prime // 2) % prime - prime // 2
        table[tails, heads], table[heads, tails] = lifted, -lifted
        if not any(
            map(has_broken_triangle, row_blocks(len(support), 16 * n_vertices, max_rows=256))
        ):
            return lifted
    return None


def primitive_cocycle(edges: Array, cocycle: Array, n_vertices: int) -> Array:
    """Return the fraction of an integer cocycle's class whose angle goes round only once."""
    counts = windings(edges, cocycle, np.ones(len(edges)), n_vertices)
    return counts // np.gcd.reduce(counts)


def harmonic_potentials(
    edges: Array, cocycles: Array, weights: Array, n_vertices: int
) -> tuple[Array, Array]:
    """Return the f that minimise the weighted sum of (a_ij + f_j - f_i)**2, and the Gram matrix.

    The potentials, one column a cocycle, are angles in turns. The Gram matrix holds the weighted
    inner products of the smoothed cocycles.
    """
    tails, heads = edges.T
    affinity = sparse.coo_array((weights, (tails, heads)), (n_vertices, n_vertices))
    roots = np.unique(connected_components(affinity, directed=False)[1], return_index=True)[1]
    affinity = sparse.csr_array(affinity + affinity.T)
    diagonal = affinity.sum(axis=1)
    diagonal[roots] += weights.max()  # pins one vertex of each component to 0
    system, scaling = sparse.diags_array(diagonal) - affinity, sparse.diags_array(1 / diagonal)
    outflows = [
        np.bincount(tails, flow, n_vertices) - np.bincount(heads, flow, n_vertices)
        for flow in cocycles * weights
    ]
    potentials = np.transpose([cg(system, flow, rtol=1e-13, M=scaling)[0] for flow in outflows])
    smooth = cocycles + (potentials[heads] - potentials[tails]).T
    return potentials, (smooth * weights) @ smooth.T


def reduce_lattice(gram: Array) -> Array:
    """Return the unimodular matrix whose rows are short, nearly orthogonal combinations.

    This is the LLL algorithm. It turns mixtures such as u and u + v back into u and v (Scoccola
    et al., 2023). The shortest row comes first.
    """
    basis, current = np.eye(len(gram)), 1
    while current < len(gram):
        for earlier in range(current - 1, -1, -1):
            factor = np.linalg.cholesky(basis @ gram @ basis.T)
            basis[current] -= (
                np.rint(factor[current, earlier] / factor[earlier, earlier]) * basis[earlier]
            )
        factor = np.linalg.cholesky(basis @ gram @ basis.T)
        if (
            np.hypot(*factor[current, current - 1 : current + 1])
            < 0.995 * factor[current - 1, current - 1]
        ):
            basis[[current - 1, current]] = basis[[current, current - 1]]
            current = max(current - 1, 1)
        else:
            current += 1
    return basis[np.argsort(np.diag(basis @ gram @ basis.T), kind="stable")]
