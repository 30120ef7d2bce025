"""The evidence of replay: is each update the algorithm's, and if not, which mistake explains the table?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mdpsolve.learning.algorithms import Backup
from mdpsolve.verify.learners.calling.updates import trials as asked
from mdpsolve.verify.learners.calling.updates.evidence import Evidence, undecided
from mdpsolve.verify.learners.calling.updates.planning import examine_planning
from mdpsolve.verify.learners.calling.updates.step_sizes import MeasuredSchedule, may_be_averaging, schedules
from mdpsolve.verify.learners.calling.updates.target_epsilon import target_epsilons
from mdpsolve.verify.learners.calling.updates.weights import UNKNOWN_BEHAVIOUR, may_weigh_rightly, with_usual_epsilon
from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.harness.examinee import Examinee, Trial
from mdpsolve.verify.learners.rules.off_policy.importance import uniformly
from mdpsolve.verify.learners.rules.replay import Rule, fitting
from mdpsolve.verify.learners.rules.right import best, right_rules, vague_rules

_SHORT_BANDITS = (1, 3, 8)


class Replayed(NamedTuple):
    rule: Rule
    text: str
    greedy_trials: Sequence[Trial]
    keeps_alpha: bool


def _with_own_epsilon(evidence: Evidence, rules: Sequence[Rule]) -> Rule | None:
    """The rule, with the epsilons that its target really uses."""
    examinee = evidence.examinee
    measured = target_epsilons(examinee, rules) if examinee.learner.backup is Backup.EXPECTATION else []
    for rule, schedule in measured:
        if evidence.explains(rule):
            first = schedule.first[0]
            if schedule.is_constant and not examinee.takes("epsilon"):
                examinee.target_epsilon = float(f"{first:.4g}")
            elif schedule.is_fixed:
                rule = replace(rule, epsilon=lambda *_, first=first: first)
                examinee.give(epsilon=first)
                examinee.remarks.append("Its target ignores the epsilon that it acts with. The two should agree.")
            examinee.remarks.append(f"Its target has {schedule}, as measured.")
            return rule
    evidence.fail_if_known([rule for rule, _ in measured])
    if any(not schedule.is_constant for _, schedule in measured):
        raise undecided("the epsilon in its target goes neither by episode nor by step. Let it use a constant epsilon")
    return None


def _accept_step_sizes(examinee: Examinee, schedule: MeasuredSchedule) -> None:
    """Step sizes that go by a count alone need no alpha. Any others must start at ours."""
    alpha, first = examinee.claim.settings[0].alpha, schedule.first
    by_a_count = not schedule.is_constant and (schedule.by == "visit" or round(first[0], 3) == 1)
    if examinee.takes("alpha") and not by_a_count and not all(map(schedule.starts_at, schedule.values)):
        raise Finding("step-size", f"It uses {schedule} when it is given {alpha}.")
    examinee.own.pop("alpha", None)
    examinee.remarks.append(f"Its step size follows a schedule, which was measured and replayed: {schedule}.")
    if first[-1] < first[0] / len(first) ** 1.1:
        examinee.remarks.append("That falls faster than 1/N, so it may die before the estimates converge.")


def _require_looking_ahead(examinee: Examinee) -> None:
    """Whatever its step sizes are."""
    if not asked.looks_ahead_at_first(examinee):
        raise Finding("arithmetic", "Its first update of an estimate ignores the value of the next state.")


def _with_own_step_sizes(evidence: Evidence, rules: Sequence[Rule], bandits: list[Trial]) -> Rule:
    """The rule, with the step sizes that the learner really uses."""
    examinee, claim = evidence.examinee, evidence.claim
    if claim.weighs_returns:
        doubt = "it does not average its returns, as weighted and ordinary sampling do"
        raise evidence.unknown(rules, doubt if may_be_averaging(examinee) else None)
    forms = rules if claim.learner.has_two_tables else rules[:1]
    measured = [each for each in schedules(examinee) if fitting([replace(r, size=each.at) for r in forms], bandits)]
    if not measured:
        _require_looking_ahead(examinee)
        doubt = "its step sizes are not alpha, and follow no schedule that could be measured. Let it use alpha as given"
        raise evidence.unknown(rules, doubt if may_be_averaging(examinee) else None)
    if claim.learner.fixed_schedules:
        raise Finding("step-size", f"It uses {measured[0]}, where {claim.algorithm} uses 1/N(S, A).")
    if measured[0].is_constant:
        _accept_step_sizes(examinee, measured[0])
    sized = [(schedule, [replace(rule, size=schedule.at) for rule in rules]) for schedule in measured]
    for find in (Evidence.right_one, _with_own_epsilon):
        for schedule, candidates in sized:
            if rule := find(evidence, candidates):
                _accept_step_sizes(examinee, schedule)
                return rule
    evidence.fail_if_known([rule for _, candidates in sized for rule in candidates])
    _require_looking_ahead(examinee)
    raise undecided(f"it uses {measured[0]} on a bandit, but not in longer episodes. Let it use a constant alpha")


def _in_rounds(examinee: Examinee, rules: Sequence[Rule]) -> Replayed:
    asked.short_trials(examinee)  # only to see that it stops at a time limit; what it then learns is its own choice
    evidence = Evidence(examinee, asked.long_trials(examinee))
    # No episode is cut off, so the rules that differ only there are alike.
    rules = [rule for rule in rules if (rule.ahead, rule.readings, rule.tail) == (rules[0].ahead, (), rules[0].tail)]
    if rule := evidence.right_one(rules):
        hidden = "The log does not show where its rounds begin, so each start was tried."
        return Replayed(rule, f"{evidence.text()} {hidden}", (), keeps_alpha=False)
    evidence.fail_if_known(rules)
    raise undecided("its table is not that of all its episodes, nor of the last 5 to 150 alone")


def _gathered(examinee: Examinee, rules: Sequence[Rule], bandits: list[Trial]) -> tuple[Evidence, list[Trial], bool]:
    """The evidence, the greedy trials in it, and whether the step size is alpha."""
    claim = examinee.claim
    brief = asked.brief_trials(examinee, 54 if claim.learner.has_two_tables or "n" in claim.parameters else 30)
    short_bandits = [trial for trial in bandits if trial.length <= max(_SHORT_BANDITS)]
    evidence = Evidence(examinee, [*short_bandits, *brief, *asked.tied_trials(examinee)])
    greedy = [] if claim.predicts or claim.learner.has_two_tables else asked.greedy_trials(examinee)
    if not claim.learner.has_two_tables:
        evidence.longer += [*asked.short_trials(examinee), *greedy, *(t for t in bandits if t not in short_bandits)]
    keeps_alpha = any(fitting([rule], bandits) for rule in rules)
    # A wrong rule may overflow in a long run, which would hide its name.
    if keeps_alpha and not claim.learner.has_two_tables and evidence.right_one(rules):
        evidence.longer += asked.long_trials(examinee)
        evidence.longer += asked.endless_trials(examinee)
    return evidence, greedy, keeps_alpha


def _vaguely(evidence: Evidence, rules: Sequence[Rule]) -> Rule:
    """The last resort: a rule that leaves a choice open at every step, and so is replayed on brief trials alone."""
    vague = vague_rules(evidence.claim)
    if rule := evidence.right_one(vague):
        return rule
    if evidence.claim.weighs_returns and may_weigh_rightly(evidence, rules):
        raise undecided(UNKNOWN_BEHAVIOUR)
    evidence.fail_if_known(vague[:2])
    may_plan_unseen = evidence.examinee.own.get("planning") == 0
    raise evidence.unknown(
        rules, "we cannot set how much it plans. Let it take `planning`" if may_plan_unseen else None
    )


def examine_updates(examinee: Examinee) -> Replayed:
    """The right rule that the learner follows. Anything else is a `Finding`."""
    if examinee.claim.settings[0].planning:
        return Replayed(*examine_planning(examinee, Rule(best)), (), keeps_alpha=True)
    replayed = _without_planning(examinee)
    if "planning" not in examinee.claim.parameters:
        return replayed
    return replayed._replace(text=f"{replayed.text} {examine_planning(examinee, replayed.rule)[1]}")


def _without_planning(examinee: Examinee) -> Replayed:
    claim, rules = examinee.claim, right_rules(examinee.claim)
    if claim.learner.waits_to_improve:
        return _in_rounds(examinee, rules)
    # One that explores when told not to shows its step sizes for fewer visits.
    longest = claim.settings[0].episodes if examinee.takes("epsilon") or claim.predicts else 20
    bandits = asked.bandit_trials(examinee, _SHORT_BANDITS + (() if claim.learner.has_two_tables else (longest,)))
    is_short = longest < claim.settings[0].episodes and not claim.learner.has_two_tables
    if is_short and "alpha" in examinee.own and fitting(rules, bandits):  # it may begin to fall only later
        bandits += asked.bandit_trials(examinee, (claim.settings[0].episodes,))
    evidence, greedy, keeps_alpha = _gathered(examinee, rules, bandits)
    rule = evidence.right_one(rules)
    if rule is None and claim.weighs_returns and not examinee.takes("epsilon"):
        rule = with_usual_epsilon(evidence, rules)
    if rule is None:
        rules = fitting(rules, bandits) or rules
        if keeps_alpha and not examinee.takes("epsilon"):  # its own may be near 1, which looks like a known bug
            rule = _with_own_epsilon(evidence, rules)
    if rule is None:
        evidence.fail_if_known(rules)
        rule = _with_own_epsilon(evidence, rules) if keeps_alpha else _with_own_step_sizes(evidence, rules, bandits)
    if rule is None:
        rule, greedy = _vaguely(evidence, rules), []
        evidence.longer = []
    if rule.epsilon is uniformly:
        examinee.target_epsilon = 1.0
    examinee.remarks += [rule.remark] * bool(rule.remark)
    return Replayed(rule, evidence.text(), greedy, keeps_alpha and "alpha" not in examinee.own)
