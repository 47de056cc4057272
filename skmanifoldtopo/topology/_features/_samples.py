"""Collections of samples, as users hold them and as workers take them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import Array, MatrixLike, check_distances, check_points, to_dense
from ...neighbors import EUCLIDEAN, takes_distances
from .._rips._persistence import check_distance_input


def as_items(X: MatrixLike) -> MatrixLike:
    """Unwrap a Series, or a frame's one column, whose entries may be arrays."""
    is_one_column = hasattr(X, "columns") and len(X.columns) == 1
    column = X[X.columns[0]] if is_one_column else X
    if len(getattr(column, "shape", ())) == 1 and (
        nesting(column) > 1 or isinstance(next(iter(column), None), dict)
    ):
        return column.to_list() if hasattr(column, "to_list") else list(column)
    return X


def nesting(X: Any) -> int:
    """Count the levels of sequences and arrays, going by the first few items."""
    shape = getattr(X, "shape", None)
    if shape is not None and (len(shape) != 1 or sparse.issparse(X)):
        return len(shape)
    if shape is None and (isinstance(X, str | bytes) or not isinstance(X, Sequence)):
        return 0
    return 1 + max((nesting(item) for _, item in zip(range(3), X, strict=False)), default=0)


def check_each(X: MatrixLike, check: Callable[[Any], Any], noun: str) -> list[Any]:
    """Check each sample of a collection, and name the one that is refused."""
    samples = []
    for position, sample in enumerate(X):
        try:
            samples.append(check(sample))
        except ValueError as error:
            raise ValueError(f"{noun} {position} is invalid. {error}") from error
    if not samples:
        raise ValueError(f"X holds no {noun.lower()}, but at least 1 sample is needed.")
    return samples


def _check_cloud(cloud: MatrixLike, metric: Any) -> MatrixLike:
    if not takes_distances(metric) or np.shape(cloud)[:1] == (0,):
        finite = "allow-nan" if metric == "nan_euclidean" else True
        return check_points(cloud, ensure_min_samples=0, ensure_all_finite=finite)
    if metric == "precomputed":
        return check_distance_input(cloud)
    return check_distances(check_points(cloud, metric=metric, keep_sparse=True))


def check_clouds(X: MatrixLike, metric: Any) -> Sequence[MatrixLike]:
    """Return a collection of finite float64 clouds, or of matrices of distances."""
    is_precomputed = takes_distances(metric)
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.dtype.kind in "fiu" and not is_precomputed:
        stack = np.asarray(X, dtype=np.float64)
        if stack.size and np.isfinite(stack).all():
            return list(stack)
    clouds = check_each(X, partial(_check_cloud, metric=metric), "Cloud")
    for position, cloud in enumerate(clouds):
        if not is_precomputed and cloud.shape[1] != clouds[0].shape[1]:
            raise ValueError(
                f"Cloud {position} has {cloud.shape[1]} coordinates but cloud 0 has "
                f"{clouds[0].shape[1]}. Give each cloud a row for each point, and the same columns."
            )
    return clouds


class View(NamedTuple):
    """One way to take diagrams of a sample."""

    prepare: Callable[[Any], Any] | None  # gives what the filtration takes, if the sample is not
    options: dict[str, Any]  # those that differ from the transformer's


@dataclass(frozen=True)
class Samples:
    """Checked samples that can be sliced and sent to a worker: whole, or rows of one reference."""

    items: Any
    metric: Any
    metric_params: dict[str, Any] | None = None
    reference: MatrixLike = None
    views: dict[str, View] = field(default_factory=lambda: {"points": View(None, {})})

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chunk: slice | Array) -> "Samples":
        return replace(self, items=self.items[chunk])

    def __iter__(self) -> Iterator[MatrixLike]:
        for item in self.items:
            if self.reference is None:
                # Workers may get read-only memory maps, for which kernels would compile again.
                is_ready = not isinstance(item, np.ndarray) or item.flags.carray
                yield item if is_ready else np.array(item, order="C")
            elif self.metric == "precomputed":
                yield self.reference[item[:, None], item]
            elif isinstance(self.reference, np.ndarray):
                yield self.reference.take(item, axis=0)
            else:
                rows = self.reference[item]
                # Columns that are zero throughout a neighbourhood change no Euclidean distance.
                is_trimmed = self.metric in EUCLIDEAN and rows.nnz
                yield to_dense(rows[:, np.unique(rows.indices)] if is_trimmed else rows)
