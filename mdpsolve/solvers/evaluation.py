"""`evaluate`: the values of a given policy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, cast, overload

import numpy as np

from mdpsolve.algebra.domains import difference
from mdpsolve.algebra.linear.system import Vector
from mdpsolve.algebra.sparse import Array
from mdpsolve.model.mdp import MDP, gamma_for, is_average, table_of
from mdpsolve.model.numbers.meaning import Number, NumberLike
from mdpsolve.model.payments import PaymentsLike
from mdpsolve.model.policies import PolicyLike
from mdpsolve.solvers.criteria.average import Series
from mdpsolve.solvers.criteria.chains import chain_values
from mdpsolve.solvers.criteria.horizon import first_stage, policy_stages, read_horizon
from mdpsolve.solvers.durations import read_durations, stopping_the_clock, timeless_error, times_of
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import Evaluation
from mdpsolve.solvers.results.long_run import LongRunEvaluation
from mdpsolve.solvers.results.values import UnboundedValues, Value, Values
from mdpsolve.solvers.structure.edges import Edges
from mdpsolve.solvers.structure.loops import first_of
from mdpsolve.solvers.structure.vanishing import Needs, needs_of_averages, needs_of_totals
from mdpsolve.solvers.timeline import Models, horizon_of, policies_by_step, questions_by_step


@overload
def evaluate(
    mdp: Models,
    policy: PolicyLike = None,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
    *,
    criterion: Literal["total"] = "total",
) -> Evaluation: ...
@overload
def evaluate(
    mdp: MDP, policy: PolicyLike = None, *, criterion: Literal["average"], per: PaymentsLike | None = None
) -> LongRunEvaluation: ...
@overload
def evaluate(
    mdp: Models,
    policy: PolicyLike = None,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
    *,
    criterion: str,
    per: PaymentsLike | None = None,
) -> Evaluation | LongRunEvaluation: ...
def evaluate(
    mdp: Models,
    policy: PolicyLike = None,
    gamma: NumberLike | None = None,
    horizon: int | None = None,
    final: Any = None,
    *,
    criterion: str = "total",
    per: PaymentsLike | None = None,
) -> Evaluation | LongRunEvaluation:
    """Find the exact values of a policy, in closed form if anything is a symbol.

    Parameters
    ----------
    mdp : MDP or list of MDP
        The model or, if it changes with time, the model of each step. The list's length is then the horizon.
    policy : mapping, array or str, optional
        An action for each state, as `{state: action}`; probabilities, as `{state: {action: p}}`; an array of either
        kind; "uniform"; or "symbolic". A state with one action may be left out. With a horizon, a list of mappings
        gives one for each step.
    gamma : number, symbol or str, optional
        The discount, which may be a symbol such as "gamma". The default is the model's own.
    horizon : int, optional
        Stop after this many steps. With a horizon and no gamma anywhere, gamma is 1.
    final : mapping, array or number, optional
        What each state is worth after the last step. The default is 0; a terminal keeps its own value.
    criterion : {"total", "average"}
        The total payment, discounted or not, or the payment per step in the long run, which has no gamma.
    per : mapping, function or array, optional
        For the average: how long each move takes, as in `solve_average`. The gain is then per unit of time.

    Returns
    -------
    Evaluation or LongRunEvaluation
        With `v` and `q`, keyed by your own labels. For the average, with `gain` and `bias`. Without a discount, a
        value that jumps where a symbolic probability is 0 is a `sympy.Piecewise`, whose last piece holds in `domain`.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> evaluate(ms.load("left_right"), {"top": "right"}, gamma="gamma").v["top"]
    2*gamma/(1 - gamma**2)
    >>> evaluate(ms.load("left_right"), {"top": "left"}, criterion="average").gain["top"]
    1/2
    """
    if is_average(criterion, gamma, per, horizon=horizon_of(mdp, horizon), final=final):
        mdp = cast(MDP, mdp)
        return _averages(mdp, policy, () if per is None else read_durations(table_of(mdp), per))
    if steps := read_horizon(horizon_of(mdp, horizon), final):
        questions = questions_by_step(mdp, gamma, steps, final, policies_by_step(policy, steps))
        return first_stage(questions, partial(policy_stages, questions), policy_stages(questions, only_first=True))
    mdp = cast(MDP, mdp)
    question = Question.of(mdp, gamma, [policy], polynomial=gamma_for(table_of(mdp), gamma) != 1)
    [chances] = question.policies
    values = policy_values(question, chances)
    needs = needs_under(question, are_finite=not isinstance(values, UnboundedValues))
    edges = Edges(partial(evaluate, gamma=1), needs, question.table, chances).if_any()
    return Evaluation(question.table, question.discount, None, values, chances, edges=edges)


def needs_under(question: Question, *, are_finite: bool, ends: Array | None = None) -> Needs:
    """For the totals of the question's policy, from any start in its `also`. With a discount, they cannot jump."""
    if question.rows.is_rational or question.discount != 1:
        return Needs([])
    return needs_of_totals(question.table, question.policies[0], question.also, are_finite=are_finite, ends=ends)


def policy_values(question: Question, chances: Array) -> Values:
    table, rows = question.table, question.rows
    finite, winning, losing = chain_values(table, rows, chances != 0, question.chain(chances), question.gamma)
    return UnboundedValues.over(question.values(finite, finite), rows, table.sign, winning, losing)


def series_under(question: Question, chances: Array) -> Series:
    """Of the chain that a policy makes."""
    chain, times = question.chain(chances), times_of(question, chances)
    if times and (state := first_of(stopping_the_clock(chain, times, chain.all_pairs()))) is not None:
        raise timeless_error(question.table, question.rows, chances != 0, state, "the policy never leaves it")
    return Series(chain, chain.first_marked(chain.all_pairs()), times)


@dataclass(frozen=True, eq=False)
class _Biases:
    """v is the bias, and q is that plus what an action gains on the policy in the second equation."""

    question: Question
    series: Series

    def v(self, state: int) -> Value:
        rows, bias = self.question.rows, self.series.bias
        return rows.domain.quotient(bias.scaled[state], bias.denominator * rows.unit)

    @cached_property
    def _scaled_q(self) -> Vector:
        rows, bias = self.question.rows, self.series.bias
        lead = self.series.advantages(1, np.arange(rows.pair_count), rows, times_of(self.question))
        return difference(rows.domain, lead, replace(bias, scaled=-rows.scale * bias.scaled[rows.owner]))

    def q(self, pair: int) -> Value:
        rows, q = self.question.rows, self._scaled_q
        return rows.domain.quotient(q.scaled[pair], q.denominator * rows.scale[pair] * rows.unit)


def long_run_under(question: Question, chances: Array, series: Series) -> LongRunEvaluation:
    """The bias takes two more solves, which wait until it is read."""
    gains, durations = question.values(series.gain, series.gain), question.also if len(question.also) else None
    needs = Needs([]) if question.rows.is_rational else needs_of_averages(question.table, chances, durations)
    edges = Edges(_averages, needs, question.table, chances, durations).if_any()
    return LongRunEvaluation(question.table, gains, _Biases(question, series), chances, durations, edges=edges)


def _averages(mdp: MDP, policy: PolicyLike, durations: Iterable[Number] = ()) -> LongRunEvaluation:
    question = Question.of(mdp, 1, [policy], polynomial=True, also=durations)
    return long_run_under(question, question.policies[0], series_under(question, question.policies[0]))
