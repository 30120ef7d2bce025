"""What a watched learner does at a terminal and at a cut-off, once its rule is known from the steps before."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from mdpsolve.verify.learners.findings import Traits, VerdictNotes
from mdpsolve.verify.learners.harness.recorder import Episode
from mdpsolve.verify.learners.rules.wrong import CAP_AS_END, PAST_THE_END, RELIES_ON_ZERO_ROWS, Mistake
from mdpsolve.verify.learners.watching.judging import shaping
from mdpsolve.verify.learners.watching.judging.fitting import Fitting, Hypothesis, Moment
from mdpsolve.verify.learners.watching.judging.search import ENDING_CODES, Identified, forms, known_mistakes
from mdpsolve.verify.learners.watching.judging.wording import example
from mdpsolve.verify.learners.watching.recording.own_dynamics import Walk
from mdpsolve.verify.learners.watching.recording.recording import Ending
from mdpsolve.verify.learners.watching.recording.worlds import FEW_STARTS, World
from mdpsolve.verify.learners.watching.tables.history import History

_REAL, _STAGED, _CUT_OFF = (Ending.REAL,), (Ending.STAGED,), (Ending.CUT_OFF,)
_ALSO_LIVE = "Its episodes end on states that are also live."
_FEWEST_ENDS, _SHORTEST_CAP, _SHORTEST_LIMIT, _MOST_STEPS = 3, 10, 20, 2500


def _ending_at_each_cut_off(episode: Episode) -> Episode:
    return [replace(step, terminated=step.terminated or step.truncated) for step in episode]


_ENDS_AND_RUNS_ON = Mistake(
    "time-limit",
    "treats a time limit as termination in its update",
    lambda rule: replace(rule, readings=(*rule.readings, _ending_at_each_cut_off)),
)


def _setting_to(value: float) -> Mistake:
    return Mistake("arithmetic", f"sets the estimate to {value:g}", lambda rule: replace(rule, move=lambda *_: value))


_SETS_TO_ZERO = _setting_to(0)


def _time_limits(history: History, world: World) -> set[int]:
    """The user's own environment may say `done` at its time limit too, and that is no terminal."""
    steps = [step for episode in history.log for step in episode]
    real = (x for x in steps if history.ending(x.time) is Ending.REAL)
    ends = [x.time for x in real if x.next_state in history.live or history.steps[x.time].next_state in world.passed]
    lengths = {history.steps[time].length for time in ends}
    is_timed = not world.is_library and len(lengths) == 1 and min(lengths) >= _SHORTEST_LIMIT
    is_named = world.hides_a_limit and not any(step.truncated for step in steps)
    if is_named and (limit := min(lengths & world.named_limits, default=0)) >= _SHORTEST_LIMIT:
        return {time for time in ends if history.steps[time].length >= limit}  # it counts as we do
    return {*ends} if is_timed or is_named else set()


