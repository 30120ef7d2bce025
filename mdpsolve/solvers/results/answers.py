"""What the solvers return: exact SymPy numbers, keyed by the user's own labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import sympy as sp

from mdpsolve.algebra.sparse import Array
from mdpsolve.errors import MDPError, listed
from mdpsolve.model.arrays import axis, pair_places
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import to_sympy
from mdpsolve.model.numbers.text import short_text, where_text
from mdpsolve.model.policies import read_policy
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.base import Answer
from mdpsolve.solvers.results.closed_forms import ClosedForms
from mdpsolve.solvers.results.lazy import LazyMapping, by_pair, by_state, chances_by_state
from mdpsolve.solvers.results.read_only import ReadOnlyDict, ReadOnlyList
from mdpsolve.solvers.results.reduction import reader
from mdpsolve.solvers.results.values import UnboundedValues, Value, Values, as_float
from mdpsolve.solvers.structure.edges import Edges

_MOST_STATES_IN_REPR = 8


def _floats(value: Callable[[int], Value], count: int) -> Array:
    return np.array([as_float(value(number)) for number in range(count)], dtype=np.float64)


def _state_array(table: Table, values: Values) -> Array:
    index, length = axis(table.states)
    array = np.full(length, np.nan)
    array[list(index.values())] = _floats(values.v, len(index))
    return array


def policy_array(table: Table, policy: Mapping[Hashable, Any]) -> Array:
    """Where there is no state or no action, an index is -1 and a probability 0."""
    shape, places = pair_places(table)
    chances = read_policy(table, policy)
    if any(isinstance(choice, Mapping) for choice in policy.values()):
        array = np.zeros(shape)
        array[places] = _floats(chances.__getitem__, len(chances))
        return array
    indices, (rows, columns) = np.full(shape[0], -1), np.array(places, dtype=int)[:, chances == 1]
    indices[rows] = columns
    return indices


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ClosedForms, Answer):
    """The exact values of a policy. With a horizon they are those of the first step."""

    _IF_INFINITE = "; solve_average gives the payment per step"

    table: Table
    gamma: sp.Expr
    horizon: int | None
    numbers: Values
    """v and q by number, for the other layers. With a `domain`, they are the main formulas."""
    chances: Array | None = None
    """The probability of each pair, if these are the values of a given policy."""
    changing: Sequence[Table] = ()
    """The model of each step, if it is not the same in all."""
    _final: Array | None = None
    _make_stages: Callable[[], Sequence[Self]] | None = None
    edges: Edges | None = field(default=None, kw_only=True)

    @cached_property
    def v(self) -> Mapping[Hashable, sp.Expr]:
        """The value of every state, terminals included."""
        return by_state(self.table, self._guarded("numbers"), ("v", self.subscript))

    @cached_property
    def q(self) -> Mapping[Hashable, Mapping[Hashable, sp.Expr]]:
        """`q[state][action]`, for the states that have actions."""
        return by_pair(self.table, reader(self._guarded("numbers").q, len(self.table.actions)), self.q_subscript)

    @cached_property
    def policy(self) -> dict[Hashable, Any]:
        """`{state: {action: probability}}`, for the states that have actions. It holds a "symbolic" one's symbols."""
        return self._probabilities()

    def _probabilities(self) -> dict[Hashable, Any]:
        if self.chances is None:
            raise MDPError("this result is not the values of one policy.")
        return chances_by_state(self.table, self.chances)

    @cached_property
    def final(self) -> Mapping[Hashable, sp.Expr] | None:
        """Each state's value after the horizon."""
        ends, last = self._final, self.changing[-1] if self.changing else self.table
        return None if ends is None else LazyMapping(last.index, lambda state: to_sympy(ends[state]), ("v", "T"))

    @cached_property
    def stages(self) -> Sequence[Self]:
        """The result for each step of the horizon, from step 0. They are computed on first use."""
        if self._make_stages is None:
            raise MDPError("stages come only with a whole result of solve or evaluate, given horizon= (--horizon).")
        return self._make_stages()

    def unbounded(self) -> tuple[Array, Array]:
        """Marks the states whose value is infinitely good, and those where it is infinitely bad."""
        if not isinstance(self.numbers, UnboundedValues):
            return np.zeros(len(self.table.states), dtype=bool), np.zeros(len(self.table.states), dtype=bool)
        good, bad = (self.numbers.up, self.numbers.down)[:: self.table.sign]
        return good, bad

    @cached_property
    def infinite(self) -> dict[Hashable, sp.Expr]:
        """The part of `v` that is `oo` or `-oo`."""
        states = (self.table.states[number] for number in np.flatnonzero(np.logical_or(*self.unbounded())))
        return ReadOnlyDict((state, self.v[state]) for state in states)

    @property
    def start_value(self) -> sp.Expr:
        """The expected value under the model's start distribution."""
        return self._at_the_start(lambda result: result.v)

    @property
    def subscript(self) -> str:
        """What the books write below v and q."""
        return "pi"

    @property
    def q_subscript(self) -> str:
        return self.subscript

    @property
    def terminals(self) -> tuple[Hashable, ...]:
        return self.table.terminals

    def floats(self, by_pair: bool) -> Array:
        """The nearest floats of q by pair number, or of v by state number."""
        table, numbers = self.table, self._guarded("numbers")
        return _floats(numbers.q, len(table.actions)) if by_pair else _floats(numbers.v, len(table.states))

    def v_array(self) -> Array:
        """v as the nearest floats. An integer that is not a state has NaN."""
        return _state_array(self.table, self._guarded("numbers"))

    def q_array(self) -> Array:
        """q as the nearest floats, states by actions. An action that a state lacks has NaN."""
        shape, places = pair_places(self.table)
        array = np.full(shape, np.nan)
        array[places] = self.floats(by_pair=True)
        return array

    def policy_array(self) -> Array:
        """`policy` as an array: each state's action by its index, or states by actions if it holds probabilities."""
        return policy_array(self.table, self.policy)

    def _says(self) -> tuple[object, ...]:
        models = list(map(MDP.wrapping, self.changing))
        return self.gamma, self.horizon, models, self.final, self.chances is not None and self.policy, self.v, self.q

    def __repr__(self) -> str:
        horizon = "" if self.horizon is None else f", horizon {self.horizon}"
        terminals = f", terminals {listed(self.terminals)}" if self.terminals else ""
        setting = (
            f"objective {self.objective}, gamma {short_text(self.gamma)}{horizon}{terminals}{where_text(self.domain)}"
        )
        main = self.unguarded
        average = self._IF_INFINITE if main.infinite and not self.table.must_end else ""
        return f"<{type(self).__name__} ({setting}): v = {_some(main.v)}{average}>"


