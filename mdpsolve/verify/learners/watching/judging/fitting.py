"""Replaying a rule one step at a time, each from the table that the program really had before it."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.learning.algorithms import LEARNERS, Return
from mdpsolve.verify.learners.claims import Parameters
from mdpsolve.verify.learners.harness.examinee import Trial
from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules.replay import (
    HiddenChoices,
    Key,
    Replay,
    ReplayedTable,
    Rule,
    Traces,
    Window,
    given_alpha,
    windows_of,
)
from mdpsolve.verify.learners.watching.recording.recording import Ending
from mdpsolve.verify.learners.watching.tables.history import History, TableHistory

AFTER_THE_EPISODE = 10**9
"""A lag."""
_MOST_CHOICES, _OPENING_STEPS = 300, 110
_ROUNDING = 1e-13
"""Of a value itself, which a wrong rule may drive far beyond the rest of its table."""


class DueUpdate(NamedTuple):
    window: Window
    pair_visits: int
    state_visits: int

    def visits(self, step: Transition, of_pair: bool = True) -> int:
        return self.pair_visits if of_pair else self.state_visits


class Moment(NamedTuple):
    """The time between one step and the next, with the updates that a rule makes in it."""

    step: Transition
    ending: Ending | None
    """None before the last step of an episode."""
    updates: list[DueUpdate]


class Sizes(NamedTuple):
    of: Callable[[DueUpdate], float]
    """NaN where it could not be measured."""
    first: float
    last: float
    clock: str = ""
    slack: float = 0.0
    """How far a step size may be off, relative to itself."""


def constant(alpha: float) -> Sizes:
    return Sizes(lambda _: alpha, alpha, alpha)


@dataclass(frozen=True)
class Hypothesis:
    algorithm: str
    rule: Rule
    gamma: float
    n: float = 1
    lag: int = 0
    """The steps by which it puts off each update."""
    lambda_: float = 0.0
    epsilon: Callable[[int], float] = lambda _: 0.0
    """Before each step; only an expectation needs it."""
    sizes: Sizes = constant(1)  # noqa: RUF009 (it is immutable)

    @property
    def waits_for_the_end(self) -> bool:
        return math.isinf(self.n) or self.lag == AFTER_THE_EPISODE

    @property
    def has_a_lambda(self) -> bool:
        return LEARNERS[self.algorithm].return_ is Return.TRACES

    @property
    def has_a_step_size(self) -> bool:
        """If not, it averages its returns."""
        return self.rule.size is given_alpha and LEARNERS[self.algorithm].return_ is not Return.IMPORTANCE

    @property
    def keeps_only_the_last_return(self) -> bool:
        """A step size of 1 is right for one step where moves are sure, but returns vary with the learner's choices."""
        is_sampled = math.isinf(self.n) or (self.waits_for_the_end and not LEARNERS[self.algorithm].off_policy)
        return is_sampled and self.has_a_step_size and self.sizes.last == 1


class Miss(NamedTuple):
    moment: Moment
    key: Key
    expected: float
    found: float


class CarriedOver(NamedTuple):
    """What a rule carries from one moment to the next."""

    traces: Traces
    notes: dict[Hashable, Any]


class _TableAt(ReplayedTable):
    def __init__(self, rows: TableHistory, time: int) -> None:
        self._rows, self._time = rows, time

    def __missing__(self, state: int) -> list[float]:
        row = self[state] = list(self._rows.before(self._time, state))
        return row


class _OneStepReplay(Replay):
    def __init__(
        self, rule: Rule, trial: Trial, choices: HiddenChoices, tables: list[ReplayedTable], memory: CarriedOver
    ) -> None:
        super().__init__(rule, trial, choices)
        self.tables, self.own, self.other, self.traces = tables, tables[0], tables[-1], memory.traces
        self.notes = {key: copy.copy(note) for key, note in memory.notes.items()}
        self.due: DueUpdate | None = None

    def visits(self, step: Transition, of_pair: bool = True) -> int:
        assert self.due is not None
        return self.due.visits(step, of_pair)


