"""Work in blocks, on threads or on joblib's backend, with a progress bar."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Thread
from typing import TypeVar

from joblib import effective_n_jobs
from sklearn import get_config, set_config
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from ._memory import get_memory_limit, memory_limit

Task = TypeVar("Task")
Result = TypeVar("Result")

_SHOWS_PROGRESS = ContextVar("shows_progress", default=False)
# In a pool's threads, a flag for each pool around them. Only the main thread hears Ctrl-C.
_ABANDONED: ContextVar[tuple[Event, ...]] = ContextVar("abandoned", default=())


@contextmanager
def progress_bars(verbose: int) -> Iterator[None]:
    """Under ``verbose``, give a bar to every described loop that this thread runs in the block."""
    token = _SHOWS_PROGRESS.set(bool(verbose) or _SHOWS_PROGRESS.get())
    try:
        yield
    finally:
        _SHOWS_PROGRESS.reset(token)


def steps(
    items: Iterable[Task], description: str | None = None, total: int | None = None
) -> Iterator[Task]:
    """Yield the items of a long loop, which ends early on a thread whose caller has given up."""
    if description and _SHOWS_PROGRESS.get():
        items = tqdm(items, description, total, leave=None)
    flags = _ABANDONED.get()
    for item in items:
        if any(flag.is_set() for flag in flags):
            raise KeyboardInterrupt
        yield item


def _hand_over() -> tuple[Callable[[], None], Event]:
    """Return what gives another thread this one's settings, and the flag that ends its loops."""
    with memory_limit(get_memory_limit()):
        settings, flags = get_config(), (*_ABANDONED.get(), Event())

    def take_settings() -> None:
        set_config(**settings)
        _ABANDONED.set(flags)

    return take_settings, flags[-1]


def in_background(function: Callable[[], Result]) -> Result:
    """Wait for long native calls in a way that Ctrl-C ends; the current one finishes unheeded."""
    future: Future[Result] = Future()
    (take_settings, abandoned), verbose = _hand_over(), _SHOWS_PROGRESS.get()

    def run() -> None:
        take_settings()
        try:
            with progress_bars(verbose):
                future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    try:
        Thread(target=run, daemon=True).start()
        for _ in steps(iter(future.done, True)):
            wait([future], timeout=0.1)
        return future.result()
    finally:
        abandoned.set()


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
    take_settings, abandoned = _hand_over()
    pool = ThreadPoolExecutor(n_threads, initializer=take_settings)
    try:
        return _collect(pool.map(function, tasks), len(tasks), verbose, description)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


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
    with progress_bars(verbose):
        return list(steps(results, description, total))


def row_blocks(n_rows: int, bytes_per_row: float, *, max_rows: int | None = None) -> list[slice]:
    """Cut ``range(n_rows)`` into slices that each fit scikit-learn's ``working_memory``."""
    size = max(1, int(get_config()["working_memory"] * 2**20 // max(bytes_per_row, 1)))
    size = min(size, max_rows or size)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
