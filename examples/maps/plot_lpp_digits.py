"""
A linear map that keeps digits near their neighbours
====================================================

:class:`~skmanifoldtopo.LocalityPreservingProjection` is as cheap to apply as PCA, but keeps
neighbours together rather than variance. The maps are fitted on half of the digits, and the
pictures and scores are of the other half. On these digits it does about as well as PCA, and
the raw pixels remain the best input for nearest neighbours.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from skmanifoldtopo import LocalityPreservingProjection

X, y = load_digits(return_X_y=True)
X_old, X_new, y_old, y_new = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)


def accuracy(old, new):
    return KNeighborsClassifier().fit(old, y_old).score(new, y_new)


maps = {
    "PCA": PCA(9),
    "LPP": LocalityPreservingProjection(9),
    "class-aware LPP": LocalityPreservingProjection(9, class_aware=True),
}
figure, axes = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")
for ax, (name, model) in zip(axes, maps.items(), strict=True):
    old, new = model.fit_transform(X_old, y_old), model.transform(X_new)
    points = ax.scatter(*new[:, :2].T, c=y_new, cmap="tab10", s=8, vmin=-0.5, vmax=9.5)
    scores = f"{accuracy(old[:, :2], new[:, :2]):.1%} in 2 columns, {accuracy(old, new):.1%} in 9"
    ax.set(title=f"{name}\n{scores}", xticks=[], yticks=[])
figure.colorbar(points, ax=axes, ticks=range(10), label="digit")
figure.suptitle(
    f"Accuracy of 5 nearest neighbours; on all 64 pixels it is {accuracy(X_old, X_new):.1%}"
)
plt.show()
