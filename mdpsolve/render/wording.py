"""The sentences that every printed result shares."""

import sympy as sp

from mdpsolve.solvers.results import Evaluation, Solution

LOOPING_NOTE = "A greedy policy that takes a marked action can loop forever and miss its value."


def objective(result: Evaluation) -> str:
    payment = "reward" if result.objective == "max" else "cost"
    total = "discounted" if result.gamma != 1 else "total"
    horizon = "" if result.horizon is None else f" over a horizon of {result.horizon}"
    whose = "best" if isinstance(result, Solution) and not result.table.is_reward_process else "the"
    return f"Objective {result.objective}: {whose} expected {total} {payment}{horizon}"


def infinite_note(result: Evaluation) -> list[str]:
    if any(value in (sp.oo, -sp.oo) for value in result.v.values()):
        return ["An infinite value is a total without bound. For the payment per step, use solve_average."]
    return []
