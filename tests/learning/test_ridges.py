import numpy as np
from numpy.testing import assert_allclose
from scipy.special import softmax

from skmanifoldtopo.geometry import Gaussian
from skmanifoldtopo.learning._calibration import softmax_likelihoods
from skmanifoldtopo.learning._graph_model._ridges import Labels, RawRidge


def test_held_out_scores_equal_a_fit_without_the_row(rng):
    X, targets, weights = (
        rng.normal(size=(2600, 20)),
        rng.normal(size=(2600, 1)),
        1 + rng.random(2600),
    )
    gaussian, labels = Gaussian(X, "euclidean", None), Labels(np.arange(2600), targets, weights)
    judged = labels.judged()[0]
    assert len(judged) < 2600
    without = RawRidge(gaussian, Labels(*(np.delete(part, judged[77], axis=0) for part in labels)))
    assert_allclose(RawRidge(gaussian, labels).held_out[[77]], without.scores(X[judged[[77]]]))


def test_likelihoods_equal_scipys_softmax(rng):
    scores, codes = rng.normal(size=(2, 37, 4)), rng.integers(4, size=37)
    sharpnesses = np.array([0.1, 3, 1000])
    chances = softmax(sharpnesses[:, None, None] * scores[:, None], axis=3)[..., range(37), codes]
    expected = np.log(0.98 * chances + 0.005).sum(axis=2)
    assert_allclose(softmax_likelihoods(scores, codes, sharpnesses), expected)
    assert_allclose(softmax_likelihoods(scores[1], codes, sharpnesses), expected[1])
