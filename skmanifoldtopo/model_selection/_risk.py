"""Risks of two-class rules, measured against a known posterior and so free of label noise."""

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from .._utils import TIE, Array, MatrixLike


def bayes_risk(posterior: MatrixLike) -> float:
    """Return the least error rate of any rule: the mean of ``min(posterior, 1 - posterior)``.

    Parameters
    ----------
    posterior : array-like of shape (n_samples,)
        The true chance of class 1 at each test point.

    Returns
    -------
    risk : float
        Between 0 and 1/2.
    """
    chances = _check_chances(posterior, "posterior")
    return float(np.minimum(chances, 1 - chances).mean())


def excess_risk(posterior: MatrixLike, predicted: MatrixLike) -> float:
    """Return how far a rule's error rate lies above the Bayes risk.

    Parameters
    ----------
    posterior : array-like of shape (n_samples,)
        The true chance of class 1 at each test point.
    predicted : array-like of shape (n_samples,)
        Classes 0 and 1, or estimated chances of class 1, which are cut at 1/2.

    Returns
    -------
    excess : float
        The mean of ``abs(2 * posterior - 1)``, counted where the rule differs from Bayes's.

    Examples
    --------
    >>> from skmanifoldtopo.model_selection import excess_risk
    >>> excess_risk([0.75, 0.25], [1, 1])
    0.25
    """
    chances, estimates = _check_pair(posterior, predicted, "predicted")
    return float(np.mean(abs(2 * chances - 1) * ((estimates > 0.5) != (chances > 0.5))))


def clustering_risk(posterior: MatrixLike, clusters: MatrixLike) -> float:
    """Return the error rate of two clusters under the better of their two namings.

    Parameters
    ----------
    posterior : array-like of shape (n_samples,)
        The true chance of class 1 at each point.
    clusters : array-like of shape (n_samples,)
        Cluster numbers, 0 or 1.

    Returns
    -------
    risk : float
        Between the Bayes risk and 1/2.
    """
    risk = bayes_risk(posterior) + excess_risk(*_check_pair(posterior, clusters, "clusters"))
    return min(risk, 1 - risk)


def posterior_error(
    posterior: MatrixLike, estimated: MatrixLike, *, allow_flip: bool = False
) -> float:
    """Return the root mean square error of an estimated posterior.

    The excess risk of its plug-in rule is at most twice this.

    Parameters
    ----------
    posterior : array-like of shape (n_samples,)
        The true chance of class 1 at each test point.
    estimated : array-like of shape (n_samples,)
        Its estimate, such as ``predict_proba(X)[:, 1]``.
    allow_flip : bool, default=False
        Take the smaller of the errors against ``posterior`` and ``1 - posterior``, for clusters.

    Returns
    -------
    error : float
        The L2 error.
    """
    chances, estimates = _check_pair(posterior, estimated, "estimated")
    truths = [chances, 1 - chances] if allow_flip else [chances]
    return float(min(np.sqrt(np.mean((estimates - truth) ** 2)) for truth in truths))


def _check_pair(posterior: MatrixLike, other: MatrixLike, name: str) -> tuple[Array, Array]:
    pair = _check_chances(posterior, "posterior"), _check_chances(other, name)
    check_consistent_length(*pair)
    return pair


def _check_chances(values: MatrixLike, name: str) -> Array:
    chances = column_or_1d(check_array(values, ensure_2d=False, dtype=np.float64, input_name=name))
    outside = chances[abs(chances - 0.5) > 0.5 + TIE]
    if len(outside):
        raise ValueError(
            f"{name} must lie between 0 and 1; got {outside[0]:g}. Code the classes as 0 and 1."
        )
    return chances
