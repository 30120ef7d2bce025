"""Integer systems solved digit by digit, with one factorisation and residuals that stay small.

`Division` is long division by a matrix: floats guess each digit, and the remainder is kept exactly. `Residues`
finds digits modulo powers of a prime instead (Dixon's method), whatever the conditioning. With enough
digits of either kind, a short vector of a lattice shows the common denominator. The candidate is then substituted
into the system, so a bad guess costs time and nothing else.
"""

import math
import random
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
from flint import nmod_mat
from gmpy2 import mpz, next_prime

from mdpsolve import progress
from mdpsolve.algebra.linear.dense import dense_matrix
from mdpsolve.algebra.linear.floating import IllConditionedError, Inverse, amplification, factor
from mdpsolve.algebra.linear.limbs import LimbRemainder, split
from mdpsolve.algebra.linear.recognition import LONGEST_FOR_EUCLID, denominator_of
from mdpsolve.algebra.linear.remainders import Remainder
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.linear.tearing import from_a_few
from mdpsolve.algebra.sparse import Array, bits, objects

# By the number of probes. Either shows a denominator of some 100 bits.
_FIRST_ATTEMPT_BITS = {1: 256, 2: 192}
_SPARE_BITS = 96
# With fewer unknowns, an attempt to recognise the digits costs as much as finding them did.
_MANY_UNKNOWNS = 1000
_MOST_FOR_ONE_PROBE = 500
# With more digits than this for each entry of a row, its equation gives an unknown more quickly than those digits do.
_BITS_PER_ENTRY = 1500
# A random combination of the unknowns loses a factor 2 of their denominator half the time; all of these rarely do.
_PROBE_COUNT = 8
_PROBE_WEIGHTS = np.frombuffer(random.Random(0).randbytes(4099), dtype=np.uint8).astype(np.int64) % 63 + 1


