import numpy as np
import pytest

from skmanifoldtopo.datasets import make_posterior_circle, make_posterior_roll
from skmanifoldtopo.model_selection import bayes_risk, clustering_risk, excess_risk, posterior_error


@pytest.mark.parametrize(
    ("make", "least_risk"), [(make_posterior_roll, 0.245352), (make_posterior_circle, 0.075047)]
)
def test_risks_equal_counted_errors(make, least_risk):
    X, y, posterior = make(200_000, n_noise_features=1)
    assert bayes_risk(posterior) == pytest.approx(least_risk, abs=1e-3)
    assert np.mean((posterior > 0.5) != y) == pytest.approx(least_risk, abs=3e-3)
    rule = X[:, 0] > 0.5
    error = np.mean(rule != y)
    assert least_risk + excess_risk(posterior, rule) == pytest.approx(error, abs=3e-3)
    for naming in (rule, ~rule):
        assert clustering_risk(posterior, naming) == pytest.approx(min(error, 1 - error), abs=3e-3)


def test_posterior_error_bounds_the_excess_risk(rng):
    posterior, estimated = rng.random((2, 500))
    assert 0 < excess_risk(posterior, estimated) <= 2 * posterior_error(posterior, estimated)
    assert posterior_error([0.2, 0.9], [0.5, 0.6]) == pytest.approx(0.3)
    assert posterior_error(posterior, 1 - posterior, allow_flip=True) == 0


def test_other_codings_are_refused():
    with pytest.raises(ValueError, match="got -1"):
        excess_risk([0.2, 0.9], [-1, 1])