@dataclass(frozen=True, eq=False)
class Choices:
    """Pairs by number: one per state, all optimal ones, and the optimal ones with which a policy can fall short."""

    chosen: Array | Callable[[], Array]
    """The policy or, if finding it takes searches that the values do not need, what finds it."""
    optimal: Array
    looping: Array | None = None

    @cached_property
    def policy(self) -> Array:
        return self.chosen() if callable(self.chosen) else self.chosen


class Decisions:
    """The labelled view of a result's choices."""

    table: Table
    choices: Choices

    @cached_property
    def policy(self) -> dict[Hashable, Hashable]:
        """One action per state. It attains `v`, and takes the first listed of tied actions where that does."""
        pairs = self.choices.policy.tolist()
        return ReadOnlyDict((state, self.table.actions[pairs[number]]) for state, number in self.table.deciding.items())

    @cached_property
    def optimal_actions(self) -> dict[Hashable, list[Hashable]]:
        """Every action with q = v."""
        return self._by_state(self.choices.optimal)

    @cached_property
    def looping_actions(self) -> dict[Hashable, list[Hashable]]:
        """At gamma = 1: the tied actions with which a greedy policy can fall short.

        Where `v` is finite, they can loop forever and never collect it. Where it is infinite, they do worse than
        `policy` in the long run, and may miss it altogether.
        """
        looping = {} if self.choices.looping is None else self._by_state(self.choices.looping)
        return ReadOnlyDict((state, some) for state, some in looping.items() if len(self.optimal_actions[state]) > 1)

    def _by_state(self, marked: Array) -> dict[Hashable, list[Hashable]]:
        table, (pairs,) = self.table, marked.nonzero()
        actions: dict[Hashable, list[Hashable]] = {}
        previous = None
        for pair, state in zip(pairs.tolist(), table.owner[pairs].tolist(), strict=True):
            if state != previous:
                previous, own = state, actions.setdefault(table.states[state], ReadOnlyList())
            list.append(own, table.actions[pair])  # a copy of each list would double the time for a large model
        return ReadOnlyDict(actions)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Decisions, Evaluation):
    """The optimal values, and the decisions that attain them."""

    choices: Choices

    @property
    def subscript(self) -> str:
        return "*"


