"""
The lightest complex with given Betti numbers
=============================================

A simplex weighs the mean distance between its vertices. The lightest complex on these ten points
puts its holes where points are closest, not round the ring that they come from. The void in the
last picture is the inside of a hollow tetrahedron, drawn flat.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from skmanifoldtopo.complexes import lightest_complex

rng = np.random.default_rng(4)
angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
X = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(scale=0.25, size=(10, 2))

figure, axes = plt.subplots(1, 4, figsize=(12, 3.6), layout="constrained")
for ax, betti in zip(axes, [(2,), (1, 1), (3, 3), (1, 1, 1)], strict=True):
    found = lightest_complex(X, betti)
    ax.add_collection(PolyCollection(X[found.complex.simplices(2)], color="C1", alpha=0.3))
    ax.add_collection(LineCollection(X[found.complex.simplices(1)], color="C0"))
    ax.scatter(*X.T, color="black", s=15, zorder=3)
    title = f"{betti}: weight {found.weight:.2f}\nby {found.method}"
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
plt.show()
