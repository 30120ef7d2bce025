"""What a proof takes on trust: the classical results that it calls on, itself or through earlier theorems."""

from collections.abc import Sequence

from proofs.checker.language import Induction, Kind
from proofs.checker.verify import Verdict

INDUCTION = "Induction"


def citations(verdicts: Sequence[Verdict]) -> dict[str, list[str]]:
    """For the title of each result, the titles of the cited results that it rests on, in the handout's order."""
    order = [*(verdict.result.title for verdict in verdicts if verdict.result.kind == Kind.CITED), INDUCTION]
    under_claim: dict[str, set[str]] = {}
    under_title = {}
    for verdict in verdicts:
        result = verdict.result
        cited = {result.title} if result.kind == Kind.CITED else set()
        if any(isinstance(part, Induction) for part in result.proof):
            cited.add(INDUCTION)
        cited.update(*(under_claim.get(name, ()) for checked in verdict.steps for name in checked.scope.used))
        under_claim |= dict.fromkeys(result.claims, cited)
        under_title[result.title] = sorted(cited, key=order.index)
    return under_title
