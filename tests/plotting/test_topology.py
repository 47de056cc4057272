import matplotlib.pyplot as plt
import numpy as np
import pytest

from skmanifoldtopo import infer_topology
from skmanifoldtopo.datasets import make_circle
from skmanifoldtopo.plotting import plot_evidence, plot_topology


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("n_features", [2, 3, 5])
def test_loop_and_outlier_are_drawn(n_features):
    X = np.vstack([make_circle(200, n_features=n_features)[0], np.zeros(n_features)])
    ax = plot_topology(X, infer_topology(X))
    ax.figure.canvas.draw()
    assert [line.get_label() for line in ax.lines] == ["component 1", "loop 1", "set aside"]
    assert "(1, 1, 0)" in ax.get_title()


def test_evidence_starts_from_the_threshold(ring):
    report = infer_topology(ring)
    ends = [patch.get_x() + patch.get_width() for patch in plot_evidence(report).patches]
    assert ends == pytest.approx([bar.evidence for bar in report.bars])


def test_mismatched_arguments(ring):
    with pytest.raises(ValueError, match="has 5 rows"):
        plot_topology(ring[:5], infer_topology(ring))
    with pytest.raises(ValueError, match="infer_topology"):
        plot_evidence((1, 1, 0))
