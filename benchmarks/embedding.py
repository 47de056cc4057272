"""Embeddings, intrinsic dimension and circular coordinates against their peers.

Both sides may use every core; a peer is also timed with one job, and the better time counts.
Name sections to run only those.
"""

import sys
import warnings

import numpy as np
from joblib import parallel_config
from scipy.linalg import eigh, subspace_angles
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import Isomap, LocallyLinearEmbedding, SpectralEmbedding
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

import skmanifoldtopo as smt
from skmanifoldtopo.datasets import make_circle, make_flat_torus

from . import data
from .harness import best_time, in_fresh_process, print_table

TIMES = ["Ours (s)", "Peer (s)", "Speed-up"]


def roll(n_rows):
    return make_swiss_roll(n_rows, random_state=0)[0]


def usual_inputs():
    return {"roll, 100": roll(100), "roll, 5,000": roll(5000), "MNIST, 5,000": data.mnist()[0]}


def race(ours, theirs):
    """Return the two times and their ratio, then the two results."""
    ours()  # loads the compiled kernels
    mine, my_result = best_time(ours, budget=0.7)
    with parallel_config(n_jobs=-1, backend="threading"):
        other, other_result = best_time(theirs, budget=0.5)
    if other < 2:  # starting threads can cost more than they save
        other = min(other, best_time(theirs, budget=0.5)[0])
    return (mine, other, other / mine), my_result, other_result


def pairs():
    ours, theirs = {"n_jobs": -1}, {"n_neighbors": 10}
    return {
        "Isomap": (smt.GeodesicIsomap(n_landmarks=None, **ours), Isomap(**theirs)),
        "LLE": (smt.LocallyLinearMap(**ours), LocallyLinearEmbedding(random_state=0, **theirs)),
        # scikit-learn counts each row among its own neighbours here.
        "eigenmaps": (
            smt.LaplacianEigenmaps(**ours),
            SpectralEmbedding(n_neighbors=11, random_state=0),
        ),
    }


def embedding_row(method, name, X):
    ours, theirs = pairs()[method]
    times, mine, other = race(lambda: ours.fit_transform(X), lambda: theirs.fit_transform(X))
    return method, name, *times, subspace_angles(mine, other).max()


def embeddings():
    rows = (embedding_row(method, *one) for method in pairs() for one in usual_inputs().items())
    print_table(["Method", "Data", *TIMES, "Angle between results"], rows)


def large():
    rows = (embedding_row(method, "roll, 50,000", roll(50_000)) for method in ("LLE", "eigenmaps"))
    print_table(["Method", "Data", *TIMES, "Angle between results"], rows)


def images():
    """The peer's time is its neighbour search alone, a lower bound on either method's."""
    X = data.fashion_mnist(50_000)[0]
    search = NearestNeighbors(n_neighbors=10, n_jobs=-1)
    bound = best_time(lambda: search.fit(X).kneighbors())[0]

    def row(method):
        ours = pairs()[method][0].fit(X[:2000])
        seconds = best_time(lambda: ours.fit(X))[0]
        return method, seconds, bound, bound / seconds

    print_table(["Fashion-MNIST, 50,000", *TIMES], map(row, ["eigenmaps", "LLE"]))


def new_rows():
    X = roll(3000)

    def row(method, n_new):
        ours, theirs = (clone(model).fit(X[:2000]) for model in pairs()[method])
        new = X[-n_new:]
        times, mine, other = race(lambda: ours.transform(new), lambda: theirs.transform(new))
        return method, n_new, *times, np.abs(np.abs(mine) - np.abs(other)).max()

    rows = (row(method, n_new) for method in ("Isomap", "LLE") for n_new in (1, 1000))
    print_table(["`transform`", "New rows", *TIMES, "Largest difference"], rows)


def plain_projection(X):
    """LPP as one would write it with scikit-learn and scipy, since no packaged one runs."""
    graph = kneighbors_graph(X, 10)
    graph = graph.maximum(graph.T)
    degrees = np.asarray(graph.sum(axis=1))
    X = X - np.average(X, axis=0, weights=degrees[:, 0])
    _, values, axes = np.linalg.svd(np.sqrt(degrees) * X, full_matrices=False)
    kept = values > 1e-6 * values[0]
    scores = X @ (axes[kept].T / values[kept])
    return scores @ eigh(scores.T @ (degrees * scores - graph @ scores))[1][:, :2]


