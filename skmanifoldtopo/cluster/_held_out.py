"""Do clusters predict features that took no part in clustering?"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import fdtrc
from sklearn.utils import check_random_state

from .._utils import (
    TIE,
    Array,
    MatrixLike,
    check_int,
    check_memory,
    check_option,
    check_points,
    row_blocks,
    split_labels,
)
from ._clusterer import centred, is_tame
from ._valleys import NULLS, valley_pvalue

_NO_LENGTH = 1e-10  # what rounding may leave of a column of length 1
_CLIPPED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class HeldOutFeatureTest:
    """The result of :func:`held_out_feature_test`.

    Attributes
    ----------
    pvalue : float
        The chance, in one lump, that the clusters seem to predict the features as well.
    statistic : float
        An F ratio, or the sign-flip statistic over its mean by chance. Either is near 1 by chance.
    method : {"regression", "sign flips"}
        Which test the shape of the data allowed.
    feature_pvalues : ndarray of shape (n_held_out,)
        The p-value of each held-out feature alone, not corrected for their number.
    """

    pvalue: float
    statistic: float
    method: str
    feature_pvalues: Array = field(repr=False)


def held_out_feature_test(
    X: MatrixLike,
    labels: MatrixLike,
    held_out: MatrixLike,
    *,
    null: str = "unimodal",
    n_simulations: int = 1000,
    random_state: Any = 0,
) -> HeldOutFeatureTest:
    """Test whether clusters predict other features, beyond what correlation explains.

    An analysis of variance would find that they do whenever the features are correlated, even in
    one Gaussian. So the held-out features are regressed on ``X``, and the clusters must add to
    that. In a skewed or heavy-tailed lump they may, so by default there must also be a valley
    between them, as in :func:`cluster_significance`.

    With about as many features as rows, or more, regression leaves nothing to explain. The
    agreement of clusters and held-out features along each principal axis of ``X`` is then tested
    by flipping its sign. That is exact if the clusterer ignores rotations, as k-means, Ward's
    method and all others that use Euclidean distances do.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Every feature that took part in clustering, scaled as it was clustered.
    labels : array-like of shape (n_samples,)
        The cluster of each row. Each distinct value is a group, -1 included.
    held_out : array-like of shape (n_samples,) or (n_samples, n_held_out)
        The values of the features that took no part.
    null : {"unimodal", "gaussian"}, default="unimodal"
        What "no clusters" means. Under "unimodal" a few wild rows are left out, and no p-value is
        less than that of the valley. "gaussian" is exact for every Gaussian, but any curved
        dependence on ``X`` then gives a small p-value.
    n_simulations : int, default=1000
        The number of random sign flips, where they are used.
    random_state : int, RandomState or None, default=0
        Draws the flips, and the folds in which the valley is sought.

    Returns
    -------
    HeldOutFeatureTest
        With ``pvalue`` for all held-out features together, and ``feature_pvalues``.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo import held_out_feature_test
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 3)) + rng.normal(size=(200, 1))
    >>> labels = X[:, :2].sum(axis=1) > 0
    >>> held_out_feature_test(X[:, :2], labels, X[:, 2]).pvalue < 0.05
    False
    """
    n_simulations = check_int(n_simulations, "n_simulations")
    check_option(null, "null", NULLS)
    random_state = check_random_state(random_state)
    X = check_points(X, metric="euclidean", ensure_min_samples=4)
    held_out = check_points(_as_columns(held_out), input_name="held_out")
    is_labeled, labels = split_labels(labels, np.nan)
    if not is_labeled.all():
        raise ValueError("labels contains NaN or None. Drop those rows, or give them a label.")
    if not len(X) == len(labels) == len(held_out):
        raise ValueError(
            f"X, labels and held_out must have the same rows; got {len(X)}, {len(labels)} and "
            f"{len(held_out)}. held_out holds the values of features, not their positions."
        )
    if null == "gaussian":
        return _against_gaussian(X, labels, held_out, n_simulations, random_state)
    codes = np.unique(labels, return_inverse=True)[1]
    is_kept = is_tame(X) & is_tame(held_out)
    if np.ptp(codes) and not np.ptp(codes[is_kept]):  # the wild rows were the other cluster
        return HeldOutFeatureTest(1.0, 0.0, "regression", np.ones(held_out.shape[1]))
    X, codes, held_out = X[is_kept], codes[is_kept], held_out[is_kept]
    found = _against_gaussian(X, codes, held_out, n_simulations, random_state)
    valley = valley_pvalue(centred(X)[0], codes.__getitem__, 2, random_state.randint(2**31))
    pvalues = np.maximum(found.feature_pvalues, valley)
    return replace(found, pvalue=max(found.pvalue, valley), feature_pvalues=pvalues)


def _against_gaussian(
    X: Array, labels: Array, held_out: Array, n_flips: int, random_state: np.random.RandomState
) -> HeldOutFeatureTest:
    groups = _group_basis(labels)
    features, targets = _unit_columns(X), _unit_columns(held_out)
    if not targets.any():
        raise ValueError("Every held-out feature is constant, so there is nothing to predict.")

    explained = _principal_directions(features)[0]
    n_free = len(X) - 1 - explained.shape[1]
    if n_free - groups.shape[1] >= len(X) / 10:
        residuals = np.hstack([groups, targets])
        residuals -= explained @ (explained.T @ residuals)
        # Only the angles between the columns matter, and the triangular factor keeps those.
        residuals = np.asarray(np.linalg.qr(residuals, mode="r"))
        groups, residuals = np.hsplit(residuals, [groups.shape[1]])
        lengths = np.linalg.norm(residuals, axis=0)
        _refuse_leaks(targets.any(axis=0) & (lengths < 100 * _NO_LENGTH))
        added = _principal_directions(groups)[0]
        return _by_regression(added, residuals / np.maximum(lengths, _NO_LENGTH), n_free)
    for block in row_blocks(X.shape[1], 16 * targets.shape[1]):
        _refuse_leaks(np.abs(features[:, block].T @ targets).max(axis=0) > 1 - _NO_LENGTH)
    rows = centred(X)[0]
    axes, spreads = _principal_directions(rows / np.linalg.norm(rows))
    return _by_sign_flips(axes.T @ groups, axes.T @ targets, spreads**2, n_flips, random_state)


def _principal_directions(columns: Array) -> tuple[Array, Array]:
    """Return an orthonormal basis of columns no longer than 1, and its singular values."""
    if columns.shape[1] > len(columns):  # the triangular factor has the same, and is smaller
        columns = np.transpose(np.linalg.qr(columns.T, mode="r"))
    directions, spreads, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, spreads > _NO_LENGTH], spreads[spreads > _NO_LENGTH]


def _unit_columns(columns: Array) -> Array:
    """Centre each column and scale it to length 1; a constant one becomes zero."""
    units = columns - columns[0]
    units /= np.maximum(np.abs(units).max(axis=0), 1e-307)  # keeps the squares within range
    units -= units.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", units, units))
    return np.divide(units, lengths, out=units, where=lengths > 0)


def _as_columns(values: MatrixLike) -> MatrixLike:
    if np.ndim(values) != 1:
        return values
    return (values if sparse.issparse(values) else np.asarray(values)).reshape(-1, 1)


def _group_basis(labels: Array) -> Array:
    """Return orthonormal columns of mean zero that span the indicators of the groups."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(labels) - 1:
        raise ValueError(
            f"labels must form from 2 to {len(labels) - 2} clusters; got {len(sizes)}."
        )
    check_memory(
        48.0 * len(labels) * len(sizes),
        f"Indicators of {len(sizes):,} clusters",
        "Pass fewer clusters or a sample of the rows",
    )
    roots = np.sqrt(sizes)[:, None]
    return (np.linalg.qr(roots, mode="complete")[0][:, 1:] / roots).take(codes, axis=0)


