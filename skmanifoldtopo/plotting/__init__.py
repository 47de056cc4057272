"""Pictures of diagrams, complexes and comparisons. Needs the ``plot`` extra."""

from ._comparison import plot_comparison, plot_label_curve
from ._nerve import plot_nerve

__all__ = ["plot_comparison", "plot_label_curve", "plot_nerve"]
