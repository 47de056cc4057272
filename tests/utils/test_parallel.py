from itertools import count
from threading import Event

import pytest

from skmanifoldtopo._utils import progress_bars, steps, thread_map


def test_an_interrupt_cancels_pending_tasks_and_ends_running_loops():
    started, is_looping = [], Event()

    def work(task):
        started.append(task)
        if task == 0:
            is_looping.wait()
            raise KeyboardInterrupt
        for _ in steps(count()):
            is_looping.set()

    with pytest.raises(KeyboardInterrupt):
        thread_map(work, range(100), n_jobs=2)
    assert len(started) <= 4


@pytest.mark.parametrize("verbose", [0, 1])
def test_bars_show_only_inside_a_verbose_block(verbose, capsys):
    with progress_bars(verbose):
        assert list(steps(range(3), "Inside")) == [0, 1, 2]
    thread_map(abs, range(3), description="Outside")
    shown = capsys.readouterr().err
    assert ("Inside" in shown) == verbose and "Outside" not in shown
