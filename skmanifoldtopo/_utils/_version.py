"""What tells one release, or one edit, from another."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.3.0"


@cache
def source_digest() -> str:
    """Return a short text that changes with any of the package's source, as it was on import."""
    package, digest = Path(__file__).parents[1], hashlib.sha256(__version__.encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]
