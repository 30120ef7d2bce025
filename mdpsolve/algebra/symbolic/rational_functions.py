"""Quotients of polynomials in any number of symbols, on FLINT's polynomial arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, reduce
from typing import Any

import sympy as sp
from flint import fmpq_mpoly, fmpz_mpoly_ctx, fmpz_poly
from gmpy2 import mpq

from mdpsolve.algebra.linear.system import Scalar, Vector
from mdpsolve.algebra.sparse import objects
from mdpsolve.algebra.symbolic import assembly
from mdpsolve.errors import MDPError

Terms = Iterable[tuple[tuple[int, ...], int]]
"""A polynomial as the powers and the coefficient of each term."""

_FRACTIONS = int, mpq

MOST_TERMS = 50_000
_MOST_TERM_PRODUCTS = 10**8


def _too_large() -> MDPError:
    return MDPError(
        f"the closed form grows past {MOST_TERMS:,} terms, which is the limit. "
        "Give some of the symbols numbers, or keep the equations unsolved with bellman_equations."
    )


def _times(first: Any, second: Any) -> Any:
    """FLINT ends the process if it runs out of memory, so a product is bounded before it is made."""
    products = len(first) * len(second)
    if products > 20 * MOST_TERMS:
        dense = math.prod(int(a + b + 1) for a, b in zip(first.degrees(), second.degrees(), strict=True))
        if products > _MOST_TERM_PRODUCTS or dense > 200 * MOST_TERMS:
            raise _too_large()
    return first * second


def _terms(polynomial: Any) -> Terms:
    return tuple(
        zip((tuple(map(int, powers)) for powers in polynomial.monoms()), map(int, polynomial.coeffs()), strict=True)
    )


def _ring(symbol_count: int) -> Any:
    return fmpz_mpoly_ctx.get(("x", symbol_count), "deglex")


def _key_of(symbol_count: int, terms: Terms) -> Key:
    return Key(_ring(symbol_count).from_dict(dict(terms)))


class Key:
    """A polynomial as the key of a dict. FLINT's have no hash, and their text is slow to make."""

    __slots__ = ("_hash", "polynomial")

    def __init__(self, polynomial: Any) -> None:
        self.polynomial = polynomial
        self._hash = hash(polynomial(*range(3, 3 + polynomial.context().nvars())))

    def __reduce__(self) -> tuple[Callable[..., Key], tuple[int, Terms]]:
        return _key_of, (self.polynomial.context().nvars(), _terms(self.polynomial))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and bool(self.polynomial == other.polynomial)


def factored(polynomial: Any) -> tuple[int, list[tuple[Any, int]]]:
    """A sign, and each irreducible factor with its power. Their leading coefficients are positive."""
    if 1 in (degrees := polynomial.degrees()):
        # a * x + b can shed only what a and b share.
        place = degrees.index(1)
        shared = polynomial.derivative(place).gcd(polynomial.subs({place: 0}))
        (sign, factors), rest = factored(shared), polynomial / shared
        own = 1 if rest.leading_coefficient() > 0 else -1
        return sign * own, [*factors, (rest * own, 1)]
    # It goes by way of fractions, because python-flint overflows as it sorts integer factors with long coefficients.
    content, factors = fmpq_mpoly(polynomial).factor()
    whole = polynomial.context().from_dict
    return int(content > 0) - int(content < 0), [(whole({x: c.p for x, c in f.terms()}), int(k)) for f, k in factors]


def _is_whole_power(expression: sp.Expr) -> bool:
    return bool(expression.is_Pow and expression.exp.is_Integer)


def _indeterminates(expression: sp.Expr) -> Iterator[sp.Expr]:
    if expression.is_Add or expression.is_Mul or _is_whole_power(expression):
        for argument in expression.args:
            yield from _indeterminates(argument)
    elif not expression.is_Rational:
        yield expression


