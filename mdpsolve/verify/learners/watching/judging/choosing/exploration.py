"""How a watched learner chooses its actions, judged against the table that it had at the time."""

import math
from collections.abc import Callable

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.choices.betting import CERTAIN
from mdpsolve.verify.learners.choices.schedules import (
    INVERTED,
    above_a_half,
    epsilon_of,
    exploits,
)
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.watching.judging.choosing.decisions import (
    FEWEST_CHOICES,
    HINT,
    LIKELY,
    LONG_LOOK,
    SHOWN,
    Decisions,
)
from mdpsolve.verify.learners.watching.judging.choosing.faults import ChoiceFaults
from mdpsolve.verify.learners.watching.judging.choosing.optimism import Optimism
from mdpsolve.verify.learners.watching.recording.staging import Staging
from mdpsolve.verify.learners.watching.tables.history import History

_DEAD, _WIDE_MISS, _FEW_EPISODES = 1e-3, 0.15, 300
_HASTENED = "Its epsilon falls slowly, so we lowered it to see its greedy choices."


class Exploration:
    def __init__(self, history: History, staging: Staging, may_act_at_random: bool, is_shaped: bool) -> None:
        self._history, self._may_act_at_random, self._is_subtle = history, may_act_at_random, staging.is_subtle
        self._is_hastened = history.recording.hastened_at < math.inf
        self._decisions = Decisions(history, staging.world, may_act_at_random)
        self._optimism = Optimism(history, staging.world, self._decisions, is_shaped)
        self.notes, self.summary, self.falls, self.needs_longer_episodes = VerdictNotes(), "", False, False
        self.faults = ChoiceFaults(history, staging.world, self._decisions, self.notes)
        self.ever_explores = self._decisions.ever_explores

    def _is_random_by_design(self, is_greedier: bool) -> bool:
        if declared := list(self._decisions.declared()):
            return any((each == 1).all() for each in declared) and not is_greedier
        is_meant = self._may_act_at_random and not self._history.recording.ownership.habits.has_a_written_epsilon
        return is_meant and not is_greedier and not self.falls

    def _by_its_epsilon(self) -> bool:
        """Whether one of its own variables accounts for how it explores."""
        for epsilon, whole in zip(
            self._decisions.declared(), self._decisions.declared(np.arange(len(self._history.steps))), strict=True
        ):
            straight, inverted = self._decisions.fits_throughout(epsilon), self._decisions.fits_throughout(1 - epsilon)
            if not (straight or (inverted and not self._decisions.repeats_its_last_action())):
                continue
            rates = epsilon if straight else 1 - epsilon
            first, last = float(whole[0] if straight else 1 - whole[0]), float(rates[-1])
            self.falls = last < first
            self.notes.wants_more |= straight and inverted and bool(np.ptp(epsilon))
            later = rates[len(rates) // 10 :]  # its first episodes may run on a value that the schedule then replaces
            rises = last > later[0] and (np.diff(later) >= 0).all()
            rises |= straight and (np.diff(whole) >= 0).all() and np.count_nonzero(np.diff(whole)) > 1
            # Until a rise shows, some other way to use epsilon may give the rate of 1 - epsilon by chance.
            may_be_chance = not straight and len(rates) < 2 * LONG_LOOK and self._decisions.trend() < SHOWN
            if rises and may_be_chance:
                self.notes.wants_more = True
                self.notes.doubt("own-exploration", "Its test of epsilon may be inverted. Let it train longer.")
            elif (rises or (last > first and self._is_hastened and not straight)) and not (straight and inverted):
                how = "Its epsilon rises." if straight else INVERTED
                self.notes.fail("exploration", f"{how} So it explores more and more as it learns.")
            elif not straight:
                self.notes.wants_more |= first == last and len(rates) < LONG_LOOK
            if straight and np.count_nonzero(np.diff(whole)) == 1 and whole[len(whole) // 10] < whole[0] / 9:
                self.notes.remarks.append(f"Its epsilon drops to {last:.3g} at once. Is a `min` meant to be a `max`?")
            self._describe(
                first, last, f"{first:.3g}" if straight else f"about {first:.2g}", whole if straight else None
            )
            return True
        return False

    def _by_its_actions(self) -> None:
        clear, trend = self._decisions.clear, self._decisions.trend()
        if self._is_subtle and not any(map(np.ptp, self._decisions.declared())):
            trend = min(trend, 0)  # a bonus or a softmax explores more as our noise draws its values together
        quarter = 4 * np.arange(len(clear)) // len(clear)
        first, last, mean = (min(epsilon_of(clear.where(x)), 1) for x in (quarter == 0, quarter == 3, quarter >= 0))
        self.falls = trend < -LIKELY
        self.notes.wants_more |= len(clear) < LONG_LOOK and not self.falls
        if trend > CERTAIN:
            rates = f"from about {first:.0%} of its actions to {last:.0%}"
            self.notes.fail("exploration", f"It explores more and more as it learns, {rates}: its test is inverted.")
        self.notes.wants_more |= trend > HINT
        first, last = (first, last) if self.falls or trend > CERTAIN else (mean, mean)
        self._describe(first, max(last, min(first, _DEAD)), f"about {first:.2g}")
        if declared := [float(each.mean()) for each in self._decisions.declared()]:
            said = f"It explores with a chance of about {mean:.2g}, though its epsilon is {declared[0]:.3g}."
            is_too_often = self._history.delay == 0 and not self._is_subtle and mean >= max(declared) + _WIDE_MISS
            # One that divides its epsilon by a count explores seldom too, but most at first.
            is_too_seldom = mean < min(declared) / 20 and self._decisions.explored[: len(clear) // 10].sum() < 3
            is_a_schedule = self.falls and not (is_too_often and self._decisions.repeats_its_last_action())
            if is_a_schedule or not (is_too_often or is_too_seldom):
                self.notes.remarks.append(said)
            else:
                self.notes.doubt(
                    "own-exploration", said, "That may be meant. For a verdict, let it explore as declared."
                )

    def _describe(self, first: float, last: float, shown: str, by_step: Array | None = None) -> None:
        self.summary = f"epsilon {'falling from ' if last < first else 'rising from ' if last > first else ''}{shown}"
        if first == last > 0.5:
            self.notes.wonder(above_a_half(shown))
        death = len(self._history.steps) if by_step is None else int(np.argmax(by_step < _DEAD))
        episodes = sum(episode[0].time <= death for episode in self._history.log)
        if last < _DEAD < first and episodes < _FEW_EPISODES and death < self._history.recording.hastened_at:
            fall = f"below {_DEAD:g} within {episodes} episodes"
            self.notes.remarks.append(f"Its epsilon is {fall}, which may be too fast to converge.")

    def examined(self) -> VerdictNotes:
        notes, count = self.notes, len(self._decisions.explored)
        if not self.ever_explores:
            self.notes = self._optimism.examined()
            self.summary = self._optimism.summary
            return self.notes
        if count < FEWEST_CHOICES:
            notes.wants_more = True
            notes.doubt(
                "own-exploration", "It made too few clear choices to judge its exploration. Let it train longer."
            )
            return notes
        is_greedier = exploits(self._decisions.clear) > LIKELY
        if self._history.delay is None and not is_greedier and self._decisions.keeps_to_its_actions():
            said = "It acts by a policy that it keeps apart from its table, and was not seen to improve it."
            notes.doubt("own-exploration", said, "Give a function that takes the environment, for us to call.")
            return notes
        if fault := self.faults.first():
            notes.fail(*fault)
            return notes
        self.faults.examine_neglect()
        if not self._by_its_epsilon():
            self._by_its_actions()
            if not is_greedier and any(0.02 < each.mean() < 0.7 for each in self._decisions.declared()):
                said = "It does not act on its table: its actions are no greedier than chance, whatever its epsilon."
                (notes.fail if count >= LONG_LOOK else notes.doubt)("exploration", said)
        if not (self._decisions.heeds_its_state() or self._is_random_by_design(is_greedier)):
            notes.wants_more, self.needs_longer_episodes = True, is_greedier
            said = "It was not seen to favour the greedy action of the state that it is in."
            notes.doubt("own-exploration", said, "Let it train longer, or explore less.")
        may_yet_exploit = not is_greedier and (self.falls or count < LONG_LOOK)
        notes.wants_more = (notes.wants_more or may_yet_exploit) and not notes.has_failed
        notes.remarks += [_HASTENED] * self._is_hastened
        notes.evidence.append(
            f"Behaviour: {self._decisions.explored.mean():.0%} of {count:,} clear choices were not greedy."
        )
        return notes

    def examine_expectation(self, assumed: Callable[[int], float]) -> VerdictNotes:
        """Expected SARSA's target is for the policy that it acts by. `assumed` is that target's epsilon by time."""
        notes, epsilon = VerdictNotes(), np.array([assumed(time) for time in self._decisions.choices.time.tolist()])
        if len(epsilon) and not self.notes.findings and not self._decisions.fits(epsilon):
            how = "is the plain mean" if epsilon.min() == 1 else f"has an epsilon of {epsilon[-1]:.3g}"
            acting = epsilon_of(self._decisions.clear)
            said = f"Its expectation {how}, though it acts with an epsilon of about {acting:.2g}."
            is_sure = epsilon.min() == 1 or any(
                self._decisions.fits(x) or self._decisions.fits(1 - x) for x in self._decisions.declared()
            )
            (notes.fail if is_sure else notes.doubt)("backup", said)
        return notes
