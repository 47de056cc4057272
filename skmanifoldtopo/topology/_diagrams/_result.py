"""The result of persistent homology."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._utils import (
    Array,
    MatrixLike,
    StoredResult,
    check_int,
    check_option,
    check_real,
    pickled_from,
)
from .._cech._representatives import CechRepresentatives
from .._chains import Chain
from .._rips._representatives import Representatives

Source = Representatives | CechRepresentatives

KINDS = ("ordinary", "relative", "extended+", "extended-")  # in gudhi's order
_HIGHEST_DEGREE = 9  # a third column with more is taken for a coordinate


def check_bars(bars: MatrixLike, name: str = "A diagram") -> Array:
    """Return one degree's births and deaths as an ``(m, 2)`` float64 array."""
    array = np.asarray(bars, dtype=np.float64)
    if array.size == 0:
        return np.empty((0, 2))
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(
            f"{name} must have shape (n_bars, 2), births then deaths; got shape {array.shape}."
        )
    is_valid = np.isfinite(array[:, 0]) & (array[:, 1] >= array[:, 0])
    if not is_valid.all():
        raise ValueError(
            f"{name} holds the bar {array[~is_valid][0].tolist()}. A birth must be finite, and a "
            "death must not be NaN or come before its birth."
        )
    return array


