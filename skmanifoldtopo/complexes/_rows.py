"""Simplices as the increasing rows of an int64 array, in lexicographic order."""

from itertools import pairwise

import numpy as np

from .._utils import Array


def sorted_unique(rows: Array) -> Array:
    """Return the distinct rows in order; ``rows`` itself if it is so already."""
    keys = _keys(rows)
    if (keys[1:] > keys[:-1]).all():
        return rows
    order = np.argsort(keys)
    return rows.take(order[np.diff(keys[order], prepend=-1) > 0], axis=0)


def find_facets(arrays: list[Array]) -> list[Array]:
    """Return for each k >= 1 a table: the position of each k-simplex without its i-th vertex."""
    tables = [np.empty_like(rows) for rows in arrays[1:]]
    for table, (faces, rows) in zip(tables, pairwise(arrays), strict=True):
        for i in range(rows.shape[1]):
            keys = _keys(np.concatenate([faces, np.delete(rows, i, axis=1)]))
            known, wanted = keys[: len(faces)], keys[len(faces) :]
            table[:, i] = found = np.searchsorted(known, wanted)
            if (is_missing := np.append(known, -1)[found] != wanted).any():
                raise ValueError(
                    f"A face of the simplex {tuple(rows[is_missing][0].tolist())} is missing. "
                    "Call SimplicialComplex(simplices), which adds faces."
                )
    return tables


def _keys(rows: Array) -> Array:
    """Return a number for each row, none negative, that sorts as the row does."""
    if rows.min(initial=0) < 0 or rows.max(initial=0) >= 2**31:
        rows = np.unique(rows, return_inverse=True)[1]
    base, keys = int(rows.max(initial=0)) + 1, rows[:, 0]
    for column in rows.T[1:]:
        if keys.max(initial=0) >= 2**62 // base:  # ranks sort alike, and leave room
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    return keys