class Endings:
    def __init__(self, found: Identified, world: World, is_strict: bool) -> None:
        self._found, self._world, self._is_strict = found, world, is_strict
        self._fitting, self._history, self._guess = found.fitting, found.fitting.history, found.guess
        self.notes, self._time_limits = VerdictNotes(), _time_limits(self._history, world)

    @cached_property
    def _reshaped(self) -> list[Fitting]:
        return [Fitting(self._history, log) for log in islice(shaping.logs(self._history), 1, None)]

    def _moments(self, guess: Hypothesis, kinds: Collection[Ending], fitting: Fitting | None = None) -> list[Moment]:
        return [x for x in (fitting or self._fitting).ends(guess, kinds) if x.step.time not in self._time_limits]

    def _forms(self, mistake: Mistake | None) -> Iterator[Hypothesis]:
        """The forms of n-step learning differ only at an end."""
        changes = [each.change for each in (self._found.mistake, mistake) if each]
        for rule in (
            forms(self._guess.algorithm) if self._guess.n > 1 and not self._found.right.way else [self._found.right]
        ):
            for change in changes:
                rule = change(rule)
            yield replace(self._guess, rule=rule)

    def _fits(self, kinds: Collection[Ending], mistake: Mistake | None = None, shaped: bool = False) -> bool:
        for guess in self._forms(mistake):
            moments = self._moments(guess, kinds)
            known = self._fitting.core(guess) if shaped and self._found.is_shaped else []
            if shaping.explains(self._fitting, guess, moments, known) if shaped else self._fitting.fits(guess, moments):
                return True
            if shaped and any(each.fits(guess, self._moments(guess, kinds, each)) for each in self._reshaped):
                return True
        return False

    def _count(self, kinds: Collection[Ending]) -> int:
        return sum(map(self._fitting.is_judged, self._moments(self._guess, kinds)))

    def _explanation(self, kinds: Collection[Ending], likely: str) -> tuple[bool, Mistake | None]:
        """Whether these ends can be explained, and by which mistake, if it takes one."""
        known = [*known_mistakes(self._guess.algorithm, bool(self._history.masks)), _SETS_TO_ZERO]
        last = (each.step for each in self._moments(self._guess, kinds) if self._fitting.is_judged(each))
        values = {self._history.sides[0].after(step.time, step.state)[step.action] for step in last}
        known += map(_setting_to, values if len(values) == 1 else ())
        known = [_ENDS_AND_RUNS_ON, *known] if Ending.CUT_OFF in self._history.recording.ignored else known
        known = sorted(known, key=lambda mistake: (mistake.code != likely, mistake.code not in ENDING_CODES))
        for shaped in (False, True):
            for mistake in (None, *(known[:1] if shaped else known)):
                if self._fits(kinds, mistake, shaped):
                    if shaped and not self._found.is_shaped:
                        self.notes.remarks.append(shaping.REMARK)
                    return True, mistake
        return False, None

    def _overwrites(self, kinds: Collection[Ending]) -> bool:
        """Whether each reward leaves one value, whatever the estimate was before."""
        side, left = self._history.sides[0], defaultdict[float, set[tuple[float, float]]](set)
        for step in (x.step for x in self._moments(self._guess, kinds) if self._fitting.is_judged(x)):
            old, new = (row(step.time, step.state)[step.action] for row in (side.before, side.after))
            left[step.reward].add((old, new))
        is_sure = all(len({new for _, new in pairs}) == 1 for pairs in left.values())
        return is_sure and any(len(pairs) >= _FEWEST_ENDS for pairs in left.values()) and self._guess.sizes.last < 1

    def _example(self, kinds: Collection[Ending]) -> list[str]:
        return example(self._fitting, self._guess, self._moments(self._guess, kinds))

    def _unexplained(self, kinds: Collection[Ending]) -> None:
        misses = [*self._fitting.misses(self._guess, self._moments(self._guess, _REAL))]
        written = {time for side in self._history.sides for time in side.written}
        if len(misses) >= _FEWEST_ENDS and written.isdisjoint(x.moment.step.time for x in misses):
            self.notes.fail("last-step", "It learns nothing from some of its terminal steps.", *self._example(_REAL))
        else:
            said = "Its last update of an episode is neither the algorithm's nor that of a known bug."
            self.notes.doubt("no-replay", said, *self._example(kinds))

    def _fail(self, mistake: Mistake, kinds: Collection[Ending], *why: str) -> None:
        when = "It" if mistake.code in (*ENDING_CODES, "window") else "At the end of an episode, it"
        self.notes.fail(mistake.code, f"{when} {mistake.text}.", *why, *self._example(kinds))

    def _gives_terminals_values(self, ends: list[Moment]) -> bool:
        """Its own environment pays alike everywhere, and each is 0 or unlike the value at which the others start."""
        history, terminals = self._history, {each.step.next_state for each in ends}
        usual, theirs = (
            {value for side in history.sides for state in states for value in side.before(0, state)}
            for states in (history.live & history.known, terminals)
        )
        is_apart = len(usual) == 1 and usual.isdisjoint(theirs - {0}) and terminals.isdisjoint(history.live)
        return is_apart and any(theirs) and len(self._world.rewards) == 1 and not self._world.is_library

    def _bootstrapping(self, mistake: Mistake) -> None:
        """It fails only where that bears on the result, which the real terminals show."""
        history, real = self._history, self._moments(self._guess, _REAL)
        rows = [x.before(each.step.time, each.step.next_state) for each in real for x in history.sides]
        is_unknown = any(math.isnan(row[0]) for row in rows)
        is_harmless = self._fits(_REAL) or (not any(map(any, rows)) and self._fits(_REAL, shaped=True))
        if is_unknown and not is_harmless:
            is_harmless = not any(history.initial) and self._fits(_REAL, shaped=True)
        if is_harmless and not (is_unknown or self._found.is_shaped or self._fits(_REAL)):
            self.notes.remarks.append(shaping.REMARK)
        if not (is_harmless or is_unknown) and self._gives_terminals_values(real) and self._fits(_REAL, mistake):
            said = "It bootstraps from values that it gave its terminals."
            self.notes.allow(self._is_strict, mistake.code, said, "We took those for a part of its rewards.")
        elif not is_harmless and (is_unknown or self._fits(_REAL, mistake, shaped=True)):
            is_live = any(each.step.next_state in history.live for each in real)
            why = _ALSO_LIVE if is_live else "A terminal's values are not 0."
            self._fail(mistake, _REAL, why)
        elif self._is_strict or (not real and any(history.initial) and self._world.may_end):
            self._fail(mistake, _STAGED)
        elif not is_harmless:
            self._unexplained(_REAL)
        else:
            self._relies_on_zero_rows(len(real))

    def _relies_on_zero_rows(self, real_ends: int) -> None:
        if self._has_unseen_bins(real_ends):
            said = (
                "It bootstraps past a terminal step, which is right only if no terminal shares a bin with a live state."
            )
            self.notes.doubt("terminal-bootstrap", said, "Use 0 for the next value when the episode has terminated.")
        else:
            self.notes.remarks.append(RELIES_ON_ZERO_ROWS)

    def _has_unseen_bins(self, real_ends: int) -> bool:
        """In an environment of its own, we cannot show it a live state on the very edge of a terminal."""
        world = self._world
        if not world.is_continuous:
            return world.may_end and self._history.bins_floats
        return world.may_end and not (world.samples.has_twins and real_ends > 2 * _FEWEST_ENDS)

    def _is_right_at_real_ends(self) -> bool:
        """Then what it does at one that we staged, on a state that is live, never happens on its own environment."""
        is_clear = not (self._is_strict or self._world.is_continuous or any(self._history.initial))
        return is_clear and self._count(_REAL) > 2 * _FEWEST_ENDS and self._fits(_REAL)

    @property
    def _takes_lone_steps(self) -> bool:
        """Each from a state of its own choice, so that it has no episodes to end."""
        return isinstance(walk := self._world.env, Walk) and walk.step.is_a_call

    def _terminals(self) -> None:
        kinds = _STAGED if self._count(_STAGED) >= _FEWEST_ENDS else (*_STAGED, *_REAL)
        is_explained, mistake = self._explanation(kinds, "terminal-bootstrap")
        if is_explained and mistake is None and kinds == _STAGED:
            kinds = _REAL
            is_explained, mistake = self._explanation(kinds, "terminal-bootstrap")
        if self._count((*_STAGED, *_REAL)) < _FEWEST_ENDS and self._world.may_end and not self._takes_lone_steps:
            self.notes.wants_more = True
            if any(self._history.initial) or self._history.recording.has_flags:
                self.notes.doubt("no-replay", "Too few of its episodes ended to see what it does at a terminal.")
        elif not is_explained and kinds == _STAGED and self._is_right_at_real_ends():
            self._relies_on_zero_rows(self._count(_REAL))
        elif not is_explained:
            self._unexplained(kinds)
        elif mistake and mistake.code == "terminal-bootstrap":
            self._bootstrapping(mistake)
        elif mistake and kinds == _STAGED and self._count(_REAL) and not self._fits(_REAL, mistake):
            # It knows a terminal by more than the flag, and took our staged one for a cut-off.
            if self._fits(_REAL, _SETS_TO_ZERO) and not self._fits(_REAL):
                self._fail(_SETS_TO_ZERO, _REAL)
            elif self._overwrites(_REAL):
                said = "At the end of an episode, it sets the estimate by the reward alone, as if alpha were 1."
                self.notes.fail("step-size", said, *self._example(_REAL))
            elif not self._fits(_REAL, shaped=True):
                self._unexplained(_REAL)
        elif mistake:
            self._fail(mistake, kinds)

    def _cut_offs(self) -> None:
        is_explained, mistake = self._explanation(_CUT_OFF, "time-limit")
        if self._world.never_cuts_off and not self._is_strict:
            if mistake or not is_explained:
                self.notes.remarks.append("Its update would be wrong at a time limit, but its environment has none.")
                self.notes.traits |= Traits(is_spared_a_limit=True)
        elif not is_explained:
            self._unexplained(_CUT_OFF)
        elif mistake:
            self._fail(mistake, _CUT_OFF)

    def _past_the_end(self) -> None:
        """On FrozenLake that is only a waste, as a terminal leads to itself and pays nothing."""
        steps, written = self._history.steps, self._history.sides[0].written
        said = "It goes on stepping after an episode has terminated."
        if any(
            not steps[time - 1].is_judged and not steps[time].is_judged for time in range(len(steps)) if time in written
        ):
            self.notes.fail("endless", said, "It learns from those steps too, though they mean nothing. Reset first.")
        else:
            self.notes.doubt("no-replay", said, "So we could not see what it does at a terminal. Reset first.")

    def examined(self) -> VerdictNotes:
        written = self._history.sides[0].written
        idle = [x for x in self._history.log if x[-1].terminated and not any(step.time in written for step in x)]
        if Ending.REAL in self._history.recording.ignored and self._world.is_library:
            self._past_the_end()
        elif 1 < self._guess.n < math.inf and sum(len(each) > 1 for each in idle) >= _FEWEST_ENDS:
            self.notes.fail("window", "It never flushes the tail of an episode that is shorter than its window.")
        elif math.isfinite(self._guess.n):
            self._terminals()
            self._cut_offs()
        if not self._history.recording.has_flags and self._history.delay == 0:
            longest = max(map(len, self._history.log))
            capped = [x[-1].time for x in self._history.log[:-1] if len(x) == longest and not x[-1].terminated]
            self.notes += at_its_own_cap(self._found, self._history, capped * (longest >= _SHORTEST_CAP))
        if Ending.CUT_OFF in self._history.recording.ignored and self._world.has_a_limit:
            fault = "It goes on stepping after an episode is truncated."
            self.notes.allow(self._is_strict, "time-limit", fault, "So no time limit holds for it.")
        return self.notes


