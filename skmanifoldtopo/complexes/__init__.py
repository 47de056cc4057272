"""Abstract simplicial complexes and their exact homology."""

from ._complex import SimplicialComplex

__all__ = ["SimplicialComplex"]
