import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from skmanifoldtopo import persistence
from skmanifoldtopo.datasets import make_circle
from skmanifoldtopo.topology._rips._spectral import spectral_distances


def test_distances_follow_their_definitions(rng):
    X = rng.normal(size=(60, 3))
    graph = kneighbors_graph(X, 6).toarray()
    graph = np.maximum(graph, graph.T)
    degrees = graph.sum(axis=1)
    inverse = np.linalg.pinv(np.diag(degrees) - graph)
    naive = np.add.outer(np.diag(inverse), np.diag(inverse)) - 2 * inverse
    corrected = (
        naive - np.add.outer(1 / degrees, 1 / degrees) + 2 * graph / np.outer(degrees, degrees)
    )
    np.fill_diagonal(corrected, 0)
    assert_allclose(spectral_distances(X, "resistance", {"n_neighbors": 6}, None), corrected)
    walks = np.linalg.matrix_power(graph / degrees[:, None], 3) / np.sqrt(degrees / degrees.sum())
    found = spectral_distances(X, "diffusion", {"n_neighbors": 6, "n_steps": 3}, None)
    assert_allclose(found, cdist(walks, walks))


@pytest.mark.parametrize("metric", ["resistance", "diffusion"])
def test_a_loop_stands_out_of_noise_that_hides_it(metric):
    X, _ = make_circle(500, noise=0.22, n_features=50)
    plain, spectral = (np.diff(persistence(X, metric=m)[1][-2:])[:, 0] for m in ("l2", metric))
    assert spectral[1] / spectral[0] > max(3, 2 * plain[1] / plain[0])


def test_copies_count_once_and_parts_never_join():
    X, _ = make_circle(60)
    X = np.vstack([X, X + 10])
    diagrams = persistence(np.vstack([X, X]), metric="resistance")
    assert np.isinf(diagrams[0][:, 1]).sum() == 2
    assert_allclose(diagrams[1], persistence(X, metric="resistance")[1])


def test_an_unknown_parameter_is_named(ring):
    with pytest.raises(ValueError, match="n_steps"):
        persistence(ring, metric="resistance", metric_params={"n_steps": 2})
