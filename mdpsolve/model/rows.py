"""The form that solvers work on: one row per state-action pair, always to be maximised.

    q[pair] = (reward[pair] + gamma * weights[pair] . v) / scale[pair]

For a rational model, `scale` is the common denominator of a row's probabilities, so the weights are
integers. For floats and for rational functions it is 1.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdpsolve.algebra.rational_functions import FunctionField
from mdpsolve.algebra.sparse import Array, Sparse, groups_of, objects
from mdpsolve.algebra.system import System, Vector
from mdpsolve.model.table import Table

STOP = -1
"""A policy is an array with one pair per state, or this: take the state's `stop_value` and end."""


def whole_if_possible(numbers: Array) -> Array:
    return objects(number.numerator if number.denominator == 1 else number for number in numbers)


def _fraction_parts(gamma: Any) -> tuple[Any, int]:
    if hasattr(gamma, "denominator"):
        return int(gamma.numerator), int(gamma.denominator)
    return gamma, 1


@dataclass(frozen=True, eq=False)
class Rows:
    first_pair: Array
    weights: Sparse
    scale: Array
    reward: Array
    stop_value: Array
    field: FunctionField | None = None
    """Where the numbers live, if they hold symbols."""

    @classmethod
    def of(cls, table: Table, field: FunctionField | None = None) -> Rows:
        first, pair = table.first_outcome[:-1], groups_of(table.first_outcome)
        if field is None:
            above = objects([int(chance.numerator) for chance in table.probability])
            below = objects([int(chance.denominator) for chance in table.probability])
            scale = np.frompyfunc(math.lcm, 2, 1).reduceat(below, first)
            weight = above * (scale[pair] // below)
            reward = whole_if_possible(np.add.reduceat(weight * table.reward, first))
            stop_value = whole_if_possible(table.terminal_value)
        else:
            weight, payment, stop_value = (
                objects(map(field.element, numbers))
                for numbers in (table.probability, table.reward, table.terminal_value)
            )
            scale, reward = np.ones(len(first), dtype=object), np.add.reduceat(weight * payment, first)
        weights = Sparse.summing(pair, table.successor, weight, (len(first), len(table.states)))
        if table.sign < 0:
            reward, stop_value = -reward, -stop_value
        return cls(table.first_pair, weights, scale, reward, stop_value, field)

    @property
    def state_count(self) -> int:
        return len(self.first_pair) - 1

    @property
    def pair_count(self) -> int:
        return len(self.scale)

    @cached_property
    def owner(self) -> Array:
        """The state of each pair."""
        return groups_of(self.first_pair)

    @cached_property
    def terminal(self) -> Array:
        return np.asarray(self.first_pair[1:] == self.first_pair[:-1])

    @cached_property
    def float_chances(self) -> Sparse:
        """The transition probabilities of a rational model, rounded."""
        return self.weights.rounded_over(self.scale)

    def all_pairs(self) -> Array:
        return np.ones(self.pair_count, dtype=bool)

    def first_marked(self, pairs: Array) -> Array:
        """The policy that takes the first marked pair of each state, and stops where there is none."""
        policy = np.full(self.state_count, STOP)
        marked = np.flatnonzero(pairs)
        owners = self.owner[marked]
        first = np.ones(len(marked), dtype=bool)
        first[1:] = owners[1:] != owners[:-1]
        policy[owners[first]] = marked[first]
        return policy

    def best(self, q: Array, otherwise: Array) -> Array:
        """The largest q of each state. Terminals take their entry of `otherwise`."""
        best = otherwise.copy()
        best[self._deciding] = np.maximum.reduceat(q, self.first_pair[self._deciding])
        return best

    @cached_property
    def _deciding(self) -> Array:
        return np.flatnonzero(~self.terminal)

    def pairs_of(self, policy: Array) -> Array:
        """Marks the pairs that a policy takes."""
        taken = np.zeros(self.pair_count, dtype=bool)
        taken[policy[policy != STOP]] = True
        return taken

    def states_of(self, pairs: Array) -> Array:
        """Marks the states that own a marked pair."""
        return np.asarray(np.bincount(self.owner[pairs], minlength=self.state_count) > 0)

    def pairs_with(self, entries: Array) -> Array:
        """Marks the pairs that have a marked entry of `weights`."""
        return np.asarray(np.bincount(self.weights.row[entries], minlength=self.pair_count) > 0)

    def entering(self, states: Array) -> Array:
        """Marks the pairs that can lead to a marked state."""
        return self.pairs_with(states[self.weights.column])

    @cached_property
    def stays_put(self) -> Array:
        return ~self.pairs_with(self.weights.column != self.owner[self.weights.row])

    def backup(self, values: Vector, gamma: Any, pairs: slice = slice(None)) -> tuple[Array, Array]:
        """The Bellman backup r + gamma * E[v(s')] of some pairs, without a division.

        It returns `totals` and `divisors`, for which q = totals / (divisors * values.denominator).
        """
        above, below = _fraction_parts(gamma)
        expected = self.weights.take(pairs).dot(values.scaled)
        totals = self.reward[pairs] * (below * values.denominator) + expected * above
        return totals, self.scale[pairs] * below

    def system(self, policy: Array, gamma: Any) -> System:
        """The Bellman expectation equations of a policy."""
        above, below = _fraction_parts(gamma)
        acting = policy != STOP
        diagonal, constant = np.ones(self.state_count, dtype=self.scale.dtype), self.stop_value.copy()
        diagonal[acting] = self.scale[policy[acting]] * below
        constant[acting] = self.reward[policy[acting]] * below
        moves = self.weights.take(policy)
        return System(diagonal, moves.with_entries(moves.entry * above), constant)
