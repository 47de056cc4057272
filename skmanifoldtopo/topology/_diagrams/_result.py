"""The result of persistent homology."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from ..._utils import Array, MatrixLike, StoredResult, check_int, check_real, pickled_from
from .._rips._representatives import Chain, Representatives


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
        "rips" if the values are edge lengths, "cech" if they are radii.
    field : int, default=2
        The order of the field of coefficients.
    max_scale : float, default=inf
        Where the filtration was cut off; a bar alive there ends at ``inf``.
    landmarks : ndarray of shape (n_landmarks,), default=None
        The rows that stood in for all, if any.
    error_bound : float, default=0.0
        A bound on the bottleneck distance, in every degree, to the diagrams of all the rows. Below
        ``max_scale``, a bar longer than twice this is a bar of all the rows too.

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

    _representatives: Representatives | None = None

    def __init__(
        self,
        bars: Iterable[MatrixLike],
        *,
        filtration: str = "rips",
        field: int = 2,
        max_scale: float = np.inf,
        landmarks: Array | None = None,
        error_bound: float = 0.0,
    ) -> None:
        self._bars = [check_bars(item, f"The diagram of degree {k}") for k, item in enumerate(bars)]
        self.filtration = filtration
        self.field = field
        self.max_scale = max_scale
        self.landmarks = landmarks
        self.error_bound = error_bound

    def _adopt(self, bars: list[Array], representatives: Representatives | None) -> Self:
        """Take bars that need no check, which would outlast the sweep of a small cloud."""
        self._bars, self._representatives = bars, representatives
        return self

    def __getstate__(self) -> dict[str, Any]:
        source = self._representatives
        return {**super().__getstate__(), "_representatives": source and source.to_arrays()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(arrays := state.get("_representatives"), dict):  # format 1 holds the object
            self._representatives = Representatives.from_arrays(arrays)

    def __getitem__(self, degree: Any) -> Any:
        return self._bars[degree]

    def __len__(self) -> int:
        return len(self._bars)

    def __repr__(self) -> str:
        settings = [self.filtration, f"Z/{self.field}"]
        if self.max_scale < np.inf:
            settings.append(f"max_scale={self.max_scale:.4g}")
        if self.landmarks is not None:
            settings.append(f"{len(self.landmarks)} landmarks, error_bound={self.error_bound:.4g}")
        lines = [f"  H{degree}: {_describe(bars)}" for degree, bars in enumerate(self._bars)]
        return "\n".join([f"Diagrams({', '.join(settings)})", *lines])

    def betti_numbers(self, scale: float) -> tuple[int, ...]:
        """Count the bars that are alive at one scale.

        Parameters
        ----------
        scale : float
            An edge length under "rips" and a radius under "cech", at most ``max_scale``.

        Returns
        -------
        betti : tuple of int
            The number of bars with ``birth <= scale < death`` in each degree.
        """
        check_real(scale, "scale", at_most=self.max_scale)
        return tuple(int(((bars[:, 0] <= scale) & (scale < bars[:, 1])).sum()) for bars in self)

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
            ``degree + 1`` indices into the rows given to :func:`persistence`.
        """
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
            ``degree + 2`` indices into the rows, or None if the bar is immortal.
        """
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
        """Return a cocycle that detects a bar of degree 1.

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

    def _source(self, degree: int, bar: int, lowest: int) -> Representatives:
        if self._representatives is None:
            raise ValueError(
                "These diagrams hold only births and deaths. Compute them with "
                "persistence(X, representatives=True)."
            )
        if check_int(degree, "degree", at_least=lowest, at_most=2) >= len(self):
            raise ValueError(f"Degree {degree} was not computed. Pass max_dim={degree}.")
        n_bars = len(self[degree])
        if n_bars == 0:
            raise ValueError(f"There is no bar of degree {degree}.")
        check_int(bar, "bar", at_least=-n_bars, at_most=n_bars - 1)
        return self._representatives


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


def as_degrees(diagrams: Any) -> Sequence[Array]:
    """Return checked bars by degree, from :class:`Diagrams`, a list of arrays or one array."""
    if isinstance(diagrams, Diagrams):
        return diagrams
    if isinstance(diagrams, list | tuple) and diagrams and np.shape(diagrams[0]) != (2,):
        return Diagrams(diagrams)
    return [check_bars(diagrams)]
