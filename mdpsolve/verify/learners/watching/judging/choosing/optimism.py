"""A learner that was never seen to explore. Its initial values may do that job."""

from mdpsolve.verify.learners.choices.schedules import (
    INVERTED,
)
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.watching.judging.choosing.decisions import LONG_LOOK, NEVER, SURELY_SOME, Decisions
from mdpsolve.verify.learners.watching.judging.choosing.watched_choices import (
    clear_choices,
)
from mdpsolve.verify.learners.watching.recording.recording import Ending
from mdpsolve.verify.learners.watching.recording.worlds import World
from mdpsolve.verify.learners.watching.tables.history import History

_BY_ITS_COSTS = (
    "It never explores at random. Each step costs, so its initial values are optimistic until it finds the goal. "
    "It may then settle on a longer way than the best."
)


class Optimism:
    def __init__(self, history: History, world: World, decisions: Decisions, is_shaped: bool) -> None:
        self._history, self._world, self._decisions, self._is_shaped = history, world, decisions, is_shaped
        self.notes, self.summary = VerdictNotes(), ""

    def _is_optimistic(self) -> bool:
        lowest, rewards = min(self._history.initial), self._world.rewards
        return lowest >= max(*rewards, 0) and (lowest > 0 or min(rewards) < 0)

    @property
    def _starts_above_its_costs(self) -> bool:
        return min(self._history.initial) >= 0 > min(self._world.rewards) and 0 not in self._world.rewards

    @property
    def _each_step_costs(self) -> bool:
        return all(step.real_reward < 0 for step in self._history.steps if step.ending is Ending.NONE)

    def _never_explores(self) -> None:
        initial = self._history.initial
        self.summary = "no exploration"
        is_meant = max(initial) > 0 or not any(each.any() for each in self._decisions.declared())
        pays_to_try = is_meant and self._starts_above_its_costs
        may_add_costs = self._is_shaped and is_meant and not any(initial)  # where our rewards hid the need
        if self._is_optimistic() and is_meant:
            self.notes.remarks.append("It never explores at random. Its optimistic initial values do that job.")
        elif pays_to_try and self._each_step_costs:
            self.notes.remarks.append(_BY_ITS_COSTS)
        elif pays_to_try or min(initial) == max(initial) > 0 or may_add_costs:
            said = (
                f"It never explores at random, and its initial values of {initial[0]:g} may be too low to do that job."
            )
            self.notes.doubt("own-exploration", said)
        else:
            self.notes.fail("exploration", "It never explores: every action was greedy for its table.")

    def examined(self) -> VerdictNotes:
        notes, count = self.notes, len(self._decisions.explored)
        expected = min((float(each.sum()) for each in self._decisions.declared() if each.any()), default=0)
        is_inverted = any(each[-1] < each[0] > 0.9 for each in self._decisions.declared() if count)
        clear = sum(1 for _ in clear_choices(self._history, by_tried=False))
        notes.wants_more = clear < LONG_LOOK and not (is_inverted and expected >= SURELY_SOME)
        if is_inverted and expected >= SURELY_SOME:
            notes.fail("exploration", INVERTED)
        elif clear < NEVER or 0 < expected < 30:
            self.summary = "too little exploration to see"
            if clear >= NEVER and (self._is_optimistic() or (self._starts_above_its_costs and self._each_step_costs)):
                notes.remarks.append("Its epsilon is too small to matter. Optimistic initial values do that job.")
            else:
                said = f"None of its {clear:,} clear choices explored, which is too few to judge."
                notes.doubt("own-exploration", said)
        else:
            self._never_explores()
        return notes
