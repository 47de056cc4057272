"""gudhi, which is installed only where it has a wheel."""

from importlib import import_module
from typing import Any


def import_gudhi(purpose: str, module: str = "") -> Any:
    """Return gudhi or one of its modules, or say what needs it and how to get it."""
    try:
        return import_module(f"gudhi.{module}" if module else "gudhi")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs gudhi. Get it with `pip install gudhi` or, where it has no wheel, "
            "with `conda install -c conda-forge gudhi`.",
            name="gudhi",
        ) from error
