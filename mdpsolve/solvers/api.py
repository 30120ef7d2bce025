"""`solve` and `evaluate`: they read the arguments and pick the criterion."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from mdpsolve.algebra.sparse import Array
from mdpsolve.errors import MDPError, require_choice
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers import NumberLike
from mdpsolve.model.policies import PolicyLike
from mdpsolve.solvers.chains import chain_values
from mdpsolve.solvers.discounted import solve_discounted
from mdpsolve.solvers.engine import Engine
from mdpsolve.solvers.horizon import first_stage, optimal_stages, policy_stages, read_horizon
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.reference import Reference
from mdpsolve.solvers.results import Evaluation, Solution
from mdpsolve.solvers.total import solve_total
from mdpsolve.solvers.values import UnboundedValues, Values

METHODS = ("fast", "sympy")


def solve(
    mdp: MDP,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
    method: str = "fast",
) -> Solution:
    """The exact optimal values, a policy that attains them, and every tied action.

    `final` gives the states' values at the end of the horizon. `method="sympy"` is the slow reference.

    >>> import mdpsolve as ms
    >>> best = solve(ms.load("left_right"), gamma=0.5)
    >>> best.v["top"], best.optimal_actions["top"]
    (4/3, ['left', 'right'])
    """
    require_choice("method", method, METHODS)
    steps = read_horizon(horizon, final)
    question = Question.of(mdp, gamma, (), ("final", final) if steps else None, has_horizon=bool(steps))
    table, rows = question.require_rational().table, question.rows
    reference = Reference(mdp, question) if method == "sympy" else None
    if steps:
        return first_stage(
            question, partial(reference.stages, steps) if reference else partial(optimal_stages, question, steps)
        )
    optimise = reference or Engine(rows, question.gamma)
    values, choices = solve_total(table, rows, optimise) if question.gamma == 1 else solve_discounted(rows, optimise)
    solution = Solution(table, question.discount, None, values, choices=choices)
    if reference:
        reference.check(solution.v)
    return solution


def evaluate(
    mdp: MDP,
    policy: PolicyLike = None,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
) -> Evaluation:
    """The exact values of a policy, in closed form if anything is symbolic.

    With a horizon, `policy` may also be a list of mappings, one for each step.

    >>> import mdpsolve as ms
    >>> evaluate(ms.load("left_right"), {"top": "right"}, gamma="gamma").v["top"]
    2*gamma/(1 - gamma**2)
    """
    steps = read_horizon(horizon, final)
    if not steps:
        question = Question.of(mdp, gamma, [policy])
        return Evaluation(question.table, question.discount, None, policy_values(question, question.policies[0]))
    per_step = isinstance(policy, list | tuple) and all(isinstance(part, Mapping) for part in policy)
    if per_step and len(policy) != steps:
        raise MDPError(f"there are {len(policy)} policies for a horizon of {steps}. Give one, or one for each step.")
    question = Question.of(mdp, gamma, policy if per_step else [policy], ("final", final), has_horizon=True)
    return first_stage(question, partial(policy_stages, question, steps))


def policy_values(question: Question, chances: Array) -> Values:
    table, rows = question.table, question.rows
    finite, winning, losing = chain_values(table, rows, chances != 0, question.chain(chances), question.gamma)
    return UnboundedValues.over(question.values(finite, finite), rows, table.sign, winning, losing)
