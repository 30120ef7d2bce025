"""The remainder of a long division by a dense matrix of long entries, without a Python object for each product.

Every number is cut into limbs of half a digit. Products of limbs, summed along a row, are whole numbers that floats
hold exactly. So a few products in floats give the system's matrix times a digit.
"""

from itertools import pairwise

import numpy as np

from mdpsolve.algebra.linear.floating import IllConditionedError
from mdpsolve.algebra.linear.system import System
from mdpsolve.algebra.sparse import Array, bits

_FLOAT_BITS = 53
# Narrower limbs mean both more of them and more digits, and FLINT is then as quick.
_NARROWEST = 14
_LIMBS_OF_A_DIGIT = 3
"""A guessed digit may be longer than the base, by as much as the matrix amplifies."""


def split(numbers: Array, shift: int, count: int) -> list[Array]:
    """`count` digits of each number in base 2^shift, most significant first. The first has the sign."""
    if count == 1:
        return [numbers.astype(np.int64)]
    width = count * shift // 8 + 8
    data = b"".join(number.to_bytes(width, "little", signed=True) for number in numbers)
    # A word that starts at each byte holds any digit that starts there.
    words: Array = np.ndarray((width - 7, len(numbers)), dtype="<i8", buffer=data, strides=(1, width))
    byte, bit = np.divmod(shift * np.arange(count)[::-1], 8)
    digits = words[byte] >> bit[:, None]
    digits[1:] &= (1 << shift) - 1
    return list(digits)


class LimbRemainder:
    """As `Remainder`, for a system without self terms. Limbs are kept from the least significant up."""

    def __init__(self, system: System, shift: int) -> None:
        self._width = width = min(shift, _FLOAT_BITS - system.size.bit_length()) // 4 * 2
        if width < _NARROWEST:
            raise IllConditionedError
        self.shift = 2 * width
        matrix, count = system.coupling.subtracted_from(system.diagonal), bits(system.diagonal) // width + 1
        dense = np.zeros((system.size, count, system.size))
        dense[matrix.column, :, matrix.row] = np.transpose(split(matrix.entry, width, count)[::-1])
        self._transposed = dense.reshape(system.size, -1)
        self._limbs = np.zeros((count + _LIMBS_OF_A_DIGIT, system.size), dtype=np.int64)
        self._place_values = 2.0 ** (self.shift + width * np.arange(len(self._limbs)))
        self._divisor = system.diagonal.astype(np.float64)

    def _carry(self, limbs: Array) -> Array:
        """In place. Each limb but the last ends near 0, so that a short number has only zeros at the top."""
        for lower, upper in pairwise(limbs):
            carry = (lower + (1 << self._width - 1)) >> self._width
            lower -= carry << self._width
            upper += carry
        return limbs

    def dividend(self, brought_down: Array | None) -> Array:
        shifted = self._place_values @ self._limbs
        return np.asarray((shifted if brought_down is None else shifted + brought_down) / self._divisor)

    def subtract(self, digit: Array, dividend: Array, brought_down: Array | None) -> None:
        limbs, parts = np.zeros_like(self._limbs), np.zeros((_LIMBS_OF_A_DIGIT, len(digit)), dtype=np.int64)
        limbs[0], limbs[2:], parts[0] = 0 if brought_down is None else brought_down, self._limbs[:-2], digit
        # One part at a time, as BLAS would copy the whole matrix to multiply it by several.
        for place, part in enumerate(self._carry(parts).astype(np.float64)):
            product = (part @ self._transposed).astype(np.int64).reshape(-1, len(digit))
            limbs[place : place + len(product)] -= product
        self._limbs = self._carry(limbs)
