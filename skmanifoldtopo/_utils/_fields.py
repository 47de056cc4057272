"""Arithmetic in prime fields, for kernels."""

from ._compiled._jit import kernel


@kernel
def modular_inverse(value: int, field: int) -> int:
    """Invert modulo a prime, by ``field = (field // value) * value + field % value``."""
    inverse, value = 1, value % field
    while value > 1:
        inverse = inverse * (field - field // value) % field
        value = field % value
    return inverse