class FunctionField:
    """The rational functions of what some expressions hold. A part such as sqrt(2) counts as a symbol."""

    def __init__(self, expressions: Iterable[sp.Expr]) -> None:
        found = {part for expression in expressions for part in _indeterminates(expression)}
        self.indeterminates: list[sp.Expr] = sorted(found, key=sp.default_sort_key)
        self._ring = _ring(max(len(found), 1))
        self._generators = dict(zip(self.indeterminates, self._ring.gens(), strict=False))
        self._is_plain = all(x.is_Symbol for x in self.indeterminates)
        self._one = self._ring.constant(1)
        self.monomial = cache(self._monomial)
        self._read = lru_cache(maxsize=2**14)(self._reading)
        self.written = lru_cache(maxsize=4)(self._written)  # values share their denominator
        self._as_sympy = lru_cache(maxsize=4)(self._writing)

    def __reduce__(self) -> tuple[type, tuple[list[sp.Expr]]]:
        return type(self), (self.indeterminates,)

    def element(self, value: Any) -> RationalFunction:
        """The element equal to an exact number or a SymPy expression."""
        if isinstance(value, RationalFunction):
            return value
        constant = self._ring.constant
        if not isinstance(value, sp.Expr) or value.is_Rational:
            return RationalFunction(self, constant(int(value.numerator)), constant(int(value.denominator)))
        return self._read(value)

    def _reading(self, value: sp.Expr) -> RationalFunction:
        if value.is_Add:
            return sum(map(self.element, value.args), self.element(0))
        if value.is_Mul:
            return math.prod(map(self.element, value.args), start=self.element(1))
        if _is_whole_power(value):
            base, exponent = self.element(value.base), abs(int(value.exp))
            power = RationalFunction(self, base.above**exponent, base.below**exponent)
            return power if value.exp > 0 else 1 / power
        return RationalFunction(self, self._generators[value], self._one)

    def denominator(self, number: Any) -> RationalFunction:
        return RationalFunction(self, self.element(number).below, self._one)

    def over_one_denominator(self, numbers: Vector) -> Vector:
        """The same numbers as polynomials over a polynomial, so that sums of them need no gcd."""
        functions, one = list(map(self.element, numbers.scaled)), self._one
        common = reduce(lambda held, f: _times(held, f.below / held.gcd(f.below)), functions, one)
        aboves = (RationalFunction(self, _times(f.above, common / f.below), one) for f in functions)
        return Vector(objects(aboves), RationalFunction(self, common, one) * numbers.denominator)

    def polynomial(self, terms: dict[tuple[int, ...], Any]) -> RationalFunction:
        return RationalFunction(self, self._ring.from_dict(terms), self._one)

    def from_terms(self, above: Terms, below: Terms) -> RationalFunction:
        return RationalFunction(self, self._ring.from_dict(dict(above)), self._ring.from_dict(dict(below)))

    def in_one_symbol(self, polynomial: fmpz_poly, symbol: sp.Expr) -> RationalFunction:
        [powers] = self._generators[symbol].monoms()
        terms = {tuple(k * one for one in powers): c for k, c in enumerate(polynomial.coeffs()) if c}
        return self.polynomial(terms)

    def quotient(self, above: Scalar, below: Scalar) -> sp.Expr:
        return (self.element(above) / below).to_sympy()

    def polynomial_to_sympy(self, polynomial: Any) -> sp.Expr:
        return self._as_sympy(Key(polynomial))

    def _writing(self, key: Key) -> sp.Expr:
        return self._written(zip(key.polynomial.monoms(), map(int, key.polynomial.coeffs()), strict=True))

    def _monomial(self, powers: tuple[int, ...]) -> tuple[sp.Expr, ...]:
        return assembly.monomial(zip(self.indeterminates, map(int, powers), strict=False))

    def _written(self, terms: Terms) -> sp.Expr:
        """Assembled as SymPy would leave it, since its own constructors take ten times as long as the solving."""
        if self._is_plain:
            return assembly.polynomial((coefficient, self.monomial(powers)) for powers, coefficient in terms)
        return sp.Add(*(sp.Mul(c, *map(pow, self.indeterminates, map(int, powers))) for powers, c in terms))

    def ratio(self, above: sp.Expr, below: sp.Expr) -> sp.Expr:
        return assembly.ratio(above, below) if self._is_plain else above / below


