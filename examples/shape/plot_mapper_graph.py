"""
Branches and loops in a Mapper graph
====================================

:class:`~skmanifoldtopo.Mapper` slices the data along a function, clusters each slice, and joins
the clusters that share rows. What is left is a small graph with the data's branches and loops.
"""

# %%
# A loop with a forked tail, as when cells leave their cycle for one of two fates. The points are
# turned into 20 noisy columns, and Mapper runs on those with its defaults.
import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import Mapper
from skmanifoldtopo.plotting import plot_mapper

rng = np.random.default_rng(0)
angles, steps = rng.uniform(0, 2 * np.pi, 2000), rng.uniform(0, 1, (3, 500, 1))
points = np.vstack(
    [
        np.column_stack([np.cos(angles), np.sin(angles)]),
        [1, 0] + steps[0] * [1, 0],
        [2, 0] + steps[1] * [1.5, 1],
        [2, 0] + steps[2] * [1.5, -1],
    ]
)
points += rng.normal(0, 0.06, points.shape)
stage = np.repeat(["cycling", "leaving", "fate A", "fate B"], [2000, 500, 500, 500])
X = points @ np.linalg.qr(rng.normal(size=(20, 2)))[0].T + rng.normal(0, 0.02, (len(points), 20))

mapper = Mapper().fit(X)
print(len(mapper.nodes_), "nodes; components and loops:", mapper.complex_.betti_numbers(max_dim=1))

# %%
# On the left each node sits at the mean of its rows, coloured by the lens. On the right the graph
# is laid out by its edges alone, and coloured by the commonest stage.
_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(*points.T, ".", color="0.85", markersize=2, zorder=0)
plot_mapper(mapper, positions=points, ax=left).set_title("Nodes over the hidden plane")
plot_mapper(mapper, stage, ax=right).set_title("The graph alone")
plt.show()
