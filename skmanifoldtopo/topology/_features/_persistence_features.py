"""Persistent homology as features for scikit-learn."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._utils import Array, MatrixLike, check_int, check_option, check_real
from .._options import Options
from ._base import DiagramTransformer, compute_diagrams
from ._feature_map import FeatureMap, check_and_pack, join, pack
from ._input_types import INPUT_TYPES
from ._samples import Samples, nesting
from ._vectorizers import VECTORIZERS, Bars, Settings


class PersistenceFeatures(DiagramTransformer):
    """Describe each sample by its persistent homology, as a row of numbers.

    The output has one row for each sample: each cloud of a collection, or each row of a table,
    which is described by its neighbourhood. For the diagrams of one whole cloud call
    :func:`persistence`. Scales and grids are learned in ``fit``, so no row depends on its batch.

    Parameters
    ----------
    features : str or sequence of str, default="auto"
        What to compute in each degree; several are put side by side.

        - "auto": an image and moments on logarithmic axes, centred and scaled, ready for a kernel
          or linear model and the same in any unit.
        - "betti": the number of bars alive at ``resolution`` scales.
        - "landscape": the ``n_landscapes`` highest tents at those scales. The tent over a bar
          peaks at half its lifetime.
        - "silhouette": the mean tent, weighted by lifetime.
        - "image": Gaussians at (birth, lifetime), weighted by lifetime.
        - "entropy": the entropy of the lifetimes' shares, in nats.
        - "statistics": the number of bars, their total lifetime, the mean, standard deviation,
          minimum and maximum of birth, death and lifetime, and the ten longest lifetimes.
    max_dim : int, default=1
        The highest degree of homology.
    filtration : {"auto", "rips", "cech"}, default="auto"
        Rips scales are edge lengths and Cech scales are ball radii. "auto" takes Cech for
        Euclidean clouds with at most three coordinates and no ``dtm_neighbors``, otherwise Rips.
    input_type : {"auto", "clouds", "table", "diagrams"}, default="auto"
        "auto" goes by nesting. A 2-D array or DataFrame is a table. A 3-D array, or a list or
        Series of 2-D arrays, holds clouds. A list of :class:`Diagrams`, or of lists with an
        ``(n_bars, 2)`` array for each degree, holds diagrams, which are only vectorised. For one
        bare ``(n_bars, 2)`` array per sample, say "diagrams".
    n_neighbors : int, default=30
        For a table, how many of the nearest distinct fitted rows make up a neighbourhood.
    metric : str, callable or GeodesicMetric, default="euclidean"
        One of scikit-learn's metrics, or "precomputed". A :class:`GeodesicMetric` is fitted to
        each cloud, or once to a table; in that case it holds all distances between the fitted
        rows, or between its own ``n_landmarks``.
    metric_params : dict, default=None
        Keyword arguments for a named or callable metric.
    max_scale : float, default=inf
        Where to stop the filtration.
    field : int, default=2
        The prime order of the coefficient field.
    n_landmarks : int, default=None
        Reduce each cloud to this many farthest points; see ``error_bound_``.
    dtm_neighbors : int, default=None
        Weight each point by its distance to the measure of this many neighbours, so that outliers
        enter late.
    resolution : int, default=100
        The number of scales on a curve: the centres of equal cells over the fitted bars.
    n_landscapes : int, default=5
        The number of layers of a landscape.
    image_size : int, default=20
        The pixels along each side of an image.
    bandwidth : float, default=1.0
        The standard deviation of an image's Gaussians, in pixels.
    n_jobs : int, default=None
        Workers for the clouds, on joblib's active backend; threads by default.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    input_type_ : str
        The kind of input seen in ``fit``, which ``transform`` then requires.
    filtration_ : str or None
        The filtration used; None for diagrams.
    scales_ : ndarray of shape (n_degrees, resolution)
        Where each degree's curves are sampled.
    immortal_death_ : float
        Where bars that never die are ended: ``max_scale`` if finite, otherwise a quarter beyond
        the fitted range. The one component that every cloud keeps is left out instead. Betti
        curves count all immortal bars as they are.
    error_bound_ : float
        The most by which ``n_landmarks`` can have moved a fitted diagram, in bottleneck distance.
    n_features_in_ : int
        The columns of the table, or the coordinates of a cloud.
    feature_names_in_ : ndarray of str
        The names of a table's columns, if it had any.

    See Also
    --------
    PersistenceDiagrams : The diagrams alone, as a step that a Pipeline can cache.
    NerveBetti : Betti numbers at given radii.

    Examples
    --------
    >>> from skmanifoldtopo import PersistenceFeatures
    >>> from skmanifoldtopo.datasets import make_circle, make_figure_eight
    >>> clouds = [make_circle(200)[0], make_figure_eight(300)[0]]
    >>> features = PersistenceFeatures("statistics").set_output(transform="pandas")
    >>> features.fit_transform(clouds)[["h1_longest_0", "h1_longest_1"]] > 0.3
       h1_longest_0  h1_longest_1
    0          True         False
    1          True          True
    """

    def __init__(
        self,
        features: str | Sequence[str] = "auto",
        *,
        max_dim: int = 1,
        filtration: str = "auto",
        input_type: str = "auto",
        n_neighbors: int = 30,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        max_scale: float = np.inf,
        field: int = 2,
        n_landmarks: int | None = None,
        dtm_neighbors: int | None = None,
        resolution: int = 100,
        n_landscapes: int = 5,
        image_size: int = 20,
        bandwidth: float = 1.0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.features = features
        self.max_dim = max_dim
        self.filtration = filtration
        self.input_type = input_type
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.max_scale = max_scale
        self.field = field
        self.n_landmarks = n_landmarks
        self.dtm_neighbors = dtm_neighbors
        self.resolution = resolution
        self.n_landscapes = n_landscapes
        self.image_size = image_size
        self.bandwidth = bandwidth
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Learn the scales of the features from the samples' diagrams.

        Parameters
        ----------
        X : array-like
            A table, a collection of clouds or a list of diagrams; see ``input_type``.
        y : None
            Ignored.

        Returns
        -------
        self : PersistenceFeatures
            The fitted estimator.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Fit and transform, computing each diagram once.

        Parameters
        ----------
        X : array-like
            A table, a collection of clouds or a list of diagrams; see ``input_type``.
        y : None
            Ignored.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features_out)
            Degree by degree, and within a degree in the order of ``features``.
        """
        return self._fit(X)

    def transform(self, X: MatrixLike) -> Array:
        """Describe each sample on the fitted scales.

        Parameters
        ----------
        X : array-like
            Samples of the kind seen in ``fit``.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features_out)
            Degree by degree, and within a degree in the order of ``features``.
        """
        check_is_fitted(self, "_map")
        if self.input_type_ == "diagrams":
            diagrams, knows_degrees = _given_bars(self._check_diagrams(X), len(self.scales_))
            if knows_degrees != self._map.knows_degrees:
                raise ValueError(
                    "Give diagrams as they were given in fit: either a list of degrees for each "
                    "sample, or one array of bars for each sample."
                )
            return self._map.apply(diagrams, n_jobs=self.n_jobs)
        describe = partial(_describe, options=self._options, feature_map=self._map)
        return np.concatenate(self._map_chunks(describe, self._samples(X, reset=False)))

    def _fit(self, X: MatrixLike) -> Array:
        kinds, settings = self._check_features()
        options = self._check_options("rips")
        self._settle_input_type(X, (*INPUT_TYPES, "diagrams"))
        if self.input_type_ == "diagrams":
            X = self._check_diagrams(X)
            diagrams, knows_degrees = _given_bars(X, options.max_dim + 1)
            self.filtration_, max_scale = None, getattr(X[0], "max_scale", np.inf)
            self.error_bound_ = max(getattr(item, "error_bound", 0.0) for item in X)
        else:
            samples = self._fit_filtration(X)
            chunks = self._map_chunks(partial(_compute_bars, options=self._options), samples)
            diagrams = [join(parts) for parts in zip(*(bars for bars, _ in chunks), strict=True)]
            knows_degrees, max_scale = True, options.max_scale
            self.error_bound_ = max(bound for _, bound in chunks)
        self._map = FeatureMap(diagrams, kinds, settings, max_scale, knows_degrees)
        self.immortal_death_ = self._map.frames[0].cap
        centres = (np.arange(settings.resolution) + 0.5) / settings.resolution
        self.scales_ = np.array(
            [frame.low + (frame.high - frame.low) * centres for frame in self._map.frames]
        )
        return self._map.apply(diagrams, fit=True, n_jobs=self.n_jobs)

    def _check_features(self) -> tuple[list[str], Settings]:
        is_list = isinstance(self.features, list | tuple | np.ndarray)
        kinds: list[Any] = list(self.features) if is_list else [self.features]
        for kind in kinds:
            check_option(kind, "features", VECTORIZERS)
        if not kinds or len(set(kinds)) < len(kinds):
            raise ValueError(f"features must name one or more kinds, once each; got {kinds!r}.")
        return kinds, Settings(
            check_int(self.resolution, "resolution"),
            check_int(self.n_landscapes, "n_landscapes"),
            check_int(self.image_size, "image_size"),
            check_real(self.bandwidth, "bandwidth", at_least=0.1),
        )

    def _check_diagrams(self, X: MatrixLike) -> MatrixLike:
        form = "a list with the diagrams of each sample; pass one sample's as [diagrams]"
        return self._check_form(X, ["diagrams", "clouds"], form)  # one degree nests as a cloud

    def _column_names(self) -> list[str]:
        return self._map.names()


def _given_bars(X: MatrixLike, n_degrees: int) -> tuple[list[Bars], bool]:
    """Pack the caller's diagrams, and tell whether they came degree by degree."""
    if nesting(X) == 3:
        return [check_and_pack(X)], False
    for sample, diagrams in enumerate(X):
        if len(diagrams) < n_degrees:
            raise ValueError(
                f"Sample {sample} has diagrams in {len(diagrams)} degree(s), but "
                f"max_dim={n_degrees - 1} needs {n_degrees}. Lower max_dim."
            )
    return [check_and_pack([item[degree] for item in X]) for degree in range(n_degrees)], True


def _compute_bars(samples: Samples, options: Options) -> tuple[list[Bars], float]:
    """Return the samples' bars in each degree, and the largest error that landmarks allow."""
    diagrams = compute_diagrams(samples, options)
    packed = [pack([item[degree] for item in diagrams]) for degree in range(options.max_dim + 1)]
    return packed, max(item.error_bound for item in diagrams)


def _describe(samples: Samples, options: Options, feature_map: FeatureMap) -> Array:
    return feature_map.apply(_compute_bars(samples, options)[0])
