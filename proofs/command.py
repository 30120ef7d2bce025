"""`python -m proofs`: check every result, say how each fared, and write the handout if all of them hold."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from proofs.checker.language import Kind, Section
from proofs.checker.verify import Verdict, check_all
from proofs.citations import citations
from proofs.handout import handout


def run(sections: Sequence[Section], arguments: Sequence[str]) -> int:
    """The exit status: 1 if a proof fails, and 2 if the file cannot be written."""
    parser = argparse.ArgumentParser("python -m proofs", description="Check the proofs and write them as LaTeX.")
    parser.add_argument(
        "--output", type=Path, default=Path("proofs.tex"), metavar="FILE", help="the handout (default: %(default)s)"
    )
    output = parser.parse_args(arguments).output
    verdicts = check_all(result for section in sections for result in section.results)
    for verdict in verdicts:
        if verdict.fault:
            print(f"FAILED  {verdict.result.title}: {verdict.fault}")
        elif not verdict.result.assumed:
            print(f"ok      {verdict.result.title}")
    if any(verdict.fault for verdict in verdicts):
        print(f"{output} was not written.", file=sys.stderr)
        return 1
    print(_summary(verdicts))
    try:
        output.write_text(handout(sections, verdicts), encoding="ascii")
    except OSError as error:
        print(f"Cannot write {output}: {error.strerror}.", file=sys.stderr)
        return 2
    print(f"Wrote {output}.")
    return 0


def _summary(verdicts: Sequence[Verdict]) -> str:
    proofs = sum(not verdict.result.assumed for verdict in verdicts)
    steps = sum(len(verdict.steps) for verdict in verdicts)
    definitions = sum(verdict.result.kind == Kind.DEFINITION for verdict in verdicts)
    cited = dict.fromkeys(title for titles in citations(verdicts).values() for title in titles)
    return (
        f"\n{proofs} proofs of {steps} steps hold for any size, from {definitions} definitions.\n"
        f"Cited and not checked: {'; '.join(cited)}."
    )
