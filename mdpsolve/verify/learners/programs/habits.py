"""Ways of writing that tell how a learner's behaviour is to be read. Each is one pattern in its text."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.inspection.ties import mistests_ties
from mdpsolve.verify.learners.programs.source import called_name

_UNEVEN_DRAW = re.compile(r"\b(?:(randn|normal)\(1?\)|(randint|randrange)\((?:0, )?[12]\))$")
_COUNT = re.compile(r"step|count|limit|time|move|iter|length|horizon|^[tijkn]\b", re.IGNORECASE)
_DRAWS = "random", "rand", "uniform", "random_sample"


def _acts_on_a_count(node: ast.AST) -> bool:
    match node:
        case ast.If(test=used, body=body) if not all(isinstance(x, ast.Break | ast.Expr | ast.Return) for x in body):
            pass
        case ast.Assign(value=used) | ast.AugAssign(value=used) | ast.Expr(value=used):
            pass
        case _:
            return False
    tests = (ast.unparse(each) for each in ast.walk(used) if isinstance(each, ast.Compare))
    return any(_COUNT.search(test) and "%" not in test for test in tests)


def _compared_with_epsilon(tree: ast.AST) -> Iterator[ast.expr]:
    for sides in ([x.left, *x.comparators] for x in ast.walk(tree) if isinstance(x, ast.Compare)):
        if any(meaning(ast.unparse(side).rpartition(".")[2]) == "epsilon" for side in sides):
            yield from sides


def _draws_against_a_number(node: ast.AST) -> bool:
    match node:
        case ast.Compare(left=draw, comparators=[ast.Constant(float() as chance)]):
            return called_name(draw) in _DRAWS and 0 < chance < 1
    return False


def _values(trees: Iterable[ast.AST]) -> dict[str, ast.expr]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}


def _is_a_reward(node: ast.AST) -> bool:
    """It may have been wrapped in a call of ours."""
    node = node.args[-1] if isinstance(node, ast.Call) and node.args else node
    return meaning(getattr(node, "id", getattr(node, "attr", ""))) == "reward"


def _scales_a_reward(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(one, ast.Mult() | ast.Div(), other) | ast.AugAssign(one, ast.Mult() | ast.Div(), other):
            return _is_a_reward(one) or _is_a_reward(other)
    return False


class Habits:
    def __init__(self, code: Iterable[ast.AST], program: Iterable[ast.AST]) -> None:
        """`code` is one training loop with what it calls. Its variables may be set anywhere in the `program`."""
        self._code, self._program = [*code], [*program]

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [node for part in self._code for node in ast.walk(part)]

    @cached_property
    def _values(self) -> dict[str, ast.expr]:
        return _values(self._program) | _values(self._code)

    def _value_of(self, node: ast.expr) -> ast.expr:
        return self._values.get(ast.unparse(node), node)

    @cached_property
    def uneven_tests(self) -> list[str]:
        """The draws such as `randn` that it compares with an epsilon."""
        sides = (side for part in self._code for side in _compared_with_epsilon(part))
        found = (_UNEVEN_DRAW.search(ast.unparse(self._value_of(side))) for side in sides)
        return [each[1] or each[2] for each in found if each]

    @cached_property
    def keeps_a_draw(self) -> bool:
        """A loop or a function compares epsilon with a number that was drawn outside it."""
        parts = (each for each in self._nodes if isinstance(each, ast.For | ast.While | ast.FunctionDef))
        sides = ((side, part) for part in parts for side in _compared_with_epsilon(part) if isinstance(side, ast.Name))
        return any(called_name(self._value_of(x)) in _DRAWS and x.id not in _values([part]) for x, part in sides)

    @cached_property
    def has_a_written_epsilon(self) -> bool:
        """A test or a function has both `random() < 0.1` and a maximum, so it is meant to be greedy at times."""
        parts = ([*ast.walk(x)] for x in self._nodes if isinstance(x, ast.If | ast.IfExp | ast.FunctionDef))
        greedy = (nodes for nodes in parts if {"max", "argmax"} & {*map(called_name, nodes)})
        return any(any(map(_draws_against_a_number, nodes)) for nodes in greedy)

    @cached_property
    def drops_its_starts(self) -> bool:
        """It calls `reset`, and never keeps the result."""
        resets = {node for node in self._nodes if called_name(node) == "reset"}
        return bool(resets) and resets <= {node.value for node in self._nodes if isinstance(node, ast.Expr)}

    @cached_property
    def adds_noise(self) -> bool:
        """As `argmax(Q[s] + noise)` does."""
        sums = (x.args[0] for x in self._nodes if isinstance(x, ast.Call) and called_name(x) == "argmax" and x.args)
        terms = (term for each in sums if isinstance(each, ast.BinOp) for term in (each.left, each.right))
        return any(called_name(node) in _DRAWS for term in terms for node in ast.walk(self._value_of(term)))

    @cached_property
    def mistests_ties(self) -> bool:
        """It has `all(row) == row[0]`, where `all(row == row[0])` is meant."""
        return any(map(mistests_ties, self._nodes))

    @cached_property
    def scales_a_reward(self) -> bool:
        return any(map(_scales_a_reward, self._nodes))

    @cached_property
    def acts_on_a_count(self) -> bool:
        """It does more than leave a loop when a count of steps has reached a limit."""
        return any(map(_acts_on_a_count, self._nodes))
