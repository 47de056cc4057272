import numpy as np
import pandas as pd
import polars as pl
import pytest

from skmanifoldtopo._utils import encode_classes


@pytest.mark.parametrize(
    ("y", "unlabeled", "classes"),
    [
        ([3, np.nan, 7], "auto", [3, 7]),
        ([-1, None, 1], "auto", [-1, 1]),
        (["a", np.nan, "b"], "auto", ["a", "b"]),
        ([False, None, True], "auto", [False, True]),
        (pd.Series(["a", None, "b"]), "auto", ["a", "b"]),
        (pd.Series(["a", None, "b"], dtype="string"), "auto", ["a", "b"]),
        (pd.Series(["a", None, "b"], dtype="category"), "auto", ["a", "b"]),
        (pd.Series([3, None, 7], dtype="Int64"), "auto", [3, 7]),
        (pl.Series(["a", None, "b"]), "auto", ["a", "b"]),
        (pl.Series([3, None, 7]), "auto", [3, 7]),
        ([0, -1, 1], -1, [0, 1]),
        (["a", -1, "b"], -1, ["a", "b"]),
        (np.array(["a", -1, "b"]), -1, ["a", "b"]),
        (["a", "?", "b"], "?", ["a", "b"]),
        (np.array([0, 255, 1], dtype=np.uint8), 255, [0, 1]),
    ],
)
def test_the_middle_row_is_unlabelled(y, unlabeled, classes):
    labeled, found, codes = encode_classes(y, unlabeled)
    assert (labeled.tolist(), found.tolist(), codes.tolist()) == (
        [True, False, True],
        classes,
        [0, 1],
    )


@pytest.mark.parametrize(
    ("y", "unlabeled", "message"),
    [
        ([0, -1, 1], "auto", "unlabeled=-1"),
        (["a", "-1", "b"], "auto", "unlabeled=-1"),
        (np.array([0, 255], dtype=np.uint8), -1, "cannot hold"),
        ([0, 1], "?", "cannot hold"),
        ([0, np.nan], None, "unlabeled=None"),
        ([-1, -1], -1, "no labelled row"),
        (["a", 2], "auto", "mixes text"),
        ([0.5, 1.5], "auto", "continuous"),
    ],
)
def test_ambiguous_labels_are_refused(y, unlabeled, message):
    with pytest.raises(ValueError, match=message):
        encode_classes(y, unlabeled)


def test_minus_one_can_be_a_class():
    assert encode_classes([0, -1, 1], None)[1].tolist() == [-1, 0, 1]
