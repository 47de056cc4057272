"""The cache of compiled kernels.

numba stamps a kernel with its own file, though the machine code holds the kernels and constants of
other files too, and it unpickles an index before it checks the stamp. Here the whole package's
digest is in each file's name, so what other source left is never opened.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import CompileResultCacheImpl, FunctionCache

from .._version import source_digest


class _NamedBySource(CompileResultCacheImpl):
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        checked = ".checked" if config.BOUNDSCHECK else ""
        return f"{super().get_filename_base(fullname, abiflags)}.{source_digest()}{checked}"


class KernelCache(FunctionCache):
    """One kernel's files, in the first writable folder among numba's choices."""

    _impl_class = _NamedBySource

    def save_overload(self, signature: Any, compiled: Any) -> None:
        super().save_overload(signature, compiled)
        for path in Path(self.cache_path).glob("*.nb[ic]"):
            if source_digest() not in path.name:
                with suppress(OSError):  # another process was first, or owns the file
                    path.unlink()
