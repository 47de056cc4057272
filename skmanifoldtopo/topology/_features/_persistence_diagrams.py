"""Persistent homology as a step of a Pipeline."""

from functools import partial
from itertools import chain

import numpy as np
from sklearn.utils import Tags

from ..._utils import Array, MatrixLike
from .._diagrams._array import DiagramArray
from ._base import DiagramTransformer, compute_diagrams
from ._input_types import INPUT_TYPES
from ._samples import Samples


class PersistenceDiagrams(DiagramTransformer):
    """Compute the persistence diagrams of each sample.

    This is the costly half of :class:`PersistenceFeatures`, which gives the same features from
    these diagrams as from the samples. As a step of its own it can be cached by a Pipeline's
    ``memory``, or put ahead of a search over the later steps. Where a sample has several ``views``,
    its :class:`Diagrams` holds the bars of the first, and all of them under ``.views``.

    The output is an array with the :class:`Diagrams` of each sample, which ``np.allclose`` compares
    bar by bar. ``fit`` computes no homology.

    Parameters
    ----------
    max_dim : int, default=1
        The highest degree of homology.
    filtration, input_type, views : str, default="auto"
        As in :class:`PersistenceFeatures`, except that diagrams are no input.
    n_neighbors : int, default=30
        For a table, how many of the nearest distinct fitted rows make up a neighbourhood.
    metric, metric_params, max_scale, field, n_landmarks, dtm_neighbors
        As in :class:`PersistenceFeatures`. Each result has its own ``error_bound``.
    n_jobs : int, default=None
        Workers for the samples, on joblib's active backend; threads by default.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    input_type_ : str
        The kind of input seen in ``fit``, which ``transform`` then requires.
    filtration_ : str
        The filtration used.
    n_features_in_ : int
        The columns of the table, or the coordinates of a cloud.
    feature_names_in_ : ndarray of str
        The names of a table's columns, if it had any.

    See Also
    --------
    persistence : The diagrams of one whole cloud.
    PersistenceFeatures : Turn samples, or their diagrams, into columns.

    Examples
    --------
    >>> from skmanifoldtopo import PersistenceDiagrams
    >>> from skmanifoldtopo.datasets import make_circle, make_figure_eight
    >>> clouds = [make_circle(200)[0], make_figure_eight(300)[0]]
    >>> [item.betti_numbers(0.25) for item in PersistenceDiagrams().fit_transform(clouds)]
    [(1, 1), (1, 2)]
    """

    _set_by_fit = "filtration_"

    def _fit(self, X: MatrixLike) -> Samples:
        self._settle_input_type(X, INPUT_TYPES)
        return self._fit_filtration(X)

    def _describe(self, samples: Samples) -> Array:
        chunks = self._map_chunks(partial(compute_diagrams, options=self._options), samples)
        return np.fromiter(chain(*chunks), object, len(samples)).view(DiagramArray)

    def _column_names(self) -> list[str]:
        return ["diagrams"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
