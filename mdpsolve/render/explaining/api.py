"""`explain`: it finds what is asked for in a result, or says why that cannot be worked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, singledispatch
from typing import Any, NamedTuple

import sympy as sp

from mdpsolve.display import Displayed
from mdpsolve.errors import MDPError, a_kind, quoted
from mdpsolve.learning.experience.online import OnlineLearner, Revision
from mdpsolve.learning.experience.replaying import ReplayedEstimates
from mdpsolve.model.numbers.text import where_text
from mdpsolve.model.policies import read_policy
from mdpsolve.model.spelling import by_text
from mdpsolve.model.table import Table
from mdpsolve.render.explaining.backups import WorkedBackup
from mdpsolve.render.explaining.results import BackedUp, backup_passages, derivation_of
from mdpsolve.render.explaining.slate import Passage
from mdpsolve.render.explaining.system import WorkedSystem
from mdpsolve.render.explaining.updates import WORKED_RETURNS, update_passages
from mdpsolve.render.latex.typesetter import Typesetter, typesetter_for
from mdpsolve.render.text.formulas import plain_text
from mdpsolve.render.text.tables import to_table
from mdpsolve.render.wording import mended_note
from mdpsolve.solvers.analysis.teaching import Sweep
from mdpsolve.solvers.analysis.variance import Variance
from mdpsolve.solvers.criteria.soft import SoftSolution
from mdpsolve.solvers.parametric.regions import Region, span_text
from mdpsolve.solvers.results.answers import Evaluation, LongRun
from mdpsolve.solvers.results.long_run import LongRunEvaluation
from mdpsolve.solvers.results.values import RowValues, ValuesAtPoint

MOST_OUTCOMES, MOST_UNKNOWNS, MOST_UPDATES = 1_000, 16, 20


class Calculation(NamedTuple):
    heading: str
    table: Table
    passages: Callable[[Typesetter], Iterable[Passage]]
    value: sp.Expr | None
    given: tuple[object, ...] = ()
    """The call's own numbers, which say whether results are written as decimals."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Displayed):
    """A worked calculation. Print it, give it to `to_latex`, or let a notebook show it."""

    calculation: Calculation
    typesetter: Typesetter

    @property
    def value(self) -> sp.Expr | None:
        """The exact number that it arrives at, if that is a single one."""
        return self.calculation.value

    def passages(self, writer: Typesetter) -> Iterator[Passage]:
        """In the notation and the digits that `explain` was given, unless the writer has others."""
        own, (_, table, passages, _, given) = self.typesetter, self.calculation
        notation = writer.notation if writer.notation.is_chosen else own.notation
        numerals = own.numerals if writer.numerals.digits is None else writer.numerals
        yield from passages(Typesetter(notation, writer.page, numerals).of(table, *given))
        if table.adjustments:
            yield mended_note(table), []

    @cached_property
    def steps(self) -> list[tuple[str, list[str]]]:
        """Each sentence with the lines below it, as plain text."""
        return [
            (words, [plain_text(f"{left.tex} {right.tex}").strip() for left, right in statements])
            for words, statements in self.passages(Typesetter())
        ]

    def __repr__(self) -> str:
        return to_table(self)


def _place(table: Table, state: Any, action: Any) -> tuple[int, int | None, str]:
    """The state and the pair by number, and in words."""
    number = table.find_state(by_text(table.states)(state))
    name = table.names.states[table.states[number]]
    if action is None:
        return number, None, name
    if table.is_reward_process:
        raise MDPError(f"action is {quoted(action)}, but these values go by state alone. Leave it out.")
    pair = table.find_pair(number, by_text(table.actions_of(number))(action))
    return number, pair, f"the action {table.names.of_pair(pair)[1]} in {name}"


