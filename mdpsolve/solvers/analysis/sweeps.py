"""One Bellman backup of every state: from a second array, or in place."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from mdpsolve.algebra.linear.system import Vector, Whole, whole
from mdpsolve.algebra.sparse import Array, marking, run_starts
from mdpsolve.model.numbers.scaling import common_multiple
from mdpsolve.model.rows import Discount, Rows
from mdpsolve.solvers.analysis.contenders import Contenders

# With fewer outcomes than this to spare, ruling actions out takes longer than backing them up.
_FEW_OUTCOMES = 200
_MOST_SPARE_BITS = 256


class Sweeper:
    """Exact sweeps with two arrays: v(s) becomes the largest q(s, a), which in a chain is the only one.

    If all rows can share a short denominator, so do the values, and a sweep needs no gcd per number. That denominator
    is widened for several sweeps at once, so a value that stays is not touched. Given its own last result, a sweep
    backs up only the states that lead to a changed value, and only the actions that may be best.
    """

    _stale: Array
    _optimal: Array

    def __init__(self, rows: Rows, gamma: Discount) -> None:
        self._rows, self._gamma = rows, gamma
        # Where payments are not whole, their denominators were already found to be too many to share.
        in_integers = rows.machine or (rows.is_rational and all(isinstance(reward, int) for reward in rows.reward))
        common = common_multiple((rows.machine or rows).scale.tolist()) if in_integers else None
        self._growth = common and common * whole(gamma.below)
        """What one sweep can multiply the shared denominator by."""
        self._narrow = rows.narrowest(gamma) if self._growth else rows
        self._reduced_bits = self._sweeps_left = self._sweeps_at_once = 0
        self._last: Vector | None = None
        self._contenders: Contenders | None = None

    def __call__(self, ahead: Vector) -> tuple[Vector, Array]:
        """The new values, and the pairs that give them."""
        rows, is_new = self._rows, ahead is not self._last
        if not rows.pair_count:
            return Vector(rows.stop_value), rows.all_pairs()
        if is_new:
            self._start(ahead)
        if self._growth:
            ahead = self._with_room(ahead, self._growth)
        stale = self._stale[rows.owner]
        pairs = np.flatnonzero(stale & self._contenders.after_a_sweep() if self._contenders else stale)
        q, first = self._q(ahead, pairs), run_starts(rows.owner[pairs])
        now, states = ahead.scaled.copy(), rows.owner[pairs[first]]
        now[states] = np.maximum.reduceat(q, first)
        if is_new:
            states = np.arange(rows.state_count)
            now[rows.terminal] = rows.stop_value[rows.terminal] * ahead.denominator
        self._optimal = self._optimal & ~stale
        self._optimal[pairs] = q == now[rows.owner[pairs]]
        changed = marking(states[now[states] != ahead.scaled[states]], rows.state_count)
        self._stale = marking(rows.source[changed[rows.weights.column]], rows.state_count)
        self._last = Vector(now, ahead.denominator)
        return self._last, self._optimal

    def _start(self, values: Vector) -> None:
        rows = self._rows
        self._stale, self._optimal, self._sweeps_left, self._sweeps_at_once = ~rows.terminal, rows.all_pairs(), 0, 0
        choices = rows.pair_count - int(np.count_nonzero(~rows.terminal))
        if rows.is_rational and len(rows.weights.column) * choices > _FEW_OUTCOMES * rows.pair_count:
            self._contenders = Contenders(rows, self._gamma, values)

    def _with_room(self, values: Vector, growth: Whole) -> Vector:
        """The same values, over a denominator that also serves their backup."""
        if not self._sweeps_left:
            # Common factors are cancelled only when the numbers have doubled in length, as a gcd outweighs a sweep.
            if whole(values.denominator).bit_length() > 2 * self._reduced_bits or not self._sweeps_at_once:
                values = values.over_least_denominator()
                self._reduced_bits = whole(values.denominator).bit_length()
            self._sweeps_at_once = min(2 * self._sweeps_at_once, _MOST_SPARE_BITS // growth.bit_length()) or 1
            self._sweeps_left, factor = self._sweeps_at_once, mpz(growth) ** self._sweeps_at_once
            values = Vector(values.scaled * factor, values.denominator * factor)
        self._sweeps_left -= 1
        return values

    def _q(self, ahead: Vector, pairs: Array) -> Array:
        """Over the denominator of the values."""
        q, divisors = self._narrow.backup(ahead, self._gamma, pairs)
        if not self._growth:
            return np.asarray(q * mpq(1) / divisors)
        divided = np.flatnonzero(divisors != 1)
        q[divided] //= divisors[divided]
        return q


def action_values_in_turn(rows: Rows, values: list[Any], gamma: Any, order: Array) -> Iterator[tuple[int, list[Any]]]:
    """Each state with its q, from `values` as they stand at that moment. The caller updates them in between."""
    first_pair, start, successor = (
        rows.first_pair.tolist(),
        rows.weights.start.tolist(),
        rows.weights.column.tolist(),
    )
    weight, reward, scale = rows.weights.entry.tolist(), rows.reward.tolist(), rows.scale.tolist()
    for state in order.tolist():
        q = []
        for pair in range(first_pair[state], first_pair[state + 1]):
            expected = 0
            for k in range(start[pair], start[pair + 1]):
                expected += weight[k] * values[successor[k]]
            q.append((reward[pair] + gamma * expected) / scale[pair])
        yield state, q
