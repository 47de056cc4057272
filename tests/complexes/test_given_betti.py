"""Complexes with given Betti numbers, against a list of every complex on up to 5 vertices."""

from collections import defaultdict
from functools import cache
from itertools import combinations, islice, product
from math import comb

import gudhi
import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist

from skmanifoldtopo._utils import MemoryLimitError, memory_limit
from skmanifoldtopo.complexes import (
    _lightest,
    is_realizable,
    iter_complexes,
    lightest_complex,
    minimal_complex,
    minimal_f_vector,
)
from skmanifoldtopo.complexes._f_vectors import shadow

POINTS = np.array([(0, 0), (1, 0), (0, 2), (3, 1), (4, 4)])


def trimmed(numbers):
    return trimmed(numbers[:-1]) if numbers[-1] == 0 else tuple(numbers)


def f_vector(simplices):
    return tuple(np.bincount([len(simplex) - 1 for simplex in simplices]).tolist())


@cache
def every_complex(n):
    """Group all complexes on n vertices by the Betti numbers that gudhi gives them."""
    complexes = [frozenset(combinations(range(n), 1))]
    for size in range(2, n + 1):
        for simplex in combinations(range(n), size):
            faces = set(combinations(simplex, size - 1))
            complexes += [other | {simplex} for other in complexes if faces <= other]
    groups = defaultdict(set)
    for simplices in complexes:
        tree = gudhi.SimplexTree()
        for simplex in simplices:
            tree.insert(simplex)
        tree.compute_persistence(2, persistence_dim_max=True)
        groups[trimmed(tree.betti_numbers())].add(simplices)
    return groups


def assert_valid(found, X, betti, field=2):
    assert trimmed(found.complex.betti_numbers(field)) == betti
    assert found.complex.simplices(0).ravel().tolist() == list(range(len(X)))
    weights = [pdist(X[list(simplex)]).mean() for simplex in found.complex if len(simplex) > 1]
    assert found.weight == pytest.approx(sum(weights))


def test_shadow():
    assert (shadow(8, 3), shadow(1000, 3), shadow(0, 3)) == (10, 180, 0)


@pytest.mark.parametrize(
    ("betti", "counts"),
    [
        ((1,), (1,)),
        ((1, 1), (3, 3)),
        ((1, 2), (4, 5)),
        ((2, 1), (4, 3)),
        ((1, 2, 1), (5, 9, 4)),
        ((1, 0, 1), (4, 6, 4)),
        ((3, 0, 2), (7, 9, 7)),
        ((1, 10, 5), (8, 25, 13)),
        ((1, 0, 0, 1), (5, 10, 10, 5)),
        ((1, 1000, 1000), (51, 1230, 1180)),
    ],
)
def test_minimal(betti, counts):
    assert minimal_f_vector(betti) == minimal_f_vector(np.array([*betti, 0.0])) == counts
    built = minimal_complex(betti)
    assert built.f_vector == counts
    assert built.betti_numbers() == built.betti_numbers(3) == betti


def test_huge_betti_numbers_stay_exact():
    for betti in [np.array([10**12] * 4), (1, 10**400, 7)]:
        counts = minimal_f_vector(betti)
        assert sum(counts[::2]) - sum(counts[1::2]) == sum(betti[::2]) - sum(betti[1::2])
        assert is_realizable(counts, betti)
        assert not is_realizable((counts[0] - 1, counts[1] - 1, *counts[2:]), betti)
        with pytest.raises(MemoryLimitError, match="minimal_f_vector"):
            minimal_complex(betti)


@pytest.mark.parametrize(
    ("n", "n_complexes", "n_pairs"), [(1, 1, 1), (2, 2, 2), (3, 9, 5), (4, 114, 17), (5, 6894, 85)]
)
def test_against_brute_force(n, n_complexes, n_pairs):
    groups = every_complex(n)
    pairs = {(f_vector(simplices), betti) for betti in groups for simplices in groups[betti]}
    assert (sum(map(len, groups.values())), len(pairs)) == (n_complexes, n_pairs)
    for betti, expected in groups.items():
        for field in (2, 3):  # torsion needs six vertices
            found = list(map(frozenset, iter_complexes(betti, n_vertices=n, field=field)))
            assert len(found) == len(expected)
            assert set(found) == expected
        if n == 1 or betti not in every_complex(n - 1):
            assert minimal_f_vector(betti) == min(map(f_vector, expected))
    for counts, betti in pairs:
        built = minimal_complex(betti, f_vector=counts)
        assert (built.f_vector, trimmed(built.betti_numbers())) == (counts, betti)
    for counts in product([n], *(range(comb(n, size) + 2) for size in (2, 3, 4, 5))):
        euler = sum(counts[::2]) - sum(counts[1::2])
        for b0, b2, b3 in product(range(1, n + 2), range(6), range(2)):
            betti = (b0, b0 + b2 - b3 - euler, b2, b3)
            if betti[1] >= 0:
                assert is_realizable(counts, betti) == ((trimmed(counts), trimmed(betti)) in pairs)
    assert not is_realizable((n, 1), (n,))


def test_enumeration_on_six_vertices():
    assert sum(1 for _ in iter_complexes((2, 1), n_vertices=6)) == 12569


@pytest.mark.parametrize(("betti", "n"), [((1,), 60), ((1, 2, 1), 30), ((2, 10, 5, 1), 20)])
def test_enumeration_is_lazy(betti, n):
    first = set(islice(iter_complexes(betti, n_vertices=n), 20))
    assert len(first) == 20
    assert {(trimmed(found.betti_numbers()), found.f_vector[0]) for found in first} == {(betti, n)}


