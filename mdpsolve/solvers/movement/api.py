"""The calls that ask where a policy goes. Payments play no part in them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mdpsolve.algebra.linear.inverse import inverse_rows
from mdpsolve.algebra.linear.system import Vector
from mdpsolve.algebra.sparse import Array, marking
from mdpsolve.errors import MDPError
from mdpsolve.model.derived import no_payments, paying, starting_at, state_numbers
from mdpsolve.model.draft import UNSET
from mdpsolve.model.mdp import MDP, gamma_for, table_of
from mdpsolve.model.numbers.meaning import NumberLike
from mdpsolve.model.policies import PolicyLike
from mdpsolve.model.rows import Rows
from mdpsolve.model.table import Table
from mdpsolve.solvers.evaluation import needs_under
from mdpsolve.solvers.movement.flows import (
    NO_START,
    Counts,
    closed_classes,
    shares_of_time,
    start_vector,
    stopping_at,
    visits,
)
from mdpsolve.solvers.movement.results import Hitting, SuccessorMatrix, Visits
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.structure.edges import Edges
from mdpsolve.solvers.structure.reachability import reaching
from mdpsolve.solvers.structure.vanishing import Needs, needs_of_averages

MOST_MATRIX_STATES = 1000


def _asked(table: Table, policy: PolicyLike, gamma: NumberLike, *, polynomial: bool = True) -> tuple[Question, Rows]:
    """With the policy's chain. The payments are dropped, so that a symbol among them costs no time."""
    unpaid = MDP.wrapping(replace(paying(table, no_payments(table)), gamma=None))
    question = Question.of(unpaid, gamma, [policy], polynomial=polynomial, also=table.start.values())
    return question, question.chain(question.policies[0])


def _counts(question: Question, finite: Vector, infinite: Array | None = None) -> Counts:
    rows = question.rows
    infinite = np.zeros(rows.state_count, dtype=bool) if infinite is None else infinite
    return Counts(rows.domain, finite, infinite, rows.owner, question.policies[0])


def _edges(ask: Callable[..., Any], needs: Needs, question: Question) -> Edges | None:
    """The start is taken from the question, where it shares its symbols with the moves."""
    start = dict(zip(question.table.start, question.also, strict=True))
    return Edges(ask, needs, replace(question.table, start=start), question.policies[0]).if_any()


def occupancy(mdp: MDP, policy: PolicyLike = None, gamma: NumberLike | None = None, *, start: Any = UNSET) -> Visits:
    """Count how often a policy is expected to visit each state, where a visit at step t counts gamma^t.

    The start is the visit at step 0. A terminal is visited once. At gamma = 1 a state may be visited `oo` times.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        In any form that `evaluate` takes. A Markov reward process needs none.
    gamma : number, symbol or str, optional
        The discount, which may be 1 or a symbol such as "gamma". The default is the model's own.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    Visits
        A read-only dict with an entry for every state. Its `by_pair[state][action]` splits those by action.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> occupancy(ms.load("left_right"), {"top": "left"}, gamma=0.5, start="top")
    {'top': 4/3, 'L': 2/3, 'R': 0}
    """
    table = starting_at(table_of(mdp), start)
    question, chain = _asked(table, policy, gamma_for(table, gamma))
    if not table.start:
        raise MDPError(NO_START)
    finite, infinite = visits(chain, start_vector(question), question.gamma)
    edges = _edges(partial(occupancy, gamma=1), needs_under(question, are_finite=not infinite.any()), question)
    return Visits(table, _counts(question, finite, infinite), question.policies[0], question.discount, edges)


def stationary(mdp: MDP, policy: PolicyLike = None, *, start: Any = UNSET) -> Visits:
    """Find the share of its time that a policy is expected to spend in each state, in the long run.

    The chain may be periodic. It needs a start only if it can settle in more than one place. A terminal keeps all the
    time after the episode, so its share is the chance of ending there.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        In any form that `evaluate` takes. A Markov reward process needs none.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    Visits
        A read-only dict with an entry for every state. Its `by_pair[state][action]` splits those by action.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> stationary(ms.load("left_right"), "uniform")
    {'top': 1/2, 'L': 1/4, 'R': 1/4}
    """
    table = starting_at(table_of(mdp), start)
    question, chain = _asked(table, policy, 1)
    if (shares := shares_of_time(chain, start_vector(question) if table.start else None)) is None:
        raise MDPError(f"where this policy settles depends on where it starts, and {NO_START}")
    [chances] = question.policies
    needs = Needs([]) if chain.is_rational else needs_of_averages(question.table, chances)
    return Visits(table, _counts(question, shares), chances, None, _edges(stationary, needs, question))


