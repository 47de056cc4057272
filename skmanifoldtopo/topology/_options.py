"""What a filtration is asked to compute."""

from typing import Any, NamedTuple

import numpy as np

from .._utils import Array
from ._diagrams._result import Diagrams, Source


class Options(NamedTuple):
    """The checked parameters of :func:`persistence`, with its defaults."""

    filtration: str = "rips"
    max_dim: int = 1
    max_scale: float = np.inf
    field: int = 2
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    n_landmarks: int | None = None
    dtm_neighbors: int | None = None
    representatives: bool = False
    superlevel: bool = False
    values: Any = None
    extended: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    def diagrams(
        self,
        bars: list[Array],
        landmarks: Array | None = None,
        error_bound: float = 0.0,
        representatives: Source | None = None,
    ) -> Diagrams:
        """Wrap the bars that were computed under these options."""
        diagrams = Diagrams(
            (),  # checking the bars would outlast the sweep of a small cloud
            filtration=self.filtration,
            field=self.field,
            max_scale=self.max_scale,
            landmarks=landmarks,
            error_bound=error_bound,
            superlevel=self.superlevel,
        )
        return diagrams._with(_bars=bars, _representatives=representatives)
