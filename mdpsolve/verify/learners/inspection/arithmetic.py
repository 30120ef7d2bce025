"""A one-step update whose arithmetic is wrong, whatever its environment is.

The line that writes the table is multiplied out. If it has just alpha, gamma, a reward and one or two values, the old
one must have the weight 1 - alpha and the next alpha * gamma. The reward's weight is free, as rewards may be scaled.
"""

import ast
from pathlib import Path

import sympy as sp

from mdpsolve.verify.learners.findings import READ_FROM_ITS_CODE, Finding
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.inspection.flow import Flow

_ALPHA, _GAMMA, _REWARD = sp.symbols("alpha gamma reward")
_AMID_AN_EPISODE: dict[str, sp.Expr] = {
    "alpha": _ALPHA,
    "gamma": _GAMMA,
    "reward": _REWARD,
    "done": sp.S.Zero,
    "terminated": sp.S.Zero,
}
_DEEPEST = 12
Write = ast.Assign | ast.AugAssign


def _role(node: ast.AST) -> str | None:
    return meaning(getattr(node, "id", None) or getattr(node, "attr", ""))


def _entry(write: Write) -> ast.expr:
    return write.target if isinstance(write, ast.AugAssign) else write.targets[0]


def _writes_a_table(write: Write) -> bool:
    table = entry = _entry(write)
    while isinstance(table, ast.Subscript | ast.Attribute) and _role(table) is None:
        table = table.value
    return isinstance(entry, ast.Subscript) and _role(table) in ("q", "v")


def _formula(flow: Flow, node: ast.expr, depth: int = 0) -> sp.Expr:
    """What is no sum or product stands for itself."""
    if (role := _role(node) or "") in _AMID_AN_EPISODE:
        return _AMID_AN_EPISODE[role]
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as operation, right):
            one, other = _formula(flow, left, depth), _formula(flow, right, depth)
            return {ast.Add: one + other, ast.Sub: one - other, ast.Mult: one * other}[type(operation)]
        case ast.Constant(int() | float() as number):
            return sp.Rational(number)
        case ast.Name() if depth < _DEEPEST and (value := flow.value_of(node)):
            return _formula(flow, value, depth + 1)
    return sp.Symbol(ast.unparse(node))


def _written(flow: Flow, write: Write) -> sp.Expr:
    value = ast.BinOp(write.target, write.op, write.value) if isinstance(write, ast.AugAssign) else write.value
    return sp.expand(_formula(flow, value))


def _is_wrong(formula: sp.Expr) -> bool:
    values = formula.free_symbols - {_ALPHA, _GAMMA, _REWARD}
    if len(values) not in (1, 2) or len(formula.free_symbols - values) != 3:
        return False
    weights = {sp.expand(formula.diff(each)) for each in values}
    # Some call the old value's weight their alpha, and in a game the next value may be the opponent's.
    right = [{1 - size, sp.expand(sign * size * _GAMMA)} for size in (_ALPHA, 1 - _ALPHA) for sign in (1, -1)]
    right += [{sum(each)} for each in right]  # the two values may be spelt alike
    return weights not in right and all(each.free_symbols <= {_ALPHA, _GAMMA} for each in weights)


def wrong_arithmetic(flow: Flow, file: Path) -> Finding | None:
    """Only if each update is wrong, since one may be a draft that is never run."""
    written = {node: _written(flow, node) for node in flow.parent if isinstance(node, Write) and _writes_a_table(node)}
    updates = [write for write, formula in written.items() if formula.has(_GAMMA)]
    own = [write for write in updates if flow.file_of(write).startswith(str(file))]
    # As in `Q[s, a] *= 1 - alpha`, another line may do a part of the work.
    is_in_parts = any(each.has(_ALPHA) and not each.has(_REWARD) for each in written.values())
    if is_in_parts or not (own and all(_is_wrong(written[each]) for each in updates)):
        return None
    where = f"{Path(flow.file_of(own[0])).name}, line {own[0].lineno}"
    shown = f"At {where}, `{ast.unparse(_entry(own[0]))}` becomes {written[own[0]]}."
    said = "Its update is not (1 - alpha) * old + alpha * (reward + gamma * next)."
    return Finding("arithmetic", said, shown, READ_FROM_ITS_CODE)
