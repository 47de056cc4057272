"""What happens when a kernel has no machine code yet.

On small input Python runs most kernels sooner than numba compiles them. So the first process that
needs a kernel lets Python try, for a share of the time that compiling would take. If time runs out,
or the kernel reaches anything that Python might round or wrap differently, its arrays are put back
and it is compiled. Either way the result is the same to the last bit.
"""

import builtins
import dis
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing import current_process
from threading import current_thread, main_thread
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from ._cache import KernelCache

_SECONDS_PER_KERNEL, _SECONDS_PER_LINE = 0.1, 0.012  # over half of what compiling takes
_MOST_CALLS = 64
_MOST_BYTES = 2**25  # of arguments, which are copied so that they can be put back
_PATIENCE = 2.0  # seconds of compiling before the user is told
_MUST_COMPILE = ContextVar("must_compile", default=False)

_EXACT_BUILTINS = "__import__ abs bool divmod enumerate float int len max min zip"
_EXACT_NUMPY = (
    "arange bool_ ceil empty empty_like float64 floor full inf int8 int32 int64 intp isfinite "
    "isnan nan ones searchsorted sqrt uint8 uint32 uint64 zeros zeros_like"
)
_INEXACT = {"**", "**=", "@", "argsort", "dot", "mean", "prod", "std", "sum", "var"}
_MODULES = {
    module: SimpleNamespace(**{name: getattr(module, name) for name in names.split()})
    for module, names in [(np, _EXACT_NUMPY), (math, "frexp inf ldexp sqrt")]
}


class _Trial:
    """A kernel and its callees as Python functions, whose globals lack whatever is not exact."""

    def __init__(self, kernel: "Kernel") -> None:
        self.seconds, self.deadline = _SECONDS_PER_KERNEL, 0.0
        self.n_calls = self.n_steps = 0
        self.twins: dict[Kernel, Any] = {}
        self.builtins = {name: getattr(builtins, name) for name in _EXACT_BUILTINS.split()}
        self.builtins["range"] = self._timed(range)
        self.function = self._twin(kernel)

    def _twin(self, kernel: "Kernel") -> Any:
        if kernel.is_hot:
            return partial(self._untimed, kernel)
        if kernel in self.twins:
            return self.twins[kernel]
        function, loose = kernel.py_func, kernel.targetoptions.get("fastmath") or set()
        code = function.__code__
        names: dict[str, Any] = {"__builtins__": self.builtins}
        used = {step.argrepr for step in dis.get_instructions(code) if step.opname == "BINARY_OP"}
        if loose not in (set(), {"nnan", "nsz"}) or _INEXACT & {*used, *code.co_names}:
            return None
        self.seconds += _SECONDS_PER_LINE * len({line for *_, line in code.co_lines()})
        twin = FunctionType(code, names, None, function.__defaults__, function.__closure__)
        self.twins[kernel] = self._timed(twin)
        for name in function.__globals__.keys() & code.co_names:
            value = function.__globals__[name]
            if isinstance(value, Kernel):
                names[name] = self._twin(value)
            elif isinstance(value, ModuleType):
                names[name] = _MODULES.get(value)
            elif isinstance(value, type) or _is_exact(value):
                names[name] = value
        return self.twins[kernel]

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            self.n_steps += 1
            if self.n_steps % 32 == 0 and time.thread_time() > self.deadline:
                raise TimeoutError
            return function(*args)

        return call

    def _untimed(self, kernel: "Kernel", *args: Any) -> Any:
        self.deadline -= time.thread_time()
        result = kernel(*args)
        self.deadline += time.thread_time()
        return result

    def run(self, kernel: "Kernel", *args: Any) -> Any:
        """Return the kernel's result, from Python if it can."""
        self.deadline = time.thread_time() + self.seconds
        saved = [(array, array.copy()) for array in _arrays(args) if array.flags.writeable]
        # numba widens small integers where numpy would overflow.
        with suppress(Exception), np.errstate(all="ignore", over="raise"):
            result = _as_numba_returns(self.function(*args))
            self.seconds, self.n_calls = self.deadline - time.thread_time(), self.n_calls + 1
            return result
        self.seconds = 0
        for array, before in saved:
            array[...] = before
        return kernel(*args)


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [array for item in value for array in _arrays(item)]
    return [value] if isinstance(value, np.ndarray) else []


def _is_exact(value: Any) -> bool:
    """Tell whether Python computes with a value as numba does, which widens float32."""
    if isinstance(value, tuple):
        return all(map(_is_exact, value))
    if isinstance(value, np.ndarray | np.generic):
        kinds = [kind for kind, *_ in (value.dtype.fields or {"": [value.dtype]}).values()]
        return all(kind.kind in "biu" or kind == np.float64 for kind in kinds)
    return isinstance(value, int | float)


def _as_numba_returns(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_numba_returns, value))
    return value.item() if isinstance(value, np.generic) else value


class Kernel(CPUDispatcher):
    """A compiled function that, until it is compiled, may leave small calls to Python."""

    is_hot = False
    _cache: KernelCache
    _trial: _Trial | None = None

    def _compile_for_args(self, *args: Any, **kwargs: Any) -> Any:
        """Return what numba is to call, as it has no machine code for these types."""
        if not kwargs and (trial := self._trial_for(args)):
            return partial(trial.run, self)
        return super()._compile_for_args(*args, **kwargs)  # type: ignore[misc]

    def _trial_for(self, args: tuple[Any, ...]) -> _Trial | None:
        # Threads share arrays, so only the main one may put them back.
        if _MUST_COMPILE.get() or self.is_hot or current_thread() is not main_thread():
            return None
        if not _is_exact(args) or sum(array.nbytes for array in _arrays(args)) > _MOST_BYTES:
            return None
        if self._trial is None:
            with global_compiler_lock:
                is_cached = self._cache.holds(tuple(map(self.typeof_pyval, args)), self.targetctx)
            if is_cached or self.overloads or not self._cache.is_first_use():
                return None
            self._trial = _Trial(self)
        is_open = self._trial.seconds > 0 and self._trial.n_calls < _MOST_CALLS
        return self._trial if is_open else None


@contextmanager
def always_compiling(is_on: bool = True) -> Iterator[None]:
    """Compile every kernel that the block calls, however small its input."""
    token = _MUST_COMPILE.set(is_on or _MUST_COMPILE.get())
    try:
        yield
    finally:
        _MUST_COMPILE.reset(token)


class _Notice(event.Listener):
    """Tells a person who is watching, once, what the wait is for. numba's lock orders the calls."""

    depth, since, waited, is_told = 0, 0.0, 0.0, False

    def on_start(self, compiling: Any) -> None:
        self._count(compiling, 1)

    def on_end(self, compiling: Any) -> None:
        self._count(compiling, -1)

    def _count(self, compiling: Any, step: int) -> None:
        if self.is_told or not isinstance(compiling.data["dispatcher"], Kernel):
            return
        now = time.monotonic()
        self.waited += now - self.since if self.depth else 0
        self.depth, self.since, self.is_told = self.depth + step, now, self.waited > _PATIENCE
        if self.is_told and current_process().name == "MainProcess":
            with suppress(AttributeError, OSError, ValueError):  # no stream, or a closed one
                if sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"):
                    sys.stderr.write(
                        "skmanifoldtopo is compiling code for this machine, and keeps it for later "
                        "runs. skmanifoldtopo.precompile() does it all ahead of time.\n"
                    )


_NOTICE = _Notice()
event.register("numba:compile", _NOTICE)
