"""Input checks, labels, compilation, threads and the memory limit."""

# ruff: noqa: F401 (every import is for the other subpackages)
from ._compiled._bits import exchange, select_words, trailing_zeros
from ._compiled._first_call import always_compiling
from ._compiled._interpreted import WORDS
from ._compiled._jit import inline_kernel, inner_kernel, kernel, kernel_array, plain_kernel
from ._compiled._lanes import (
    add_squared_gaps,
    aligned_zeros,
    fill_lanes,
    fold_lanes,
    lane_bits,
    lane_squares,
    load_lanes,
    load_line,
    prefetch,
    shift_lanes,
    store_lanes,
    zero_line,
)
from ._fields import modular_inverse
from ._labels import encode_classes, split_labels
from ._memory import (
    MemoryLimitError,
    check_memory,
    get_memory_limit,
    memory_limit,
    set_memory_limit,
)
from ._optional import import_gudhi
from ._parallel import in_background, joblib_map, progress_bars, row_blocks, steps, thread_map
from ._parameters import check_field, check_int, check_option, check_real, is_auto, is_ours
from ._points import (
    check_distances,
    check_points,
    check_zero_diagonal,
    dense_blocks,
    densify_if_cheap,
    fill_missing,
    power_of_two_scale,
    raw_metric,
    refuse_zeros_for_no_edge,
    to_dense,
    validate_points,
)
from ._robust import all_but_strays, length_weights, robust_weights, some_rows, typical_distance
from ._stored import Estimator, StoredResult, pickled_from
from ._suspects import SuspectDataWarning, warn_of
from ._tolerances import COINCIDENT, NEGLIGIBLE, SINGLE_ROUNDING, TIE, first_largest
from ._typing import Array, MatrixLike
from ._union_find import find_root
from ._version import __version__, source_digest
