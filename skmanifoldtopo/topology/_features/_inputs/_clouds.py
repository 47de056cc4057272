"""Clouds: all their points, or their denser and their sparser parts."""

import math
from functools import partial
from typing import Any

import numpy as np

from ...._utils import Array
from ....neighbors import NeighborIndex, resolve_metric, takes_distances
from .._samples import Samples, View

_DENSITY_NEIGHBORS = 10


def point_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the points as they are."""
    return {"": View(None, {})}


def rows_of_part(cloud: Array, metric: Any, parameters: Any, share: float, is_dense: bool) -> Array:
    """Return the densest or the sparsest rows."""
    if len(cloud) <= _DENSITY_NEIGHBORS:
        return np.arange(len(cloud))
    index = NeighborIndex(*resolve_metric(cloud, metric, parameters)[:2])
    sparseness = np.hypot.reduce(index.kneighbors(_DENSITY_NEIGHBORS - 1)[0], axis=1)
    order = np.argsort(sparseness if is_dense else -sparseness, kind="stable")
    return np.sort(order[: math.ceil(share * len(cloud))])


def _part(cloud: Array, metric: Any, **settings: Any) -> Array:
    rows = rows_of_part(cloud, metric, **settings)
    return cloud[rows][:, rows] if takes_distances(metric) else cloud[rows]


def density_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the densest and the sparsest three quarters, and halves, by distance to measure."""
    part = partial(_part, metric=samples.metric, parameters=samples.metric_params)
    return {
        f"_{name}{share:.0%}"[:-1]: View(partial(part, share=share, is_dense=name == "high"), {})
        for name in ("high", "low")
        for share in (0.75, 0.5)
    }
