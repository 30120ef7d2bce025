"""What every check returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mdpsolve.display import Displayed

Verdict = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    """True only on a pass. Printing it gives the reasons."""

    subject: str
    verdict: Verdict
    reasons: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def details(self) -> Iterator[str]:
        """The lines that follow the reasons."""
        yield from ()

    def lines(self, details: bool = True) -> list[str]:
        lines = [*self.reasons, *(self.details() if details else ())]
        return [f"{self.subject}: {self.verdict}", *(f"  {line}" for line in lines)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())
