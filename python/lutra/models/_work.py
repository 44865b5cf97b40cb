"""A rough count of a program's work in CMuxes, to say which of two roundings is cheaper. `lutra.cost` is
exact."""

import numpy as np

from ._model import Array

DIGIT_BITS = 2
"""Sums are computed and refreshed in digits, so a narrower part of one saves nothing."""
RING_BITS = 10
"""A sum this short needs no carry, and any function of it comes with it."""
SIGN_BITS = RING_BITS + 1
"""The sign of a sum this short takes one pass over its terms."""
PASS_TERMS = 500
"""The most that the noise allows in one pass."""
INPUT_BIT = 8
REFRESH = 300
_COUNTED_TERM = 8


def of_digits(bits: float, terms: float) -> float:
    """Each digit of a sum takes a pass over its terms, and a refresh."""
    return bits / DIGIT_BITS * (terms + REFRESH)


def passes_for_table(sum_bits: Array, value_bits: Array) -> Array:
    """As many digits of a function of a sum share a pass as there is room for in the ring."""
    return np.ceil(value_bits / DIGIT_BITS / 2.0 ** (RING_BITS - sum_bits))


def of_sign(sum_bits: int, terms: float) -> float:
    """Without its own refresh."""
    guides = max(-(-(sum_bits - SIGN_BITS) // DIGIT_BITS), 0)
    return terms * (1 if terms <= PASS_TERMS else _COUNTED_TERM) + of_digits(DIGIT_BITS * guides, terms)
