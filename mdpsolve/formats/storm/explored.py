"""The states that Storm found in a PRISM or JANI model, as a draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from mdpsolve.algebra.sparse import Array, groups_of, marking, objects, spans_of
from mdpsolve.formats.columns import Memo
from mdpsolve.formats.storm.question import action_labels, asked
from mdpsolve.model.columns import Coded, numbered
from mdpsolve.model.draft import Draft
from mdpsolve.notes import note


def _of_choices(entries: Sequence[str | None], choice: Array) -> Coded:
    distinct, [codes] = numbered(entries)
    return Coded(objects(distinct), codes[choice])


@dataclass(frozen=True)
class Explored:
    """Choices are listed state by state, and outcomes choice by choice. Numbers are text."""

    states: list[str]
    initial: list[int]
    deadlocks: list[int]
    targets: list[int]
    first_choice: Sequence[int]
    actions: list[str] | None
    """None in a Markov chain."""
    outcome_counts: Sequence[int]
    successors: Sequence[int]
    chances: list[str]
    chance_codes: Sequence[int]
    """The place of each outcome's chance among those."""
    structures: list[str]
    state_rewards: list[str] | None
    action_rewards: list[str] | None

    @property
    def may_lack_rewards(self) -> bool:
        """Storm drops the state reward of a deadlock. That of a target is never paid."""
        return self.state_rewards is not None and not set(self.deadlocks) <= set(self.targets)

    def with_state_rewards_of(self, other: "Explored") -> "Explored":
        assert other.state_rewards is not None
        paid = dict(zip(other.states, other.state_rewards, strict=True))
        return replace(self, state_rewards=list(map(paid.__getitem__, self.states)))

    def _action_labels(self) -> Sequence[str | None]:
        if self.actions is None:
            return [None] * len(self.states)
        names, labels = tuple(self.actions), Memo(action_labels)
        by_state = map(names.__getitem__, spans_of(np.asarray(self.first_choice)))
        return list(chain.from_iterable(map(labels.__getitem__, by_state)))

    def draft(self, file: str, target: str | None, reward: str | None) -> Draft:
        question, states = asked(file, self.structures, target, reward), objects(self.states)
        if target is not None and not self.targets:
            note(f"{file}: no state that can be reached meets the target.")
        # Storm does not discount, and its several initial states are no distribution.
        draft = Draft(file, states=dict.fromkeys(self.states), gamma=1, must_end=question.must_end)
        if len(self.initial) == 1:
            draft.start = self.states[self.initial[0]]
        draft.marks = dict.fromkeys(states[self.targets], True)
        draft.values = dict.fromkeys(draft.marks, int(question.is_chance))
        if self.state_rewards and not question.is_chance:
            paid = zip(self.states, self.state_rewards, strict=True)
            draft.state_rewards = {state: text for state, text in paid if text != "0" and state not in draft.marks}

        choice = np.repeat(np.arange(len(self.outcome_counts)), self.outcome_counts)
        source = groups_of(np.asarray(self.first_choice))[choice]
        kept = ~marking(np.array(self.targets, dtype=int), len(states))[source]
        choice, payments = choice[kept], None if question.is_chance else self.action_rewards
        columns = (
            Coded(states, source[kept]),
            _of_choices(self._action_labels(), choice),
            Coded(states, np.asarray(self.successors)[kept]),
            Coded(objects(self.chances), np.asarray(self.chance_codes)[kept]),
            _of_choices(payments, choice) if payments else Coded(objects([0]), np.zeros_like(choice)),
        )
        draft.fill(columns)
        return draft
