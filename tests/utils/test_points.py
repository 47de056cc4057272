import numpy as np
import pandas as pd
import polars as pl
import pytest

from skmanifoldtopo import ManifoldThenClassify, betti_numbers


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_text_columns_are_named_with_the_remedy(frame):
    table = frame({"age": [1.0, 2.0, 3.0], "home": ["rent", "own", "rent"]})
    for call in betti_numbers, lambda X: ManifoldThenClassify().fit(X, [0, 1, 0]):
        with pytest.raises(ValueError, match=r"\['home'\] hold text.*OneHotEncoder"):
            call(table)


def test_a_stack_of_images_gets_the_remedy():
    with pytest.raises(ValueError, match=r"dim 3.*reshape"):
        ManifoldThenClassify().fit(np.zeros((4, 3, 3)), [0, 1, 0, 1])


@pytest.mark.parametrize(
    "column",
    [
        pd.date_range("2020", periods=3),
        pd.date_range("2020", periods=3, tz="UTC"),
        pd.date_range("2020", periods=3).date,
        pd.to_timedelta([1, 2, 3], "D"),
        [np.ones(2)] * 3,
    ],
)
def test_dates_and_lists_are_named_too(column):
    with pytest.raises(ValueError, match=r"\['other'\] hold text, dates or lists"):
        betti_numbers(pd.DataFrame({"age": [1.0, 2.0, 3.0], "other": column}))
