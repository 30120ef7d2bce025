"""Statements and chains as LaTeX displays, with a label or a reason in the right margin of each line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from proofs.checker.language import Chain, Statement
from proofs.formulas import RELATIONS, latex

# In printed characters, as `_width` counts them. A test compiles the handout and fails on a line that is too wide.
LINE_WIDTH = 78


class Row(NamedTuple):
    left: str
    right: str
    margin: str


def statements_display(statements: Sequence[tuple[Statement, str, str]]) -> str:
    """Each statement comes with the LaTeX to put after it, and its label."""
    return _display(
        [
            Row(latex(statement.left), f"{RELATIONS[statement.relation]} {latex(statement.right)}{after}", label)
            for statement, after, label in statements
        ]
    )


def chain_display(chain: Chain, label: str, reasons: Sequence[str]) -> str:
    start = (rf"\text{{{label}}}\quad " if label else "") + latex(chain.start)
    return _display(
        [
            Row("" if place else start, f"{RELATIONS[step.relation]} {latex(step.term)}", rf"\reason{{{reason}}}")
            for place, (step, reason) in enumerate(zip(chain.steps, reasons, strict=True))
        ]
    )


def _display(rows: Sequence[Row]) -> str:
    """The left sides get lines of their own if there is no room for them beside the right sides."""
    needed = max(_width(row.left) for row in rows) + max(_width(row.right) + _width(row.margin) for row in rows)
    stacked, lines = needed > LINE_WIDTH, []
    for left, right, margin in rows:
        above = f"&{left} \\\\*\n" if left else ""
        body = rf"{above}&\quad {right}" if stacked else f"{left} &{right}"
        lines.append(rf"{body} \tag*{{{margin}}}")
    return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}"


def _width(text: str) -> int:
    """A rough count, in which a command that prints something is one character, and an operator two."""
    text = re.sub(r"\\([bB]ig[lr]|mathbb|text|reason|frac|,)|[{}_^ ]", "", text)
    return len(re.sub(r"\\[a-zA-Z]+", "x", text)) + len(re.findall(r"[=+-]|\\(le|ge|sum|max|quad)", text))
