"""Putting the evidence together. Neither a doubt nor a bug ends the examination, as the next step may show another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from mdpsolve.verify.learners.calling.exploration.acting_table import examine_rounds
from mdpsolve.verify.learners.calling.exploration.behaviour import Behaviour, examine_behaviour
from mdpsolve.verify.learners.calling.limit import examine_limit
from mdpsolve.verify.learners.calling.updates.coin import examine_coin
from mdpsolve.verify.learners.calling.updates.constants import measure_constants
from mdpsolve.verify.learners.calling.updates.endings import examine_endings, examine_overruns, note_zeroed_rows
from mdpsolve.verify.learners.calling.updates.evidence import KnownBug
from mdpsolve.verify.learners.calling.updates.examination import Replayed, examine_updates
from mdpsolve.verify.learners.findings import Finding, LearnerReport, VerdictNotes
from mdpsolve.verify.learners.harness.examinee import Examinee
from mdpsolve.verify.learners.harness.habits import note_habits
from mdpsolve.verify.learners.rules.off_policy.dyna import Planning
from mdpsolve.verify.learners.rules.right import right_rules

# With other bugs in the update, a table may favour a clearly worse action, and choices cannot be judged.
_SPARE_THE_CHOICES = {
    *("terminal-bootstrap", "time-limit", "discount", "arithmetic", "backup"),
    *("next-action", "first-visit", "step-size"),
}


class _Judgement:
    def __init__(self, examinee: Examinee) -> None:
        self.examinee = examinee
        self.notes = VerdictNotes()

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Once a bug is known, an exception or an overflow may be its mere consequence."""
        try:
            yield
        except Finding as finding:
            if not (self.bugs and finding.codes[0] in ("exception", "not-finite")):
                self.notes.findings.append(finding)

    @property
    def bugs(self) -> set[str]:
        return {code for finding in self.notes.findings if finding.verdict == "fail" for code in finding.codes}

    def updates(self) -> Replayed | None:
        examinee, replayed, forms = self.examinee, None, []
        note_habits(examinee)
        note_zeroed_rows(examinee)
        measure_constants(examinee)
        with self.noting():
            try:
                replayed = examine_updates(examinee)
            except KnownBug as bug:
                forms = [bug.rule]
                raise
            self.notes.evidence.append(replayed.text)
            rule = replayed.rule
            forms = [rule, *(replace(r, size=rule.size, epsilon=rule.epsilon) for r in right_rules(examinee.claim))]
        # A bug that only planning shows is no rule for the runs without it.
        forms = (
            [] if forms and isinstance(forms[0].way, Planning) and not examinee.claim.settings[0].planning else forms
        )
        if forms and not examinee.learner.waits_to_improve and "terminal-bootstrap" not in self.bugs:
            with self.noting():
                examine_endings(examinee, forms, has_other_bugs=replayed is None)
        if replayed and examinee.steps_on and not examinee.claim.settings[0].planning:
            with self.noting():
                examine_overruns(examinee, forms)
        return replayed

    def examine(self) -> None:
        examinee, behaviour = self.examinee, None
        replayed = self.updates()
        if any(finding.codes == ("adapter",) for finding in self.notes.findings) or not self.bugs <= _SPARE_THE_CHOICES:
            return
        if examinee.claim.predicts or not examinee.probes.offer_a_choice:
            behaviour = Behaviour("", keeps_epsilon=True)
        else:
            with self.noting():
                if examinee.learner.waits_to_improve:
                    examine_rounds(examinee)
                behaviour = examine_behaviour(examinee, replayed)
                self.notes.evidence += [behaviour.text] * (not self.bugs)
        if not self.bugs:
            with self.noting():
                self.notes.evidence.append(examine_limit(examinee, replayed, behaviour))
        if replayed and examinee.learner.has_two_tables and "no-convergence" not in self.bugs:
            examine_coin(examinee, replayed.rule)
        if not self.notes.findings and (masked := examinee.with_masks()):
            self._with_illegal_actions(_Judgement(masked))

    def _with_illegal_actions(self, other: "_Judgement") -> None:
        """That its own environment has any is our guess."""
        with other.noting():
            other.updates()
        for finding in (each for each in other.notes.findings if each.codes == ("mask",)):
            said = "It asks which actions are legal. If some are not, that is a bug, which masks=True (--masks) fails."
            self.notes.doubt("mask", finding.reasons[0], said)

    def report(self) -> LearnerReport:
        examinee, doubts = self.examinee, self.examinee.doubts
        findings = [*self.notes.findings, *examinee.faults.values()]
        fails = [each for each in findings if each.verdict == "fail" and not doubts.keys() >= {*each.codes}]
        for each in fails:
            each.codes = tuple(code for code in each.codes if code not in doubts)
        if findings and not fails and (first := findings[0]).verdict == "fail":
            findings = [
                Finding("adapter", *first.reasons, *map(doubts.__getitem__, first.codes), verdict="inconclusive")
            ]
        notes = replace(
            self.notes, findings=fails or findings[:1], remarks=examinee.all_remarks(), traits=examinee.traits
        )
        return notes.report(examinee.claim.algorithm)


def judged(examinee: Examinee) -> LearnerReport:
    judgement = _Judgement(examinee)
    with judgement.noting():
        judgement.examine()
    return judgement.report()
