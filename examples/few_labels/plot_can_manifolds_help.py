"""
Can manifold learning help classification?
==========================================

Where the posterior is known, a rule's excess risk over the Bayes rule can be measured without
label noise. Here :class:`~skmanifoldtopo.PluginClassifier` runs under each of the five methods of
:class:`~skmanifoldtopo.GeodesicMetric` on a Swiss roll, with every row labelled and with 40 labels.
:doc:`/guide/can_manifolds_help` discusses the result.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline

from skmanifoldtopo import DistanceKernel, GeodesicMetric, PluginClassifier
from skmanifoldtopo.datasets import make_posterior_circle, make_posterior_roll
from skmanifoldtopo.model_selection import bayes_risk, clustering_risk, excess_risk, posterior_error

METHODS = ["ambient", "knn", "radius", "density", "posterior"]
SIZES = [200, 1000, 5000]
SEEDS = range(10)
X_test, _, posterior = make_posterior_roll(2000, random_state=100)


def measure(n_rows, labels, method, seed):
    X, y, _ = make_posterior_roll(n_rows, random_state=seed)
    if labels != "all":
        y[labels:] = -1
    model = PluginClassifier(metric=GeodesicMetric(method), unlabeled=-1).fit(X, y)
    estimate = model.predict_proba(X_test)[:, 1]
    risks = {"excess": excess_risk(posterior, estimate), "L2": posterior_error(posterior, estimate)}
    return {"labels": str(labels), "rows": n_rows, "method": method, "seed": seed, **risks}


runs = pd.DataFrame(
    measure(n_rows, labels, method, seed)
    for labels in ["all", 40]
    for n_rows in SIZES
    for method in METHODS
    for seed in SEEDS
)
# Every method sees the same samples, so each gain is paired with the ambient run on its sample.
ambient = runs.groupby(["labels", "rows", "seed"])["excess"].transform("first")
groups = runs.assign(gain=ambient - runs["excess"]).groupby(
    ["labels", "method", "rows"], sort=False
)
means = groups[["excess", "L2", "gain"]].mean().assign(gain_error=groups["gain"].sem())
means["ratio"] = means["excess"] / means["L2"]
print(means.round(4).unstack(sort=False).to_string())

# %%
# The excess risk falls faster than the error of the posterior that it comes from, so their ratio
# tends to 0 (Devroye, Gyorfi and Lugosi, 1996, theorem 6.5).

figure, axes = plt.subplots(2, 3, figsize=(10, 6), sharex=True, layout="constrained")
names = {"excess": "Excess risk", "L2": "L2 error of the posterior", "ratio": "Their ratio"}
for row, labels in zip(axes, ["all", "40"], strict=True):
    for ax, (column, name) in zip(row, names.items(), strict=True):
        curves = means.xs(labels)[column].unstack("method")[METHODS]
        curves.plot(ax=ax, logx=True, marker="o", title=f"{name}, {labels} labels", legend=False)
        ax.set_ylim(bottom=0)
        ax.set_xticks(SIZES, SIZES)
        ax.minorticks_off()
axes[0, 0].legend()

# %%
# With no labels, a partition is judged up to a swap of its two names. "posterior" needs labels, so
# it sits this out.


def cluster(seed):
    X, _, chances = make_posterior_circle(1000, random_state=seed)
    risks = {"Bayes rule": bayes_risk(chances)}
    for method in METHODS[:-1]:
        steps = GeodesicMetric(method, n_landmarks=50), DistanceKernel(), KMeans(2, random_state=0)
        risks[method] = clustering_risk(chances, make_pipeline(*steps).fit_predict(X))
    return risks


print(pd.DataFrame(map(cluster, SEEDS)).agg(["mean", "sem"]).round(4))
plt.show()
