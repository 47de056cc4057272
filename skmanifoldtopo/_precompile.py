"""Compiling ahead of time, by using every feature on a small sample."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import kneighbors_graph
from tqdm import tqdm

import skmanifoldtopo as smt

from ._utils import always_compiling


def precompile(*, verbose: int = 0) -> None:
    """Compile the package's kernels now, so that no later call has to wait for them.

    Run it once while building an image or setting up a CI job; it takes a few minutes. The code is
    saved beside the package, or in ``NUMBA_CACHE_DIR`` if that is set, and users who cannot write
    there still read it. Unusual input may yet compile a kernel for its own types.

    Parameters
    ----------
    verbose : int, default=0
        Show a progress bar.

    Examples
    --------
    >>> import skmanifoldtopo
    >>> skmanifoldtopo.precompile()  # doctest: +SKIP
    """
    with always_compiling(), warnings.catch_warnings(action="ignore"):
        for call in tqdm(list(sample_calls()), "Compiling", disable=not verbose):
            call()


def _use(model: Any, X: Any, y: Any = None) -> None:
    model.fit(X, y)
    for method in ("transform", "predict"):
        if hasattr(model, method):
            getattr(model, method)(X[:20])


def sample_calls() -> Iterator[Callable[[], Any]]:
    """Yield calls that between them reach the kernels, for small and for larger input."""
    rng, X = np.random.default_rng(0), smt.datasets.make_torus(800)[0]
    wide, small, clouds = X @ rng.normal(size=(3, 200)), X[:60], np.split(X[:240], 4)
    y = np.where(np.arange(len(X)) < 40, X[:, 0] > 0, np.nan)
    noise, labels = rng.normal(size=(6000, 200)), np.resize(y, 6000)
    diagrams = list(np.sort(rng.random((4, 300, 2))))
    inputs = dict.fromkeys(["PersistenceDiagrams", "PersistenceFeatures", "NerveBetti"], clouds)
    inputs |= dict.fromkeys(["DiagramDistance", "DiagramKernel"], diagrams)
    for name in smt.__all__:
        kind = getattr(smt, name)
        if name in inputs:
            yield partial(_use, kind(), inputs[name])
        elif hasattr(kind, "fit") and name not in ("DelayEmbedding", "DistanceKernel"):
            for rows in (X, wide):
                yield partial(_use, kind(), rows, X[:, 0] if name == "TorusMap" else y)
    for rows in (X[:300], small, small[:, :2]):
        for filtration in ("rips", "cech"):
            yield partial(smt.persistence, rows, max_dim=2, filtration=filtration)
            yield partial(_trace, rows, filtration)
    for shape in [(30,), (8, 8), (5, 5, 5)]:
        yield partial(smt.persistence, rng.random(shape), max_dim=2, filtration="cubical")
    graph, table = kneighbors_graph(X, 8, mode="distance"), smt.GeodesicMetric().fit_transform
    yield partial(smt.persistence, graph, metric="precomputed")
    yield lambda: smt.persistence(table(X), metric="precomputed")
    yield partial(smt.persistence, X, n_landmarks=50)
    yield partial(smt.infer_topology, X)
    for rows in (small, wide[:60] / 14):
        yield partial(smt.betti_numbers, rows, 0.8)
    yield partial(smt.persistence, noise[:1500, :2], max_dim=0)
    yield partial(_use, smt.PersistenceFeatures(input_type="series"), X.T[:, :200])
    curves = ["betti", "landscape", "silhouette", "image", "entropy", "statistics"]
    yield partial(_use, smt.PersistenceFeatures(features=curves), clouds)
    yield partial(_use, smt.DiagramDistance(metric="bottleneck"), diagrams)
    yield partial(_use, smt.DiagramKernel(kernel="scale_space"), diagrams)
    yield partial(_use, smt.GeodesicMetric(output="neighbors"), X)
    yield partial(_use, smt.DiagramDistance(metric="sliced_wasserstein"), diagrams)
    yield partial(_use, smt.GeodesicMetric(metric="nan_euclidean"), small)
    yield partial(_use, smt.IntrinsicDimension(method="packing"), X)
    yield partial(_use, smt.OptimalDesign(criterion="A"), small)
    yield partial(smt.confidence_band, small)
    yield partial(smt.complexes.lightest_complex, small[:12], (1, 1, 1))
    for method in ("radius", "density"):
        yield partial(_use, smt.GeodesicMetric(method), X)
    for distance in (smt.bottleneck_distance, smt.wasserstein_distance):
        yield partial(distance, *diagrams[:2])
    # Only larger input stays in float32, or goes to the multigrid.
    for rows in (noise, noise.astype(np.float32)):
        yield partial(smt.NeighborGraph(search="approximate").fit(rows).transform, rows + 1)
        yield partial(_use, smt.ManifoldThenClassify(), rows, labels)
    yield partial(_use, smt.LaplacianEigenmaps(), noise[:, :6])


def _trace(X: Any, filtration: str) -> None:
    diagrams = smt.persistence(X, filtration=filtration, representatives=True)
    diagrams.cycle(1)
    if filtration == "rips":
        diagrams.cocycle(1)
