"""
One label a class
=================

With one labelled point on each of two spirals, the raw metric can only draw a straight line.
:class:`~skmanifoldtopo.ManifoldThenClassify` and :class:`~skmanifoldtopo.LapRLSClassifier` follow
the unlabelled points, and predict anywhere in the plane.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.inspection import DecisionBoundaryDisplay

from skmanifoldtopo import LapRLSClassifier, ManifoldThenClassify

rng = np.random.default_rng(0)
angles = np.sqrt(np.linspace(3, 60, 300))
arm = angles[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
X = np.vstack([arm, -arm]) + rng.normal(0, 0.15, (600, 2))
y = np.repeat([0, 1], 300)
labeled = [200, 500]
few = np.full(600, -1)
few[labeled] = y[labeled]

models = {
    "Raw metric": ManifoldThenClassify("passthrough", unlabeled=-1),
    "ManifoldThenClassify": ManifoldThenClassify(unlabeled=-1),
    "LapRLSClassifier": LapRLSClassifier(unlabeled=-1),
}
levels = np.linspace(0, 1, 11)
figure, axes = plt.subplots(1, 3, figsize=(11, 3.9), layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    model.fit(X, few)
    DecisionBoundaryDisplay.from_estimator(
        model, X, ax=ax, response_method="predict_proba", cmap="RdBu", alpha=0.6, levels=levels
    )
    ax.scatter(*X.T, s=4, color="0.2")
    ax.scatter(*X[labeled].T, s=140, c=["darkred", "navy"], edgecolors="white", linewidths=2)
    ax.set(title=f"{name}: {model.score(X, y):.0%}", xticks=[], yticks=[], aspect="equal")
plt.show()
