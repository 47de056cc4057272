"""Sparse Cholesky factors, multigrid, eigensolvers and principal axes."""

from ._blocks import csr_parts
from ._eigen import largest_eigenpairs, orient, smallest_eigenpairs
from ._hops import count_hops
from ._laplacian_solver import LaplacianSolver
from ._principal_axes import PrincipalAxes, principal_axes

__all__ = [
    "LaplacianSolver",
    "PrincipalAxes",
    "count_hops",
    "csr_parts",
    "largest_eigenpairs",
    "orient",
    "principal_axes",
    "smallest_eigenpairs",
]
