"""The Betti numbers of one cloud, at a given radius or at none."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._utils import MatrixLike, check_field, check_int, check_points, is_auto
from .._nerve import ball_centres, check_radii, nerve_betti
from ._counts import MAX_SAMPLES, infer
from ._report import TopologyReport, UnreliableTopologyWarning
from ._sample import check_cloud


def betti_numbers(
    X: MatrixLike,
    radius: float | Sequence[float] | str = "auto",
    *,
    max_dim: int = 2,
    field: int = 2,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Count the components, loops and voids of the shape that the rows of ``X`` sample.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Points, or square distances under ``metric="precomputed"``. A sparse neighbour graph needs
        a numeric radius.
    radius : float, sequence of float or "auto", default="auto"
        "auto" gives the answer of :func:`infer_topology`, which needs no scale and bears noise,
        uneven density and outliers. A number gives the Betti numbers of the union of the closed
        balls of that radius, from their exact nerve; see :func:`nerve` for other metrics.
    max_dim : int, default=2
        The highest degree of homology.
    field : int, default=2
        The prime order of the coefficient field.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    n_jobs : int, default=None
        Number of threads for the inference; -1 uses every core.

    Returns
    -------
    betti : tuple of int
        ``max_dim + 1`` numbers. For a sequence of radii, a list of such tuples.

    Warns
    -----
    UnreliableTopologyWarning
        If the sample cannot support the inferred answer.

    See Also
    --------
    infer_topology : The same answer, with its evidence and a confidence.
    NerveBetti : Betti numbers as features, for many clouds or for the rows of a table.

    Examples
    --------
    >>> from skmanifoldtopo import betti_numbers
    >>> from skmanifoldtopo.datasets import make_circle, make_torus
    >>> betti_numbers(make_torus(1000, noise=0.05)[0])
    (1, 2, 1)
    >>> betti_numbers(make_circle(100)[0], [0.5, 1.1], max_dim=1)
    [(1, 1), (1, 0)]
    """
    max_dim, field = check_int(max_dim, "max_dim", at_least=0), check_field(field)
    if is_auto(radius):
        X, metric = check_cloud(X, metric, metric_params, n_jobs)
        report = infer(X, max_dim=max_dim, field=field, metric=metric, n_jobs=n_jobs)
        if not report.is_reliable:
            warnings.warn(
                f"The sample cannot support the Betti numbers {report.betti}: {report.doubt} "
                f"(confidence {report.confidence:.2f}). Add points, give a radius, or see the "
                "evidence with infer_topology.",
                UnreliableTopologyWarning,
                stacklevel=2,
            )
        return report.betti
    radii = check_radii(radius)
    X, metric = ball_centres(
        check_points(X, metric=metric, keep_sparse=True), metric, metric_params
    )
    counts = nerve_betti(X, radii, max_dim=max_dim, field=field, metric=metric)
    betti = [tuple(row) for row in counts.tolist()]
    return betti if np.ndim(radius) else betti[0]


def infer_topology(
    X: MatrixLike,
    *,
    max_dim: int = 2,
    field: int = 2,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    max_samples: int = MAX_SAMPLES,
    n_jobs: int | None = None,
) -> TopologyReport:
    """Find the Betti numbers of the shape behind a sample, and say how far to trust them.

    Lengths are measured in units of the local spacing, in which the gaps and holes that sampling
    leaves have a known size. A hole counts if the sample closes it without crossing a wider gap,
    and if it is wider than those holes or, where noise has partly filled it, a significant dip in
    the density. A doubtful one is listed but left out. The result is deterministic, and
    does not depend on units, position, rotation, row order or duplicates.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Points, or dense square distances under ``metric="precomputed"``.
    max_dim : int, default=2
        The highest degree of homology. Degrees above 2 are far slower, and the confidence was not
        calibrated for them.
    field : int, default=2
        The prime order of the coefficient field.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    max_samples : int, default=6000
        At most this many distinct rows are examined. Memory is up to ``32 * max_samples ** 2``
        bytes, and far less for dense Euclidean points.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.

    Returns
    -------
    report : TopologyReport
        The Betti numbers, the confidence, the scale, the outliers, and each bar with its evidence
        and its points.

    See Also
    --------
    betti_numbers : The numbers alone.
    persistence : The bars at all scales, with no decision.

    References
    ----------
    .. [1] Chazal, Cohen-Steiner and Mérigot, "Geometric inference for probability measures", 2011.

    Examples
    --------
    >>> from skmanifoldtopo import infer_topology
    >>> from skmanifoldtopo.datasets import make_figure_eight
    >>> report = infer_topology(make_figure_eight(1000, noise=0.02)[0])
    >>> report.betti, report.euler_characteristic, report.is_reliable
    ((1, 2, 0), -1, True)
    >>> [bar.kind for bar in report.bars if bar.counted]
    ['component', 'loop', 'loop']
    """
    X, metric = check_cloud(X, metric, metric_params, n_jobs)
    return infer(
        X,
        max_dim=check_int(max_dim, "max_dim", at_least=0),
        field=check_field(field),
        metric=metric,
        max_samples=check_int(max_samples, "max_samples", at_least=100),
        with_points=True,
        n_jobs=n_jobs,
    )
