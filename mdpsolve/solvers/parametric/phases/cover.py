"""Cover the plane with phases: the parts in which one policy and one set of formulas are optimal.

Solving at a point asks for the signs of some polynomials, and its answer holds wherever they have those signs. With
a discount or a horizon the values are continuous, so it also holds where some of them are 0. Otherwise each such
curve and each corner is solved too, and one that no neighbour fits is a phase of its own.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.symbolic.plane.points import SignsInPlane
from mdpsolve.algebra.symbolic.plane.sweep import Patch, sweep
from mdpsolve.errors import MDPError
from mdpsolve.model.numbers.text import decimal_text
from mdpsolve.solvers.parametric.near_point import Problem, formulas, says_the_same
from mdpsolve.solvers.parametric.phases.area import Area, degree_in
from mdpsolve.solvers.parametric.phases.diagram import PhaseDiagram
from mdpsolve.solvers.parametric.phases.proofs import Proof, proof_for
from mdpsolve.solvers.results.answers import Solution

MOST_STATES, MOST_DEGREE_PRODUCT, MOST_ANSWERS = 100, 150, 2000

_SMALLER = "Narrow the ranges, use a smaller model, or give one symbol a number and vary the other."


class _Cover:
    def __init__(self, problem: Problem, area: Area) -> None:
        self._problem, self._area = problem, area
        self._recent: list[Proof] = []
        """The last to be used comes first, as it is likely to be near."""
        self._alike: dict[object, list[Proof]] = {}

    def __call__(self, point: SignsInPlane) -> Proof | None:
        if not self._area.holds(point):
            return None
        progress.report("finding regions", len(self._recent))
        if proof := proof_for(self._problem, self._recent, point):
            self._recent.remove(proof)
        elif not (proof := self._solved(point)):
            return None
        self._recent.insert(0, proof)
        return proof

    def _solved(self, point: SignsInPlane) -> Proof | None:
        if len(self._recent) >= MOST_ANSWERS:
            raise MDPError(f"the diagram has over {MOST_ANSWERS:,} pieces, which is the limit. {_SMALLER}")
        problem, known = self._problem, len(point.asked)
        try:
            result = problem.solve_at(point, self._recent[0].result.choices.policy if self._recent else None)
        except MDPError as error:
            if not point.is_general:
                return None  # the total has no limit, on this curve alone
            raise MDPError(f"near {_place(point)}: {error} Or narrow the ranges with between=.") from None
        curves = [*self._area.curves, *point.asked[known:], *(c for c in point.asked if not point.side_of(c))]
        proof = Proof(result, {curve: point.side_of(curve) for curve in curves})
        read = result.v.values() if isinstance(result, Solution) else formulas(result)  # v keeps what it has read
        alike = self._alike.setdefault((*read, proof.zeros), [])
        if twin := next((other for other in alike if says_the_same(other.result, result)), None):
            return replace(proof, twin=twin)
        alike.append(proof)
        return proof


def _place(point: SignsInPlane) -> str:
    plane, x, y = point.line.plane, point.line.x, point.y
    height = f"just above {decimal_text(y.approximation(6))}" if y else "very low"
    return f"{plane.x} = {decimal_text(x.approximation(6))}, with {plane.y} {height}"


def _require_small(problem: Problem, symbols: list[sp.Symbol]) -> None:
    first, second = (degree_in(problem, symbol) for symbol in symbols)
    if (states := len(problem.question.table.deciding)) > MOST_STATES:
        raise MDPError(
            f"a phase diagram takes up to {MOST_STATES} states that have actions, and this model has {states:,}. "
            "Give one symbol a number and vary the other."
        )
    if first * second > MOST_DEGREE_PRODUCT:
        raise MDPError(
            f"the values may have degree {first} in {symbols[0]} and {second} in {symbols[1]}, and the limit for the "
            f"product is {MOST_DEGREE_PRODUCT}. Use a smaller model or horizon, or give one symbol a number."
        )


def find_phases(problem: Problem, ranges: Mapping[sp.Symbol, Any]) -> PhaseDiagram:
    _require_small(problem, list(ranges))
    area = Area(problem, ranges)
    cover, special = _Cover(problem, area), area.has_special_edges(problem)
    patches = list(sweep(area.plane, cover))
    if special:
        patches += [patch for patch in sweep(area.plane, cover, lambda _: True) if patch.answer.zeros]
    groups: dict[Proof, list[Patch[Proof]]] = {}
    for patch in patches:
        groups.setdefault(patch.answer.first, []).append(patch)
    return PhaseDiagram.of(problem, area, list(groups.values()), special)
