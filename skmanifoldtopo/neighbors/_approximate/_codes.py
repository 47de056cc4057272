"""Compact copies of rows, which rank neighbours nearly as the rows themselves do."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..._utils import Array, aligned_zeros, row_blocks, some_rows, steps, thread_map
from .._distances import typical_row
from ._joins import LANES

_LONGEST = 16_000  # so that no gap between two codes overflows an int16, nor its square an int32
_FARTHEST = 1e15  # so that float32 squares stay finite
N_AXES = 64


def empty_codes(n_rows: int, n_words: int, dtype: type | np.dtype) -> Array:
    """Return aligned zeros, with at least ``n_words`` of 32 bits in each row."""
    return aligned_zeros(n_rows, -(-n_words // LANES) * LANES, dtype)


def numbers(codes: Array) -> Array:
    """View codes with one number in each column."""
    return codes.view(np.int16) if codes.dtype == np.int32 else codes


def encode(X: Array, dtype: type, n_jobs: int | None) -> tuple[Array | None, float]:
    """Return centred rows in a new unit, and that; None if a wild row does not fit an int16."""
    centre, is_short = typical_row(X), dtype is np.int32
    radii = np.linalg.norm(some_rows(X) - centre.astype(float), axis=1)
    unit = 4 * float(np.quantile(radii, 0.9) or radii.max() or 1.0) / _LONGEST
    codes = empty_codes(len(X), -(-X.shape[1] // (1 + is_short)), dtype)

    @np.errstate(over="ignore")
    def fill(rows: slice) -> bool:
        block = X[rows] - centre
        block /= unit
        if is_short and np.einsum("ij,ij->i", block, block).max() > _LONGEST**2:
            return False
        block = np.rint(block, out=block) if is_short else block.clip(-_FARTHEST, _FARTHEST)
        numbers(codes)[rows, : X.shape[1]] = block
        return True

    blocks = row_blocks(len(X), 0, max_rows=2**18 // X.shape[1] + 1)
    return codes if all(thread_map(fill, blocks, n_jobs=n_jobs)) else None, unit


def resolution(codes: Array) -> Array | float:
    """Return how far from each code its neighbours must lie, for rounding to keep their order."""
    return 100.0 if codes.dtype == np.int32 else 1e-5 * np.linalg.norm(codes, axis=1)


def leading_axes(codes: Array) -> Array:
    """Return rough principal axes as columns; every row has the same say in them."""
    sample = numbers(some_rows(codes, 1024)).astype(np.float32)
    sample /= np.linalg.norm(sample, axis=1, keepdims=True) + 1
    return randomized_svd(sample, N_AXES, n_oversamples=0, n_iter=2, random_state=0)[2].T


def project(codes: Array, axes: Array) -> tuple[Array, Array]:
    """Return the codes along some axes, and the squared length that each loses."""
    values = numbers(codes)
    projected = empty_codes(len(codes), N_AXES * values.itemsize // 4, codes.dtype)
    lost = np.empty(len(codes), np.float32)
    for rows in steps(row_blocks(len(codes), 0, max_rows=1024)):
        block = values[rows].astype(np.float32)
        numbers(projected)[rows] = kept = block @ axes
        lost[rows] = np.einsum("ij,ij->i", block, block) - np.einsum("ij,ij->i", kept, kept)
    return projected, lost
