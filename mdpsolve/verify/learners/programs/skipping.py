"""Leaving a program's loop early, so that it goes on to its next learner, or late, if it has shown too little.

Each loop is compiled inside a handler for `LeaveLoop`. Code that follows may then find its lists too short, so each
statement has a handler too, which forgives an error only there.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any

import numpy as np

from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS, meaning
from mdpsolve.verify.learners.programs.questions import Questions

HOOK = "__mdpsolve_skipping__"
"""The built-in name under which the compiled code finds a `Skipping`."""
_PROGRESS = re.compile("avg|mean|average|solved|streak|score|converg|delta|[a-z]_?rewards?$|reward_?[a-z]{2}", re.I)
_COUNTING = re.compile(r"range\(|bar$|progress$")
_ASKS = re.compile(r"\bargv\[|\b(raw_)?input\(")
_OF_A_STEP = {"done", "terminated", "truncated", "reward", "state", "next_state", "action", "max_steps"}


class LeaveLoop(BaseException):
    """Raised inside a loop to end it."""


class Skipping:
    LeaveLoop = LeaveLoop

    def __init__(self, questions: Questions) -> None:
        self.defined: Callable[[Any], Any] = lambda function: function
        """Each of the program's functions passes through this as it is defined."""
        self.is_watched: Callable[[FrameType], bool] = lambda _: False
        self.episode_loop: tuple[FrameType, int] | None = None
        """The frame and the line of the `for` that plays the episodes which are being watched."""
        self.wants_another: Callable[[], bool] = lambda: False
        self.around_a_round: Callable[[int], AbstractContextManager[object]] = lambda _: nullcontext()
        """Of a loop that may be planning, by its number from 0."""
        self.questions = questions
        self._loops_left = 0
        self._cut_short: list[FrameType] = []

    @staticmethod
    def unboxed(value: object) -> object:
        """NumPy once let `int` and `float` take an array of one number."""
        return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value

    @staticmethod
    def ragged(items: Any) -> Any:
        """`np.array` once made an array of objects from rows of unlike shapes."""
        try:
            return np.array(items)
        except ValueError:
            return np.array(items, dtype=object)

    def leave(self, loops: int, frames: list[FrameType]) -> BaseException:
        self._loops_left, self._cut_short = loops, frames
        return LeaveLoop()

    def resume(self) -> None:
        """The program is learning again, so its errors are its own."""
        self._cut_short = []

    def leaves_another(self) -> bool:
        self._loops_left -= 1
        return self._loops_left > 0

    def prolonged(self, numbers: Iterable[Any], line: int) -> Iterator[Any]:
        """A program that trains only briefly repeats its last episode's number, which still fits its lists."""
        number = None
        for number in numbers:
            yield number
        while self.episode_loop == (sys._getframe(1), line) and self.wants_another():
            yield number

    def paced(self, numbers: Iterable[Any]) -> Iterator[Any]:
        for count, number in enumerate(numbers):
            with self.around_a_round(count):
                yield number

    def may_stop(self) -> bool:
        return not self.is_watched(sys._getframe(1))

    def objects(self) -> bool:
        return sys._getframe(1) not in self._cut_short


def _at(place: ast.stmt, code: str) -> ast.stmt:
    added = ast.parse(code).body[0]
    for node in ast.walk(added):
        ast.copy_location(node, place)
    return added


def _hooked(method: str, call: ast.Call) -> ast.Call:
    hook = ast.Attribute(ast.Name(HOOK, ast.Load()), method, ast.Load())
    return ast.fix_missing_locations(ast.copy_location(ast.Call(hook, call.args, []), call))


def _handled(statement: ast.stmt, error: str, reraises: str) -> ast.stmt:
    guard = _at(statement, f"try: pass\nexcept {error}:\n if {HOOK}.{reraises}(): raise")
    assert isinstance(guard, ast.Try)
    guard.body = [statement]
    return guard


def is_a_guard(statement: ast.stmt) -> bool:
    """Whether it may be a part of a handler of ours, which has the lines of the statement that it guards."""
    return isinstance(statement, ast.Raise) or (
        isinstance(statement, ast.If) and ast.unparse(statement.test).startswith(HOOK)
    )


