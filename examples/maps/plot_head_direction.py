"""
Head direction from spikes
==========================

Each of 60 simulated neurons fires most when the head points its own way, and even then only about
once in a time bin. The bins lie round a loop, which noise has partly filled in.
:func:`~skmanifoldtopo.infer_topology` finds it, and :class:`~skmanifoldtopo.CircularCoordinates`
reads the direction off bins that it has not seen, without ever being told a direction.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA

from skmanifoldtopo import CircularCoordinates, infer_topology

rng = np.random.default_rng(0)
heading = np.cumsum(rng.normal(0, 0.4, 2200)) % (2 * np.pi)
preferred = rng.uniform(0, 2 * np.pi, 60)
spikes = rng.poisson(0.03 + np.exp(3 * np.cos(heading[:, None] - preferred) - 3))
X = np.sqrt(spikes)  # evens out the noise of counts
print(infer_topology(X[:2000]))

angle = CircularCoordinates().fit(X[:2000]).transform(X)[:, 0]

# %%
# An angle has no zero or direction of its own, so align it on the fitted bins for the picture.
offsets = {sign: np.exp(1j * (heading - sign * angle)[:2000]).mean() for sign in (1, -1)}
sign = max(offsets, key=lambda sign: abs(offsets[sign]))
decoded = (sign * angle + np.angle(offsets[sign])) % (2 * np.pi)
errors = np.abs(np.angle(np.exp(1j * (decoded - heading)[2000:])))
print(f"Median error on new bins: {np.degrees(np.median(errors)):.0f} degrees")

figure, (left, right) = plt.subplots(
    1, 2, figsize=(10, 3.8), width_ratios=(2, 3), layout="constrained"
)
left.scatter(*PCA(2).fit_transform(X).T, c=decoded, cmap="hsv", s=5)
left.set(title="Time bins, by decoded angle", xlabel="Principal axis 1", ylabel="Principal axis 2")
right.plot(np.degrees(heading[2000:]), "o", color="0.7", label="true")
right.plot(np.degrees(decoded[2000:]), ".", color="C3", markersize=4, label="decoded")
right.set(title="New bins", xlabel="Time bin", ylabel="Head direction (degrees)")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()
