"""From ridge scores to probabilities, by a softmax whose sharpness suits held-out labels."""

import numpy as np
from scipy.special import softmax

from .._utils import Array

_MISLABELLED = 0.02  # so that no single row settles a likelihood


def softmax_likelihoods(scores: Array, codes: Array, sharpnesses: Array) -> Array:
    """Return the log-likelihood of the classes under a softmax of each sharpness."""
    exponents = np.exp(sharpnesses[:, None, None] * (scores - scores.max(axis=1, keepdims=True)))
    chances = exponents[:, np.arange(len(codes)), codes] / exponents.sum(axis=2)
    return np.log((1 - _MISLABELLED) * chances + _MISLABELLED / scores.shape[1]).sum(axis=1)


def calibrate_softmax(typical: Array, held_out: Array, codes: Array) -> float:
    """Return the posterior mean sharpness, on a log scale.

    The prior gives the best class of the median row of ``typical`` a probability of about 0.8. It
    alone decides where there is one label a class, as no score can then be held out.
    """
    lead = max(np.median(typical.max(axis=1) - typical.mean(axis=1)), 1e-3)
    n_rivals = max(typical.shape[1] - 1, 1)
    steps = np.linspace(-3, 3, 25)
    candidates = np.log(4 * n_rivals) * n_rivals / (n_rivals + 1) / lead * np.exp(steps)
    chances = softmax(softmax_likelihoods(held_out, codes, candidates) - steps**2)
    return float(np.exp(chances @ np.log(candidates)))
