"""
Random projection trees
=======================

A random projection tree cuts space into cells. Where no single coordinate shows the shape, as on a
noisy diagonal, it lowers the quantisation error faster than a k-d tree. The cells of a curved shape
soon look flat, and they give a partition estimate of a posterior for a plug-in classifier.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits, make_moons
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from skmanifoldtopo import PluginClassifier, RandomProjectionTree

rng = np.random.default_rng(0)
digits, digit_labels = load_digits(return_X_y=True)
data = {
    "Noisy diagonal of a 300-cube": rng.random((4000, 1)) + rng.standard_normal((4000, 300)),
    "The digit 1": digits[digit_labels == 1],
}
figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
for ax, (title, X) in zip(axes[0], data.items(), strict=True):
    for rule in ("kd_random", "kd", "rp", "pca"):
        tree = RandomProjectionTree(rule=rule, max_depth=4).fit(X)
        ax.plot(tree.quantization_errors_, marker="o", label=rule)
    ax.set(title=title, xlabel="depth", ylabel="quantisation error", xticks=range(5))
    ax.legend()

# A closed curve that winds through 20 dimensions is one-dimensional only in small cells.
phases = rng.uniform(0, 2 * np.pi, (5000, 1)) * np.arange(1, 11)
curve = np.hstack([np.cos(phases), np.sin(phases)])
axes[1, 0].plot(RandomProjectionTree().fit(curve).covariance_dimension(curve), marker="o")
axes[1, 0].set(title="A curve in 20 dimensions", xlabel="depth", ylabel="covariance dimension")

# Least squares on cell indicators gives each cell the mean of its labels.
X, y = make_moons(3000, noise=0.25, random_state=0)
cell_means = make_pipeline(RandomProjectionTree(max_depth=6), LinearRegression(fit_intercept=False))
classifier = PluginClassifier(cell_means).fit(X[:2000], y[:2000])
DecisionBoundaryDisplay.from_estimator(
    classifier, X, grid_resolution=300, eps=0, plot_method="pcolormesh", cmap="RdBu", ax=axes[1, 1]
)
axes[1, 1].scatter(*X[:400].T, c=y[:400], cmap="RdBu", s=12, edgecolors="white", linewidths=0.5)
axes[1, 1].set_title(f"Posterior in 64 cells: accuracy {classifier.score(X[2000:], y[2000:]):.2f}")
plt.show()