def successor_matrix(mdp: MDP, policy: PolicyLike = None, gamma: NumberLike | None = None) -> SuccessorMatrix:
    """Count the discounted visits to each state from every start: the inverse of I - gamma P, up to 1,000 states.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        In any form that `evaluate` takes. A Markov reward process needs none.
    gamma : number, symbol or str, optional
        The discount, which may be 1 or a symbol such as "gamma". The default is the model's own.

    Returns
    -------
    SuccessorMatrix
        A read-only dict, whose row `[state]` is the `occupancy` from that state. Its `matrix` is for SymPy, and
        `numpy.array` makes floats of it.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> successor_matrix(ms.load("left_right"), {"top": "left"}, gamma="gamma")["R"]["top"]
    gamma/(1 - gamma**2)
    """
    table = table_of(mdp)
    if len(table.states) > MOST_MATRIX_STATES:
        raise MDPError(
            f"the model has {len(table.states):,} states, and a whole matrix may have {MOST_MATRIX_STATES:,}. "
            "occupancy gives the row of any start."
        )
    question, chain = _asked(replace(table, start={}), policy, gamma_for(table, gamma), polynomial=False)
    closed, component = closed_classes(chain, question.gamma)
    rows = inverse_rows(stopping_at(chain, closed, question.gamma), symbolic=not chain.is_rational)
    edges = _edges(partial(successor_matrix, gamma=1), needs_under(question, are_finite=not closed.any()), question)
    return SuccessorMatrix(table, question.discount, rows, np.where(closed, component, -1), edges)


def _hitting(mdp: MDP, policy: PolicyLike, target: Any, start: Any = UNSET, *, is_time: bool) -> Hitting:
    table = starting_at(table_of(mdp), start)
    numbers = state_numbers(table, list(table.terminals) if target is UNSET else target, "target")
    if not numbers:
        raise MDPError("there is no target. Pass target= (--to) with a state, or with a list of them.")
    question, chain = _asked(replace(table, start={}), policy, 1)
    arrived = marking(np.array(numbers), chain.state_count)
    lost = ~reaching(chain, chain.all_pairs(), arrived)
    if is_time:  # any chance of never arriving makes it infinite
        lost = reaching(chain, ~arrived[chain.owner], lost)
    system = stopping_at(chain, arrived | lost)
    paid = np.where(arrived | lost, 0, system.diagonal) if is_time else arrived.astype(int).astype(object)
    system = replace(system, constant=paid)
    counts = _counts(question, system.checked(chain.domain.solve(system)), lost & is_time)
    needs = needs_under(question, are_finite=not (is_time and lost.any()), ends=arrived | lost)
    [chances], targets = question.policies, tuple(table.states[n] for n in np.flatnonzero(arrived))
    ask = partial(_hitting, target=list(targets), is_time=is_time)
    edges = Edges(ask, needs, replace(question.table, start=table.start), chances, targets=arrived).if_any()
    return Hitting(table, counts, chances, targets, is_time, edges)


def hitting_probability(mdp: MDP, policy: PolicyLike = None, target: Any = UNSET, *, start: Any = UNSET) -> Hitting:
    """Find the chance that a policy ever reaches a target, from every state. In the target itself it is 1.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        In any form that `evaluate` takes. A Markov reward process needs none.
    target : state, collection of states, mask or function, optional
        A function says of each state whether it is a target. The default is all terminals.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    Hitting
        A read-only dict with an entry for every state. Its `start_value` is the chance from the start.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> hitting_probability(ms.load("student"), "uniform", "class3")["class1"]
    1/2
    """
    return _hitting(mdp, policy, target, start, is_time=False)


def hitting_time(mdp: MDP, policy: PolicyLike = None, target: Any = UNSET, *, start: Any = UNSET) -> Hitting:
    """Find how many steps a policy is expected to take until it first reaches a target, from every state.

    In the target itself that is 0. Wherever the policy may never get there, it is `oo`.

    Parameters
    ----------
    mdp : MDP
        The model.
    policy : mapping, array or str, optional
        In any form that `evaluate` takes. A Markov reward process needs none.
    target : state, collection of states, mask or function, optional
        A function says of each state whether it is a target. The default is all terminals.
    start : state, mapping, array or "uniform", optional
        One state, or a probability for each. The default is the model's own start.

    Returns
    -------
    Hitting
        A read-only dict with an entry for every state. Its `start_value` is the time from the start.

    Examples
    --------
    >>> import mdpsolve as ms
    >>> hitting_time(ms.load("random_walk"))["C"]
    9
    """
    return _hitting(mdp, policy, target, start, is_time=True)
