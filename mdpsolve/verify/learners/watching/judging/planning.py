"""A watched learner's planning: is each of its updates Q-learning's, on a step that it remembers?"""

from collections.abc import Callable, Collection, Iterator
from itertools import islice, pairwise, product
from statistics import fmean
from typing import NamedTuple

from mdpsolve.learning import rules
from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS
from mdpsolve.verify.learners.rules.off_policy import dyna
from mdpsolve.verify.learners.rules.replay import Key
from mdpsolve.verify.learners.watching.judging.search import Identified
from mdpsolve.verify.learners.watching.recording.recording import Ending, planning_moments

DYNA_Q = "dyna_q"
WITH_A_BONUS = "It seems to add a bonus to the rewards that it recalls, as Dyna-Q+ does, which we cannot verify."
_FEWEST, _MOST, _FEWEST_PAIRS = 30, 300, 4

Ends = Callable[[Transition], set[bool]]
"""Whether a recalled step may be taken for terminal, and whether it may not."""


class _Plan(NamedTuple):
    moment: float
    keys: set[Key]
    real: Transition
    known: dict[Key, Episode]
    """The past steps of each pair."""


def _plans(found: Identified) -> Iterator[_Plan]:
    """The rounds of a planning loop that changed the table."""
    written, known = found.fitting.history.sides[0].written, dict[Key, Episode]()
    for step in (step for episode in found.fitting.log for step in episode):
        known = known | {(key := (step.state, step.action)): [*known.get(key, ()), step]}
        yield from (_Plan(at, written[at], step, known) for at in planning_moments(step.time) if at in written)


def should_plan(found: Identified, claimed: str | None) -> bool:
    """It was seen to, or it is meant to and has code for that, which may not have run while we watched."""
    recording = found.fitting.history.recording
    has_the_code = any(map(PLANNING_WORDS.search, recording.ownership.own)) or bool(recording.own_numbers("n"))
    return found.guess.algorithm == "q_learning" and ((claimed == DYNA_Q and has_the_code) or any(_plans(found)))


class PlanningEvidence:
    def __init__(self, found: Identified, never_cuts_off: bool) -> None:
        self._history, self._guess, self._never_cuts_off = found.fitting.history, found.guess, never_cuts_off
        self._has_a_bonus = "sqrt" in self._history.recording.ownership.own
        self._plans = list(islice(_plans(found), _MOST))

    def _rightly(self, step: Transition) -> set[bool]:
        """An end that we made up proves nothing against a model that keeps no flag."""
        ending = self._history.ending(step.time)
        is_open = ending is Ending.STAGED or (ending is Ending.CUT_OFF and self._never_cuts_off)
        return {True, False} if is_open or step.time in self._history.unjudged else {step.terminated}

    def _targets(self, plan: _Plan, steps: Episode, ends: Ends, gamma: float) -> Iterator[float]:
        history = self._history
        for pick, by_tried in product((min, max), (False, True)):
            targets = []
            for step in steps:
                row = history.sides[0].before(plan.moment, step.next_state)
                actions = by_tried and (history.masks or history.tried)[step.next_state]
                ahead = 0 if pick(ends(step)) else max(row[action] for action in actions or range(len(row)))
                targets.append(rules.n_step_return([step.reward], gamma, ahead))
            yield fmean(targets)

    def _explains(self, plan: _Plan, way: dyna.Planning, ends: Ends, gamma: float) -> bool:
        side, (state, action) = self._history.sides[0], min(plan.keys)
        old, new = (side.before(plan.moment + later, state)[action] for later in (0, 1e-6))
        for past in way.pairs([*plan.known.values()], plan.known[plan.real.state, plan.real.action]):
            first = way.recalled(past[0], plan.real)
            # It may plan before it has put the real step in its model.
            for each in [past, past[:-1]] if past[-1] is plan.real and past[:-1] else [past]:
                for steps in way.model(each) if {(first.state, first.action)} == plan.keys else ():
                    targets = self._targets(plan, [way.recalled(step, plan.real) for step in steps], ends, gamma)
                    values = (rules.step_towards(old, target, self._guess.sizes.first) for target in targets)
                    if any(not abs(value - new) > self._history.tolerance for value in values):  # or a row is unknown
                        return True
        return False

    def _fits(self, way: dyna.Planning, ends: Ends | None = None, gamma: float | None = None) -> bool:
        return all(self._explains(x, way, ends or self._rightly, gamma or self._guess.gamma) for x in self._plans)

    def _mistakes(self, way: dyna.Planning) -> Iterator[tuple[str, str, bool]]:
        text = "bootstraps past a terminal step in planning, where the next values are not 0"
        yield "terminal-bootstrap", text, self._fits(way, lambda _: {False})
        text = "treats a time limit as termination in planning"
        yield "time-limit", text, self._fits(way, lambda step: self._rightly(step) | {step.truncated})
        yield "discount", "does not discount in planning", self._fits(way, gamma=1)
        for text, fields in dyna.WRONG_PLANS.items():
            yield "planning", text, "recalled" in fields and self._fits(way._replace(**fields), lambda _: {True, False})

    def _narrowness(self, way: dyna.Planning) -> Iterator[str]:
        """What a right learner may do by chance, but not in so many rounds."""
        if len({plan.real.state for plan in self._plans}) <= 2:
            return
        yield from (text for text, how in dyna.TOO_NARROW.items() if self._fits(way._replace(**how)))
        rounds = [(a, b) for a, b in pairwise(self._plans) if a.real is b.real and len(a.known) > _FEWEST_PAIRS]
        if len(rounds) >= _FEWEST and all(a.keys == b.keys for a, b in rounds):
            yield "draws one pair after each step, and plans from it again and again"

        def share_of_this_episode(plan: _Plan, keys: Collection[Key]) -> float:
            return fmean(plan.known[key][-1].episode == plan.real.episode for key in keys)

        later = [plan for plan in self._plans if share_of_this_episode(plan, plan.known) < 1 / 2]
        if len(later) >= 2 * _FEWEST and all(share_of_this_episode(plan, plan.keys) == 1 for plan in later):
            yield "plans only from the present episode, as when its model is emptied after each"

    def examined(self) -> VerdictNotes:
        notes, ways = VerdictNotes(), {dyna.Planning(model): remark for model, remark in dyna.MODELS}
        if len(self._plans) < _FEWEST:
            notes.wants_more = bool(self._plans)
            notes.doubt("planning", "It planned too little to be judged. Let it train longer.")
        elif right := next(filter(self._fits, ways), None):
            notes.evidence.append(f"Planning: {len(self._plans)} updates are each from a step that it remembers.")
            notes.remarks += filter(None, [ways[right]])
            for text in islice(self._narrowness(right), 1):
                notes.fail("planning", f"It {text}.")
        elif mistake := next((each for way in ways for each in self._mistakes(way) if each[2]), None):
            notes.fail(mistake[0], f"It {mistake[1]}.")
        elif self._has_a_bonus:
            notes.doubt("planning", WITH_A_BONUS)
        else:
            notes.doubt("planning", "Its real steps are Q-learning's, but it plans by no rule that we know.")
        return notes
