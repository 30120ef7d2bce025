"""Recognising a fraction from its digits."""

from typing import Any

from gmpy2 import mpz

# Digits that hide no fraction pass for one about once in 2^_CONFIDENCE_BITS tries.
_CONFIDENCE_BITS = 24


def denominator_of(value: Any, modulus: Any) -> Any:
    """The small q for which q * value is strikingly near a multiple of the modulus, or None.

    That q is the denominator of a fraction that value / modulus approximates, and also that of a fraction
    congruent to value. It appears halfway through Euclid's algorithm.
    """
    bound = mpz(1) << (modulus.bit_length() // 2)
    larger, smaller = modulus, value % modulus
    previous, cofactor = mpz(0), mpz(1)
    while smaller >= bound:
        quotient, rest = divmod(larger, smaller)
        larger, smaller = smaller, rest
        previous, cofactor = cofactor, previous + quotient * cofactor
    return cofactor if (max(smaller, 1) * cofactor) << _CONFIDENCE_BITS < modulus else None
