"""Pictures of diagrams, complexes and comparisons. Needs the ``plot`` extra."""

from ._clusters import plot_cluster_span
from ._comparison import plot_comparison, plot_label_curve
from ._cycle import plot_cycle
from ._diagrams import plot_barcode, plot_betti_curves, plot_diagram
from ._embedding import plot_embedding
from ._explanation import plot_explanation
from ._mapper import plot_mapper
from ._nerve import plot_nerve
from ._topology import plot_evidence, plot_topology

__all__ = [
    "plot_barcode",
    "plot_betti_curves",
    "plot_cluster_span",
    "plot_comparison",
    "plot_cycle",
    "plot_diagram",
    "plot_embedding",
    "plot_evidence",
    "plot_explanation",
    "plot_label_curve",
    "plot_mapper",
    "plot_nerve",
    "plot_topology",
]