@singledispatch
def _calculation(result: object, state: Any, action: Any) -> Calculation:
    mends = {
        "MDP": "Solve it first: explain(solve(mdp), state).",
        "generator": "Take one of its sweeps or steps, as in list(itertools.islice(sweeps, 3))[2].",
        "list": "Take one of its items.",
        "tuple": "Take one of its items.",
        "Estimates": "A run of learn keeps no steps. Explain replay(sample(mdp, policy), algorithm) in its place.",
    }
    mend = mends.get(type(result).__name__) or (
        "Pass a result of solve, evaluate, solve_epsilon_soft, solve_average or replay, one region, a sweep, or a step "
        "of policy iteration."
    )
    raise MDPError(f"cannot explain {a_kind(result)}. {mend}")


def _system(result: Evaluation) -> Calculation:
    table, mend = result.table, "Name a state, to see its backup."
    if isinstance(result, Sweep) or result.horizon is not None:
        raise MDPError(f"these values come from backups, and there is no system to solve. {mend}")
    if not 0 < len(table.deciding) <= MOST_UNKNOWNS or len(table.successor) > MOST_OUTCOMES:
        raise MDPError(
            f"the system has {len(table.deciding):,} unknowns and {len(table.successor):,} outcomes, and one is solved "
            f"step by step for 1 to {MOST_UNKNOWNS} and at most {MOST_OUTCOMES:,}. {mend}"
        )
    if result.infinite:
        raise MDPError(f"some values are infinite, and the equations do not determine those. {mend}")
    chances = read_policy(table, result.policy) if result.chances is None else result.chances
    board = replace(derivation_of(result).board, chances=chances)
    whose = "the" if table.is_reward_process else "the optimal policy's" if result.chances is None else "the policy's"
    return Calculation(
        f"Solving {whose} equations", table, lambda t: WorkedSystem(result, board, t).passages(), None, (result.gamma,)
    )


@_calculation.register
def _of_a_total(result: Evaluation, state: Any, action: Any) -> Calculation:
    if isinstance(result, Variance):
        raise MDPError("cannot explain a variance. Explain the policy's values, from evaluate.")
    if isinstance(result.numbers, ValuesAtPoint):
        raise MDPError("these values hold at a root of a polynomial. Solve at a fraction, or explain a whole range.")
    if result.horizon is not None and not isinstance(result.numbers, RowValues):
        raise MDPError("method='sympy' does not keep the next step's values. Solve with the default method.")
    if state is None:
        return _system(result)
    if action is not None and isinstance(result, Sweep) and result.number == 0:
        raise MDPError("sweep 0 holds the initial values, and has made no backup. Explain sweep 1.")
    given = (result.gamma, result.epsilon) if isinstance(result, SoftSolution) else (result.gamma,)
    return _backup(result, state, action)._replace(given=given)


@_calculation.register
def _in_the_long_run(result: LongRun | LongRunEvaluation, state: Any, action: Any) -> Calculation:
    if result.durations is not None:
        raise MDPError("cannot explain a gain per unit of time. Leave per out, for the gain per step.")
    if state is None:
        raise MDPError("the equations of the long run are not solved step by step. Name a state, to see its backup.")
    return _backup(result, state, action)


def _backup(result: BackedUp, state: Any, action: Any) -> Calculation:
    table = result.table
    number, pair, place = _place(table, state, action)
    low, high = table.first_pair[number : number + 2] if pair is None else (pair, pair + 1)
    if (count := int(table.first_outcome[high] - table.first_outcome[low])) > MOST_OUTCOMES:
        mend = "Name one action." if high - low > 1 else "Use a smaller model."
        raise MDPError(f"this backup has {count:,} outcomes, and at most {MOST_OUTCOMES:,} are written out. {mend}")
    derivation = derivation_of(result)
    worked = WorkedBackup(derivation, number, Typesetter())
    heading, value = (
        derivation.title.format(f"value of {place}"),
        worked.value if pair is None else worked.q_value(pair),
    )
    return Calculation(heading, table, partial(backup_passages, result, number, pair), value)


@_calculation.register
def _in_a_region(region: Region, state: Any, action: Any) -> Calculation:
    inside = _calculation(region.result, state, action)
    return inside._replace(heading=f"{inside.heading}, for {region.symbol} in {span_text(region.span)}")


