"""SARSA that draws A' for its target and never takes it. The code shows that, whatever its environment is.

The action in a discounted entry is followed back to its draw, and from there to every use. A right SARSA hands it on
to the next step. If it serves only to look up that entry, the next step must draw another.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from mdpsolve.learning.algorithms import LEARNERS, Backup, Return
from mdpsolve.verify.learners.findings import DRAWN_AGAIN, READ_FROM_ITS_CODE, Finding, LearnerReport
from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS, STEP_NAMES, algorithm_named, meaning
from mdpsolve.verify.learners.inspection.flow import Flow
from mdpsolve.verify.learners.programs.source import called_name

_DRAW = re.compile("rand(om|int|range)?|uniform|choices?|sample|binomial|integers|multinomial")
_GREED = re.compile("max|best|greedy", re.IGNORECASE)
_GETTER = re.compile("(get|lookup|read)?_?(q|action_?value).*|get|setdefault|(get_?)?value", re.IGNORECASE)
_SHOWING = "print", "debug", "info"
_OF_PAST_STEPS = re.compile(f"{PLANNING_WORDS.pattern}|memory|buffer|batch|experience|history|trajectory", re.I)


class Bootstrap(NamedTuple):
    """A value that is multiplied by gamma."""

    value: ast.expr
    keys: list[ast.expr]
    """By which it is looked up, if it is an entry of a table."""


def _word(node: ast.AST) -> str:
    return called_name(node) or getattr(node, "id", None) or getattr(node, "arg", None) or getattr(node, "attr", "")


def _factors(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return [*_factors(left), *_factors(right)]
    return [node]


def _keys(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Subscript(value=table, slice=key):
            parts = [*_keys(table), key]
        case ast.Call(args=parts) if _GETTER.fullmatch(_word(node)) and not _GREED.search(_word(node)):
            pass
        case _:
            return []
    return [key for part in parts for key in (part.elts if isinstance(part, ast.Tuple) else [part])]


def _scope(flow: Flow, node: ast.AST) -> ast.AST:
    return next(each for each in flow.around(node) if isinstance(each, ast.FunctionDef | ast.Module))


def _bootstraps(flow: Flow) -> Iterator[Bootstrap]:
    """Those of code that has a step size. Other code may only measure an error."""
    for node in flow.parent:
        factors = _factors(node) if isinstance(node, ast.expr) else []
        roles = [meaning(_word(each)) for each in factors]
        is_discounted = "gamma" in roles and "lambda_" not in roles and len(factors) > 1
        if is_discounted and "alpha" in map(meaning, map(_word, ast.walk(_scope(flow, node)))):
            for factor in (each for each, role in zip(factors, roles, strict=True) if role != "gamma"):
                yield from (Bootstrap(factor, _keys(each)) for each in flow.origins(factor) if _keys(each))


def _choices(flow: Flow, key: ast.expr) -> list[ast.expr]:
    """The origins of a key that pick at random or by value."""
    origins = (each for each in flow.origins(key) if isinstance(each, ast.expr))
    return [each for each in origins if _mentions(flow, each, _DRAW.fullmatch) or _mentions(flow, each, _GREED.search)]


def _mentions(flow: Flow, node: ast.AST, is_meant: Callable[[str], object]) -> bool:
    return any(is_meant(_word(each)) for each in flow.reached([node]))


def _explores(flow: Flow, choices: list[ast.expr]) -> bool:
    """A max whose ties are broken at random does not."""
    drawn = [each for each in choices if _mentions(flow, each, _DRAW.fullmatch)]
    greedy = [each for each in choices if _mentions(flow, each, _GREED.search)]
    has_an_epsilon = any(_mentions(flow, each, lambda word: meaning(word) == "epsilon") for each in drawn)
    return bool(greedy) and (has_an_epsilon or any(each not in greedy for each in drawn))


def _is_only_shown(flow: Flow, node: ast.AST) -> bool:
    return any(called_name(each) in _SHOWING for each in flow.around(node))


def _plans(flow: Flow, draw: ast.AST) -> bool:
    """A step that is remembered or simulated has no next step to take."""
    functions = (each.name for each in flow.around(draw) if isinstance(each, ast.FunctionDef))
    loops = (_word(x) for each in flow.around(draw) if isinstance(each, ast.For) for x in ast.walk(each.iter))
    return any(map(_OF_PAST_STEPS.search, (*functions, *loops)))


def _is_noted(flow: Flow, draw: ast.AST, callers: tuple[ast.AST, ...] = ()) -> bool:
    """A chooser may keep its action for the next step, besides returning it."""
    calls = (each for each in ast.walk(draw) if isinstance(each, ast.Call))
    for function in (each for call in calls for each in flow.callees(call) if each not in callers):
        results = (x.value for x in ast.walk(function) if isinstance(x, ast.Return) and x.value)
        inner = (x for x in ast.walk(function) if isinstance(x, ast.Call) and _explores(flow, [x]))
        for origin in (*(each for result in results for each in flow.origins(result)), *inner):
            if isinstance(origin, ast.Attribute) or _is_noted(flow, origin, (*callers, function)):
                return True
            uses = (each for each in flow.uses(origin) if not _is_only_shown(flow, each))
            if not all(isinstance(flow.parent[each], ast.Return | ast.Compare) for each in uses):
                return True
    return False


def _is_in_training(flow: Flow, draw: ast.expr, key: ast.expr) -> bool:
    """It stands in the update itself, or in a loop that takes steps. A mere example has no next step."""
    loops = (each for each in flow.around(draw) if isinstance(each, ast.For | ast.While))
    calls = (called_name(each) or "" for loop in loops for each in ast.walk(loop))
    return _scope(flow, draw) is _scope(flow, key) or any(STEP_NAMES.fullmatch(each) for each in calls)


def _wasted_draw(flow: Flow, bootstrap: Bootstrap, keys: list[ast.expr]) -> ast.expr | None:
    """`keys` are those of all bootstraps."""
    for key in bootstrap.keys:
        if _explores(flow, draws := _choices(flow, key)) and flow.is_followed(key):
            is_kept = any(_is_noted(flow, each) or _plans(flow, each) for each in draws)
            ends = (end for draw in draws for end in flow.uses(draw, keys))
            if not is_kept and all(end in keys or _is_only_shown(flow, end) for end in ends):
                return min((x for x in draws if _is_in_training(flow, x, key)), key=lambda x: x.lineno, default=None)
    return None


def _is_a_max(flow: Flow, bootstrap: Bootstrap) -> bool:
    choices = [_choices(flow, key) for key in bootstrap.keys]
    return not any(_explores(flow, each) for each in choices) and any(
        _mentions(flow, x, _GREED.search) for x in choices[-1]
    )


def _named_for(flow: Flow, node: ast.AST) -> str | None:
    """The innermost function or class that is named for an algorithm counts."""
    return next(filter(None, (algorithm_named(getattr(each, "name", "")) for each in flow.around(node))), None)


def _takes_its_next_action(algorithm: str) -> bool:
    learner = LEARNERS[algorithm]
    return learner.backup is Backup.NEXT_ACTION and not learner.predicts and learner.return_ is not Return.MONTE_CARLO


class NextActions:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        found = list(_bootstraps(flow))
        self._keys = [key for each in found for key in each.keys]
        self._bootstraps = [each for each in found if not _is_a_max(flow, each)]

    def _fault(self, algorithm: str, bootstraps: list[Bootstrap]) -> Finding | None:
        """One that is right shows that the others are special, as the update at a cut-off is."""
        draws = [_wasted_draw(self._flow, each, self._keys) for each in bootstraps]
        if not (_takes_its_next_action(algorithm) and draws and all(draws) and (first := draws[0])):
            return None
        where = f"{Path(self._flow.file_of(first)).name}, line {first.lineno}"
        shown = f"The action that it draws at {where} (`{ast.unparse(first)}`) serves only to look up a value."
        return Finding("next-action", f"It {DRAWN_AGAIN}.", shown, READ_FROM_ITS_CODE)

    def in_functions(self, functions: Iterable[FunctionType], algorithm: str) -> Finding | None:
        codes = [each.__code__ for each in functions]
        lines = {(code.co_filename, line) for code in codes for _, _, line in code.co_lines()}
        own = [x for x in self._bootstraps if (self._flow.file_of(x.value), x.value.lineno) in lines]
        return self._fault(algorithm, own)

    def in_file(self, file: Path, claimed: str | None) -> LearnerReport | None:
        """With no claim, the name of the function, the class or the file says what it is meant to be."""
        groups: defaultdict[str | None, list[Bootstrap]] = defaultdict(list)
        for each in self._bootstraps:
            if self._flow.file_of(each.value).startswith(str(file)):
                groups[_named_for(self._flow, each.value) or claimed or algorithm_named(file.stem)].append(each)
        for algorithm, group in groups.items():
            if algorithm and claimed in (None, algorithm) and (fault := self._fault(algorithm, group)):
                return fault.report(algorithm)
        return None
