"""A permutation test of whether two groups of diagrams differ."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from ..._utils import TIE, Array, MatrixLike, check_int, pickled_from, row_blocks
from ._base import check_collection
from ._kernel import DiagramKernel


@pickled_from("skmanifoldtopo.topology")
class DiagramTestResult(NamedTuple):
    """The outcome of :func:`~skmanifoldtopo.diagram_test`.

    Attributes
    ----------
    statistic : float
        The squared distance between the groups' means in the kernel's space.
    pvalue : float
        The share of regroupings, the given one among them, that lie at least as far apart.
    """

    statistic: float
    pvalue: float


def diagram_test(
    first: MatrixLike,
    second: MatrixLike,
    *,
    degree: int | None = None,
    kernel: str = "sliced_wasserstein",
    n_permutations: int = 9999,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> DiagramTestResult:
    """Test whether two groups of diagrams come from one distribution.

    The statistic is the maximum mean discrepancy [1]_ under a :class:`DiagramKernel`, whose scales
    are learned from both groups pooled. If the samples are independent and alike in distribution,
    ``pvalue <= alpha`` has probability at most ``alpha``, at any group sizes.

    Parameters
    ----------
    first, second : sequence of diagrams
        The diagrams of each sample. Clouds of different sizes have different diagrams even if they
        have one shape, so subsample them to one size first.
    degree : int, default=None
        The degree to compare. None takes all, in one test.
    kernel : {"sliced_wasserstein", "scale_space"}, default="sliced_wasserstein"
        See :class:`DiagramKernel`.
    n_permutations : int, default=9999
        The number of random regroupings.
    random_state : int, RandomState or None, default=0
        Draws them.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.

    Returns
    -------
    result : DiagramTestResult
        With ``statistic`` and ``pvalue``.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Scholkopf and Smola, "A kernel two-sample test", 2012.

    Examples
    --------
    >>> from skmanifoldtopo import diagram_test, persistence
    >>> from skmanifoldtopo.datasets import make_circle, make_figure_eight
    >>> rings = [persistence(make_circle(60, random_state=i)[0]) for i in range(10)]
    >>> eights = [persistence(make_figure_eight(60, random_state=i)[0]) for i in range(10)]
    >>> diagram_test(rings, eights).pvalue
    0.0001
    """
    n_permutations = check_int(n_permutations, "n_permutations")
    rng = check_random_state(random_state)
    groups = check_collection(first, "first")[0], check_collection(second, "second")[0]
    model = DiagramKernel(kernel, degree=degree, n_jobs=n_jobs).set_output(transform="default")
    gram = model.fit_transform(groups[0] + groups[1])
    gram -= gram.mean(axis=0)  # changes no discrepancy, and keeps rounding below their ties
    gram -= gram.mean(axis=1, keepdims=True)
    sizes = [len(group) for group in groups]
    weights = np.repeat([1 / sizes[0], -1 / sizes[1]], sizes)

    def discrepancies(groupings: Array) -> Array:
        return np.einsum("ij,ij->i", groupings @ gram, groupings)

    statistic, n_as_far = discrepancies(weights[None])[0], 1
    for block in row_blocks(n_permutations, 32 * len(gram)):
        orders = rng.random_sample((block.stop - block.start, len(gram))).argsort(axis=1)
        n_as_far += (discrepancies(weights[orders]) >= statistic - TIE * abs(gram).max()).sum()
    return DiagramTestResult(float(statistic), int(n_as_far) / (n_permutations + 1))
