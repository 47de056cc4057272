"""
A loop among outliers
=====================

The loop of a unit circle should die near 1.73. Scattered points inside it fill the hole far sooner,
and add loops of their own. Weighting each point by its distance to measure makes sparse points
arrive late, which restores the gap between the one real bar and the noise.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import persistence
from skmanifoldtopo.datasets import make_circle
from skmanifoldtopo.plotting import plot_cycle, plot_diagram

circle, _ = make_circle(400, noise=0.03)
X = np.vstack([circle, np.random.default_rng(0).uniform(-1.2, 1.2, (120, 2))])

figure, axes = plt.subplots(2, 2, figsize=(8, 8), layout="constrained")
for (left, right), dtm_neighbors in zip(axes, [None, 30], strict=True):
    diagrams = persistence(X, dtm_neighbors=dtm_neighbors, representatives=True)
    plot_diagram(diagrams, ax=left).set_title(f"dtm_neighbors={dtm_neighbors}")
    plot_cycle(X, diagrams.cycle(1), ax=right).set_title("Loop of the longest bar")
plt.show()