@pickled_from("skmanifoldtopo")
class Diagrams(StoredResult, Sequence[Array]):
    """Persistence diagrams: item ``k`` is the ``(n_bars, 2)`` array of degree ``k``.

    Each row is a birth and a death, and immortal bars end at ``inf``. The layout is that of
    ripser's ``dgms``, so persim and gudhi accept it. :func:`persistence` leaves out bars of length
    zero and puts the longest last.

    Parameters
    ----------
    bars : sequence of array-like of shape (n_bars, 2)
        Births and deaths in degrees 0, 1 and so on.
    filtration : str, default="rips"
        "rips" if the values are edge lengths, "cech" if they are radii, "cubical" or "lower_star"
        if they are those of pixels or vertices.
    field : int, default=2
        The order of the field of coefficients.
    max_scale : float, default=inf
        Where the filtration was cut off; a bar alive there ends at ``inf``.
    landmarks : ndarray of shape (n_landmarks,), default=None
        The rows that stood in for all, if any.
    error_bound : float, default=0.0
        A bound on the bottleneck distance, in every degree, to the diagrams of all the rows. Below
        ``max_scale``, a bar longer than twice this is a bar of all the rows too.
    superlevel : bool, default=False
        Whether the bars are those of the negated values.

    Attributes
    ----------
    kinds : list of ndarray of str, or None
        Under extended persistence, the kind of each bar in each degree; its row is its lower value,
        then its higher. An "ordinary" bar lives on the way up and a "relative" one on the way down.
        The others are born on the way up and die on the way down, higher than their birth
        ("extended+", as a component does) or lower ("extended-", as the loop of a graph does).
    views : dict of Diagrams, or None
        If :class:`PersistenceDiagrams` took several views of the sample, the diagrams of each by
        name. The object itself then holds the bars of the first.

    Examples
    --------
    >>> from skmanifoldtopo import persistence
    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> diagrams = persistence(square, representatives=True)
    >>> diagrams
    Diagrams(rips, Z/2)
      H0: 4 bars, 1 immortal; longest [0, inf) [0, 1) [0, 1)
      H1: 1 bar; longest [1, 1.414)
    >>> diagrams.betti_numbers(1.2)
    (1, 1)
    >>> diagrams.cycle(1).vertices
    array([3, 0, 1, 2])
    """

    _representatives: Source | None = None
    _pixels: list[Array] | None = None
    kinds: list[Array] | None = None
    views: "dict[str, Diagrams] | None" = None
    superlevel = False

    def __init__(
        self,
        bars: Iterable[MatrixLike],
        *,
        filtration: str = "rips",
        field: int = 2,
        max_scale: float = np.inf,
        landmarks: Array | None = None,
        error_bound: float = 0.0,
        superlevel: bool = False,
    ) -> None:
        self._bars = [check_bars(item, f"The diagram of degree {k}") for k, item in enumerate(bars)]
        self.filtration = filtration
        self.field = field
        self.max_scale = max_scale
        self.landmarks = landmarks
        self.error_bound = error_bound
        self.superlevel = superlevel

    def _with(self, **fields: Any) -> Self:
        """Return a shallow copy in which some fields differ."""
        other = object.__new__(type(self))
        other.__dict__ = self.__dict__ | fields
        return other

    def __getstate__(self) -> dict[str, Any]:
        source = self._representatives
        return {**super().__getstate__(), "_representatives": source and source.to_arrays()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(arrays := state.get("_representatives"), dict):  # format 1 holds the object
            is_cech = self.filtration == "cech"
            self._representatives = (
                CechRepresentatives(**arrays) if is_cech else Representatives.from_arrays(arrays)
            )

    def __getitem__(self, degree: Any) -> Any:
        return self._bars[degree]

    def __len__(self) -> int:
        return len(self._bars)

    def __repr__(self) -> str:
        settings = [_units(self), f"Z/{self.field}"]
        if self.max_scale < np.inf:
            settings.append(f"max_scale={self.max_scale:.4g}")
        if self.landmarks is not None:
            settings.append(f"{len(self.landmarks)} landmarks, error_bound={self.error_bound:.4g}")
        lines = [f"  H{degree}: {_describe(bars)}" for degree, bars in enumerate(self._bars)]
        lines += [f"  views: {', '.join(self.views)}"] if self.views else []
        return "\n".join([f"Diagrams({', '.join(settings)})", *lines])

    def betti_numbers(self, scale: float) -> tuple[int, ...]:
        """Count the bars that are alive at one scale.

        Parameters
        ----------
        scale : float
            An edge length under "rips", a radius under "cech", and otherwise a value, in the
            bars' own sign. It is at most ``max_scale``.

        Returns
        -------
        betti : tuple of int
            The number of bars with ``birth <= scale < death`` in each degree.
        """
        check_real(scale, "scale", at_most=self.max_scale)
        if self.kinds is not None:
            raise ValueError("Extended bars do not count holes. Compute with extended=False.")
        return tuple(int(((bars[:, 0] <= scale) & (scale < bars[:, 1])).sum()) for bars in self)

    def part(self, kind: str) -> "Diagrams":
        """Return the bars of one kind, under extended persistence.

        Parameters
        ----------
        kind : {"ordinary", "relative", "extended+", "extended-"}
            See ``kinds``.

        Returns
        -------
        diagrams : Diagrams
            Those bars, degree by degree.
        """
        check_option(kind, "kind", KINDS)
        if self.kinds is None:
            raise ValueError("These bars have no kinds. Compute them with extended=True.")
        bars = [bars[kinds == kind] for bars, kinds in zip(self, self.kinds, strict=True)]
        return self._with(_bars=bars, kinds=[np.full(len(one), kind) for one in bars], views=None)

    def pixels(self, degree: int) -> Array:
        """Return the pixels at which the cubical bars of one degree are born and die.

        Parameters
        ----------
        degree : int
            The degree of the bars.

        Returns
        -------
        pixels : ndarray of int of shape (n_bars, 2, n_axes)
            For each bar the index of its birth pixel, then of its death pixel, or -1 if it is
            immortal. Among pixels of equal value, one is chosen.
        """
        if self._pixels is None:
            raise ValueError(
                "These diagrams hold no pixels. Compute them with "
                'persistence(X, filtration="cubical", representatives=True).'
            )
        return self._pixels[check_int(degree, "degree", at_least=0, at_most=len(self) - 1)]

    def birth_simplex(self, degree: int, bar: int = -1) -> tuple[int, ...]:
        """Return the vertex, edge or triangle that opens a bar.

        Parameters
        ----------
        degree : {0, 1, 2}
            The degree of the bar.
        bar : int, default=-1
            Its row in ``self[degree]``; the default is the longest.

        Returns
        -------
        rows : tuple of int
            ``degree + 1`` indices into the rows given to :func:`persistence`; under "cubical", the
            index of the pixel.
        """
        if self._pixels is not None:
            return tuple(self.pixels(degree)[self._check_bar(degree, bar, 0), 0].tolist())
        return self._source(degree, bar, lowest=0).birth_simplex(degree, bar)

    def death_simplex(self, degree: int, bar: int = -1) -> tuple[int, ...] | None:
        """Return the edge, triangle or tetrahedron that closes a bar.

        Parameters
        ----------
        degree : {0, 1, 2}
            The degree of the bar.
        bar : int, default=-1
            Its row in ``self[degree]``; the default is the longest.

        Returns
        -------
        rows : tuple of int or None
            ``degree + 2`` indices into the rows, or the index of a pixel; None if the bar is
            immortal.
        """
        if self._pixels is not None:
            pixel = self.pixels(degree)[self._check_bar(degree, bar, 0), 1]
            return None if pixel[0] < 0 else tuple(pixel.tolist())
        return self._source(degree, bar, lowest=0).death_simplex(degree, bar)

    def cycle(self, degree: int, bar: int = -1) -> Chain:
        """Return a cycle round a bar's hole.

        It appears at the bar's birth and bounds nothing while the bar lives. At the death it is
        filled, or becomes homologous to older cycles.

        Parameters
        ----------
        degree : {1, 2}
            1 gives the shortest loop through the birth edge, with its edges in order. 2 gives a
            closed surface of triangles.
        bar : int, default=-1
            The bar's row in ``self[degree]``; the default is the longest.

        Returns
        -------
        cycle : Chain
            Simplices as indices into the rows, and their coefficients.
        """
        source = self._source(degree, bar, lowest=1)
        return source.loop(bar) if degree == 1 else source.surface(bar)

    def cocycle(self, bar: int = -1) -> Chain:
        """Return a cocycle that detects a Rips bar of degree 1.

        It is a cocycle, and no coboundary, at every scale within the bar, once edges longer than
        that scale are dropped. Its sum along ``cycle(1, bar)`` is not zero.

        Parameters
        ----------
        bar : int, default=-1
            The bar's row in ``self[1]``; the default is the longest.

        Returns
        -------
        cocycle : Chain
            The value on each edge, from its first row to its second. Other edges have value zero.
        """
        return self._source(1, bar, lowest=1).cocycle(bar)

    def _source(self, degree: int, bar: int, lowest: int) -> Source:
        if self._pixels is not None:
            raise ValueError("Cubical diagrams hold no cycles; pixels(degree) locates their bars.")
        if self._representatives is None:
            raise ValueError(
                "These diagrams hold only births and deaths. Compute them with "
                "persistence(X, representatives=True)."
            )
        self._check_bar(degree, bar, lowest)
        return self._representatives

    def _check_bar(self, degree: int, bar: int, lowest: int) -> int:
        if check_int(degree, "degree", at_least=lowest, at_most=2) >= len(self):
            raise ValueError(f"Degree {degree} was not computed. Pass max_dim={degree}.")
        n_bars = len(self[degree])
        if n_bars == 0:
            raise ValueError(f"There is no bar of degree {degree}.")
        return check_int(bar, "bar", at_least=-n_bars, at_most=n_bars - 1)


def _describe(bars: Array) -> str:
    if len(bars) == 0:
        return "no bars"
    n_immortal = np.isinf(bars[:, 1]).sum()
    longest = bars[np.argsort(bars[:, 0] - bars[:, 1], kind="stable")[:3]]
    return (
        f"{len(bars):,} bar{'s' * (len(bars) > 1)}"
        + (f", {n_immortal:,} immortal" if n_immortal else "")
        + "; longest "
        + " ".join(f"[{birth:.4g}, {death:.4g})" for birth, death in longest)
    )


def _units(diagrams: Diagrams) -> str:
    is_extended = diagrams.kinds is not None
    return diagrams.filtration + ", superlevel" * diagrams.superlevel + ", extended" * is_extended


def check_same_units(samples: Iterable[Any], fitted: str | None = None) -> str | None:
    """Refuse to mix filtrations, among samples or with a fitted one, and return the one in use.

    Only :class:`Diagrams` know theirs.
    """
    found = {_units(item) for item in samples if isinstance(item, Diagrams)} | {fitted}
    names = sorted(filter(None, found))
    if len(names) > 1:
        raise ValueError(
            f"Diagrams of the {names[0]!r} and {names[1]!r} filtrations have different units. "
            "Compute all of them, in fit and afterwards, with the same filtration."
        )
    return names[0] if names else None


def as_degrees(diagrams: Any, n_degrees: int = 1) -> Sequence[Array]:
    """Return one sample's checked bars by degree; one bare array of bars comes in a plain list.

    It takes :class:`Diagrams`, a list of arrays, ripser's dict, gudhi's list of ``(degree, (birth,
    death))`` or its four extended lists, and giotto-tda's rows of birth, death and degree. Where
    each bar names its degree, the result has at least ``n_degrees``.
    """
    if isinstance(diagrams, Diagrams):
        for bars in diagrams if diagrams.filtration == "cubical" else ():
            check_bars(bars)  # a pixel may be -inf
        return diagrams
    if isinstance(diagrams, Mapping) and "dgms" in diagrams:
        return Diagrams(diagrams["dgms"])
    if (rows := labelled_rows(diagrams)) is not None:
        check_bars(np.sort(rows[:, :2]) if rows.shape[1] == 4 else rows[:, :2])
        degrees, kinds = sort_by_degree(rows, max(n_degrees, int(rows[:, 2].max()) + 1))
        return Diagrams(degrees)._with(kinds=kinds)
    if isinstance(diagrams, list | tuple) and diagrams and np.shape(diagrams[0]) != (2,):
        return Diagrams(diagrams)
    return [check_bars(diagrams)]


def labelled_rows(diagrams: Any) -> Array | None:
    """Return rows of birth, death, degree and perhaps kind, if each given bar names its degree."""
    if _lists_pairs(diagrams):
        return rows_of_pairs(diagrams)
    is_list = isinstance(diagrams, list | tuple) and len(diagrams) > 0
    if is_list and len(diagrams) == len(KINDS) and any(map(_lists_pairs, diagrams)):
        return rows_of_parts(diagrams)
    if is_list:
        is_triple = all(np.shape(row) == (3,) for row in diagrams)
    else:
        is_triple = getattr(diagrams, "shape", ())[1:] == (3,) and not sparse.issparse(diagrams)
    if not is_triple or (rows := np.asarray(diagrams)).dtype.kind not in "fiu" or not len(rows):
        return None
    is_bar = (rows[:, 0] <= rows[:, 1]).all() and np.isin(rows[:, 2], range(_HIGHEST_DEGREE + 1))
    return rows.astype(np.float64) if np.all(is_bar) else None


def _lists_pairs(bars: Any) -> bool:
    first: Any = bars[0] if isinstance(bars, list | tuple) and bars else None
    is_pair = isinstance(first, list | tuple) and len(first) == 2
    return is_pair and isinstance(first[0], Integral) and np.shape(first[1]) == (2,)


def rows_of_pairs(pairs: Iterable[Any]) -> Array:
    """Turn gudhi's ``(degree, (birth, death))`` into rows of birth, death and degree."""
    return np.array([(*ends, degree) for degree, ends in pairs], np.float64).reshape(-1, 3)


def rows_of_parts(parts: Iterable[Any]) -> Array:
    """Turn gudhi's four extended lists into rows of birth, death, degree and kind."""
    rows = [(*ends, degree, kind) for kind, pairs in enumerate(parts) for degree, ends in pairs]
    return np.array(rows, np.float64).reshape(-1, 4)


def sort_by_degree(rows: Array, n_degrees: int) -> tuple[list[Array], list[Array] | None]:
    """Return each degree's bars that have a length, longest last, and their kinds if known."""
    rows = rows[rows[:, 0] != rows[:, 1]]
    rows = rows[np.argsort(np.abs(rows[:, 1] - rows[:, 0]), kind="stable")]
    parts = [rows[rows[:, 2] == degree] for degree in range(n_degrees)]
    kinds = (
        [np.take(KINDS, part[:, 3].astype(int)) for part in parts] if rows.shape[1] == 4 else None
    )
    return [np.sort(part[:, :2]) for part in parts], kinds
