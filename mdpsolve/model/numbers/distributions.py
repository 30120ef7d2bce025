"""Probabilities that must sum to 1, and the few ways in which a sum may be mended."""

from collections.abc import Sequence
from operator import is_
from typing import NamedTuple, cast

import sympy as sp
from gmpy2 import mpq

from mdpsolve.algebra.symbolic.rational_functions import FunctionField
from mdpsolve.errors import MDPError
from mdpsolve.model.numbers.floats import rounding_error
from mdpsolve.model.numbers.meaning import (
    Number,
    NumberLike,
    add,
    callers_symbols,
    exact,
    is_float,
    is_symbolic,
    named,
    replaced,
)
from mdpsolve.model.numbers.parser import DECIMAL
from mdpsolve.model.numbers.text import decimal_text, short_text

_DIGITS_OF_A_PRINTED_DOUBLE = 15
_LARGEST_REMAINDER = mpq(1, 1000)
"""As a share of the entry that takes it."""


class Distribution(NamedTuple):
    probabilities: Sequence[Number]
    mended_total: Number | None = None
    """What they summed to as given, if that was not 1."""
    mend: str = ""


class SumError(MDPError):
    """Numeric probabilities miss 1 by more than rounding explains."""


def tolerance_of(normalize: NumberLike | None) -> Number:
    if normalize is None:
        return mpq(0)
    tolerance = named("normalize", normalize)
    if is_symbolic(tolerance) or not 0 <= tolerance < 1:
        raise MDPError("normalize is how far a sum may be from 1. Give a number below 1, such as 1e-6.")
    return tolerance


def _as_double_if_printed_from_one(value: NumberLike) -> NumberLike:
    match = DECIMAL.fullmatch(value.strip()) if isinstance(value, str) else None
    if match and len(match["whole"].lstrip("0") + (match["decimals"] or "")) >= _DIGITS_OF_A_PRINTED_DOUBLE:
        return float(value) or value  # nothing above 0 becomes 0
    return value


def _is_identically_one(total: sp.Expr) -> bool:
    difference = FunctionField([total]).element(total) - 1
    if not difference or all(part.is_Symbol for part in difference.field.indeterminates):
        return not difference
    return bool(sp.simplify(total) == 1)


def distribution(given: Sequence[NumberLike], read: Sequence[Number], tolerance: Number | int = 0) -> Distribution:
    """Check probabilities, which are `given` by the user and `read` from that by `exact`."""
    for probability in read:
        if probability.is_negative if is_symbolic(probability) else probability < 0:
            raise MDPError(f"a probability is {short_text(probability)}. Give one from 0 to 1.")
    total = add(*read)
    if any(map(is_symbolic, read)):
        if is_symbolic(total) and _is_identically_one(total):
            total = mpq(1)
        if total != 1:
            raise MDPError(
                f"the probabilities sum to {short_text(total)}, which is not 1 for all values of the symbols. "
                "Write one of them as 1 minus the others."
            )
        if add(*(number for number in read if not is_symbolic(number))) > 1:
            raise MDPError("the probabilities without symbols already sum to more than 1. Lower them.")
    return Distribution(read) if total == 1 else _mended(given, read, total, tolerance)


def _mended(
    given: Sequence[NumberLike], read: Sequence[Number], total: Number, tolerance: Number | int
) -> Distribution:
    written, given = given, list(map(_as_double_if_printed_from_one, given)) if total < 2 else given
    probabilities = [
        number if new is old else exact(new) for old, new, number in zip(written, given, read, strict=True)
    ]
    is_unchanged = all(map(is_, given, written))
    missing = cast(mpq, 1 - (total if is_unchanged else sum(probabilities)))  # with symbols, nothing is mended
    if not missing:
        return Distribution(probabilities, total, "read long decimals as doubles")
    floats = [(value, number) for value, number in zip(given, probabilities, strict=True) if is_float(value)]
    explained = sum(rounding_error(value) for value, _ in floats)
    # Reading may itself have moved a float to a fraction nearby.
    is_rounding = abs(missing) <= explained or (
        abs(missing + sum(cast(mpq, number) - mpq(float(value)) for value, number in floats)) <= explained
    )
    # One entry that takes the remainder keeps the denominators short, but equal chances should stay equal.
    largest = max(probabilities)
    if is_rounding and abs(missing) <= largest * _LARGEST_REMAINDER and not {0, largest}.issuperset(probabilities):
        probabilities[probabilities.index(largest)] += missing
        return Distribution(probabilities, total, "gave the rounding remainder to the largest entry")
    if is_rounding or abs(missing) <= tolerance:
        return Distribution([probability / (1 - missing) for probability in probabilities], total, "rescaled")
    raise SumError(
        f"the probabilities sum to {short_text(total)}, which misses 1 by {decimal_text(abs(1 - total), 3)}."
    )


def read_distribution(given: Sequence[NumberLike]) -> Sequence[Number]:
    """Probabilities outside a model's transitions, such as a policy's."""
    read = list(map(exact, given))
    try:
        return distribution(given, replaced(read, callers_symbols(read))).probabilities
    except SumError as error:
        raise MDPError(f"{error} Make them sum to 1; fractions such as '1/3' are exact.") from None
