"""Legal habits that the trials must make room for: episodes of evaluation, ignoring `truncated`, and the like."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.examinee import Examinee
from mdpsolve.verify.learners.harness.probes import Plan, bandit
from mdpsolve.verify.learners.harness.recorder import Site

_LARGE, _SMALL_ALPHA = 1e6, 0.002
_SHORT_BUDGET = 30
_ODD_COUNT = 97  # no count of evaluation episodes is likely to be the same


def _note_cut_offs(examinee: Examinee) -> None:
    """To step on does a table no harm. A policy that is fixed for a round, though, may then never finish an episode."""
    probes = examinee.probes
    try:
        examinee.run(probes.scenario(probes.endless, [Plan(3, False, True)], 1, 1, 0), examinee.claim.settings[0])
    except Finding as finding:
        if finding.codes != ("time-limit",) or examinee.strict or examinee.learner.waits_to_improve:
            raise
        probes.cuts_off, examinee.steps_on = False, True
        examinee.remarks.append("It ignores `truncated` and steps on, so it would overrun a time limit.")


def _note_evaluation(examinee: Examinee) -> None:
    """Episodes are told apart by the lines that step. Those for training are as many as we ask for."""
    sites: Counter[Site] = Counter()
    parameters, available = replace(examinee.claim.settings[0], episodes=_ODD_COUNT), examinee.probes.stage(3)
    for size in (available, None):  # to see how its table starts may take episodes, which must not be counted
        examinee.start(parameters, size)
    examinee.is_training = lambda site: sites.update([site]) or True
    examinee.run(bandit(available, math.inf, lambda _: -1.0), parameters)
    training = [site for site, count in sites.items() if abs(count - _ODD_COUNT) <= 1]
    examinee.is_training = None
    if len(training) == 1 and sites.total() > _ODD_COUNT + 1:
        examinee.is_training = training.__contains__
        examinee.remarks.append("It plays further episodes from another line. They were left out, as evaluation.")


def _note_budget(examinee: Examinee) -> None:
    """With the same luck, a schedule that is spread over the episodes gives other actions or another table."""
    probes, parameters = examinee.probes, examinee.claim.settings[0]
    with suppress(Finding):
        short, long = (
            examinee.run(probes.scenario(probes.endless, [Plan(4)], _SHORT_BUDGET, 1, 0), each, seed=1)
            for each in (replace(parameters, episodes=_SHORT_BUDGET + 1), parameters)
        )
        first, second = (np.delete(each.final, each.parking or 0, axis=0) for each in (short, long))
        is_alike = short.log == long.log and np.array_equal(first, second)
        examinee.ignores_its_budget = is_alike and not (short.extra_episodes or long.extra_episodes)


def _note_planning(examinee: Examinee) -> None:
    """Most of the examination is without planning. If it cannot be turned off, one step shows how much there is."""
    scenario, parameters = bandit(examinee.probes.stage(3), 1, lambda _: _LARGE), examinee.claim.settings[0]
    if examinee.takes("planning"):
        try:
            examinee.run(scenario, parameters)
        except Finding:
            examinee.give(planning=1)
        return
    trial = examinee.run(scenario, replace(parameters, alpha=_SMALL_ALPHA, episodes=1))
    left = 1 - float((trial.final - trial.initial).max()) / _LARGE
    updates = math.log(left, 1 - _SMALL_ALPHA) if left > 0 else 0
    if not examinee.takes("alpha") or updates < 0.5 or abs(updates - round(updates)) > 0.02:
        said = "We could neither set nor measure how much it plans. Let it take `planning` as a parameter."
        raise Finding("adapter", said, verdict="inconclusive")
    examinee.keep(planning=round(updates) - 1)


def note_habits(examinee: Examinee) -> None:
    if "planning" in examinee.claim.parameters:
        _note_planning(examinee)
    if examinee.probes.cuts_off:
        _note_cut_offs(examinee)
    if not examinee.learner.waits_to_improve:
        _note_evaluation(examinee)
        _note_budget(examinee)