class GainAndBias(ClosedForms):
    """The labelled view of a long-run result's numbers."""

    table: Table
    gains: Values
    biases: Values
    durations: Array | None
    """The time that each outcome takes, if the gain is per unit of time."""

    @property
    def subscript(self) -> str:
        """What the books write below g and h."""
        return "*"

    @cached_property
    def gain(self) -> Mapping[Hashable, sp.Expr]:
        """The payment per step in the long run, from every state."""
        return by_state(self.table, self._guarded("gains"), ("g", self.subscript))

    @cached_property
    def bias(self) -> Mapping[Hashable, sp.Expr]:
        """The total that is paid beyond the gain, from every state. Its long-run mean is 0."""
        return by_state(self.table, self._guarded("biases"), ("h", self.subscript))

    @property
    def start_gain(self) -> sp.Expr:
        """The expected gain under the model's start distribution."""
        return self._at_the_start(lambda result: result.gain)

    def gain_array(self) -> Array:
        """The gain as the nearest floats. An integer that is not a state has NaN."""
        return _state_array(self.table, self._guarded("gains"))

    def bias_array(self) -> Array:
        """The bias, laid out as `gain_array` is."""
        return _state_array(self.table, self._guarded("biases"))

    def _long_run(self) -> tuple[object, ...]:
        return self.durations is not None and self.durations.tolist(), self.gain, self.bias

    def __repr__(self) -> str:
        numbers = f"gain = {_some(self.gain)}, bias = {_some(self.bias)}"
        return f"<{type(self).__name__} (objective {self.table.objective}): {numbers}>"


@dataclass(frozen=True, eq=False, repr=False)
class LongRun(Decisions, GainAndBias, Answer):
    """The best `gain`, a payment per step, and given that the best `bias`, whose long-run mean is 0.

    `policy` attains both. `optimal_actions` satisfy their equations, though one that can loop may miss the bias.
    """

    table: Table
    gains: Values
    biases: Values
    choices: Choices
    threshold: sp.Expr | None = None
    """From `solve_blackwell`: the least gamma from which `policy` stays optimal."""
    durations: Array | None = None

    def policy_array(self) -> Array:
        """Each state's action by its index, and -1 where there is none."""
        return policy_array(self.table, self.policy)

    def _says(self) -> tuple[object, ...]:
        return self.threshold, self.policy, self.optimal_actions, *self._long_run()


def _some(values: Mapping[Hashable, sp.Expr]) -> str:
    texts = [f"{state!r}: {short_text(values[state])}" for state in islice(values, _MOST_STATES_IN_REPR)]
    return "{" + ", ".join(texts + ["..."] * (len(texts) < len(values))) + "}"
