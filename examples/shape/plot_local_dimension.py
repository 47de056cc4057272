"""
The dimension near each row
===========================

A wire, a sheet and a solid all have three columns here. Near each row,
:class:`~skmanifoldtopo.IntrinsicDimension` counts the directions in which the data really spreads.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import IntrinsicDimension
from skmanifoldtopo.datasets import make_sphere

rng = np.random.default_rng(0)
height = rng.uniform(-1, 1, 600)
parts = {
    "wire": np.column_stack([0.6 * np.cos(9 * height) - 2.4, 0.6 * np.sin(9 * height), height]),
    "sheet": make_sphere(1500)[0],
    "solid": rng.uniform([1.8, -0.8, -0.8], [3.4, 0.8, 0.8], (3000, 3)),
}
X = np.vstack(list(parts.values()))
model = IntrinsicDimension(n_neighbors=50).fit(X)

figure, (left, right) = plt.subplots(
    1, 2, figsize=(11, 3), width_ratios=[2.2, 1], layout="constrained"
)
dots = left.scatter(X[:, 0], X[:, 2], c=model.transform(X)[:, 0], s=5, vmin=1, vmax=3)
figure.colorbar(dots, ticks=[1, 2, 3], label="dimension")
left.set(title="A helix, a hollow sphere and a full cube", aspect="equal", xticks=[], yticks=[])
for name, part in parts.items():
    right.hist(model.transform(part), np.linspace(0, 5, 51), density=True, alpha=0.6, label=name)
right.set(xlabel="dimension near a row", yticks=[])
right.legend()
plt.show()
