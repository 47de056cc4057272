"""Checks of scalar parameters. Unlike ``check_scalar`` they refuse NaN and booleans."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

_LARGEST_PRIME_FIELD = 46337  # the product of two residues fits in int32


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """Require one of a few strings, booleans or None."""
    if not any(isinstance(value, type(option)) and value == option for option in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_int(value: Any, name: str, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """Return ``value`` as an int, which must lie within the bounds."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or not at_least <= int(value) <= at_most:
        upper = f" and at most {at_most}" if at_most < math.inf else ""
        raise ValueError(f"{name} must be an integer of at least {at_least}{upper}; got {value!r}.")
    return int(value)


def check_real(
    value: Any,
    name: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    allow_inf: bool = False,
) -> float:
    """Return ``value`` as a float, which must lie within the bounds."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if (
        (math.isfinite(number) or (allow_inf and math.isinf(number)))
        and (above is None or number > above)
        and (at_least is None or number >= at_least)
        and (below is None or number < below)
        and (at_most is None or number <= at_most)
    ):
        return number
    bounds = {"above": above, "at least": at_least, "below": below, "at most": at_most}
    rule = " and".join(f" {words} {bound}" for words, bound in bounds.items() if bound is not None)
    raise ValueError(
        f"{name} must be a{'' if allow_inf else ' finite'} number{rule}; got {value!r}."
    )


def check_field(field: Any) -> int:
    """Return the order of the coefficient field, which must be a prime."""
    order = check_int(field, "field", at_least=2, at_most=_LARGEST_PRIME_FIELD)
    if any(order % divisor == 0 for divisor in range(2, math.isqrt(order) + 1)):
        raise ValueError(f"field must be a prime, such as 2, 3 or 47; got {field!r}.")
    return order


def is_auto(value: Any) -> bool:
    """Tell whether a parameter that may also be an array is the string "auto"."""
    return isinstance(value, str) and value == "auto"


def is_ours(estimator: Any) -> bool:
    """Tell whether an estimator is one of this package's, or derives from one."""
    return any(kind.__module__.startswith("skmanifoldtopo.") for kind in type(estimator).__mro__)
