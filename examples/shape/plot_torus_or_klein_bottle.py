"""
Torus or Klein bottle?
======================

Over Z/2 both surfaces have the Betti numbers (1, 2, 1). Over Z/3 the Klein bottle, which has no
inside, loses its void and one loop. Changing ``field`` is thus a test of orientability.
"""

import matplotlib.pyplot as plt

from skmanifoldtopo import infer_topology
from skmanifoldtopo.datasets import make_klein_bottle, make_torus
from skmanifoldtopo.plotting import plot_topology

figure, axes = plt.subplots(
    2, 2, figsize=(11, 7), subplot_kw={"projection": "3d"}, layout="constrained"
)
for row, (name, make) in zip(
    axes, [("Torus", make_torus), ("Klein bottle", make_klein_bottle)], strict=True
):
    X, _ = make(1000, noise=0.05)
    for ax, field in zip(row, (2, 3), strict=True):
        report = infer_topology(X, field=field)
        plot_topology(X, report, ax=ax).set_title(f"{name} over Z/{field}: {report.betti}")
plt.show()
