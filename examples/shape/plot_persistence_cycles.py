"""
Which points make this hole?
============================

The diagram of a torus has two long bars in degree 1 and one in degree 2. With
``representatives=True`` each bar also names the rows round its hole.
"""

import matplotlib.pyplot as plt

from skmanifoldtopo import persistence
from skmanifoldtopo.datasets import make_torus
from skmanifoldtopo.plotting import plot_barcode, plot_betti_curves, plot_cycle, plot_diagram

X, _ = make_torus(1500)
diagrams = persistence(X, max_dim=2, n_landmarks=500, representatives=True)
print(diagrams)

# %%
# Three views of the same bars. Landmarks move a birth or a death by at most ``error_bound``.

figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
plot_diagram(diagrams, ax=axes[0])
plot_barcode(diagrams, max_bars=12, ax=axes[1])
plot_betti_curves(diagrams, ax=axes[2])

# %%
# The longest bars come last. The two loops are independent ways round the torus, and a closed
# surface wraps the void.

figure, axes = plt.subplots(
    1, 3, figsize=(12, 4), subplot_kw={"projection": "3d"}, layout="constrained"
)
for ax, (degree, bar) in zip(axes, [(1, -1), (1, -2), (2, -1)], strict=True):
    plot_cycle(X, diagrams.cycle(degree, bar), color=f"C{degree}", ax=ax)
    birth, death = diagrams[degree][bar]
    ax.set_title(f"degree {degree}: [{birth:.2f}, {death:.2f})")
    ax.view_init(elev=60)
    ax.set_axis_off()
plt.show()
