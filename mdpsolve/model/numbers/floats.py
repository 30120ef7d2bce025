"""What a float stands for: the decimal that was typed, or a fraction that is too simple to lie so near by chance.

Each unit of the number line holds about 3 q^2 / pi^2 fractions with a denominator up to q. So a number that is drawn at
random lies within d of one with a chance of 6 d q^2 / pi^2. Floats lie further apart as they grow, and d with them, so
the larger a float is, the simpler its fraction must be.
"""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from mdpsolve.errors import MDPError
from mdpsolve.model.numbers.parser import DECIMAL

MachineFloat = np.float64 | np.float32 | np.float16


class _Precision(NamedTuple):
    epsilon: float
    typed_digits: int
    """A decimal that is no longer than this was typed."""
    full_digits: int
    """Each digit that a decimal has fewer makes it ten times as likely to have been typed."""
    largest_denominator: int
    largest_chance: float
    largest_share: float
    """How much of itself a probability may owe to rounding."""


_BY_SIZE = {
    8: _Precision(2.0**-52, 12, 15, 10**6, 5e-5, 1),
    4: _Precision(2.0**-23, 5, 7, 100, 1e-3, 1e-5),
    2: _Precision(2.0**-10, 3, 4, 10, 1e-2, 2e-3),
}
_DENSITY = 6 / math.pi**2
_ROUNDINGS = 4
_SPREADSHEET_DIGITS = 15
_MOST_PRINTED_DIGITS = 19  # as in numpy.savetxt


def machine_float(value: Any) -> MachineFloat:
    return value if isinstance(value, MachineFloat) else np.float64(value)


def rounding_error(probability: Any) -> float:
    """The most that rounding explains in one float of a sum. Many small entries earn no more than one large one."""
    precision = _BY_SIZE[8 if isinstance(probability, float) else machine_float(probability).itemsize]
    return min(_ROUNDINGS * precision.epsilon, precision.largest_share * float(probability))


def shortest_decimal(value: Any) -> str:
    if isinstance(value, float) or machine_float(value).itemsize == 8:
        return repr(float(value))
    return np.format_float_scientific(value, unique=True, trim="-")


def _significant_digits(decimal: str) -> int:
    return len(decimal.partition("e")[0].replace(".", "").strip("+-0"))


def nearest_fraction(above: int, below: int, largest_denominator: int) -> tuple[int, int]:
    """As `Fraction.limit_denominator`, at a third of its cost: an array may hold a million different floats.

    The nearest is the last convergent of the continued fraction that fits, or the last mediant on the other side.
    """
    (p, q), (next_p, next_q), rest, divisor = (0, 1), (1, 0), above, below
    while divisor:
        whole, remainder = divmod(rest, divisor)
        if (later_q := q + whole * next_q) > largest_denominator:
            steps = (largest_denominator - q) // next_q
            p, q = p + steps * next_p, q + steps * next_q
            return (next_p, next_q) if 2 * divisor * q <= below else (p, q)
        p, q, next_p, next_q = next_p, next_q, p + whole * next_p, later_q
        rest, divisor = divisor, remainder
    return next_p, next_q


def _simple_fraction(double: float, digits: int, precision: _Precision) -> tuple[int, int] | None:
    if (size := abs(double)) * precision.largest_denominator < 0.5:
        return None
    reach = _ROUNDINGS * precision.epsilon * max(1.0, size)
    if precision.typed_digits < digits <= precision.full_digits == _SPREADSHEET_DIGITS:
        reach += 10.0 ** (math.floor(math.log10(size)) + 1 - _SPREADSHEET_DIGITS) / 2
    most_chance = precision.largest_chance / 10 ** max(0, precision.full_digits - digits)
    # Even a float that is the fraction itself only says that its author's number lay within half a step.
    half_step = math.ldexp(precision.epsilon, math.frexp(size)[1] - 2)
    if _DENSITY * half_step > most_chance:
        return None
    largest = min(precision.largest_denominator, int(math.sqrt(most_chance / (_DENSITY * half_step))))
    above, below = double.as_integer_ratio()
    p, q = nearest_fraction(above, below, largest)
    distance = abs(p * below - above * q) / (q * below)
    return (p, q) if p and distance <= reach and _DENSITY * distance * q * q <= most_chance else None


def intended(value: MachineFloat) -> mpq:
    """The number that a float's author meant.

    >>> [str(intended(np.float64(x))) for x in (1 - 2 / 3, 1.33333333333333, 1234567.891234)]
    ['1/3', '4/3', '617283945617/500000']
    """
    double = float(value)
    if not math.isfinite(double):
        raise MDPError(f"{value} is not a finite number. Give one that is; text such as '1e400' has no overflow.")
    precision, decimal = _BY_SIZE[value.itemsize], shortest_decimal(value)
    if (digits := _significant_digits(decimal)) > precision.typed_digits:
        if double.is_integer():
            return mpq(int(double))
        if fraction := _simple_fraction(double, digits, precision):
            return mpq(*fraction)
    return mpq(decimal)


def float_if_printed(text: str) -> str | float:
    """A cell of a table, as the float that a spreadsheet or a program printed there. Any other text stays as it is.

    `save` writes only integers and fractions, so this never changes what it wrote.

    >>> [float_if_printed(text) for text in ("1.33333333333333", "12.3456789012345%", "0.25", "1234567890123456789")]
    [1.33333333333333, 0.123456789012345, '0.25', '1234567890123456789']
    """
    typed_digits, bare = _BY_SIZE[8].typed_digits, text.removesuffix("%").strip()
    if len(bare) <= typed_digits or "." not in bare or not DECIMAL.fullmatch(bare):
        return text
    digits, double = _significant_digits(bare.lower()), float(bare)
    if not (typed_digits < digits <= _MOST_PRINTED_DIGITS and 1e-300 < abs(double) < 1e15):
        return text
    if bare != repr(double) and Decimal(bare) != Decimal(f"{double:.{digits - 1}e}"):
        return text
    return float(Decimal(bare).scaleb(-2)) if text.endswith("%") else double
