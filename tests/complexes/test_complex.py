import pickle
from itertools import combinations

import gudhi
import numpy as np
import pandas as pd
import pytest

from skmanifoldtopo._utils import MemoryLimitError
from skmanifoldtopo.complexes import SimplicialComplex

PROJECTIVE_PLANE = [
    tuple(map(int, face))
    for face in ["012", "023", "034", "045", "015", "124", "235", "134", "245", "135"]
]


def grid_surface(n, twisted):
    def vertex(i, j):
        return i % n * n + (-j if twisted and i == n else j) % n

    return SimplicialComplex(
        (vertex(i, j), corner, vertex(i + 1, j + 1))
        for i in range(n)
        for j in range(n)
        for corner in (vertex(i + 1, j), vertex(i, j + 1))
    )


@pytest.mark.parametrize(
    ("space", "mod_2", "mod_odd"),
    [
        (SimplicialComplex([]), (), ()),
        (SimplicialComplex([[0], [5], [-2]]), (3,), (3,)),
        (SimplicialComplex(combinations(range(3), 2)), (1, 1), (1, 1)),
        (SimplicialComplex(combinations(range(6), 5)), (1, 0, 0, 0, 1), (1, 0, 0, 0, 1)),
        (SimplicialComplex(PROJECTIVE_PLANE), (1, 1, 1), (1, 0, 0)),
        (grid_surface(7, twisted=False), (1, 2, 1), (1, 2, 1)),
        (grid_surface(7, twisted=True), (1, 2, 1), (1, 1, 0)),
    ],
)
def test_known_spaces(space, mod_2, mod_odd):
    assert space.betti_numbers() == mod_2
    assert space.betti_numbers(3) == space.betti_numbers(field=46337) == mod_odd
    assert space.euler_characteristic == sum(mod_2[::2]) - sum(mod_2[1::2])
    assert space.betti_numbers(max_dim=1) == (*mod_2, 0, 0)[:2]


@pytest.mark.parametrize("field", [2, 3, 11])
def test_random_complexes_agree_with_gudhi(rng, field):
    for _ in range(60):
        labels = rng.choice(10 ** rng.integers(2, 9), rng.integers(6, 25), replace=False)
        simplices = [
            rng.choice(labels, rng.integers(1, 6), replace=False)
            for _ in range(rng.integers(1, 200))
        ]
        tree = gudhi.SimplexTree()
        for simplex in simplices:
            tree.insert(simplex.tolist())
        space = SimplicialComplex(simplices)
        assert set(space) == {tuple(simplex) for simplex, _ in tree.get_simplices()}
        assert space.to_simplex_tree() == tree
        assert SimplicialComplex.from_simplex_tree(tree) == space
        tree.compute_persistence(field, persistence_dim_max=True)
        assert list(space.betti_numbers(field)) == tree.betti_numbers()


def test_boundary_follows_the_definition():
    space = SimplicialComplex([(3, 9, 4, 20), (1, 3, 9), (7,)])
    for k in range(1, 5):
        faces = list(map(tuple, space.simplices(k - 1).tolist()))
        expected = np.zeros((len(faces), len(space.simplices(k))), dtype=int)
        for column, simplex in enumerate(map(tuple, space.simplices(k).tolist())):
            for i in range(k + 1):
                expected[faces.index(simplex[:i] + simplex[i + 1 :]), column] = (-1) ** i
        np.testing.assert_array_equal(space.boundary(k).toarray(), expected)
        assert not (space.boundary(k - 1) @ space.boundary(k)).toarray().any()
    assert space.boundary(0).shape == (0, 6)


def test_acts_as_an_immutable_set():
    space = SimplicialComplex([(2, 1, 0), (3, 2), (9,), (0, 1)])
    assert len(space) == 10
    assert (3, 2) in space
    assert not any(simplex in space for simplex in [(0, 3), (), (10,), (0, 1, 2, 3)])
    assert space.maximal_simplices() == [(9,), (2, 3), (0, 1, 2)]
    assert len({space, SimplicialComplex(space), pickle.loads(pickle.dumps(space))}) == 1
    with pytest.raises(ValueError, match="read-only"):
        space.simplices(1)[0, 0] = 5


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, np.float32, np.uint8])
def test_tables_of_simplices(convert):
    assert SimplicialComplex(convert(PROJECTIVE_PLANE)) == SimplicialComplex(PROJECTIVE_PLANE)


@pytest.mark.parametrize("check", [True, False])
def test_from_arrays(rng, check):
    space = grid_surface(5, twisted=True)
    arrays = [rng.permutation(space.simplices(k).copy()) for k in range(5)]
    assert SimplicialComplex.from_arrays(arrays, check=check) == space


@pytest.mark.parametrize("k", [0, 1])
def test_from_arrays_finds_any_missing_face(k):
    arrays = [SimplicialComplex(PROJECTIVE_PLANE).simplices(size) for size in range(3)]
    for missing in [*range(len(arrays[k])), slice(None)]:
        with pytest.raises(ValueError, match="is missing"):
            SimplicialComplex.from_arrays(
                [*arrays[:k], np.delete(arrays[k], missing, axis=0), *arrays[k + 1 :]]
            )


def test_simplex_tree_at_a_scale(ring):
    tree = gudhi.RipsComplex(points=ring).create_simplex_tree(2)
    assert SimplicialComplex.from_simplex_tree(tree, max_scale=0.4).f_vector == (20, 20)


@pytest.mark.parametrize(
    ("simplices", "message"),
    [
        ([0, 1], "collection of simplices"),
        ([(0, 0)], "repeats a vertex"),
        ([(0, 0.5)], "integers; got 0.5"),
        ([(0, np.nan)], "integers; got nan"),
        (["ab"], "integers; got 'a'"),
        ([(2**70,)], "64-bit"),
    ],
)
def test_bad_simplices(simplices, message):
    with pytest.raises(ValueError, match=message):
        SimplicialComplex(simplices)


def test_refusals():
    with pytest.raises(MemoryLimitError):
        SimplicialComplex([range(40)])
    with pytest.raises(ValueError, match="prime"):
        SimplicialComplex([(0, 1)]).betti_numbers(4)
    with pytest.raises(ValueError, match="Renumber"):
        SimplicialComplex([(0, 2**40)]).to_simplex_tree()


def test_large_vertices_of_high_simplices(rng):
    labels = np.sort(rng.choice(2**31, 7, replace=False))
    space = SimplicialComplex(combinations(labels[::-1], 6))
    assert space.simplices(3).tolist() == list(map(list, combinations(labels, 4)))
    assert space.betti_numbers() == (1, 0, 0, 0, 0, 1)


def test_any_64_bit_vertices(rng):
    labels = rng.integers(-(2**63), 2**63, 6)
    space = SimplicialComplex(labels[np.array(PROJECTIVE_PLANE)])
    assert space.simplices(0).ravel().tolist() == sorted(labels.tolist())
    assert space.betti_numbers() == (1, 1, 1)
