"""The eigensolvers behind the embeddings, and the rule for eigenvectors' signs."""

from collections.abc import Callable
from itertools import repeat

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from .._utils import (
    SINGLE_ROUNDING,
    Array,
    aligned_zeros,
    check_memory,
    get_memory_limit,
    in_background,
    steps,
)
from ._blocks import LANES, csr_parts, multiply
from ._cholesky import factorize
from ._hops import graph_shape
from ._lanczos import basis_size, block_lanczos
from ._ordering import BY_MINIMUM_DEGREE

_LARGEST_DENSE = 160  # rows up to which LAPACK beats iteration
_ANGLE_TOLERANCE = 1e-8
_DEGREE_A_HOP = 12  # of the filter; graphs without bottlenecks need less
_MOST_CLUSTERS = 128  # columns from which a block is not doubled


def orient(vectors: Array) -> Array:
    """Return, for each column, the sign that makes its largest entry positive.

    Of entries that tie up to rounding, the first decides.
    """
    sizes = np.abs(vectors)
    rows = np.argmax(sizes >= (1 - SINGLE_ROUNDING) * sizes.max(axis=0), axis=0)
    return np.where(vectors[rows, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)


def largest_eigenpairs(matrix: Array | LinearOperator, count: int) -> tuple[Array, Array]:
    """Return the greatest eigenvalues of a symmetric matrix, descending, and their vectors."""
    size = matrix.shape[0]
    is_array = isinstance(matrix, np.ndarray)
    n_held = basis_size(count)
    is_dense = size <= max(_LARGEST_DENSE, (3 if is_array else 1.2) * n_held)
    check_memory(
        size * (40.0 * size if is_dense else 16.0 * n_held),
        f"Finding {count} eigenvectors of {size:,} rows",
        "Lower n_components",
    )
    if not is_dense:
        return block_lanczos(matrix, count)
    if not is_array:  # a few columns at a time, as the operator may pass through a wide space
        matrix = np.hstack(
            [matrix @ part for part in np.array_split(np.eye(size), size // 8 + 1, 1)]
        )
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def smallest_eigenpairs(
    matrix: sparse.csr_array, null: Array, count: int, *, squared: bool = False, pin: int = 0
) -> tuple[Array, Array]:
    """Return the least eigenvalues after the zero one, ascending, and their vectors.

    Long thin graphs factorise with little fill, and on short wide ones a polynomial converges
    quickly, so the shape of the graph picks the method.

    The matrix A is positive semi-definite on a connected graph, and sends only ``null`` to zero.
    If ``squared``, that holds for ``A.T @ A``, which is not formed as its factors fill in far
    more; every row must then reach row ``pin`` along the edges of A.
    """
    size = matrix.shape[0]
    null = null / np.linalg.norm(null)
    if size <= max(_LARGEST_DENSE, 6 * count):
        check_memory(40.0 * size**2, f"{count} eigenvectors of {size} rows", "Lower n_components")
        dense = matrix.toarray()
        dense = dense.T @ dense if squared else dense
        dense += 2 * np.abs(dense).sum(axis=1).max() * np.outer(null, null)
        values, vectors = np.linalg.eigh(dense)
        return values[:count], vectors[:, :count]
    check_memory(80.0 * size * count, f"{count} eigenvectors of {size} rows", "Lower n_components")
    depth, width = graph_shape(abs(matrix) + abs(matrix.T) if squared else matrix)
    # Both in nanoseconds, roughly; only their ratio matters.
    factor_cost = (
        400.0 * matrix.nnz + 0.04 * width**3 + count * (100.0 * matrix.nnz + 10 * width**2)
    )
    product_cost = 0.3 * matrix.nnz * _block_size(count) * (1 + squared)
    # Squared spectra often reach far closer to 0 than the depth suggests, so less is staked.
    affordable = factor_cost / product_cost / (10 if squared else 1)
    if affordable > 15 * depth ** (1 + squared):
        found = _by_filtering(matrix, null, count, squared, affordable, depth)
        if found is not None:
            return found
    check_memory(
        100.0 * matrix.nnz + 24.0 * width**2,
        f"Factorising the neighbour graph of {size} rows",
        "Fit on a sample and transform the rest",
    )

    def solve() -> tuple[Array, Array]:
        inverse = _inverse_of_square(matrix, null, pin) if squared else _inverse(matrix, null)
        operator = LinearOperator(matrix.shape, inverse, matmat=inverse, dtype=float)
        values, vectors = largest_eigenpairs(operator, count)
        return 1 / values, vectors

    # SuperLU keeps its memory by thread, so its factors must live and die on one.
    return in_background(solve)


def _without(vectors: Array, unit: Array) -> Array:
    return vectors - np.multiply.outer(unit @ vectors, unit).T


def _pinned(matrix: sparse.csr_array, pin: int) -> sparse.csr_array:
    """Return the matrix with 1 added to a diagonal entry.

    That removes the null space, and changes no solution but by a multiple of the null vector, so
    no shift has to be guessed.
    """
    entries, row = matrix.data.copy(), slice(*matrix.indptr[pin : pin + 2])
    entries[row] += matrix.indices[row] == pin
    return sparse.csr_array((entries, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def _inverse(matrix: sparse.csr_array, null: Array) -> Callable[[Array], Array]:
    factors = factorize(_pinned(matrix, 0))

    def inverse(vectors: Array) -> Array:
        table = _without(vectors, null).reshape(len(null), -1)
        factors.solve(table)
        return _without(table, null)

    return inverse


def _inverse_of_square(matrix: sparse.csr_array, null: Array, pin: int) -> Callable[[Array], Array]:
    factors = splu(
        _pinned(matrix, pin).T,  # needs no conversion; SuperLU's transposed solve is its faster one
        diag_pivot_thresh=1e-3,
        panel_size=8,
        **BY_MINIMUM_DEGREE,
    )
    left_null = factors.solve(np.eye(1, len(null), pin)[0])
    strongest = int(np.abs(left_null).argmax())
    if abs(left_null[strongest]) > 1e6 * abs(left_null[pin]):  # a weak pin costs digits
        return _inverse_of_square(matrix, null, strongest)
    left_null /= np.linalg.norm(left_null)

    def inverse(vectors: Array) -> Array:
        halfway = _without(factors.solve(_without(vectors, null)), left_null)
        return _without(factors.solve(halfway, "T"), null)

    return inverse


def _block_size(count: int) -> int:
    return LANES * -(-(count + max(5, count // 3)) // LANES)


def _by_filtering(
    matrix: sparse.csr_array,
    null: Array,
    count: int,
    squared: bool,
    max_products: float,
    depth: int,
) -> tuple[Array, Array] | None:
    """Run Chebyshev-filtered subspace iteration, or give up once factorising would be cheaper."""
    factors = [matrix, matrix.T.tocsr()] if squared else [matrix]
    parts = [csr_parts(factor) for factor in factors]

    def apply(block: Array) -> Array:
        return factors[1] @ (matrix @ block) if squared else matrix @ block

    rng = np.random.default_rng(0)
    operator = LinearOperator(matrix.shape, apply, dtype=float)
    start = rng.standard_normal(len(null))
    ceiling = 1.02 * eigsh(operator, 1, which="LA", v0=start, tol=1e-2, ncv=12)[0][0]
    block = rng.standard_normal((len(null), _block_size(count)))
    # Five tables of twice this width take a third of the memory.
    spent, widest = 0, min(_MOST_CLUSTERS, len(null) / 8, get_memory_limit() * 2**22 / len(null))
    for _ in steps(repeat(None), "Eigenvectors"):
        block = np.linalg.qr(_without(block, null))[0]
        image = apply(block)
        values, rotation = np.linalg.eigh(block.T @ image)
        block = block @ rotation
        residuals = image @ rotation[:, :count] - block[:, :count] * values[:count]
        error = np.linalg.norm(residuals, axis=0).max()
        if error <= max(_ANGLE_TOLERANCE * (values[-1] - values[count - 1]), 1e-14 * ceiling):
            return values[:count], block[:, :count]
        cut = min(max(values[-1], 1e-14 * ceiling), 0.9 * ceiling)
        # This degree magnifies the lowest mode about 10,000 times more than those above the cut.
        degree = int(np.ceil(10 / np.arccosh((ceiling + cut) / (ceiling - cut))))
        # Modes far lower than the graph's length explains come from loosely joined clusters. A
        # block that holds one for each cluster leaves a wide gap to the rest.
        if not squared and degree > _DEGREE_A_HOP * depth and block.shape[1] < widest:
            block = np.hstack([block, rng.standard_normal(block.shape)])
            continue
        spent += degree * block.shape[1] // _block_size(count)
        if spent > max_products:
            break
        for first in range(0, block.shape[1], LANES):
            lanes = slice(first, first + LANES)
            block[:, lanes] = _chebyshev(parts, block[:, lanes], degree, cut, ceiling)
    return None


def _chebyshev(
    factors: list[tuple[Array, Array, Array, Array]],
    vectors: Array,
    degree: int,
    low: float,
    high: float,
) -> Array:
    """Apply the polynomial that is within 1 on [low, high] and grows fastest below it."""
    centre, radius = (high + low) / 2, (high - low) / 2
    block, previous, *images = (aligned_zeros(len(vectors), LANES) for _ in range(2 + len(factors)))
    block[:] = vectors
    for step in steps(range(degree)):
        image = block
        for factor, out in zip(factors, images, strict=True):
            multiply(*factor, image, out)
            image = out
        image -= centre * block
        image *= (2 if step else 1) / radius
        block, previous = np.subtract(image, previous, out=previous), block
    return block