def _refuse_leaks(is_leaked: Array) -> None:
    if is_leaked.any():
        raise ValueError(
            f"Held-out feature {is_leaked.argmax()} is a linear function of X, so it took part in "
            "the clustering. Remove it from X and cluster again."
        )


def _by_regression(added: Array, residuals: Array, n_rows_free: int) -> HeldOutFeatureTest:
    """Test the directions that the groups add to X, by Wilks' lambda and Rao's F."""
    n_added = added.shape[1]
    if n_added == 0:
        return HeldOutFeatureTest(1.0, 0.0, "regression", np.ones(residuals.shape[1]))
    n_spare = n_rows_free - n_added
    shares = np.sum((added.T @ residuals) ** 2, axis=0)
    ratios = shares / np.maximum(1 - shares, 1e-16) * n_spare / n_added
    # Principal components of the residuals ignore the groups, so keeping few leaves the test exact.
    components = _principal_directions(residuals)[0][:, : max(n_spare // 4, 1)]
    n_kept = components.shape[1]
    correlations = np.linalg.svd(added.T @ components, compute_uv=False)
    log_wilks = np.log(np.maximum(1 - correlations**2, 1e-16)).sum()
    n_terms, squares = n_added * n_kept, n_added**2 + n_kept**2
    root = np.sqrt((n_terms**2 - 4) / (squares - 5)) if squares > 5 else 1.0
    n_free = root * (n_spare - (n_kept - n_added + 1) / 2) - n_terms / 2 + 1
    ratio = float(np.expm1(-log_wilks / root) * n_free / n_terms)
    pvalue = float(fdtrc(n_terms, n_free, ratio))
    return HeldOutFeatureTest(pvalue, ratio, "regression", fdtrc(n_added, n_spare, ratios))


def _by_sign_flips(
    groups: Array,
    targets: Array,
    variances: Array,
    n_flips: int,
    random_state: np.random.RandomState,
) -> HeldOutFeatureTest:
    """Test groups against targets, both given along the principal axes of X.

    Reflecting X along one of its axes changes neither the clusters nor, in one Gaussian, the
    likelihood. It does flip the sign of that axis's share in their covariance with the targets.
    """
    check_memory(24.0 * n_flips * sum(targets.shape), "The sign flips", "Lower n_simulations")
    # Correlation explains most along the leading axes, so no few of them may decide the sum.
    terms = targets / (variances + np.median(variances))[:, None]
    sizes = np.abs(terms) * np.linalg.norm(groups, axis=1)[:, None]
    limits = np.quantile(sizes, 1 - _CLIPPED_SHARE, axis=0) + _NO_LENGTH
    terms *= limits / np.maximum(sizes, limits)
    terms /= np.maximum(np.linalg.norm(np.minimum(sizes, limits), axis=0), _NO_LENGTH)
    signs = random_state.choice([-1.0, 1.0], (n_flips + 1, len(terms)))
    signs[0] = 1
    by_feature: Any = sum(((signs * group) @ terms) ** 2 for group in groups.T)
    totals = by_feature.sum(axis=1) / max(np.count_nonzero(terms.any(axis=0)), 1)
    statistics = np.column_stack([totals, by_feature])
    pvalues = np.mean(statistics >= statistics[0] * (1 - TIE), axis=0)
    return HeldOutFeatureTest(float(pvalues[0]), float(totals[0]), "sign flips", pvalues[1:])
