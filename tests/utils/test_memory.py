import numpy as np
import pytest
from sklearn import config_context

from skmanifoldtopo import GeodesicMetric, get_memory_limit, memory_limit, set_memory_limit
from skmanifoldtopo._utils import row_blocks


def test_the_limit_holds_inside_its_block_only(rng):
    X, before = rng.random((400, 2)), get_memory_limit()
    with memory_limit(0.001), pytest.raises(ValueError, match=r"0\.00119 GiB.*set_memory_limit"):
        GeodesicMetric().fit_transform(X)
    assert get_memory_limit() == before
    assert GeodesicMetric().fit_transform(X).shape == (400, 400)


@pytest.mark.parametrize("gib", [0, np.nan, "8"])
def test_bad_limits(gib):
    with pytest.raises(ValueError, match="above 0"):
        set_memory_limit(gib)


def test_blocks_follow_working_memory():
    with config_context(working_memory=1):
        assert row_blocks(5, 2**19) == [slice(0, 2), slice(2, 4), slice(4, 5)]