def _repeats(loop: ast.For) -> bool:
    """It does one thing so many times, or once for each of a sample."""
    used = {each.id for statement in loop.body for each in ast.walk(statement) if isinstance(each, ast.Name)}
    source = ast.unparse(loop.iter)
    return (
        "sample(" in source
        or "choice" in source
        or ("range(" in source and ast.unparse(loop.target) not in used - {"_"})
    )


class Skippable(ast.NodeTransformer):
    def __init__(self) -> None:
        self._forgives, self._function = True, ""
        self._sums: set[str] = set()
        self._means: set[str] = set()
        """The sums that are divided in place, as a `reward` is that holds the mean of some trial runs."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        before, self._function = self._function, node.name
        self.generic_visit(node)
        self._function = before
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """The program's own handlers must still get their errors."""
        before, self._forgives = self._forgives, False
        self.generic_visit(node)
        self._forgives = before
        return node

    def visit_Module(self, node: ast.Module) -> ast.AST:
        for each in node.body:
            if isinstance(each, ast.FunctionDef):
                each.decorator_list.append(_at(each, f"{HOOK}.defined").value)  # type: ignore[attr-defined]
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("int", "float") and len(node.args) == 1:
            node.args = [_hooked("unboxed", node)]
        elif ast.unparse(node.func) in ("np.array", "numpy.array") and len(node.args) == 1 and not node.keywords:
            return _hooked("ragged", node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if isinstance(node.op, ast.Add):
            self._sums.add(ast.unparse(node.target))
        elif isinstance(node.op, ast.Div):
            self._means |= self._sums & {ast.unparse(node.target)}
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST:
        """With rewards of ours, a program may find its task solved before it has shown how it learns."""
        words = [each.id if isinstance(each, ast.Name) else getattr(each, "attr", "") for each in ast.walk(node.test)]
        divides = any(isinstance(each, ast.Div) for each in ast.walk(node.test))
        means = self._means | ({"sum", *self._sums} if divides else set())
        words = ["mean" if word in means else word for word in words]
        is_about_progress = any(map(_PROGRESS.search, words)) and _OF_A_STEP.isdisjoint(map(meaning, words))
        if is_about_progress and isinstance(node.body[-1], ast.Break | ast.Return):
            allowed = _at(node, f"{HOOK}.may_stop()").value  # type: ignore[attr-defined]
            node.test = ast.copy_location(ast.BoolOp(ast.And(), [node.test, allowed]), node.test)
        return self.generic_visit(node)

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        may_plan = (
            isinstance(node, ast.For) and _repeats(node) and PLANNING_WORDS.search(self._function + ast.unparse(node))
        )
        self.generic_visit(node)
        if isinstance(node, ast.For) and _COUNTING.search(ast.unparse(node.iter)):
            call = _at(node, f"{HOOK}.prolonged(..., {node.lineno})").value  # type: ignore[attr-defined]
            call.args[0], node.iter = node.iter, call
        if isinstance(node, ast.For) and may_plan:
            call = _at(node, f"{HOOK}.paced(...)").value  # type: ignore[attr-defined]
            call.args[0], node.iter = node.iter, call
        return _handled(node, f"{HOOK}.LeaveLoop", "leaves_another")

    visit_While = visit_For

    def visit_Assign(self, node: ast.Assign | ast.Expr | ast.Assert) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Assign(targets=[target], value=value) if _ASKS.search(asked := ast.unparse(value)):
                name = ast.unparse(target)
                instead = f"{name} = {HOOK}.questions.answer({name!r}, {asked!r})"
                guard = _at(node, f"try: pass\nexcept (IndexError, ValueError): {instead}")
                chosen = _at(node, f"{name} = {HOOK}.questions.or_chosen({name!r}, {name})")
                guard.body = [node, chosen]  # type: ignore[attr-defined]
                return guard
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return _handled(node, "Exception", "objects") if self._forgives and not is_docstring else node

    visit_Expr = visit_Assert = visit_Assign
