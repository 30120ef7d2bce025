"""SARSA that draws A' for its target and never takes it. The code shows that, whatever its environment is.

The action in a discounted entry is followed back to its draw, and from there to every use. A right SARSA hands it on
to the next step. If it serves only to look up that entry, the next step must draw another.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from mdpsolve.learning.algorithms import LEARNERS, Backup, Return
from mdpsolve.verify.learners.findings import DRAWN_AGAIN, Finding, LearnerReport
from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS, algorithm_named, meaning
from mdpsolve.verify.learners.harness.step_parts import part_named
from mdpsolve.verify.learners.inspection.flow import Flow
from mdpsolve.verify.learners.programs.source import called_name, tree_of

_DRAW = re.compile("rand(om|int|range)?|uniform|choices?|sample|binomial|integers|multinomial")
_GREED = re.compile("max|best|greedy", re.IGNORECASE)
_GETTER = re.compile("(get|lookup|read)?_?(q|action_?value).*|get|setdefault|(get_?)?value", re.IGNORECASE)
_SHOWING = "print", "debug", "info"
_KEEPING = ("append", "extend", "add", "insert", "put", "appendleft")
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


def _bootstraps(flow: Flow) -> Iterator[Bootstrap]:
    for node in flow.parent:
        factors = _factors(node) if isinstance(node, ast.expr) else []
        roles = [meaning(_word(each)) for each in factors]
        if "gamma" in roles and "lambda_" not in roles:
            for factor in (each for each, role in zip(factors, roles, strict=True) if role != "gamma"):
                yield from (Bootstrap(factor, _keys(each)) for each in flow.origins(factor) if _keys(each))


def _keeps_something(node: ast.AST) -> bool:
    """A chooser may note its action for the next step."""
    match node:
        case ast.Assign(targets=targets):
            stored = (x for each in targets for x in ast.walk(each) if isinstance(x, ast.Attribute))
            return any(isinstance(x.ctx, ast.Store) and meaning(x.attr) != "epsilon" for x in stored) or (
                isinstance(targets[0], ast.Subscript) and part_named(_word(node.value)) in ("action", "next_action")
            )
        case ast.Call(func=ast.Attribute(value=ast.Attribute(), attr=method)):
            return method in _KEEPING
    return isinstance(node, ast.Global | ast.Nonlocal | ast.Yield)


def _kinds_of_choice(flow: Flow, key: ast.expr) -> tuple[bool, bool]:
    """Whether it may be greedy, and whether it may be random."""
    words = {*map(_word, flow.reached(flow.origins(key)))}
    return any(map(_GREED.search, words)), any(map(_DRAW.fullmatch, words))


def _is_only_shown(flow: Flow, node: ast.AST) -> bool:
    return any(called_name(each) in _SHOWING for each in flow.around(node))


def _plans(flow: Flow, draw: ast.AST) -> bool:
    """A step that is remembered or simulated has no next step to take."""
    functions = (each.name for each in flow.around(draw) if isinstance(each, ast.FunctionDef))
    loops = (_word(x) for each in flow.around(draw) if isinstance(each, ast.For) for x in ast.walk(each.iter))
    return any(map(_OF_PAST_STEPS.search, (*functions, *loops)))


def _wasted_draw(flow: Flow, bootstrap: Bootstrap, keys: list[ast.expr]) -> ast.expr | None:
    """`keys` are those of all bootstraps."""
    for key in (each for each in bootstrap.keys if all(_kinds_of_choice(flow, each))):
        draws = [x for x in flow.origins(key) if isinstance(x, ast.expr) and any(_kinds_of_choice(flow, x))]
        is_kept = any(map(_keeps_something, flow.reached(draws))) or any(_plans(flow, each) for each in draws)
        ends = (end for draw in draws for end in flow.uses(draw, keys))
        if draws and not is_kept and all(end in keys or _is_only_shown(flow, end) for end in ends):
            return min(draws, key=lambda each: each.lineno)
    return None


def _named_for(flow: Flow, node: ast.AST) -> str | None:
    """The innermost function or class that is named for an algorithm counts."""
    return next(filter(None, (algorithm_named(getattr(each, "name", "")) for each in flow.around(node))), None)


def _takes_its_next_action(algorithm: str) -> bool:
    learner = LEARNERS[algorithm]
    return learner.backup is Backup.NEXT_ACTION and not learner.predicts and learner.return_ is not Return.MONTE_CARLO


class NextActions:
    def __init__(self, files: Iterable[str]) -> None:
        """The files or cells of a program, by the names that tracebacks give them."""
        self._flow = flow = Flow({name: tree for name in files if (tree := tree_of(name))})
        found = list(_bootstraps(flow))
        self._keys = [key for each in found for key in each.keys]
        is_a_max = {key for key in self._keys if _kinds_of_choice(flow, key) == (True, False)}
        self._bootstraps = [each for each in found if is_a_max.isdisjoint(each.keys)]

    def _fault(self, algorithm: str, bootstraps: list[Bootstrap]) -> Finding | None:
        """One that is right shows that the others are special, as the update at a cut-off is."""
        draws = [_wasted_draw(self._flow, each, self._keys) for each in bootstraps]
        if not (_takes_its_next_action(algorithm) and draws and all(draws) and (first := draws[0])):
            return None
        where = f"{Path(self._flow.file_of(first)).name}, line {first.lineno}"
        shown = f"The action that it draws at {where} (`{ast.unparse(first)}`) serves only to look up a value."
        return Finding("next-action", f"It {DRAWN_AGAIN}.", shown, "That was read from its code.")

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