class Expansion(ABC):
    """A growing list of digits of the solution, one array per place."""

    base: Any
    needed_bits: int
    """So many bits show any solution that the system could have."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.digits: list[Array] = []
        self.determinant_bits = math.ceil(sum(map(math.log2, system.diagonal)))

    @property
    @abstractmethod
    def places(self) -> int:
        """The solution is known to within, or modulo, `base ** places`."""

    @abstractmethod
    def extend(self) -> None:
        """Find one more digit."""

    @abstractmethod
    def join(self, digits: Array) -> Array:
        """The integers with these columns of digits, in the order in which `extend` finds them."""

    @abstractmethod
    def numerators(self, denominator: Any, chosen: Array | None = None) -> Array:
        """The solution times its denominator: for some unknowns, or for all."""

    def unknowns(self, digit_count: int, chosen: Array | None) -> Array:
        """The first digits of each, joined."""
        count = self.system.size if chosen is None else len(chosen)
        batches = progress.batches("joining digits", count, 1 + 400_000 // digit_count)
        places = (batch if chosen is None else chosen[batch] for batch in batches)
        return np.concatenate([self.join(np.array([each[at] for each in self.digits[:digit_count]])) for at in places])

    def denominator(self, attempt: int, together: int) -> Any:
        """The likely common denominator, or None if the digits so far show none. So many probes are tried at first."""
        weights = np.resize(np.roll(_PROBE_WEIGHTS, attempt), (_PROBE_COUNT, self.system.size))
        modulus = self.base**self.places
        # Most attempts fail at the first probes.
        if (denominator := denominator_of(self._combinations(weights[:together]).tolist(), modulus)) is None:
            return None
        for probe in self._combinations(weights[together:]):
            cut = denominator.bit_length() - 1  # the product has lost so many of its last bits
            if (missing := denominator_of([probe * denominator % modulus >> cut], modulus >> cut)) is None:
                return None
            denominator *= missing
        return denominator

    def _combinations(self, weights: Array) -> Array:
        # Digits are cut in two so that their weighted sums stay within 64 bits.
        sums = []
        for low in range(0, len(self.digits), 256):
            digits = np.array(self.digits[low : low + 256])
            halves = np.stack([digits >> 31, digits & (2**31 - 1)], axis=1)
            sums.append(np.einsum("dhn,pn->dhp", halves, weights).reshape(len(digits), -1))
        upper, lower = self.join(np.concatenate(sums)).reshape(2, -1)
        return np.asarray((upper << 31) + lower)


class Division(Expansion):
    """Digits in base 2^k, from the most significant down."""

    def __init__(self, system: System, inverse: Inverse | None = None, *, in_limbs: bool = False) -> None:
        """`inverse` is the system's in floats, if that is at hand. `in_limbs` suits a dense matrix of long entries."""
        super().__init__(system)
        chances = system.coupling.rounded_over(system.diagonal)
        self._inverse = inverse or factor(chances, reused=True)
        condition = amplification(self._inverse(np.ones(system.size)))
        # A float solve is right to about 53 - log2(condition) bits; a digit is shorter, and two are whole bytes.
        if (shift := (50 - math.ceil(math.log2(condition))) // 4 * 4) < 8:
            raise IllConditionedError
        self._remainder = LimbRemainder(system, shift) if in_limbs else Remainder(system, chances, shift)
        self._shift = self._remainder.shift
        self.base = mpz(1) << self._shift
        self.needed_bits = 2 * self.determinant_bits + _SPARE_BITS
        self._whole_places = bits(system.constant) // self._shift + 1
        self._brought_down = split(system.constant, self._shift, self._whole_places)

    @property
    def places(self) -> int:
        return len(self.digits) - self._whole_places

    def extend(self) -> None:
        brought_down = self._brought_down[len(self.digits)] if self.places < 0 else None
        estimate = self._inverse(dividend := self._remainder.dividend(brought_down))
        if not np.abs(estimate).max() < 2.0**61:
            raise IllConditionedError
        digit = np.rint(estimate).astype(np.int64)
        self._remainder.subtract(digit, dividend, brought_down)
        self.digits.append(digit)

    def join(self, digits: Array) -> Array:
        # Digits overlap their neighbours, but every few of them do not, and those are laid out as bytes.
        count, width = digits.shape
        stride = 2 * -(-32 // self._shift)
        slot = np.dtype({"names": ["digit"], "formats": ["<i8"], "itemsize": stride * self._shift // 8})
        lifted = digits[::-1].T + 2**62
        total = np.full(width, -(2**62) * ((self.base**count - 1) // (self.base - 1)), dtype=object)
        for first in range(min(stride, count)):
            chosen = lifted[:, first::stride]
            layout = np.zeros(chosen.shape, dtype=slot)
            layout["digit"] = chosen
            rows = layout.view(f"V{layout[0].nbytes}").ravel().tolist()
            total += objects(mpz.from_bytes(row, "little") for row in rows) << (first * self._shift)
        return total

    def numerators(self, denominator: Any, chosen: Array | None = None) -> Array:
        places = min(self.places, (denominator.bit_length() + 16) // self._shift + 1)
        numerators, cut = self.unknowns(self._whole_places + places, chosen), places * self._shift
        half = mpz(1) << (cut - 1)
        for batch in progress.batches("scaling", len(numerators), 256):
            numerators[batch] = (numerators[batch] * denominator + half) >> cut
        return numerators


class Residues(Expansion):
    """Digits in a prime base, from the least significant up. It holds a dense inverse."""

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.base = mpz(1) << 60
        while True:
            self.base = next_prime(self.base)
            try:
                self._inverse = nmod_mat(dense_matrix(system.diagonal, system.coupling), int(self.base)).inv()
                break
            except ZeroDivisionError:
                continue  # the prime divides the determinant
        self.needed_bits = 2 * (self.determinant_bits + bits(system.constant)) + 2 * _SPARE_BITS
        self._remainder = system.constant

    @property
    def places(self) -> int:
        return len(self.digits)

    def extend(self) -> None:
        reduced = nmod_mat(self.system.size, 1, list(map(int, self._remainder % self.base)), int(self.base))
        digit = objects(map(int, (self._inverse * reduced).entries()))
        self._remainder = (self._remainder - self.system.apply(digit)) // self.base
        self.digits.append(digit.astype(np.int64))

    def join(self, digits: Array) -> Array:
        parts, base = digits[::-1].astype(object), self.base
        while len(parts) > 1:
            odd = len(parts) % 2
            parts = np.concatenate([parts[:odd], parts[odd::2] * base + parts[odd + 1 :: 2]])
            base = base * base
        return np.asarray(parts[0])

    def numerators(self, denominator: Any, chosen: Array | None = None) -> Array:
        modulus = self.base**self.places
        half = modulus // 2
        return np.asarray((self.unknowns(self.places, chosen) * denominator + half) % modulus - half)


def _numerators(expansion: Expansion, denominator: Any) -> Array:
    system, length = expansion.system, len(expansion.digits) * expansion.base.bit_length()
    if length * system.size > _BITS_PER_ENTRY * (len(system.coupling.entry) + system.size):
        return from_a_few(system, denominator, partial(expansion.numerators, denominator))
    return expansion.numerators(denominator)


def lift(expansion: Expansion) -> Vector:
    """The exact solution. Short answers are found early, as each attempt multiplies the digits."""
    system, digit_bits = expansion.system, expansion.base.bit_length() - 1
    enough = expansion.needed_bits // digit_bits + 1
    # With two probes, three quarters of that do, unless short equations bind the unknowns so that the second tells
    # nothing new. In a small system, the further digits take less time than that probe.
    is_small = system.size <= _MOST_FOR_ONE_PROBE and expansion.needed_bits < LONGEST_FOR_EUCLID
    together, likely = (1, enough) if is_small else (2, 3 * enough // 4 + 1)
    growth = 3 if system.size > _MANY_UNKNOWNS else 6
    places, attempt = _FIRST_ATTEMPT_BITS[together] // digit_bits, 0
    while True:
        while expansion.places < places:
            progress.report("finding digits", max(expansion.places, 0), max(likely, places))
            expansion.extend()
        denominator = expansion.denominator(attempt, together)
        if denominator is not None:
            numerators = _numerators(expansion, denominator)
            if np.array_equal(system.apply(numerators), system.constant * denominator):
                return Vector(numerators, denominator)
        # Residues are exact, so they only ever meet unlucky probes. Guessed digits may have drifted.
        if isinstance(expansion, Division) and places > enough + 2:
            raise IllConditionedError
        attempt += 1
        if places >= enough:
            places += 1
        elif places >= likely:
            places = enough
        else:
            places = likely if (2 * growth - 1) * places > likely else growth * places
