"""The eigensolvers behind the embeddings, and the rule for eigenvectors' signs."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from .._utils import Array, call_lapack, check_memory, kernel
from ._lanczos import basis_size, block_lanczos

_LARGEST_DENSE = 160  # rows up to which LAPACK beats iteration
_ANGLE_TOLERANCE = 1e-8
_LANES = 8  # vectors that the sparse product handles at once


def orient(vectors: Array) -> Array:
    """Return, for each column, the sign that makes its largest entry positive.

    Of entries that tie up to rounding, the first decides.
    """
    sizes = np.abs(vectors)
    rows = np.argmax(sizes >= (1 - 1e-6) * sizes.max(axis=0), axis=0)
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
    values, vectors = np.linalg.eigh(matrix if is_array else matrix @ np.eye(size))
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def smallest_eigenpairs(
    matrix: sparse.csr_array, null: Array, count: int, *, squared: bool = False, pin: int = 0
) -> tuple[Array, Array]:
    """Return the least eigenvalues after the zero one, ascending, and their vectors.

    Long thin graphs factorise with little fill, and on short wide ones a polynomial converges
    quickly, so the shape of the graph picks the method.

    Parameters
    ----------
    matrix : csr_array of shape (n, n)
        A positive semi-definite matrix A of rank n - 1 on a connected graph.
    null : ndarray of shape (n,)
        The vector that it sends to zero.
    count : int
        Number of eigenpairs, below n.
    squared : bool, default=False
        Solve for ``A.T @ A`` instead, where A need not be symmetric. That product is not formed,
        since its factors fill in far more.
    pin : int, default=0
        A row that every other reaches along the edges of A.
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
    depth, width = _graph_shape(matrix, not squared)
    # Both in nanoseconds, roughly; only their ratio matters.
    factor_cost = (
        400.0 * matrix.nnz + 0.04 * width**3 + count * (100.0 * matrix.nnz + 10 * width**2)
    )
    product_cost = 0.3 * matrix.nnz * _block_size(count) * (1 + squared)
    # Squared spectra often reach far closer to 0 than the depth suggests, so less is staked.
    affordable = factor_cost / product_cost / (10 if squared else 1)
    if affordable > 15 * depth ** (1 + squared):
        found = _by_filtering(matrix, null, count, squared, affordable)
        if found is not None:
            return found
    check_memory(
        100.0 * matrix.nnz + 24.0 * width**2,
        f"Factorising the neighbour graph of {size} rows",
        "Fit on a sample and transform the rest",
    )
    inverse = _pseudo_inverse(matrix, null, squared, pin, width)
    values, vectors = largest_eigenpairs(
        LinearOperator(matrix.shape, inverse, matmat=inverse, dtype=float), count
    )
    return 1 / values, vectors


def _graph_shape(matrix: sparse.csr_array, is_symmetric: bool) -> tuple[int, float]:
    """Return the number of breadth-first levels from a far vertex, and the largest one's size."""
    far = breadth_first_order(matrix, 0, directed=is_symmetric, return_predecessors=False)[-1]
    order, parents = breadth_first_order(matrix, far, directed=is_symmetric)
    sizes = np.bincount(_levels(order, parents))
    return len(sizes), float(sizes.max())


@kernel
def _levels(order: Array, parents: Array) -> Array:
    levels = np.zeros(len(parents), dtype=np.int64)
    for vertex in order[1:]:
        levels[vertex] = levels[parents[vertex]] + 1
    return levels


def _without(vectors: Array, unit: Array) -> Array:
    return vectors - np.multiply.outer(unit @ vectors, unit).T


