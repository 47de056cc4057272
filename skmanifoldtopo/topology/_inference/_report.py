"""The result of inferring topology."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._utils import Array, StoredResult, pickled_from

RELIABLE = 0.5  # the confidence below which the sample does not support an answer
_NAMES = ("component", "loop", "void")
_MOST_LINES = 20


class UnreliableTopologyWarning(UserWarning):
    """The sample is too small, too sparse or too ambiguous to support its Betti numbers."""


@pickled_from("skmanifoldtopo")
class Bar(NamedTuple):
    """A candidate component, loop or void in a :class:`TopologyReport`.

    Both measures are relative to their thresholds, and are followed up to 1.25 only.
    """

    degree: int
    """0 for a component, 1 for a loop, 2 for a void."""
    support: float
    """How firmly the sample closes the hole, or how many points the component has."""
    width: float
    """How wide the hole is, or the gap round the component, beside what sampling leaves."""
    points: Array
    """Rows of the input: the component, the loop in order, or the wall of the void. Empty above
    degree 2."""

    @property
    def evidence(self) -> float:
        """The lesser of ``support`` and ``width``."""
        return min(self.support, self.width)

    @property
    def counted(self) -> bool:
        """Whether the evidence exceeds 1, so that the bar is in the Betti numbers."""
        return self.evidence > 1

    @property
    def kind(self) -> str:
        """The name of the degree, such as "loop"."""
        return _NAMES[self.degree] if self.degree < len(_NAMES) else f"{self.degree}-hole"


@pickled_from("skmanifoldtopo")
@dataclass(frozen=True, repr=False, eq=False)
class TopologyReport(StoredResult):
    """What :func:`infer_topology` found, and how far to trust it.

    Print it, or draw it with :func:`~skmanifoldtopo.plotting.plot_topology`.

    Attributes
    ----------
    betti : tuple of int
        The numbers of components, loops, voids and so on, up to ``max_dim``.
    confidence : float
        About how often answers with such evidence are right. It is no p-value, and cannot know of
        features that are finer than ``resolution``.
    doubt : str
        What lowers the confidence most; empty if the confidence is at least 0.9.
    scale : float
        The typical ball radius, in the units of the data, below which holes are put down to
        sampling. The radius really used follows the local density.
    bars : tuple of Bar
        What was counted, and the nearest misses, by degree and then by evidence.
    sample : ndarray of int
        The rows that were examined: all of them, unless there are more than ``max_samples``.
    outliers : ndarray of int
        Those of them that were set aside, as they belong to no component.
    field : int
        The order of the coefficient field.
    resolution : float
        The radius, in the units of the data, below which sampling or noise could hide a hole.
    n_clusters : int
        If the shape is made of separate clusters, such as the months in a ring of seasons, how
        many; otherwise 0. ``betti`` then describes the shape, and not the clusters.
    """

    betti: tuple[int, ...]
    confidence: float
    doubt: str
    scale: float
    bars: tuple[Bar, ...]
    sample: Array
    outliers: Array
    field: int
    resolution: float
    n_clusters: int

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"resolution": state["scale"], "n_clusters": 0, **state})

    @property
    def euler_characteristic(self) -> int:
        """The alternating sum of ``betti``; the shape's own if it has no higher holes."""
        return sum(self.betti[::2]) - sum(self.betti[1::2])

    @property
    def is_reliable(self) -> bool:
        """Whether the sample supports the answer, which takes a confidence of 0.5."""
        return self.confidence >= RELIABLE

    def __repr__(self) -> str:
        verdict = "" if self.is_reliable else ", too low to support an answer"
        lines = [
            f"Betti numbers {self.betti} over Z/{self.field}, "
            f"Euler characteristic {self.euler_characteristic}",
            f"Confidence {self.confidence:.2f}{verdict}{': ' if self.doubt else ''}{self.doubt}",
            f"Scale {self.scale:.3g}; "
            f"{len(self.outliers):,} of {len(self.sample):,} points set aside",
            f"Holes of radius under {self.resolution:.2g} could have been missed",
            *[f"The shape is made of {self.n_clusters:,} separate clusters"]
            * (self.n_clusters > 0),
            f"{'bar':<10} {'support':>7} {'width':>6} {'points':>7}  verdict",
        ]
        lines += [
            f"{bar.kind:<10} {bar.support:7.2f} {bar.width:6.2f} {len(bar.points):7,}  "
            + ("counted" if bar.counted else "left out")
            for bar in self.bars[:_MOST_LINES]
        ]
        if len(self.bars) > _MOST_LINES:
            lines.append(f"and {len(self.bars) - _MOST_LINES} more in .bars")
        return "\n".join(lines)
