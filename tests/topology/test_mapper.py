from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

from skmanifoldtopo import Mapper
from skmanifoldtopo.datasets import make_circle, make_figure_eight, make_sphere

RING = make_circle(600, noise=0.05, random_state=0)[0]


def shape(X, *lens, **parameters):
    return Mapper(*lens, **parameters).fit(X).complex_.betti_numbers(max_dim=1)


@pytest.mark.parametrize("n_rows", [300, 1000, 10_000])
@pytest.mark.parametrize("noise", [0.02, 0.1, 0.2])
def test_one_loop_on_a_ring_and_none_on_a_disc(n_rows, noise):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        angles, errors = rng.uniform(0, 2 * np.pi, n_rows), rng.normal(0, noise, (n_rows, 2))
        ring = np.column_stack([np.cos(angles), np.sin(angles)])
        assert shape(ring + errors) == (1, 1)
        assert shape(ring * np.sqrt(rng.random((n_rows, 1))) + errors) == (1, 0)


def test_other_known_shapes():
    assert shape(make_figure_eight(2000, noise=0.03)[0]) == (1, 2)
    assert shape(make_blobs(900, centers=[[0, 0], [0, 20], [30, 0]], random_state=0)[0]) == (3, 0)
    sphere = Mapper([0, 1], n_intervals=6, overlap=0.3).fit(make_sphere(5000)[0])
    assert sphere.complex_.betti_numbers(max_dim=2) == (1, 0, 1)


@pytest.mark.parametrize("overlap", [0.3, 0.7])
def test_the_complex_is_the_nerve_of_nodes_that_cover_all_rows(overlap):
    X = make_circle(500, noise=0.25)[0]
    mapper = Mapper(overlap=overlap).fit(X)
    nodes = [set(rows) for rows in mapper.nodes_]
    assert set.union(*nodes) == set(range(len(X)))
    for size in 1, 2, 3:
        for simplex in combinations(range(len(nodes)), size):
            meet = set.intersection(*(nodes[k] for k in simplex))
            assert (simplex in mapper.complex_) == bool(meet)
    assert [set(np.flatnonzero(column)) for column in mapper.transform(X).T] == nodes


def test_every_form_of_one_lens_gives_one_graph():
    frame = pd.DataFrame(RING, columns=["a", "b"])
    wanted = [*map(list, Mapper(1).fit(RING).nodes_)]
    for lens in "b", ["b"], frame["b"], list(RING[:, 1]), RING[:, 1:], lambda X: X["b"]:
        assert [*map(list, Mapper(lens).fit(frame).nodes_)] == wanted
    assert shape(RING, PCA(1)) == (1, 1)


def test_a_given_clusterer_sees_each_slice():
    mapper = Mapper(0, n_intervals=5, overlap=0.3, clusterer=DBSCAN(0.3)).fit(RING)
    assert mapper.complex_.f_vector == (8, 8)
    for rows in mapper.nodes_:
        low, high = mapper.intervals_[0].T
        assert ((low <= RING[rows, 0].min()) & (RING[rows, 0].max() <= high)).any()
    assert Mapper(n_intervals=200, clusterer=KMeans(3, random_state=0)).fit(RING[:20]).nodes_


@pytest.mark.filterwarnings("ignore::skmanifoldtopo.SuspectDataWarning")
def test_wild_rows_and_copies_change_no_shape():
    assert shape(np.vstack([RING, [1e9, 0.5]])) == (1, 1)
    assert shape(np.repeat(RING, 20, axis=0)) == (1, 1)
    assert shape(np.ones((30, 2))) == (1, 0)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"lens": "c"}, "names no column"),
        ({"lens": np.ones(7)}, "600 rows of values"),
        ({"lens": np.full(600, np.nan)}, "NaN"),
        ({"lens": np.tile(RING, 4), "n_intervals": 9}, "one or two axes"),
        ({"overlap": 1}, "overlap"),
        ({"n_intervals": 0}, "n_intervals"),
        ({"clusterer": "dbscan"}, "fit_predict"),
        ({"clusterer": DBSCAN(1e-9)}, "every row as noise"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        Mapper(**parameters).fit(RING)
