"""Recognising fractions from their digits."""

from collections.abc import Sequence
from typing import Any

from flint import fmpz_mat
from gmpy2 import mpz

# Digits that hide no fraction pass for one about once in 2^_CONFIDENCE_BITS tries.
_CONFIDENCE_BITS = 24
_SWAP_FACTOR = 0.75  # Lovász's own. A stricter one is slower, and a strikingly short vector does not need it.


def denominator_of(values: Sequence[Any], modulus: Any) -> Any:
    """The small q for which each q * value is strikingly near a multiple of the modulus, or None.

    That q is the denominator of fractions that value / modulus approximate, and also that of fractions congruent to the
    values. It starts the shortest vector of a lattice. One value needs twice as many digits as q has, and two values
    need one and a half times as many.
    """
    residues = [int(value % modulus) for value in values]
    if all(2 * min(each, modulus - each).bit_length() + _CONFIDENCE_BITS < modulus.bit_length() for each in residues):
        return mpz(1)
    size = len(residues) + 1
    multiples = [[int(modulus) * (row == column) for column in range(size)] for row in range(1, size)]
    shortest, *others = fmpz_mat([[1, *residues], *multiples]).lll(False, _SWAP_FACTOR).tolist()
    is_striking = max(map(abs, shortest)) << _CONFIDENCE_BITS < min(max(map(abs, other)) for other in others)
    return mpz(int(abs(shortest[0]))) if is_striking else None
