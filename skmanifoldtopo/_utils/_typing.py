"""Type aliases shared by the package."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Dense arrays, scipy sparse matrices, data frames and nested lists share no usable base type.
MatrixLike: TypeAlias = Any
