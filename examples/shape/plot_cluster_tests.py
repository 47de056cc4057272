"""
Are these clusters real?
========================

k-means always finds clusters. In one lump, even a flat or a skewed one, no valley lies between
them. The pictures show rows that took no part in clustering, on the line through the two centres.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import KMeans

from skmanifoldtopo import cluster_significance, held_out_feature_test
from skmanifoldtopo.plotting import plot_cluster_span

rng = np.random.default_rng(0)
noise = rng.standard_normal((400, 11))
data = {
    "One correlated Gaussian": noise + rng.standard_normal((400, 1)),
    "One skewed lump": noise + 2 * rng.exponential(size=(400, 1)),
    "Two clusters": noise + rng.choice([-1, 1], (400, 1)),
}
figure, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
for ax, (title, table) in zip(axes, data.items(), strict=True):
    X, held_out = table[:, :-1], table[:, -1]
    result = cluster_significance(X, KMeans(2))
    other = held_out_feature_test(X, result.labels, held_out)
    plot_cluster_span(X, KMeans(2), ax=ax)
    ax.set_title(f"{title}\np = {result.pvalue:.2g}; held out: p = {other.pvalue:.2g}")
plt.show()
