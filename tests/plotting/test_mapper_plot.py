import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skmanifoldtopo import Mapper
from skmanifoldtopo.datasets import make_circle
from skmanifoldtopo.plotting import plot_mapper

X = np.vstack([make_circle(300, noise=0.03)[0], make_circle(100)[0] / 10 + [0, 3]])


@pytest.fixture(scope="module")
def mapper():
    yield Mapper(0).fit(X)
    plt.close("all")


def test_nodes_have_the_mean_place_and_value_of_their_rows(mapper):
    values = np.where(np.arange(len(X)) % 3, X[:, 1], np.nan)
    edges, dots = plot_mapper(mapper, values, positions=X).collections
    assert_allclose(dots.get_array(), [np.nanmean(values[rows]) for rows in mapper.nodes_])
    assert_allclose(dots.get_offsets(), [X[rows].mean(axis=0) for rows in mapper.nodes_])
    assert len(edges.get_segments()) == mapper.complex_.f_vector[1]


def test_the_layout_keeps_edges_short_and_nodes_apart(mapper):
    places = np.asarray(plot_mapper(mapper).collections[1].get_offsets())
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    assert gaps[tuple(mapper.complex_.simplices(1).T)].max() < 1.5
    assert gaps[np.triu_indices(len(gaps), 1)].min() > 0.5


def test_classes_stay_text(mapper):
    classes = pd.Series(np.where(X[:, 1] > 2, r"$\bad{$", "_ring"), name=r"$\worse{$")
    ax = plot_mapper(mapper, classes)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\bad{$", "_ring"]


def test_values_of_other_rows_are_refused(mapper):
    with pytest.raises(ValueError, match="each of 400 rows"):
        plot_mapper(mapper, [1, 2])
