"""The loops that the inference counts, in the form from which angles are made."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import Array, MatrixLike
from ._counts import MAX_SAMPLES, examine
from ._sample import Sample, draw_sample


class Loop(NamedTuple):
    """A cocycle on a graph of landmarks, midway through the life of its bar."""

    edges: Array  # pairs (i, j) with i < j
    residues: Array  # its value on each, modulo the field
    cell: Array  # the landmark of each point of the sample, or -1 if it was set aside
    n_landmarks: int
    width: float  # relative to its threshold


def find_loops(
    X: MatrixLike, metric: Any, field: int, least_evidence: float, n_jobs: int | None
) -> tuple[Sample, list[Loop]]:
    """Return the sample that was examined, and its loops, widest first."""
    sample, loops = draw_sample(X, metric, MAX_SAMPLES, n_jobs), []
    for holes in examine(sample, 1, field, n_jobs=n_jobs).holes:
        view, is_clear = holes.view, holes.evidence > least_evidence
        graph = sparse.triu(sparse.coo_array(view.values), 1)
        for bar, width in zip(holes.bars[is_clear], holes.weights[is_clear, 1], strict=True):
            midway = view.diagrams[1][bar].clip(max=view.diagrams.max_scale).mean()
            edges = np.column_stack([graph.row, graph.col])[graph.data <= midway]
            loops.append(
                Loop(edges, view.cocycle(bar)[*edges.T], view.cell, len(view.landmarks), width)
            )
    return sample, sorted(loops, key=lambda loop: -loop.width)
