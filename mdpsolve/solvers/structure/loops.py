"""The loops of an undiscounted model, by what they pay in the long run.

A loop is a set of pairs that a policy can stay in forever. It is zero if each pair's expected reward is 0.
Otherwise it is positive, negative or unsettled, as its gain is above, below or at 0.
"""

from dataclasses import dataclass

import numpy as np

from mdpsolve.algebra.sparse import Array, marking
from mdpsolve.errors import MDPError, abridged, listed, quoted
from mdpsolve.model.rows import STOP, Rows
from mdpsolve.model.table import Table
from mdpsolve.solvers.engine.iteration import Optimiser, Task
from mdpsolve.solvers.structure.reachability import distances, end_components, head_for, sharing_a_component

WITHOUT_A_TOTAL = (
    "Use a gamma below 1 or a horizon, or ask for the long-run average with solve_average (--criterion average)."
)
_MOST_PAIRS_NAMED = 6


@dataclass(frozen=True, eq=False)
class Loops:
    pairs: Array
    """The pairs in any loop."""
    component: Array
    """As `end_components` numbers the states."""
    zero: Array
    """The pairs in a zero loop."""
    positive_policy: Array
    """Keeps to positive loops, in each maximal end component that has one. It stops elsewhere."""
    level: Array
    """The pairs in a loop of gain 0, where rewards of both signs meet and no positive loop is."""


def first_of(states: Array) -> int | None:
    return int(states.argmax()) if states.any() else None


def find_loops(rows: Rows, reward_sign: Array, optimise: Optimiser) -> Loops:
    pairs, component = end_components(rows, rows.all_pairs())
    policy = np.full(rows.state_count, STOP)
    if not pairs.any():
        return Loops(pairs, component, pairs, policy, pairs)
    gaining = sharing_a_component(component, rows.states_of(pairs & (reward_sign > 0)))
    losing = sharing_a_component(component, rows.states_of(pairs & (reward_sign < 0)))

    # Where nothing loses, any loop through a gaining pair is positive.
    seeds = rows.first_marked(pairs & (reward_sign > 0) & ~losing[rows.owner])
    # Elsewhere, improve on "stop at 0 everywhere". Only a positive loop can tempt a policy never to stop.
    mixed, level = gaining & losing, np.zeros(rows.pair_count, dtype=bool)
    while mixed.any():
        found = optimise(Task(pairs & mixed[rows.owner], may_stop=mixed, start=policy, can_loop=True))
        if found.endless is None:
            level = end_components(rows, found.tight)[0]
            break
        seeds = np.where(found.endless, found.policy, seeds)
        mixed = mixed & ~sharing_a_component(component, found.endless)
        policy = np.where(mixed, found.policy, STOP)

    positive_policy = np.where(seeds != STOP, seeds, head_for(rows, pairs, seeds != STOP))
    zero = end_components(rows, pairs & (reward_sign == 0))[0] if reward_sign[pairs].any() else pairs
    return Loops(pairs, component, zero, positive_policy, level)


def describe_loop(table: Table, rows: Rows, pairs: Array, state: int) -> str:
    """Name an end component of the given pairs that the state can reach by them."""
    inside, component = end_components(rows, pairs)
    state = first_reached(rows, pairs, state, rows.states_of(inside))
    members = np.flatnonzero(inside & (component[rows.owner] == component[state]))
    if table.is_reward_process:
        return f"the loop through {listed([table.states[rows.owner[pair]] for pair in members])}"
    named = [
        f"{quoted(table.actions[pair])} in {quoted(table.states[rows.owner[pair]])}"
        for pair in members[:_MOST_PAIRS_NAMED]
    ]
    return f"the loop of {abridged(named, len(members))}"


def first_reached(rows: Rows, pairs: Array, state: int, targets: Array) -> int:
    """The nearest target that the state can reach by the given pairs."""
    steps = distances(rows, pairs, marking(np.array([state]), rows.state_count))
    return int(np.where(targets, steps, np.inf).argmin())


def unsettled_error(table: Table, rows: Rows, pairs: Array, state: int) -> MDPError:
    return MDPError(
        f"at gamma = 1 the total from state {quoted(table.states[state])} has no limit: the payments in "
        f"{describe_loop(table, rows, pairs, state)} average 0 but never settle. {WITHOUT_A_TOTAL}"
    )


def both_ways_error(table: Table, rows: Rows, pairs: Array, state: int, loop_pairs: Array) -> MDPError:
    """The state can reach one of `loop_pairs`, which are positive loops, but only at a risk of -oo."""
    entrance = first_reached(rows, pairs, state, rows.states_of(loop_pairs))
    best, worst = ("oo", "-oo")[:: table.sign]
    return MDPError(
        f"at gamma = 1 the total from state {quoted(table.states[state])} has no limit: it has a chance of "
        f"{best}, in {describe_loop(table, rows, loop_pairs, entrance)}, and with it a chance of {worst} or of "
        f"a loop that never settles. {WITHOUT_A_TOTAL}"
    )


def no_cheapest_way_error(table: Table, rows: Rows, loop_pairs: Array, state: int) -> MDPError:
    """Where the target must be reached, a policy that keeps to a loop of negative cost is worth oo, and not -oo."""
    return MDPError(
        f"at gamma = 1 there is no cheapest way to the target from state {quoted(table.states[state])}: each round of "
        f"{describe_loop(table, rows, loop_pairs, state)} lowers the cost, but a policy that stays there misses the "
        "target. Check the signs of these costs, or give a gamma below 1 or a horizon."
    )
