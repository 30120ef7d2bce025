"""Programs that change a reward before they learn from it, as by making a hole cost 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from mdpsolve.verify.learners.findings import VerdictNotes
from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules.right import paid_at_the_end
from mdpsolve.verify.learners.watching.judging.fitting import Fitting, Hypothesis, Moment
from mdpsolve.verify.learners.watching.recording.recording import Ending
from mdpsolve.verify.learners.watching.tables.history import History

_SAMPLE, _FEW, _SAME_REWARD, _FEWEST_DIGITS = 60, 3, 1e-4, 2
REMARK = "It changes some rewards before it learns from them, and was judged on its own."


def _is_a_slip(history: History, steps: list[Transition], rewards: list[float]) -> bool:
    """To negate every reward, or to discount it before the rule does, is a mistake that the catalogue names."""
    ratios = [reward / step.reward for step, reward in zip(steps, rewards, strict=True) if step.reward][1:]
    gammas = [x for values in history.recording.numbers("gamma").values() for x in values.values() if 0 < x < 1][:1]
    powers = [math.log(ratio, gamma) for gamma in gammas for ratio in ratios if 0 < ratio < 1]
    return max(ratios.count(-1), sum(abs(x - round(x)) < 1e-9 for x in powers)) > 0.4 * len(steps)


def _summed_at_the_end(episode: Episode) -> Episode:
    return paid_at_the_end([*episode[:-1], replace(episode[-1], reward=sum(step.reward for step in episode))])


def logs(history: History) -> Iterator[list[Episode]]:
    """The history's own, then with each variable that is named like a reward and holds another, and the real ones."""
    yield history.log
    if history.delay is None and history.recording.pays_only_at_the_end:  # it may count on that
        yield list(map(paid_at_the_end, history.log))
        yield list(map(_summed_at_the_end, history.log))
    steps = [step for episode in history.log for step in episode]
    seen = [[step.reward for step in steps]]
    for values in history.recording.numbers("reward").values():
        # The variable may be new after the first step, and is then too late for it.
        rewards = [values.get(step.time + 1, step.reward) for step in steps]
        pairs = [(step, value - before) for step, value, before in zip(steps[1:], rewards[1:], rewards, strict=False)]
        is_a_sum = sum(math.isclose(step.reward, gain) for step, gain in pairs) > len(steps) / 2
        is_stale = sum(step.reward == value for step, value in zip(steps, rewards[1:], strict=False)) > len(steps) / 2
        if _is_a_slip(history, steps, rewards):
            continue
        if rewards not in seen and not is_a_sum and not is_stale and len(values) > len(steps) / 2:
            seen.append(rewards)
            yield [[replace(x, reward=values.get(x.time + 1, x.reward)) for x in episode] for episode in history.log]
    real = [history.steps[step.time].real_reward for step in steps]
    if real not in seen and len({*real}) > 1:  # it may look them up for itself
        yield [[replace(x, reward=history.steps[x.time].real_reward) for x in episode] for episode in history.log]


class _Change(NamedTuple):
    """Of the reward of one step."""

    step: Transition
    readings: set[tuple[str, float]]
    """It may have been set to a number, moved by one, or multiplied by one."""


def _changes(fitting: Fitting, guess: Hypothesis, moments: Sequence[Moment]) -> Iterator[_Change]:
    """Each miss implies a reward, unless it is in another entry than the step's."""
    # With fewer digits, as a table that is rounded would ask for, any two implied rewards would be alike.
    digits = min(7, max(_FEWEST_DIGITS, int(-math.log10(fitting.history.tolerance)) - 3))
    for miss in fitting.misses(guess, moments):
        step, extra = miss.moment.step, math.nan
        for due in miss.moment.updates if len(miss.moment.updates) == 1 else ():
            if miss.key == ((step := due.window.step).state, step.action):
                extra = (miss.found - miss.expected) / guess.sizes.of(due)
        readings = {("to", step.reward + extra), ("by", extra), ("times", extra / (step.reward or math.inf))}
        found = {(how, round(amount, digits)) for how, amount in readings if how != "times" or amount}
        yield _Change(step, found if math.isfinite(extra) else set())


def _lone(changes: list[_Change], others: Sequence[_Change] = ()) -> int:
    counts = Counter(reading for each in (*changes, *others) for reading in each.readings)
    return sum(all(counts[reading] == 1 for reading in each.readings) for each in changes)


