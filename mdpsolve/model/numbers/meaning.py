"""What a number means: text and fractions are exact, and a float is what its author meant."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from numbers import Rational
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, TypeVar, cast

import numpy as np
import sympy as sp
from gmpy2 import mpq, mpz

from mdpsolve.algebra.symbolic.rational_functions import FunctionField
from mdpsolve.errors import MDPError, quoted
from mdpsolve.model.numbers.floats import intended, machine_float, shortest_decimal
from mdpsolve.model.numbers.parser import parse
from mdpsolve.model.numbers.text import short_text

if TYPE_CHECKING:
    from typing_extensions import TypeIs

T = TypeVar("T")

Number: TypeAlias = mpq | sp.Expr
"""A GMP fraction if it is rational, and otherwise a SymPy expression."""

NumberLike: TypeAlias = float | str | Fraction | Decimal | np.number[Any] | np.bool_ | mpz | Number
"""What users may give: an int, float, `Fraction`, `Decimal`, NumPy scalar, SymPy expression or text."""

# The forms that fill large tables, which GMP reads far more quickly than the parser.
_PLAIN = re.compile(r"-?[0-9]{1,99}(?:/[1-9][0-9]{0,99}|(?:\.[0-9]{1,99})?(?:[eE][-+]?[0-9]{1,3})?)")
_FLOATS = float, np.floating, sp.Float


def is_symbolic(number: object) -> "TypeIs[sp.Expr]":
    return isinstance(number, sp.Expr)


def expressions_in(numbers: Collection[object]) -> Iterator[sp.Expr]:
    """Most long lists have none, which their few types show at once."""
    return filter(is_symbolic, numbers if any(issubclass(kind, sp.Expr) for kind in set(map(type, numbers))) else ())


def to_sympy(number: Number | int) -> sp.Expr:
    if is_symbolic(number):
        return number
    return sp.Rational.from_coprime_ints(int(number.numerator), int(number.denominator))


def from_sympy(expression: sp.Expr) -> Number:
    return mpq(expression.p, expression.q) if expression.is_Rational else expression


def add(*terms: Number | int) -> Number:
    if any(map(is_symbolic, terms)):
        return from_sympy(sp.Add(*map(to_sympy, terms)))
    return cast(mpq, sum(terms, mpq(0)))


def multiply(first: Number | int, second: Number) -> Number:
    if is_symbolic(first) or is_symbolic(second):
        return from_sympy(to_sympy(first) * to_sympy(second))
    return first * second


def callers_symbols(numbers: Iterable[object]) -> dict[sp.Symbol, sp.Symbol]:
    """The p in the text "1 - p" is the caller's Symbol("p", positive=True), if the numbers hold one."""
    symbols = {x for number in numbers if is_symbolic(number) for x in number.free_symbols}
    return {sp.Symbol(x.name): x for x in symbols if type(x) is sp.Symbol and x != sp.Symbol(x.name)}


def replaced(numbers: Iterable[T], replacement: Mapping[sp.Symbol, sp.Expr]) -> list[T | Number]:
    if not replacement:
        return list(numbers)
    replace = cache(lambda expression: from_sympy(expression.xreplace(replacement)))
    return [replace(number) if is_symbolic(number) else number for number in numbers]


def is_float(value: object) -> TypeGuard[float]:
    return isinstance(value, _FLOATS)


def exact(value: object) -> Number:
    """The number that a user's value stands for.

    >>> [str(exact(value)) for value in ("25%", 0.9, 1 - 0.9, 1 - 2 / 3, "1 - p")]
    ['1/4', '9/10', '1/10', '1/3', '1 - p']
    """
    if isinstance(value, str):
        return mpq(value) if _PLAIN.fullmatch(value) else _plain_if_constant(parse(value))
    if type(value) is float:
        return intended(np.float64(value))
    if isinstance(value, Rational):
        return mpq(int(value.numerator), int(value.denominator))
    if isinstance(value, np.bool_):
        return mpq(int(value))
    if isinstance(value, Decimal) or (isinstance(value, sp.Float) and not _fits_double(value)):
        return exact(str(value))
    if is_float(value):
        return intended(machine_float(value))
    if isinstance(value, sp.Expr) and not value.is_Matrix:
        return _expression(value)
    raise MDPError(f"{quoted(value)} is not a number. Give an int, float, Fraction, SymPy expression or text.")


def _fits_double(value: sp.Float) -> bool:
    return bool(value._prec <= 53 and (value.is_zero or 1e-300 < abs(value) < 1e300))


def _expression(value: sp.Expr) -> Number:
    value = value.xreplace({part: to_sympy(exact(part)) for part in value.atoms(sp.Float)})
    if value.has(sp.nan, sp.oo, -sp.oo, sp.zoo) or value.is_extended_real is False:
        raise MDPError(f"{quoted(value)} is not a finite real number. Give one that is.")
    return _plain_if_constant(value)


def _plain_if_constant(value: sp.Expr) -> Number:
    """A 0 or a 1 in disguise would slip past the tests for an impossible edge and for no discount."""
    if value.is_Atom:
        return from_sympy(value)
    try:
        simple = sp.expand(value) if value.is_number else FunctionField([value]).element(value).constant()
    except ZeroDivisionError:
        raise MDPError(f"{quoted(value)} divides by zero. Mend the denominator.") from None
    return from_sympy(simple) if simple is not None and simple.is_Rational else value


def named(name: str, value: object) -> Number:
    """As `exact`, with the name of the option or place in any error."""
    try:
        return exact(value)
    except MDPError as error:
        raise MDPError(f"{name}: {error}") from None


def is_negative(number: Number) -> bool:
    """For sure, if it has symbols."""
    return bool(number.is_negative if is_symbolic(number) else number < 0)


def outside_unit_interval(number: Number) -> bool:
    """Whether it is certain that the number is below 0 or above 1."""
    if is_symbolic(number):
        if number.is_Symbol and number.is_extended_real is None:
            return False  # SymPy takes a millisecond to find that it knows nothing
        return bool(number.is_negative or (number - 1).is_positive)
    return not 0 <= number <= 1


def exploration_rate(value: NumberLike) -> Number:
    epsilon = named("epsilon", value)
    if outside_unit_interval(epsilon):
        raise MDPError(f"epsilon is {short_text(epsilon)}. Give a chance of exploring from 0 to 1, such as 0.1.")
    return epsilon


def discount(value: object) -> Number:
    gamma = named("gamma", value)
    if gamma == 1 and is_float(value) and value < 1:
        gamma = mpq(shortest_decimal(value))
    if outside_unit_interval(gamma):
        raise MDPError(f"gamma is {short_text(gamma)}. Give a discount from 0 to 1, such as 0.9.")
    return gamma
