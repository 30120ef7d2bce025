"""The linear systems that this layer solves, and their solutions.

A system reads  diagonal * x = constant + coupling x.  Its coupling is non-negative, no row of it sums to
more than the diagonal, and it has one solution. Its matrix is then an M-matrix: elimination needs no
pivoting, the inverse is non-negative, and the determinant is at most the product of the diagonal.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import sympy as sp
from gmpy2 import gcd, lcm, mpq, mpz

from mdpsolve.algebra.sparse import Array, Sparse, add_multiples, objects, product
from mdpsolve.algebra.symbolic import assembly

Whole: TypeAlias = int | mpz


class Scalar(Protocol):
    """What the numbers of every domain can do. They have no order, and only an exact division."""

    def __add__(self, other: Any, /) -> Scalar: ...
    def __sub__(self, other: Any, /) -> Scalar: ...
    def __mul__(self, other: Any, /) -> Scalar: ...
    def __floordiv__(self, other: Any, /) -> Scalar: ...
    def __neg__(self) -> Scalar: ...


def whole(number: Scalar) -> Whole:
    """A number that is known to be from the domain of integers."""
    assert isinstance(number, int | mpz)
    return number


@dataclass(frozen=True, eq=False)
class System:
    diagonal: Array
    coupling: Sparse
    constant: Array

    @property
    def size(self) -> int:
        return len(self.diagonal)

    def apply(self, vector: Array) -> Array:
        """The system's matrix times a vector."""
        return np.asarray(product(self.diagonal, vector) - self.coupling.dot(vector))

    def checked(self, solution: Vector) -> Vector:
        """The solution, once substitution has confirmed it."""
        if any(add_multiples(self.apply(solution.scaled), self.constant, -solution.denominator)):
            raise AssertionError("a solution failed its own equations")
        return solution

    def without_self_terms(self) -> System:
        """The same system with each unknown's own term moved to the left."""
        own = self.coupling.row == self.coupling.column
        if not own.any():
            return self
        diagonal = self.diagonal.copy()
        diagonal[self.coupling.column[own]] -= self.coupling.entry[own]
        return System(diagonal, self.coupling.keep(~own), self.constant)

    def in_objects(self) -> System:
        """The same system in numbers that cannot overflow."""
        diagonal, entry, constant = (
            part.astype(object, copy=False) for part in (self.diagonal, self.coupling.entry, self.constant)
        )
        return System(diagonal, self.coupling.with_entries(entry), constant)

    def permuted(self, order: Array) -> System:
        return System(self.diagonal[order], self.coupling.permuted(order), self.constant[order])


@dataclass(frozen=True, eq=False)
class Vector:
    """The numbers `scaled / denominator`, unreduced. An entry of `scaled` may itself be a fraction.

    Coupled unknowns share one long denominator, and reducing each of them would cost more than solving.
    """

    scaled: Array
    denominator: Scalar = 1

    def is_whole(self) -> bool:
        return mpq not in set(map(type, self.scaled.tolist()))

    def in_integers(self) -> Vector:
        if self.is_whole():
            return Vector(objects(map(mpz, self.scaled)), mpz(whole(self.denominator)))
        unit = lcm(*{value.denominator for value in self.scaled})
        return Vector(objects(map(mpz, self.scaled * unit)), self.denominator * unit)

    def over_least_denominator(self) -> Vector:
        values = self.in_integers()
        common = gcd(whole(values.denominator), *values.scaled)
        return Vector(values.scaled // common, values.denominator // common)


class Quotient(NamedTuple):
    """A rational not yet reduced: the gcd of two long integers costs far more than rounding their ratio."""

    above: Whole | mpq
    below: Whole

    def to_sympy(self) -> sp.Rational:
        reduced = mpq(self.above, self.below)
        return assembly.fraction(int(reduced.numerator), int(reduced.denominator))

    def __float__(self) -> float:
        try:
            return int(self.above.numerator) / int(self.above.denominator * self.below) + 0.0  # never -0.0
        except OverflowError:
            return math.inf if (self.above > 0) == (self.below > 0) else -math.inf
