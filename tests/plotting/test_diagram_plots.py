import matplotlib.pyplot as plt
import numpy as np
import pytest

from skmanifoldtopo import Diagrams, persistence
from skmanifoldtopo.plotting import plot_barcode, plot_betti_curves, plot_cycle, plot_diagram

DIAGRAMS = Diagrams([[[0, 1], [0, 2], [0, np.inf]], [[1, 3]], []])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("plot", [plot_diagram, plot_barcode, plot_betti_curves])
@pytest.mark.parametrize("diagrams", [DIAGRAMS, list(DIAGRAMS), DIAGRAMS[1], [[]], [[0, np.inf]]])
def test_every_form_is_drawn_on_the_given_axes(plot, diagrams):
    figure, ax = plt.subplots()
    assert plot(diagrams, ax=ax) is ax
    figure.canvas.draw()


def test_diagram_shows_immortal_bars_and_the_band():
    ax = plot_diagram(DIAGRAMS, band=0.5)
    deaths = ax.collections[0].get_offsets()[:, 1]
    assert deaths[:2].tolist() == [1, 2]
    assert 3 < deaths[2] < ax.get_ylim()[1]
    assert np.diff(ax.collections[-1].get_paths()[0].vertices).max() == pytest.approx(0.5)
    assert "immortal" in legend(ax)


def test_barcode_keeps_the_longest_and_says_so():
    ax = plot_barcode(DIAGRAMS, max_bars=2)
    assert ax.collections[0].get_segments()[1][1, 0] == 2
    assert "2 of 3" in legend(ax)[0]


def test_betti_curves_count_living_bars():
    for degree, line in enumerate(plot_betti_curves(DIAGRAMS).lines):
        for scale, count in line.get_xydata():
            assert count == DIAGRAMS.betti_numbers(scale)[degree]


@pytest.mark.parametrize("n_features", [2, 30])
def test_a_planar_loop_keeps_its_shape(ring, rng, n_features):
    X = ring @ np.linalg.qr(rng.normal(size=(n_features, 2)))[0].T
    ax = plot_cycle(X, persistence(X, representatives=True).cycle(1))
    np.testing.assert_allclose(np.linalg.norm(ax.collections[0].get_segments(), axis=2), 1)


@pytest.mark.parametrize("projection", [None, "3d"])
def test_a_surface_is_drawn_as_triangles(projection):
    X = np.vstack([np.eye(3), -np.eye(3)])
    cycle = persistence(X, max_dim=2, representatives=True).cycle(2)
    ax = plot_cycle(X, cycle, ax=plt.figure().add_subplot(projection=projection))
    ax.figure.canvas.draw()
    assert len(ax.collections[0].get_paths()) == 8
    with pytest.raises(ValueError, match="X has 3 rows"):
        plot_cycle(X[:3], cycle)