class Fitting:
    """`log` is the history's, or that with the rewards that the program put in place of ours."""

    def __init__(self, history: History, log: list[Episode], knows_blanks: bool = True) -> None:
        """Unless it `knows_blanks`, a row of a growing table is judged only once all its entries are there."""
        self.history, self.log, self._knows_blanks = history, log, knows_blanks
        self.effort = 0
        """How much has been replayed."""
        self._moments: dict[Hashable, list[Moment]] = {}
        everything = [list(range(history.shape[1]))] * history.shape[0]
        # Its own code may know that some actions are illegal, and leave them out of a max.
        tried = [some or every for some, every in zip(history.tried, everything, strict=True)]
        self._trials = [self._trial(each) for each in ([history.masks] if history.masks else [everything, tried])]
        self.is_sparse = any(
            len(side.arrivals) < len(history.known) * history.shape[1] or max(side.arrivals.values()) >= 0
            for side in history.sides
        )

    def opening(self) -> "Fitting":
        count = sum(episode[0].time < _OPENING_STEPS for episode in self.log)
        longest = _OPENING_STEPS if self.history.delay == 0 else None  # a later update needs the rest of its episode
        return Fitting(self.history, [episode[:longest] for episode in self.log[: max(count, 8)]])

    def _trial(self, actions: list[list[int]]) -> Trial:
        available, table = np.zeros(self.history.shape, dtype=bool), np.zeros(self.history.shape)
        for state, some in enumerate(actions):
            available[state, some] = True
        trial = Trial(Parameters(1, 1, 0), available, self.log, table, table, self.history.tolerance, None, False)
        assert trial.actions and trial.tried  # each is worked out once
        return trial

    def moments(self, guess: Hypothesis) -> list[Moment]:
        rule = guess.rule
        # Many rules have an order of their own that is the same few lines.
        order = (
            rule.order.__code__ if isinstance(rule.order, FunctionType) and not rule.order.__closure__ else rule.order
        )
        key = rule.readings, order, rule.n(guess.n), guess.lag
        if key not in self._moments:
            due: defaultdict[int, list[DueUpdate]] = defaultdict(list)
            counts: Counter[Hashable] = Counter()
            for window in windows_of(rule, replace(self._trials[0], parameters=Parameters(1, 1, 0, guess.n))):
                step = window.step
                time = min(window.last.time + guess.lag, self.log[step.episode][-1].time)
                pair = time in self.history.sides[0].written or len(self.history.sides) == 1, step.state, step.action
                counts.update((pair, step.state))
                due[time].append(DueUpdate(window, counts[pair], counts[step.state]))
            self._moments[key] = [
                Moment(
                    step,
                    self.history.ending(step.time) if step is episode[-1] or step.truncated else None,
                    due[step.time],
                )
                for episode in self.log
                for step in episode
            ]
        return self._moments[key]

    def _variants(self, step: Transition) -> Iterator[Trial]:
        yield self._trials[0]
        if (
            len(self._trials) > 1
            and self._trials[1].actions[step.next_state] != self._trials[0].actions[step.next_state]
        ):
            yield self._trials[1]
        if self.is_sparse and not self.history.masks:
            arrivals, everything = self.history.sides[0].arrivals, range(self.history.shape[1])
            for time in (step.time - 0.25, step.time):  # an entry that this step makes may have been read, or not
                present = [a for a in everything if arrivals.get((step.next_state, a), math.inf) <= time]
                if 0 < len(present) < len(everything):
                    vars(trial := copy.copy(self._trials[0]))["actions"] = [present] * self.history.shape[0]
                    yield trial

    def replays(
        self, guess: Hypothesis, moment: Moment, memory: CarriedOver, alpha: float | None = None
    ) -> Iterator[_OneStepReplay]:
        """One for each way in which what the log hides may have gone."""
        time = moment.step.time
        # A policy that is kept in a table has the epsilon of the last step from that state.
        times = time, time + 1, self.history.next_state_last_left[time]
        for epsilon in dict.fromkeys(map(guess.epsilon, times)):
            for trial in self._variants(moment.step):
                choices = HiddenChoices()
                vars(trial)["parameters"] = Parameters(guess.gamma, 1, epsilon, guess.n, guess.lambda_)
                for _ in range(_MOST_CHOICES):
                    replay = _OneStepReplay(
                        guess.rule, trial, choices, [_TableAt(x, time) for x in self.history.sides], memory
                    )
                    self.effort += 1 + len(moment.updates) // 3
                    for replay.due in moment.updates:
                        size = guess.sizes.of(replay.due) if alpha is None else alpha
                        vars(trial)["parameters"] = Parameters(guess.gamma, size, epsilon, guess.n, guess.lambda_)
                        replay.apply(replay.due.window)
                    yield replay
                    if not choices.advance():
                        break

    def is_judged(self, moment: Moment) -> bool:
        """Not if it depends on a row that we do not know, or on a step that the program may have read otherwise."""
        history, step = self.history, moment.step
        first = min((due.window.step.time for due in moment.updates), default=step.time)
        states = [step.state, *(due.window.step.state for due in moment.updates)]
        states += [due.window.last.next_state for due in moment.updates if not due.window.last.terminated]
        if not self._knows_blanks and not all(history.is_complete(state, step.time) for state in states):
            return False
        return history.unjudged.isdisjoint(range(first, step.time + 1)) and history.known.issuperset(states)

    def _miss(self, guess: Hypothesis, moment: Moment, replay: _OneStepReplay) -> Miss | None:
        history, time = self.history, moment.step.time
        for rows, table in zip(history.sides, replay.tables, strict=True):
            for state, action in {*replay.touched, *replay.traces, *rows.written.get(time, ())}:
                expected, found = table[state][action], rows.after(time, state)[action]
                slack = guess.sizes.slack * abs(found - rows.before(time, state)[action])
                slack += _ROUNDING * abs(found) if math.isfinite(found) else 0
                if not abs(expected - found) <= history.tolerance + slack and expected != found:
                    is_spare = moment.ending is Ending.REAL and state not in history.live
                    is_spare |= not self._knows_blanks and rows.arrivals.get((state, action)) == time
                    if not is_spare and state in history.known:
                        return Miss(moment, (state, action), expected, found)
        return None

    def with_memory(self, guess: Hypothesis, moments: Sequence[Moment]) -> Iterator[tuple[Moment, CarriedOver]]:
        """Each with the traces and the sums of weights that it starts from."""
        memory, tracing = CarriedOver({}, {}), guess.rule.tracing
        if tracing is None and guess.rule.way is None:
            yield from ((moment, memory) for moment in moments)
            return
        wanted, episodes = {moment.step.time: moment for moment in moments}, {x.step.episode for x in moments}
        is_alone = math.isfinite(guess.n) and not (tracing and (tracing.outlives_episodes or tracing.averages))
        for moment in self.moments(guess):
            if moment.step.time in wanted:
                yield wanted[moment.step.time], memory
            if moment.updates and (moment.step.episode in episodes or not is_alone):
                replay = next(self.replays(guess, moment, memory))
                memory = CarriedOver(replay.traces, replay.notes)

    def misses(self, guess: Hypothesis, moments: Sequence[Moment]) -> Iterator[Miss]:
        for moment, memory in self.with_memory(guess, moments):
            if not self.is_judged(moment) or any(math.isnan(guess.sizes.of(due)) for due in moment.updates):
                continue
            found = []
            for replay in self.replays(guess, moment, memory):
                if (miss := self._miss(guess, moment, replay)) is None:
                    break
                found.append(miss)
            else:
                yield min(found, key=lambda miss: abs(miss.expected - miss.found))

    def fits(self, guess: Hypothesis, moments: Sequence[Moment]) -> bool:
        return next(self.misses(guess, moments), None) is None

    def ends(self, guess: Hypothesis, kinds: Collection[Ending]) -> list[Moment]:
        return [moment for moment in self.moments(guess) if moment.ending in kinds]

    def core(self, guess: Hypothesis) -> list[Moment]:
        """The moments that show the rule apart from what it does at an end. Monte Carlo has no such moments."""
        if guess.lag == AFTER_THE_EPISODE:  # nor has this, but at a real terminal the usual habits agree
            return [moment for moment in self.moments(guess) if moment.ending in (None, Ending.REAL)]
        return [moment for moment in self.moments(guess) if moment.ending is None or math.isinf(guess.n)]
