"""How a watched learner chooses its actions, judged against the table that it had at the time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more, refuted
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.schedules import (
    INVERTED,
    STARTS_AT_ZERO,
    above_a_half,
    epsilon_of,
    exploits,
    outweighs,
    stands_out,
)
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.harness.spellings import starts_a_schedule
from mdpsolve.verify.learners.watching.judging.choosing.watched_choices import (
    WatchedChoice,
    clear_choices,
    is_uniform_below_zero,
)
from mdpsolve.verify.learners.watching.recording.recording import Ending
from mdpsolve.verify.learners.watching.recording.staging import Staging
from mdpsolve.verify.learners.watching.tables.history import History

_FEWEST_CHOICES, _LONG_LOOK, _NEVER, _DEAD = 30, 2000, 250, 1e-3
_HASTENED = "Its epsilon falls slowly, so we lowered it to see its greedy choices."
_BY_ITS_COSTS = (
    "It never explores at random. Each step costs, so its initial values of 0 are optimistic until it finds the goal. "
    "It may then settle on a longer way than the best."
)
PREFERS_THE_WORST = "It prefers the action with the smallest value, not the largest."
_WIDE_MISS = 0.15
_SURELY_SOME = 60
"""So many choices are expected to explore that none does only by a bug."""
_HINT, _SHOWN, _LIKELY = math.log(5), math.log(100), math.log(1000)


class Exploration:
    def __init__(self, history: History, staging: Staging, may_act_at_random: bool, is_shaped: bool) -> None:
        self._is_shaped = is_shaped
        self._history, self._world, self._may_act_at_random = history, staging.world, may_act_at_random
        self._is_subtle, world = staging.is_subtle, staging.world
        self._uneven_tests = world.source.uneven_tests
        self.needs_longer_episodes = self.needs_many_choices = False
        self._is_hastened = history.recording.hastened_at < math.inf
        self.notes, self.summary, self.falls = VerdictNotes(), "", False
        found = list(clear_choices(history, by_tried=True))
        self.ever_explores = any(choice.action != choice.greedy for choice in found)
        # Where no real reward is negative, "if the row has a value above 0" is a fair way to ask if it is learnt.
        # With no epsilon, that may be all the exploring that it does, and an off-policy learner needs no other.
        has_no_epsilon = may_act_at_random and not history.recording.own_numbers("epsilon")
        self._may_ask_if_learnt = min(world.rewards) >= 0 or (has_no_epsilon and is_uniform_below_zero(found))
        if self._may_ask_if_learnt and sum(choice.is_positive for choice in found) > len(found) / 4:
            found = [choice for choice in found if choice.is_positive]
        self._choices = WatchedChoice[Array](*np.array(found, dtype=int).reshape(-1, len(WatchedChoice._fields)).T)
        time, state, action, greedy, _, _, _, count, is_positive = map(np.asarray, self._choices)
        unused = np.zeros(len(found), dtype=bool)
        self._clear = ClearChoices(time, unused, state, count, greedy, action, is_positive == 0, unused)
        self._explored = self._clear.explored
        self._is_first = np.array([history.steps[choice.time].is_first for choice in found], dtype=bool)

    def _declared(self, times: Array | None = None) -> Iterator[Array]:
        """The value at each choice of each variable that is named like epsilon, the ones that change first."""
        named = {name: values for name, values in self._history.recording.own_numbers("epsilon").items() if values}
        if self.ever_explores:  # then by something else
            named = {x: values for x, values in named.items() if x.names[0] in self._history.recording.ownership.used}
        until = self._history.recording.hastened_at
        changes = {name for name, values in named.items() if len({x for at, x in values.items() if at <= until}) > 1}
        # Beside one that changes, `max_epsilon` only says where that began.
        kept = [name for name in named if name in changes or not (changes and starts_a_schedule(name.names[-1]))]
        times = self._choices.time if times is None else times
        for name in sorted(kept, key=lambda each: each not in changes):
            yield np.interp(times, list(named[name]), list(named[name].values())).clip(0, 1)

    def _fits(self, epsilon: Array, among: Array | slice = slice(None)) -> bool:
        """A variable is read a little before or after its use, so no chance is taken as sure."""
        chances = (self._clear.chances(epsilon, among_all).round(3).clip(1e-3, 0.999) for among_all in (True, False))
        return any(not refuted(self._explored[among], each[among]) for each in chances)

    def _fits_throughout(self, epsilon: Array) -> bool:
        """Too much exploring before we lowered its epsilon must not make up for too little after."""
        return self._fits(epsilon) and self._fits(epsilon, self._choices.time < self._history.recording.hastened_at)

    def _trend(self) -> float:
        """The evidence that it explores more as time goes on, less the evidence that it explores less."""
        by_state: defaultdict[int, list[bool]] = defaultdict(list)
        for state, explored in zip(self._choices.state.tolist(), self._explored.tolist(), strict=True):
            by_state[state].append(explored)
        rises, falls = [0.0], [0.0]
        for part in (3, 12, 48):  # a quick change shows only in the first choices
            pairs = [pair for x in by_state.values() for pair in zip(x[: len(x) // part], x[::-1], strict=False)]
            early, late = np.array(pairs, dtype=bool).reshape(-1, 2).T
            rises.append(outweighs(late, early))
            falls.append(outweighs(early, late))
        return max(rises) - max(falls)

    def _is_optimistic(self) -> bool:
        lowest, rewards = min(self._history.initial), self._world.rewards
        return lowest >= max(*rewards, 0) and (lowest > 0 or min(rewards) < 0)

    @property
    def _starts_above_its_costs(self) -> bool:
        return not any(self._history.initial) and min(self._world.rewards) < 0 and 0 not in self._world.rewards

    @property
    def _each_step_costs(self) -> bool:
        return all(step.real_reward < 0 for step in self._history.steps if step.ending is Ending.NONE)

    def _never_explores(self) -> None:
        initial = self._history.initial
        self.summary = "no exploration"
        is_meant = max(initial) > 0 or not any(each.any() for each in self._declared())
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

    def _misplaced_greed(self) -> tuple[str, str] | None:
        """No epsilon makes one particular other action likelier than the greedy one."""
        choices, greedy = self._choices, ~self._explored
        if outweighs(choices.action == choices.worst, greedy) > CERTAIN:
            return "exploration", PREFERS_THE_WORST
        differs = (choices.greedy_before >= 0) & (choices.greedy_before != choices.greedy)
        agrees = choices.greedy_before == choices.greedy
        follows = choices.action == choices.greedy_before
        preference = max(
            outweighs(follows[x], greedy[x]) for x in (differs & self._is_first, differs & ~self._is_first)
        )
        self.notes.wants_more |= preference > _HINT or (
            differs.sum() < _FEWEST_CHOICES and len(greedy) < _LONG_LOOK / 2
        )
        is_too_often = not any(self._fits(epsilon, differs) for epsilon in self._declared())
        if preference > CERTAIN or (is_too_often and self._is_worse_in(differs, agrees)):
            return "exploration", "It chooses its next action by the values of the state that it has left."
        left = choices.greedy_at_start != choices.greedy
        if outweighs((choices.action == choices.greedy_at_start)[left], greedy[left]) > CERTAIN:
            return "exploration", "It chooses its actions by the values of another state than the one that it is in."
        if self._history.delay is not None and self._explores_only_at_first():
            return "exploration", "It explores only at the first step of an episode, whatever its epsilon."
        is_negative = choices.is_positive == 0
        if (
            not self._may_ask_if_learnt
            and not any(self._history.initial)
            and self._is_worse_in(is_negative, ~is_negative)
        ):
            return "zero", STARTS_AT_ZERO
        return None

    def _misused_epsilon(self) -> tuple[str, str] | None:
        recording = self._history.recording
        for name, values in recording.own_numbers("epsilon").items():
            changes = np.diff(series := list(values.values()))
            is_rising = (changes >= 0).all() and np.count_nonzero(changes) > 1 and series[0] <= 1 < series[-1]
            if is_rising and exploits(self._clear) < _HINT:
                return "exploration", f"Its `{name}` rises past 1. So it never acts on what it learns."
        if not any(map(self._fits, self._declared())):
            for draw in self._uneven_tests & recording.ownership.own:
                return "exploration", f"It compares epsilon with `{draw}()`, which is not uniform from 0 to 1."
        return None

    def _explores_only_at_first(self) -> bool:
        later = ~self._is_first
        expected = min((float(each[later].sum()) for each in self._declared()), default=0)
        self.notes.wants_more |= expected > 0 and not self._explored[later].any()
        return expected >= _SURELY_SOME and not self._explored[later].any()

    def _heeds_its_state(self) -> bool:
        """Whether it favours the greedy action even where the values of a state that it has left point elsewhere."""
        choices = self._choices
        telling = (choices.greedy != choices.greedy_at_start) & (choices.greedy != choices.greedy_before)
        return exploits(self._clear.where(telling | (len(self._history.live) == 1))) > _SHOWN

    def _is_random_by_design(self, is_greedier: bool) -> bool:
        if declared := list(self._declared()):
            return any((each == 1).all() for each in declared) and not is_greedier
        return self._may_act_at_random and not is_greedier and not self.falls

    def _is_worse_in(self, suspect: Array, others: Array) -> bool:
        """Whether the suspect choices explore more than the others that were made at about the same time."""
        return stands_out(self._clear.where(suspect | others), suspect[suspect | others])

    def _keeps_to_its_actions(self) -> bool:
        """Whether it repeats its last action in a state more often than chance, as Monte Carlo does within a round."""
        order = np.argsort(self._clear.state, kind="stable")
        states, actions, counts = (each[order] for each in (self._clear.state, self._clear.action, self._clear.count))
        again = states[1:] == states[:-1]
        return evidence_of_more((actions[1:] == actions[:-1])[again], 1 / counts[1:][again]) > _LIKELY

    def _repeats_its_last_action(self) -> bool:
        """More often than chance, where it is not greedy. Then it goes by something that all states share."""
        clear, steps = self._clear, self._history.steps
        repeats = np.array([steps[time].action == steps[time - 1].action for time in self._choices.time.tolist()])
        return evidence_of_more(repeats[self._explored], 1 / (clear.count[self._explored] - 1)) > CERTAIN

    def _examine_neglect(self) -> None:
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
                if evidence > _SHOWN:
                    self.notes.doubt(
                        "own-exploration", f"It was not seen to explore action {name}. Let it train longer."
                    )
                self.notes.wants_more = self.needs_many_choices = True

    def _by_its_epsilon(self) -> bool:
        """Whether one of its own variables accounts for how it explores."""
        for epsilon, whole in zip(self._declared(), self._declared(np.arange(len(self._history.steps))), strict=True):
            straight, inverted = self._fits_throughout(epsilon), self._fits_throughout(1 - epsilon)
            if not (straight or (inverted and not self._repeats_its_last_action())):
                continue
            rates = epsilon if straight else 1 - epsilon
            first, last = float(whole[0] if straight else 1 - whole[0]), float(rates[-1])
            self.falls = last < first
            self.notes.wants_more |= straight and inverted and bool(np.ptp(epsilon))
            later = rates[len(rates) // 10 :]  # its first episodes may run on a value that the schedule then replaces
            rises = last > later[0] and (np.diff(later) >= 0).all()
            rises |= straight and (np.diff(whole) >= 0).all() and np.count_nonzero(np.diff(whole)) > 1
            # Until a rise shows, some other way to use epsilon may give the rate of 1 - epsilon by chance.
            may_be_chance = not straight and len(rates) < 2 * _LONG_LOOK and self._trend() < _SHOWN
            if rises and may_be_chance:
                self.notes.wants_more = True
                self.notes.doubt("own-exploration", "Its test of epsilon may be inverted. Let it train longer.")
            elif (rises or (last > first and self._is_hastened and not straight)) and not (straight and inverted):
                how = "Its epsilon rises." if straight else INVERTED
                self.notes.fail("exploration", f"{how} So it explores more and more as it learns.")
            elif not straight:
                self.notes.wants_more |= first == last and len(rates) < _LONG_LOOK
            if straight and np.count_nonzero(np.diff(whole)) == 1 and whole[len(whole) // 10] < whole[0] / 9:
                self.notes.remarks.append(f"Its epsilon drops to {last:.3g} at once. Is a `min` meant to be a `max`?")
            self._describe(first, last, f"{first:.3g}" if straight else f"about {first:.2g}")
            return True
        return False

    def _by_its_actions(self) -> None:
        clear, trend = self._clear, self._trend()
        if self._is_subtle and not any(map(np.ptp, self._declared())):
            trend = min(trend, 0)  # a bonus or a softmax explores more as our noise draws its values together
        quarter = 4 * np.arange(len(clear)) // len(clear)
        first, last, mean = (min(epsilon_of(clear.where(x)), 1) for x in (quarter == 0, quarter == 3, quarter >= 0))
        self.falls = trend < -_LIKELY
        self.notes.wants_more |= len(clear) < _LONG_LOOK and not self.falls
        if trend > CERTAIN:
            rates = f"from about {first:.0%} of its actions to {last:.0%}"
            self.notes.fail("exploration", f"It explores more and more as it learns, {rates}: its test is inverted.")
        self.notes.wants_more |= trend > _HINT
        first, last = (first, last) if self.falls or trend > CERTAIN else (mean, mean)
        self._describe(first, max(last, min(first, _DEAD)), f"about {first:.2g}")
        if declared := [float(each.mean()) for each in self._declared()]:
            said = f"It explores with a chance of about {mean:.2g}, though its epsilon is {declared[0]:.3g}."
            is_too_often = self._history.delay == 0 and not self._is_subtle and mean >= max(declared) + _WIDE_MISS
            # One that divides its epsilon by a count explores seldom too, but most at first.
            is_too_seldom = mean < min(declared) / 20 and self._explored[: len(clear) // 10].sum() < 3
            is_a_schedule = self.falls and not (is_too_often and self._repeats_its_last_action())
            if is_a_schedule or not (is_too_often or is_too_seldom):
                self.notes.remarks.append(said)
            else:
                self.notes.doubt(
                    "own-exploration", said, "That may be meant. For a verdict, let it explore as declared."
                )

    def _describe(self, first: float, last: float, shown: str) -> None:
        self.summary = f"epsilon {'falling from ' if last < first else 'rising from ' if last > first else ''}{shown}"
        if first == last > 0.5:
            self.notes.wonder(above_a_half(shown))
        if last < _DEAD < first and len(self._history.log) < 300:
            fall = f"down to {last:.1g} within {len(self._history.log)} episodes"
            self.notes.remarks.append(f"Its epsilon is {fall}, which may be too fast to converge.")

    def examined(self) -> VerdictNotes:
        notes, count = self.notes, len(self._explored)
        if not self.ever_explores:
            expected = min((float(each.sum()) for each in self._declared() if each.any()), default=0)
            is_inverted = any(each[-1] < each[0] > 0.9 for each in self._declared() if count)
            clear = sum(1 for _ in clear_choices(self._history, by_tried=False))
            notes.wants_more = clear < _LONG_LOOK and not (is_inverted and expected >= _SURELY_SOME)
            if is_inverted and expected >= _SURELY_SOME:
                notes.fail("exploration", INVERTED)
            elif clear < _NEVER or 0 < expected < 30:
                self.summary = "too little exploration to see"
                if clear >= _NEVER and (
                    self._is_optimistic() or (self._starts_above_its_costs and self._each_step_costs)
                ):
                    notes.remarks.append("Its epsilon is too small to matter. Optimistic initial values do that job.")
                else:
                    said = f"None of its {clear:,} clear choices explored, which is too few to judge."
                    notes.doubt("own-exploration", said)
            else:
                self._never_explores()
            return notes
        if count < _FEWEST_CHOICES:
            notes.wants_more = True
            notes.doubt(
                "own-exploration", "It made too few clear choices to judge its exploration. Let it train longer."
            )
            return notes
        is_greedier = exploits(self._clear) > _LIKELY
        if self._history.delay is None and not is_greedier and self._keeps_to_its_actions():
            said = "It acts by a policy that it keeps apart from its table, and was not seen to improve it."
            notes.doubt("own-exploration", said, "Give a function that takes the environment, for us to call.")
            return notes
        if fault := self._misplaced_greed() or self._misused_epsilon():
            notes.fail(*fault)
            return notes
        self._examine_neglect()
        if not self._by_its_epsilon():
            self._by_its_actions()
            if not is_greedier and any(self._declared_low()):
                said = "It does not act on its table: its actions are no greedier than chance, whatever its epsilon."
                (notes.fail if count >= _LONG_LOOK else notes.doubt)("exploration", said)
        if not (self._heeds_its_state() or self._is_random_by_design(is_greedier)):
            notes.wants_more, self.needs_longer_episodes = True, is_greedier
            said = "It was not seen to favour the greedy action of the state that it is in."
            notes.doubt("own-exploration", said, "Let it train longer, or explore less.")
        may_yet_exploit = not is_greedier and (self.falls or count < _LONG_LOOK)
        notes.wants_more = (notes.wants_more or may_yet_exploit) and not notes.has_failed
        notes.remarks += [_HASTENED] * self._is_hastened
        notes.evidence.append(f"Behaviour: {self._explored.mean():.0%} of {count:,} clear choices were not greedy.")
        return notes

    def examine_expectation(self, assumed: Callable[[int], float]) -> VerdictNotes:
        """Expected SARSA's target is for the policy that it acts by. `assumed` is that target's epsilon by time."""
        notes, epsilon = VerdictNotes(), np.array([assumed(time) for time in self._choices.time.tolist()])
        if len(epsilon) and not self.notes.findings and not self._fits(epsilon):
            how = "is the plain mean" if epsilon.min() == 1 else f"has an epsilon of {epsilon[-1]:.3g}"
            said = f"Its expectation {how}, though it acts with an epsilon of about {epsilon_of(self._clear):.2g}."
            is_sure = epsilon.min() == 1 or any(self._fits(x) or self._fits(1 - x) for x in self._declared())
            (notes.fail if is_sure else notes.doubt)("backup", said)
        return notes

    def _declared_low(self) -> Iterator[bool]:
        return (0.02 < each.mean() < 0.7 for each in self._declared())
