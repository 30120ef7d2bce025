"""The form that solvers work on: one row per state-action pair, always to be maximised.

    q[pair] = (reward[pair] + gamma * weights[pair] . v) / scale[pair]

For a rational model, `scale` is the common denominator of a row's probabilities, so the weights are integers.
Payments are counted in a unit that makes them integers too, and that is negative for costs. With one symbol all
of these may be polynomials instead, and with several the weights and payments may be rational functions. For floats,
`scale` is 1.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from weakref import WeakKeyDictionary

import numpy as np
from gmpy2 import mpq

from mdpsolve.algebra.domains import (
    INTEGERS,
    Domain,
    Integers,
    Polynomials,
    all_parts,
    domain_of,
)
from mdpsolve.algebra.linear.system import Scalar, System, Vector, whole
from mdpsolve.algebra.sparse import (
    MACHINE_BITS,
    Array,
    Sparse,
    add_multiples,
    bits,
    boxed,
    groups_of,
    marking,
    run_starts,
    starts_of,
)
from mdpsolve.model.columns import distinct_objects
from mdpsolve.model.numbers.scaling import in_integers
from mdpsolve.model.table import Table

_FEW_ACTIONS = 8

STOP = -1
"""A policy is an array with one pair per state, or this: take the state's `stop_value` and end."""


@dataclass(frozen=True)
class Discount:
    """Gamma, as `above / below` in the numbers of the rows."""

    above: Scalar
    below: Scalar = 1

    @property
    def is_one(self) -> bool:
        return not self.above - self.below

    def __float__(self) -> float:
        return float(mpq(whole(self.above), whole(self.below)))


UNDISCOUNTED = Discount(1)


