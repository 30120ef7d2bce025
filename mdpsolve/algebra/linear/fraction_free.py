"""Sparse elimination without fractions (Bareiss), for integers or polynomials, where a gcd would cost too much.

Every entry stays a minor of the matrix, so each division is exact. A row that a step does not touch would only be
scaled, and that waits until the row is next used.
"""

from collections.abc import Collection
from typing import Any

from mdpsolve.algebra.linear.elimination import Equation, pivots
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import objects


def solve_without_fractions(
    system: System, most_updates: float = float("inf"), long_rows: Collection[int] = ()
) -> Vector:
    """The denominator is the determinant. Long rows come last, as every minor after them is long too."""
    equations, order = Equation.all_of(system.without_self_terms()), []
    last: Any = 1
    divisors = [last] * len(equations)
    for pivot, users in pivots(equations, most_updates, long_rows):
        source, divisor = equations[pivot], divisors[pivot]
        if divisor is not last:
            source.diagonal, source.constant = source.diagonal * last // divisor, source.constant * last // divisor
            source.terms = {unknown: weight * last // divisor for unknown, weight in source.terms.items()}
        order.append(pivot)
        last = source.diagonal
        for row in users:
            target, divisor = equations[row], divisors[row]
            share = target.terms.pop(pivot)
            terms, diagonal = (
                {unknown: weight * last for unknown, weight in target.terms.items()},
                target.diagonal * last,
            )
            for unknown, weight in source.terms.items():
                if unknown == row:
                    diagonal -= share * weight
                else:
                    terms[unknown] = terms[unknown] + share * weight if unknown in terms else share * weight
            target.terms = {unknown: weight // divisor for unknown, weight in terms.items()}
            target.diagonal = diagonal // divisor
            target.constant = (target.constant * last + share * source.constant) // divisor
            divisors[row] = last

    scaled: list[Any] = [None] * len(equations)
    for pivot in reversed(order):
        equation = equations[pivot]
        known = (scaled[unknown] * weight for unknown, weight in equation.terms.items())
        scaled[pivot] = sum(known, equation.constant * last) // equation.diagonal
    return Vector(objects(scaled), last)
