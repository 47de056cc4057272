"""Circular coordinates from persistent cohomology."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    MatrixLike,
    check_field,
    check_int,
    check_memory,
    check_option,
    check_real,
    is_auto,
    row_blocks,
)
from ...neighbors import NeighborTransformer, refuse_graph
from ._flat_torus import to_cos_sin, wrap
from ._loops import LoopSearch, average_angles

_N_AVERAGED = 8
_NEEDS_LANDMARKS = 'distance="ambient" needs the straight distances to all landmarks'


class NoLoopWarning(UserWarning):
    """The data has fewer clear loops than :class:`CircularCoordinates` was asked for."""


class CircularCoordinates(NeighborTransformer):
    """Angles that go once round the loops of the data, found without any labels.

    The longest loops in the persistent cohomology of some landmarks are smoothed into angles
    (de Silva, Morozov and Vejdemo-Johansson, 2011), and several are told apart by lattice
    reduction. Each angle is fixed up to its zero and its direction.

    Only clear loops get an angle. If there are too few, `fit` says so, and the remaining columns
    are constant at 0.

    Parameters
    ----------
    n_components : int, default=1
        Number of angles: 1 for a circle, 2 for a torus.
    output : {"angle", "cos_sin"}, default="angle"
        Angles in [0, 2 pi), or the cosine and sine of each, which have no jump and so suit a model.
    distance : {"auto", "ambient", "geodesic"}, default="auto"
        "auto" tries the raw metric, then distances along the neighbour graph, which also reveal
        loops that are bent or noisy in many dimensions. A lone loop seen only there must have all
        the data along it; "geodesic" does not ask that.
    n_landmarks : int or "auto", default="auto"
        "auto" is 200 for one angle, and doubles with each further one, up to 1,600.
    min_ratio : float, default=2.4
        A loop is clear if it dies at this many times its birth, and is as large against the
        spacing of the sample. Lower it to accept fainter loops, which chance also makes.
    if_no_loop : {"warn", "raise"}, default="warn"
        Whether too few loops give a :class:`NoLoopWarning` or a ValueError.
    field : int, default=47
        The odd prime modulo which cohomology is computed.
    metric : str, callable or GeodesicMetric, default="euclidean"
        A scikit-learn metric, or "precomputed" for a dense table or a sparse neighbour graph.
        Loops in a graph are sought along its edges only.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, default=None
        Number of threads for the neighbour searches.

    Attributes
    ----------
    n_loops_ : int
        Number of clear loops found, at most `n_components`.
    bars_ : ndarray of shape (n_loops, 2)
        Their births and deaths, as edge lengths, longest first.
    diagrams_ : Diagrams
        The persistence diagrams of the landmarks.
    landmarks_ : ndarray of int
        Their indices among the fitted rows.
    distance_ : {"ambient", "geodesic"}
        The distance that was used.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo import CircularCoordinates
    >>> steps = np.arange(20) * 2 * np.pi / 20
    >>> ring = np.column_stack([np.cos(steps), np.sin(steps)])
    >>> turns = CircularCoordinates().fit_transform(ring) / (2 * np.pi)
    >>> np.sort(turns[:, 0])[:4].round(3)
    array([0.  , 0.05, 0.1 , 0.15])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        output: str = "angle",
        distance: str = "auto",
        n_landmarks: int | str = "auto",
        min_ratio: float = 2.4,
        if_no_loop: str = "warn",
        field: int = 47,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.output = output
        self.distance = distance
        self.n_landmarks = n_landmarks
        self.min_ratio = min_ratio
        self.if_no_loop = if_no_loop
        self.field = field
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Find the loops and the angles along them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Points, or their distances under ``metric="precomputed"``.
        y : array-like of shape (n_samples,), default=None
            Classes, for a `metric` that needs them.

        Returns
        -------
        self : CircularCoordinates
            The fitted estimator.
        """
        n_landmarks = self._check_parameters()
        X = self._validate(X, reset=True, y=y)
        if self.distance == "ambient":
            refuse_graph(X, self._metric, _NEEDS_LANDMARKS)
        self._index_distinct_rows(X)
        size = min(n_landmarks, len(self._first))
        check_memory(64.0 * size**2, f"Finding loops among {size:,} landmarks", "Lower n_landmarks")
        search = LoopSearch(
            self._index, self.n_components, n_landmarks, self.min_ratio, self.field, self.n_jobs
        )
        loops, landmarks, geodesic = search.best_view(self.distance)
        if len(loops) < self.n_components:
            self._report_missing(len(loops))
        self.n_loops_, self.bars_, self.diagrams_ = len(loops), loops.bars, loops.diagrams
        self.landmarks_ = self._first[landmarks]
        self.distance_ = "ambient" if geodesic is None else "geodesic"
        self._angles = loops.angles() if len(loops) else None
        self._width = 0.0
        if size < len(self._first) and len(loops):
            self._width = float(np.median(np.partition(loops.distances, 1)[:, 1]))
        if self._angles is not None and geodesic is not None:
            # The landmark nearest in a straight line may be far along the data.
            nearest = geodesic.kneighbors(None, min(_N_AVERAGED, len(landmarks)), among=landmarks)
            position = np.empty(len(self._first), dtype=np.intp)
            position[landmarks] = np.arange(len(landmarks))
            self._angles = average_angles(
                self._angles, nearest[0], position[nearest[1]], self._width
            )
            self._width = 0.0
        else:
            self._first, self._index = self.landmarks_, self._index.subset(landmarks)
        return self

    def _check_parameters(self) -> int:
        count = check_int(self.n_components, "n_components")
        check_option(self.output, "output", ("angle", "cos_sin"))
        check_option(self.distance, "distance", ("auto", "ambient", "geodesic"))
        check_option(self.if_no_loop, "if_no_loop", ("warn", "raise"))
        check_real(self.min_ratio, "min_ratio", at_least=1)
        if check_field(self.field) == 2:
            raise ValueError("field=2 cannot tell a loop's two directions apart. Use an odd prime.")
        if is_auto(self.n_landmarks):
            return 100 * 2 ** min(count, 4)
        return check_int(self.n_landmarks, 'n_landmarks, unless "auto",', at_least=4)

    def _report_missing(self, n_found: int) -> None:
        found = f"only {n_found} clear loop(s)" if n_found else "no clear loop"
        message = (
            f"The data has {found}, and n_components={self.n_components}. Ask for fewer angles, "
            f"add rows or landmarks, or lower min_ratio={self.min_ratio:g} to accept fainter loops."
        )
        if self.if_no_loop == "raise":
            raise ValueError(message)
        warnings.warn(f"{message} Columns without a loop are 0.", NoLoopWarning, stacklevel=3)

    def transform(self, X: MatrixLike) -> Array:
        """Return the angles of rows, from those of the fitted rows near them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Points, or their distances to the fitted rows.

        Returns
        -------
        angles : ndarray of shape (n_queries, n_components) or (n_queries, 2 * n_components)
            In the form that `output` names.
        """
        X = self._validate(X, reset=False)
        if self.distance_ == "ambient":
            refuse_graph(X, self._metric, _NEEDS_LANDMARKS)
        is_paired = self.output == "cos_sin"
        result = np.zeros((X.shape[0], self.n_components * (1 + is_paired)))
        if self._angles is not None:
            for block in row_blocks(X.shape[0], 64 * _N_AVERAGED):
                angles = average_angles(
                    self._angles, *self._neighbors(_N_AVERAGED, X[block]), self._width
                )
                columns = to_cos_sin(angles) if is_paired else wrap(angles)
                result[block, : columns.shape[1]] = columns
        return result

    def get_feature_names_out(self, input_features: MatrixLike = None) -> Array:
        """Return the names of the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the fitted columns.

        Returns
        -------
        names : ndarray of str objects
            "angle0" and so on, or "cos0", "sin0" and so on.
        """
        check_is_fitted(self)
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        kinds = self.output.split("_")
        names = [f"{kind}{loop}" for loop in range(self.n_components) for kind in kinds]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not (self.distance == "ambient" and self.metric == "precomputed")
        return tags
