"""Bottleneck and Wasserstein distances between persistence diagrams."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ..._utils import Array, check_int, check_real, kernel, power_of_two_scale
from .._gudhi import hera_bottleneck
from ._matching import best_moves
from ._result import KINDS, Diagrams, as_degrees, check_same_units

Key = tuple[str, str, int]  # a view, a kind of extended bar and a degree

_FEW_PAIRS = 2**11  # need no shortcut
_MANY_PAIRS = 2**20  # are worth a lower bound
_MOST_VISITS = 2**29  # of pairs, beyond 16 of each; paths so long are left to the trees of Hera


def bottleneck_distance(first: Any, second: Any, *, degree: int | None = None) -> float:
    """Return the largest move that the best matching of two diagrams needs.

    A bar moves by the larger change of its birth and death, or vanishes for half its length.
    Immortal bars match only each other.

    Parameters
    ----------
    first, second : Diagrams, list of arrays, or array-like of shape (n_bars, 2)
        The diagrams of every degree, or the bars of one.
    degree : int, default=None
        The degree to compare. None takes the largest distance over all degrees.

    Returns
    -------
    distance : float
        Exact, in the unit of the diagrams; ``inf`` if their numbers of immortal bars differ.

    References
    ----------
    .. [1] Cohen-Steiner, Edelsbrunner and Harer, "Stability of persistence diagrams", 2007.

    Examples
    --------
    >>> from skmanifoldtopo import bottleneck_distance
    >>> bottleneck_distance([[0, 4], [1, 1.5]], [[0, 5]])
    1.0
    """
    distance = 0.0
    for finite, other, immortal_moves in _split_degrees(first, second, degree):
        distance = max(distance, immortal_moves.max(initial=0))
        if distance < np.inf:
            distance = max(distance, finite_bottleneck(finite, other))
    return float(distance)


def wasserstein_distance(
    first: Any,
    second: Any,
    *,
    degree: int | None = None,
    order: float = 1.0,
    ground_norm: float = np.inf,
) -> float:
    """Return the total move that the best matching of two diagrams needs.

    A bar may vanish by moving to the diagonal. Immortal bars match only each other.

    Parameters
    ----------
    first, second : Diagrams, list of arrays, or array-like of shape (n_bars, 2)
        The diagrams of every degree, or the bars of one.
    degree : int, default=None
        The degree to compare. None totals the moves of all degrees.
    order : float, default=1.0
        The total is this norm of the moves. ``inf`` gives the bottleneck distance.
    ground_norm : float, default=inf
        The norm that measures one move in the plane of births and deaths. The default is gudhi's;
        persim's is 2.

    Returns
    -------
    distance : float
        Exact, in the unit of the diagrams; ``inf`` if their numbers of immortal bars differ.

    Notes
    -----
    No table of pairs is built. Diagrams of 20,000 bars take a few seconds.

    References
    ----------
    .. [1] Cohen-Steiner et al., "Lipschitz functions have Lp-stable persistence", 2010.

    Examples
    --------
    >>> from skmanifoldtopo import wasserstein_distance
    >>> wasserstein_distance([[0, 4], [1, 1.5]], [[0, 5]])
    1.25
    """
    if order == ground_norm == np.inf:
        return bottleneck_distance(first, second, degree=degree)
    order = check_real(order, "order, unless ground_norm is inf too,", at_least=1)
    ground_norm = check_real(ground_norm, "ground_norm", at_least=1, allow_inf=True)
    parts = [np.zeros(1)]
    for finite, other, immortal_moves in _split_degrees(first, second, degree):
        if np.isinf(immortal_moves).any():
            return np.inf
        unit = power_of_two_scale(np.diff(np.concatenate([finite, other])))
        parts += [
            immortal_moves,
            unit * best_moves(finite / unit, other / unit, order, ground_norm),
        ]
    moves = np.concatenate(parts)
    unit = power_of_two_scale(moves)
    return float(unit * np.linalg.norm(moves / unit, order))


def _split_degrees(first: Any, second: Any, degree: int | None) -> Iterator[tuple[Array, ...]]:
    """Yield, for each degree, both sets of finite bars and the moves of the immortal ones."""
    check_same_units([first, second])
    n_degrees = max(len(as_degrees(first)), len(as_degrees(second)))
    sides = [comparable_bars(side, degree, n_degrees) for side in (first, second)]
    check_same_keys(*sides)
    for pair in zip(*(side.values() for side in sides), strict=True):
        births, other_births = (np.sort(bars[bars[:, 1] == np.inf, 0]) for bars in pair)
        can_match = len(births) == len(other_births)
        moves = np.abs(births - other_births) if can_match else np.array([np.inf])
        yield *(bars[bars[:, 1] < np.inf] for bars in pair), moves


def comparable_bars(
    diagrams: Any, degree: int | None, n_degrees: int, *, cut_off: bool = False
) -> dict[Key, Array]:
    """Return one sample's bars in the sets that match only their like; see :func:`as_degrees`."""
    if degree is not None:
        n_degrees = check_int(degree, "degree", at_least=0) + 1
    whole, found = as_degrees(diagrams, n_degrees), {}
    if not isinstance(whole, Diagrams):  # bare bars are those of the degree that is asked for
        return {("", "", degree or 0): whole[0]}
    for name, view in (whole.views or {"": whole}).items():
        for kind in [""] if view.kinds is None else KINDS:
            for k, bars in enumerate(view.part(kind) if kind else view):
                if degree in (None, k):
                    found[name, kind, k] = np.minimum(bars, view.max_scale) if cut_off else bars
    if degree is not None and not found:  # some views of a series have fewer degrees than others
        check_int(degree, "degree", at_least=0, at_most=len(whole) - 1)
    return found


