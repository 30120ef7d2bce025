"""Measuring the step sizes of a learner that does not keep to the alpha it is given.

On a bandit every algorithm has the same target, so runs that grow by one step give away one step size each.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mdpsolve.verify.learners.calling.updates.trials import bandit_trial
from mdpsolve.verify.learners.claims import Parameters
from mdpsolve.verify.learners.harness.examinee import Examinee, Trial
from mdpsolve.verify.learners.harness.recorder import Result, Scenario, Transition
from mdpsolve.verify.learners.rules.clocks import CLOCKS
from mdpsolve.verify.learners.rules.replay import Replay, Rule, replays
from mdpsolve.verify.learners.rules.right import taken

_SAME_SIZE, _TOSSES = 1e-3, 14


class MeasuredSchedule(NamedTuple):
    name: str
    by: str
    values: dict[float, list[float]]
    """For each alpha or epsilon that was given, the values from the first on."""

    def at(self, replay: Replay, step: Transition) -> float:
        values, count = self.values[getattr(replay.trial.parameters, self.name)], CLOCKS[self.by](replay, step)
        return values[count - 1] if count <= len(values) else math.nan

    @property
    def first(self) -> list[float]:
        return next(iter(self.values.values()))

    @property
    def is_constant(self) -> bool:
        return max(self.first) - min(self.first) < _SAME_SIZE * max(self.first)

    @property
    def is_fixed(self) -> bool:
        """It is one constant, whatever is given."""
        return self.is_constant and all(abs(each[0] - self.first[0]) < _SAME_SIZE for each in self.values.values())

    def starts_at(self, given: float, ticks: int = 1) -> bool:
        """It may have fallen a few times before its first use, as a power of its count does or geometrically."""
        first, second = self.values[given][:2]
        room = ticks * (first / second - 1) if second > 0 else 1
        return first - _SAME_SIZE < given and given * (1 - 1.5 * room) < first + _SAME_SIZE

    def __str__(self) -> str:
        shown = ", ".join(f"{value:.4g}" for value in self.first[:4])
        return f"{self.name} = {self.first[0]:.4g}" if self.is_constant else f"{self.name} = {shown}, ... by {self.by}"


def interpolated(trial: Trial, at_zero: Replay, at_one: Replay, key: tuple[int, int]) -> float:
    """The value of an unknown on which an entry depends linearly, from replays with it at 0 and at 1."""
    low, high = at_zero.value(key), at_one.value(key)
    return (float(trial.final[key]) - low) / (high - low) if abs(high - low) > 10 * trial.tolerance else math.nan


def _measured(by: str, runs: list[Trial]) -> list[float]:
    sizes: list[float] = []
    for run in runs:
        at_zero, at_one = (
            next(
                replays(
                    Rule(taken, size=MeasuredSchedule("alpha", by, {run.parameters.alpha: [*sizes, guess]}).at), run
                )
            )
            for guess in (0, 1)
        )
        found = (interpolated(run, at_zero, at_one, key) for key in sorted(at_zero.touched))
        sizes += [size for size in found if not math.isnan(size)][:1]
    return sizes


def _after_idling(examinee: Examinee, parameters: Parameters, idle: int) -> float:
    """How far one reward moves a table of zeros. It may go to a table that is not returned, so it is tried often."""
    trials = [bandit_trial(examinee, parameters, idle + 1, lambda k: 9 * (k == idle)) for _ in range(_TOSSES)]
    return max(float((trial.final - trial.initial)[0].max()) / trial.log[-1][0].reward for trial in trials)


def _of_two_tables(examinee: Examinee) -> Iterator[tuple[str, dict[float, list[float]]]]:
    """The coin hides how often each was visited, so of the schedules by visit only a few usual ones are tried."""
    moved = {each.alpha: [_after_idling(examinee, each, k) for k in range(12)] for each in examinee.claim.settings}
    for share in (1, 0.5):
        sizes = {alpha: [each / share for each in row] for alpha, row in moved.items()}
        yield from (("episode", sizes), ("step", sizes))
        for power in (1, 0.8, 0.7, 0.6, 0.5):
            yield "visit", {alpha: [row[0] / count**power for count in range(1, 13)] for alpha, row in sizes.items()}


def _pulled(examinee: Examinee, parameters: Parameters, visits: int) -> Trial:
    """A bandit for one that explores: it is played until some action has had so many visits."""
    pulls, unit = Counter[int](), examinee.unit(parameters)

    def move(episode: int, _: int, state: int, action: int) -> Result:
        pulls[action] += not state
        return 2, 0.0 if state else unit * (3 + 2 * episode), True, False

    scenario = Scenario(examinee.probes.stage(3), parameters.episodes, lambda _: int(visits in pulls.values()), move)
    return examinee.run(scenario, parameters)


def _continued(sizes: list[float], count: int) -> list[float]:
    """The later ones are guessed to go on as c / (d + N) does. A replay must bear that out."""
    if len(sizes) < 2 or min(sizes) <= 0:
        return sizes
    growth = (1 / sizes[-1] - 1 / sizes[0]) / (len(sizes) - 1)
    return sizes + [1 / (1 / sizes[0] + growth * k) for k in range(len(sizes), count) if growth > 0]


def _of_one_table(examinee: Examinee) -> Iterator[tuple[str, dict[float, list[float]]]]:
    # With rewards above its initial values and no exploration, a learner keeps to one action.
    runs = {
        each.alpha: [
            bandit_trial(examinee, each.greedy, k + 1, lambda episode: 3 + 2 * episode) for k in range(each.episodes)
        ]
        for each in examinee.claim.settings
    }
    by_visit = runs
    # A floor under its epsilon makes it explore all the same.
    explores = any(len({episode[0].action for episode in run.log}) > 1 for each in runs.values() for run in each)
    if (explores or not examinee.takes("epsilon")) and not examinee.claim.predicts:
        by_visit = {each.alpha: [_pulled(examinee, each, k + 1) for k in range(40)] for each in examinee.claim.settings}
    yield "visit", {alpha: _continued(_measured("visit", each), len(runs[alpha])) for alpha, each in by_visit.items()}
    for by in ("episode", "step"):
        yield by, {alpha: _measured(by, each) for alpha, each in runs.items()}


def schedules(examinee: Examinee) -> list[MeasuredSchedule]:
    """What the first step sizes are, if they go by visit, by episode, or by step. Only a replay can tell which."""
    return [
        MeasuredSchedule("alpha", by, sizes)
        for by, sizes in (_of_two_tables if examinee.learner.has_two_tables else _of_one_table)(examinee)
        if all(
            len(row) > 1
            and row[0] > 0
            and row[1] > _SAME_SIZE * row[0]
            and min(row) > -_SAME_SIZE
            and not any(
                one < _SAME_SIZE * later for one, later in pairwise(row) if later > _SAME_SIZE
            )  # a skipped update
            and max(row) < 1 + _SAME_SIZE
            for row in sizes.values()
        )
    ]


def may_be_averaging(examinee: Examinee) -> bool:
    """Whatever the step sizes, a first step goes the same part of the way to any target, and none leaves its target."""
    parameters = examinee.claim.settings[0].greedy
    firsts = [bandit_trial(examinee, parameters, 1, lambda _, r=r: r) for r in (7, -40)]  # type: ignore[misc]
    parts = [size for trial in firsts for size in _measured("visit", [trial])]
    if len(parts) < 2 or abs(parts[0] - parts[1]) > _SAME_SIZE or not 0 < parts[0] < 1 + _SAME_SIZE:
        return False
    if examinee.learner.has_two_tables or examinee.start(parameters).spread:
        return True
    reached = float(firsts[0].final[0][firsts[0].available[0]].max()) / examinee.unit(parameters)
    rest = bandit_trial(examinee, parameters, 20, lambda episode: reached if episode else 7)
    return bool(abs(rest.final[0][rest.available[0]].max() - reached * examinee.unit(parameters)) <= rest.tolerance)
