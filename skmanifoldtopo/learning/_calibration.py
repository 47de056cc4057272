"""From ridge scores to probabilities, by a softmax whose sharpness suits held-out labels."""

import math

import numpy as np
from scipy.special import softmax

from .._utils import Array

_MISLABELLED = 0.02  # so that no single row settles a likelihood
_STEPS = np.linspace(-3, 3, 25)


def softmax_likelihoods(scores: Array, codes: Array, sharpnesses: Array) -> Array:
    """Return the log-likelihood of the classes under a softmax of each sharpness.

    ``scores`` has a row for each code and a column for each class, or is a stack of such tables.
    """
    own = (..., np.arange(len(codes)), codes)
    chances = np.stack([softmax(one * scores, axis=-1)[own] for one in sharpnesses], axis=-2)
    return np.log((1 - _MISLABELLED) * chances + _MISLABELLED / scores.shape[-1]).sum(axis=-1)


def calibrate_softmax(typical: Array, held_out: Array, codes: Array) -> float:
    """Return the posterior mean sharpness, on a log scale.

    The prior gives the best class of the median row of ``typical`` a probability of about 0.8. It
    alone decides where there is one label a class, as no score can then be held out.
    """
    n_rivals = max(typical.shape[1] - 1, 1)
    lead = max(float(np.median(typical.max(axis=1) - typical.mean(axis=1))), 1e-3)
    likeliest = math.log(4 * n_rivals) * n_rivals / (n_rivals + 1) / lead
    chances = softmax(softmax_likelihoods(held_out, codes, likeliest * np.exp(_STEPS)) - _STEPS**2)
    return likeliest * math.exp(chances @ _STEPS)
