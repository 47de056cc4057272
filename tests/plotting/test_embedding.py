import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from skmanifoldtopo import LaplacianEigenmaps, LocalityPreservingProjection
from skmanifoldtopo.plotting import plot_embedding


def draw(*args, **options):
    ax = plot_embedding(*args, **options, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    return ax


def test_each_row_has_the_colour_of_its_name_and_the_unlabelled_lie_beneath():
    names = ["$\\a$", "_b", None, "_b", None]
    ax = draw(pd.DataFrame({"x": range(5), "y": range(5)}), names)
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["\\$\\a\\$", "_b", "unlabelled"]
    shades = [tuple(dot.get_color()) for dot in legend.legend_handles]
    found = [
        {
            int(x): shades.index(tuple(color))
            for (x, _), color in zip(dots.get_offsets(), dots.get_facecolors(), strict=True)
        }
        for dots in ax.collections
    ]
    assert found == [{2: 2, 4: 2}, {0: 0, 1: 1, 3: 1}]


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_a_fitted_estimator(ring, n_components):
    model = LaplacianEigenmaps(n_components).fit(ring)
    drawn = draw(model).collections[0].get_offsets()
    np.testing.assert_array_equal(
        np.sort(drawn[:, 1]), np.sort(model.embedding_[:, min(n_components - 1, 1)])
    )


def test_numbers_get_a_colour_bar_and_many_classes_no_legend(rng):
    points = rng.random((200, 2))
    assert len(draw(points, points[:, 0]).figure.axes) == 2
    ax = draw(points, np.arange(200) % 50)
    assert (ax.get_legend(), len(ax.figure.axes)) == (None, 1)
    assert len(np.unique(ax.collections[0].get_facecolors(), axis=0)) == 50


def test_many_rows_become_an_image_under_the_few_labelled_ones(rng):
    points = rng.random((150_000, 2)) * [4, 1]
    points[0] = 1e6
    ax = draw(points, np.where(np.arange(len(points)) < 10, 1, -1), unlabeled=-1)
    assert ax.images[0].get_extent() == pytest.approx([0, 4, 0, 1], abs=1e-3)
    assert len(ax.collections[0].get_offsets()) == 9
    assert ax.get_xlim() == pytest.approx((0, 4), abs=0.3)
    image = draw(points, points[:, 0] > 2).images[0].get_array()
    blue, red = (np.mean(half[..., 2] - half[..., 0]) for half in np.hsplit(image, 2))
    assert blue > 0 > red


def test_bad_input(ring):
    with pytest.raises(ValueError, match="fit_transform"):
        draw(LocalityPreservingProjection().fit(ring))
    with pytest.raises(ValueError, match="inconsistent"):
        draw(ring, [0, 1])
