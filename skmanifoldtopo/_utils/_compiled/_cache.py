"""The cache of compiled kernels.

numba stamps a kernel with its own file, though the machine code holds the kernels and constants of
other files too, and it unpickles an index before it checks the stamp. Here the whole package's
digest is in each file's name, so what other source left is never opened.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching, config

from .._version import source_digest

_LOCATORS = caching.CompileResultCacheImpl._locator_classes
_BesideTheSource: Any = _LOCATORS[1]  # its name differs between numba's releases


class _FirstChoice(_BesideTheSource):
    """The folder that numba prefers, and skips if it cannot write there."""

    def get_cache_path(self) -> str:
        if config.CACHE_DIR:
            return str(Path(config.CACHE_DIR, self.get_suitable_cache_subpath(self._py_file)))
        return super().get_cache_path()

    def ensure_cache_path(self) -> None:
        pass


class _NamedBySource(caching.CompileResultCacheImpl):
    _locator_classes = [*_LOCATORS, _FirstChoice]  # noqa: RUF012

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        checked = ".checked" if config.BOUNDSCHECK else ""
        return f"{super().get_filename_base(fullname, abiflags)}.{source_digest()}{checked}"


class _Files(caching.IndexDataCacheFile):
    """Files in one folder, behind which may stand those of a read-only one."""

    def __init__(self, name: str, folder: str, *others: str) -> None:
        # numba's own stamp may be a file's time, which the layers of an image round.
        super().__init__(folder, name, source_digest())
        self.behind = _Files(name, *others) if others else None

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            if (found := super().load(key)) is not None:
                return found
        return self.behind and self.behind.load(key)


class KernelCache(caching.FunctionCache):
    """One kernel's files, saved in the first writable folder among numba's choices."""

    _impl_class = _NamedBySource

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        first = _FirstChoice(function, function.__code__.co_filename).get_cache_path()
        self._cache_file = _Files(self._impl.filename_base, *{self.cache_path: 0, first: 0})
        self._found: dict[Any, Any] = {}

    def holds(self, signature: Any, context: Any) -> bool:
        """Tell whether a signature can be loaded, and keep it for that."""
        self._found[signature] = self.load_overload(signature, context)
        return self._found[signature] is not None

    def is_first_use(self) -> bool:
        """Tell whether no process has asked this before."""
        mark = Path(self.cache_path, f"{self._impl.filename_base}.nbu")
        try:
            mark.touch(exist_ok=False)
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._found.pop(signature, None) or super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # nowhere to write, or another process was first
            super().save_overload(signature, compiled)
            for path in Path(self.cache_path).glob("*.nb[icu]"):
                if source_digest() not in path.name:
                    path.unlink()
