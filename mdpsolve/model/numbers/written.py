"""Numbers as they were written: 0.35 and 7/20 are one number, but whoever typed the one expects to read it again.

Nothing here changes a value, or takes part in a comparison.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import sympy as sp
from gmpy2 import mpq, mpz

from mdpsolve.algebra.symbolic import assembly
from mdpsolve.model.numbers.meaning import Number, NumberLike, exact, is_symbolic, to_sympy
from mdpsolve.model.numbers.text import exact_text, fixed, short_text

_MOST_PLACES = 400
_MOST_COMPUTED_PLACES, _MOST_LEADING_ZEROS = 10, 6
_POWER_OF_TEN = mpz(10) ** _MOST_PLACES
_NEGATIVE_POWER = re.compile(r"(?<!\w)[0-9]+e-[0-9]")


class DecimalNumber(sp.Rational):
    """A fraction that is shown as a decimal. It equals the plain one, and arithmetic on it gives plain ones."""

    __slots__ = ()
    _mhash: int | None

    def __new__(cls, p: int, q: int) -> DecimalNumber:
        number = assembly.bare(cls)
        number.p, number.q = p, q
        return number

    def __hash__(self) -> int:
        if self._mhash is None:
            self._mhash = hash(sp.Rational.from_coprime_ints(self.p, self.q))
        return self._mhash


def places_of(number: Any) -> int | None:
    """How many decimal places a fraction has, if they end."""
    if _POWER_OF_TEN % (below := number.denominator):
        return None
    return next(places for places in count() if 10**places % below == 0)


def as_decimal(number: Number, most_places: int = _MOST_PLACES) -> sp.Expr:
    """For showing. What has no such decimal stays as it is, and a formula gets floats that `exact` reads back."""
    value = to_sympy(number)
    if isinstance(value, sp.Rational):
        return DecimalNumber(value.p, value.q) if value.q > 1 and 0 < (places_of(value) or 0) <= most_places else value
    if value.is_Pow and value.exp.is_Integer:
        return as_decimal(value.base, most_places) ** int(value.exp)
    if not (value.is_Add or value.is_Mul):
        return value
    parts = (as_decimal(part, most_places) for part in value.args)
    return value.func(*(_float(part) if isinstance(part, DecimalNumber) else part for part in parts))  # type: ignore[no-any-return]


def _float(number: DecimalNumber) -> Any:
    return sp.Float(text := written_text(number), len(text) + 20)


def is_decimal(given: object) -> bool:
    """Whether a user's value is in decimals. A float counts, though `exact` may find it to be 1/3."""
    if isinstance(given, str):
        return "." in given or "%" in given or ("e-" in (text := given.lower()) and bool(_NEGATIVE_POWER.search(text)))
    if isinstance(given, (float, np.floating, Decimal, DecimalNumber)):
        return True
    return is_symbolic(given) and bool(given.has(sp.Float))


def as_typed(number: Number, *given: object) -> sp.Expr:
    """A number that was read or computed from the `given` ones: a decimal if one of those is, and none is a fraction.

    >>> [written_text(as_typed(mpq(2, 5), *given)) for given in (["0.4"], ["2/5"], [0.8, 2], [0.8, "1/2"])]
    ['0.4', '2/5', '0.4', '2/5']
    """
    return as_decimal(number) if Writing.of_given(given).is_in_decimals else to_sympy(number)


def written_text(number: Any, longest: int | None = 40) -> str:
    """As `short_text`, or without a limit as `exact_text`, but a `DecimalNumber` is a decimal."""
    if isinstance(number, DecimalNumber):
        text = fixed(number, places_of(number) or 0)
        return f"{Decimal(text):e}" if text.lstrip("-").startswith("0." + "0" * _MOST_LEADING_ZEROS) else text
    return exact_text(number) if longest is None else short_text(number, longest)


def as_input(shown: sp.Expr) -> NumberLike:
    """A number for a draft, which keeps how it is shown. Text is far quicker to hash than SymPy's numbers are."""
    if isinstance(shown, DecimalNumber):
        return written_text(shown)
    return mpq(shown.p, shown.q) if shown.is_Rational else shown


def _leaves(given: Any) -> Iterable[object]:
    if isinstance(given, np.ndarray):
        yield from dict.fromkeys(given.ravel().tolist())
    elif isinstance(given, Mapping | list | tuple):
        for part in given.values() if isinstance(given, Mapping) else given:
            yield from _leaves(part)
    elif given is not None:
        yield given


@dataclass(frozen=True, eq=False)
class Writing:
    """Which numbers of a model were typed as decimals, and which as fractions.

    It holds the very objects that the model's arrays hold, so that 0.5 in one place and 1/2 in another both last.
    """

    decimals: tuple[Number, ...] = ()
    fractions: tuple[Number, ...] = ()

    @classmethod
    def of(cls, given: Iterable[object], numbers: Iterable[Number]) -> Writing:
        """Each of the numbers was read from what is `given` in its place."""
        kinds: tuple[list[Number], list[Number]] = [], []
        for value, number in zip(given, numbers, strict=True):
            if is_symbolic(number):
                if is_decimal(value):
                    kinds[0].append(number)
                elif any(part.q > 1 for part in number.atoms(sp.Rational)):
                    kinds[1].append(number)
            elif number.denominator > 1:
                kinds[not is_decimal(value) or bool(_POWER_OF_TEN % number.denominator)].append(number)
        return cls(*map(tuple, kinds))

    @classmethod
    def of_given(cls, given: Any) -> Writing:
        """Of a call's own numbers, which may stand in lists, arrays and mappings."""
        values = list(_leaves(given))
        return cls.of(values, map(exact, values))

    def __or__(self, other: Writing) -> Writing:
        return Writing(self.decimals + other.decimals, self.fractions + other.fractions)

    def __reduce__(self) -> tuple[Any, ...]:
        return Writing, (self.decimals, self.fractions)  # an object's id does not survive

    @cached_property
    def _by_identity(self) -> dict[int, bool]:
        return dict.fromkeys(map(id, self.fractions), False) | dict.fromkeys(map(id, self.decimals), True)

    @cached_property
    def _by_value(self) -> dict[Number, bool]:
        return dict.fromkeys(self.decimals, True) | dict.fromkeys(self.fractions, False)

    @property
    def is_in_decimals(self) -> bool:
        """Whether there are decimals and no fractions, so that what is computed from them should be a decimal too."""
        return bool(self.decimals) and not self.fractions

    def shown(self, number: Number) -> sp.Expr:
        """One of the model's numbers as SymPy's: a `DecimalNumber` if it was typed as a decimal."""
        if not self.decimals or self.is_in_decimals:
            return as_decimal(number) if self.is_in_decimals else to_sympy(number)
        decimal = self._by_identity.get(id(number))
        return as_decimal(number) if (self._by_value.get(number) if decimal is None else decimal) else to_sympy(number)

    def tagged(self, number: Number, given: object = None) -> sp.Expr:
        """As `shown`, but fit to compute with, as a formula stays exact. `given` is what a call gave for it."""
        if is_symbolic(number):
            return number
        return self.shown(number) if given is None else as_typed(number, given)

    def result(self, value: sp.Expr) -> sp.Expr:
        """A value that was computed from the model: a `DecimalNumber` if a decimal was typed and it is short."""
        return as_decimal(value, _MOST_COMPUTED_PLACES) if self.decimals and value.is_Rational else value

    def as_input(self, number: Number) -> NumberLike:
        return as_input(self.shown(number)) if self.decimals else number
