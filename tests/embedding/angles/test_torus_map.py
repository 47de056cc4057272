import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from skmanifoldtopo import TorusMap
from skmanifoldtopo.embedding._angles._kernel_ridge import RidgeSearch

GRID = np.indices((12, 12)).reshape(2, -1).T * (2 * np.pi / 12)


def torus(angles):
    u, v = angles.T
    return np.column_stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])


def errors(found, truth):
    return np.abs(np.angle(np.exp(1j * (found - truth))))


@pytest.fixture
def new(rng):
    return rng.uniform(0, 2 * np.pi, (200, 2))


def test_both_maps_on_a_torus(new):
    model = TorusMap().fit(torus(GRID), GRID)
    found = model.transform(torus(new))
    assert model.refine_
    assert errors(found, new).max() < 1e-6
    assert 0 <= found.min() <= found.max() < 2 * np.pi
    np.testing.assert_allclose(model.inverse_transform(new), torus(new), atol=1e-6)
    assert (
        errors(TorusMap(refine=False).fit(torus(GRID), GRID).transform(torus(new)), new).max()
        < 0.02
    )


@pytest.mark.parametrize("n_centres", [40, 15])
def test_residuals_are_those_of_really_leaving_a_row_out(rng, n_centres):
    X = rng.random((40, 2))
    y = np.sin(12 * X) + 0.2 * rng.normal(size=X.shape)
    search = RidgeSearch(X, y, np.arange(n_centres))
    while search.grow():
        pass
    fitted, residuals = search.fitted(), search.residuals
    columns, inner = fitted.activations(X), fitted.activations(fitted.centres)
    kernel, y = columns @ np.linalg.solve(inner, columns.T), y - fitted.mean

    def left_out(ridge):
        model = KernelRidge(alpha=ridge, kernel="precomputed")
        return y[0] - model.fit(kernel[1:, 1:], y[1:]).predict(kernel[:1, 1:])[0]

    assert any(np.allclose(left_out(10.0**-power), residuals[0], atol=1e-5) for power in range(10))


def test_centres_grow_with_the_detail_of_the_map(rng):
    angles, new = rng.uniform(0, 2 * np.pi, (2, 300, 1))

    def waves(angles, n_waves):
        phases = angles * np.arange(1, n_waves + 1)
        return np.hstack([np.cos(phases), np.sin(phases)])

    for n_waves, n_centres in ((2, range(5, 33)), (24, range(49, 129))):
        X = waves(angles, n_waves)
        model = TorusMap().fit(X + 0.01 * rng.normal(size=X.shape), angles)
        assert len(model._forward.centres) in n_centres
        assert np.abs(model.inverse_transform(new) - waves(new, n_waves)).mean() < 0.01
        assert errors(model.transform(waves(new, n_waves)), new).mean() < 0.002


def test_refining_finds_the_closest_rendering(rng, new):
    model = TorusMap(refine=True).fit(torus(GRID), GRID)
    X = torus(new) + 0.02 * rng.normal(size=(200, 3))
    closest = [np.arctan2(X[:, 1], X[:, 0]), np.arctan2(X[:, 2], np.hypot(*X.T[:2]) - 2)]
    assert errors(model.transform(X), np.transpose(closest)).max() < 1e-5
    assert np.isfinite(model.transform(X * 1e200)).all()


def test_error_estimate_and_choice_under_nuisance(rng, new):
    def observe(angles):
        X = torus(angles) + 0.02 * rng.normal(size=(len(angles), 3))
        nuisance = rng.normal(size=(len(angles), 1))
        return np.hstack([X + nuisance, nuisance])

    angles = rng.uniform(0, 2 * np.pi, (600, 2))
    model = TorusMap(n_centers=250).fit(observe(angles), angles)
    measured = errors(model.transform(observe(new)), new).mean(axis=0)
    assert not model.refine_
    assert measured.max() < 0.2
    np.testing.assert_allclose(model.angle_error_, measured, rtol=0.5)


def test_one_angle_in_degrees_from_wide_rows():
    def draw(degrees):
        return np.exp(3 * np.cos(np.radians(degrees)[:, None] - np.linspace(0, 6, 500)))

    known, new = np.arange(-180, 180, 15), np.array([3.0, 100.0, 359.0])
    model = TorusMap(period=360).fit(draw(known), known.tolist())
    np.testing.assert_allclose(model.transform(draw(new))[:, 0], new, atol=1e-2)
    np.testing.assert_allclose(model.inverse_transform(new + 720), draw(new), atol=1e-3)


def test_frame_order_and_copies_change_nothing(rng, new):
    X = torus(GRID) + 0.05 * rng.normal(size=(144, 3))
    expected = TorusMap().fit(X, GRID).transform(torus(new))
    rows = np.tile(rng.permutation(144), 2)
    for move in (lambda X: X + 1e9, lambda X: X[:, ::-1] * 1e-170, lambda X: X * 1e170):
        found = TorusMap().fit(move(X[rows]), GRID[rows]).transform(move(torus(new)))
        assert errors(found, expected).max() < 1e-5


def test_bad_input():
    with pytest.raises(ValueError, match="both to vary"):
        TorusMap().fit(np.ones((144, 3)), GRID)
    with pytest.raises(ValueError, match="angles contains NaN"):
        TorusMap().fit(torus(GRID), GRID * np.nan)
    with pytest.raises(ValueError, match="2 angles"):
        TorusMap().fit(torus(GRID), GRID).inverse_transform([1.0, 2.0])
