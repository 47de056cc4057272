import inspect
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ripser import ripser
from scipy.spatial.distance import pdist
from scipy.stats import kstest

from skmanifoldtopo import datasets

# A Rips scale at which 200 spread-out points of each space have its homology.
SCALES = {
    "annulus": 1.0,
    "circle": 0.5,
    "figure_eight": 0.5,
    "flat_torus": 1.4,
    "klein_bottle": 1.65,
    "linked_circles": 0.5,
    "mobius_strip": 1.5,
    "projective_plane": 0.8,
    "sphere": 1.0,
    "torus": 1.6,
}


@pytest.mark.parametrize("field", [2, 3])
@pytest.mark.parametrize(("space", "scale"), SCALES.items())
def test_known_betti_numbers_agree_with_ripser(space, scale, field):
    X, _ = getattr(datasets, f"make_{space}")(3000)
    diagrams = ripser(X, maxdim=2, thresh=scale, coeff=field, n_perm=200)["dgms"]
    betti = tuple(np.isinf(bars[:, 1]).sum() for bars in diagrams)
    assert betti == datasets.known_betti_numbers(space, field=field)


@pytest.mark.parametrize("space", [*SCALES, "torus_curve", "image_patches"])
def test_noise_and_rotation_keep_the_sample(space):
    make = getattr(datasets, f"make_{space}")
    X, coordinates = make(200)
    rotated, same_coordinates = make(200, n_features=12)
    assert rotated.shape == (200, 12)
    assert_array_equal(coordinates, same_coordinates)
    assert_allclose(pdist(rotated), pdist(X), atol=1e-12)
    assert np.std(make(200, noise=0.1)[0] - X) == pytest.approx(0.1, rel=0.15)
    assert not np.allclose(make(200, random_state=1)[0], X)


@pytest.mark.parametrize("space", [*SCALES, "torus_curve", "image_patches"])
def test_signature_and_docstring_list_the_same_parameters(space):
    make = getattr(datasets, f"make_{space}")
    parameters = inspect.signature(make).parameters
    documented = re.findall(r"^(\w+) : ", make.__doc__.split("Returns")[0], re.MULTILINE)
    assert documented == list(parameters)
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    assert_array_equal(pickle.loads(pickle.dumps(make))(**defaults)[0], make()[0])


def test_coordinates_give_the_points():
    X, (u, v) = (part.T for part in datasets.make_torus(50, radius=3, tube_radius=0.5))
    ring = 3 + 0.5 * np.cos(v)
    assert_allclose(X, [ring * np.cos(u), ring * np.sin(u), 0.5 * np.sin(v)])
    X, (u, v) = (part.T for part in datasets.make_sphere(50))
    assert_allclose(X, [np.sin(v) * np.cos(u), np.sin(v) * np.sin(u), np.cos(v)])


@pytest.mark.parametrize("space", ["figure_eight", "torus_curve"])
def test_curves_are_uniform_by_length(space):
    X, angles = getattr(datasets, f"make_{space}")(20_000)
    lengths = np.linalg.norm(np.diff(X[np.argsort(angles)], axis=0), axis=1).cumsum()
    assert kstest(lengths / lengths[-1], "uniform").pvalue > 0.01


def test_torus_is_uniform_by_area():
    _, angles = datasets.make_torus(5000)
    assert kstest(angles[:, 1], lambda v: (2 * v + np.sin(v)) / (4 * np.pi)).pvalue > 0.01


def test_orbits_follow_the_map():
    clouds, labels = datasets.make_orbits(3, 50, rates=(2.5, 4.3))
    rate = np.array([2.5, 4.3])[labels, None]
    x, y = clouds[..., 0], clouds[..., 1]
    assert_allclose(x[:, 1:], (x + rate * y * (1 - y))[:, :-1] % 1)
    assert_allclose(y[:, 1:], (y[:, :-1] + (rate * x * (1 - x))[:, 1:]) % 1)
    turned, _ = datasets.make_orbits(3, 50, rates=(2.5, 4.3), rotate=True)
    assert_allclose(pdist(turned[0]), pdist(clouds[0]), atol=1e-12)
    assert not np.allclose(turned, clouds)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.make_circle(0), "n_samples"),
        (lambda: datasets.make_circle(noise=-1), "noise"),
        (lambda: datasets.make_sphere(n_features=2), "n_features"),
        (lambda: datasets.make_torus(tube_radius=2), "tube_radius"),
        (lambda: datasets.make_orbits(rates=[]), "rates"),
        (lambda: datasets.known_betti_numbers("teapot"), "space"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
