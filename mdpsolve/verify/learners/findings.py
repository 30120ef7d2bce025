"""What a verification can find, under codes that stay the same from release to release."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace

from mdpsolve.verify.report import Report, Verdict

DRAWN_AGAIN = "draws A' for its target, and then takes another action"
READ_FROM_ITS_CODE = "That was read from its code."


@dataclass(frozen=True)
class Traits:
    """What the verdict on a whole file must know of each learner in it."""

    is_in_our_loop: bool = False
    averages: bool = False
    """Its step size is 1 over the visits."""
    is_spared_a_limit: bool = False
    """Its update would be wrong at a time limit, and its environment has none."""
    also_fits: tuple[str, ...] = ()
    """It explored too little to be told from these algorithms."""

    def __or__(self, other: "Traits") -> "Traits":
        return Traits(*(mine or theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class LearnerReport(Report):
    codes: tuple[str, ...] = ()
    """What was found. A pass has none."""
    remarks: tuple[str, ...] = ()
    """Choices that are legal, but worth knowing."""
    traits: Traits = field(default_factory=Traits)

    @property
    def code(self) -> str:
        """The codes as one text, for a table."""
        return "+".join(self.codes)

    def lines(self, details: bool = True) -> list[str]:
        heading, *rest = super().lines(details)
        remarks = [f"  Remark: {remark}" for remark in self.remarks] if details else []
        return [heading + (f" ({self.code})" if self.codes else ""), *rest, *remarks]


class Finding(BaseException):
    """Ends a verification with a verdict other than pass.

    It is no `Exception`, because it must get through a learner that catches those.
    """

    def __init__(self, codes: str | tuple[str, ...], *reasons: str, verdict: Verdict = "fail") -> None:
        super().__init__(*reasons)
        self.codes = (codes,) if isinstance(codes, str) else tuple(dict.fromkeys(codes))
        self.reasons, self.verdict = reasons, verdict

    @staticmethod
    def joined(alike: Sequence["Finding"]) -> "Finding":
        """Findings that have one verdict."""
        reasons = (reason for each in alike for reason in each.reasons)
        return Finding(sum((each.codes for each in alike), ()), *reasons, verdict=alike[0].verdict)

    def report(self, subject: str, earlier: tuple[str, ...] = (), remarks: tuple[str, ...] = ()) -> LearnerReport:
        return LearnerReport(subject, self.verdict, (*self.reasons, *earlier), self.codes, remarks)


def one_shared_row(table: str) -> Finding:
    said = f"All rows of {table} are one object, so each update changes every state."
    return Finding("transition", said, "Make each row anew, as in [[0] * 4 for _ in range(16)].")


@dataclass
class VerdictNotes:
    """What is found out about a learner, gathered so that one bug does not hide the next."""

    findings: list[Finding] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    wants_more: bool = False
    """A longer look may change what is noted."""
    oddities: list[str] = field(default_factory=list)
    """The remarks on what is as likely a slip as meant."""
    traits: Traits = field(default_factory=Traits)

    def fail(self, code: str, *reasons: str) -> None:
        self.findings.append(Finding(code, *reasons))

    def doubt(self, code: str, *reasons: str) -> None:
        self.findings.append(Finding(code, *reasons, verdict="inconclusive"))

    def wonder(self, remark: str) -> None:
        self.remarks.append(remark)
        self.oddities.append(remark)

    def allow(self, is_strict: bool, code: str, fault: str, why: str) -> None:
        """A fault that does not bear on this program's result."""
        if is_strict:
            self.fail(code, fault)
        else:
            self.remarks.append(f"{fault} {why}")

    @property
    def has_failed(self) -> bool:
        return any(finding.verdict == "fail" for finding in self.findings)

    def __add__(self, other: "VerdictNotes") -> "VerdictNotes":
        lists = self.findings + other.findings, self.evidence + other.evidence, self.remarks + other.remarks
        oddities, traits = self.oddities + other.oddities, self.traits | other.traits
        return VerdictNotes(*lists, self.wants_more or other.wants_more, oddities, traits)

    def report(self, subject: str) -> LearnerReport:
        worst = [finding for finding in self.findings if finding.verdict == "fail"] or self.findings
        if not worst:
            return LearnerReport(subject, "pass", tuple(self.evidence), (), tuple(self.remarks), self.traits)
        report = Finding.joined(worst).report(subject, tuple(self.evidence), tuple(self.remarks))
        return replace(report, traits=self.traits)