def _depend_on_the_step_alone(changes: list[_Change]) -> bool:
    """Our rewards are whole numbers, so their running sum also comes round again, but not with the same step."""
    alike: defaultdict[object, list[_Change]] = defaultdict(list)
    for each in changes:
        alike[each.step.state, each.step.action, each.step.next_state, each.step.reward > 0].append(each)
    differ = [a.readings.isdisjoint(b.readings) for group in alike.values() for a, b in pairwise(group)]
    return sum(differ) <= len(differ) / 2 + _FEW


def explains(fitting: Fitting, guess: Hypothesis, moments: Sequence[Moment], known: Sequence[Moment] = ()) -> bool:
    """Whether the rule fits, once the rewards are changed in a few fixed ways that no variable shows.

    Values are all but random, so if the rule were wrong, no two implied rewards would be alike. The ways may also be
    seen in moments that are `known` to be explained.
    """
    if guess.n > 1 or guess.has_a_lambda or not fitting.history.is_varied:
        return fitting.fits(guess, moments)
    changes: list[_Change] = []
    for change in _changes(fitting, guess, moments):
        if not change.readings or (len(changes) == _SAMPLE and _lone(changes) > 0.8 * _SAMPLE):
            return False
        changes.append(change)
    others = [*_changes(fitting, guess, known)] if changes else []
    return _lone(changes, others) <= len(changes) / 10 and _depend_on_the_step_alone(changes)


def rescaled(fitting: Fitting, guess: Hypothesis) -> Fitting:
    """With its own rewards, if it scales them all alike. A scale of 1 / alpha would look like a bug at an end."""
    core = [moment for moment in fitting.core(guess) if fitting.is_judged(moment)]
    counts = Counter(x for each in _changes(fitting, guess, core) for how, x in each.readings if how == "times")
    for extra, count in counts.most_common(1):
        if count > 0.9 * len(core):
            log = [[replace(x, reward=x.reward * (1 + extra)) for x in episode] for episode in fitting.log]
            return Fitting(fitting.history, log)
    return fitting


def undoes_its_step_size(fitting: Fitting, guess: Hypothesis) -> bool:
    """Whether its own rewards are ours over alpha."""
    steps, told = (step for episode in fitting.log for step in episode), fitting.history.steps
    alike = [math.isclose(x.reward * guess.sizes.first, told[x.time].reward, rel_tol=_SAME_REWARD) for x in steps]
    return guess.sizes.first < 1 and sum(alike) > 0.9 * len(alike)


def _own_rewards(fitting: Fitting, guess: Hypothesis) -> dict[int, float]:
    """By time, as a variable holds them or a one-step update implies them."""
    found = {step.time: step.reward for episode in fitting.log for step in episode}
    is_one_step = guess.n == 1 and not guess.lag and not guess.has_a_lambda
    for miss in fitting.misses(guess, fitting.ends(guess, [Ending.REAL])) if is_one_step else ():
        for due in miss.moment.updates:
            found[due.window.step.time] += (miss.found - miss.expected) / guess.sizes.of(due)
    return found


def erasures(fitting: Fitting, guess: Hypothesis, real: set[float]) -> VerdictNotes:
    """A change may move rewards about. It may not wipe out what tells good from bad."""
    notes, history, own = VerdictNotes(), fitting.history, _own_rewards(fitting, guess)
    by_reward: defaultdict[float, list[float]] = defaultdict(list)
    for moment in filter(fitting.is_judged, fitting.ends(guess, [Ending.REAL])):
        if moment.step.next_state not in history.live:  # so it was told the real reward
            by_reward[history.steps[moment.step.time].reward].append(own[moment.step.time])
    for worse, better in combinations(sorted(by_reward), 2):
        if np.ptp(both := by_reward[worse] + by_reward[better]) < _SAME_REWARD:
            said = f"It learns from {both[0]:.6g} at an end that pays {better:g}, and at one that pays {worse:g} alike."
            notes.fail("transition", said, "So it cannot tell the better end from the worse.")
            return notes
    if len(real) > 1 and np.ptp(told := list(own.values())[1:]) < _SAME_REWARD:
        said = f"It learns from a reward of {told[0]:g} at every step, whatever its environment pays."
        notes.doubt("transition", said, "That may be meant. For a verdict, let it learn from what it is paid.")
    return notes
