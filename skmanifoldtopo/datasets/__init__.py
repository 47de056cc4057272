"""Sample spaces with known shape, coordinates or posterior."""

from ._curves import make_circle, make_figure_eight, make_linked_circles, make_torus_curve
from ._known import known_betti_numbers
from ._orbits import make_orbits
from ._patches import high_contrast_patches, make_image_patches
from ._posterior import make_posterior_circle, make_posterior_roll
from ._surfaces import (
    make_annulus,
    make_flat_torus,
    make_klein_bottle,
    make_mobius_strip,
    make_projective_plane,
    make_sphere,
    make_torus,
)

__all__ = [
    "high_contrast_patches",
    "known_betti_numbers",
    "make_annulus",
    "make_circle",
    "make_figure_eight",
    "make_flat_torus",
    "make_image_patches",
    "make_klein_bottle",
    "make_linked_circles",
    "make_mobius_strip",
    "make_orbits",
    "make_posterior_circle",
    "make_posterior_roll",
    "make_projective_plane",
    "make_sphere",
    "make_torus",
    "make_torus_curve",
]
