"""
A circle up close, a torus from afar
====================================

Shape depends on scale. A curve wound 14 times round a torus is a circle, but balls wide enough to
join its turns fill in the surface. :func:`~skmanifoldtopo.infer_topology` reports the finest shape
that the sample supports, and the Betti curves show both.
"""

import matplotlib.pyplot as plt

from skmanifoldtopo import infer_topology, persistence
from skmanifoldtopo.datasets import make_torus_curve
from skmanifoldtopo.plotting import plot_betti_curves, plot_topology

X, _ = make_torus_curve(3000, n_turns=14)
report = infer_topology(X)
print(report)
diagrams = persistence(X, max_dim=2, filtration="cech")
for radius in (0.18, 0.8):
    print(f"Balls of radius {radius}: {diagrams.betti_numbers(radius)}")

figure = plt.figure(figsize=(11, 4.5), layout="constrained")
plot_topology(X, report, ax=figure.add_subplot(121, projection="3d"))
ax = plot_betti_curves(diagrams, ax=figure.add_subplot(122))
ax.set(
    xlim=(0, 1.1), yscale="linear", ylim=(-0.2, 4.2), title="Betti numbers of the union of balls"
)
plt.show()
