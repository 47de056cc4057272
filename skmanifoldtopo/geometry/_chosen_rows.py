"""Users' choices among fitted rows."""

import numpy as np

from .._utils import Array, MatrixLike


def choose_rows(chosen: MatrixLike, n_rows: int) -> Array:
    """Return the indices that a list of indices or a mask stands for; None stands for all."""
    try:
        rows = np.arange(n_rows)[slice(None) if chosen is None else np.asarray(chosen)]
    except IndexError as error:
        raise ValueError(
            f"Choose among the {n_rows} fitted rows by index or mask: {error}"
        ) from error
    if rows.ndim != 1 or not len(rows):
        raise ValueError(f"Choose fitted rows by a flat list of one or more; got {chosen!r}.")
    return rows