def check_same_keys(first: Collection[Key], second: Collection[Key]) -> None:
    """Refuse to compare samples that differ in their views or degrees."""
    if list(first) == list(second):
        return
    counts = [len({degree for *_, degree in keys}) for keys in (first, second)]
    if counts[0] != counts[1]:
        raise ValueError(
            f"The diagrams hold {counts[0]} and {counts[1]} degrees. Pass degree= to choose one."
        )
    raise ValueError("The diagrams differ in their views or kinds. Compute all in the same way.")


def finite_bottleneck(first: Array, second: Array) -> float:
    """Return the bottleneck distance between two C arrays of finite bars."""
    if len(first) * len(second) > _FEW_PAIRS and are_born_together(first, second):
        # As in degree 0. Some of the longest bars are matched in order, and the rest vanish.
        lifetimes = np.zeros((2, max(len(first), len(second)) + 1))
        for row, bars in zip(lifetimes, (first, second), strict=True):
            row[: len(bars)] = np.sort(bars[:, 1] - bars[:, 0])[::-1]
        moves = np.maximum.accumulate(np.append(0, np.abs(lifetimes[0] - lifetimes[1])[:-1]))
        return np.maximum(moves, lifetimes.max(axis=0) / 2).min()
    low = 0.0
    if len(first) * len(second) > _MANY_PAIRS:
        # Bars that vanish within a lower bound need no partner, and most do.
        low = max(_loneliest_move(first, second), _loneliest_move(second, first))
    # If each side's long bars can be matched, both can at once (Mendelsohn and Dulmage).
    reach = _least_reach(second, first, _least_reach(first, second, low))
    return reach if reach < np.inf else hera_bottleneck(first, second)


@kernel
def are_born_together(first: Array, second: Array) -> bool:
    """Tell whether all bars of two diagrams have one birth."""
    birth = first[0, 0] if len(first) else second[0, 0] if len(second) else 0.0
    for bar in range(len(first) + len(second)):
        if (first[bar, 0] if bar < len(first) else second[bar - len(first), 0]) != birth:
            return False
    return True


def _loneliest_move(bars: Array, partners: Array) -> float:
    """Return the longest of the bars' moves to their nearest partner or to the diagonal."""
    nearest = KDTree(partners).query(bars, p=np.inf)[0]
    return np.minimum(nearest, (bars[:, 1] - bars[:, 0]) / 2).max()


@kernel
def _least_reach(bars: Array, partners: Array, reach: float) -> float:
    """Return the least move from ``reach`` up that lets each bar vanish or have its own partner.

    Bars are matched from the longest down, each along the path whose largest move is least.
    If that takes too long, the result is inf.
    """
    n_partners = len(partners)
    n_scans_left = 16 * len(bars) + _MOST_VISITS // (1 + n_partners)
    vanishing = np.empty(len(bars))
    for bar in range(len(bars)):
        vanishing[bar] = (bars[bar, 1] - bars[bar, 0]) / 2
    owners, via, moves = np.full(n_partners, -1), np.full(n_partners, -1), np.empty(n_partners)
    for _ in range(len(bars)):
        root = int(vanishing.argmax())
        if vanishing[root] <= reach:
            break
        moves[:] = np.inf
        bar, last = root, -1
        while bar >= 0:
            n_scans_left -= 1
            if n_scans_left < 0:
                return np.inf
            nearest, least = -1, np.inf
            for other in range(n_partners):
                if moves[other] < 0:  # on a path already
                    continue
                across, up = bars[bar, 0] - partners[other, 0], bars[bar, 1] - partners[other, 1]
                move = max(abs(across), abs(up), reach)
                if move < moves[other]:
                    moves[other], via[other] = move, last
                move = max(moves[other], reach)
                if move < least or (move == least and owners[other] < 0):
                    nearest, least = other, move
            if least >= vanishing[root]:
                return vanishing[root]
            reach, moves[nearest], bar, last = least, -1.0, owners[nearest], nearest
        while last >= 0:
            owners[last] = owners[via[last]] if via[last] >= 0 else root
            last = via[last]
        vanishing[root] = -1.0
    return reach
