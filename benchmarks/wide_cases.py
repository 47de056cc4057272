"""What the wide benchmark runs: each public estimator and function, its peer and its input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import gudhi
import numpy as np
import redzed_tda
from gudhi import hera
from gudhi.sklearn import CechPersistence, RipsPersistence
from scipy.linalg import subspace_angles
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn import cluster, manifold, model_selection
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading

import skmanifoldtopo as smt
from skmanifoldtopo.cluster import project_on_centers
from skmanifoldtopo.complexes import SimplicialComplex, lightest_complex
from skmanifoldtopo.model_selection import label_curve

from . import wide_peers as peers


def same_values(ours, theirs, y):
    return np.allclose(ours, theirs, atol=1e-6)


def same_span(ours, theirs, y):
    return subspace_angles(ours, theirs).max() < 0.01


def same_bars(ours, theirs, y):
    return smt.bottleneck_distance(ours[1], np.asarray(theirs[1])) < 1e-5


def as_accurate(ours, theirs, y):
    known = y >= 0
    return np.mean((ours == y)[known]) >= np.mean((theirs == y)[known]) - 0.1


def same_angles(ours, theirs, y):
    turns = np.exp(1j * ours.ravel()), np.exp(1j * theirs.ravel())
    return max(abs(np.mean(turns[0] * turns[1])), abs(np.mean(turns[0] / turns[1]))) > 0.9


@dataclass
class Case:
    """Two estimators, or two functions of ``(X, y)``; ``agree`` is None where answers differ."""

    ours: Any
    peer_name: str
    peer: Any
    data: str  # a method of Inputs
    usual_size: int
    agree: Callable | None = None


def of_points(function, **options):
    return lambda X, y: function(X, **options)


def radius_for(X):
    return 2 / len(X) ** 0.5


def gudhi_homology(arrays, y):
    tree = gudhi.SimplexTree()
    for rows in arrays:
        tree.insert_batch(rows.T, np.zeros(len(rows)))
    tree.compute_persistence(2, persistence_dim_max=True)
    return tree.betti_numbers()


def landmark_barcode(X, y):
    landmarks = gudhi.subsampling.choose_n_farthest_points(X, nb_points=300, starting_point=0)
    return RipsPersistence([0, 1, 2]).fit_transform([np.array(landmarks)])


def simulated_null(X, y):
    spread, rng = np.linalg.svd(X - X.mean(axis=0), compute_uv=False), np.random.default_rng(0)
    return [cluster.KMeans(2).fit(rng.normal(size=X.shape) * spread).inertia_ for _ in range(200)]


def residual_anova(X, y):
    residuals = X[:, 0] - LinearRegression().fit(X[:, 1:], X[:, 0]).predict(X[:, 1:])
    return f_oneway(*(residuals[y == label] for label in np.unique(y)))


def subsampled_band(X, y):
    rng, size = np.random.default_rng(0), int(len(X) / np.log(len(X)))
    gaps = [KDTree(rng.choice(X, size, replace=False)).query(X)[0].max() for _ in range(200)]
    return 8 * np.quantile(gaps, 0.95)


def span_of_centers(X, y):
    return PCA(2).fit(cluster.KMeans(3).fit(X[::2]).cluster_centers_).transform(X[1::2])


GUESSER = DummyClassifier().fit([[0]], [0])
VOTERS = KNeighborsClassifier(1), KNeighborsClassifier(9)


def two_cross_validations(X, y):
    folds = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    return [model_selection.cross_val_score(model, X, y, cv=folds) for model in VOTERS]


def two_learning_curves(X, y):
    curve = partial(model_selection.learning_curve, train_sizes=[30, 60], cv=5, shuffle=True)
    return [curve(model, X, y) for model in VOTERS]


# fmt: off
CASES = {
    "GeodesicMetric": Case(
        smt.GeodesicMetric(), "scikit-learn + scipy", peers.ScipyGeodesics(),
        "sheet", 500, same_values),
    "DistanceKernel": Case(
        smt.DistanceKernel(), "scipy's eigh", peers.ClippedGaussian(),
        "geodesics", 300, same_values),
    "GraphKernel": Case(smt.GraphKernel(), "dense inverse", peers.DenseGraphKernel(), "sheet", 400),
    "IntrinsicDimension": Case(
        smt.IntrinsicDimension(), "scikit-dimension", peers.SkdimMLE(), "sheet", 2000, same_values),
    "PersistenceFeatures, clouds": Case(
        smt.PersistenceFeatures("landscape", filtration="cech"), "gudhi", peers.GudhiLandscapes(),
        "clouds", 300),
    "PersistenceFeatures, table": Case(
        smt.PersistenceFeatures("landscape", filtration="rips"), "gudhi", peers.GudhiLandscapes(),
        "sheet", 500),
    "NerveBetti": Case(
        smt.NerveBetti(0.2), "gudhi", peers.GudhiBetti(0.2), "clouds", 300, same_values),
    "ManifoldThenClassify": Case(
        smt.ManifoldThenClassify(unlabeled=-1), "LabelSpreading",
        LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=10_000),
        "few_labels", 2000, as_accurate),
    "PluginClassifier": Case(
        smt.PluginClassifier(n_neighbors=15), "KNeighborsClassifier", KNeighborsClassifier(15),
        "sheet", 2000, same_values),
    "LapRLSClassifier": Case(
        smt.LapRLSClassifier(unlabeled=-1), "dense closed form", peers.DenseLapRLSClassifier(),
        "few_labels", 600, as_accurate),
    "LapRLSRegressor": Case(
        smt.LapRLSRegressor(), "dense closed form", peers.DenseLapRLSRegressor(),
        "few_targets", 600),
    "GeodesicIsomap": Case(
        smt.GeodesicIsomap(n_landmarks=None), "Isomap", manifold.Isomap(n_neighbors=10),
        "sheet", 400, same_span),
    "LocallyLinearMap": Case(
        smt.LocallyLinearMap(), "LocallyLinearEmbedding",
        manifold.LocallyLinearEmbedding(n_neighbors=10, random_state=0), "sheet", 1000, same_span),
    "LaplacianEigenmaps": Case(
        smt.LaplacianEigenmaps(), "SpectralEmbedding",
        manifold.SpectralEmbedding(n_neighbors=11, random_state=0), "sheet", 2000, same_span),
    "LocalityPreservingProjection": Case(
        smt.LocalityPreservingProjection(), "scikit-learn + scipy", peers.DenseProjection(),
        "sheet", 2000, same_span),
    "TorusMap": Case(
        smt.TorusMap(), "two KernelRidges", peers.RidgeAngles(), "loop", 500, same_angles),
    "RandomProjectionTree": Case(
        smt.RandomProjectionTree(max_depth=5), "BisectingKMeans",
        cluster.BisectingKMeans(32, random_state=0), "sheet", 5000),
    "TopologicalClustering": Case(
        smt.TopologicalClustering(), "HDBSCAN", cluster.HDBSCAN(10, copy=True), "two_sheets", 1000),
    "CircularCoordinates": Case(
        of_points(smt.CircularCoordinates().fit_transform), "DREiMac",
        of_points(peers.dreimac_angles), "loop", 2000, same_angles),
    "OptimalDesign": Case(
        of_points(smt.OptimalDesign().fit), "k-means medoids", of_points(peers.medoids),
        "sheet", 2000),
    "persistence, Rips": Case(
        of_points(smt.persistence), "RedZeD", lambda X, y: redzed_tda.rips(cdist(X, X), maxdim=1),
        "ellipsoid", 300, same_bars),
    "persistence, Cech": Case(
        of_points(smt.persistence, filtration="cech", max_dim=2), "gudhi",
        lambda X, y: CechPersistence([0, 1, 2]).fit_transform([X])[0],
        "ellipsoid", 2000, same_bars),
    "betti_numbers, one radius": Case(
        lambda X, y: smt.betti_numbers(X, radius_for(X)), "gudhi",
        lambda X, y: peers.gudhi_betti(X, radius_for(X), 2), "ellipsoid", 2000, same_values),
    "infer_topology": Case(
        of_points(smt.infer_topology), "gudhi's barcode of 300 landmarks", landmark_barcode,
        "ellipsoid", 2000),
    "betti_numbers": Case(
        of_points(smt.betti_numbers), "gudhi's barcode of 300 landmarks", landmark_barcode,
        "ellipsoid", 2000),
    "confidence_band": Case(
        of_points(smt.confidence_band, n_subsamples=200), "200 of scipy's k-d trees",
        subsampled_band, "ellipsoid", 500, lambda ours, theirs, y: 0.8 < ours / theirs < 1.25),
    "nerve": Case(
        lambda X, y: smt.nerve(X, radius_for(X)).f_vector, "gudhi's Rips + numpy",
        lambda X, y: peers.gudhi_nerve(X, radius_for(X)), "ellipsoid", 1000, same_values),
    "bottleneck_distance": Case(
        smt.bottleneck_distance, "gudhi", gudhi.bottleneck_distance,
        "two_diagrams", 300, same_values),
    "wasserstein_distance": Case(
        smt.wasserstein_distance, "Hera", partial(hera.wasserstein_distance, delta=1e-6),
        "two_diagrams", 200, lambda ours, theirs, y: np.isclose(ours, theirs, rtol=1e-4)),
    "SimplicialComplex": Case(
        lambda arrays, y: SimplicialComplex.from_arrays(arrays).betti_numbers(), "gudhi",
        gudhi_homology, "simplices", 2000, same_values),
    "lightest_complex": Case(
        lambda X, y: lightest_complex(X, (1,)).weight, "scipy's spanning tree",
        lambda X, y: minimum_spanning_tree(cdist(X, X)).sum(), "ellipsoid", 300, same_values),
    "project_on_centers": Case(
        lambda X, y: project_on_centers(X, cluster.KMeans(3)), "KMeans + PCA", span_of_centers,
        "sheet", 5000),
    "cluster_significance": Case(
        lambda X, y: smt.cluster_significance(X, cluster.KMeans(2), null="gaussian"),
        "200 fits of KMeans", simulated_null, "sheet", 500),
    "held_out_feature_test": Case(
        lambda X, y: smt.held_out_feature_test(X[:, 1:], y, X[:, 0], null="gaussian"),
        "regression + ANOVA", residual_anova, "sheet", 5000),
    "compare_to_baseline": Case(
        lambda X, y: smt.compare_to_baseline(VOTERS[0], X, y, baseline=VOTERS[1]),
        "two cross_val_scores", two_cross_validations, "sheet", 1000),
    "label_curve": Case(
        lambda X, y: label_curve(VOTERS[0], X, y, baseline=VOTERS[1], n_labels=[10, 20], cv=5),
        "two learning_curves", two_learning_curves, "sheet", 1000),
    "labeled_scorer": Case(
        partial(smt.labeled_scorer("accuracy", unlabeled=-1), GUESSER), "a mask + get_scorer",
        lambda X, y: get_scorer("accuracy")(GUESSER, X[y >= 0], y[y >= 0]),
        "few_labels", 5000, same_values),
    "LabeledKFold": Case(
        lambda X, y: list(smt.LabeledKFold(unlabeled=-1).split(X, y)), "StratifiedKFold",
        lambda X, y: list(model_selection.StratifiedKFold(shuffle=True).split(X, y)),
        "few_labels", 5000),
}
# fmt: on
