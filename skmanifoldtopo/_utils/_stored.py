"""What pickles say of their origin. Results open in every later release; estimators do not."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

from ._version import __version__, source_digest

FORMAT = 2  # raise it, and migrate in ``__setstate__``, when a stored result's fields change
Kind = TypeVar("Kind", bound=type)


def pickled_from(module: str) -> Callable[[Kind], Kind]:
    """Make a class pickle under its public name, so that its file may move."""

    def rename(kind: Kind) -> Kind:
        kind.__module__ = module
        return kind

    return rename


class StoredResult:
    """Base of the results that users keep. Their fields hold only arrays and public types."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if (stored := vars(self).pop("_format", 1)) > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {stored}, and skmanifoldtopo "
                f"{__version__} reads formats up to {FORMAT}. Upgrade skmanifoldtopo."
            )


class Estimator(BaseEstimator):
    """Base of every estimator: scikit-learn checks the version of its own pickles only."""

    def __getstate__(self) -> dict[str, Any]:
        # joblib hashes this state, so the digest keeps other source's entries in ``memory=`` apart.
        return {**super().__getstate__(), "_stored_by": (__version__, source_digest())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        version, _ = self.__dict__.pop("_stored_by", ("0.2.0 or earlier", ""))
        if version != __version__:
            warning = InconsistentVersionWarning(
                estimator_name=type(self).__name__,
                current_sklearn_version=f"{__version__} of skmanifoldtopo",
                original_sklearn_version=version,
            )
            warnings.warn(warning, stacklevel=2)


class _MovedModules:
    """Names the cause when a pickle asks for a private module that is gone."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name.startswith("skmanifoldtopo.") and "._" in name:
            raise ModuleNotFoundError(
                f"No module named {name!r} in version {__version__}. A pickled estimator loads "
                "only with the version that stored it: install that one, or fit it again.",
                name=name,
            )


sys.meta_path.append(_MovedModules)  # last, so it is asked only once the import has failed
