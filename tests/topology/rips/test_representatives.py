import pickle
from collections import Counter
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from skmanifoldtopo import persistence
from skmanifoldtopo.topology._rips import _driver


def diameter(distances, simplex):
    return distances[np.ix_(simplex, simplex)].max()


def simplices_up_to(distances, size, scale):
    everything = combinations(range(len(distances)), size)
    return [simplex for simplex in everything if diameter(distances, simplex) <= scale]


def boundary_matrix(faces, simplices):
    place = {face: row for row, face in enumerate(faces)}
    matrix = np.zeros((len(faces), len(simplices)), dtype=np.int64)
    for column, simplex in enumerate(simplices):
        for k in range(len(simplex)):
            matrix[place[simplex[:k] + simplex[k + 1 :]], column] = (-1) ** k
    return matrix


def as_vector(chain, simplices):
    total = Counter()
    for simplex, coefficient in zip(chain.simplices.tolist(), chain.coefficients, strict=True):
        n_swaps = sum(a > b for a, b in combinations(simplex, 2))
        total[tuple(sorted(simplex))] += (-1) ** n_swaps * coefficient
    return np.array([total[simplex] for simplex in simplices])


def is_in_span(matrix, vector, field):
    rows = np.vstack([matrix.T, vector]) % field
    for index, row in enumerate(rows[:-1]):
        if row.any():
            pivot = row.nonzero()[0][0]
            factors = rows[index + 1 :, pivot] * pow(int(row[pivot]), -1, field) % field
            rows[index + 1 :] = (rows[index + 1 :] - np.outer(factors, row)) % field
    return not rows[-1].any()


def random_case(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 9, 78) * 1.0 if seed % 2 else rng.random(78)
    distances = squareform(lengths)
    max_scale = np.quantile(lengths, 0.6) if seed % 3 == 0 else np.inf
    field = (2, 3, 47, 5)[seed // 2 % 4]
    X = (
        sparse.coo_array(np.triu(distances * (distances <= max_scale)))
        if seed % 6 == 0
        else distances
    )
    if sparse.issparse(X):
        X.resize((30, 30))  # isolated vertices keep it on the sparse path
    options = {"max_dim": 2, "field": field, "max_scale": max_scale, "representatives": True}
    return distances, persistence(X, metric="precomputed", **options)


def last_scale(distances, diagrams, death):
    return distances[(distances < death) & (distances <= diagrams.max_scale)].max()


@pytest.mark.parametrize("degree", [1, 2])
def test_cycles_are_born_on_time_and_bound_nothing_while_they_live(degree):
    n_checked = 0
    for seed in range(24):
        distances, diagrams = random_case(seed)
        for bar, (birth, death) in enumerate(diagrams[degree]):
            cycle, field = diagrams.cycle(degree, bar), diagrams.field
            scale = last_scale(distances, diagrams, death)
            faces, cells, cofaces = (
                simplices_up_to(distances, degree + k, scale) for k in range(3)
            )
            vector = as_vector(cycle, cells)
            assert max(diameter(distances, simplex) for simplex in cycle.simplices) == birth
            assert not (boundary_matrix(faces, cells) @ vector % field).any()
            assert not is_in_span(boundary_matrix(cells, cofaces), vector, field)
            assert ((cycle.coefficients > 0) & (cycle.coefficients < field)).all()
            n_checked += 1
    assert n_checked > 20


def test_cleaning_the_pool_changes_nothing(monkeypatch, rng):
    distances = squareform(rng.random(80 * 79 // 2))
    options = {"metric": "precomputed", "max_dim": 2, "field": 5, "representatives": True}
    expected = persistence(distances, **options)
    cleaner = Mock(wraps=_driver.without_garbage)
    monkeypatch.setattr(_driver, "without_garbage", cleaner)
    monkeypatch.setattr(_driver, "_LEAST_POOL_TO_CLEAN", 1)
    found = persistence(distances, **options)
    assert {call.args[0].degree for call in cleaner.call_args_list} == {1, 2}
    np.testing.assert_equal(list(found), list(expected))
    for bar in range(len(found[1])):
        np.testing.assert_equal(found.cocycle(bar), expected.cocycle(bar))


def test_cocycles_vanish_on_triangles_and_detect_their_cycle():
    for seed in range(24):
        distances, diagrams = random_case(seed)
        for bar, death in enumerate(diagrams[1][:, 1]):
            scale = last_scale(distances, diagrams, death)
            edges, triangles = (simplices_up_to(distances, size, scale) for size in (2, 3))
            cocycle = as_vector(diagrams.cocycle(bar), edges)
            assert not (cocycle @ boundary_matrix(edges, triangles) % diagrams.field).any()
            assert cocycle @ as_vector(diagrams.cycle(1, bar), edges) % diagrams.field


def test_simplices_arrive_at_the_ends_of_their_bars():
    for seed in range(1, 6):
        distances, diagrams = random_case(seed)
        for degree, bars in enumerate(diagrams):
            for bar, (birth, death) in enumerate(bars):
                first, last = (
                    diagrams.birth_simplex(degree, bar),
                    diagrams.death_simplex(degree, bar),
                )
                assert (len(set(first)), diameter(distances, first)) == (degree + 1, birth)
                if death == np.inf:
                    assert last is None
                else:
                    assert (len(set(last)), diameter(distances, last)) == (degree + 2, death)


def test_the_loop_of_a_ring_is_the_ring_in_order(ring):
    steps = np.diff(persistence(ring, representatives=True).cycle(1).simplices) % 20
    assert len(steps) == 20
    assert np.unique(steps).tolist() in ([1], [19])


def test_the_void_of_a_sphere_is_wrapped_once(rng):
    X = rng.normal(size=(300, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    cycle = persistence(X, max_dim=2, field=47, representatives=True).cycle(2)
    signed = np.where(cycle.coefficients > 23, cycle.coefficients - 47, cycle.coefficients)
    volume = signed @ np.linalg.det(X[cycle.simplices]) / 6
    assert abs(volume) == pytest.approx(4 * np.pi / 3, rel=0.15)


def test_indices_name_the_callers_rows_under_landmarks(rng):
    angles = rng.uniform(0, 2 * np.pi, 500)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    diagrams = persistence(X, n_landmarks=30, representatives=True)
    loop = diagrams.cycle(1)
    assert set(loop.vertices) <= set(diagrams.landmarks)
    assert np.linalg.norm(np.diff(X[loop.simplices], axis=1), axis=2).sum() > 6
    assert set(diagrams.cocycle().vertices) <= set(diagrams.landmarks)
    assert pdist(X[list(diagrams.death_simplex(1))]).max() == pytest.approx(diagrams[1][-1, 1])


def test_representatives_survive_pickling_and_changes_to_the_input(ring):
    distances = squareform(pdist(ring))
    diagrams = persistence(distances, metric="precomputed", representatives=True)
    expected = diagrams.cocycle().simplices
    distances[:] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(diagrams)).cocycle().simplices, expected)


def test_requests_that_cannot_be_met_name_the_remedy(ring):
    with pytest.raises(ValueError, match="representatives=True"):
        persistence(ring).cycle(1)
    diagrams = persistence(ring, representatives=True)
    with pytest.raises(ValueError, match="max_dim=2"):
        diagrams.cycle(2)
    with pytest.raises(ValueError, match="bar must be"):
        diagrams.cycle(1, 5)
    with pytest.raises(ValueError, match="no bar of degree 1"):
        persistence(ring[:3], representatives=True).cocycle()