@_calculation.register
def _updates(result: ReplayedEstimates, state: Any, action: Any) -> Calculation:
    lesson, table = result.lesson, result.table
    if result.options["batch"]:
        raise MDPError("batch updating gives the table at which updates settle, and makes none. Leave batch out.")
    if lesson.learner.return_ not in WORKED_RETURNS:
        raise MDPError(f"cannot explain {result.algorithm}. Use a one-step, n-step, Monte Carlo or lambda learner.")
    keys, place = range(len(result.values)), "all states"
    if state is not None:
        number, pair, place = _place(table, state, action)
        if not table.pairs(number):
            raise MDPError(f"no step starts from {quoted(state)}, so it has no updates. Name another state.")
        keys = range(number, number + 1) if not result.by_pair else table.pairs(number)
        keys = keys if pair is None else range(pair, pair + 1)
    revisions, count = deque[Revision](maxlen=MOST_UPDATES), 0

    def keep(revision: Revision) -> None:
        nonlocal count
        if revision.key in keys:
            revisions.append(revision)
            count += 1

    OnlineLearner(lesson, result.options, keep).run()

    def passages(typesetter: Typesetter) -> Iterator[Passage]:
        rule, *worked = update_passages(lesson, revisions, result.options["n"], typesetter)
        yield rule
        if count > len(worked) or not count:
            yield f"These are the last {len(worked)} of {count:,} updates." if count else "No update was made.", []
        yield from worked

    value = result.values[keys[0]] if len(keys) == 1 else None
    return Calculation(f"The updates of {place}", replace(table, writing=result.writing), passages, value)


def explain(
    result: object,
    state: Any = None,
    action: Any = None,
    *,
    style: str = "sutton",
    letters: Mapping[str, str] | None = None,
    labels: Mapping[Any, str] | None = None,
    digits: int | None = None,
) -> Explanation:
    """Work out where a value comes from, line by line, as on a blackboard.

    It gives the general equation, the same for this state, the numbers put in, each action's value, and the result.
    Each line is computed from exact values and checked against the next.

    Parameters
    ----------
    result
        A result of `solve`, `evaluate`, `solve_epsilon_soft` or `solve_average`; a stage of a horizon; one region of
        `solve_parametric`; a sweep of `value_iteration` or `policy_evaluation`;
        a step of `policy_iteration`; or a learner's estimates from `replay`.
    state : optional
        The state whose value is to be worked out. Without one, the equations of a small policy are solved step by
        step, and for `replay` the updates of all states are shown.
    action : optional
        Work out only the value of this action in that state.
    style : {"sutton", "silver", "aima", "puterman"}
        The course's notation, as for `to_latex`.
    letters : mapping, optional
        LaTeX for some of the style's letters, as in ``{"v": "V"}``.
    labels : mapping, optional
        LaTeX for some states or actions, as in ``{"class1": "C_1"}``.
    digits : int, optional
        Show computed numbers to this many decimal places. The calculation stays exact.

    Returns
    -------
    Explanation
        Print it, give it to `to_latex`, or let a notebook show it. Its `value` is the exact result.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> print(explain(ms.solve(ms.load("student")), "class1", "study"))
    Student MDP
    The optimal value of the action study in class1
    ...
    Put them in:
      q_*(class1, study) = -2 + 8 = 6 <- best
    """
    if state is None and action is not None:
        raise MDPError(f"action is {quoted(action)}, but no state is named. Give the state too.")
    typesetter = typesetter_for(style, letters, labels, digits)
    if isinstance(result, Evaluation | LongRunEvaluation):
        calculation = _calculation(result.unguarded, state, action)
        calculation = calculation._replace(heading=calculation.heading + where_text(result.domain))
    else:
        calculation = _calculation(result, state, action)
    explanation = Explanation(calculation, typesetter)
    _ = explanation.steps  # so that a fault shows here, and not when it is printed
    return explanation
