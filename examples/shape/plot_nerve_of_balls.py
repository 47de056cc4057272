"""
The nerve of a union of balls
=============================

Grow a disc round each point. Discs that meet give an edge, and three that share a point give a
triangle. This complex, the nerve, has the same holes as the union of the discs. Which holes those
are depends on the radius, so :class:`~skmanifoldtopo.NerveBetti` can count them at several.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import NerveBetti
from skmanifoldtopo.plotting import plot_nerve

rng = np.random.default_rng(0)
large, small = (np.exp(2j * np.pi * np.arange(n) / n) for n in (26, 13))
points = np.concatenate([large, 1.6 + 0.45 * small])
X = np.column_stack([points.real, points.imag]) + rng.normal(scale=0.03, size=(39, 2))

radii = [0.1, 0.22, 0.55]
figure, axes = plt.subplot_mosaic("ABC;DDD", figsize=(11, 5.5), layout="constrained")
for name, radius in zip("ABC", radii, strict=True):
    plot_nerve(X, radius, ax=axes[name]).set(xlim=(-1.7, 2.7), ylim=(-1.7, 1.7))

scan = np.linspace(0.05, 1.1, 300)
counts = NerveBetti(scan).fit_transform([X]).reshape(len(scan), 2)
axes["D"].plot(scan, counts, drawstyle="steps-post", label=["components", "loops"])
axes["D"].vlines(radii, -0.2, 4.2, color="0.7", linestyle=":")
axes["D"].set(xlabel="radius", ylabel="count", ylim=(-0.2, 4.2), yticks=range(5))
axes["D"].legend()
plt.show()
