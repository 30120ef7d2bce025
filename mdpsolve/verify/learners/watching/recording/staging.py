"""What a program is told in place of the truth, so that a few hundred steps show all that its learner does.

Rewards are noise, so that every update moves the table. Episodes are short, and end in turn at a real terminal, to
which we steer, at a staged one, and at a cut-off.
"""

import random
from collections import Counter
from numbers import Integral

from gymnasium.wrappers.common import RecordEpisodeStatistics

from mdpsolve.verify.learners.watching.recording.interception import StepCall
from mdpsolve.verify.learners.watching.recording.recording import Ending, Recording, WatchedStep
from mdpsolve.verify.learners.watching.recording.shadows import Cell, spliced
from mdpsolve.verify.learners.watching.recording.signatures import StepResult
from mdpsolve.verify.learners.watching.recording.worlds import World

_LENGTHS = (14, 9, 11, 3, 24, 2, 7, 5, 1, 6, 12)
_ENDINGS = (Ending.STAGED, Ending.REAL, Ending.CUT_OFF)
# Programs test for rewards such as 0, 1, -1, -10 and 20, so the noise has none of those. Some keep them as integers.
_SIZES = (2, 3, 4, 6, 7, 8, 9, 11, 12, 13)
_QUIET_STEPS, _COSTLY_STEPS, _LONG, _HIGHEST_CAP, _MOST_ESCAPES = 40, 160, 90, 1001, 8


def _kind_of_end(outcome: StepResult) -> Ending:
    """Old Gym says `done` at a time limit too."""
    is_cut_off = isinstance(outcome.info, dict) and outcome.info.get("TimeLimit.truncated")
    return Ending.STAGED if is_cut_off else Ending.REAL


