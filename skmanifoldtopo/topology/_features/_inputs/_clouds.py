"""Clouds: all their points, or those in their denser parts."""

from typing import Any

from .._samples import Samples, View


def point_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the points as they are."""
    return {"": View(None, {})}


def density_views(model: Any, samples: Samples) -> dict[str, View]:
    return {}
