"""The solutions of integer systems after one equation has changed (Sherman and Morrison).

The other equations allow only one direction in which a solution can move, whatever their constants are. One solve
finds it, and the new equation says how far to go.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from gmpy2 import lcm

from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.linear.system import System, Vector, whole
from mdpsolve.algebra.sparse import Array


def _left_side(system: System, row: int, numbers: Array) -> Array:
    return np.asarray(system.diagonal[[row]] * numbers[[row]] - system.coupling.take(slice(row, row + 1)).dot(numbers))


def updated(before: System, row: int, solutions: Sequence[Vector], systems: Sequence[System]) -> Iterator[Vector]:
    """Each solution fits its system in all but that row. In the other rows, each system has the matrix of `before`."""
    push = np.zeros(before.size, dtype=object)
    push[row] = lcm(*(whole(each.denominator) for each in solutions))  # the direction is then nearly whole
    direction = solve_exactly(replace(before, constant=push)).in_integers().scaled
    for solution, system in zip(solutions, systems, strict=True):
        [slope] = _left_side(system, row, direction)
        [missing] = system.constant[[row]].astype(object) * solution.denominator - _left_side(
            system, row, solution.scaled
        )
        yield Vector(
            solution.scaled * slope + direction * missing, solution.denominator * slope
        ).over_least_denominator()
