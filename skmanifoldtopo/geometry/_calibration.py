"""From ridge scores to probabilities, by a softmax whose sharpness suits held-out labels."""

import math

import numpy as np

from .._utils import Array, decay, plain_kernel

_MISLABELLED = 0.02  # so that no single row settles a likelihood
_STEPS = np.linspace(-3, 3, 25)


def softmax(scores: Array) -> Array:
    """Return probabilities along the last axis, at a fraction of the overhead of scipy's."""
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def median(values: Array) -> float:
    """Return the median of finite values, at a fraction of the overhead of numpy's."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def softmax_likelihoods(scores: Array, codes: Array, sharpnesses: Array) -> Array:
    """Return the log-likelihood of the classes under a softmax of each sharpness.

    ``scores`` has a row for each code and a column for each class, or is a stack of such tables.
    """
    by_class = np.ascontiguousarray(scores.swapaxes(-1, -2))
    gaps = by_class.max(axis=-2, keepdims=True) - by_class
    gaps = gaps if gaps.ndim == 3 else gaps[None]
    chances = np.empty((len(gaps), len(sharpnesses), len(codes)))
    own_gaps = np.ascontiguousarray(gaps[:, codes, np.arange(len(codes))])
    _fill_chances(gaps, own_gaps, sharpnesses, chances)
    return np.log(chances, out=chances).sum(axis=2).reshape(*scores.shape[:-2], -1)


@plain_kernel(fastmath={"contract"})
def _fill_chances(gaps: Array, own_gaps: Array, sharpnesses: Array, chances: Array) -> None:
    n_tables, n_classes, n_rows = gaps.shape
    for table in range(n_tables):
        for step in range(len(sharpnesses)):
            sharpness, out = sharpnesses[step], chances[table, step]
            for row in range(n_rows):
                out[row] = 0.0
            for code in range(n_classes):
                for row in range(n_rows):
                    out[row] += decay(sharpness * gaps[table, code, row])
            for row in range(n_rows):
                chance = decay(sharpness * own_gaps[table, row]) / out[row]
                out[row] = (1 - _MISLABELLED) * chance + _MISLABELLED / n_classes


def calibrate_softmax(typical: Array, held_out: Array, codes: Array) -> float:
    """Return the posterior mean sharpness, on a log scale.

    The prior gives the best class of the median row of ``typical`` a probability of about 0.8. It
    alone decides where there is one label a class, as no score can then be held out.
    """
    n_classes, n_rivals = typical.shape[1], max(typical.shape[1] - 1, 1)
    lead = max(median(typical.max(axis=1) - typical.sum(axis=1) / n_classes), 1e-3)
    likeliest = math.log(4 * n_rivals) * n_rivals / (n_rivals + 1) / lead
    chances = softmax(softmax_likelihoods(held_out, codes, likeliest * np.exp(_STEPS)) - _STEPS**2)
    return likeliest * math.exp(chances @ _STEPS)