@pytest.mark.parametrize(
    ("betti", "weight", "method"),
    [
        ((1,), 8.398346, "formula"),
        ((2,), 5.236068, "formula"),
        ((1, 1), 10.634414, "formula"),
        ((2, 1), 7.472136, "formula"),
        ((1, 0, 1), 26.156763, "search"),
        ((1, 2, 1), 35.628899, "search"),
    ],
)
def test_lightest_known_weights(betti, weight, method):
    for X, unit in [
        (POINTS, 1),
        (POINTS + 1e9, 1),
        (POINTS * 1e170, 1e170),
        (POINTS / 1e170, 1e-170),
    ]:
        found = lightest_complex(X, betti)
        assert found.weight / unit == pytest.approx(weight, abs=1e-6)
        assert (found.is_optimal, found.method) == (True, method)


def test_lightest_against_brute_force(rng):
    for X in [*rng.normal(size=(4, 5, 2)), *rng.integers(2, size=(3, 5, 3)), np.zeros((5, 1))]:
        weigh = cache(lambda simplex, X=X: pdist(X[list(simplex)]).mean() if simplex[1:] else 0)
        for betti, complexes in every_complex(5).items():
            found = lightest_complex(X, betti)
            assert_valid(found, X, betti)
            assert found.is_optimal
            assert found.weight == pytest.approx(min(sum(map(weigh, c)) for c in complexes))


@pytest.mark.parametrize("betti", [(3, 2), (1, 0, 1), (2, 1, 1), (1, 1, 2), (1, 0, 0, 1)])
def test_search_finds_the_optimum_from_a_poor_start(rng, monkeypatch, betti):
    X = rng.normal(size=(7, 3))
    best, quick = lightest_complex(X, betti), lightest_complex(X, betti, method="heuristic")
    assert best.weight <= quick.weight <= 1.1 * best.weight
    poor = next(iter_complexes(betti, n_vertices=7))._arrays
    monkeypatch.setattr(_lightest.Heuristic, "candidates", lambda self: [poor])
    assert lightest_complex(X, betti, method="exact").weight == pytest.approx(best.weight)


def test_an_unfinished_search_claims_nothing(rng, monkeypatch):
    monkeypatch.setattr(_lightest, "_MAX_STEPS", 10)
    assert not lightest_complex(rng.normal(size=(9, 2)), (1, 2, 1)).is_optimal


@pytest.mark.parametrize("field", [2, 3])
def test_heuristic_has_the_betti_numbers(rng, field):
    for _ in range(40):
        betti = trimmed([int(rng.integers(1, 30)), *rng.integers(12, size=rng.integers(1, 4))])
        X = rng.normal(size=(minimal_f_vector(betti)[0] + rng.choice([0, 1, 30]), 2))
        found = lightest_complex(X, betti, field=field, method="heuristic")
        assert_valid(found, X, betti, field)
        assert found.is_optimal == (found.method == "formula")


def test_lightest_graph_under_other_metrics(rng):
    X = rng.normal(size=(200, 3))
    distances = cdist(X, X, "cityblock")
    tree = minimum_spanning_tree(distances).toarray()
    others = np.sort(distances[np.triu(tree + tree.T == 0, 1)])
    expected = pytest.approx(tree.sum() + others[:40].sum())
    assert lightest_complex(X, (1, 40), metric="manhattan").weight == expected
    assert lightest_complex(distances, (1, 40), metric="precomputed").weight == expected


@pytest.mark.parametrize(
    "call",
    [
        minimal_f_vector,
        minimal_complex,
        lambda betti: is_realizable((3, 3), betti),
        lambda betti: iter_complexes(betti, n_vertices=5),
        lambda betti: lightest_complex(POINTS, betti),
    ],
)
def test_impossible_betti_numbers(call):
    for betti in [(0, 1), (), (0,)]:
        with pytest.raises(ValueError, match="at least 1"):
            call(betti)
    for betti in [(1, -1), (1.5,), (1, np.nan), (np.inf,), (True,), ("1",), 2, "12", {1, 2}]:
        with pytest.raises(ValueError, match="integers"):
            call(betti)


def test_other_refusals():
    with pytest.raises(ValueError, match="need at least 5; got 4"):
        iter_complexes((1, 2, 1), n_vertices=4)
    with pytest.raises(ValueError, match="need at least 6; got 5"):
        lightest_complex(POINTS, (6,))
    with pytest.raises(ValueError, match="No complex has"):
        minimal_complex((1, 2), f_vector=(3, 4))
    with pytest.raises(MemoryLimitError):
        iter_complexes((1,), n_vertices=10**6)
    with pytest.raises(ValueError, match="dense distances"):
        lightest_complex(
            sparse.eye_array(3, k=1) + sparse.eye_array(3, k=-1), (1,), metric="precomputed"
        )
    with memory_limit(0.1), pytest.raises(MemoryLimitError, match="heuristic"):
        lightest_complex(np.arange(200.0)[:, None], (1, 0, 1), method="exact")
    with memory_limit(0.001), pytest.raises(MemoryLimitError, match="sample"):
        lightest_complex(np.zeros((1000, 1)), (1, 1))


@pytest.mark.parametrize("n_trees", [1, 7, 1000])
def test_a_euclidean_forest_needs_no_table(rng, n_trees):
    X = rng.normal(size=(1000, 5))
    with memory_limit(0.001):
        found = lightest_complex(X, (n_trees,))
    assert_valid(found, X, (n_trees,))
    assert found.weight == pytest.approx(linkage(X)[: 1000 - n_trees, 2].sum())
