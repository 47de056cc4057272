import matplotlib.pyplot as plt
import numpy as np
import pytest

from skmanifoldtopo.plotting import plot_nerve


@pytest.mark.parametrize(
    ("radius", "n_triangles", "n_edges", "betti"), [(0.1, 0, 0, (20, 0)), (0.35, 20, 40, (1, 1))]
)
def test_it_draws_every_disc_edge_and_triangle(ring, radius, n_triangles, n_edges, betti):
    figure, ax = plt.subplots()
    assert plot_nerve(ring, radius, ax=ax) is ax
    figure.canvas.draw()
    discs, triangles, edges, _ = ax.collections
    assert len(discs.get_offsets()) == 20
    assert (len(triangles.get_paths()), len(edges.get_paths())) == (n_triangles, n_edges)
    assert ax.get_xlim()[1] >= 1 + radius
    assert str(betti) in ax.get_title()
    plt.close(figure)


def test_points_must_be_planar():
    with pytest.raises(ValueError, match="3 coordinates"):
        plot_nerve(np.eye(3), 1)
