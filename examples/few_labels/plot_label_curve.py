"""
How many labels until the manifold stops helping?
=================================================

:func:`~skmanifoldtopo.model_selection.label_curve` hides all but a few labels, and scores a model
and its raw-metric twin on rows that neither has seen. On the digits, the graph is worth a great
deal with one label a class and nothing once most rows are labelled.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

from skmanifoldtopo import ManifoldThenClassify
from skmanifoldtopo.model_selection import label_curve
from skmanifoldtopo.plotting import plot_comparison, plot_label_curve

X, y = load_digits(return_X_y=True)
curve = label_curve(ManifoldThenClassify(), X, y, n_labels=[1, 3, 10, 50])
print(curve)

# %%
# The whole curve, and the paired splits behind its first point.

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
plot_label_curve(curve, ax=left)
plot_comparison(curve.comparisons[0], ax=right)
plt.show()
