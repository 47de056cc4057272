"""Peers behind the estimator interface, and textbook baselines where no peer exists."""

import gudhi
import numpy as np
from gudhi.representations import Landscape
from gudhi.sklearn import CechPersistence, RipsPersistence
from scipy import linalg
from scipy.sparse.csgraph import dijkstra, laplacian
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise_distances_argmin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.utils import check_array


class Transformer(TransformerMixin, BaseEstimator):
    def __sklearn_is_fitted__(self):
        return True


def graph_laplacian(X, normed=False):
    graph = kneighbors_graph(X, 10)
    return laplacian(graph.maximum(graph.T), normed=normed)


class ScipyGeodesics(Transformer):
    """As scikit-learn's Isomap computes them: it stores the table, and extends it to new rows."""

    def fit(self, X, y=None):
        self.search_ = NearestNeighbors(n_neighbors=10).fit(X)
        self.table_ = dijkstra(self.search_.kneighbors_graph(mode="distance"), directed=False)
        return self

    def fit_transform(self, X, y=None):
        return self.fit(X).table_

    def transform(self, X):
        edges = zip(*self.search_.kneighbors(X), strict=True)
        return np.array([(self.table_[ends] + lengths[:, None]).min(0) for lengths, ends in edges])


class ClippedGaussian(Transformer):
    def fit(self, X, y=None):
        self.mean_square_ = np.mean(X**2)
        values, vectors = linalg.eigh(np.exp(-(X**2) / self.mean_square_), driver="evd")
        self.positive_ = vectors[:, values > 0]
        return self

    def transform(self, X):
        return (
            np.exp(-(check_array(X) ** 2) / self.mean_square_) @ self.positive_ @ self.positive_.T
        )


class DenseGraphKernel(Transformer):
    def fit(self, X, y=None):
        self.search_ = NearestNeighbors(n_neighbors=10).fit(X)
        inverse = linalg.inv(graph_laplacian(X, normed=True).toarray() + 3e-4 * np.eye(len(X)))
        self.kernel_ = inverse @ inverse.T
        return self

    def transform(self, X):
        return self.search_.kneighbors_graph(X) @ self.kernel_ / 10


class SkdimMLE(Transformer):
    """scikit-dimension cannot place new rows, so those use its formula on their neighbours."""

    def fit(self, X, y=None):
        from skdim.id import MLE

        self.local_ = MLE().fit(X, n_neighbors=20, n_jobs=None).dimension_pw_[:, None]
        self.search_ = NearestNeighbors(n_neighbors=20).fit(X)
        return self

    def fit_transform(self, X, y=None):
        return self.fit(X).local_

    def transform(self, X):
        distances = self.search_.kneighbors(X)[0]
        return 19 / np.log(distances[:, -1:] / distances).sum(axis=1, keepdims=True)


class GudhiLandscapes(Transformer):
    """Cech on clouds; Rips on each row's 30 neighbours in a table."""

    def _diagrams(self, X):
        engine, clouds = CechPersistence([0, 1]), X
        if X.ndim == 2:
            engine = RipsPersistence([0, 1], homology_coeff_field=2)
            clouds = self.rows_[self.search_.kneighbors(X)[1]]
        by_degree = zip(*engine.fit_transform(clouds), strict=True)
        return [[bars[bars[:, 1] < np.inf] for bars in degree] for degree in by_degree]

    def fit(self, X, y=None):
        self.fit_transform(X)
        return self

    def fit_transform(self, X, y=None):
        if X.ndim == 2:
            self.rows_, self.search_ = X, NearestNeighbors(n_neighbors=30).fit(X)
        diagrams = self._diagrams(X)
        self.landscapes_ = [Landscape().fit(degree) for degree in diagrams]
        return self._vectorise(diagrams)

    def transform(self, X):
        return self._vectorise(self._diagrams(X))

    def _vectorise(self, diagrams):
        return np.hstack([*map(Landscape.transform, self.landscapes_, diagrams)]) / np.sqrt(2)