def projection():
    def row(name, X):
        ours = smt.LocalityPreservingProjection(n_jobs=-1)
        times, mine, other = race(lambda: ours.fit_transform(X), lambda: plain_projection(X))
        return name, *times, subspace_angles(mine, other).max()

    rows = (row(*one) for one in usual_inputs().items())
    print_table(["LPP", *TIMES, "Angle between results"], rows)


def dimension():
    from skdim.id import MLE, TwoNN, lPCA

    local_pca = lPCA(ver="ratio", alphaRatio=0.95)
    peers = {
        "mle": lambda X: MLE().fit(X, n_neighbors=20, n_jobs=None).dimension_,
        "twonn": lambda X: TwoNN().fit(X).dimension_,
        "covariance": lambda X: local_pca.fit_pw(X, n_neighbors=20).dimension_pw_.mean(),
    }

    def row(method, name, X):
        ours = smt.IntrinsicDimension(method, n_jobs=-1)
        times, mine, other = race(lambda: ours.fit(X).dimension_, lambda: peers[method](X))
        return method, name, *times, abs(mine - other)

    rows = (row(method, *one) for method in peers for one in usual_inputs().items())
    print_table(["Method", "Data", *TIMES, "Difference"], rows)


def agreement(found, truth):
    """Return the worst true angle's |mean exp(i error)| with its best match, in either sense."""
    found = np.exp(1j * np.hstack([found, -found]))
    truth = np.exp(-1j * truth.reshape(len(truth), -1))
    return np.abs(truth.T @ found / len(truth)).max(axis=1).min()


def circles():
    from dreimac import ToroidalCoords

    inputs = {
        "circle, 100": (*make_circle(100, noise=0.05), 1, 100),
        "circle, 5,000": (*make_circle(5000, noise=0.1), 1, 200),
        "flat torus in 30-D, 2,000": (*make_flat_torus(2000, n_features=30), 2, 400),
        "flat torus in 30-D, 50,000": (*make_flat_torus(50_000, n_features=30), 2, 400),
    }
    if "turntable_cat" in (clouds := data.point_clouds()):
        photographs = clouds["turntable_cat"].reshape(72, -1).astype(float)
        inputs["turntable, 72"] = photographs, np.arange(72) * np.pi / 36, 1, 72

    def row(name, X, truth, count, n_landmarks):
        def peer():
            # Its usual range of scales refuses loops that die before twice their birth.
            coordinates = ToroidalCoords(X, n_landmarks, prime=47).get_coordinates(
                cocycle_idxs=list(range(count)), standard_range=not name.startswith("turntable")
            )
            return np.transpose(coordinates)

        peer()  # it compiles too
        ours = smt.CircularCoordinates(count, n_landmarks=n_landmarks, n_jobs=-1)
        times, mine, other = race(lambda: ours.fit_transform(X), peer)
        return name, *times, *(f"{agreement(one, truth):.3f}" for one in (mine, other))

    rows = (row(name, *one) for name, one in inputs.items())
    print_table(["Data", *TIMES, "Our agreement", "DREiMac's"], rows)


def unroll(n_rows):
    X, position = make_swiss_roll(n_rows, random_state=0)
    model = smt.GeodesicIsomap(n_jobs=-1).fit(X)
    return len(model.landmarks_), abs(spearmanr(model.embedding_[:, 0], position).statistic)


def million():
    seconds, peak, (n_landmarks, correlation) = in_fresh_process(unroll, 1_000_000)
    print_table(
        ["Rows", "Landmarks", "Time (s)", "Peak memory (GB)", "Rank correlation"],
        [(1_000_000, n_landmarks, seconds, peak, f"{correlation:.6f}")],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers'
    sections = [embeddings, large, images, new_rows, projection, dimension, circles, million]
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
