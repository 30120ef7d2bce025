"""Measuring a watched learner's step sizes. Given the rest of a rule, each update gives its own away."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np

from mdpsolve.verify.learners.rules.clocks import CLOCKS
from mdpsolve.verify.learners.watching.judging.fitting import DueUpdate, Fitting, Hypothesis, Moment, Sizes, constant

_SAMPLE, _PRECISION, _CLOSE = 14, 300, 0.02

Measure = tuple[DueUpdate, float, float]
"""An update, its step size, and how far that may be off."""


def _alone(moment: Moment) -> Iterator[Moment]:
    """Each update that no other one of the moment overwrites."""
    pairs = Counter((due.window.step.state, due.window.step.action) for due in moment.updates)
    for due in moment.updates:
        if pairs[due.window.step.state, due.window.step.action] == 1 and (
            len(pairs) == 1 or due.window.last.terminated
        ):
            yield moment._replace(updates=[due])


def measured(fitting: Fitting, guess: Hypothesis, moments: Sequence[Moment]) -> Iterator[Measure]:
    """Where hidden choices leave several values, none is given."""
    history = fitting.history
    for whole, memory in fitting.with_memory(guess, moments):
        for moment in _alone(whole) if fitting.is_judged(whole) else ():
            [due], time, found = moment.updates, moment.step.time, []
            state, action = due.window.step.state, due.window.step.action
            halves, wholes = (fitting.replays(guess, moment, memory, alpha) for alpha in (0.5, 1))
            for half, full in zip(halves, wholes, strict=True):
                if len(history.sides) == 1 or (state, action) in history.sides[full.side].written.get(time, ()):
                    slope = 2 * (full.own[state][action] - half.own[state][action])
                    shortfall = full.own[state][action] - history.sides[full.side].after(time, state)[action]
                    found.append(
                        (1 - shortfall / slope, slope) if abs(slope) > _PRECISION * history.tolerance else (math.nan, 1)
                    )
            if found and all(abs(size - found[0][0]) < 1e-4 for size, _ in found):
                yield due, found[0][0], history.tolerance / abs(found[0][1])


def _falls(measures: Iterator[Measure]) -> bool:
    ceiling = 1.0
    for _, size, error in measures:
        if not error < size <= ceiling + error:
            return False
        ceiling = size + error
    return True


def _by(clock: str, measures: list[Measure]) -> Sizes | None:
    def time(due: DueUpdate) -> int:
        return CLOCKS[clock](due, due.window.step)

    if not _falls(iter(sorted(measures, key=lambda measure: time(measure[0])))):
        return None
    groups: defaultdict[int, list[float]] = defaultdict(list)
    for due, size, _ in measures:
        groups[time(due)].append(size)
    sizes = {at: median(groups[at]) for at in sorted(groups)}
    if any(abs(size - sizes[time(due)]) > 2 * error + 1e-6 * size for due, size, error in measures):
        return None
    times, logs = list(sizes), np.log(list(sizes.values()))

    def size_of(due: DueUpdate) -> float:
        """Between two measures that are close, it is close to both. One that hardly falls excuses no update."""
        if (at := time(due)) in sizes:
            return sizes[at]
        after = int(np.searchsorted(times, at))
        span = logs[after - 1] - logs[after] if 0 < after < len(times) else logs[0] - logs[-1]
        is_close = span < _CLOSE
        return float(np.exp(np.interp(at, times, logs))) if is_close else math.nan

    return Sizes(size_of, sizes[times[0]], sizes[times[-1]], clock, min(_CLOSE, float(logs[0] - logs[-1])))


def _of_the_busiest_pair(moments: Sequence[Moment]) -> list[Moment]:
    def pairs(moment: Moment) -> set[tuple[int, int]]:
        return {(due.window.step.state, due.window.step.action) for due in moment.updates}

    busiest = {pair for pair, _ in Counter(pair for each in moments for pair in pairs(each)).most_common(1)}
    return [moment for moment in moments if pairs(moment) & busiest]


class _Samples(NamedTuple):
    core: list[Moment]
    busiest: list[Moment]
    telling_first: list[Moment]
    """An episode of one step fits any gamma, and the first updates of a table of zeros fit most rules."""


class StepSizes:
    def __init__(self, fitting: Fitting) -> None:
        self.fitting = fitting
        self._samples: dict[int, _Samples] = {}

    @cached_property
    def _declared(self) -> list[Sizes]:
        """The variables that are named like alpha and change. Each may be set before an update, or after it."""
        found = []
        for values in self.fitting.history.recording.numbers("alpha").values():
            if (
                len(values) > 0.9 * len(self.fitting.history.steps)
                and len(sizes := {*values.values()}) > 1
                and 0 < min(sizes) <= max(sizes) <= 1
            ):
                for later in (0, 1):
                    of = partial(lambda x, k, due: x.get(due.window.last.time + k, math.nan), values, later)
                    found.append(Sizes(of, max(sizes), values[max(values)], "its schedule"))
        return found if self.fitting.history.delay == 0 else []

    def _moments(self, guess: Hypothesis) -> _Samples:
        key = id(self.fitting.moments(guess))
        if key not in self._samples:
            core = self.fitting.core(guess)
            telling_first = sorted(core, key=lambda moment: (len(moment.updates) < 2, -moment.step.time))
            self._samples[key] = _Samples(core, _of_the_busiest_pair(core), telling_first)
        return self._samples[key]

    def _schedules(self, guess: Hypothesis) -> Iterator[Sizes]:
        core, busiest, _ = self._moments(guess)
        yield from self._declared
        # By whatever clock they go, the step sizes of one pair never rise. That rules out most guesses at once.
        is_one_pair = len(self.fitting.history.sides) == 1 and math.isfinite(guess.n)
        if is_one_pair and not _falls(islice(measured(self.fitting, guess, busiest), _SAMPLE)):
            return
        late = list(islice(measured(self.fitting, guess, core[len(core) // 2 :]), _SAMPLE))
        if len(late) < 3 or not all(_falls(iter([measure])) for measure in late):
            return
        _, size, error = min(late, key=lambda measure: measure[2])
        if all(abs(other - size) <= error + doubt for _, other, doubt in late):
            yield constant(next(round(size, d) for d in range(1, 18) if abs(round(size, d) - size) <= error or d == 17))
        measures = list(measured(self.fitting, guess, core))
        yield from filter(None, (_by(clock, measures) for clock in sorted(CLOCKS, key=lambda each: each != "episode")))

    def fitted(self, guess: Hypothesis, usual: Sequence[float] = ()) -> Hypothesis | None:
        """With step sizes under which it explains the core of the history. The `usual` ones are tried first."""
        samples = self._moments(guess)
        moments = samples.core if guess.rule.tracing or guess.rule.way else samples.telling_first
        if not guess.has_a_step_size:
            return guess if self.fitting.fits(guess, moments) else None
        for schedules in (map(constant, usual), self._schedules(guess)):
            for sizes in schedules:
                if self.fitting.fits(found := replace(guess, sizes=sizes), moments):
                    return found
        return None
