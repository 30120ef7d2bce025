"""Sparse Gaussian elimination over any exact field: rationals, or rational functions of symbols."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.linear.system import System

_ONE = mpq(1)
# Removing an unknown at this cost adds no more entries than it takes away.
_ALWAYS_CHEAP = 4


class FillInError(Exception):
    """Elimination needs more updates than it was allowed."""


@dataclass(slots=True)
class Equation:
    """diagonal * x = constant + the sum of terms[j] * x_j, over unknowns other than its own."""

    diagonal: Any
    constant: Any
    """It may be a whole row, for several right-hand sides, and so stands first in each product."""
    terms: dict[int, Any]

    @classmethod
    def all_of(cls, system: System) -> list[Self]:
        return list(map(cls, system.diagonal, system.constant, system.coupling.as_dicts()))


def pivots(
    equations: list[Equation], most_updates: float, late: Collection[int] = ()
) -> Iterator[tuple[int, set[int]]]:
    """Each unknown with the rows that have it, which the caller is to rid of it.

    Those come first whose removal updates few entries (Markowitz's rule). The `late` ones wait for all others.
    """
    users: list[set[int]] = [set() for _ in equations]
    for row, equation in enumerate(equations):
        for unknown in equation.terms:
            users[unknown].add(row)

    waiting, limit = [unknown for unknown in range(len(equations)) if unknown not in late], _ALWAYS_CHEAP
    while waiting or late:
        if not waiting:
            waiting, late = sorted(late), ()
        progress.report("eliminating", len(equations) - len(waiting), len(equations))
        costly = []
        for pivot in waiting:
            rows, unknowns = users[pivot], equations[pivot].terms
            cost = len(rows) * len(unknowns)
            if cost > limit:
                costly.append(pivot)
                continue
            if (most_updates := most_updates - cost) < 0:
                raise FillInError
            for unknown in unknowns:
                users[unknown] |= rows
                users[unknown] -= {pivot, unknown}
            yield pivot, rows
        waiting = costly
        limit = max(_ALWAYS_CHEAP, min((len(users[x]) * len(equations[x].terms) for x in waiting), default=0) * 5 // 4)


def eliminate(equations: list[Equation], most_updates: float = float("inf")) -> list[Any]:
    for equation in equations:
        equation.diagonal *= _ONE  # so that dividing by it is exact
    order: list[int] = []
    for pivot, users in pivots(equations, most_updates):
        source = equations[pivot]
        order.append(pivot)
        for row in users:
            target = equations[row]
            terms = target.terms
            share = terms.pop(pivot) / source.diagonal
            if source.constant:
                target.constant = target.constant + source.constant * share
            for unknown, weight in source.terms.items():
                if unknown == row:
                    target.diagonal = target.diagonal - share * weight
                elif unknown in terms:
                    terms[unknown] = share * weight + terms[unknown]
                else:
                    terms[unknown] = share * weight

    solution: list[Any] = [None] * len(equations)
    for pivot in reversed(order):
        equation = equations[pivot]
        total = equation.constant
        for unknown, weight in equation.terms.items():
            total = total + solution[unknown] * weight
        solution[pivot] = total / equation.diagonal
    return solution
