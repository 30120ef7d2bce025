"""How long each move takes, where a long-run payment is counted per unit of time and not per step.

A move may take no time. A policy that keeps to such moves for ever stops the clock, and so has no payment per unit.
"""

from dataclasses import replace

import numpy as np

from mdpsolve.algebra.linear.system import Vector
from mdpsolve.algebra.sparse import Array, groups_of
from mdpsolve.errors import MDPError, quoted
from mdpsolve.model.columns import mapped
from mdpsolve.model.derived import paying
from mdpsolve.model.mdp import MDP, table_of
from mdpsolve.model.numbers.meaning import is_negative
from mdpsolve.model.numbers.text import short_text
from mdpsolve.model.payments import PaymentsLike, read_payments
from mdpsolve.model.policies import PolicyLike, following
from mdpsolve.model.rows import STOP, Rows
from mdpsolve.model.table import Table, place_of
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.structure.loops import describe_loop, first_of
from mdpsolve.solvers.structure.reachability import head_for, reaching


def read_durations(table: Table, per: PaymentsLike) -> Array:
    """One for each outcome."""
    durations = read_payments(table, per, "per", None)[: len(table.successor)]
    negative = mapped(is_negative, durations).astype(bool)
    if (outcome := first_of(negative)) is not None:
        pair = groups_of(table.first_outcome)[outcome]
        place = place_of(table.states[table.owner[pair]], table.actions[pair])
        raise MDPError(f"per, {place}: the duration is {short_text(durations[outcome])}. Give 0 or more.")
    return durations


def long_run_question(mdp: MDP, per: PaymentsLike | None, *policies: PolicyLike) -> Question:
    """Any durations are its `also`."""
    durations = () if per is None else read_durations(table_of(mdp), per)
    return Question.of(mdp, 1, policies, polynomial=True, also=durations)


def times_of(question: Question, chances: Array | None = None) -> Vector | None:
    """The expected duration of each pair, times its row's scale: in the model, or in the chain of a policy."""
    table = question.table
    if not len(question.also):
        return None
    clock = paying(replace(table, objective="max"), np.append(question.also, 0 * table.terminal_value))
    rows = Rows.of(clock if chances is None else following(clock, chances), question.rows.domain)
    times = Vector(rows.reward, rows.unit)
    return times.in_integers() if rows.is_rational else times


def taking_time(times: Vector) -> Array:
    return np.fromiter(map(bool, times.scaled), dtype=bool, count=len(times.scaled))


def stopping_the_clock(rows: Rows, times: Vector, pairs: Array) -> Array:
    """The states from which the given pairs lead to no move that takes time, and to no terminal."""
    return ~reaching(rows, pairs, rows.terminal | rows.states_of(pairs & taking_time(times)))


def timeless_error(table: Table, rows: Rows, pairs: Array, state: int, problem: str) -> MDPError:
    return MDPError(
        f"per: from state {quoted(table.states[state])}, {describe_loop(table, rows, pairs, state)} takes no time, "
        f"and {problem}. Give one of its moves a duration, or make its states terminal."
    )


def keeping_time(table: Table, rows: Rows, times: Vector) -> Array:
    """A policy under which time goes on from every state."""
    if (state := first_of(stopping_the_clock(rows, times, rows.all_pairs()))) is not None:
        raise timeless_error(table, rows, rows.all_pairs(), state, "there is no way on that does")
    timed = rows.first_marked(taking_time(times))
    return np.where(timed != STOP, timed, head_for(rows, rows.all_pairs(), rows.terminal | (timed != STOP)))
