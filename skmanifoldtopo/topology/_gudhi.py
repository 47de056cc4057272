"""The one adapter to gudhi. Callers validate first: bad values can kill the process."""

import numpy as np
from scipy import sparse

from .._utils import Array, import_gudhi, power_of_two_scale
from ._diagrams._result import rows_of_pairs, rows_of_parts


def gudhi_rips_bars(
    rows: Array, columns: Array, lengths: Array, n_vertices: int, *, max_dim: int, field: int
) -> list[Array]:
    """Return the Rips bars in degrees 0 to ``max_dim`` of a graph that lists each edge once."""
    rips = import_gudhi("Rips persistence above degree 2", "sklearn.rips_persistence")
    graph = sparse.coo_matrix((lengths, (rows, columns)), shape=(n_vertices, n_vertices))
    engine = rips.RipsPersistence(
        range(max_dim + 1), input_type="distance coo_matrix", homology_coeff_field=field
    )
    # Pinned, because gudhi's transformers obey scikit-learn's global transform_output.
    (diagrams,) = engine.set_output(transform="default").fit_transform([graph])
    return [_proper_bars(bars) for bars in diagrams]


def gudhi_lower_star(values: Array, simplices: list[Array], field: int, extended: bool) -> Array:
    """Return the birth, death, degree and, if extended, kind of each bar; values start at 0."""
    tree = import_gudhi("Persistence of values on vertices").SimplexTree()
    for rows in (np.arange(len(values))[:, None], *simplices):
        tree.insert_batch(rows.T.astype(np.int32), np.zeros(len(rows)))
    for vertex, value in enumerate(values.tolist()):
        tree.assign_filtration([vertex], value)
    tree.make_filtration_non_decreasing()
    if not extended:
        return rows_of_pairs(tree.persistence(field, persistence_dim_max=True))
    tree.extend_filtration()
    return rows_of_parts(tree.extended_persistence(field, min_persistence=0))


def hera_bottleneck(first: Array, second: Array) -> float:
    """Return the exact bottleneck distance between two arrays of finite bars."""
    hera = import_gudhi("The bottleneck distance among so many long bars", "hera")
    # Both diagrams move along the diagonal, and are scaled into the unit square.
    sides = _proper_bars(first), _proper_bars(second)
    both = np.concatenate(sides)
    origin = both.min() if len(both) else 0.0
    unit = power_of_two_scale(both - origin)
    return unit * hera.bottleneck_distance(*((bars - origin) / unit for bars in sides), delta=0.0)


def _proper_bars(bars: Array) -> Array:
    bars = np.asarray(bars, dtype=np.float64).reshape(-1, 2)
    return bars[bars[:, 1] > bars[:, 0]]