@dataclass(frozen=True, eq=False)
class Rows:
    first_pair: Array
    weights: Sparse
    scale: Array
    reward: Array
    stop_value: Array
    unit: Scalar
    """What the user's rewards and values were multiplied by."""
    domain: Domain = INTEGERS
    machine: Rows | None = None
    """The same rows in 64-bit integers, if they fit."""

    @classmethod
    def of(cls, table: Table, domain: Domain | None = None, unit: Scalar | None = None) -> Rows:
        """In the domain that the table's own numbers need, unless another is given."""
        domain = domain or domain_of(table.expressions)
        if isinstance(domain, Polynomials) and not table.expressions and isinstance(unit, int | None):
            rows = rational_rows(table) if unit is None else cls.of(table, INTEGERS, unit)
            if rows.machine:
                return replace(rows, domain=domain, machine=None)  # integers are polynomials too
        first, pair = table.first_outcome[:-1], groups_of(table.first_outcome)
        payments = np.append(table.reward, table.terminal_value)
        if isinstance(domain, Integers):
            scale, weight, payments, unit = in_integers(table, payments, unit)
        else:
            chances, code = distinct_objects(table.probability)
            above, below = (part[code] for part in all_parts(domain, chances))
            scale = np.frompyfunc(domain.lcm, 2, 1).reduceat(below, first)
            weight = above * (scale[pair] // below)
            payments, code = distinct_objects(payments)
            above, below = all_parts(domain, payments)
            unit = unit or table.sign * reduce(domain.lcm, below)
            payments = (above * (boxed(unit) // below))[code]
        weights = Sparse.summing(pair, table.successor, weight, (len(first), len(table.states)))
        paid, stop_value = np.split(payments, [len(pair)])
        if paid.dtype == object and table.reward.tobytes() == table.reward[first][pair].tobytes():
            reward = scale * paid[first]  # the outcomes of a pair all pay the very same object
        else:
            reward = np.add.reduceat(weight * paid, first)
        rows = cls(table.first_pair, weights, scale, reward, stop_value.copy(), unit, domain)
        if (
            not rows.is_rational
            or isinstance(payments[0], mpq)
            or max(map(bits, (scale, reward, stop_value))) > MACHINE_BITS
        ):
            return rows
        return rows.with_objects()

    def with_objects(self) -> Rows:
        """For rows whose numbers fit 64 bits: the same in numbers that cannot overflow, with those beside them."""
        return replace(self._in(object), machine=self._in(np.int64))

    def _in(self, kind: type) -> Rows:
        parts = self.weights.entry, self.scale, self.reward, self.stop_value
        return self.with_numbers(*(part.astype(kind, copy=False) for part in parts))

    def with_numbers(self, weight: Array, scale: Array, reward: Array, stop_value: Array) -> Rows:
        """Other numbers in the same places."""
        return Rows(self.first_pair, self.weights.with_entries(weight), scale, reward, stop_value, self.unit)

    @property
    def is_rational(self) -> bool:
        return isinstance(self.domain, Integers)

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
    def source(self) -> Array:
        """The state that each entry of `weights` leaves."""
        return self.machine.source if self.machine else np.asarray(self.owner[self.weights.row])

    @cached_property
    def incoming(self) -> Sparse:
        """Row s has a column for each way into state s: the state that it leaves, with the pair as its entry."""
        if self.machine:
            return self.machine.incoming
        successor, shift = self.weights.column.astype(np.int64, copy=False), self.pair_count.bit_length()
        pairs = np.sort(successor << shift | self.weights.row) & (1 << shift) - 1  # several times as quick as argsort
        start = starts_of(np.bincount(successor, minlength=self.state_count))
        return Sparse(start, self.owner[pairs], pairs, self.state_count)

    @cached_property
    def terminal(self) -> Array:
        return np.asarray(self.first_pair[1:] == self.first_pair[:-1])

    @cached_property
    def float_chances(self) -> Sparse:
        """The transition probabilities of a rational model, rounded."""
        rows = self.machine or self
        return rows.weights.rounded_over(rows.scale)

    def in_floats(self) -> Rows:
        """Rational rows, rounded, with scale 1. A payment beyond the floats raises OverflowError."""
        rows = self.machine or self
        reward, stop_value = (rows.reward / rows.scale).astype(np.float64), rows.stop_value.astype(np.float64)
        return self.with_numbers(self.float_chances.entry, np.ones(len(reward)), reward, stop_value)

    def narrowest(self, gamma: Discount) -> Rows:
        """The rows in machine integers, if those have room for the factors of a rational gamma."""
        return self.machine if self.machine and self.machine.spare_bits(gamma) >= 0 else self

    def spare_bits(self, gamma: Discount) -> int:
        """How long values may be if the two terms of a backup, and so their sum, are to fit."""
        return MACHINE_BITS - 1 - self._longest - whole(gamma.below).bit_length()

    @cached_property
    def _longest(self) -> int:
        return max(bits(self.scale), bits(self.reward))

    def all_pairs(self) -> Array:
        return np.ones(self.pair_count, dtype=bool)

    def first_marked(self, pairs: Array, otherwise: Array | int = STOP) -> Array:
        """The policy that takes the first marked pair of each state. Where there is none, it does as `otherwise`."""
        policy, marked = np.full(self.state_count, otherwise), np.flatnonzero(pairs)
        first = marked[run_starts(self.owner[marked])]
        policy[self.owner[first]] = first
        return policy

    def best(self, q: Array, otherwise: Array) -> Array:
        """The largest q of each state. Terminals take their entry of `otherwise`."""
        largest: Array
        if self._pairs_by_rank is None:
            largest = np.maximum.reduceat(q, self.first_pair[self._deciding])
        else:
            largest = np.maximum.reduce(q[self._pairs_by_rank])
        if len(largest) == len(otherwise):
            return largest
        best = otherwise.copy()
        best[self._deciding] = largest
        return best

    @cached_property
    def _pairs_by_rank(self) -> Array | None:
        """Each state's first pair, then each one's second or last, and so on: quicker where actions are few."""
        first, end = self.first_pair[self._deciding], self.first_pair[self._deciding + 1]
        most = (end - first).max(initial=1)
        return np.minimum(first + np.arange(most)[:, None], end - 1) if most <= _FEW_ACTIONS else None

    @cached_property
    def _deciding(self) -> Array:
        return np.flatnonzero(~self.terminal)

    def pairs_of(self, policy: Array) -> Array:
        """Marks the pairs that a policy takes."""
        return marking(policy[policy != STOP], self.pair_count)

    def states_of(self, pairs: Array) -> Array:
        """Marks the states that own a marked pair."""
        return marking(self.owner[pairs], self.state_count)

    def pairs_with(self, entries: Array) -> Array:
        """Marks the pairs that have a marked entry of `weights`."""
        return marking(self.weights.row[entries], self.pair_count)

    def entering(self, states: Array) -> Array:
        """Marks the pairs that can lead to a marked state."""
        return self.pairs_with(states[self.weights.column])

    @cached_property
    def stays_put(self) -> Array:
        return ~self.pairs_with(self.weights.column != self.source)

    def backup(self, values: Vector, gamma: Discount, pairs: Array | slice = slice(None)) -> tuple[Array, Array]:
        """The Bellman backup of some pairs:  q = r + gamma * sum of p(s') v(s').

        Every denominator is multiplied out, so that q = totals / (divisors * values.denominator).
        """
        expected_v = self.weights.take(pairs).dot(values.scaled)
        discounted = expected_v if gamma.above == 1 else expected_v * boxed(gamma.above)
        totals = add_multiples(discounted, self.reward[pairs], gamma.below * values.denominator)
        return totals, self.scale[pairs] * boxed(gamma.below)

    def system(self, policy: Array, gamma: Discount) -> System:
        """The Bellman expectation equations of a policy."""
        acting = policy != STOP
        diagonal, constant = np.ones(self.state_count, dtype=self.scale.dtype), self.stop_value.copy()
        diagonal[acting] = self.scale[policy[acting]] * boxed(gamma.below)
        constant[acting] = self.reward[policy[acting]] * boxed(gamma.below)
        moves = self.weights.take(policy)
        return System(diagonal, moves.with_entries(moves.entry * boxed(gamma.above)), constant)


_rational_rows: WeakKeyDictionary[Table, Rows] = WeakKeyDictionary()


def rational_rows(table: Table) -> Rows:
    """The rows of a table without symbols. They are built once, and last as long as the table does."""
    if table not in _rational_rows:
        _rational_rows[table] = Rows.of(table)
    return _rational_rows[table]