def _pseudo_inverse(
    matrix: sparse.csr_array, null: Array, squared: bool, pin: int, width: float
) -> Callable[[Array], Array]:
    # Adding 1 to one diagonal entry removes the null space, and changes no solution but by a
    # multiple of the null vector, so no shift has to be guessed.
    pinned = matrix.copy()
    pinned[pin, pin] += 1
    factors = splu(
        pinned.T,  # needs no conversion, and SuperLU's transposed solve is its faster one
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=1e-3,
        relax=1,
        panel_size=1 if width < 500 else 8,  # panels pay only where there is much fill
        options={"SymmetricMode": True, "Equil": False},
    )
    if not squared:
        return lambda vectors: _without(factors.solve(_without(vectors, null), "T"), null)
    left_null = factors.solve(np.eye(1, len(null), pin)[0])
    strongest = int(np.abs(left_null).argmax())
    if abs(left_null[strongest]) > 1e6 * abs(left_null[pin]):  # a weak pin costs digits
        return _pseudo_inverse(matrix, null, squared, strongest, width)
    left_null /= np.linalg.norm(left_null)

    def inverse(vectors: Array) -> Array:
        halfway = _without(factors.solve(_without(vectors, null)), left_null)
        return _without(factors.solve(halfway, "T"), null)

    return inverse


def _block_size(count: int) -> int:
    return _LANES * -(-(count + max(5, count // 3)) // _LANES)


def _by_filtering(
    matrix: sparse.csr_array, null: Array, count: int, squared: bool, max_products: float
) -> tuple[Array, Array] | None:
    """Run Chebyshev-filtered subspace iteration, or give up once factorising would be cheaper."""
    factors = [matrix, matrix.T.tocsr()] if squared else [matrix]
    parts = [
        (one.indptr.astype(np.int64), one.indices.astype(np.uint32), one.data) for one in factors
    ]

    def apply(block: Array) -> Array:
        return factors[1] @ (matrix @ block) if squared else matrix @ block

    rng = np.random.default_rng(0)
    operator = LinearOperator(matrix.shape, apply, dtype=float)
    start = rng.standard_normal(len(null))
    ceiling = 1.02 * eigsh(operator, 1, which="LA", v0=start, tol=1e-2, ncv=12)[0][0]
    block = rng.standard_normal((len(null), _block_size(count)))
    spent = 0
    while True:
        block = call_lapack(linalg.qr, _without(block, null), mode="economic")[0]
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
        spent += degree
        if spent > max_products:
            return None
        for first in range(0, block.shape[1], _LANES):
            lanes = slice(first, first + _LANES)
            block[:, lanes] = _chebyshev(parts, block[:, lanes].copy(), degree, cut, ceiling)


def _chebyshev(
    factors: list[tuple[Array, Array, Array]], block: Array, degree: int, low: float, high: float
) -> Array:
    """Apply the polynomial that is within 1 on [low, high] and grows fastest below it."""
    centre, radius = (high + low) / 2, (high - low) / 2
    previous, halfway = np.zeros_like(block), np.zeros_like(block)
    for step in range(degree):
        source = block
        if len(factors) == 2:
            _recur(*factors[0], block, 1.0, block, 0.0, halfway, 0.0)
            source = halfway
        weight = (2 if step else 1) / radius
        _recur(*factors[-1], source, -weight, block, weight * centre, previous, -1.0)
        block, previous = previous, block
    return block


@kernel(fastmath={"contract"})
def _recur(
    starts: Array,
    columns: Array,
    entries: Array,
    source: Array,
    source_weight: float,
    addend: Array,
    addend_weight: float,
    out: Array,
    out_weight: float,
) -> None:
    """Set ``out`` to the weighted sum of the sparse matrix times ``source``, ``addend`` and it."""
    total = np.empty(_LANES)
    for row in range(len(out)):
        for lane in range(_LANES):
            total[lane] = 0.0
        for edge in range(starts[row], starts[row + 1]):
            entry, column = entries[edge], columns[edge]
            for lane in range(_LANES):
                total[lane] += entry * source[column, lane]
        for lane in range(_LANES):
            out[row, lane] = (
                source_weight * total[lane]
                + addend_weight * addend[row, lane]
                + out_weight * out[row, lane]
            )
