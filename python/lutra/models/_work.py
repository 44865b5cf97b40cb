"""A rough count of a program's work in CMuxes, to say which of two roundings is cheaper. `lutra.cost` is
exact."""

DIGIT_BITS = 2
"""Sums are computed and refreshed in digits, so a narrower part of one saves nothing."""
RING_BITS = 10
"""A sum this short needs no carry, and any function of it comes with it."""
INPUT_BIT = 8
REFRESH = 300


def of_digits(bits: float, terms: float) -> float:
    """Each digit of a sum takes a pass over its terms, and a refresh."""
    return bits / DIGIT_BITS * (terms + REFRESH)
