"""Sparse Gaussian elimination over any exact field: rationals, or rational functions of symbols."""

import heapq
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.system import System


class FillInError(Exception):
    """Elimination needs more updates than it was allowed."""


@dataclass(slots=True)
class Equation:
    """diagonal * x = constant + the sum of terms[j] * x_j, over unknowns other than its own."""

    diagonal: Any
    constant: Any
    terms: dict[int, Any]

    @classmethod
    def all_of(cls, system: System) -> list[Self]:
        column, entry = system.coupling.column.tolist(), system.coupling.entry.tolist()
        spans = (slice(*bounds) for bounds in pairwise(system.coupling.start.tolist()))
        terms = (dict(zip(column[span], entry[span], strict=True)) for span in spans)
        return list(map(cls, system.diagonal, system.constant, terms))


def eliminate(equations: list[Equation], most_updates: float = float("inf")) -> list[Any]:
    """Solve, always taking the unknown whose removal updates the fewest entries (Markowitz's rule)."""
    users: list[set[int]] = [set() for _ in equations]
    for row, equation in enumerate(equations):
        equation.diagonal *= mpq(1)  # so that dividing by it is exact
        for unknown in equation.terms:
            users[unknown].add(row)

    def cost(unknown: int) -> int:
        return len(users[unknown]) * len(equations[unknown].terms)

    queue = sorted((cost(unknown), unknown) for unknown in range(len(equations)))
    removed: dict[int, Equation] = {}
    while queue:
        queued_cost, pivot = heapq.heappop(queue)
        if pivot in removed or queued_cost != cost(pivot):
            continue
        most_updates -= queued_cost
        if most_updates < 0:
            raise FillInError
        progress.report("eliminating", len(removed), len(equations))
        source = removed[pivot] = equations[pivot]
        for unknown in source.terms:
            users[unknown].remove(pivot)
        for row in users[pivot]:
            target = equations[row]
            share = target.terms.pop(pivot) / source.diagonal
            target.constant = target.constant + share * source.constant
            for unknown, weight in source.terms.items():
                if unknown == row:
                    target.diagonal = target.diagonal - share * weight
                else:
                    target.terms[unknown] = share * weight + target.terms.get(unknown, 0)
                    users[unknown].add(row)
        for touched in users[pivot].union(source.terms):
            heapq.heappush(queue, (cost(touched), touched))

    solution: list[Any] = [None] * len(equations)
    for pivot, equation in reversed(removed.items()):
        known = (weight * solution[unknown] for unknown, weight in equation.terms.items())
        solution[pivot] = sum(known, equation.constant) / equation.diagonal
    return solution
