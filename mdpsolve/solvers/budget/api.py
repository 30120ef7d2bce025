"""`solve_constrained` and `pareto_front`."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdpsolve.errors import MDPError
from mdpsolve.model.derived import starting_at, with_payments
from mdpsolve.model.draft import UNSET
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.numbers.meaning import NumberLike, is_symbolic, named, to_sympy
from mdpsolve.model.payments import PaymentsLike
from mdpsolve.solvers.budget.front import Vertex, vertices
from mdpsolve.solvers.budget.market import Market
from mdpsolve.solvers.budget.results import ConstrainedSolution, Corner, ParetoFront
from mdpsolve.solvers.budget.spending import best_within
from mdpsolve.solvers.movement.flows import NO_START
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.read_only import ReadOnlyDict


def _market(mdp: MDP, cost: PaymentsLike, gamma: NumberLike | None, start: Any) -> Market:
    table = starting_at(table_of(mdp), start)
    costs = replace(with_payments(table, cost, "cost", keep=False), objective="min")
    question = Question.of(MDP.wrapping(table), gamma, also=[*table.start.values(), *costs.expressions])
    if not table.start:
        raise MDPError(f"a budget is for the expected cost from the start, and {NO_START}")
    return Market(question.require_rational("the best use of a budget"), costs)


def solve_constrained(
    mdp: MDP, cost: PaymentsLike, at_most: NumberLike, gamma: NumberLike | None = None, *, start: Any = UNSET
) -> ConstrainedSolution:
    """Find the best policy among those whose expected discounted cost, from the start, is within a budget.

    It may have to choose by chance. Of equally good policies it takes one that spends least.

    Parameters
    ----------
    mdp : MDP
        The model.
    cost : mapping, function or array
        `{(state, action): cost}`, a function of state and action, or any other form that `MDP.with_rewards` takes.
        What you leave out costs 0. `{terminal: cost}` is paid on ending there.
    at_most : number
        The budget. If no policy keeps within it, the error gives the least cost.
    gamma : number, optional
        The discount, of rewards and costs alike. The default is the model's own.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    ConstrainedSolution
        With `start_value`, the `policy` as `{state: {action: probability}}`, what it has `spent`, and the
        `shadow_price`: what each unit of a slightly larger budget would gain.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> best = solve_constrained(ms.load("left_right"), {("top", "right"): 1}, at_most=2, gamma=0.9)
    >>> best.start_value, best.policy["top"], best.spent, best.shadow_price
    (652/95, {'left': 31/50, 'right': 19/50}, 2, 4/5)
    """
    if is_symbolic(budget := named("at_most", at_most)):
        raise MDPError(f"at_most is {budget}. Give a fraction; pareto_front has the answer for every budget.")
    market = _market(mdp, cost, gamma, start)
    question, (chances, spent, price) = market.question, best_within(market, budget)
    values = market.values(chances)
    facts: dict[str, Any] = {"at_most": to_sympy(budget), "spent": to_sympy(spent), "shadow_price": to_sympy(price)}
    return ConstrainedSolution(question.table, question.discount, None, values, chances, **facts)


def pareto_front(mdp: MDP, cost: PaymentsLike, gamma: NumberLike | None = None, *, start: Any = UNSET) -> ParetoFront:
    """Find the best value for every budget. It is a line with corners, and each corner has a policy.

    Parameters
    ----------
    mdp : MDP
        The model.
    cost : mapping, function or array
        `{(state, action): cost}`, a function of state and action, or any other form that `MDP.with_rewards` takes.
        What you leave out costs 0. `{terminal: cost}` is paid on ending there.
    gamma : number, optional
        The discount, of rewards and costs alike. The default is the model's own.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    ParetoFront
        Its `corners`, from the cheapest up. Each has `spent`, `start_value`, a `policy` as `{state: action}`, and the
        `shadow_price` from there to the next.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> front = pareto_front(ms.load("left_right"), {("top", "right"): 1}, gamma=0.9)
    >>> [(corner.spent, corner.start_value, corner.policy["top"]) for corner in front]
    [(0, 100/19, 'left'), (100/19, 180/19, 'right')]
    """
    market = _market(mdp, cost, gamma, start)
    table = market.question.table

    def corner(vertex: Vertex) -> Corner:
        actions = map(table.actions.__getitem__, np.flatnonzero(vertex.chances).tolist())
        figures = map(to_sympy, (vertex.spent, table.sign * vertex.earned, vertex.price))
        return Corner._make([*figures, ReadOnlyDict(zip(table.deciding, actions, strict=True))])

    return ParetoFront(table, market.question.discount, tuple(map(corner, vertices(market)))[::-1])
