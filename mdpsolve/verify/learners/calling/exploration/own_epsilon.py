"""A learner that does not keep to a constant epsilon of ours: is what it does instead legal?"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from mdpsolve.verify.learners.calling.exploration.obvious_choices import openings
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.rates import ChoicesAtEpsilon, some_rates_fit
from mdpsolve.verify.learners.choices.schedules import (
    INVERTED,
    LIKELY,
    above_a_half,
    epsilon_of,
    exploits,
    fall_described,
    falling,
    fault_in,
    outweighs,
    rounded,
)
from mdpsolve.verify.learners.claims import Parameters
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.examinee import Examinee
from mdpsolve.verify.learners.harness.probes import bandit

_SELDOM = 0.03
_NOT_YET = "It is not yet epsilon-greedy for the best actions. It may improve too seldom, or never."
_NOT_GIVEN = "Its epsilon does not start at the value that it is given."


def undecided(reason: str) -> Finding:
    return Finding("own-exploration", reason, verdict="inconclusive")


def _rates(run: ChoicesAtEpsilon) -> str:
    explored, declared = run.decisions.explored, run.chances(among_all=True)
    return (
        f"With epsilon {run.epsilon or '1/k'}, {explored.mean():.1%} of {len(explored):,} actions were not greedy, "
        f"where {declared.mean():.1%} should be."
    )


def _explores_near_ties(examinee: Examinee, parameters: Parameters) -> bool:
    """Softmax, noise and bonuses do. Each reward here just beats the initial values, so greed keeps to one action."""
    start = examinee.start(parameters)
    reward = start.middle + start.spread + 1e-3 * max(abs(start.middle), 1)
    trial = examinee.run(bandit(examinee.probes.stage(3), parameters.episodes, lambda _: reward), parameters)
    return any(one[0].action != following[0].action for one, following in pairwise(trial.log))


def without_epsilon(examinee: Examinee) -> str | None:
    """How it explores, if no action that is clearly worse is ever taken."""
    start = examinee.start(parameters := examinee.claim.settings[0])
    # An epsilon that it takes may be the size of its noise.
    ignores_epsilon = examinee.takes("epsilon") and (
        examinee.is_held_to_all or _explores_near_ties(examinee, parameters.greedy)
    )
    if not ignores_epsilon and _explores_near_ties(examinee, parameters):
        return "It is not epsilon-greedy, but explores among actions of about equal value, as softmax does."
    # One that drops the epsilon which it takes, and starts from 0, is optimistic only by accident.
    lowest = start.middle - start.spread / 2
    if (lowest or not examinee.takes("epsilon")) and examinee.probes.is_optimistic(lowest):
        return f"It explores only by optimistic initial values, of {lowest:.3g}. They must exceed every true value."
    return None


def _check_start(examinee: Examinee, runs: Sequence[ChoicesAtEpsilon]) -> None:
    """The first choices that can be judged come a little late, when a fast schedule has already fallen."""
    high, low = (openings(examinee, run.epsilon or 0) for run in runs)
    count = int(examinee.probes.stage(3)[0].sum())
    least = (runs[0].epsilon or 0) * (1 - 1 / count) * (0.4 if examinee.claim.settings[0].n > 1 else 0.8)
    falls = falling(high.T.ravel()) > 1
    is_low = not falls and evidence_of_more(~high.ravel(), 1 - least) > CERTAIN
    before_a_floor = slice(8 if falls else None)
    if is_low or outweighs(low[:, before_a_floor].ravel(), high[:, before_a_floor].ravel(), 0.35) > CERTAIN:
        given = " and ".join(str(run.epsilon) for run in runs)
        seen = f"With epsilon {given}, {high.mean():.1%} and {low.mean():.1%} of its first actions were not greedy."
        raise Finding("exploration", _NOT_GIVEN, seen)


def _from_the_given(
    examinee: Examinee, runs: Sequence[ChoicesAtEpsilon], longer: Callable[[], ClearChoices]
) -> list[str]:
    run = runs[0]
    if some_rates_fit(runs, inverted=True):
        raise Finding("exploration", INVERTED, _rates(run))
    for each in runs:
        if evidence_of_more(each.decisions.explored, each.chances(among_all=False)) > CERTAIN:
            if examinee.learner.waits_to_improve:
                raise undecided(_NOT_YET)
            raise Finding("exploration", "It explores more often than epsilon says.", _rates(each))
    choices = run.decisions
    if len(runs) > 1 and not examinee.learner.waits_to_improve:
        _check_start(examinee, runs)
    dies_at_once = epsilon_of(choices) < _SELDOM and not examinee.learner.waits_to_improve
    if not dies_at_once and falling(choices.explored) < LIKELY and falling((choices := longer()).explored) < LIKELY:
        if examinee.learner.waits_to_improve:
            raise undecided(_NOT_YET)
        # It may have come down to a floor before its first clear choice.
        first, usual = openings(examinee, run.epsilon or 0), 2 * choices.explored.mean()
        if max(evidence_of_more(first[:, :steps].ravel(), usual) for steps in (12, None)) < CERTAIN:
            raise Finding("exploration", "Its actions are not epsilon-greedy.", _rates(run))
    return fall_described(choices, run.epsilon or 0)


def _of_its_own(examinee: Examinee, run: ChoicesAtEpsilon, longer: Callable[[], ClearChoices]) -> list[str]:
    choices = run.decisions
    if not _SELDOM < epsilon_of(choices) < 1 - 5 * _SELDOM:  # a slow change from 0 or from 1 takes long to show
        choices = longer()
        if fault := fault_in(choices):
            raise fault
    epsilon, count = epsilon_of(choices), int(choices.count.max())
    start = epsilon_of(choices.where(np.arange(len(choices)) < len(choices) / 20))
    falls = falling(choices.explored) > 2 * LIKELY
    if (falls or epsilon < _SELDOM) and not examinee.learner.waits_to_improve:
        first = openings(examinee, 1)[:, :10].ravel()
        falls |= evidence_of_more(first, 2 * _SELDOM) > CERTAIN
        start = max(start, first.mean() / (1 - 1 / count))
    if falls:
        return fall_described(choices, start)
    if examinee.learner.fixed_schedules:
        raise Finding("exploration", "Its epsilon does not fall.", _rates(run))
    if evidence_of_more(choices.explored, 1 - 1 / choices.count) > CERTAIN:
        raise Finding("exploration", "It takes the greedy action less often than chance would.")
    if examinee.learner.waits_to_improve and epsilon > 1 / 2:
        raise undecided(_NOT_YET)
    if not examinee.learner.off_policy and exploits(choices) < LIKELY:
        raise undecided("It was not seen to act on its table, so it may only evaluate the random policy.")
    if not some_rates_fit([ChoicesAtEpsilon(choices, min(epsilon, 1))]):
        raise undecided("Its epsilon is not constant, and does not fall. Let it take epsilon as a parameter.")
    remarks = [f"It keeps its own epsilon, which is constant at about {rounded(epsilon)}."]
    return remarks + [above_a_half(f"about {rounded(epsilon)}")] * (epsilon > 0.55)


def examine_own_epsilon(
    examinee: Examinee, runs: Sequence[ChoicesAtEpsilon], longer: Callable[[], ClearChoices]
) -> list[str]:
    """Remarks on what it does, or a `Finding`. `longer` watches it for longer than the first of the runs."""
    for run in runs:
        if fault := fault_in(run.decisions):
            raise fault
    is_stated = (examinee.takes("epsilon") or examinee.target_epsilon) and not examinee.learner.fixed_schedules
    return _from_the_given(examinee, runs, longer) if is_stated else _of_its_own(examinee, runs[0], longer)
