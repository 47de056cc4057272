import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skmanifoldtopo import (
    DiagramKernel,
    PersistenceDiagrams,
    PersistenceFeatures,
    explain_bars,
    persistence,
)
from skmanifoldtopo.plotting import plot_explanation

Y = np.array(["odd", "plain"] * 10)
HOLE = np.array([0.6, 0.4])


def cloud(seed):
    points = np.random.default_rng(seed).random((250, 2))
    return points[np.linalg.norm(points - HOLE, axis=1) > 0.25 * (seed % 2 == 0)][:150]


def image(seed):
    pixels = np.random.default_rng(seed).normal(0, 0.05, (12, 16))
    pixels[3, 11] += seed % 2 == 0
    return pixels


def series(seed):
    values = np.random.default_rng(seed).normal(0, 0.05, 60)
    values[[10, 40]] -= [2, seed % 2 == 0]
    return values


def graph(seed):
    adjacency = np.eye(9 + seed % 3, k=1)
    adjacency[0, 4] = seed % 2 == 0
    return adjacency


def explained(make, *steps, **options):
    X = [make(seed) for seed in range(20)]
    model = make_pipeline(*steps).fit(X, Y)
    explanation = explain_bars(model, make(20), **options)
    plt.close(plot_explanation(explanation).figure)
    return pickle.loads(pickle.dumps(explanation))


@pytest.mark.parametrize(
    "steps",
    [
        (PersistenceFeatures(), SVC()),
        (PersistenceFeatures(filtration="rips"), RandomForestClassifier(30, random_state=0)),
        (PersistenceFeatures().set_output(transform="pandas"), LogisticRegression()),
        (PersistenceDiagrams(), DiagramKernel(), SVC(kernel="precomputed")),
        (
            PersistenceDiagrams(n_landmarks=80),
            GridSearchCV(make_pipeline(PersistenceFeatures(), SVC()), {"svc__C": [1, 9]}, cv=2),
        ),
    ],
    ids=["cech", "rips", "pandas", "kernel", "search"],
)
def test_the_planted_hole_counts_most(steps):
    explanation = explained(cloud, *steps)
    best = explanation.bars[0]
    assert (explanation.target, best.degree) == ("odd", 1) and best.effect > 0
    places = (cloud(20)[best.points] - HOLE) @ [1, 1j]
    assert abs(np.angle(places / np.roll(places, 1)).sum()) == pytest.approx(2 * np.pi)


def test_the_points_of_a_view_are_rows_of_the_whole_cloud():
    features = PersistenceFeatures(views="density", max_dim=0)
    for bar in explained(cloud, features, SVC()).bars:
        assert np.linalg.norm(np.diff(cloud(20)[bar.points], axis=0)) == pytest.approx(
            2 * bar.death
        )


def test_an_effect_is_the_change_without_that_bar():
    X = [cloud(seed) for seed in range(20)]
    model = make_pipeline(PersistenceDiagrams(), PersistenceFeatures(), Ridge()).fit(X, Y == "odd")
    explanation, whole = explain_bars(model, X[0], n_bars=8), persistence(X[0], filtration="cech")
    assert explanation.score == pytest.approx(model.predict(X[:1])[0])
    for bar in explanation.bars:
        rest = [bars[(bars != [bar.birth, bar.death]).any(axis=1)] for bars in whole]
        assert bar.effect == pytest.approx(explanation.score - model[1:].predict([rest])[0])


def test_the_other_class_has_the_opposite_effects():
    odd, plain = (explained(cloud, PersistenceFeatures(), SVC(), target=name) for name in Y[:2])
    assert [bar.effect for bar in odd.bars] == [-bar.effect for bar in plain.bars]


def test_the_planted_pixel_step_and_cycle_are_found():
    best = explained(image, PersistenceFeatures(input_type="images"), SVC()).bars[0]
    assert (best.degree, best.points[1].tolist()) == (1, [3, 11])
    best = explained(series, PersistenceFeatures(input_type="series", views="sublevel"), SVC())
    assert best.bars[0].points[0] == 40
    best = explained(series, PersistenceFeatures(input_type="series"), SVC(), n_bars=50)
    assert any(bar.view == "sublevel" and bar.points[0] == 40 for bar in best.bars[:5])
    found = explained(graph, PersistenceFeatures(input_type="graphs", views="degree"), SVC())
    assert any(bar.degree == 1 and 4 in bar.points for bar in found.bars)


def test_the_row_of_a_table_points_to_fitted_rows_near_it():
    table = pd.DataFrame(cloud(1), columns=["a", "b"])
    steps = StandardScaler(), PersistenceFeatures(n_neighbors=10), Ridge()
    explanation = explain_bars(make_pipeline(*steps).fit(table, table["a"]), table.iloc[7])
    nearest = np.linalg.norm((table - table.iloc[7]) / table.std(), axis=1).argsort()[:10]
    assert all(set(bar.points) <= set(nearest) for bar in explanation.bars)
    plt.close(plot_explanation(explanation, positions=table).figure)


def test_other_models_and_classes_are_refused():
    with pytest.raises(ValueError, match="PersistenceFeatures or PersistenceDiagrams"):
        explain_bars(SVC(), cloud(0))
    with pytest.raises(ValueError, match="target must be one of"):
        explained(cloud, PersistenceFeatures(), SVC(), target="even")
