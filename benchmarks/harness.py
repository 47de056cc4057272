"""Timing, peak memory and tables, shared by the benchmarks."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

_SPINNING_SECONDS = 0.15


def best_time(call: Callable[[], Any], *, budget: float = 1.0) -> tuple[float, Any]:
    """Return the least wall time of 7 calls, and the result.

    Calls stop once ``budget`` seconds are spent, so warm up compiled code on a small input first.
    Short calls are repeated until they outlast the threads that earlier calls left spinning.
    """
    times: list[float] = []
    spent = 0.0
    while spent < budget and (len(times) < 7 or spent < _SPINNING_SECONDS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times), result


def peak_gigabytes() -> float:
    """Return the most memory that this process has held so far, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def _measure(function: Callable[..., Any], *args: Any) -> tuple[float, float, Any]:
    start = time.perf_counter()
    result = function(*args)
    seconds = time.perf_counter() - start
    return seconds, peak_gigabytes(), result


def in_fresh_process(function: Callable[..., Any], *args: Any) -> tuple[float, float, Any]:
    """Return the seconds, the peak resident GB (on Linux) and the result of one call."""
    # A child of the fork server starts small; any other child inherits this process's peak.
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measure, function, *args).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(_format_cell, row)) + " |", flush=True)


def _format_cell(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
