"""The checked results as one LaTeX document. Every display is printed from the terms that the checker saw.

So are the references in the margin: they are the statements that it called on for that step.
"""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from proofs.checker.language import INDUCTIVE, Cases, Chain, Induction, Kind, Result, Section
from proofs.checker.terms import LEAST, sort_of
from proofs.checker.verify import CheckedStep, Verdict
from proofs.citations import citations
from proofs.displays import chain_display, statements_display
from proofs.formulas import latex, statement_latex
from proofs.notation import T_of, T_star, pi

OPENING = r"""\documentclass[11pt]{article}
\usepackage[a4paper, margin=24mm]{geometry}
\usepackage{amsmath, amssymb, amsthm}
\theoremstyle{definition}
\newtheorem{definition}{Definition}[section]
\newtheorem{cited}[definition]{Cited result}
\newtheorem{lemma}[definition]{Lemma}
\newtheorem{theorem}[definition]{Theorem}
\newtheorem{corollary}[definition]{Corollary}
\newcommand{\reason}[1]{\footnotesize #1}
\newcommand{\status}[1]{\par\nopagebreak{\footnotesize\raggedright #1\qed\par}\medskip}
\allowdisplaybreaks[1]
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\title{The Bellman equations and what follows from them}
\author{Notes on finite Markov decision processes, with checked proofs}
\date{}
\begin{document}
\maketitle
These notes derive the Bellman equations, show that an optimal policy exists, and justify two habits of learning
algorithms: improving a policy greedily, and cutting a return short.

A program has checked every line of every proof, and printed it from the formula that it checked. A line follows from
the one before by algebra and by the statements named in its margin. Numbers such as~(1) name earlier statements,
letters such as~(a) name the hypotheses at hand, and numerals such as~(i) name what a chain of lines has shown. A
statement holds for all values of the letters that its hypotheses leave free.

The program does not check the definitions, the words between the formulas, or the few classical results that we cite.
A dagger~$\dagger$ marks each use of those, and each proof ends with a list of the ones that it rests on.
``Any size'' there means any finite number of states, actions, rewards and steps."""

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_IN_TITLES = {"[Ee]psilon-": r"$\\varepsilon$-", "n-step": "$n$-step", "1/N": "$1/N$"}


def handout(sections: Sequence[Section], verdicts: Sequence[Verdict]) -> str:
    """For results that all passed."""
    claims = [(name, verdict.result) for verdict in verdicts for name in verdict.result.claims]
    labels = {
        name: f"({number})" + (r"$^\dagger$" if result.kind == Kind.CITED else "")
        for number, (name, result) in enumerate(claims, 1)
    }
    cited, steps = citations(verdicts), {verdict.result.title: verdict.steps for verdict in verdicts}
    blocks = [OPENING]
    for section in sections:
        blocks.append(f"\\section{{{section.title}}}\n{_prose(section.text)}")
        for result in section.results:
            in_reach = labels | _local_labels(result)
            blocks.append(_statement(result, in_reach))
            if not result.assumed:
                blocks.append(_proof(result, iter(steps[result.title]), in_reach) + _status(cited[result.title]))
            if result.remark:
                blocks.append(_prose(result.remark))
    return "\n\n".join([*blocks, "\\end{document}\n"])


def _prose(text: str) -> str:
    return " ".join(text.split())


def _local_labels(result: Result) -> dict[str, str]:
    lines = [part.name for part in result.proof if isinstance(part, Chain) and part.name]
    return {
        **{name: f"({ascii_lowercase[place]})" for place, name in enumerate(result.hypotheses)},
        **{name: f"({_ROMAN[place]})" for place, name in enumerate(lines)},
        INDUCTIVE: r"induction$^\dagger$",
    }


def _statement(result: Result, labels: dict[str, str]) -> str:
    environment, title = result.kind.name.lower(), result.title
    for plain, typeset in _IN_TITLES.items():
        title = re.sub(plain, typeset, title)
    unchecked = "; not checked" if result.kind == Kind.CITED else ""
    lines = [rf"\begin{{{environment}}}[{title}{unchecked}]", _prose(result.text)]
    hypotheses = []
    for name, hypothesis in result.hypotheses.items():
        free = ", ".join(sorted(map(latex, hypothesis.variables - set(result.fixed))))
        hypotheses.append((hypothesis, rf" \quad\text{{for all }} {free}" if free else "", labels[name]))
    if any(hypothesis.variables for hypothesis in result.hypotheses.values()):
        lines += ["Suppose that", statements_display(hypotheses), "Then"]
    elif hypotheses:
        inline = " and ".join(f"{label}~${statement_latex(hypothesis)}$" for hypothesis, _, label in hypotheses)
        lines.append(f"Suppose that {inline}. Then")
    lines.append(statements_display([(claim, "", labels[name]) for name, claim in result.claims.items()]))
    return "\n".join([*lines, rf"\end{{{environment}}}"])


def _proof(result: Result, steps: Iterator[CheckedStep], labels: dict[str, str]) -> str:
    lines = [r"\emph{Proof.}"]
    for part in result.proof:
        for lead, chain in _introduced(part):
            reasons = [_reason(next(steps), labels) for _ in chain.steps]
            lines += [lead, _prose(chain.text), chain_display(chain, labels.get(chain.name, ""), reasons)]
    return "\n".join(filter(None, lines))


def _introduced(part: Chain | Induction | Cases) -> list[tuple[str, Chain]]:
    if isinstance(part, Chain):
        return [("", part)]
    name = latex(part.variable)
    if isinstance(part, Cases):
        return [
            (f"For ${name} = {latex(T_of(pi))}$:", part.expectation),
            (f"For ${name} = {latex(T_star)}$:", part.optimality),
        ]
    return [
        (rf"By induction$^\dagger$ on ${name}$. For ${name} = {LEAST[sort_of(part.variable)]}$:", part.base),
        (f"From ${name}$ to ${name} + 1$:", part.step),
    ]


def _reason(checked: CheckedStep, labels: dict[str, str]) -> str:
    references = ", ".join(label for name, label in labels.items() if name in checked.scope.used)
    return ", ".join(filter(None, [checked.step.note, references and f"by {references}"])) or "algebra"


def _status(cited: Sequence[str]) -> str:
    # The checker has no way to list states or actions, so whatever it accepts holds for every size.
    trusted = f"Cited, not checked: {'; '.join(cited)}." if cited else "Nothing is cited."
    return f"\n\\status{{Holds for any size. {trusted}}}"
