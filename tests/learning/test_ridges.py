import numpy as np
from numpy.testing import assert_allclose
from scipy.special import softmax

from skmanifoldtopo.geometry import Gaussian
from skmanifoldtopo.learning._calibration import Judges
from skmanifoldtopo.learning._graph_model._ridges import RawRidge
from skmanifoldtopo.learning._pooled_labels import Labels


def test_held_out_scores_equal_a_fit_without_the_row(rng):
    X, targets = rng.normal(size=(2600, 20)), rng.normal(size=(2600, 1))
    gaussian = Gaussian(X, "euclidean", None)
    labels = Labels(np.arange(2600), targets, 1 + rng.random(2600))
    judged = labels.judged()[0]
    assert len(judged) < 2600
    rest = Labels(*(np.delete(part, judged[77], axis=0) for part in labels[:3]))
    targets[judged[77]] = rest.mean  # so that both fits centre alike
    expected = RawRidge(gaussian, rest).scores(X[judged[[77]]])
    assert_allclose(RawRidge(gaussian, labels).held_out[[77]], expected)


def test_likelihoods_equal_scipys_softmax(rng):
    scores, codes = rng.normal(size=(37, 4)), rng.integers(4, size=37)
    sharpnesses, judges = np.array([0.1, 3, 1000]), Judges(np.eye(4)[codes], np.full(4, 0.25))
    chances = softmax(sharpnesses[:, None, None] * scores, axis=2)[:, range(37), codes]
    expected = np.log(0.98 * chances + 0.005).sum(axis=1)
    assert_allclose(judges.likelihoods(scores, sharpnesses)[0], expected)
    assert_allclose(judges.squared_error(scores), ((scores - np.eye(4)[codes]) ** 2).sum())
