"""The cubical entry of the table of filtrations.

Samples of one shape are laid end to end with ``inf`` between them, and swept as one array: their
components meet only at ``inf``, where they end anyway.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ..._utils import Array, MatrixLike, check_memory, thread_map, to_dense
from .._diagrams._result import Diagrams
from .._merges import stable_order
from .._options import Options
from ._line import line_pairs
from ._plane import plane_pairs
from ._volume import volume_pairs

_PAIRS = {1: line_pairs, 2: plane_pairs, 3: volume_pairs}
_BYTES_PER_PIXEL = {1: 70, 2: 70, 3: 150}  # with room to spare on white noise
_BLOCK_PIXELS = 2**17  # small samples are swept this many pixels at a time, to stay in the cache
_LEAD = 3  # rows of inf before the first sample, so that all its neighbours have neighbours
_MOST_PIXELS = 2**29  # so that 32 bits can name their edges


def check_pixels(X: MatrixLike, options: Options | None = None) -> Array:
    """Return an array of numbers without NaN, in which masked entries have become ``inf``."""
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), -np.inf if options and options.superlevel else np.inf)
    X = to_dense(X) if sparse.issparse(X) else X
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "biuf"):
        settings = {"ensure_2d": False, "allow_nd": True, "ensure_all_finite": False}
        X = check_array(X, dtype=np.float64, input_name="X", **settings)
    if X.dtype.kind == "f" and np.isnan(X.min(initial=0)):
        raise ValueError("Input X contains NaN. Mask a pixel that never arrives, or set it to inf.")
    return np.asarray(X)


def check_cubical_input(X: MatrixLike, options: Options) -> Array:
    """Return a checked line, image or volume."""
    X = check_pixels(X, options)
    if X.ndim not in _PAIRS or X.size == 0:
        raise ValueError(
            f'filtration="cubical" takes one line, image or volume; got shape {X.shape}. For many, '
            'use PersistenceDiagrams(input_type="images").'
        )
    return X


def cubical_diagrams(samples: Iterable[Array], options: Options) -> list[Diagrams]:
    """Return the diagrams of checked lines, images or volumes."""
    return [one for block in _blocks(samples) for one in _sweep(block, options)]


def _blocks(samples: Iterable[Array]) -> Iterator[Any]:
    if isinstance(samples, np.ndarray):
        size = 1 + _BLOCK_PIXELS // (1 + samples[0].size)
        yield from (samples[start : start + size] for start in range(0, len(samples), size))
        return
    for shape, run in groupby(samples, np.shape):
        while block := list(islice(run, 1 + _BLOCK_PIXELS // (1 + math.prod(shape)))):
            yield block


def _sweep(samples: Sequence[Array], options: Options) -> list[Diagrams]:
    n_samples, (length, *sides) = len(samples), samples[0].shape
    shape = (n_samples * (length + 1) + _LEAD + 1, *(side + 2 for side in sides))
    what, remedy = f"Cubical persistence of shape {samples[0].shape}", "Crop or downsample it"
    check_memory(_BYTES_PER_PIXEL[len(shape)] * math.prod(shape), what, remedy)
    if math.prod(shape) > _MOST_PIXELS:
        raise ValueError(f"{what} passes the limit of {_MOST_PIXELS:,} pixels. {remedy}.")
    block = np.full(shape, np.inf)
    slots = block[_LEAD:-1].reshape(n_samples, length + 1, *shape[1:])
    inside = slots[:, :-1, *[slice(1, -1)] * len(sides)]
    inside[:] = samples if n_samples > 1 else samples[0]
    if options.superlevel:
        np.negative(inside, out=inside)
    if options.max_scale < np.inf:
        inside[inside > options.max_scale] = np.inf
    found = _PAIRS[len(shape)](block, options.max_dim, options.field, options.n_jobs)
    found += [np.empty((0, 2), np.int32)] * (options.max_dim + 1 - len(found))
    origin, slot = _LEAD * block[0].size, slots[0].size

    def split(pairs: Array) -> tuple[list[Array], list[Array]]:
        """Return each sample's bars of one degree, longest last, and their pixels if asked for."""
        ends = block.take(pairs)
        lasting = np.flatnonzero(ends[:, 1] > ends[:, 0])
        ends, pairs = ends.take(lasting, axis=0), pairs.take(lasting, axis=0)
        lifetimes = ends[:, 1] - ends[:, 0]
        order, starts = stable_order(lifetimes), [0, len(ends)]
        # Immortal bars met in an order that depends on the other samples. Put the oldest last.
        last = order[len(order) - np.count_nonzero(lifetimes == np.inf) :]
        last[:] = last[np.lexsort((pairs[last, 0], -ends[last, 0]))]
        if n_samples > 1:
            owners = (pairs[order, 0] - origin) // slot
            order = order.take(owners.astype(np.min_scalar_type(n_samples)).argsort(kind="stable"))
            starts = [0, *np.bincount(owners, minlength=n_samples).cumsum().tolist()]
        ends, cuts = ends.take(order, axis=0), list(map(slice, starts, starts[1:]))
        if not options.representatives:
            return [ends[cut] for cut in cuts], []
        places = np.stack(np.unravel_index((pairs[order] - origin) % slot, slots.shape[1:]), -1)
        places[..., 1:] -= 1
        places[ends == np.inf] = -1
        return [ends[cut] for cut in cuts], [places[cut] for cut in cuts]

    degrees = thread_map(split, found[: options.max_dim + 1], n_jobs=options.n_jobs)
    bars, pixels = (map(list, zip(*part, strict=True)) for part in zip(*degrees, strict=True))
    template = options.diagrams([])
    return [template._with(_bars=own, _pixels=next(pixels, None)) for own in bars]
