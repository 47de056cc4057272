"""
Why Isomap folds a sphere
=========================

A sphere has dimension 2, and so has a Swiss roll, but only the roll can be laid flat. The Betti
numbers say why: the sphere encloses a void (the third number is 1), which no part of the plane
does. Any map to the plane must tear it or put two sides on top of each other.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_swiss_roll

from skmanifoldtopo import GeodesicIsomap, IntrinsicDimension, betti_numbers
from skmanifoldtopo.datasets import make_sphere

shapes = {"Swiss roll": make_swiss_roll(2000, random_state=0)[0], "sphere": make_sphere(2000)[0]}

figure = plt.figure(figsize=(11, 6.5), layout="constrained")
for row, (name, X) in enumerate(shapes.items()):
    dimension = IntrinsicDimension().fit(X).dimension_
    isomap = GeodesicIsomap(5).fit(X)
    # On the sphere, colour shows the direction that the plane leaves out.
    colour = isomap.embedding_[:, 2 if name == "sphere" else 0]

    ax = figure.add_subplot(2, 3, 3 * row + 1, projection="3d")
    ax.scatter(*X.T, c=colour, s=4, cmap="coolwarm")
    ax.view_init(12, -75)
    ax.set_box_aspect((1, 1, 1))
    ax.set(xticks=[], yticks=[], zticks=[])
    ax.set_title(f"{name}\ndimension {dimension:.1f}, Betti {betti_numbers(X)}")

    ax = figure.add_subplot(2, 3, 3 * row + 2, aspect="equal", xticks=[], yticks=[])
    ax.scatter(*isomap.embedding_[:, :2].T, c=colour, s=4, cmap="coolwarm")
    ax.set_title("Isomap in the plane")

    ax = figure.add_subplot(2, 3, 3 * row + 3, xticks=range(1, 6))
    ax.plot(np.arange(1, 6), isomap.residual_variance_, "o-")
    ax.set(xlabel="coordinates", ylabel="residual variance")
plt.show()
