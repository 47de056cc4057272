import _thread
import itertools
import signal
import threading

import pytest

from skmanifoldtopo._utils import get_memory_limit, in_background, memory_limit, steps


def test_results_errors_and_settings_cross_the_thread():
    with memory_limit(0.5):
        assert in_background(get_memory_limit) == 0.5
    with pytest.raises(ZeroDivisionError):
        in_background(lambda: 1 / 0)


def test_ctrl_c_ends_the_wait_and_then_the_loop():
    released, ended = threading.Event(), threading.Event()

    def stuck():
        _thread.interrupt_main()
        released.wait(60)
        try:
            sum(steps(itertools.count()))
        finally:
            ended.set()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with pytest.raises(KeyboardInterrupt):
            in_background(stuck)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not ended.is_set()
    released.set()
    assert ended.wait(60)
