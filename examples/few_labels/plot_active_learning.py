"""
Choosing what to label
======================

Each round, :class:`~skmanifoldtopo.OptimalDesign` asks for ten more labels among the handwritten
digits, given those it has, and the classifier is fitted again. Rows chosen at random need several
times as many labels for the same accuracy.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from skmanifoldtopo import ManifoldThenClassify, OptimalDesign

X, truth = load_digits(return_X_y=True)
counts = np.arange(10, 61, 10)


def accuracy(labeled):
    y = np.where(labeled, truth, -1)
    return ManifoldThenClassify(unlabeled=-1).fit(X, y).score(X[~labeled], truth[~labeled])


labeled = np.zeros(len(X), dtype=bool)
asked, designed = [], []
for _ in counts:
    asked.append(OptimalDesign(10).fit(X, labeled=labeled).indices_)
    labeled[asked[-1]] = True  # here a person would label these rows
    designed.append(accuracy(labeled))

rng = np.random.default_rng(0)
random = [[accuracy(rng.permutation(len(X)) < count) for count in counts] for _ in range(5)]

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
left.plot(counts, designed, "o-", label="OptimalDesign")
left.plot(counts, np.mean(random, axis=0), "o-", label="random (mean and range of 5)")
left.fill_between(counts, np.min(random, axis=0), np.max(random, axis=0), color="C1", alpha=0.2)
left.set(xlabel="labels", ylabel="accuracy on the unlabelled rows")
left.legend(loc="lower right")
tiles = np.pad(X.reshape(-1, 8, 8), [(0, 0), (1, 1), (1, 1)])
right.imshow(np.block([[tiles[row] for row in rows] for rows in asked]), cmap="gray_r")
right.set(title="The digits asked for, one round a row", xticks=[], yticks=[])
plt.show()
