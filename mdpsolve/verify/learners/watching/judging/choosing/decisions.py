"""The clear choices of a watched learner as arrays, and the questions that are asked of them."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more, refuted
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.schedules import (
    exploits,
    outweighs,
    stands_out,
)
from mdpsolve.verify.learners.harness.spellings import starts_a_schedule
from mdpsolve.verify.learners.watching.judging.choosing.watched_choices import (
    WatchedChoice,
    clear_choices,
    is_uniform_below_zero,
)
from mdpsolve.verify.learners.watching.recording.worlds import World
from mdpsolve.verify.learners.watching.tables.history import History

FEWEST_CHOICES, LONG_LOOK, NEVER = 30, 2000, 250
SURELY_SOME = 60
"""So many choices are expected to explore that none does only by a bug."""
HINT, SHOWN, LIKELY = math.log(5), math.log(100), math.log(1000)


class Decisions:
    def __init__(self, history: History, world: World, may_act_at_random: bool) -> None:
        self._history = history
        found = list(clear_choices(history, by_tried=True))
        self.ever_explores = any(choice.action != choice.greedy for choice in found)
        # Where no real reward is negative, "if the row has a value above 0" is a fair way to ask if it is learnt.
        # With no epsilon, that may be all the exploring that it does, and an off-policy learner needs no other.
        has_no_epsilon = may_act_at_random and not history.recording.own_numbers("epsilon")
        self.may_ask_if_learnt = min(world.rewards) >= 0 or (has_no_epsilon and is_uniform_below_zero(found))
        self.explored_above_zero = [choice.action != choice.greedy for choice in found if choice.is_positive]
        self.explored_below_zero = [choice.action != choice.greedy for choice in found if not choice.is_positive]
        if self.may_ask_if_learnt and len(self.explored_above_zero) > len(found) / 4:
            found = [choice for choice in found if choice.is_positive]
        self.choices = WatchedChoice[Array](*np.array(found, dtype=int).reshape(-1, len(WatchedChoice._fields)).T)
        time, state, action, greedy, _, _, _, count, is_positive = map(np.asarray, self.choices)
        unused = np.zeros(len(found), dtype=bool)
        self.clear = ClearChoices(time, unused, state, count, greedy, action, is_positive == 0, unused)
        self.explored = self.clear.explored
        self.is_first = np.array([history.steps[choice.time].is_first for choice in found], dtype=bool)

    def declared(self, times: Array | None = None) -> Iterator[Array]:
        """The value at each choice of each variable that is named like epsilon, the ones that change first."""
        named = {name: values for name, values in self._history.recording.own_numbers("epsilon").items() if values}
        if self.ever_explores:  # then by something else
            named = {x: values for x, values in named.items() if x.names[0] in self._history.recording.ownership.used}
        until = self._history.recording.hastened_at
        changes = {name for name, values in named.items() if len({x for at, x in values.items() if at <= until}) > 1}
        # Beside one that changes, `max_epsilon` only says where that began.
        kept = [name for name in named if name in changes or not (changes and starts_a_schedule(name.names[-1]))]
        times = self.choices.time if times is None else times
        for name in sorted(kept, key=lambda each: each not in changes):
            yield np.interp(times, list(named[name]), list(named[name].values())).clip(0, 1)

    def fits(self, epsilon: Array, among: Array | slice = slice(None)) -> bool:
        """A variable is read a little before or after its use, so no chance is taken as sure."""
        chances = (self.clear.chances(epsilon, among_all).round(3).clip(1e-3, 0.999) for among_all in (True, False))
        return any(not refuted(self.explored[among], each[among]) for each in chances)

    def fits_throughout(self, epsilon: Array) -> bool:
        """Too much exploring before we lowered its epsilon must not make up for too little after."""
        return self.fits(epsilon) and self.fits(epsilon, self.choices.time < self._history.recording.hastened_at)

    def trend(self) -> float:
        """The evidence that it explores more as time goes on, less the evidence that it explores less."""
        by_state: defaultdict[int, list[bool]] = defaultdict(list)
        for state, explored in zip(self.choices.state.tolist(), self.explored.tolist(), strict=True):
            by_state[state].append(explored)
        rises, falls = [0.0], [0.0]
        for part in (3, 12, 48):  # a quick change shows only in the first choices
            pairs = [pair for x in by_state.values() for pair in zip(x[: len(x) // part], x[::-1], strict=False)]
            early, late = np.array(pairs, dtype=bool).reshape(-1, 2).T
            rises.append(outweighs(late, early))
            falls.append(outweighs(early, late))
        return max(rises) - max(falls)

    def heeds_its_state(self) -> bool:
        """Whether it favours the greedy action even where the values of a state that it has left point elsewhere."""
        choices = self.choices
        telling = (choices.greedy != choices.greedy_at_start) & (choices.greedy != choices.greedy_before)
        return exploits(self.clear.where(telling | (len(self._history.live) == 1))) > SHOWN

    def is_worse_in(self, suspect: Array, others: Array) -> bool:
        """Whether the suspect choices explore more than the others that were made at about the same time."""
        return stands_out(self.clear.where(suspect | others), suspect[suspect | others])

    def keeps_to_its_actions(self) -> bool:
        """Whether it repeats its last action in a state more often than chance, as Monte Carlo does within a round."""
        order = np.argsort(self.clear.state, kind="stable")
        states, actions, counts = (each[order] for each in (self.clear.state, self.clear.action, self.clear.count))
        again = states[1:] == states[:-1]
        return evidence_of_more((actions[1:] == actions[:-1])[again], 1 / counts[1:][again]) > LIKELY

    def repeats_its_last_action(self) -> bool:
        """More often than chance, where it is not greedy. Then it goes by something that all states share."""
        clear, steps = self.clear, self._history.steps
        repeats = np.array([steps[time].action == steps[time - 1].action for time in self.choices.time.tolist()])
        return evidence_of_more(repeats[self.explored], 1 / (clear.count[self.explored] - 1)) > CERTAIN
