"""
Are these clusters real?
========================

k-means always finds clusters, and in an elongated Gaussian they remove much of the variance. The
test compares that drop with the drop in Gaussians of the same covariance. The pictures on the right
show rows that took no part in clustering, on the line through the two centres.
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
    "Two clusters": noise + rng.choice([-1, 1], (400, 1)),
}
figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
for (left, right), (title, table) in zip(axes, data.items(), strict=True):
    X, held_out = table[:, :-1], table[:, -1]
    result = cluster_significance(X, KMeans(2))
    other = held_out_feature_test(X, result.labels, held_out)
    left.hist(result.null_drops, bins=20, color="silver", label="one Gaussian")
    left.axvline(result.variance_drop, color="crimson", label="the data")
    left.set(
        title=f"{title}\np = {result.pvalue:.2g}; held-out feature: p = {other.pvalue:.2g}",
        xlabel="drop in variance",
        ylabel="simulations",
        xlim=(0.28, 0.55),
    )
    left.legend()
    plot_cluster_span(X, KMeans(2), ax=right)
plt.show()
