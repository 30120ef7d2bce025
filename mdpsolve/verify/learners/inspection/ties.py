"""A test for ties whose bracket closes too early. It matters only while a first value is exactly 0."""

import ast
from collections.abc import Iterable
from types import FunctionType

from mdpsolve.verify.learners.findings import Finding
from mdpsolve.verify.learners.programs.source import called_name, tree_of

MISTESTS_TIES = (
    "Its test for ties, `all(row) == row[0]`, is true wherever the first value is 0, even if another is higher. "
    "Write `all(row == row[0])`."
)


def mistests_ties(node: ast.AST) -> bool:
    match node:
        case ast.Compare(left=ast.Call(args=[ast.Subscript()]) as call, ops=[ast.Eq()], comparators=[ast.Subscript()]):
            return called_name(call) == "all"
    return False


def mistested_ties(functions: Iterable[FunctionType]) -> dict[str, Finding]:
    """The finding, if there is one, under its code."""
    for code in (each.__code__ for each in functions if "all" in each.__code__.co_names):
        tree, lines = tree_of(code.co_filename), {line for _, _, line in code.co_lines()}
        if tree and any(mistests_ties(node) and getattr(node, "lineno", 0) in lines for node in ast.walk(tree)):
            return {"exploration": Finding("exploration", MISTESTS_TIES)}
    return {}
