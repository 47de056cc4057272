"""Shapes with known Betti numbers over Z/2, and the conditions under which they are sampled.

Only ``TUNING`` may inform the method and its constants. The shapes of ``PAIRS`` were written two
of a kind at a time, and a seeded coin sends one of each pair to ``TESTING``.

A shape's ``feature`` is the radius of its narrowest hole or half its narrowest gap. Its ``size``
is the least of ``SIZES`` with about 10 points to a feature's length on a curve, 12 to its square
on a surface and 12 to its cube in a solid. A sheet without holes needs 5.
"""

import zlib
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy import cos, pi, sin

from skmanifoldtopo import datasets

CONDITIONS = ("clean", "noise", "uneven", "outliers", "50-D")
SIZES = (300, 600, 1000, 2000, 3000)


class Shape(NamedTuple):
    name: str
    betti: tuple[int, int, int]
    feature: float
    size: int
    draw: Callable[[np.random.Generator, int], np.ndarray]


def sample(shape, condition, seed, n=None):
    """Draw a shape under one condition, by default at a random size that is large enough."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{shape.name} {condition}".encode())])
    n = n or int(rng.choice([size for size in SIZES if size >= shape.size]))
    if condition == "uneven":
        pool = shape.draw(rng, 20 * n)
        height = pool @ rng.normal(size=pool.shape[1])
        return _choose(rng, pool, 8 ** (height / np.ptp(height)), n)
    X = shape.draw(rng, n)
    if condition == "noise":
        return X + rng.uniform(0.05, 0.15) * shape.feature * rng.normal(size=X.shape)
    if condition == "outliers":
        rows = rng.permutation(len(X))[: round(rng.uniform(0.02, 0.05) * len(X))]
        X[rows] = X.min(axis=0) + np.ptp(X, axis=0) * rng.uniform(-0.1, 1.1, X[rows].shape)
    if condition == "50-D":
        X = X @ np.linalg.qr(rng.normal(size=(50, X.shape[1])))[0].T
        return X + rng.uniform(0.04, 0.1) * shape.feature * rng.normal(size=X.shape)
    return X


def _choose(rng, pool, weights, n):
    return pool[np.argsort(rng.exponential(size=len(pool)) / weights)[:n]]


def made(maker, **options):
    return lambda rng, n: maker(n, random_state=rng.integers(2**31), **options)[0]


def curve(position, start=0.0, stop=2 * pi):
    """Sample a parametrised curve uniformly by length."""
    t = np.linspace(start, stop, 5000)
    steps = np.linalg.norm(np.diff(position(t), axis=1), axis=0)
    length = np.cumulative_sum(steps, include_initial=True)
    return lambda rng, n: np.column_stack(
        position(np.interp(rng.random(n) * length[-1], length, t))
    )


def ring(radius, x=0.0, y=0.0):
    return curve(lambda t: (x + radius * cos(t), y + radius * sin(t)))


def segment(start, end):
    return lambda rng, n: start + rng.random((n, 1)) * np.subtract(end, start)


def box(*half_widths):
    return lambda rng, n: rng.uniform(-1, 1, (n, len(half_widths))) * half_widths


def gaussian(*deviations):
    return lambda rng, n: rng.normal(size=(n, len(deviations))) * deviations


def extruded(draw, height):
    return lambda rng, n: np.column_stack([draw(rng, n), rng.uniform(0, height, n)])


def mapped(draw, function):
    return lambda rng, n: function(draw(rng, n))


def moved(draw, *offset):
    return mapped(draw, lambda X: X + offset)


def where(draw, condition):
    """Keep the points whose coordinates meet a condition that a fifth of them or more do."""

    def draw_kept(rng, n):
        pool = rng.permutation(draw(rng, 8 * n))
        return pool[condition(*pool.T)][:n]

    return draw_kept


def union(*draws, shares=None):
    def draw_parts(rng, n):
        weights = np.array(shares or [1] * len(draws))
        counts = rng.multinomial(n, weights / weights.sum())
        return np.vstack([draw(rng, count) for draw, count in zip(draws, counts, strict=True)])

    return draw_parts


def grid(position, *sides):
    """Take about n points, evenly spaced in parameters that run from 0 to ``sides``."""

    def draw_grid(rng, n):
        step = (np.prod(sides) / n) ** (1 / len(sides))
        axes = [np.linspace(0, side, round(side / step), endpoint=False) for side in sides]
        return np.column_stack(position(*(axis.ravel() for axis in np.meshgrid(*axes))))

    return draw_grid


def norm(*coordinates):
    return np.linalg.norm(coordinates, axis=0)


def fused_tori(*centres):
    """The surface of a union of solid tori, of radii 2 and 1, lying in one plane."""

    def is_outside(x, y, z):
        return np.all([norm(norm(x - a, y - b) - 2, z) > 1 - 1e-9 for a, b in centres], axis=0)

    return where(union(*(moved(torus, a, b, 0) for a, b in centres)), is_outside)


def cube_surface(rng, n):
    X = rng.uniform(-1, 1, (n, 3))
    X[np.arange(n), rng.integers(3, size=n)] = rng.choice([-1, 1], n)
    return X


def fibonacci_sphere(rng, n):
    z, angle = np.linspace(-1, 1, n), np.arange(n) * pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * cos(angle), np.sqrt(1 - z**2) * sin(angle), z])


def framed_grid(rng, n):
    X = grid(lambda x, y: (x - 2, y - 2), 4, 4)(rng, n * 4 // 3)
    return X[np.abs(X).max(axis=1) > 1]


def spiral(start, stop):
    return curve(lambda t: (t * cos(t), t * sin(t)), start * pi, stop * pi)


def flat(draw):
    return extruded(draw, 0)


sphere, torus = made(datasets.make_sphere), made(datasets.make_torus)
TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])

# fmt: off
BASIC = [
    Shape("circle", (1, 1, 0), 1, 300, ring(1)),
    Shape("linked circles", (2, 2, 0), 0.5, 300, made(datasets.make_linked_circles)),
    Shape("figure eight", (1, 2, 0), 0.7, 300, made(datasets.make_figure_eight)),
    Shape("sphere", (1, 0, 1), 1, 300, sphere),
    Shape("torus", (1, 2, 1), 1, 1000, torus),
    Shape("Klein bottle", (1, 2, 1), 1, 1000, made(datasets.make_klein_bottle)),
    Shape("Swiss roll", (1, 0, 0), 3, 1000, extruded(spiral(1.5, 4.5), 21)),
    Shape("disc", (1, 0, 0), 1, 300, where(box(1, 1), lambda x, y: norm(x, y) < 1)),
    Shape("three blobs", (3, 0, 0), 1, 300,
          union(*(moved(gaussian(1, 1), *at) for at in [(0, 0), (10, 0), (5, 9)]))),
]
PAIRS = [
    (Shape("trefoil", (1, 1, 0), 0.6, 600,
           curve(lambda t: (sin(t) + 2 * sin(2 * t), cos(t) - 2 * cos(2 * t), sin(3 * t)))),
     Shape("tennis seam", (1, 1, 0), 0.5, 300,
           curve(lambda t: (cos(t) + 0.4 * cos(3 * t), sin(t) - 0.4 * sin(3 * t), sin(2 * t))))),
    (Shape("theta", (1, 2, 0), 0.5, 300, union(ring(1), segment((-1, 0), (1, 0)), shares=(pi, 1))),
     Shape("tetrahedron's edges", (1, 3, 0), 0.7, 300,
           union(*(segment(*ends) for ends in combinations(TETRAHEDRON, 2))))),
    (Shape("spiral", (1, 0, 0), 3, 600, spiral(1, 6)),
     Shape("helix", (1, 0, 0), 0.6, 600, curve(lambda t: (cos(t), sin(t), t / 5), 0, 8 * pi))),
    (Shape("concentric circles", (2, 2, 0), 0.5, 600, union(ring(1), ring(2), shares=(1, 2))),
     Shape("crossing circles", (1, 3, 0), 0.5, 300, union(ring(1), ring(1, 1)))),
    (Shape("annulus", (1, 1, 0), 1, 300, made(datasets.make_annulus)),
     Shape("cylinder", (1, 1, 0), 1, 300, extruded(ring(1), 3))),
    (Shape("plate with two holes", (1, 2, 0), 1, 600,
           where(box(4, 2), lambda x, y: norm(abs(x) - 1.7, y) > 1)),
     Shape("sphere with three holes", (1, 2, 0), 0.55, 600,
           where(sphere, lambda x, y, z: (x < 0.83) & (0.866 * abs(y) - x / 2 < 0.83)))),
    (Shape("S sheet", (1, 0, 0), 1, 300,
           extruded(curve(lambda t: (sin(t), np.sign(t) * (cos(t) - 1)), -1.5 * pi, 1.5 * pi), 2)),
     Shape("scroll", (1, 0, 0), 3, 1000, extruded(spiral(1, 5), 14))),
    (Shape("bowl", (1, 0, 0), 1, 300, where(sphere, lambda x, y, z: z < 0.1)),
     Shape("saddle", (1, 0, 0), 0.7, 300,
           mapped(box(1, 1), lambda X: np.column_stack([X, X.prod(axis=1)])))),
    (Shape("ellipsoid", (1, 0, 1), 0.7, 600, mapped(sphere, lambda X: X * (2, 1, 0.7))),
     Shape("cube's surface", (1, 0, 1), 1, 300, cube_surface)),
    (Shape("flat torus", (1, 2, 1), 1, 600, made(datasets.make_flat_torus)),
     Shape("thin torus", (1, 2, 1), 1, 2000, made(datasets.make_torus, radius=4))),
    (Shape("genus 2", (1, 4, 1), 1, 2000, fused_tori((0, 0), (4.4, 0))),
     Shape("genus 3", (1, 6, 1), 1, 3000, fused_tori((0, 0), (4.4, 0), (8.8, 0)))),
    (Shape("projective plane", (1, 1, 1), 0.5, 600, made(datasets.make_projective_plane)),
     Shape("Moebius strip", (1, 1, 0), 1, 300, made(datasets.make_mobius_strip))),
    (Shape("ball", (1, 0, 0), 1, 300, where(box(1, 1, 1), lambda *X: norm(*X) < 1)),
     Shape("brick", (1, 0, 0), 1, 300, box(2, 1.5, 1))),
    (Shape("solid torus", (1, 1, 0), 1, 600,
           where(box(3, 3, 1), lambda x, y, z: norm(norm(x, y) - 2, z) < 1)),
     Shape("thick shell", (1, 0, 1), 1, 600,
           where(box(1.5, 1.5, 1.5), lambda *X: abs(norm(*X) - 1.25) < 0.25))),
    (Shape("one blob", (1, 0, 0), 1, 300, gaussian(2, 1, 1)),
     Shape("two unequal blobs", (2, 0, 0), 0.5, 300,
           union(gaussian(1.5, 1, 1), moved(gaussian(0.5, 0.5, 0.5), 10, 0, 0), shares=(3, 1)))),
    (Shape("large and small circle", (2, 2, 0), 0.2, 300, union(ring(1), ring(0.2, 2))),
     Shape("sphere and small circle", (2, 1, 1), 0.3, 600,
           union(sphere, flat(ring(0.3, 2.2)), shares=(3, 1)))),
    (Shape("large and small sphere", (2, 0, 2), 0.3, 600,
           union(sphere, moved(made(datasets.make_sphere, radius=0.3), 2.3, 0, 0))),
     Shape("ring round a blob", (2, 1, 0), 1, 300, union(ring(2.5), gaussian(0.2, 0.2)))),
    (Shape("grid with a hole", (1, 1, 0), 1, 300, framed_grid),
     Shape("Fibonacci sphere", (1, 0, 1), 1, 300, fibonacci_sphere)),
    (Shape("gridded torus", (1, 2, 1), 1, 1000,
           grid(lambda u, v: ((2 + cos(v)) * cos(u), (2 + cos(v)) * sin(u), sin(v)), 2*pi, 2*pi)),
     Shape("gridded cylinder", (1, 1, 0), 1, 300, grid(lambda u, z: (cos(u), sin(u), z), 2*pi, 3))),
    (Shape("cubic lattice", (1, 0, 0), 1, 300, grid(lambda *X: X, 2, 2, 2)),
     Shape("triangular lattice", (1, 0, 0), 1, 300,
           grid(lambda x, y: (x + y / 2, 0.866 * y), 2, 2))),
]
# These shapes, or clouds like them, informed the method after the split, so fresh ones stand in.
REPLACEMENTS = {
    "gridded torus": Shape("gridded Klein bottle", (1, 2, 1), 1, 1000, grid(
        lambda u, v: ((2 + cos(v)) * cos(u), (2 + cos(v)) * sin(u), sin(v) * cos(u / 2),
                      sin(v) * sin(u / 2)), 2 * pi, 2 * pi)),
    "spiral": Shape("oval spiral", (1, 0, 0), 3, 600,
                    mapped(spiral(1, 5.5), lambda X: X * (1.4, 1))),
    "one blob": Shape("banana", (1, 0, 0), 0.5, 300, mapped(
        gaussian(1.5, 0.5, 0.5), lambda X: X + np.outer(X[:, 0] ** 2 / 3, (0, 1, 0)))),
    "saddle": Shape("rippled sheet", (1, 0, 0), 0.7, 300, mapped(
        box(1.2, 0.9), lambda X: np.column_stack([X, 0.3 * sin(2.5 * X[:, 0] + X[:, 1])]))),
}
# fmt: on

_COINS = np.random.default_rng(0).integers(2, size=len(PAIRS))
_CHOSEN = [pair[1 - coin] for pair, coin in zip(PAIRS, _COINS, strict=True)]
TESTING = [REPLACEMENTS.get(shape.name, shape) for shape in _CHOSEN]
TUNING = BASIC + [shape for pair in PAIRS for shape in pair if shape not in TESTING]
