"""The diagrams of many samples, as an array that numpy and scikit-learn can compare."""

from typing import Any

import numpy as np

from ..._utils import Array
from ._result import Diagrams


class DiagramArray(np.ndarray):
    """An array of :class:`Diagrams`, for which ``isclose`` and ``allclose`` look at the bars.

    A plain array of objects makes them fail, and with them scikit-learn's checks of a transformer.
    """

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.isclose:  # which allclose calls
            return super().__array_function__(function, types, args, kwargs)

        def are_close(first: Diagrams, second: Diagrams) -> bool:
            return [*map(len, first)] == [*map(len, second)] and all(
                np.allclose(_by_birth(ours), _by_birth(theirs), *args[2:], **kwargs)
                for ours, theirs in zip(first, second, strict=True)
            )

        return np.vectorize(are_close, otypes=[bool])(*map(np.asarray, args[:2]))


def _by_birth(bars: Array) -> Array:
    return bars[np.lexsort(bars.T[::-1])]
