"""
From a decision back to the data
================================

:func:`~skmanifoldtopo.explain_bars` takes each bar out of one sample's diagrams, sees how the
model's score changes, and finds the points or pixels of the bars that count most.
"""

# %%
# Three tasks in which every other sample has a flaw at a random place: a hole in a cloud, a bright
# speck in a texture, and a dip in a wave. No model is told where.
import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skmanifoldtopo import PersistenceFeatures, explain_bars
from skmanifoldtopo.plotting import plot_explanation

rng = np.random.default_rng(0)


def cloud(is_flawed):
    points = rng.random((500, 2))
    gaps = np.linalg.norm(points - rng.uniform(0.25, 0.75, 2), axis=1)
    return points[gaps > 0.17 * is_flawed][:400]


def image(is_flawed):
    pixels = rng.normal(size=(32, 32))
    pixels[*rng.integers(4, 28, 2)] += 20 * is_flawed
    return gaussian_filter(pixels, 1.2)


def series(is_flawed):
    steps = np.arange(200)
    dip = np.exp(-(((steps - rng.choice([62, 112, 162])) / 3) ** 2))
    return np.sin(steps * np.pi / 25) - is_flawed * dip + rng.normal(0, 0.03, 200)


# %%
# Each model explains a new, flawed sample. The legend gives the effect of each bar on the score.
y = np.array(["flawed", "sound"] * 30)
tasks = [(cloud, "clouds", "auto"), (image, "images", "auto"), (series, "series", "sublevel")]
_, axes = plt.subplots(1, 3, figsize=(13, 3), layout="constrained")
for ax, (make, input_type, views) in zip(axes, tasks, strict=True):
    features = PersistenceFeatures(input_type=input_type, views=views)
    model = make_pipeline(features, LogisticRegression())
    model.fit([make(label == "flawed") for label in y], y)
    explanation = explain_bars(model, make(True), n_bars=3)
    print(explanation)
    plot_explanation(explanation, ax=ax)
plt.show()