class RationalFunction:
    """above / below in lowest terms. It mixes with integers and fractions in arithmetic."""

    __slots__ = ("above", "below", "field")

    def __init__(self, field: FunctionField, above: Any, below: Any) -> None:
        self.field, self.above, self.below = field, above, below
        if len(above) > MOST_TERMS or len(below) > MOST_TERMS:
            raise _too_large()

    def __reduce__(self) -> tuple[Callable[..., RationalFunction], tuple[Terms, Terms]]:
        """FLINT's polynomials in several symbols cannot be pickled."""
        return self.field.from_terms, (_terms(self.above), _terms(self.below))

    def __bool__(self) -> bool:
        return not self.above.is_zero()

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.field, -self.above, self.below)

    def __add__(self, value: Scalar) -> RationalFunction:
        other = self.field.element(value)
        if self.below.is_one() and other.below.is_one():
            return RationalFunction(self.field, self.above + other.above, self.below)
        common = self.below.gcd(other.below)
        own, others = self.below / common, other.below / common
        above = _times(self.above, others) + _times(other.above, own)
        cancelled = above.gcd(common)
        return RationalFunction(self.field, above / cancelled, _times(own, other.below / cancelled))

    def __mul__(self, value: Scalar) -> RationalFunction:
        if isinstance(value, _FRACTIONS) and value:
            return self._scaled(int(value.numerator), int(value.denominator))
        other = self.field.element(value)
        if self.below.is_one() and other.below.is_one():
            return RationalFunction(self.field, _times(self.above, other.above), self.below)
        first, second = self.above.gcd(other.below), other.above.gcd(self.below)
        above = _times(self.above / first, other.above / second)
        return RationalFunction(self.field, above, _times(self.below / second, other.below / first))

    def _scaled(self, above: int, below: int) -> RationalFunction:
        """By a fraction other than 0, which needs no gcd of polynomials."""
        if above == below:
            return self
        if below == 1 and self.below.is_one():
            return RationalFunction(self.field, self.above * above, self.below)
        first, second = self.above.content().gcd(below), self.below.content().gcd(above)
        if first == second == 1:
            return RationalFunction(self.field, self.above * above, self.below * below)
        return RationalFunction(
            self.field, self.above / first * (above // second), self.below / second * (below // first)
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, value: Scalar) -> RationalFunction:
        return self + -self.field.element(value)

    def __rsub__(self, value: Scalar) -> RationalFunction:
        return -self + self.field.element(value)

    def __truediv__(self, value: Scalar) -> RationalFunction:
        other = self.field.element(value)
        if other and self.below.is_one() and other.below.is_one():
            common = self.above.gcd(other.above)
            return RationalFunction(self.field, self.above / common, other.above / common)
        return self * other._inverse()

    __floordiv__ = __truediv__

    def __rtruediv__(self, value: Scalar) -> RationalFunction:
        return self._inverse() * value

    __rfloordiv__ = __rtruediv__

    def _inverse(self) -> RationalFunction:
        if not self:
            raise ZeroDivisionError
        return RationalFunction(self.field, self.below, self.above)

    def gcd(self, other: RationalFunction) -> RationalFunction:
        """Of the numerators."""
        return RationalFunction(self.field, self.above.gcd(other.above), self.below**0)

    def constant(self) -> sp.Expr | None:
        return self.to_sympy() if self.above.is_constant() and self.below.is_constant() else None

    def to_sympy(self) -> sp.Expr:
        """Written as people do: 1/(1 - x) rather than -1/(x - 1)."""
        sign = 1 if self.below.coeffs()[-1] > 0 else -1
        write = self.field.polynomial_to_sympy
        return self.field.ratio(write(self.above * sign), write(self.below * sign))
