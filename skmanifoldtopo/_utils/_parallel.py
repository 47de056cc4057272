"""Work in blocks, on threads or on joblib's backend, with a progress bar."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from joblib import effective_n_jobs
from sklearn import get_config, set_config
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from ._memory import get_memory_limit, memory_limit

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_map(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    n_jobs: int | None = None,
    verbose: int = 0,
    description: str | None = None,
) -> list[Result]:
    """Apply ``function`` to each task on threads of this process, so it may write shared arrays.

    joblib only supplies the number of threads: its own pool polls every 10 ms, which is longer
    than many of our kernels run.
    """
    n_threads = min(effective_n_jobs(n_jobs), len(tasks)) if len(tasks) > 1 else 1
    if n_threads == 1:
        return _collect(map(function, tasks), len(tasks), verbose, description)
    with memory_limit(get_memory_limit()):
        take_settings = partial(set_config, **get_config())
    with ThreadPoolExecutor(n_threads, initializer=take_settings) as pool:
        return _collect(pool.map(function, tasks), len(tasks), verbose, description)


def joblib_map(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    n_jobs: int | None = None,
    verbose: int = 0,
    description: str | None = None,
) -> list[Result]:
    """Apply ``function`` to each task on joblib's active backend, which is threads by default.

    Tasks may run in other processes or on a Dask cluster, so they must return their results.
    """
    if len(tasks) <= 1 or effective_n_jobs(n_jobs) == 1:
        return _collect(map(function, tasks), len(tasks), verbose, description)
    # The bar counts dispatched tasks, because not every backend can yield results as they come.
    progress = tqdm(tasks, desc=description) if verbose else tasks
    with memory_limit(get_memory_limit()):
        return Parallel(n_jobs, prefer="threads")(delayed(function)(task) for task in progress)


def _collect(
    results: Iterable[Result], total: int, verbose: int, description: str | None
) -> list[Result]:
    return list(tqdm(results, total=total, desc=description) if verbose else results)


def row_blocks(n_rows: int, bytes_per_row: float, *, max_rows: int | None = None) -> list[slice]:
    """Cut ``range(n_rows)`` into slices that each fit scikit-learn's ``working_memory``."""
    size = max(1, int(get_config()["working_memory"] * 2**20 // max(bytes_per_row, 1)))
    size = min(size, max_rows or size)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
