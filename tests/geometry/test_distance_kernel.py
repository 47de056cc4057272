import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_swiss_roll

from skmanifoldtopo import DistanceKernel, GeodesicMetric

ANGLES = np.arange(60) * np.pi / 30
ROLL = make_swiss_roll(1100, random_state=0)[0]
SHAPES = {
    "two rows": ROLL[:2],
    "small roll": ROLL[:90],
    "roll": ROLL[:300],
    "large roll": ROLL,
    "copies": np.tile(ROLL[:50], (2, 1)),
    "polygon": np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]),
    "grid": np.indices((16, 16)).reshape(2, -1).T * 1.0,
    "far clusters": ROLL[:120] + 1e4 * (np.arange(120) % 3)[:, None],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_new_rows_get_the_exact_projection(rng, shape):
    X, metric = SHAPES[shape], GeodesicMetric(n_neighbors=min(8, len(SHAPES[shape]) - 1))
    table, new = metric.fit_transform(X), metric.transform(X[:20] + 0.1 * rng.random(X.shape[1]))
    model = DistanceKernel()
    kernel = model.fit_transform(table)
    values, vectors = np.linalg.eigh(np.exp(-((table / model.scale_) ** 2)))
    negative = vectors[:, : model.negative_directions_.shape[1]]
    expected = np.exp(-((new / model.scale_) ** 2))
    assert_allclose(kernel, (vectors * values.clip(0)) @ vectors.T, atol=1e-10)
    assert_allclose(model.transform(new), expected - expected @ negative @ negative.T, atol=1e-9)
    assert (kernel == kernel.T).all()
