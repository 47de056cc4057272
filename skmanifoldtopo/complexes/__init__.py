"""Abstract simplicial complexes and their exact homology."""

from ._complex import SimplicialComplex
from ._f_vectors import is_realizable, minimal_complex, minimal_f_vector
from ._lightest import LightestComplex, lightest_complex
from ._search import iter_complexes

__all__ = [
    "LightestComplex",
    "SimplicialComplex",
    "is_realizable",
    "iter_complexes",
    "lightest_complex",
    "minimal_complex",
    "minimal_f_vector",
]
