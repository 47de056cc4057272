"""Other packages' ways to the same results, set up as an expert would."""

from functools import partial

import gudhi
import numpy as np
from gudhi.representations import Landscape
from gudhi.sklearn import CechPersistence, RipsPersistence
from scipy import linalg
from scipy.sparse.csgraph import dijkstra, laplacian
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.cluster import DBSCAN, KMeans
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline

from skmanifoldtopo.complexes import SimplicialComplex


class Transformer(TransformerMixin, BaseEstimator):
    """Subclasses give ``fit_transform``, since most have the result by the end of the fit."""

    def fit(self, X, y=None):
        self.fit_transform(X, y)
        return self


def algorithm_for(X):
    """scikit-learn's own choice is brute force above 15 columns, which is slow on a sheet."""
    return "kd_tree" if X.shape[1] <= 24 else "brute"


def search(X, n_neighbors):
    return NearestNeighbors(n_neighbors=n_neighbors, algorithm=algorithm_for(X)).fit(X)


def spreading_graph(X, queries):
    # LabelSpreading passes the fitted rows first, and wants one row for each of them.
    graph = search(X, 10).kneighbors_graph(queries)
    return graph if queries is X else graph.T


class Geodesics(Transformer):
    """As scikit-learn's Isomap computes them: it stores the table, and extends it to new rows."""

    def fit_transform(self, X, y=None):
        self.search_ = search(X, 10)
        self.table_ = dijkstra(self.search_.kneighbors_graph(mode="distance"), directed=False)
        return self.table_

    def transform(self, X):
        edges = zip(*self.search_.kneighbors(X), strict=True)
        return np.array([(self.table_[ends] + lengths[:, None]).min(0) for lengths, ends in edges])


class ClippedGaussian(Transformer):
    def fit_transform(self, X, y=None):
        self.mean_square_ = np.mean(X**2)
        values, vectors = linalg.eigh(np.exp(-(X**2) / self.mean_square_), driver="evd")
        self.positive_ = vectors[:, values > 0]
        return self.positive_ * values[values > 0] @ self.positive_.T

    def transform(self, X):
        return np.exp(-(X**2) / self.mean_square_) @ self.positive_ @ self.positive_.T

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags


class LocalDimension(Transformer):
    """The estimate of Levina and Bickel, without scikit-dimension's loop over rows."""

    def fit_transform(self, X, y=None):
        self.search_ = search(X, 20)
        return self.transform(None)

    def transform(self, X):
        distances = self.search_.kneighbors(X)[0]
        return 19 / np.log(distances[:, -1:] / distances).sum(axis=1, keepdims=True)


class SmoothAxes(Transformer):
    """Locality preserving projections, as one generalised eigenproblem."""

    def fit_transform(self, X, y=None):
        graph = search(X, 10).kneighbors_graph()
        roughness, degrees = laplacian(graph.maximum(graph.T), return_diag=True)
        self.mean_ = np.average(X, axis=0, weights=degrees)
        centred = X - self.mean_
        forms = centred.T @ (roughness @ centred), centred.T * degrees @ centred
        self.axes_ = linalg.eigh(*forms, subset_by_index=[0, 1])[1]
        return centred @ self.axes_

    def transform(self, X):
        return (X - self.mean_) @ self.axes_


class Landscapes(Transformer):
    """Cech on clouds; Rips on each row's 30 neighbours in a table."""

    def _diagrams(self, X):
        engine, clouds = CechPersistence([0, 1]), X
        if X.ndim == 2:
            engine = RipsPersistence([0, 1], homology_coeff_field=2)
            clouds = self.rows_[self.search_.kneighbors(X)[1]]
        by_degree = zip(*engine.fit_transform(clouds), strict=True)
        return [[bars[bars[:, 1] < np.inf] for bars in degree] for degree in by_degree]

    def fit_transform(self, X, y=None):
        if X.ndim == 2:
            self.rows_, self.search_ = X, search(X, 30)
        diagrams = self._diagrams(X)
        self.landscapes_ = [Landscape().fit(degree) for degree in diagrams]
        return np.hstack([*map(Landscape.transform, self.landscapes_, diagrams)])

    def transform(self, X):
        return np.hstack([*map(Landscape.transform, self.landscapes_, self._diagrams(X))])


