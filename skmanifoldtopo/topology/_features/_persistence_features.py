"""Persistent homology as features for scikit-learn."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ..._utils import Array, MatrixLike, check_int, check_real
from .._diagrams._result import as_degrees, check_same_units, labelled_rows
from .._options import Options
from ._bars import Bars, check_and_pack, join
from ._base import DiagramTransformer, check_names, compute_diagrams
from ._feature_map import Channel, FeatureMap, channels_of
from ._input_types import INPUT_TYPES
from ._samples import Samples, check_each
from ._vectorizers import VECTORIZERS, Settings


@dataclass(repr=False, eq=False)
class PersistenceFeatures(DiagramTransformer):
    """Describe each sample by its persistent homology, as a row of numbers.

    The output has one row for each sample: each cloud, image, series or graph of a collection, or
    each row of a table, which is described by its neighbourhood. For the diagrams of one whole
    cloud call :func:`persistence`. Scales are learned in ``fit``, so no row depends on its batch.
    Columns come view by view and degree by degree, and within a degree in the order of
    ``features``.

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
    filtration : {"auto", "rips", "cech", "cubical", "lower_star"}, default="auto"
        Rips scales are edge lengths and Cech scales are ball radii. "auto" takes Cech for
        Euclidean clouds with at most three coordinates and no ``dtm_neighbors``, otherwise Rips.
        Images are always "cubical", and graphs "lower_star".
    input_type : {"auto", "clouds", "table", "images", "series", "graphs", "diagrams"}
        The default goes by nesting. A 2-D array or DataFrame is a table. A 3-D array, or a list or
        Series of 2-D arrays, holds clouds. A list of :class:`Diagrams`, or of what gudhi, ripser or
        giotto-tda return, holds diagrams, which are only vectorised. For one bare ``(n_bars, 2)``
        array per sample, say "diagrams".

        The other kinds must be named. "images" are a stack or list of 2-D or 3-D arrays, in which a
        first or last axis of up to 4 holds channels. "series" are as for :class:`DelayEmbedding`.
        "graphs" are a list of adjacency matrices, dense or sparse.
    views : str or sequence of str, default="auto"
        Which diagrams to take of each sample; "auto" takes those in italics.

        - Images: *"sublevel"* or "superlevel" sets of each channel; the "height" of the foreground
          in eight directions (six in a volume); the signed "distance" to its outline. "auto"
          adds "superlevel" if ``max_dim`` is too low for the voids of a volume.
        - Series: *"delay"* embeddings, and *"sublevel"* and *"superlevel"* sets, of each channel.
        - Graphs: extended persistence of *"heat"* kernel signatures, of each vertex's "degree", or
          of your own values on the "diagonal".
        - Clouds: all their *"points"*, or their densest and sparsest parts, as "density".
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
        Workers for the samples, on joblib's active backend; threads by default.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    input_type_ : str
        The kind of input seen in ``fit``, which ``transform`` then requires.
    filtration_ : str or None
        The filtration used; None for diagrams.
    scales_ : ndarray of shape (n_diagrams, resolution)
        Where the curves of each view and degree are sampled.
    immortal_death_ : float
        Where bars that never die are ended: ``max_scale`` if finite, otherwise a quarter beyond
        the fitted range. The oldest component is left out instead, if all fitted samples bear it at
        the same scale. Betti curves count immortal bars as they are. This is the first view's.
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

    References
    ----------
    .. [1] Bubenik, "Statistical topological data analysis using persistence landscapes", 2015.
    .. [2] Adams et al., "Persistence images: a stable vector representation of persistent
       homology", 2017.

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

    features: str | Sequence[str] = "auto"
    _: KW_ONLY
    resolution: int = 100
    n_landscapes: int = 5
    image_size: int = 20
    bandwidth: float = 1.0

    _set_by_fit = "_map"

    def _fit_transform(self, X: MatrixLike) -> Array:
        return self._fit(X)

    def _transform(self, X: MatrixLike) -> Array:
        if self.input_type_ == "diagrams":
            X = self._check_diagrams(X)
            check_same_units(X, self._units)
            if channels_of(X[0], self.max_dim) != self._given_channels:
                raise ValueError(
                    "Give diagrams as they were given in fit: with the same views and max_scale, "
                    "and either a list of degrees or one array of bars for each sample."
                )
            return self._map.apply(_given_bars(X, self._map.channels), n_jobs=self.n_jobs)
        describe = partial(_describe, options=self._options, feature_map=self._map)
        return np.concatenate(self._map_chunks(describe, self._samples(X, reset=False)))

    def _fit(self, X: MatrixLike) -> Array:
        kinds, settings = self._check_features()
        self._settle_input_type(X, (*INPUT_TYPES, "diagrams"))
        if self.input_type_ == "diagrams":
            self._check_options("rips")
            X = self._check_diagrams(X)
            self._units = check_same_units(X)
            self._given_channels = channels = channels_of(X[0], self.max_dim)
            self.filtration_, diagrams = None, _given_bars(X, channels)
            self.error_bound_ = max(getattr(item, "error_bound", 0.0) for item in X)
        else:
            samples = self._fit_filtration(X)
            chunks = self._map_chunks(partial(_compute_bars, options=self._options), samples)
            parts, bounds, (channels, *_) = zip(*chunks, strict=True)
            diagrams = [join(bars) for bars in zip(*parts, strict=True)]
            self.error_bound_ = max(bounds)
        # Most complexes can have only some kinds of extended bars.
        kept = [
            i
            for i, one in enumerate(channels)
            if not (one.kind and one.degree) or len(diagrams[i].values)
        ]
        channels, diagrams = [channels[i] for i in kept], [diagrams[i] for i in kept]
        self._map = FeatureMap(channels, diagrams, kinds, settings)
        self.immortal_death_ = self._map.frames[0].cap
        centres = (np.arange(settings.resolution) + 0.5) / settings.resolution
        self.scales_ = np.array(
            [frame.low + (frame.high - frame.low) * centres for frame in self._map.frames]
        )
        return self._map.apply(diagrams, fit=True, n_jobs=self.n_jobs)

    def _for_diagrams(self, example: Any) -> Self:
        """Return a fitted copy that takes, in place of samples, the diagrams that they have."""
        other = copy(self)
        other.input_type_, other._units = "diagrams", None
        other._given_channels = channels_of(example, self.max_dim)
        return other

    def _check_features(self) -> tuple[list[str], Settings]:
        return check_names(self.features, "features", VECTORIZERS), Settings(
            check_int(self.resolution, "resolution"),
            check_int(self.n_landscapes, "n_landscapes"),
            check_int(self.image_size, "image_size"),
            check_real(self.bandwidth, "bandwidth", at_least=0.1),
        )

    def _check_diagrams(self, X: MatrixLike) -> MatrixLike:
        form = "a list with the diagrams of each sample; pass one sample's as [diagrams]"
        X = self._check_form(X, ["diagrams", "clouds"], form)  # one degree nests as a cloud
        # A sample may have no bars, and so no sign of its form.
        if any(isinstance(item, dict) or labelled_rows(item) is not None for item in X[:3]):
            return check_each(X, partial(_read_foreign, n_degrees=self.max_dim + 1), "Sample")
        return X

    def _column_names(self) -> list[str]:
        return self._map.names()


