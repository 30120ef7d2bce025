"""Recognising fractions from their digits."""

from collections.abc import Sequence
from typing import Any

from flint import fmpz_mat
from gmpy2 import gcdext, mpz

# Digits that hide no fraction pass for one about once in 2^_CONFIDENCE_BITS tries.
_CONFIDENCE_BITS = 24
_SWAP_FACTOR = 0.75  # Lovász's own. A stricter one is slower, and a strikingly short vector does not need it.
LONGEST_FOR_EUCLID = 16_000
"""Up to so many bits, Euclid's algorithm on one value is several times as quick as reducing any lattice."""


def _is_short(number: mpz, modulus: mpz) -> bool:
    return 2 * number.bit_length() + _CONFIDENCE_BITS < modulus.bit_length()


def _by_euclid(residue: mpz, modulus: mpz) -> mpz | None:
    """The first remainder below the root of the modulus is congruent to q times the residue, or to minus that."""
    earlier, remainder, root = modulus, residue, mpz(1) << modulus.bit_length() // 2
    while remainder > root:
        earlier, remainder = remainder, earlier % remainder
    if not _is_short(remainder, modulus):
        return None
    # One division by the residue takes less time than carrying q through the loop.
    common, inverse, _ = gcdext(residue, modulus)
    period = modulus // common
    found = remainder // common * inverse % period
    found = min(found, period - found) or period
    return found if _is_short(found, modulus) else None


def denominator_of(values: Sequence[Any], modulus: Any) -> Any:
    """The small q for which each q * value is strikingly near a multiple of the modulus, or None.

    That q is the denominator of fractions that value / modulus approximate, and also that of fractions congruent to the
    values. It starts the shortest vector of a lattice. One value needs twice as many digits as q has, and two values
    need one and a half times as many.
    """
    residues = [value % modulus for value in values]
    if all(_is_short(min(each, modulus - each), modulus) for each in residues):
        return mpz(1)
    if len(residues) == 1 and modulus.bit_length() <= LONGEST_FOR_EUCLID:
        return _by_euclid(residues[0], modulus)
    size = len(residues) + 1
    multiples = [[int(modulus) * (row == column) for column in range(size)] for row in range(1, size)]
    shortest, *others = fmpz_mat([[1, *map(int, residues)], *multiples]).lll(False, _SWAP_FACTOR).tolist()
    is_striking = max(map(abs, shortest)) << _CONFIDENCE_BITS < min(max(map(abs, other)) for other in others)
    return mpz(int(abs(shortest[0]))) if is_striking else None
