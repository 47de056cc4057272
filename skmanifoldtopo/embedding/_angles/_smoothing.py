"""From loops to smooth angles on landmarks, and from those to other rows."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._utils import NEGLIGIBLE, TIE, Array
from ...neighbors import csr_from_neighbors
from ...topology import Loop
from ._cocycles import harmonic_potentials, lift_cocycle, primitive_cocycle, reduce_lattice
from ._flat_torus import TURN, from_cos_sin, to_cos_sin

_N_REWEIGHTINGS = 2
_COINCIDENT = 1e-5  # share of the next distance by which float32 may move a fitted row


def rough_turns(loop: Loop, field: int) -> tuple[Array, Array]:
    """Return each point's angle in turns, and the part of the loop's graph that it lies in.

    The part is -1 for a point that is off the graph.
    """
    edges, size = loop.edges, loop.n_landmarks
    lifted = lift_cocycle(edges, loop.residues, size, field)
    if lifted is None:
        raise ValueError(
            f"A loop found modulo field={field} is no loop over the integers, so it has no "
            "angle. Choose another, larger prime for field."
        )
    cocycle, ones = primitive_cocycle(edges, lifted, size), np.ones(len(edges))
    turns = _steady_turns(edges, cocycle, ones, ones, size)
    parts = connected_components(sparse.coo_array((ones, edges.T), (size, size)))[1]
    parts[np.bincount(parts)[parts] == 1] = -1
    return turns[loop.cell], np.append(parts, -1)[loop.cell]


def even_angles(turns: Array, parts: Array, distances: Array) -> Array:
    """Smooth rough angles until they follow length, and unmix them; the longest loop comes first.

    The arrays have a row for each landmark, and ``turns`` a column for each loop.
    """
    edges = np.argwhere(np.triu(parts[:, None] == parts, 1))
    steps = turns[edges[:, 1]] - turns[edges[:, 0]]
    widest = np.abs(steps - np.rint(steps)).max(axis=1)
    # Points that lie close but far apart in angle are on different folds.
    edges, steps, widest = (each[widest < 0.29] for each in (edges, steps, widest))
    lengths = distances[*edges.T]
    reach = 1.5 * np.sqrt(np.mean(lengths[widest <= max(0.11, widest.min())] ** 2))
    near = np.maximum(1 - lengths / reach, 1e-4)  # never 0, which could cut a loop at a gap
    # Dividing by the density makes the angle follow length, not the count of rows.
    density = 1 + np.bincount(edges.ravel(), np.repeat(near, 2))
    # Short edges weigh most, which keeps neighbours in order.
    weights = near / (1.05 - near) / density[edges].prod(axis=1)
    cocycles = -np.rint(steps).T
    gram = harmonic_potentials(edges, cocycles, weights, len(turns))[1]
    unmixed = reduce_lattice(gram) @ cocycles
    angles = TURN * np.column_stack(
        [_steady_turns(edges, each, weights, lengths / reach, len(turns)) for each in unmixed]
    )
    angles -= angles[0]
    # The first landmark is at 0, and the first one well off that axis sets the direction.
    sines = np.sin(angles)
    off_axis = np.argmax(np.abs(sines) > 0.37 * np.abs(sines).max(axis=0), axis=0)
    return angles * np.where(sines[off_axis, np.arange(len(gram))] < 0, -1, 1)


def _steady_turns(edges: Array, cocycle: Array, weights: Array, lengths: Array, size: int) -> Array:
    """Return an angle in turns that keeps a steady pace.

    A harmonic one spends most of its turn where the loop is thin, so edges there gain weight.
    """

    def at_vertices(values: Array) -> Array:
        return np.bincount(edges.ravel(), np.repeat(weights * values, 2), size)

    for _ in range(_N_REWEIGHTINGS + 1):
        turns = harmonic_potentials(edges, cocycle[None], weights, size)[0][:, 0]
        steps = cocycle + turns[edges[:, 1]] - turns[edges[:, 0]]
        paces = np.sqrt(
            at_vertices(steps**2)[edges].sum(axis=1) / at_vertices(lengths**2)[edges].sum(axis=1)
        )
        weights = weights * (paces / paces.mean() + 0.1)
    return turns


def average_angles(angles: Array, distances: Array, indices: Array, width: float) -> Array:
    """Average the angles of each row's neighbours, with weights that vanish at the last one.

    A Gaussian of some ``width`` keeps the rows between landmarks in order. With width 0 weights go
    by inverse distance, so a row that coincides with a neighbour gets exactly its angles.
    """
    nearest = distances[:, :1]
    if width:
        weights = np.exp(-((distances - nearest) / width) * ((distances + nearest) / width))
    else:
        weights = distances[:, -1:] / np.maximum(distances, NEGLIGIBLE * distances[:, -1:])
    weights = weights - (1 - TIE) * weights[:, -1:]
    if not width:
        weights[nearest[:, 0] <= _COINCIDENT * distances[:, 1], 1:] = 0
    return from_cos_sin(csr_from_neighbors(weights, indices, len(angles)) @ to_cos_sin(angles))
