"""The order on policies: one is at least as good as another if it is so in every state."""

from collections.abc import Hashable
from dataclasses import dataclass

import sympy as sp

from mdpsolve.model.numbers import to_sympy
from mdpsolve.solvers.results import Evaluation


def lead(first: sp.Expr, second: sp.Expr, sign: int) -> sp.Expr:
    """By how much the first value is better than the second. Equal infinities are level."""
    return sp.S.Zero if first == second else sign * (first - second)


@dataclass(frozen=True)
class Regret:
    """What a policy loses against the optimum."""

    by_state: dict[Hashable, sp.Expr]
    overall: sp.Expr
    """The expected loss at the model's start or, if it has none, the largest."""


def regret_between(best: Evaluation, values: Evaluation) -> Regret:
    table = best.table
    losses = {state: lead(best.v[state], values.v[state], table.sign) for state in table.states}
    if table.start:
        return Regret(losses, sp.Add(*(to_sympy(chance) * losses[state] for state, chance in table.start.items())))
    return Regret(losses, max(losses.values()))