class GudhiBetti(Transformer):
    def __init__(self, radius):
        self.radius = radius

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.array([gudhi_betti(cloud, self.radius, 1) for cloud in X])


def gudhi_betti(points, radius, max_dim):
    diagrams = CechPersistence(range(max_dim + 1)).fit_transform([points])[0]
    return [np.sum((bars[:, 0] <= radius) & (radius < bars[:, 1])) for bars in diagrams]


def gudhi_nerve(points, radius):
    """The Rips triangles whose smallest enclosing ball is small enough."""
    tree = gudhi.RipsComplex(points=points, max_edge_length=2 * radius).create_simplex_tree(2)
    triangles = np.array([s for s, _ in tree.get_simplices() if len(s) == 3]).reshape(-1, 3)
    corners = points[triangles]
    a, b, c = np.sort(((corners - np.roll(corners, 1, axis=1)) ** 2).sum(axis=2), axis=1).T
    squares = np.where(a + b <= c, c / 4, a * b * c / (4 * a * b - (a + b - c) ** 2))
    n_edges = tree.num_simplices() - len(points) - len(triangles)
    return len(points), n_edges, np.sum(squares <= radius**2)


class DenseLapRLS(BaseEstimator):
    """The closed form of Belkin, Niyogi and Sindhwani, at fixed penalties."""

    def _solve(self, X, labeled, targets):
        self.rows_, self.gamma_ = X, 1 / X.var(axis=0).sum()
        kernel = rbf_kernel(X, gamma=self.gamma_)
        system = labeled[:, None] * kernel + 0.01 * (graph_laplacian(X) @ kernel + np.eye(len(X)))
        self.dual_ = np.linalg.solve(system, targets)
        return self

    def _scores(self, X):
        return rbf_kernel(X, self.rows_, gamma=self.gamma_) @ self.dual_


class DenseLapRLSRegressor(RegressorMixin, DenseLapRLS):
    def fit(self, X, y):
        return self._solve(X, ~np.isnan(y), np.nan_to_num(y))

    def predict(self, X):
        return self._scores(X)


class DenseLapRLSClassifier(ClassifierMixin, DenseLapRLS):
    def fit(self, X, y):
        self.classes_ = np.unique(y[y >= 0])
        return self._solve(X, y >= 0, 1.0 * (y[:, None] == self.classes_))

    def predict(self, X):
        return self.classes_[self._scores(X).argmax(axis=1)]


class DenseProjection(Transformer):
    def fit(self, X, y=None):
        roughness = graph_laplacian(X)
        degrees = roughness.diagonal()
        self.mean_ = np.average(X, axis=0, weights=degrees)
        X = X - self.mean_
        self.axes_ = linalg.eigh(X.T @ (roughness @ X), X.T * degrees @ X, subset_by_index=[0, 1])[
            1
        ]
        return self

    def transform(self, X):
        return (check_array(X) - self.mean_) @ self.axes_


class RidgeAngles(Transformer):
    """Kernel ridge both ways, at a fixed width and penalty."""

    def fit(self, X, y):
        circles = np.hstack([np.cos(y), np.sin(y)])
        self.forward_ = KernelRidge(1e-3, kernel="rbf", gamma=0.5).fit(circles, X)
        self.inverse_ = KernelRidge(1e-3, kernel="rbf", gamma=1 / X.var(axis=0).sum()).fit(
            X, circles
        )
        return self

    def transform(self, X):
        cosines, sines = np.hsplit(self.inverse_.predict(X), 2)
        return np.arctan2(sines, cosines) % (2 * np.pi)


def dreimac_angles(X):
    from dreimac import CircularCoords

    return CircularCoords(X, min(len(X), 200), prime=47).get_coordinates()


def medoids(X):
    return pairwise_distances_argmin(KMeans(10, random_state=0).fit(X).cluster_centers_, X)
