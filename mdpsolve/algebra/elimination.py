"""Sparse Gaussian elimination over any exact field: rationals, or rational functions of symbols."""

import heapq
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from gmpy2 import mpq

from mdpsolve import progress
from mdpsolve.algebra.sparse import Array, objects
from mdpsolve.algebra.system import System

_ONE = mpq(1)


class FillInError(Exception):
    """Elimination needs more updates than it was allowed."""


@dataclass(slots=True)
class _Equation:
    """diagonal * x = constant + the sum of terms[j] * x_j."""

    diagonal: Any
    constant: Any
    terms: dict[int, Any]


def substitute(system: System, block_start: Array, most_updates: float = float("inf")) -> Array:
    """Solve a block lower triangular system without self terms, one block after another."""
    start, column = system.coupling.start.tolist(), system.coupling.column.tolist()
    entry, constant = system.coupling.entry.tolist(), system.constant.tolist()
    diagonal = system.diagonal.tolist()
    solution: list[Any] = []
    for low, high in pairwise(block_start.tolist()):
        if not low % 1024:
            progress.report("substituting", low, system.size)
        if high - low == 1:
            total = constant[low]
            for k in range(start[low], start[high]):
                total = total + entry[k] * solution[column[k]]
            solution.append(total * _ONE / diagonal[low])
            continue
        equations = []
        for row in range(low, high):
            equation = _Equation(diagonal[row] * _ONE, constant[row], {})
            for k in range(start[row], start[row + 1]):
                if column[k] < low:
                    equation.constant = equation.constant + entry[k] * solution[column[k]]
                else:
                    equation.terms[column[k] - low] = entry[k]
            equations.append(equation)
        solution += _eliminate(equations, most_updates)
    return objects(solution)


def _eliminate(equations: list[_Equation], most_updates: float) -> list[Any]:
    """Always take the unknown whose removal updates the fewest entries (Markowitz's rule)."""
    users: list[set[int]] = [set() for _ in equations]
    for row, equation in enumerate(equations):
        for unknown in equation.terms:
            users[unknown].add(row)

    def cost(unknown: int) -> int:
        return len(users[unknown]) * len(equations[unknown].terms)

    queue = sorted((cost(unknown), unknown) for unknown in range(len(equations)))
    removed: dict[int, _Equation] = {}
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
