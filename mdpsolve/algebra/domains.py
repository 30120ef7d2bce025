"""The three kinds of number that the solvers compute in. Each can hold a number, solve a system and give a value back.

Integers serve a model without symbols, and polynomials one with a single symbol. Both are kept over a common
denominator. Rational functions serve several symbols, and need none.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, TypeAlias, cast

import numpy as np
import sympy as sp
from gmpy2 import gcd, mpq

from mdpsolve.algebra.linear.fraction_free import solve_without_fractions
from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.linear.system import Quotient, Scalar, System, Vector, whole
from mdpsolve.algebra.sparse import Array, boxed, objects, signs
from mdpsolve.algebra.symbolic import polynomials
from mdpsolve.algebra.symbolic.packing import solve_packed
from mdpsolve.algebra.symbolic.polynomials import PolynomialRing, as_polynomial
from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction

Order: TypeAlias = Callable[[Vector], Array]
"""Gives the sign of each number. Polynomials have an order only near a point: see `SignsAtPoint`."""

UNKNOWN_SIGN = 2


class Integers:
    indeterminates: Sequence[sp.Expr] = ()
    solve = staticmethod(solve_exactly)
    quotient: Callable[[Any, Any], Quotient] = Quotient
    gcd: Callable[[Any, Any], Scalar] = staticmethod(gcd)

    def shortened(self, numbers: Vector) -> Vector:
        """The same numbers, with a shorter denominator where finding it repays the time."""
        return numbers

    def parts(self, number: mpq | sp.Expr | int) -> tuple[int, int]:
        return int(number.numerator), int(number.denominator)

    def signs(self, numbers: Vector) -> Array:
        return signs(numbers.scaled) * (1 if whole(numbers.denominator) > 0 else -1)

    def quotients(self, aboves: Array, belows: Sequence[Scalar]) -> Vector:
        fractions = Vector(objects(map(mpq, aboves, map(whole, belows))))
        return fractions.in_integers() if len(aboves) == 1 else fractions


class Polynomials(PolynomialRing):
    lcm, quotients = staticmethod(polynomials.lcm), staticmethod(polynomials.over_common_denominator)
    shortened = staticmethod(polynomials.in_lowest_terms)

    def solve(self, system: System) -> Vector:
        from mdpsolve.algebra.symbolic.polynomial_systems import solve_polynomial

        return solve_polynomial(system, self)

    def gcd(self, first: Scalar, second: Scalar) -> Scalar:
        return as_polynomial(first).gcd(as_polynomial(second))


class RationalFunctions(FunctionField):
    lcm = staticmethod(math.lcm)  # of the denominators of `parts`, which are whole numbers

    def gcd(self, first: Scalar, second: Scalar) -> Scalar:
        return 1 if first == 1 or second == 1 else self.element(first).gcd(self.element(second))

    def shortened(self, numbers: Vector) -> Vector:
        return numbers if numbers.denominator == 1 else Vector(numbers.scaled * (1 / self.element(numbers.denominator)))

    def parts(self, number: mpq | sp.Expr | int) -> tuple[RationalFunction | int, int]:
        """A constant denominator is split off, as sums and products of polynomials need no gcd."""
        if isinstance(number, mpq):
            return INTEGERS.parts(number)
        function = self.element(number)
        below = abs(int(function.below.leading_coefficient())) if function.below.is_constant() else 1
        return function * below, below

    def solve(self, system: System) -> Vector:
        return solve_packed(system, self) or solve_exactly(system, symbolic=True)

    def solve_over_determinant(self, system: System) -> Vector:
        """The denominator is the determinant, but for a constant factor."""
        return solve_packed(system, self) or solve_without_fractions(system)

    def signs(self, numbers: Vector) -> Array:
        """As far as the symbols' assumptions tell them, and otherwise `UNKNOWN_SIGN`."""
        values = (self.quotient(above, numbers.denominator) for above in numbers.scaled)
        return np.array(
            [0 if x == 0 else 1 if x.is_positive else -1 if x.is_negative else UNKNOWN_SIGN for x in values]
        )

    def quotients(self, aboves: Array, belows: Sequence[Scalar]) -> Vector:
        return Vector(objects(map(self.element, aboves)) / objects(belows))


Domain: TypeAlias = Integers | Polynomials | RationalFunctions
INTEGERS = Integers()


def domain_of(expressions: Iterable[sp.Expr], *, polynomial: bool = False) -> Domain:
    """The numbers for a call that holds these expressions. `polynomial` asks for polynomials, if one symbol is all."""
    if not (expressions := list(expressions)):
        return INTEGERS
    functions = RationalFunctions(expressions)
    first, *others = functions.indeterminates
    return Polynomials(cast(sp.Symbol, first)) if polynomial and not others else functions


def all_parts(domain: Domain, numbers: Iterable[mpq | sp.Expr | int]) -> tuple[Array, Array]:
    """The numerators and the denominators."""
    parts = objects(chain.from_iterable(map(domain.parts, numbers)))
    return parts[::2], parts[1::2]


def difference(domain: Domain, first: Vector, second: Vector) -> Vector:
    common = domain.gcd(first.denominator, second.denominator)
    ours, theirs = second.denominator // common, first.denominator // common
    return domain.shortened(
        Vector(first.scaled * boxed(ours) - second.scaled * boxed(theirs), first.denominator * ours)
    )