def from_a_terminal(history: History, world: World) -> VerdictNotes:
    """For a learner that relies on a terminal's row staying 0. Few of its episodes may start in one, if any can."""
    notes, steps = VerdictNotes(), [step for step in history.steps if step.is_judged]
    starts = Counter(step.state for step in steps if step.is_first)
    limits = _time_limits(history, world)
    real = ((at, x) for at, x in enumerate(history.steps) if x.is_judged and x.ending is Ending.REAL)
    ends = {step.next_state for time, step in real if time not in limits}
    for states, why in ((starts, "Some episodes start where others end."), (world.passed, _ALSO_LIVE)):
        if not (ends.isdisjoint(states) or notes.has_failed):
            notes.fail(PAST_THE_END.code, f"It {PAST_THE_END.text}.", why)
    # Good and Turing's estimate of the chance that the next start is a new one.
    has_more_starts = sum(count == 1 for count in starts.values()) > starts.total() / 100
    notes.wants_more = has_more_starts and len(starts) > FEW_STARTS and len(steps) < _MOST_STEPS
    return notes


def at_its_own_cap(found: Identified, history: History, capped: Collection[int]) -> VerdictNotes:
    """`capped` are the steps after which it left an episode that had not ended. At one length, that is a cap."""
    notes, guess = VerdictNotes(), found.guess
    if len({len(episode) for episode in history.log if episode[-1].time in capped}) == 1 < len(capped):
        history.unjudged -= {*capped}
        fitting = Fitting(history, history.log)
        wrong = replace(guess, rule=CAP_AS_END.change(guess.rule))
        right, ending = ([x for x in fitting.moments(each) if x.step.time in capped] for each in (guess, wrong))
        if fitting.fits(wrong, ending) and not fitting.fits(guess, right):
            notes.fail(CAP_AS_END.code, f"It {CAP_AS_END.text}.", *example(fitting, guess, right))
    return notes
