"""Is there a valley between clusters, in rows that did not choose where to look?

Along any line, one lump is nowhere thinner than it is on both sides, whatever its skew or tails.
So held-out rows are counted in three like windows: at two neighbouring centres, and between them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from scipy.special import ndtr

from .._utils import NEGLIGIBLE, Array, joblib_map
from ..neighbors import unique_rows
from ._clusterer import cluster_means

NULLS = ("unimodal", "gaussian")
_N_FOLDS = 10
_TUBE = 0.9  # share of two clusters' rows that count as near the line through their centres


def valley_pvalue(
    rows: Array, label: Callable[[Array], Array], n_clusters: int, seed: int, **how: Any
) -> float:
    """Return the p-value of one lump; ``label(mask)`` clusters the chosen rows alone.

    ``how`` goes to :func:`joblib_map`.
    """
    first, inverse = unique_rows(rows)
    n_folds = min(_N_FOLDS, len(first))
    if not 1 < n_clusters <= len(first) * (n_folds - 1) // n_folds:
        return 1.0
    folds = (np.random.default_rng(seed).permutation(len(first)) % n_folds)[inverse]
    masks = [folds != fold for fold in range(n_folds)]
    votes = np.zeros((len(first), 2))  # copies of a row are one piece of evidence
    found = joblib_map(partial(_held_out_votes, rows, label), masks, description="Folds", **how)
    for is_fitted, fold_votes in zip(masks, found, strict=True):
        np.add.at(votes, inverse[~is_fitted], fold_votes)
    return float(ndtr(-_depth(votes))) if votes.any() else 1.0


def _depth(votes: Array) -> float:
    """Return by how many standard errors the lower of the two peaks tops the valley."""
    return float(np.min(votes.sum(axis=0) / np.maximum(np.linalg.norm(votes, axis=0), 1)))


def _votes(positions: Array, is_near: Array, start: float, stop: float) -> Array:
    """Return, for each of two peaks, up to 1 for a row on it and down to -1 in the valley."""
    if stop <= start:
        return np.zeros((len(positions), 2))
    offsets = 4 * (positions[:, None] - start) / (stop - start) - [0, 2, 4]
    inside = np.maximum(1 - offsets**2, 0) * is_near[:, None]
    return inside[:, ::2] - inside[:, 1:2]


def _held_out_votes(rows: Array, label: Callable[[Array], Array], is_fitted: Array) -> Array:
    """Find the clearest gaps among the fitted rows, and let the others vote on them."""
    fitted = rows[is_fitted]
    means, codes = cluster_means(fitted, label(is_fitted))
    nothing = np.zeros((len(rows) - len(fitted), 2))
    if len(means) < 2:
        return nothing
    members = codes >= 0
    sizes = np.bincount(codes[members])
    scatter = np.bincount(codes[members], np.sum((fitted - means[codes]) ** 2, axis=1)[members])
    # A mean leans towards its own rows by this much, so fresh rows fall short of it.
    leans = scatter / np.maximum(sizes * (sizes - 1), 1)
    axes = np.linalg.qr((means[1:] - means[0]).T)[0]
    points, centers = rows @ axes, means @ axes
    gaps = []
    tree = minimum_spanning_tree(sparse.csr_array(squareform(pdist(centers))))
    for pair in np.transpose(tree.nonzero()):
        small, large = pair[np.lexsort((scatter[pair], sizes[pair]))]
        offsets, step = points - centers[small], centers[large] - centers[small]
        positions, length = offsets @ step, step @ step
        # Other clusters, off the line, would fill the valley.
        asides = np.sum((offsets - np.outer(positions / length, step)) ** 2, axis=1)
        radius = np.quantile(asides[is_fitted][np.isin(codes, pair)], _TUBE)
        is_near = asides <= radius + NEGLIGIBLE * length
        depth = _depth(_votes(positions, is_near, 0, length)[is_fitted])
        votes = _votes(positions, is_near, leans[small], length - leans[large])
        gaps.append((depth, votes[~is_fitted]))
    best = max((depth for depth, _ in gaps), default=0)
    return sum((votes for depth, votes in gaps if depth >= min(best, 0.7 * best)), nothing)
