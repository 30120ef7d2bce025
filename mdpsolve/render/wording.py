"""The sentences that every printed result shares."""

from mdpsolve.model.number_text import short_text
from mdpsolve.solvers.results import Evaluation, Solution
from mdpsolve.solvers.soft import SoftSolution
from mdpsolve.solvers.teaching import Step, Sweep

LOOPING_NOTE = "A greedy policy that takes a marked action can loop forever and miss its value."


def objective(result: Evaluation) -> str:
    payment = "reward" if result.objective == "max" else "cost"
    total = "discounted" if result.gamma != 1 else "total"
    horizon = "" if result.horizon is None else f" over a horizon of {result.horizon}"
    whose = "best" if isinstance(result, Solution) and not result.table.is_reward_process else "the"
    detail = ""
    if isinstance(result, Sweep | Step):
        detail = (
            f", as estimated by sweep {result.number}" if isinstance(result, Sweep) else f" of policy {result.number}"
        )
    elif isinstance(result, SoftSolution):
        detail = f" among epsilon-soft policies, epsilon = {short_text(result.epsilon)}"
    return f"Objective {result.objective}: {whose} expected {total} {payment}{horizon}{detail}"


def infinite_note(result: Evaluation) -> list[str]:
    if result.infinite:
        return ["An infinite value is a total without bound. For the payment per step, use solve_average."]
    return []
