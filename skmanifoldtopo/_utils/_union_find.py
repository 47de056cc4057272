"""The one union-find, for kernels. A root is its own parent; to join, give one root the other."""

from ._compiled._jit import inline_kernel
from ._typing import Array


@inline_kernel
def find_root(parents: Array, node: int) -> int:
    """Return the root of a node's tree, and halve the path to it."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
