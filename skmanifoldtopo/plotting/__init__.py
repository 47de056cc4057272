"""Pictures of diagrams, complexes and comparisons. Needs the ``plot`` extra."""

from ._clusters import plot_cluster_span
from ._comparison import plot_comparison, plot_label_curve
from ._nerve import plot_nerve

__all__ = ["plot_cluster_span", "plot_comparison", "plot_label_curve", "plot_nerve"]
