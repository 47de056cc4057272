import pickle
from itertools import combinations

import gudhi
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from skmanifoldtopo import persistence
from skmanifoldtopo.complexes import SimplicialComplex

KINDS = ["ordinary", "relative", "extended+", "extended-"]


def listed(diagrams):
    return [sorted(bars.tolist()) for bars in diagrams]


def lower_star_tree(faces, values):
    tree = gudhi.SimplexTree()
    for simplex in SimplicialComplex([*faces.tolist(), *[[v] for v in range(len(values))]]):
        tree.insert(simplex, values[list(simplex)].max())
    return tree


@pytest.mark.parametrize("size", [2, 3])
def test_random_meshes_match_a_tree_built_by_hand(rng, size):
    every = np.array(list(combinations(range(9), size)))
    for _ in range(20):
        faces, values = rng.permutation(every)[:14], rng.normal(size=9).round(1)
        tree = lower_star_tree(faces, values)
        pairs = tree.persistence(2, persistence_dim_max=True)
        expected = [sorted(list(bar) for k, bar in pairs if k == degree) for degree in range(3)]
        assert listed(persistence(faces, values=values, max_dim=2)) == expected
        tree.extend_filtration()
        found = persistence(faces, values=values, max_dim=2, extended=True)
        for kind, pairs in zip(KINDS, tree.extended_persistence(2), strict=True):
            for degree, bars in enumerate(listed(found.part(kind))):
                theirs = [np.sort(np.round(bar, 9)).tolist() for k, bar in pairs if k == degree]
                assert_allclose(bars, sorted(theirs))


def test_every_form_of_a_loop_with_a_tail():
    edges, values = np.array([[0, 1], [1, 2], [2, 0], [2, 3], [3, 4]]), [1, 2, 3, 5, 4]
    upper = sparse.coo_array((np.ones(5), edges.T), shape=(5, 5))
    spread = SimplicialComplex(10 * edges)
    for graph in (edges.tolist(), upper, (upper + upper.T).toarray() > 0, spread):
        assert listed(persistence(graph, values=values)) == [[[1, np.inf], [4, 5]], [[3, np.inf]]]
    diagrams = pickle.loads(pickle.dumps(persistence(upper, values=values, extended=True)))
    assert listed(diagrams) == [[[1, 5], [4, 5]], [[1, 3]]]
    assert [kinds.tolist() for kinds in diagrams.kinds] == [
        ["ordinary", "extended+"],
        ["extended-"],
    ]
    assert listed(persistence(upper, values=values, superlevel=True))[0] == [[-5, np.inf]]


@pytest.mark.parametrize("n_vertices", [1, 3])
def test_constant_values(n_vertices):
    graph, values = np.ones((n_vertices, n_vertices)), [7] * n_vertices
    assert listed(persistence(graph, values=values))[0] == [[7, np.inf]]
    assert listed(persistence(graph, values=values, extended=True)) == [[], []]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 5]], {"values": [1, 2]}, "numbered from 0 to 1"),
        ([[0.5, 0.1]], {"values": [1, 2]}, "adjacency matrix"),
        (np.eye(6), {"values": [1, 2]}, "6 vertices, but 2 values"),
        ([[0, 1]], {"filtration": "lower_star"}, "needs values="),
        ([[0, 1]], {"values": [1, 2], "extended": True, "max_scale": 1}, "max_scale"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        persistence(X, **options)