def cech_betti(clouds, radius, max_dim):
    return [
        [np.sum((bars[:, 0] <= radius) & (radius < bars[:, 1])) for bars in diagrams]
        for diagrams in CechPersistence(range(max_dim + 1)).fit_transform(clouds)
    ]


def nerve_sizes(points, radius):
    """Count the Rips triangles whose smallest enclosing ball is small enough."""
    tree = gudhi.SimplexTree()
    edges = KDTree(points).query_pairs(2 * radius, output_type="ndarray")
    tree.insert_batch(edges.T, np.zeros(len(edges)))
    tree.expansion(2)
    corners = points[[simplex for simplex, _ in tree.get_simplices() if len(simplex) == 3]]
    a, b, c = np.sort(((corners - np.roll(corners, 1, axis=1)) ** 2).sum(axis=2), axis=1).T
    squares = np.where(a + b <= c, c / 4, a * b * c / (4 * a * b - (a + b - c) ** 2))
    return len(points), len(edges), np.sum(squares <= radius**2)


def homology(simplices, y):
    tree = gudhi.SimplexTree()
    tree.insert_batch(simplices.T, np.zeros(len(simplices)))
    tree.compute_persistence(2, persistence_dim_max=True)
    return tree.betti_numbers()


def tuned_ridge(X, targets, n_centres):
    """Choose among 4 widths and 10 ridges by leave-one-out on 500 rows, as LapRLS does."""
    features = partial(Nystroem, n_components=n_centres, random_state=0)
    trials = []
    for gamma in np.array([4, 1, 1 / 9, 1 / 900]) / X.var(axis=0).sum():
        ridge = RidgeCV(np.logspace(-8, 1, 10))
        ridge.fit(features(gamma=gamma).fit_transform(X[:500]), targets[:500])
        trials.append((ridge.best_score_, gamma, ridge.alpha_))
    _, gamma, alpha = max(trials)
    return make_pipeline(features(gamma=gamma), Ridge(alpha)).fit(X, targets)


class NystroemRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.ridge_ = tuned_ridge(X[~np.isnan(y)], y[~np.isnan(y)], 1000)
        return self

    def predict(self, X):
        return self.ridge_.predict(X)


class NystroemClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y[y >= 0])
        self.ridge_ = tuned_ridge(X[y >= 0], 1.0 * (y[y >= 0, None] == self.classes_), 1000)
        return self

    def predict(self, X):
        return self.classes_[self.ridge_.predict(X).argmax(axis=1)]


class NystroemAngles(Transformer):
    def fit_transform(self, X, y):
        circles = np.hstack([np.cos(y), np.sin(y)])
        self.forward_, self.inverse_ = tuned_ridge(circles, X, 100), tuned_ridge(X, circles, 100)
        return self.transform(X)

    def transform(self, X):
        return np.arctan2(*np.hsplit(self.inverse_.predict(X), 2)[::-1])


def medoids(X, n_picks):
    return pairwise_distances_argmin(KMeans(n_picks, random_state=0).fit(X).cluster_centers_, X)


def descent(X, y):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=16, n_jobs=-1).neighbor_graph[0]


def umap(X, y):
    from umap import UMAP

    return UMAP(compatibility_layout=False).fit_transform(X)


def dreimac(X, y):
    from dreimac import CircularCoords

    return CircularCoords(X, 100, prime=47).get_coordinates()


def kepler(X, y):
    from kmapper import Cover, KeplerMapper

    clusterer = DBSCAN(0.03 + 100 / len(X), algorithm="kd_tree")
    graph = KeplerMapper().map(X[:, :1], X, cover=Cover(12, 0.5), clusterer=clusterer)
    number = {name: k for k, name in enumerate(graph["nodes"])}
    return SimplicialComplex([number[name] for name in names] for names in graph["simplices"])
