"""The classes that results of format 1 name, under the private paths that they had then."""

import sys

from ._chains import Chain
from ._inference._report import Bar, TopologyReport
from ._rips._graph import EdgeGraph
from ._rips._representatives import Representatives

__all__ = ["Bar", "Chain", "EdgeGraph", "Representatives", "TopologyReport"]

for _module in ("_report", "_representatives", "_rips_graph"):
    sys.modules[f"{__package__}.{_module}"] = sys.modules[__name__]
