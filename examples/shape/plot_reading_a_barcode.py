"""
How to read a barcode
=====================

Grow a disc round each point. A loop is born when the discs close round a gap, and dies when they
fill it. :func:`~skmanifoldtopo.persistence` records each such life as a bar. The two rings give two
long bars, and the larger ring the longer one.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import persistence
from skmanifoldtopo.plotting import plot_barcode, plot_diagram, plot_nerve

rng = np.random.default_rng(0)
large, small = (np.exp(2j * np.pi * np.arange(n) / n) for n in (16, 9))
points = np.concatenate([large, 1.8 + 0.5 * small])
X = np.column_stack([points.real, points.imag]) + rng.normal(scale=0.04, size=(25, 2))
diagrams = persistence(X, filtration="cech")
print(diagrams)

radii = [0.1, 0.3, 0.6]
figure, axes = plt.subplot_mosaic("ABC;DDE", figsize=(11, 6.2), layout="constrained")
for name, radius in zip("ABC", radii, strict=True):
    plot_nerve(X, radius, ax=axes[name]).set(xlim=(-1.8, 3), ylim=(-1.8, 1.8))
    axes["D"].axvline(radius, color="0.6", linestyle=":")
plot_barcode(diagrams, ax=axes["D"]).set_title("The barcode, with the three radii dotted")
plot_diagram(diagrams, ax=axes["E"]).set_title("The same bars as a diagram")
plt.show()
