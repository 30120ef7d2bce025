"""What a certificate needs to prove a gain and a bias: the third term of two series, and that time goes on."""

from typing import NamedTuple

import numpy as np

from mdpsolve.algebra.domains import INTEGERS
from mdpsolve.algebra.sparse import Array
from mdpsolve.model.mdp import MDP
from mdpsolve.solvers.criteria.average import Series, best_long_run
from mdpsolve.solvers.criteria.discounted import free_choice
from mdpsolve.solvers.durations import taking_time, times_of
from mdpsolve.solvers.question import Question
from mdpsolve.solvers.results.answers import LongRun
from mdpsolve.solvers.results.values import Values
from mdpsolve.solvers.structure.reachability import nearest_first


class LongRunWitness(NamedTuple):
    optimal: Array
    """The pairs that satisfy the equations of gain and bias."""
    of_policy: Values
    of_bound: Values
    """The policy takes the first listed of its ties, so the term that no action beats may be another policy's."""
    clock_rank: Array
    """A move of the policy that takes no time can lead to a lower rank."""


def find_long_run_witness(best: LongRun) -> LongRunWitness:
    question = Question.of(MDP.wrapping(best.table), 1, also=() if best.durations is None else best.durations)
    rows, times, policy = question.rows, times_of(question), best.choices.policy
    own = Series(rows, policy, times)

    def series_of(other: Array) -> Series:
        return own if np.array_equal(other, policy) else Series(rows, other, times)

    bound, choices = best_long_run(rows, INTEGERS.signs, free_choice(rows, policy), times, series_of)
    rank, taken = np.zeros(rows.state_count, dtype=int), rows.pairs_of(policy)
    if times:
        order = nearest_first(rows, taken, rows.terminal | rows.states_of(taken & taking_time(times)))
        rank[order] = np.arange(len(order))
    of_policy = question.values(own.third, own.third)
    of_bound = of_policy if bound is own else question.values(bound.third, bound.third)
    return LongRunWitness(choices.optimal, of_policy, of_bound, rank)
