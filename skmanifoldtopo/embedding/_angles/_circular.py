"""Circular coordinates from persistent cohomology."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._linalg import PrincipalAxes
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
from ...geometry import GeodesicMetric
from ...neighbors import (
    EUCLIDEAN,
    NeighborIndex,
    NeighborTransformer,
    farthest_points,
    resolve_metric,
    take_rows,
)
from ...topology import Loop, Sample, find_loops, persistence
from ._flat_torus import to_cos_sin, wrap
from ._smoothing import average_angles, even_angles, rough_turns

_N_AVERAGED = 8
_MOST_SPARE = 5
_USUAL_RATIO = 2.4
_NEEDS_LANDMARKS = 'distance="ambient" needs the straight distances to all landmarks'


class NoLoopWarning(UserWarning):
    """The data has fewer clear loops than :class:`CircularCoordinates` was asked for."""


class CircularCoordinates(NeighborTransformer):
    """Angles that go once round the loops of the data, found without any labels.

    The loops are those that :func:`infer_topology` counts, so they are found under noise, outliers
    and uneven density. Their cocycles are smoothed into angles (de Silva, Morozov and
    Vejdemo-Johansson, 2011), and several are told apart by lattice reduction. The longest loop
    comes first, and each angle is fixed up to its zero and its direction.

    Only clear loops get an angle. If there are too few, `fit` says so, and the remaining columns
    are constant at 0.

    Parameters
    ----------
    n_components : int, default=1
        Number of angles: 1 for a circle, 2 for a torus.
    output : {"angle", "cos_sin"}, default="angle"
        Angles in [0, 2 pi), or the cosine and sine of each, which have no jump and so suit a model.
    distance : {"auto", "ambient", "geodesic"}, default="auto"
        "ambient" examines the distances of `metric`, and "geodesic" the paths along their
        neighbour graph. "auto" takes paths only if a sparse graph is all there is.
    n_landmarks : int or "auto", default="auto"
        The rows on which the angles are smoothed. "auto" is 200 for one angle, and doubles with
        each further one, up to 1,600.
    min_ratio : float, default=2.4
        How clear a loop must be: its `Bar.evidence` must exceed ``min_ratio / 2.4``. Lower it to
        accept fainter loops, which chance also makes.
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
        Number of threads.

    Attributes
    ----------
    n_loops_ : int
        Number of clear loops found, at most `n_components`.
    bars_ : ndarray of shape (n_loops, 2)
        As many of the longest bars of `diagrams_`, longest first.
    diagrams_ : Diagrams
        The Rips diagrams of the landmarks. They are for display: under noise, a loop can be
        clear although its bar here is short.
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

    def _fit(self, X: MatrixLike, y: Any) -> None:
        n_landmarks = self._check_parameters()
        self._needs_all_distances = _NEEDS_LANDMARKS if self.distance == "ambient" else None
        self._index_distinct_rows(self._validate(X, reset=True, y=y))
        size = min(n_landmarks, len(self._first))
        check_memory(64.0 * size**2, f"Finding loops among {size:,} landmarks", "Lower n_landmarks")
        rows, metric = self._index.X, self._metric
        is_geodesic = self.distance == "geodesic" or self._index.lists_edges
        if is_geodesic:
            n_neighbors = max(round(2 * np.log(len(self._first))), 2)
            paths = GeodesicMetric(n_neighbors=n_neighbors, metric=metric)
            rows, metric, _ = resolve_metric(rows, paths, n_jobs=self.n_jobs)
        least = self.min_ratio / _USUAL_RATIO
        sample, loops = find_loops(rows, metric, self.field, least, self.n_jobs)
        self.n_loops_ = min(len(loops), self.n_components)
        if self.n_loops_ < self.n_components:
            self._report_missing(self.n_loops_)
        self.distance_ = "geodesic" if is_geodesic else "ambient"
        self._needs_all_distances = None if is_geodesic else _NEEDS_LANDMARKS
        # A loop may come mixed with any that is as wide, so those are unmixed too.
        loops = [loop for loop in loops if loop.width >= 0.9 * loops[self.n_loops_ - 1].width]
        self._angles = self._find_angles(sample, loops[: self.n_components + _MOST_SPARE], size)
        self._axes = None
        if not loops:
            return
        examined = take_rows(rows, sample.row, metric)
        if is_geodesic:  # the examined row that is nearest in a straight line may be far along
            nearest = NeighborIndex(examined, metric).kneighbors(
                _N_AVERAGED, rows, n_jobs=self.n_jobs
            )
            self._angles = average_angles(self._angles, *nearest, 0)
            return
        if sample.noise and metric in EUCLIDEAN:  # new rows must shed their noise too
            self._axes = PrincipalAxes(examined, sample.space.values.shape[1])
            examined = self._axes.project(examined)
        self._first, self._index = self._first[sample.row], NeighborIndex(examined, metric)

    def _find_angles(self, sample: Sample, loops: list[Loop], n_landmarks: int) -> Array:
        """Choose the landmarks, and return the angles of the sample's points."""
        space, kept = sample.space, np.arange(sample.space.n_points)
        if loops:
            turns, parts = np.transpose(
                [rough_turns(loop, self.field) for loop in loops], (1, 2, 0)
            )
            kept = np.flatnonzero(parts[:, 0] >= 0)
        chosen = farthest_points(
            space.subset(kept).values, n_landmarks, metric=space.metric, start=0
        )
        landmarks = kept[chosen[0]]
        distances = space.between(slice(None), landmarks)
        table = np.maximum(distances[landmarks], distances[landmarks].T)
        self.landmarks_ = self._first[sample.row[landmarks]]
        self.diagrams_ = persistence(
            (table * sample.unit) ** sample.power, metric="precomputed", field=self.field
        )
        self.bars_ = self.diagrams_[1][::-1][: self.n_loops_]
        if not loops:
            return np.empty((0, 0))
        angles = even_angles(turns[landmarks], parts[landmarks, 0], table)[:, : self.n_loops_]
        width = np.median(np.partition(table, 1)[:, 1]) if len(landmarks) < len(kept) else 0
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :_N_AVERAGED]
        return average_angles(angles, np.take_along_axis(distances, nearest, 1), nearest, width)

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
            f"add rows, or lower min_ratio={self.min_ratio:g} to accept fainter loops."
        )
        if self.if_no_loop == "raise":
            raise ValueError(message)
        warnings.warn(f"{message} Columns without a loop are 0.", NoLoopWarning, stacklevel=4)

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
        is_paired = self.output == "cos_sin"
        result = np.zeros((X.shape[0], self.n_components * (1 + is_paired)))
        if self.n_loops_:
            X = X if self._axes is None else self._axes.project(X)
            for block in row_blocks(X.shape[0], 64 * _N_AVERAGED):
                angles = average_angles(self._angles, *self._neighbors(_N_AVERAGED, X[block]), 0)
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
