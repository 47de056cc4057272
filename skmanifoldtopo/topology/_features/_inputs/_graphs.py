"""Graphs: the extended persistence of values that their own structure puts on the vertices."""

from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from ...._utils import TIE, Array, MatrixLike, check_memory
from ..._lower_star import ValuedComplex, check_adjacency
from .._samples import Samples, View, check_each

_HEAT_TIMES = (1, 10, 100)  # heat spreads over about 1, 3 and 10 edges


class Graph:
    """The edges of one adjacency matrix, listed in either direction or both, and its diagonal."""

    def __init__(self, X: MatrixLike) -> None:
        entries = check_adjacency(X)
        self.diagonal = entries.diagonal()
        is_edge = entries.row != entries.col
        self.ends, self.weights = np.column_stack(entries.coords)[is_edge], entries.data[is_edge]
        if (self.weights < 0).any():
            raise ValueError(f"Edges need positive weights; got {self.weights.min():g}.")

    def degrees(self) -> Array:
        """Count each vertex's neighbours."""
        edges = np.unique(np.sort(self.ends), axis=0)
        return np.bincount(edges.ravel(), minlength=len(self.diagonal))

    @cached_property
    def heat(self) -> dict[int, Array]:
        """By time, the heat that stays at each vertex (Sun, Ovsjanikov and Guibas, 2009)."""
        n = len(self.diagonal)
        check_memory(40.0 * n * n, f"The heat kernel of {n:,} vertices", 'Set views="degree"')
        weights = np.zeros((n, n))
        weights[*self.ends.T] = self.weights / self.weights.max(initial=0)
        weights = np.maximum(weights, weights.T)
        roots = np.sqrt(weights.sum(axis=1))
        scales = np.divide(1, roots, out=np.zeros(n), where=roots > 0)
        rates, modes = np.linalg.eigh(
            np.diag(1.0 * (roots > 0)) - scales * weights * scales[:, None]
        )
        # Rounded, so that vertices which a symmetry swaps tie.
        return {t: TIE * np.round(modes**2 @ np.exp(-t * rates) / TIE) for t in _HEAT_TIMES}


def read_graphs(model: Any, X: MatrixLike, reset: bool) -> Samples:
    return Samples(check_each(X, Graph, "Graph"), model.metric)


def _heat(graph: Graph, time: int) -> Array:
    return graph.heat[time]


def _valued(graph: Graph, values: Any) -> ValuedComplex:
    return ValuedComplex(values(graph), [graph.ends])


def _view(values: Any) -> View:
    return View(partial(_valued, values=values), {"extended": True})


def heat_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the heat kernel's diagonal at short and long times."""
    return {str(time): _view(partial(_heat, time=time)) for time in _HEAT_TIMES}


def degree_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the number of neighbours."""
    return {"": _view(Graph.degrees)}


def diagonal_views(model: Any, samples: Samples) -> dict[str, View]:
    """Take the user's own values, from the diagonal."""
    return {"": _view(attrgetter("diagonal"))}
