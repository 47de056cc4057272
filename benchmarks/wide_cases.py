"""What the wide benchmark runs: each public call, its peer, its inputs and a check of outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cripser
import gudhi
import numpy as np
import redzed_tda
from gudhi import hera, representations
from gudhi.sklearn import CechPersistence, CubicalPersistence
from scipy.cluster.hierarchy import linkage
from scipy.linalg import subspace_angles
from scipy.spatial.distance import pdist
from sklearn import cluster, manifold, metrics, model_selection
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

import skmanifoldtopo as smt
from skmanifoldtopo.cluster import project_on_centers
from skmanifoldtopo.complexes import SimplicialComplex, lightest_complex
from skmanifoldtopo.model_selection import label_curve

from . import wide_inputs as on
from . import wide_peers as peers


@dataclass
class Case:
    """Ours and the peer are both estimators, or both functions of ``(X, y)``."""

    name: str
    ours: Any
    sizes: dict[Callable, int]  # the large number of rows for each input
    peer_name: str = "none"
    peer: Any = None
    check: Callable | None = None  # whether the two outputs agree, or a score for each
    judged_on_new_rows: bool = False
    hide: Callable = np.asarray  # turns the true targets into those that a model sees


def close(ours, theirs, y, tolerance=1e-5):
    return np.allclose(ours, theirs, tolerance, tolerance)


def same_span(ours, theirs, y):
    return subspace_angles(ours, theirs).max() < 0.01


def same_bars(ours, theirs, y):
    return smt.bottleneck_distance(ours[1], np.asarray(theirs[1])) < 1e-5


def correlated(ours, theirs, y):
    """For features on different grids and scales: the distances between rows must correlate."""
    return np.corrcoef(pdist(ours[:100]), pdist(theirs[:100]))[0, 1] > 0.9


def scored(score):
    return lambda ours, theirs, y: [score(y, ours), score(y, theirs)]


def alignment(angles, found):
    """Return 1 for the true angles, up to a turn and a reflection."""
    return max(abs(np.exp(1j * (found.ravel() + way * angles.ravel())).mean()) for way in (1, -1))


def neighbors_accuracy(y, embedded):
    return np.mean(y[NearestNeighbors().fit(embedded).kneighbors()[1]] == y[:, None])


def same_neighbors(ours, theirs, y):
    return (ours.indices.reshape(len(y), -1, 1) == theirs[:, None]).any(axis=2).mean() > 0.95


def one_in(step, marker):
    return lambda y: np.where((np.arange(len(y)) % step == 0) | (np.arange(len(y)) < 20), y, marker)


def of(function, *arguments, **options):
    return lambda X, y: function(X, *arguments, **options)


def radius_for(X):
    return 2 / len(X) ** 0.5


def cripser_bars(X, y):
    rows = cripser.computePH_T(X, maxdim=2)
    return [rows[rows[:, 0] == degree, 1:3] for degree in range(3)]


def cross_validated(X, y):
    return [model_selection.cross_val_score(one, X, y, cv=FOLDS).mean() for one in VOTERS]


def compared(X, y):
    result = smt.compare_to_baseline(VOTERS[0], X, y, baseline=VOTERS[1], cv=FOLDS)
    return result.scores.mean(), result.baseline_scores.mean()


def tree_error(X, y):
    return -smt.RandomProjectionTree(max_depth=6).fit(X).score(X)


def explained(X, y):
    return smt.explain_bars(make_pipeline(smt.PersistenceFeatures(), SVC()).fit(X, y), X[0])


VOTERS = KNeighborsClassifier(1), KNeighborsClassifier(9)
FOLDS = model_selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
ACCURACY = scored(metrics.accuracy_score)


# fmt: off
def on_neighbors(data, n_rows, algorithm):
    """Return the cases whose peers take a way to search; the rows are in order of their cost."""
    cubic, slow, quick, plain = ({data: n} for n in n_rows)
    options = {"n_neighbors": 10, "neighbors_algorithm": algorithm}
    graph = KNeighborsTransformer(n_neighbors=11, algorithm=algorithm)
    spectral = manifold.SpectralEmbedding(affinity="precomputed_nearest_neighbors", n_neighbors=11)
    return [
        Case("NeighborGraph", smt.NeighborGraph(search="exact"), quick, "KNeighborsTransformer",
             KNeighborsTransformer(n_neighbors=15, algorithm=algorithm),
             lambda ours, theirs, y: close(ours.sum(axis=1).flat, theirs.sum(axis=1).flat, y)),
        Case("GeodesicMetric", smt.GeodesicMetric(), cubic, "scikit-learn + scipy",
             peers.Geodesics(), close),
        Case("IntrinsicDimension", smt.IntrinsicDimension(), quick, "scikit-learn + numpy",
             peers.LocalDimension(), close),
        Case("ManifoldThenClassify", smt.ManifoldThenClassify(unlabeled=-1), quick,
             "LabelSpreading", LabelSpreading(peers.spreading_graph, alpha=0.9, max_iter=10_000),
             ACCURACY, True, one_in(100, -1)),
        Case("PluginClassifier", smt.PluginClassifier(n_neighbors=15), plain,
             "KNeighborsClassifier", KNeighborsClassifier(15, algorithm=algorithm), ACCURACY, True),
        Case("LapRLSClassifier", smt.LapRLSClassifier(unlabeled=-1), slow, "Nystroem + Ridge",
             peers.NystroemClassifier(), ACCURACY, True, one_in(5, -1)),
        Case("GeodesicIsomap", smt.GeodesicIsomap(n_landmarks=None), cubic, "Isomap",
             manifold.Isomap(**options), same_span),
        Case("LocallyLinearMap", smt.LocallyLinearMap(), slow if data is on.sheet else cubic,
             "LocallyLinearEmbedding", manifold.LocallyLinearEmbedding(**options), same_span),
        Case("LaplacianEigenmaps", of(smt.LaplacianEigenmaps().fit_transform),
             quick if data is on.sheet else slow, "SpectralEmbedding",
             of(make_pipeline(graph, spectral).fit_transform), same_span),
    ]


CASES = [
    *on_neighbors(on.sheet, (4000, 20_000, 100_000, 500_000), "kd_tree"),
    *on_neighbors(on.fashion, (4000, 6000, 15_000, 40_000), "brute"),
    Case("LapRLSRegressor", smt.LapRLSRegressor(), {on.fashion: 6000}, "Nystroem + Ridge",
         peers.NystroemRegressor(), scored(metrics.r2_score), True, one_in(5, np.nan)),
    Case("TorusMap", smt.TorusMap(), {on.loop: 150_000, on.turned_image: 9000}, "Nystroem + Ridge",
         peers.NystroemAngles(), scored(alignment), True),
    Case("OptimalDesign", lambda X, y: smt.OptimalDesign(50).fit(X).indices_, {on.fashion: 20_000},
         "k-means medoids", of(peers.medoids, 50),
         scored(lambda y, picks: len(set(y[picks])) / len(set(y)))),
    Case("DistanceKernel", smt.DistanceKernel(), {on.mnist_distances: 2400}, "scipy's eigh",
         peers.ClippedGaussian(), close),
    Case("TopologicalClustering", lambda X, y: smt.TopologicalClustering().fit(X).labels_,
         {on.two_sheets: 20_000}, "single linkage",
         of(cluster.AgglomerativeClustering(linkage="single").fit_predict),
         scored(metrics.adjusted_rand_score)),
    Case("lightest_complex", lambda X, y: lightest_complex(X, (1,)).weight, {on.ellipsoid: 15_000},
         "single linkage", lambda X, y: linkage(X)[:, 2].sum(), close),
    Case("compare_to_baseline", compared, {on.mnist: 4000}, "two cross_val_scores",
         cross_validated, close),
    Case("Rips persistence", of(smt.persistence), {on.ellipsoid: 6000, on.mnist: 4000}, "RedZeD",
         lambda X, y: redzed_tda.rips(metrics.pairwise_distances(X), maxdim=1), same_bars),
    Case("Cech persistence", of(smt.persistence, filtration="cech", max_dim=2),
         {on.ellipsoid: 50_000}, "gudhi",
         lambda X, y: CechPersistence([0, 1, 2]).fit_transform([X])[0], same_bars),
    Case("cubical persistence", of(smt.persistence, filtration="cubical", max_dim=2),
         {on.volume: 600}, "cripser", cripser_bars, same_bars),
    Case("PersistenceDiagrams", of(smt.PersistenceDiagrams(input_type="images").fit_transform),
         {on.fashion_images: 50_000}, "gudhi", of(CubicalPersistence([0, 1]).fit_transform),
         lambda ours, theirs, y: same_bars(ours[-1], theirs[-1], y)),
    Case("PersistenceFeatures", smt.PersistenceFeatures("landscape", filtration="cech"),
         {on.clouds: 3000}, "gudhi", peers.Landscapes(), correlated),
    Case("PersistenceFeatures", smt.PersistenceFeatures("landscape", filtration="rips"),
         {on.mnist: 2500}, "gudhi", peers.Landscapes(), correlated),
    Case("NerveBetti", smt.NerveBetti(0.2), {on.clouds: 3000}, "gudhi",
         FunctionTransformer(partial(peers.cech_betti, radius=0.2, max_dim=1)), close),
    Case("betti_numbers at a radius", lambda X, y: smt.betti_numbers(X, radius_for(X)),
         {on.ellipsoid: 50_000}, "gudhi",
         lambda X, y: peers.cech_betti([X], radius_for(X), 2)[0], close),
    Case("SimplicialComplex", lambda X, y: SimplicialComplex(X).betti_numbers(),
         {on.triangles: 300_000}, "gudhi", peers.homology, close),
    Case("bottleneck_distance", smt.bottleneck_distance, {on.two_diagrams: 20_000}, "gudhi",
         gudhi.bottleneck_distance, close),
    Case("wasserstein_distance", smt.wasserstein_distance, {on.two_diagrams: 8000}, "Hera, to 1%",
         hera.wasserstein_distance, partial(close, tolerance=0.01)),
    Case("DiagramDistance", smt.DiagramDistance(), {on.diagrams: 100}, "gudhi",
         representations.WassersteinDistance(mode="pot"), close),
    Case("DiagramKernel", smt.DiagramKernel(bandwidth=100.0), {on.diagrams: 400}, "gudhi",
         representations.SlicedWassersteinKernel(bandwidth=100.0), correlated),
    Case("Mapper", lambda X, y: smt.Mapper(0).fit(X).complex_, {on.loop: 50_000}, "KeplerMapper",
         peers.kepler, lambda ours, theirs, y: ours.betti_numbers() == theirs.betti_numbers()),
    Case("CircularCoordinates", of(smt.CircularCoordinates(n_landmarks=100).fit_transform),
         {on.loop: 200_000}, "DREiMac", peers.dreimac, scored(alignment)),
    Case("LocalityPreservingProjection", smt.LocalityPreservingProjection(), {on.sheet: 100_000},
         "scikit-learn + scipy", peers.SmoothAxes(), scored(neighbors_accuracy), True),
    Case("RandomProjectionTree", tree_error, {on.fashion: 30_000}, "BisectingKMeans",
         lambda X, y: cluster.BisectingKMeans(64, random_state=0).fit(X).inertia_ / len(X),
         scored(lambda y, error: error)),
    Case("nerve", lambda X, y: smt.nerve(X, radius_for(X), max_dim=2).f_vector,
         {on.ellipsoid: 100_000}, "gudhi + numpy",
         lambda X, y: peers.nerve_sizes(X, radius_for(X)), close),
    Case("GraphKernel", smt.GraphKernel(), {on.digits: 1400}),
    Case("GeodesicIsomap with landmarks", of(smt.GeodesicIsomap().fit_transform),
         {on.sheet: 200_000}),
    Case("DelayEmbedding", smt.DelayEmbedding(), {on.series: 2000}),
    Case("betti_numbers", of(smt.betti_numbers), {on.ellipsoid: 20_000}),
    Case("infer_topology", of(smt.infer_topology), {on.digits: 1400}),
    Case("confidence_band", of(smt.confidence_band), {on.digits: 1400}),
    Case("diagram_test", lambda X, y: smt.diagram_test(X[::2], X[1::2]), {on.diagrams: 400}),
    Case("explain_bars with the fit", explained, {on.clouds: 600}),
    Case("cluster_significance", of(smt.cluster_significance, cluster.KMeans(2)),
         {on.digits: 1400}),
    Case("held_out_feature_test", lambda X, y: smt.held_out_feature_test(X[:, 1:], y, X[:, 0]),
         {on.sheet: 100_000}),
    Case("project_on_centers", of(project_on_centers, cluster.KMeans(3)), {on.mnist: 4000}),
    Case("label_curve", partial(label_curve, smt.ManifoldThenClassify(), n_labels=[1, 3]),
         {on.digits: 1400}),
    Case("compare_on_disagreements",
         partial(smt.compare_on_disagreements, smt.ManifoldThenClassify(unlabeled=-1)),
         {on.mnist: 4000}, hide=one_in(50, -1)),
    # Last, since these peers compile for most of a minute.
    Case("approximate NeighborGraph",
         of(smt.NeighborGraph(search="approximate", n_jobs=-1).fit_transform), {on.fashion: 58_000},
         "pynndescent", peers.descent, same_neighbors),
    Case("NeighborMap", of(smt.NeighborMap(n_jobs=-1).fit_transform), {on.fashion: 30_000},
         "umap-learn", peers.umap, scored(neighbors_accuracy)),
]
# fmt: on
