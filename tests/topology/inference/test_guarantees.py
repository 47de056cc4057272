import numpy as np
import pytest
from scipy.spatial.distance import cdist

from skmanifoldtopo import betti_numbers, confidence_band, nsw_sample_size, persistence
from skmanifoldtopo.datasets import make_circle

CIRCLE = {"volume": 2 * np.pi, "reach": 1, "dim": 1, "radius": 0.4, "delta": 0.05}


@pytest.mark.parametrize(
    ("dim", "radius", "expected"), [(1, 0.4, 225), (2, 0.4, 4161), (1, 0.25, 383), (2, 0.25, 11597)]
)
@pytest.mark.parametrize("unit", [1, 1e-20])
def test_sample_size_of_unit_spheres(dim, radius, expected, unit):
    volume = 2 * dim * np.pi * unit**dim
    size = nsw_sample_size(volume=volume, reach=unit, dim=dim, radius=radius * unit, delta=0.05)
    assert size == expected


def test_sample_size_suffices():
    size = nsw_sample_size(**CIRCLE)
    for seed in range(20):
        assert betti_numbers(make_circle(size, random_state=seed)[0], 0.4) == (1, 1, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"radius": 0.5}, "half the reach"), ({"delta": 1}, "delta"), ({"volume": 1e-3}, "same unit")],
)
def test_sample_size_outside_the_theorem(change, message):
    with pytest.raises(ValueError, match=message):
        nsw_sample_size(**CIRCLE | change)


def test_band_covers_the_circle():
    for seed in range(20):
        X, angles = make_circle(200, random_state=seed)
        widest = np.diff(np.sort(angles), append=angles.min() + 2 * np.pi).max()
        hausdorff = 2 * np.sin(widest / 4)
        assert hausdorff < confidence_band(X, filtration="cech", n_subsamples=20) / 2


def test_band_agrees_with_brute_force(rng):
    X, _ = make_circle(500)
    distances = cdist(X, X)
    gaps = [distances[rng.permutation(500)[:80]].min(axis=0).max() for _ in range(1000)]
    band = confidence_band(X, alpha=0.2, n_subsamples=400)
    assert band == pytest.approx(8 * np.quantile(gaps, 0.8), rel=0.05)


def test_band_keeps_the_loop_alone():
    X, _ = make_circle(2000, noise=0.01)
    lifetimes = np.diff(persistence(X, filtration="cech")[1])
    assert (lifetimes > confidence_band(X, filtration="cech", n_subsamples=50)).sum() == 1


def test_band_is_invariant():
    X, _ = make_circle(100, noise=0.05)
    band = pytest.approx(confidence_band(X))
    assert confidence_band(np.vstack([X[::-1], X]) @ [[0.6, 0.8], [-0.8, 0.6]] + 1e6) == band
    assert confidence_band(cdist(X, X), metric="precomputed", n_jobs=2) == band
    assert 2 * confidence_band(X * 1e170, filtration="cech") / 1e170 == band


def test_band_needs_points_and_subsamples(ring):
    with pytest.raises(ValueError, match="3 distinct points"):
        confidence_band(np.ones((9, 2)))
    with pytest.raises(ValueError, match="n_subsamples"):
        confidence_band(ring, alpha=0.001)
