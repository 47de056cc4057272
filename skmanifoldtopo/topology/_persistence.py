"""Persistent homology of one sample."""

from typing import Any

import numpy as np

from .._utils import MatrixLike, is_auto
from ._diagrams._result import Diagrams
from ._filtrations import FILTRATIONS, check_options, diagrams_of


def persistence(
    X: MatrixLike,
    *,
    max_dim: int = 1,
    filtration: str = "auto",
    max_scale: float = np.inf,
    field: int = 2,
    n_landmarks: int | None = None,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    dtm_neighbors: int | None = None,
    representatives: bool = False,
    superlevel: bool = False,
    values: MatrixLike = None,
    extended: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Diagrams:
    """Compute the persistence diagrams of one cloud, image, series or graph, exactly.

    As a scale grows, components, loops and voids are born and die. Long bars are the shape of the
    data and short ones are mostly noise.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Points, or square distances under ``metric="precomputed"``. These need not obey the triangle
        inequality, and ``inf`` means no edge. Sparse distances list the edges, in either direction
        or both. A diagonal that nowhere exceeds its row gives the points' births.

        Under "cubical", an array with one to three axes, whose masked or ``inf`` entries never
        arrive. With ``values``, a :class:`~skmanifoldtopo.complexes.SimplicialComplex`, a square
        adjacency matrix, or an array with the vertices of an edge or triangle in each row.
    max_dim : int, default=1
        The highest degree: 0 for components, 1 for loops, 2 for voids. Rips degrees above 2 come
        from gudhi and are far slower.
    filtration : {"auto", "rips", "cech", "cubical", "lower_star"}, default="auto"
        Under "rips" a simplex arrives at the length of its longest edge. Under "cech" it arrives at
        the radius at which the balls round its vertices meet; this needs Euclidean points. Under
        "cubical" each pixel arrives at its value, as a closed square or cube, so that pixels which
        share a corner touch. Under "lower_star" a simplex arrives at the largest of its vertices'
        ``values``. "auto" is "lower_star" if those are given, and otherwise "rips".
    max_scale : float, default=inf
        Stop at this scale. Bars that are still alive end at ``inf``. Under "rips", time and memory
        then follow the number of shorter edges.
    field : int, default=2
        The coefficients are the integers modulo this prime.
    n_landmarks : int, default=None
        Use only this many farthest-point landmarks. The result's ``error_bound`` says how far that
        can move a birth or death.
    metric : str, callable or GeodesicMetric, default="euclidean"
        Any of scikit-learn's metrics, "precomputed", or a :class:`GeodesicMetric`, of which a copy
        is fitted to ``X``. For noise in many columns there are also "resistance", the corrected
        effective resistance, and "diffusion", both on the graph of Euclidean neighbours (Damrich,
        Berens and Kobak, 2024). Their time grows with the cube of the rows.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric. "resistance" and "diffusion" take
        ``n_neighbors`` (15), and "diffusion" also ``n_steps`` (8).
    dtm_neighbors : int, default=None
        Resist outliers by weighting each point with its distance to measure ``w``, the root mean
        square distance to this many nearest rows, itself included. A point then arrives at ``2 w``
        and an edge at ``max(d + w + w', 2 w, 2 w')``.
    representatives : bool, default=False
        Keep what :meth:`Diagrams.cycle`, :meth:`Diagrams.cocycle`, :meth:`Diagrams.birth_simplex`
        and :meth:`Diagrams.death_simplex` need; "cech" has no cocycles. Under "cubical", keep
        :meth:`Diagrams.pixels`.
    superlevel : bool, default=False
        Sweep pixels or vertices from the highest value down. The bars, and ``max_scale``, are those
        of the negated values, so that each death still follows its birth.
    values : array-like of shape (n_vertices,), default=None
        A number for each vertex. Their persistence comes from gudhi.
    extended : bool, default=False
        Sweep ``values`` up and then down again, so that every component and loop gets a finite bar
        between its lowest and highest value; see ``Diagrams.kinds``.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show a progress bar of the Rips sweep.

    Returns
    -------
    diagrams : Diagrams
        For each degree up to ``max_dim``, an ``(n_bars, 2)`` array of births and deaths with the
        longest bar last.

    See Also
    --------
    infer_topology : Decide which bars are real, with no parameters.
    PersistenceFeatures : Turn the diagrams of many clouds into columns.

    Notes
    -----
    Without ``max_scale`` or ``n_landmarks``, "rips" needs up to ``24 * n_samples ** 2`` bytes.
    Past the memory limit it raises a ValueError before the work starts.

    References
    ----------
    .. [1] Edelsbrunner, Letscher and Zomorodian, "Topological persistence and simplification",
       2002.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo import persistence
    >>> angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    >>> ring = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> persistence(ring)[1].round(3)
    array([[0.313, 1.782]])
    >>> persistence([2, 0, 3, 1, 4], filtration="cubical")[0]
    array([[ 1.,  3.],
           [ 0., inf]])
    """
    if is_auto(filtration):
        filtration = "rips" if values is None else "lower_star"
    options = check_options(
        filtration=filtration,
        max_dim=max_dim,
        max_scale=max_scale,
        field=field,
        metric=metric,
        metric_params=metric_params,
        n_landmarks=n_landmarks,
        dtm_neighbors=dtm_neighbors,
        representatives=representatives,
        superlevel=superlevel,
        values=values,
        extended=extended,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return diagrams_of(FILTRATIONS[filtration].check_input(X, options), options)