def _read_foreign(diagrams: Any, n_degrees: int) -> Any:
    is_empty = not isinstance(diagrams, dict) and len(diagrams) == 0
    found = [np.empty((0, 2))] * n_degrees if is_empty else as_degrees(diagrams, n_degrees)
    return found if getattr(found, "kinds", None) else list(found)  # no filtration is known


def _given_bars(X: MatrixLike, channels: list[Channel]) -> list[Bars]:
    try:
        return [check_and_pack(channel.bars_of_each(X)) for channel in channels]
    except (LookupError, AttributeError) as error:
        raise ValueError(
            "Some samples lack a degree or view that the first fitted one has. Lower max_dim, or "
            "compute all the diagrams alike."
        ) from error


def _compute_bars(
    samples: Samples, options: Options, channels: list[Channel] | None = None
) -> tuple[list[Bars], float, list[Channel]]:
    """Return the bars of each channel, the largest error that landmarks allow, and the channels."""
    diagrams = compute_diagrams(samples, options)
    channels = channels or channels_of(diagrams[0], options.max_dim)
    packed = [check_and_pack(channel.bars_of_each(diagrams)) for channel in channels]
    bounds = (one.error_bound for item in diagrams for one in (item.views or {"": item}).values())
    return packed, max(bounds), channels


def _describe(samples: Samples, options: Options, feature_map: FeatureMap) -> Array:
    return feature_map.apply(_compute_bars(samples, options, feature_map.channels)[0])
