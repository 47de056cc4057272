"""Input checks, labels, compilation, threads and the memory limit."""

from ._compiled._jit import inline_kernel, inner_kernel, kernel, kernel_array, plain_kernel
from ._compiled._lanes import fill_lanes, lane_bits, lane_squares, load_lanes, store_lanes
from ._compiled._simd import aligned_zeros, trailing_zeros
from ._exp import decay, to_gaussians
from ._fields import modular_inverse
from ._labels import encode_classes, split_labels
from ._lapack import call_lapack
from ._memory import (
    MemoryLimitError,
    check_memory,
    get_memory_limit,
    memory_limit,
    set_memory_limit,
)
from ._parallel import joblib_map, row_blocks, thread_map
from ._parameters import check_field, check_int, check_option, check_real, is_auto, is_ours
from ._points import (
    check_distances,
    check_fitted,
    check_points,
    check_zero_diagonal,
    densify_if_cheap,
    power_of_two_scale,
    to_dense,
    validate_points,
)
from ._ridge_path import ridge_path
from ._tolerances import NEGLIGIBLE, SINGLE_ROUNDING, TIE
from ._typing import Array, MatrixLike
from ._union_find import find_root

__all__ = [
    "NEGLIGIBLE",
    "SINGLE_ROUNDING",
    "TIE",
    "Array",
    "MatrixLike",
    "MemoryLimitError",
    "aligned_zeros",
    "call_lapack",
    "check_distances",
    "check_field",
    "check_fitted",
    "check_int",
    "check_memory",
    "check_option",
    "check_points",
    "check_real",
    "check_zero_diagonal",
    "decay",
    "densify_if_cheap",
    "encode_classes",
    "fill_lanes",
    "find_root",
    "get_memory_limit",
    "inline_kernel",
    "inner_kernel",
    "is_auto",
    "is_ours",
    "joblib_map",
    "kernel",
    "kernel_array",
    "lane_bits",
    "lane_squares",
    "load_lanes",
    "memory_limit",
    "modular_inverse",
    "plain_kernel",
    "power_of_two_scale",
    "ridge_path",
    "row_blocks",
    "set_memory_limit",
    "split_labels",
    "store_lanes",
    "thread_map",
    "to_dense",
    "to_gaussians",
    "trailing_zeros",
    "validate_points",
]
