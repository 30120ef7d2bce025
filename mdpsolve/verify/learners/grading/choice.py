"""One verdict on a file that may hold several learners."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

from mdpsolve.learning.algorithms import LEARNERS
from mdpsolve.verify.learners.findings import LearnerReport
from mdpsolve.verify.learners.grading.job import UNNAMED
from mdpsolve.verify.learners.harness.spellings import algorithm_named, titles

Reports = Mapping[str, LearnerReport]
"""Under the place of each learner."""
_WORST_FIRST = ("fail", "inconclusive", "pass")


def _joined(reports: Reports) -> LearnerReport:
    """The worst verdict stands."""
    if len(reports) == 1:
        return next(iter(reports.values()))
    ordered = sorted(reports.items(), key=lambda item: _WORST_FIRST.index(item[1].verdict))
    verdict = ordered[0][1].verdict
    reasons = []
    for place, report in ordered:
        first, *others = report.reasons
        heading = report.lines()[0].replace(":", f" in {place}:", 1)
        reasons += [f"{heading}. {first}", *(f"  {each}" for each in others)]
    subject = ", ".join(dict.fromkeys(report.subject for report in reports.values()))
    codes = dict.fromkeys(code for report in reports.values() if report.verdict == verdict for code in report.codes)
    remarks = dict.fromkeys(remark for report in reports.values() for remark in report.remarks)
    traits = reduce(or_, (report.traits for report in reports.values()))
    return LearnerReport(subject, verdict, tuple(reasons), tuple(codes), tuple(remarks), traits)


def _as_another(report: LearnerReport, algorithm: str) -> LearnerReport:
    claimed, found = LEARNERS[algorithm], LEARNERS[report.subject]
    said = f"Its updates are those of {found.title}, not of {claimed.title}."
    code = "backup" if claimed.backup is not found.backup and claimed.return_ is found.return_ else "update"
    if (claimed.backup, claimed.return_) == (found.backup, found.return_):
        if claimed.waits_to_improve:
            said = "Its rounds could not be told by watching. Give a function that takes the environment."
            return replace(report, subject=algorithm, verdict="inconclusive", reasons=(said,), codes=("no-replay",))
        said = f"{claimed.title} averages its returns and lets epsilon fall, and this does not do both."
        code = "exploration" if report.traits.averages else "step-size"
    codes = tuple(dict.fromkeys((code, *(report.codes if report.verdict == "fail" else ()))))
    return replace(report, subject=algorithm, verdict="fail", reasons=(said, *report.reasons), codes=codes)


def _named_for(place: str) -> str | None:
    """The innermost name counts, as in `Agent.sarsa`."""
    names = place.split("`")[1].split(".") if "`" in place else []
    return next(filter(None, map(algorithm_named, reversed(names))), None)


def _by_its_name(place: str, reports: Reports) -> LearnerReport:
    """A name alone is no claim. Beside a learner that is named for another algorithm, it is one."""
    report, named = reports[place], _named_for(place)
    if not report or named is None or titles(named) <= titles(report.subject):
        return report
    if named in report.traits.also_fits:
        return replace(report, subject=named)
    if any(_named_for(other) == named == each.subject for other, each in reports.items()):
        return report  # that code serves several algorithms
    if any(_named_for(other) == report.subject for other in reports):
        return _as_another(report, named)
    remark = f"It is named for {LEARNERS[named].title}. If it should be that, verify it with --as {named}."
    return replace(report, remarks=(*report.remarks, remark))


def verdict_on(reports: Reports, algorithm: str | None) -> LearnerReport:
    """With an algorithm, only the learners that are it or nearest to it count. If there is none, the file fails."""
    if algorithm is None:
        return _joined({place: _by_its_name(place, reports) for place in reports})
    meant = {place: report for place, report in reports.items() if report.subject == algorithm}
    meant = meant or {place: replace(x, subject=algorithm) for place, x in reports.items() if x.subject == UNNAMED}
    meant = meant or {place: _as_another(report, algorithm) for place, report in reports.items()}
    others = [f"It also has {x.subject} in {place}: {x.verdict}." for place, x in reports.items() if place not in meant]
    report = _joined(meant)
    return replace(report, remarks=(*report.remarks, *others))
