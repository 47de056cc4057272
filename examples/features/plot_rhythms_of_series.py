"""
Classifying series by their rhythm
==================================

One oscillator repeats every beat, and the other every second beat. The recordings start anywhere
and differ in length and pace, so their values do not line up. In a delay embedding the first
traces one loop and the second two, wherever it starts.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import DelayEmbedding, PersistenceFeatures, compare_to_baseline, persistence
from skmanifoldtopo.plotting import plot_diagram

rng = np.random.default_rng(0)


def recording(alternates):
    phase = rng.uniform(0, 4 * np.pi) + rng.uniform(0.2, 0.3) * np.arange(rng.integers(150, 250))
    beat = np.sin(phase) * (1 + 0.4 * alternates * np.sin(phase / 2 + 0.8))
    return beat / beat.std() + 0.05 * rng.normal(size=len(phase))


y = np.arange(60) % 2
series = [recording(label) for label in y]
model = make_pipeline(PersistenceFeatures(input_type="series"), SVC(C=10))
print(compare_to_baseline(model, series, y, cv=5))

# %%
# The series, its delay embedding, and the bars of its troughs: each is born at a trough and dies at
# the peak that joins it to a deeper one.

clouds = DelayEmbedding(dimension=2).fit_transform(series)
figure, axes = plt.subplots(2, 3, figsize=(11, 5.5), width_ratios=[2, 1, 1], layout="constrained")
for values, cloud, (left, middle, right) in zip(series, clouds, axes, strict=False):
    left.plot(values)
    left.set(xlabel="step", ylim=(-2.2, 2.2))
    middle.scatter(*cloud.T, s=8)
    middle.set(xlabel="now", ylabel="one delay later", aspect="equal")
    plot_diagram(persistence(values, filtration="cubical", max_dim=0), ax=right)
plt.show()
