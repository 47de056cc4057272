"""The Betti numbers of the spaces that the generators sample."""

from .._utils import check_field, check_option

# Over Z/2. The spaces in _WITH_TORSION lose a loop and their void over every other prime.
_BETTI_NUMBERS = {
    "annulus": (1, 1, 0),
    "circle": (1, 1, 0),
    "figure_eight": (1, 2, 0),
    "flat_torus": (1, 2, 1),
    "klein_bottle": (1, 2, 1),
    "linked_circles": (2, 2, 0),
    "mobius_strip": (1, 1, 0),
    "projective_plane": (1, 1, 1),
    "sphere": (1, 0, 1),
    "torus": (1, 2, 1),
    "torus_curve": (1, 1, 0),
}
_WITH_TORSION = {"klein_bottle", "projective_plane"}


def known_betti_numbers(space: str, *, field: int = 2) -> tuple[int, int, int]:
    """Return the Betti numbers of the space that ``make_<space>`` samples by default.

    Parameters
    ----------
    space : str
        The name of a generator without ``make_``, such as ``"torus"``.
    field : int, default=2
        The prime order of the coefficient field.

    Returns
    -------
    betti : tuple of int
        The numbers of components, loops and voids.

    Examples
    --------
    >>> from skmanifoldtopo.datasets import known_betti_numbers
    >>> known_betti_numbers("klein_bottle"), known_betti_numbers("klein_bottle", field=3)
    ((1, 2, 1), (1, 1, 0))
    """
    check_option(space, "space", _BETTI_NUMBERS)
    components, loops, voids = _BETTI_NUMBERS[space]
    torsion = int(check_field(field) != 2 and space in _WITH_TORSION)
    return components, loops - torsion, voids - torsion
