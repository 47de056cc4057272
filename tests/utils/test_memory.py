import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import config_context, get_config
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_score

from skmanifoldtopo import GeodesicMetric, get_memory_limit, memory_limit, set_memory_limit
from skmanifoldtopo._utils import joblib_map, row_blocks, thread_map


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


def test_blocks_that_overlap_in_threads_keep_their_own_limits():
    before, both_inside = get_memory_limit(), threading.Barrier(2)

    def inside(gib):
        with memory_limit(gib):
            both_inside.wait()
            seen = get_memory_limit()
            both_inside.wait()
        return seen, get_memory_limit()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(inside, [1, 2])) == [(1, before), (2, before)]
    assert get_memory_limit() == before


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_limits_reach_workers_that_already_run(backend):
    def seen_by_workers():
        X = np.zeros((4, 1))
        with parallel_config(backend, n_jobs=2):
            scores = cross_val_score(
                DummyRegressor(), X, X, cv=2, scoring=lambda *_: get_memory_limit()
            )
            ours = [
                apply(lambda _: get_memory_limit(), [0, 1]) for apply in (joblib_map, thread_map)
            ]
        return {*scores, *ours[0], *ours[1]}

    before = get_memory_limit()
    assert seen_by_workers() == {before}
    with memory_limit(3):
        assert seen_by_workers() == {3}
    assert seen_by_workers() == {before}
    try:
        set_memory_limit(5)
        assert seen_by_workers() == {5}
    finally:
        set_memory_limit(before)


def test_the_limit_and_working_memory_are_independent():
    before = get_config()
    with memory_limit(3):
        assert get_config() == before
        with config_context(working_memory=1):
            assert thread_map(lambda _: get_memory_limit(), [0, 1], n_jobs=2) == [3, 3]
    assert get_config() == before
