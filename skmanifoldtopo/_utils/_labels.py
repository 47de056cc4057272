"""Which rows have a label."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._parameters import is_auto
from ._suspects import screen_classes, warn_of
from ._typing import Array, MatrixLike

_BLANK = {"", "nan", "<na>"}
_PLACEHOLDERS = {"?", "N/A", "NA", "NULL", "None", "n/a", "null", "unlabeled", "unlabelled"}


def split_labels(y: MatrixLike, unlabeled: Any = "auto") -> tuple[Array, Array]:
    """Return the mask of labelled rows, and the labels of those rows alone.

    NaN, None, NA and masked entries never name a class, so they mark unlabelled rows under "auto"
    and beside any marker, as do blank text and "nan". With ``unlabeled=None`` the text is a class
    and the others are refused.
    """
    values = _as_vector(y)
    labeled = ~_is_missing(values)
    if unlabeled is None and not labeled.all():
        raise ValueError(
            "Input y contains NaN or None, but unlabeled=None makes every value a class. "
            'Pass unlabeled="auto" to treat those rows as unlabelled.'
        )
    if unlabeled is not None and values.dtype.kind in "OSTU":
        labeled[labeled] = ~_is_blank(values[labeled], is_auto(unlabeled))
    if is_auto(unlabeled):
        _refuse_ambiguous_minus_one(values[labeled])
    elif unlabeled is not None and not _is_missing(np.array([unlabeled], dtype=object))[0]:
        labeled[labeled] = ~_is_marker(values[labeled], unlabeled)
    return labeled, _with_natural_dtype(values[labeled])


def encode_classes(
    y: MatrixLike, unlabeled: Any = "auto", X: MatrixLike = None
) -> tuple[Array, Array, Array]:
    """Return the mask of labelled rows, the sorted classes, and each labelled row's class index.

    Given the user's ``X``, this warns of a marker that is read as a class.
    """
    labeled, labels = split_labels(y, unlabeled)
    if not labeled.any():
        raise ValueError(
            f"y has no labelled row: every value is missing, blank or the marker (unlabeled="
            f"{unlabeled!r}). Label at least one row of each class."
        )
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("Input y contains infinity. Mark unlabelled rows with NaN instead.")
    classes, codes = np.unique(labels, return_inverse=True)
    kind = classes.dtype.kind
    if kind not in "iubU" and (kind != "f" or (classes % 1).any()):
        # Repeated, or scikit-learn warns that one label a class looks like a regression target.
        check_classification_targets(np.repeat(classes, 3))
    if X is not None and unlabeled is not None and labeled.all():
        expects_marker = not is_auto(unlabeled) and unlabeled == unlabeled  # NaN names none
        screen_classes(X, classes, codes, expects_marker=expects_marker)
    return labeled, classes, codes


def _as_vector(y: MatrixLike) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if np.ma.is_masked(y):
        values = np.array(y.tolist(), dtype=object)  # None where masked
    elif values.dtype.kind == "U" and isinstance(y, list | tuple):
        values = np.asarray(y, dtype=object)  # or NaN and -1 would turn into text
    elif values.dtype.kind == "f" and "float" not in str(getattr(y, "dtype", "float")).lower():
        values = np.array(list(y), dtype=object)  # nullable integers, which numpy made floats
    is_vector = values.ndim == 1 and values.dtype.kind != "c"
    return values if is_vector else column_or_1d(values, warn=True)


def _is_missing(values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.isnan(values)
    if values.dtype.kind != "O":
        return np.zeros(len(values), dtype=bool)
    # NaN differs from itself, and comparing pandas' NA gives NA, which is no boolean.
    same = (value is not None and value == value for value in values)
    return np.array([answer is not True and answer is not np.True_ for answer in same], dtype=bool)


def _is_blank(values: Array, warn: bool) -> Array:
    """Tell which labels are text that a spreadsheet or ``astype(str)`` left for a missing one."""
    listed = values.tolist()
    texts = {label for label in set(listed) if isinstance(label, str | bytes)}
    words = {text: (text.decode("latin-1") if isinstance(text, bytes) else text) for text in texts}
    blank = {text for text, word in words.items() if word.strip().lower() in _BLANK}
    if warn and (doubtful := _PLACEHOLDERS & set(words.values())):
        warn_of(
            f"y holds {min(doubtful)!r}, which is read as a class. Pass unlabeled="
            f"{min(doubtful)!r} if it marks unlabelled rows, or unlabeled=None if it is a class."
        )
    return np.array([label in blank for label in listed], dtype=bool)


def _is_marker(values: Array, marker: Any) -> Array:
    if values.dtype.kind in "OUT":
        # Beside text, numpy and CSV readers turn the marker -1 into "-1".
        spellings = [str(marker), f"{marker}.0"] if isinstance(marker, Integral) else [str(marker)]
        return (values.astype(object) == marker) | np.isin(values.astype(str), spellings)
    if not isinstance(marker, Real) or np.array(marker).astype(values.dtype).item() != marker:
        raise ValueError(
            f"y has dtype {values.dtype}, which cannot hold the marker unlabeled={marker!r}. "
            "Convert y to a dtype that can before marking rows, or pass unlabeled=None."
        )
    return values == marker


def _refuse_ambiguous_minus_one(values: Array) -> None:
    if values.dtype.kind in "ubS":
        return
    minus_one = _is_marker(values, -1)
    others = values[~minus_one]
    if minus_one.any() and not (len(others) and _is_marker(others, 1).all()):
        raise ValueError(
            "y holds -1, which may be a class or may mark unlabelled rows. Pass unlabeled=-1 if it "
            "marks unlabelled rows, or unlabeled=None if it is a class."
        )


def _with_natural_dtype(labels: Array) -> Array:
    if labels.dtype.kind != "O":
        return labels
    is_text = [isinstance(label, str) for label in labels]
    if not any(is_text):
        return np.array(labels.tolist())
    if not all(is_text):
        raise ValueError(
            f"y mixes text such as {labels[is_text.index(True)]!r} with values such as "
            f"{labels[is_text.index(False)]!r}. Use one type, or name the marker with unlabeled=."
        )
    return labels
