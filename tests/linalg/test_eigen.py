import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from skmanifoldtopo._linalg import (
    _eigen,
    largest_eigenpairs,
    orient,
    principal_axes,
    smallest_eigenpairs,
)
from skmanifoldtopo.graph import laplacian


def periodic_grid(side, dim):
    """Its lowest varying mode is repeated 2 * dim times."""
    cells = np.arange(side**dim).reshape([side] * dim)
    ends = np.concatenate([np.roll(cells, 1, axis).ravel() for axis in range(dim)])
    graph = sparse.csr_array((np.ones(len(ends)), (np.tile(cells.ravel(), dim), ends)))
    return laplacian(graph + graph.T)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize(
    ("side", "dim"), [(50, 1), (170, 1), (999, 1), (14, 2), (40, 2), (9, 3), (5, 5)]
)
def test_every_copy_of_a_repeated_least_eigenvalue_is_found(side, dim, squared):
    matrix = periodic_grid(side, dim)
    values, vectors = smallest_eigenpairs(matrix, np.ones(side**dim), 2 * dim, squared=squared)
    expected = 2 - 2 * np.cos(2 * np.pi / side)
    np.testing.assert_allclose(values, expected ** (1 + squared), rtol=1e-6)
    np.testing.assert_allclose(matrix @ vectors, expected * vectors, atol=1e-7)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(2 * dim), atol=1e-9)


@pytest.mark.parametrize("decay", [0.01, 0.3, 0.9])
@pytest.mark.parametrize("copies", [2, 3, 4])
def test_every_copy_of_a_repeated_greatest_eigenvalue_is_found(decay, copies):
    spectrum = decay ** (np.arange(300) // copies)
    values, _ = largest_eigenpairs(aslinearoperator(sparse.diags_array(spectrum)), copies)
    np.testing.assert_allclose(values, 1)


@pytest.mark.parametrize("squared", [False, True])
def test_filtering_agrees_with_lapack_or_gives_up(rng, squared):
    graph = sparse.random_array((300, 300), density=0.05, rng=rng, format="csr")
    matrix, null = laplacian(graph if squared else graph + graph.T), np.full(300, 300**-0.5)
    expected = np.linalg.eigvalsh((matrix.T @ matrix if squared else matrix).toarray())[1:13]
    np.testing.assert_allclose(_eigen._by_filtering(matrix, null, 12, squared, 1e4, 6)[0], expected)
    assert _eigen._by_filtering(matrix, null, 12, squared, 3, 6) is None


@pytest.mark.parametrize("shape", [(40, 6), (6, 40)])
def test_principal_axes_weigh_rows_like_copies(rng, shape):
    X, copies = rng.normal(size=shape), rng.integers(1, 4, shape[0])
    mean, spreads, axes = principal_axes(X, 3, copies.astype(float))
    repeated = np.repeat(X, copies, axis=0)
    _, values, rows = np.linalg.svd(repeated - repeated.mean(axis=0))
    np.testing.assert_allclose(mean, repeated.mean(axis=0))
    np.testing.assert_allclose(spreads, values[:3])
    np.testing.assert_allclose(np.abs(rows[:3] @ axes), np.eye(3), atol=1e-9)


def test_a_tie_of_signs_goes_to_the_first_row():
    assert orient(np.array([[-1, 1.0], [1 + 1e-12, -2]])).tolist() == [-1, -1]


def test_loosely_joined_clusters_need_no_filter_of_high_degree(monkeypatch, rng):
    n_clusters, size = 20, 1500
    rows = np.repeat(np.arange(size), 8)
    columns = rows // 75 * 75 + rng.integers(75, size=len(rows))
    graph = sparse.lil_array(sparse.csr_array((np.ones(len(rows)), (rows, columns))))
    graph[np.arange(1, n_clusters) * 75, 0] = rng.uniform(1e-4, 2e-4, n_clusters - 1)
    matrix = laplacian(sparse.csr_array(graph + graph.T))
    degrees, chebyshev = [], _eigen._chebyshev
    monkeypatch.setattr(_eigen, "_chebyshev", lambda *a: degrees.append(a[2]) or chebyshev(*a))
    values, _ = _eigen._by_filtering(matrix, np.full(size, size**-0.5), 2, False, 2000, 6)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix.toarray())[1:3], rtol=1e-6)
    assert max(degrees) < 100
