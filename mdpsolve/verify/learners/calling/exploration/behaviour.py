"""The evidence of behaviour: are the actions epsilon-greedy, for the epsilon given and the learner's own table?"""

from functools import cache
from typing import NamedTuple

from mdpsolve.learning.algorithms import Backup
from mdpsolve.verify.learners.calling.exploration.acting_table import examine_greed
from mdpsolve.verify.learners.calling.exploration.obvious_choices import openings, wander
from mdpsolve.verify.learners.calling.exploration.own_epsilon import examine_own_epsilon, undecided, without_epsilon
from mdpsolve.verify.learners.calling.exploration.uneven import explores_by_weights
from mdpsolve.verify.learners.calling.updates.examination import Replayed
from mdpsolve.verify.learners.choices.betting import CERTAIN, evidence_of_more
from mdpsolve.verify.learners.choices.clear import ClearChoices
from mdpsolve.verify.learners.choices.rates import ChoicesAtEpsilon, explores_evenly, rates_fit, some_rates_fit
from mdpsolve.verify.learners.choices.schedules import epsilon_of, fault_in, stands_out, warm_up
from mdpsolve.verify.learners.drivers.reading import NEVER_EXPLORES
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.examinee import Examinee

_FEWEST_CHOICES, _LONGER = 1000, 6
_OTHER_CHANCES = "The chances that it divides by are not those with which it acts."


class Behaviour(NamedTuple):
    text: str
    keeps_epsilon: bool
    among_all: bool = True
    """Whether it explores among all actions, or only among those that are not greedy."""


