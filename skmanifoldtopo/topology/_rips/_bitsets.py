"""Sets of vertices as rows of bits, combined 512 at a time."""

import numpy as np

from ..._utils import WORDS, Array, inline_kernel, kernel, select_words, trailing_zeros

# Scratch rows come first. Row ``VERTEX + v`` holds vertex ``v`` and its neighbours.
NOTHING, LINK, REST, DONE, NEAR, APART, REACHED, FRESH, SPARE, VERTEX = np.arange(
    10, dtype=np.int64
)


@kernel
def empty_bitsets(n_vertices: int) -> Array:
    """Return the bitsets of a graph without edges."""
    n_words = WORDS * (n_vertices // (64 * WORDS) + 1)
    bits = np.zeros((VERTEX + n_vertices, n_words), np.uint64)
    for vertex in range(n_vertices):
        flip(bits, VERTEX + vertex, vertex)
    return bits


@inline_kernel
def flip(bits: Array, row: int, vertex: int) -> None:
    """Add a vertex to a row, or take it out."""
    bits[np.uint64(row), np.uint64(vertex >> 6)] ^= np.uint64(1) << np.uint64(vertex & 63)


@inline_kernel
def holds(bits: Array, row: int, vertex: int) -> bool:
    """Tell whether a row holds a vertex."""
    return bits[row, vertex >> 6] >> np.uint64(vertex & 63) & np.uint64(1) != 0


@inline_kernel
def select(bits: Array, out: int, a: int, b: int, c: int, d: int) -> int:
    """Set a row to ``a & b & ~c & ~d``, and return one of its members or -1."""
    found, word = np.int64(-1), np.int64(0)
    while True:
        used: int = select_words(bits, (out, a, b, c, d), word)
        found = word + trailing_zeros(used) if used else found
        word += WORDS
        if word == bits.shape[1]:
            break
    if found < 0:
        return -1
    return int(64 * found + np.int64(trailing_zeros(bits[np.uint64(out), np.uint64(found)])))
