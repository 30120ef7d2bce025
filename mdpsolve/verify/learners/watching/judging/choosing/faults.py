"""Choices that no epsilon could explain."""

from itertools import islice

import numpy as np

from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more
from mdpsolve.verify.learners.choices.schedules import (
    STARTS_AT_ZERO,
    exploits,
    outweighs,
)
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.inspection.ties import MISTESTS_TIES
from mdpsolve.verify.learners.watching.judging.choosing.decisions import (
    FEWEST_CHOICES,
    HINT,
    LONG_LOOK,
    SHOWN,
    SURELY_SOME,
    Decisions,
)
from mdpsolve.verify.learners.watching.judging.choosing.watched_choices import (
    clear_choices,
)
from mdpsolve.verify.learners.watching.recording.worlds import World
from mdpsolve.verify.learners.watching.tables.history import History

_AS_IF_RANDOM = 0.4
"""A random choice is not the greedy one at least half of the time."""
_SLACK = 0.1
"""By so much an epsilon may differ from the value that we read, or from one state to the next."""
Fault = tuple[str, str]
"""Its code, and what to say."""


class ChoiceFaults:
    def __init__(self, history: History, world: World, decisions: Decisions, notes: VerdictNotes) -> None:
        """`notes` learns whether a longer look could show more."""
        self._history, self._world, self._decisions, self.notes = history, world, decisions, notes
        self._habits, self.needs_many_choices = history.recording.ownership.habits, False

    @property
    def prefers_the_worst(self) -> bool:
        choices = self._decisions.choices
        return outweighs(choices.action == choices.worst, ~self._decisions.explored) > CERTAIN

    def _misplaced_greed(self) -> Fault | None:
        """No epsilon makes one particular other action likelier than the greedy one."""
        choices, greedy = self._decisions.choices, ~self._decisions.explored
        if self.prefers_the_worst:
            return "exploration", "It prefers the action with the smallest value, not the largest."
        differs = (choices.greedy_before >= 0) & (choices.greedy_before != choices.greedy)
        agrees = choices.greedy_before == choices.greedy
        follows = choices.action == choices.greedy_before
        preference = max(
            outweighs(follows[x], greedy[x])
            for x in (differs & self._decisions.is_first, differs & ~self._decisions.is_first)
        )
        self.notes.wants_more |= preference > HINT or (differs.sum() < FEWEST_CHOICES and len(greedy) < LONG_LOOK / 2)
        is_too_often = not any(self._decisions.fits(epsilon, differs) for epsilon in self._decisions.declared())
        if preference > CERTAIN or (is_too_often and self._decisions.is_worse_in(differs, agrees)):
            return "exploration", "It chooses its next action by the values of the state that it has left."
        left = choices.greedy_at_start != choices.greedy
        if outweighs((choices.action == choices.greedy_at_start)[left], greedy[left]) > CERTAIN:
            return "exploration", "It chooses its actions by the values of another state than the one that it is in."
        if self._history.delay is not None and self._explores_only_at_first():
            return "exploration", "It explores only at the first step of an episode, whatever its epsilon."
        is_negative = choices.is_positive == 0
        if (
            not self._decisions.may_ask_if_learnt
            and not any(self._history.initial)
            and self._decisions.is_worse_in(is_negative, ~is_negative)
        ):
            return "zero", STARTS_AT_ZERO
        return None

    def _misused_epsilon(self) -> Fault | None:
        recording = self._history.recording
        for name, values in recording.own_numbers("epsilon").items():
            changes = np.diff(series := list(values.values()))
            is_rising = (changes >= 0).all() and np.count_nonzero(changes) > 1 and series[0] <= 1 < series[-1]
            if is_rising and exploits(self._decisions.clear) < HINT:
                return "exploration", f"Its `{name}` rises past 1. So it never acts on what it learns."
        if self._habits.mistests_ties:
            return "exploration", MISTESTS_TIES
        for draw in self._habits.uneven_tests:
            if not any(map(self._decisions.fits, self._decisions.declared())):
                return "exploration", f"It compares epsilon with `{draw}()`, which is not uniform from 0 to 1."
            self.notes.wants_more |= len(self._decisions.explored) < LONG_LOOK
        return None

    def _explores_only_at_first(self) -> bool:
        later = ~self._decisions.is_first
        expected = min((float(each[later].sum()) for each in self._decisions.declared()), default=0)
        self.notes.wants_more |= expected > 0 and not self._decisions.explored[later].any()
        return expected >= SURELY_SOME and not self._decisions.explored[later].any()

    def examine_neglect(self) -> None:
        """It may take an action only when that is greedy, though it explores the others."""
        history = self._history
        if not self._world.is_library or history.masks or history.shape[1] < 3:
            return
        explored = [choice for choice in clear_choices(history, by_tried=False) if choice.action != choice.greedy]
        for action in range(history.shape[1]):
            chances = [choice for choice in explored if choice.greedy != action]
            if not any(choice.action == action for choice in chances) and len({x.state for x in chances}) > 2:
                evidence = evidence_of_more(np.ones(len(chances), dtype=bool), 1 - 1 / (history.shape[1] - 1))
                name = history.columns[action][0]
                if evidence > CERTAIN:
                    self.notes.fail("exploration", f"It never explores action {name}.")
                    return
                if evidence > SHOWN:
                    self.notes.doubt(
                        "own-exploration", f"It was not seen to explore action {name}. Let it train longer."
                    )
                self.notes.wants_more = self.needs_many_choices = True

    def _draws_once_an_episode(self) -> Fault | None:
        """As its text suggests, a choice that explores foretells that the next will, though the first are right."""
        if self._history.delay is None or not self._habits.keeps_a_draw:
            return None
        decisions, choices = self._decisions, self._decisions.choices
        is_next = (np.diff(choices.time) == 1) & (np.diff(choices.state) != 0)
        follows = np.r_[False, decisions.explored[:-1] & is_next] & ~decisions.is_first
        for epsilon in islice(decisions.declared(), 1):
            evidence = evidence_of_more(decisions.explored[follows], (epsilon[follows] + _SLACK).clip(0, 1))
            if decisions.fits(epsilon, decisions.is_first) and decisions.fits(np.ones_like(epsilon), follows):
                if evidence > CERTAIN and not decisions.fits(1 - epsilon, decisions.is_first):
                    return "exploration", "It draws for its test of epsilon once an episode, and not at each step."
                self.notes.wants_more |= evidence > 0 or len(follows) < LONG_LOOK
        return None

    def _stops_at_its_first_gain(self) -> Fault | None:
        """As one does that acts at random only while no value of the state is above 0."""
        above, below = self._decisions.explored_above_zero, self._decisions.explored_below_zero
        if any(above) or len(below) < FEWEST_CHOICES or np.mean(below[len(below) // 2 :]) < _AS_IF_RANDOM:
            return None
        if min(self._world.rewards) < 0 or any(each.any() for each in self._decisions.declared()):
            return None
        self.notes.wants_more |= 0 < len(above) < LONG_LOOK / 2
        if len(above) >= LONG_LOOK / 2:
            return "exploration", "It never explores once a value is above 0, so it keeps to the first way that pays."
        return None

    def first(self) -> Fault | None:
        tests = self._misplaced_greed, self._misused_epsilon, self._draws_once_an_episode, self._stops_at_its_first_gain
        return next(filter(None, (test() for test in tests)), None)