class Staging:
    def __init__(self, recording: Recording, world: World, rng: random.Random, is_subtle: bool) -> None:
        """A learner that `is_subtle` may explore by the gaps between its values, which large rewards would drown."""
        self.recording, self.world, self._rng, self.is_subtle = recording, world, rng, is_subtle
        self.cuts_off = True
        self.is_brisk = False
        """Only its exploration is still in doubt, for which many episodes count and not long ones."""
        self.is_drawn_out = False
        """Its exploration is in doubt, and it may have few episodes left in which to show many choices."""
        self.needs_gains = False
        """Under costs alone, the largest next value was always the 0 of an action that is never taken."""
        self.needs_variety = False
        """Under costs alone, the action that ends an episode soonest was greedy everywhere."""
        self.seeks_a_cap = False
        """Episodes go on until the program ends them itself, twice, or until it is seen to have no cap."""
        self.capped: list[int] = []
        """The last steps of those that it ended."""
        self._age, self._is_past_the_end, self._has_run_on = 0, False, False
        self._was_paid = False
        """At the latest step, which its environment did not say was the last."""
        self._live: dict[Cell | None, int] = {}
        self._escapes: Counter[tuple[Cell | None, Cell]] = Counter()

    def _noise(self, real: object, is_favoured: bool, stays: bool) -> float:
        """At first all is a cost. That makes even a greedy learner try every action, and gives rows below 0.

        So is a step that `stays` where it was, or a greedy learner would show its choice in one state only.
        """
        time = len(self.recording.steps)
        is_unending = not self.recording.has_flags or self._age > max(_LENGTHS)  # a gain would keep it from the goal
        may_stall = (is_unending and not self.needs_variety) or (stays and len(self._live) > 1)
        is_cost = (
            time < _COSTLY_STEPS
            or (may_stall and not self.needs_gains)
            or self._rng.random() < (0.1 if is_favoured else 0.7)
        )
        noise = self._rng.choice(_SIZES) * (-1 if is_cost else 1)
        if self.is_subtle:
            return noise / (512 if time < _QUIET_STEPS else 32) * (1 + 2**-6)
        return noise if isinstance(real, Integral) else float(noise)

    def _planned(self, move: StepCall) -> Ending:
        episode, ignored = self.recording.episodes - 1, self.recording.ignored
        length = 1 + episode % 3 if self.is_brisk else _LENGTHS[episode % len(_LENGTHS)]
        # With no reset, an episode that ended where the next begins would seem to go on.
        would_blur = move.state is not None and spliced(move.outcome.observation) == next(iter(self._live), None)
        if self._age < length or not self.recording.has_flags or (would_blur and not self.recording.resets):
            return Ending.NONE
        ending = Ending.STAGED if self.is_brisk else _ENDINGS[episode % len(_ENDINGS)]
        has_run_on = ending is Ending.CUT_OFF and self._has_run_on
        if has_run_on or (ending is Ending.CUT_OFF and (move.form.truncated is None or not self.cuts_off)):
            ending = Ending.REAL if episode % 2 else Ending.STAGED
        return Ending.REAL if ending is Ending.STAGED and ending in ignored else ending

    def _unending(self, move: StepCall) -> StepResult | None:
        """A cap beyond the environment's own limit is never met. Nor, without `truncated`, is one at that limit."""
        outcome = self.world.sample() if self.world.is_continuous else move.outcome
        if self._age <= min(self.world.time_limit - (move.form.truncated is None), _HIGHEST_CAP):
            outcome = self.world.revived(outcome) if outcome.terminated or outcome.truncated else outcome
            if not (outcome.terminated or outcome.truncated):
                return outcome
        self.seeks_a_cap = False
        return None

    def _is_an_escape(self, move: StepCall, state: Cell | None) -> bool:
        """From our costs, a learner may flee into the nearest hole in every episode, and then shows nothing more."""
        after = spliced(move.outcome.observation)
        if not move.outcome.terminated or move.state is not None or after == state or after in self._live:
            return False
        count = self._count_a_way_out(move, state)
        return count > _MOST_ESCAPES and bool(self.recording.resets) and not self.world.is_continuous

    def _is_a_free_way_out(self, move: StepCall, state: Cell | None) -> bool:
        """Where no reset can undo such an escape, its reward of 0 would leave the table as it is, time after time."""
        is_free = move.state is not None and move.outcome.terminated and not move.outcome.reward
        return is_free and self._count_a_way_out(move, state) > _MOST_ESCAPES

    def _count_a_way_out(self, move: StepCall, state: Cell | None) -> int:
        self._escapes[way := (state, spliced(move.action))] += 1
        return self._escapes[way]

    def _ended(self, move: StepCall, state: Cell | None) -> tuple[StepResult, Ending]:
        if (self.seeks_a_cap or (self.is_drawn_out and self._age < _LONG)) and (going_on := self._unending(move)):
            return going_on, Ending.NONE
        outcome, planned = move.outcome, self._planned(move)
        if planned is not Ending.REAL and self._is_an_escape(move, state):
            outcome, self.world.unseen_steps = self.world.revived(outcome), -self._age  # its clock starts again too
        if self.world.is_continuous:
            outcome = self.world.sample()
        elif outcome.terminated:
            return outcome, _kind_of_end(outcome)
        elif outcome.truncated and not self._has_run_on:
            return outcome, Ending.CUT_OFF
        if planned is Ending.REAL:
            outcome = self.world.terminal() or outcome
            if outcome.terminated:
                return outcome, _kind_of_end(outcome)
            planned = Ending.NONE if Ending.STAGED in self.recording.ignored else Ending.STAGED
        return outcome, planned

    def _went_on(self, last: WatchedStep) -> None:
        """Its update at a cut-off is judged all the same."""
        if last.ending is not Ending.NONE:
            self.recording.ignored.add(last.ending)
        if last.ending is Ending.CUT_OFF:
            self._has_run_on = True
        elif last.ending is not Ending.NONE:
            self._is_past_the_end = last.ending is Ending.REAL
            last.is_judged, last.ending = False, Ending.NONE

    def note_mask(self, state: Cell | None, info: object) -> None:
        if state is not None and isinstance(info, dict) and "action_mask" in info:
            self.recording.masks[state] = [bool(mark) for mark in info["action_mask"]]

    def tell(self, move: StepCall, state: Cell | None, is_first: bool) -> StepResult:
        recording, world = self.recording, self.world
        world.attach(move.env, move.again)
        world.actions.setdefault(action := spliced(move.action), move.action)
        world.rewards.add(float(move.outcome.reward))
        recording.pays_only_at_the_end &= is_first or not self._was_paid
        self._was_paid = bool(move.outcome.reward) and not move.outcome.terminated
        self.recording.has_flags = move.form.terminated is not None
        if is_first:
            recording.episodes += 1
            if self.seeks_a_cap and recording.steps[-1].ending is Ending.NONE:
                self.capped.append(len(recording.steps) - 1)
                self.seeks_a_cap = len(self.capped) < 2
            self._age, self._is_past_the_end, self._has_run_on = 0, False, False
            world.unseen_steps = 0
        else:
            self._went_on(recording.steps[-1])
        self._age += 1
        # An episode that the program starts in a terminal shows nothing, and noise would spoil that terminal's row.
        stays = move.outcome.terminated and not move.outcome.reward and spliced(move.outcome.observation) == state
        is_idle = self._is_past_the_end or (is_first and stays and state not in self._live)
        outcome, ending = (move.outcome, Ending.NONE) if self._is_past_the_end else self._ended(move, state)
        real_reward, after = float(outcome.reward), spliced(outcome.observation)
        if not is_idle:
            self._live.setdefault(state, len(self._live))
            # A state that is only ever a terminal keeps its reward, by which some programs know it.
            is_kept = ending is Ending.REAL and after not in self._live and not self._is_a_free_way_out(move, state)
            # Each state favours another action, so that acting on the wrong state's values shows.
            is_favoured = [*world.actions][self._live[state] % len(world.actions)] == action
            reward = outcome.reward if is_kept else self._noise(outcome.reward, is_favoured, after == state)
            terminated = ending in (Ending.REAL, Ending.STAGED)
            outcome = outcome._replace(reward=reward, terminated=terminated, truncated=ending is Ending.CUT_OFF)
        if ending is not Ending.NONE and any(isinstance(x, RecordEpisodeStatistics) for x in world.layers()):
            outcome = outcome._replace(info={"episode": {"r": 0.0, "l": self._age, "t": 0.0}} | outcome.info)
        self.note_mask(after, outcome.info)
        seen = WatchedStep(state, action, float(outcome.reward), after, ending, is_first, not is_idle)
        seen.length, seen.real_reward = self._age + world.unseen_steps, real_reward
        recording.steps.append(seen)
        return outcome
