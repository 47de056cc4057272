"""How often an answer with such doubts is right."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

_LOG_ODDS = 3.45  # with no doubt at all
# What each doubt costs in log odds, in the order of its field. The benchmark checks the result.
_COSTS = {
    "a bar is close to its threshold": 3.6,
    "there are few points": 0.4,
    "no hole or gap was found, but so few points could hide one": 1.6,
    "parts of the shape lie as close as its points": 1.5,
    "a loop almost closes, or two folds almost touch": 0.5,
    "many points were set aside": 1.1,
    "the rows form many tight clusters, which were taken as points": 5.0,
    "no hole was found, but noise or sampling could hide a large one": 2.9,
    "the shape is thick, and could be hollow": 2.2,
}


class Doubts(NamedTuple):
    """The size of each doubt; one below 0 counts as none."""

    close_call: Any = 0
    few_points: Any = 0
    few_for_nothing: Any = 0
    crowding: Any = 0
    folds: Any = 0
    set_aside: Any = 0
    clumps: Any = 0
    coarse: Any = 0
    thick: Any = 0

    def weigh(self) -> tuple[float, str]:
        """Return the confidence, and what lowers it most unless it is high."""
        costs = np.maximum(self, 0) * list(_COSTS.values())
        # The last two say what cannot be seen, and nothing against what was, so they only cap it.
        confidence = float(expit(_LOG_ODDS - max(costs[:-2].sum(), *costs[-2:])))
        return confidence, list(_COSTS)[costs.argmax()] if confidence < 0.9 else ""
