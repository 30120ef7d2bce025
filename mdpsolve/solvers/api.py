"""`solve`: it reads the arguments and picks the criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, cast

from mdpsolve.algebra.domains import INTEGERS
from mdpsolve.algebra.sparse import objects
from mdpsolve.errors import require_choice
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import NumberLike, exact
from mdpsolve.solvers.criteria.discounted import solve_discounted
from mdpsolve.solvers.criteria.horizon import first_stage, optimal_stages, read_horizon
from mdpsolve.solvers.criteria.total import solve_total
from mdpsolve.solvers.engine.fast import Engine
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Solution
from mdpsolve.solvers.timeline import Models, horizon_of, questions_by_step

if TYPE_CHECKING:
    from mdpsolve.solvers.engine.reference import Reference

METHODS = ("fast", "sympy")


def _reference(question: Question) -> "Reference":
    from mdpsolve.solvers.engine.reference import Reference  # a plain solve does not wait for the equations

    return Reference(MDP.wrapping(question.table), question)


def _reference_stages(questions: Sequence[Question]) -> Iterator[Solution]:
    """Each run of steps with one model ends in the values with which the next run starts."""
    later: Solution | None = None
    for question, run in groupby(reversed(questions)):
        table, done = question.table, 0
        if later is not None:
            ends = (later.v.get(state, end) for state, end in zip(table.states, table.terminal_value, strict=True))
            question, done = replace(question, given=objects(map(exact, ends))), later.horizon or 0
        for steps_left, stage in enumerate(_reference(question).stages(len(list(run))), done + 1):
            yield (later := replace(stage, horizon=steps_left))


def solve(
    mdp: Models,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
    method: str = "fast",
) -> Solution:
    """Find the exact optimal values, a policy that attains them, and every tied action.

    Symbols may remain only if their assumptions, such as `positive=True`, settle every comparison.

    Parameters
    ----------
    mdp : MDP or list of MDP
        The model or, if it changes with time, the model of each step. The list's length is then the horizon.
    gamma : number, optional
        The discount, from 0 to 1. The default is the model's own.
    horizon : int, optional
        Stop after this many steps. With a horizon and no gamma anywhere, gamma is 1.
    final : mapping, array or number, optional
        What each state is worth after the last step. The default is 0; a terminal keeps its own value.
    method : {"fast", "sympy"}
        "sympy" is slow and short: it solves the Bellman equations themselves, as a reference.

    Returns
    -------
    Solution
        With `v`, `q`, `policy` and `optimal_actions`, keyed by your own labels. With a horizon they are those of the
        first step, and `stages` has every step.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> best = solve(ms.load("left_right"), gamma=0.5)
    >>> best.v["top"], best.optimal_actions["top"]
    (4/3, ['left', 'right'])
    """
    require_choice("method", method, METHODS)
    if steps := read_horizon(horizon_of(mdp, horizon), final):
        questions = questions_by_step(mdp, gamma, steps, final)
        questions[0].require_rational()  # all steps share their symbols
        if method == "sympy":
            return first_stage(questions, partial(_reference_stages, questions))
        return first_stage(questions, partial(optimal_stages, questions), optimal_stages(questions, only_first=True))
    question = Question.of(cast(MDP, mdp), gamma)
    if not question.rows.is_rational and method == "fast":
        from mdpsolve.solvers.parametric.settled import settled_solution  # a plain solve does not wait for it

        if settled := settled_solution(question):
            return settled
    table, rows = question.require_rational().table, question.rows
    reference = _reference(question) if method == "sympy" else None
    optimise = reference or Engine(rows, question.gamma)
    if question.gamma.is_one:
        values, choices = solve_total(table, rows, optimise, INTEGERS.signs)
    else:
        values, choices = solve_discounted(rows, optimise)
    solution = Solution(table, question.discount, None, values, choices=choices)
    if reference:
        reference.check(solution.v)
    return solution
