"""
From no labels to a verdict
===========================

A table of 1,797 handwritten digits comes with no labels. Each round,
:class:`~skmanifoldtopo.OptimalDesign` asks for twenty, and ``relabel`` takes them in. Our labeller
slips on three, which ``label_quality_`` brings to light. A few more labels then settle whether the
shape of the data helped, and a small model is trained on the answers, for serving.
"""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from skmanifoldtopo import ManifoldThenClassify, OptimalDesign, compare_on_disagreements

X, truth = load_digits(return_X_y=True, as_frame=True)  # the truth stands in for a person
X /= 16

# %%
# Choose, label, repeat
# ---------------------
y = pd.Series(np.nan, index=X.index)
model, accuracies = ManifoldThenClassify(), {}
for round_number in range(5):
    asked = OptimalDesign(20).fit(X, labeled=y.notna()).indices_
    y.iloc[asked] = truth.iloc[asked]
    if round_number == 3:
        y.iloc[asked[:3]] = (truth.iloc[asked[:3]] + 1) % 10  # three slips
    model = model.relabel(y) if round_number else model.fit(X, y)
    accuracies[y.count()] = (truth == model.transduction_)[y.isna()].mean()

# %%
# Check the labels that the others contradict
# -------------------------------------------
review = pd.DataFrame({"given": y, "quality": model.label_quality_, "truth": truth})
suspects = review.nsmallest(5, "quality")
print(suspects.round(3))
y[suspects.index] = suspects["truth"]
model.relabel(y)

# %%
# Did the shape help?
# -------------------
queries = compare_on_disagreements(ManifoldThenClassify(), X, y, n_queries=30)
print(queries.judge(truth.iloc[queries.indices]))

# %%
# Abstain where unsure, and train a small model on the rest
# ---------------------------------------------------------
confidence = model.predict_proba(X).max(axis=1)
is_right, is_sure = (truth == model.transduction_).to_numpy(), confidence > 0.95
small = LogisticRegression(C=10, max_iter=1000).fit(X[is_sure], model.transduction_[is_sure])
print(
    f"Sure of {is_sure.mean():.0%} of the rows; {is_right[is_sure].mean():.1%} of those are right"
)
for name, one in [("graph model", model), ("small model", small)]:
    print(f"{name}: {one.score(X, truth):.1%} right, {len(pickle.dumps(one)) / 1e3:,.0f} kB")

# %%
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
left.plot(accuracies.keys(), accuracies.values(), "o-", label="three slips from 80 on")
left.plot(y.count(), is_right[y.isna()].mean(), "*", markersize=13, label="after the check")
left.set(title="Label", xlabel="labels", ylabel="accuracy on the other rows")
left.legend(loc="lower right")

surest_first = is_right[np.argsort(-confidence)]
counts = np.arange(1, len(X) + 1)
middle.plot(counts / len(X), surest_first.cumsum() / counts)
middle.set(title="Abstain", xlabel="share of rows answered, surest first", ylabel="accuracy")

shown = np.argsort(confidence)[100:1700:400]
rows = np.vstack([shown, model.explain(X.iloc[shown]).T]).T
tiles = np.pad(X.to_numpy().reshape(-1, 8, 8), [(0, 0), (1, 1), (1, 1)])
right.imshow(np.block([[tiles[row] for row in line] for line in rows]), cmap="gray_r")
right.axvline(9.5, color="C1")
right.set(title="Explain", xlabel="a query, and the labels behind it", xticks=[], yticks=[])
plt.show()
