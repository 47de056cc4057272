"""The wide benchmark's inputs: each function gives ``(X, y)`` for a number of rows."""

from functools import cache

import numpy as np
from numpy.random import default_rng
from scipy import ndimage
from scipy.spatial import Delaunay
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances
from sklearn.utils import shuffle

from . import data

_fashion = cache(data.fashion_mnist)


def digits(n):
    return shuffle(*load_digits(return_X_y=True), n_samples=n, random_state=0)


def mnist(n):
    return shuffle(*data.mnist(), n_samples=min(n, 5000), random_state=0)


def fashion(n):
    return tuple(part[:n] for part in _fashion())


def fashion_images(n):
    X, y = fashion(n)
    return X.reshape(-1, 28, 28), y


def mnist_distances(n):
    X, y = mnist(n)
    return pairwise_distances(X), y


def turned_image(n):
    """One picture of Fashion-MNIST under noise, and the angles that it is turned by."""
    rng, image = default_rng(0), fashion_images(1)[0][0]
    angles = rng.uniform(0, 2 * np.pi, (n, 1))
    X = [ndimage.rotate(image, turn, reshape=False, order=1) for turn in np.degrees(angles[:, 0])]
    return np.reshape(X, (n, -1)) + rng.normal(0, 0.05, (n, 784)), angles


def _bend(flat):
    rng = default_rng(11)
    X = np.sin(flat @ rng.normal(size=(2, 24)) + rng.uniform(0, 6, 24))
    return X + rng.normal(0, 0.005, X.shape)


def sheet(n):
    """A rectangle bent into 24 columns, with three bands as classes."""
    flat = default_rng(0).random((n, 2)) * (3, 1.3)
    return _bend(flat), flat[:, 0].astype(int)


def two_sheets(n):
    X, y = sheet(n)
    return X + 2.0 * (y[:, None] == 0), y == 0


def loop(n):
    angles = default_rng(0).uniform(0, 2 * np.pi, (n, 1))
    return _bend(np.hstack([np.cos(angles), np.sin(angles)]) / 2), angles


def ellipsoid(n):
    points, noise = default_rng(0).normal(size=(2, n, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points * (1, 0.9, 0.8) + 0.01 * noise, np.zeros(n)


def triangles(n):
    mesh = Delaunay(default_rng(0).random((n // 2 + 20, 2))).simplices
    return shuffle(mesh, random_state=0)[:n], np.zeros(n)


def clouds(n):
    """Clouds of 80 points in the plane, of three kinds."""
    points, y = default_rng(0).normal(size=(n, 80, 2)), np.arange(n) % 3
    return points / np.linalg.norm(points, axis=2, keepdims=True) ** (y[:, None, None] * 0.4), y


def series(n):
    return default_rng(0).normal(size=(n, 200)).cumsum(axis=1), np.zeros(n)


def volume(n):
    """Slices of 64 by 64 voxels of smooth noise."""
    return ndimage.gaussian_filter(default_rng(0).random((n, 64, 64)), 2), np.zeros(n)


def two_diagrams(n):
    return default_rng(0).exponential(size=(2, n, 2)).cumsum(axis=2)


def diagrams(n):
    """Diagrams of 50 bars."""
    return list(default_rng(0).exponential(size=(n, 50, 2)).cumsum(axis=2)), np.arange(n) % 2
