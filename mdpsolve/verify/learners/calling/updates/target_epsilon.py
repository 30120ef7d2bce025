"""Measuring the epsilon in expected SARSA's target, where that is not the constant that we gave."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from mdpsolve.verify.learners.calling.updates.step_sizes import MeasuredSchedule, interpolated
from mdpsolve.verify.learners.calling.updates.trials import backup_trial
from mdpsolve.verify.learners.harness.examinee import Examinee, Trial
from mdpsolve.verify.learners.rules.replay import Rule, replays

_LONGEST_TRIAL, _NOISE, _LEAST_CONSTANT = 45, 1e-3, 9e-6


def _shown(rule: Rule, trial: Trial) -> float:
    """It shows when a fresh pair backs up a state whose values differ."""
    at_zero, at_one = replace(rule, epsilon=lambda *_: 0), replace(rule, epsilon=lambda *_: 1)
    return interpolated(
        trial, next(replays(at_zero, trial)), next(replays(at_one, trial)), (1, trial.log[-1][1].action)
    )


def _each_shown(rule: Rule, trials: Sequence[Trial]) -> list[float]:
    """A row whose values happen to be equal shows nothing, and the last epsilon stands in."""
    shown: list[float] = []
    for trial in trials:
        epsilon = _shown(rule, trial)
        shown.append(shown[-1] if shown and math.isnan(epsilon) else epsilon)
    return shown


def target_epsilons(examinee: Examinee, rules: Sequence[Rule]) -> list[tuple[Rule, MeasuredSchedule]]:
    """Each rule with the epsilons that it would need, by episode and by step, unless they are not legal."""
    first, second = examinee.claim.settings
    trials = {
        each.epsilon: [backup_trial(examinee, each, k, lambda a: -3 - a, detour=True) for k in range(_LONGEST_TRIAL)]
        for each in (first, second, first.greedy)
    }
    found = []
    for rule in rules:
        shown = {given: _each_shown(rule, runs) for given, runs in trials.items()}
        by_episode = MeasuredSchedule("epsilon", "episode", shown)
        by_step = MeasuredSchedule("epsilon", "step", {given: [each[0], *each] for given, each in shown.items()})
        pairs = [pair for given in (first, second) for pair in pairwise(shown[given.epsilon])]
        never_rises = all(-_NOISE < later < earlier + _NOISE < 1 + 2 * _NOISE for earlier, later in pairs)
        starts_well = not examinee.takes("epsilon") or by_episode.starts_at(first.epsilon, ticks=2)
        starts_well |= by_episode.is_fixed and examinee.may_act_with(by_episode.first[0])
        if never_rises and starts_well and by_episode.first[0] > (_LEAST_CONSTANT if by_episode.is_fixed else _NOISE):
            found += [(replace(rule, epsilon=each.at), each) for each in (by_episode, by_step)]
    return found