class _Wanderings:
    def __init__(self, examinee: Examinee, is_right: bool) -> None:
        self.examinee, self.layered = examinee, not (is_right and examinee.takes("gamma"))
        self.skips_starts = self.extra_episodes = False

    def watch(self, epsilon: float, episodes: int) -> ChoicesAtEpsilon:
        learner = self.examinee.learner
        episodes, length = (episodes // 3, 60) if learner.fixed_schedules else (episodes, 12)
        if self.examinee.claim.weighs_returns:  # in a long episode, a weight could outgrow the gaps between rewards
            episodes, length = 3 * episodes, length // 3
        choices, trial = wander(self.examinee, epsilon, episodes * (1 + learner.waits_to_improve), length, self.layered)
        self.extra_episodes |= trial.extra_episodes and not learner.waits_to_improve
        # A policy that waits for its round lags behind the table, and so does one of two tables.
        settled = len(trial.log) * (2 / 3 if learner.waits_to_improve else 1 / 10 if learner.has_two_tables else 0)
        choices = choices.where((choices.episode >= settled) & (choices.age >= self.skips_starts))
        return ChoicesAtEpsilon(choices, None if learner.fixed_schedules else self.examinee.target_epsilon or epsilon)

    def runs(self) -> list[ChoicesAtEpsilon]:
        examinee, runs = self.examinee, [self.watch(0.6, 600)]
        if examinee.takes("epsilon") and not examinee.learner.fixed_schedules:
            runs.append(self.watch(0.25, 300))
        if min(len(run.decisions) for run in runs) < _FEWEST_CHOICES:
            raise undecided("It made too few clear decisions to judge its exploration.")
        starts = [run.where(lambda d: d.age == 0)._replace(epsilon=1) for run in runs]
        if examinee.claim.is_monte_carlo and rates_fit(starts, among_all=True):
            self.skips_starts = any(stands_out(run.decisions, run.decisions.age == 0) for run in runs)
        if self.skips_starts:
            examinee.remarks.append("It uses exploring starts: the first action of an episode is random.")
        return [run.where(lambda d: d.age >= self.skips_starts) for run in runs]


def _by_other_means(examinee: Examinee, trouble: Finding) -> Behaviour:
    if (remark := without_epsilon(examinee)) is None:
        raise trouble
    examinee.remarks.append(remark)
    return Behaviour("Behaviour: it explores, though not by an epsilon.", False)


def _after_a_warm_up(wanderings: _Wanderings, run: ChoicesAtEpsilon) -> str | None:
    """Its schedule may start at our value only after some episodes at random."""
    examinee, epsilon = wanderings.examinee, run.epsilon
    is_too_often = evidence_of_more(run.decisions.explored, run.chances(among_all=False)) > CERTAIN
    if not (epsilon and is_too_often and examinee.takes("epsilon")) or examinee.learner.waits_to_improve:
        return None
    choices = wanderings.watch(epsilon, 300 * _LONGER).decisions
    if not (episodes := warm_up(choices, epsilon)) or fault_in(choices):
        return None
    return f"It acts at random for about {episodes:,} episodes, before its epsilon applies."


def _may_act_apart_from_its_target(examinee: Examinee) -> bool:
    """Expected SARSA may learn about one epsilon while it acts with another. Above 1/2, that is more likely a slip."""
    is_mostly_greedy = 0 < (examinee.target_epsilon or 0) < 1 / 2
    return is_mostly_greedy and examinee.learner.backup is Backup.EXPECTATION and not examinee.is_held_to_all


def examine_behaviour(examinee: Examinee, replayed: Replayed | None) -> Behaviour:
    """Anything amiss is a `Finding`. `replayed` is None if the updates are not known to be right."""
    wanderings, takes_epsilon = _Wanderings(examinee, replayed is not None), examinee.takes("epsilon")
    try:
        runs = wanderings.runs()
    except Finding as trouble:
        if takes_epsilon or trouble.codes[0] not in ("exception", "not-finite"):
            raise
        return _by_other_means(examinee, trouble)  # a softmax overflows on rewards so far apart

    @cache
    def longer() -> ClearChoices:
        return wanderings.watch(0.6, 600 * _LONGER).decisions

    text = f"Behaviour: {sum(len(run.decisions) for run in runs):,} actions are as epsilon-greedy should be."
    if not any(run.decisions.explored.any() for run in runs):
        if wanderings.skips_starts and not takes_epsilon:
            return Behaviour("Behaviour: after the first action it is greedy.", False)
        explores_at_first = not examinee.learner.waits_to_improve and openings(examinee, 0.6).any()
        if not explores_at_first and (takes_epsilon or not longer().explored.any()):
            never = examinee.unless_doubted(NEVER_EXPLORES, Finding("exploration", "It never explores."))
            return _by_other_means(examinee, never)

    if (may_act_apart := _may_act_apart_from_its_target(examinee)) and not some_rates_fit(runs):
        examinee.target_epsilon, runs = None, [run._replace(epsilon=1.0) for run in runs]
        examinee.remarks.append("It acts with another epsilon than its target's, so it learns off-policy.")

    is_stated = takes_epsilon or examinee.learner.fixed_schedules or examinee.target_epsilon
    keeps_epsilon, among_all, measures_its_greed = False, True, may_act_apart
    greed = 0.0 if takes_epsilon else None if may_act_apart else examinee.target_epsilon
    if is_stated and some_rates_fit(runs) and all(explores_evenly(run.decisions) for run in runs):
        keeps_epsilon, among_all = not examinee.target_epsilon, rates_fit(runs, among_all=True)
        if not among_all and examinee.claim.weighs_returns and replayed:
            raise Finding("weight", _OTHER_CHANCES)
        if not among_all:
            examinee.remarks.append("It explores among the non-greedy actions only, so its epsilon counts for more.")
    elif examinee.claim.weighs_returns and replayed and not any(fault_in(run.decisions) for run in runs):
        raise Finding("weight", _OTHER_CHANCES)
    elif replayed and explores_by_weights(examinee, runs):
        examinee.remarks.append("It explores some actions more often than others, which is harmless off-policy.")
    elif remark := _after_a_warm_up(wanderings, runs[-1]):
        examinee.remarks.append(remark)
        greed = None
    else:
        try:
            examinee.remarks += examine_own_epsilon(examinee, runs, longer)
        except Finding:
            if wanderings.extra_episodes:
                raise undecided("It plays more episodes than it is asked to, and may not explore in all.") from None
            raise
        measures_its_greed = greed is None and not examinee.learner.waits_to_improve
    if measures_its_greed:  # the short runs lie at the start of its own schedule
        greed = max(epsilon_of(runs[0].decisions), 2 * float(openings(examinee, 1)[:, :3].mean()))
    if replayed and greed is not None and not examinee.learner.fixed_schedules and examinee.target_epsilon != 1:
        examine_greed(examinee, replayed.rule, replayed.greedy_trials, greed)
    return Behaviour(text, keeps_epsilon, among_all)
