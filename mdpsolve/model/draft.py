"""A model as somebody wrote it, before any checking. Every reader fills one in; `build` does the rest."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from mdpsolve.algebra.sparse import Array, groups_of, objects
from mdpsolve.errors import Faults, quoted
from mdpsolve.model.columns import mapped
from mdpsolve.model.numbers.meaning import Number, NumberLike
from mdpsolve.model.table import Table, place_of

UNSET: Any = object()
"""For options that have no spare value, as None is a label like any other."""


@dataclass
class Draft:
    file: str = ""
    faults: Faults = field(default_factory=Faults)
    states: dict[Hashable, int | None] = field(default_factory=dict)
    """The states declared ahead of their transitions, in order, with their lines."""

    # One entry per outcome. Where equal entries are one object, an outcome costs 48 bytes and is quicker to build.
    sources: list[Hashable] = field(default_factory=list)
    actions: list[Hashable] = field(default_factory=list)
    targets: list[Hashable] = field(default_factory=list)
    probabilities: list[NumberLike] = field(default_factory=list)
    rewards: list[NumberLike] = field(default_factory=list)
    lines: array[int] = field(default_factory=lambda: array("q"))
    """0 for an outcome that has no line."""

    action_order: dict[Hashable, Sequence[Hashable]] = field(default_factory=dict)
    state_rewards: dict[Hashable, NumberLike] = field(default_factory=dict)
    marks: dict[Hashable, bool] = field(default_factory=dict)
    """The states that are said to be terminal, or said not to be."""
    values: dict[Hashable, NumberLike] = field(default_factory=dict)
    positions: dict[Hashable, tuple[float, float]] = field(default_factory=dict)
    payment_words: set[str] = field(default_factory=set)
    """Which of "reward" and "cost" were used."""

    objective: Any = None
    gamma: NumberLike | None = None
    start: Any = UNSET
    name: str | None = None
    source: str | None = None
    must_end: bool = False
    ends_on_live_states: bool = False
    setting_lines: dict[str, int] = field(default_factory=dict)
    line_word: str = "line"

    names_are_typed: bool = False
    """Whether a person may have typed the names row by row, so that they are searched for slips."""
    is_as_saved: Callable[[Table], bool] = lambda _: False
    """Whether `save` could have written the file. Such a file opens whatever its names look like."""
    doubts: Faults = field(default_factory=Faults)
    """What looks like a slip. `build` refuses these, unless the file is as it was saved."""

    def add(
        self,
        state: Hashable,
        action: Hashable,
        next_state: Hashable,
        probability: NumberLike,
        reward: NumberLike,
        line: int | None = None,
    ) -> None:
        self.sources.append(state)
        self.actions.append(action)
        self.targets.append(next_state)
        self.probabilities.append(probability)
        self.rewards.append(reward)
        self.lines.append(line or 0)

    def extend(
        self,
        states: Iterable[Hashable],
        actions: Iterable[Hashable],
        next_states: Iterable[Hashable],
        probabilities: Iterable[NumberLike],
        rewards: Iterable[NumberLike],
        lines: Iterable[int] | None = None,
    ) -> None:
        """Add many outcomes, column by column."""
        self.sources.extend(states)
        self.actions.extend(actions)
        self.targets.extend(next_states)
        self.probabilities.extend(probabilities)
        self.rewards.extend(rewards)
        self._add_lines(lines)

    def fill(self, columns: Iterable[Sequence[Any]], lines: Array | None = None) -> None:
        """Set all outcomes at once, by the columns of `extend`. None can be added afterwards."""
        self.sources, self.actions, self.targets, self.probabilities, self.rewards = cast(Iterable[list[Any]], columns)
        self._add_lines(None if lines is None else array("q", lines.astype(np.int64).tobytes()))

    def _add_lines(self, lines: Iterable[int] | None) -> None:
        self.lines.extend(array("q", [0]) * (len(self.sources) - len(self.lines)) if lines is None else lines)

    def place(self, line: int | None = None, subject: str = "") -> str:
        return ", ".join(filter(None, [self.file, f"{self.line_word} {line}" if line else "", subject]))

    def fault(self, problem: object, line: int | None = None, subject: str = "") -> None:
        self.faults.add(self.place(line, subject), problem)

    def state_fault(self, state: Hashable, problem: object) -> None:
        self.fault(problem, self.states.get(state), place_of(state))

    def outcome_fault(self, outcome: int, problem: object) -> None:
        self.fault(problem, self.lines[outcome], place_of(self.sources[outcome], self.actions[outcome]))

    def require_all_or_no_actions(self, unnamed: Sequence[int]) -> None:
        """`unnamed` lists the outcomes that came without an action."""
        if any(action is not None for action in self.actions):
            for outcome in unnamed:
                self.outcome_fault(
                    outcome,
                    f"the transition to {quoted(self.targets[outcome])} has no action, but others have. "
                    "Name its action; only a Markov reward process goes without.",
                )

    @classmethod
    def of(cls, table: Table, number: Callable[[Number], NumberLike] | None = None) -> Draft:
        """A draft from which `build` makes the same table again, unless each `number` is to become another."""
        number = number or table.writing.as_input
        draft = cls(states=dict.fromkeys(table.states), marks=dict.fromkeys(table.terminals, True))
        states, pair = objects(table.states), groups_of(table.first_outcome)
        sources, actions = states[table.owner[pair]], objects(table.actions)[pair]
        chances, payments = mapped(number, table.probability), mapped(number, table.reward)
        draft.extend(sources, actions, states[table.successor], chances, payments)
        draft.values = {state: number(table.terminal_value[table.index[state]]) for state in table.terminals}
        draft.positions, draft.start = table.positions, {state: number(p) for state, p in table.start.items()} or UNSET
        draft.objective, draft.gamma = table.objective, None if table.gamma is None else number(table.gamma)
        draft.name, draft.source, draft.must_end = table.name, table.source, table.must_end
        draft.ends_on_live_states = table.ends_on_live_states
        return draft
