"""
Does the shape of the data help?
================================

Four questions, each put to :func:`~skmanifoldtopo.compare_to_baseline`, which cross-validates a
model and its raw-metric twin on the same splits: does the manifold of handwritten digits help with
one label a class, does it help with every label, and does topology tell orbits apart better than a
histogram of their points, as they come and once each is rotated at random?
The figure is saved as ``does_the_shape_help.png``.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skmanifoldtopo import ManifoldThenClassify, PersistenceFeatures, compare_to_baseline
from skmanifoldtopo.datasets import make_orbits
from skmanifoldtopo.plotting import plot_comparison

X, y = load_digits(return_X_y=True)
orbits, rates = make_orbits(n_per_class=100, n_points=500)
rotated, _ = make_orbits(n_per_class=100, n_points=500, rotate=True)
manifold = ManifoldThenClassify()
topology = make_pipeline(PersistenceFeatures(n_jobs=-1), SVC(C=10))

comparisons = {
    "Digits, one label a class": compare_to_baseline(manifold, X, y, n_labels=1),
    "Digits, every label": compare_to_baseline(manifold, X, y, cv=5),
    "Orbits": compare_to_baseline(topology, orbits, rates, cv=5),
    "Rotated orbits": compare_to_baseline(topology, rotated, rates, cv=5),
}

figure, axes = plt.subplots(2, 2, figsize=(9, 5.5), layout="constrained")
for ax, (question, comparison) in zip(axes.flat, comparisons.items(), strict=True):
    print(f"{question}\n{'-' * len(question)}\n{comparison}\n")
    plot_comparison(comparison, ax=ax)
    ax.set_title(f"{question}\n{ax.get_title()}")
figure.savefig("does_the_shape_help.png", dpi=100)
print("Saved does_the_shape_help.png")
