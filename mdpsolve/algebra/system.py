"""The linear systems that this layer solves, and their solutions.

A system reads  diagonal * x = constant + coupling x.  Its coupling is non-negative, no row of it sums to
more than the diagonal, and it has one solution. Its matrix is then an M-matrix: elimination needs no
pivoting, the inverse is non-negative, and the determinant is at most the product of the diagonal.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gmpy2 import lcm, mpz

from mdpsolve.algebra.sparse import Array, Sparse, boxed, objects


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
        product: Array = self.diagonal * vector - self.coupling.dot(vector)
        return product

    def checked(self, solution: Vector) -> Vector:
        """The solution, once substitution has confirmed it."""
        if any(self.apply(solution.scaled) - self.constant * boxed(solution.denominator)):
            raise AssertionError("a solution failed its own equations")
        return solution

    def without_self_terms(self) -> System:
        """The same system with each unknown's own term moved to the left."""
        own = self.coupling.row == self.coupling.column
        diagonal = self.diagonal.copy()
        diagonal[self.coupling.column[own]] -= self.coupling.entry[own]
        return System(diagonal, self.coupling.keep(~own), self.constant)

    def permuted(self, order: Array) -> System:
        return System(self.diagonal[order], self.coupling.permuted(order), self.constant[order])


@dataclass(frozen=True, eq=False)
class Vector:
    """The numbers `scaled / denominator`, unreduced. An entry of `scaled` may itself be a fraction.

    Coupled unknowns share one long denominator, and reducing each of them would cost more than solving.
    """

    scaled: Array
    denominator: Any = 1

    def in_integers(self) -> Vector:
        unit = lcm(*{value.denominator for value in self.scaled})
        return Vector(objects(map(mpz, self.scaled * unit)), self.denominator * unit)
