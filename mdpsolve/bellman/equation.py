"""One Bellman equation: a `sympy.Eq` that remembers where it came from, so that it can be written in any style."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

from mdpsolve.algebra.symbolic import assembly
from mdpsolve.bellman.blackboard import Blackboard
from mdpsolve.bellman.formulas import Formula, put_in, worked_out
from mdpsolve.display import Displayed, latex_of
from mdpsolve.model.numbers.meaning import exact
from mdpsolve.model.numbers.written import as_typed
from mdpsolve.model.unknowns import Quantity

Parts: TypeAlias = "sp.Basic | tuple[type, list[Parts]]"

_ASSEMBLERS: dict[type, Callable[[list[Any]], sp.Basic]] = {
    sp.Add: assembly.add,
    sp.Mul: assembly.multiply,
    sp.Max: partial(assembly.extreme, sp.Max),
    sp.Min: partial(assembly.extreme, sp.Min),
    sp.Piecewise: lambda pieces: sp.Piecewise(*pieces, evaluate=False),
    ExprCondPair: lambda piece: ExprCondPair(*piece),
    sp.Eq: lambda sides: sp.Eq(*sides, evaluate=False),
}


@dataclass(frozen=True)
class Origin:
    board: Blackboard
    form: str
    """The letter of the unknown."""
    place: Any
    """Its state, or its pair."""
    values: tuple[Mapping[sp.Symbol, Any], ...] = ()
    """What has been put in since, in turn."""

    def sides(self, board: Blackboard, shown: Callable[[sp.Expr], sp.Expr] = sp.S) -> tuple[Formula, Formula]:
        """`board` is this one's, with the rewards where a style has them. `shown` may round a state's value."""
        left: Formula
        left, right = board.sides(self.form, self.place)
        for values in self.values:
            left, right = (put_in(side, partial(_with_values, values, shown)) for side in (left, right))
        return left, right


def _with_values(values: Mapping[sp.Symbol, Any], shown: Callable[[sp.Expr], sp.Expr], number: sp.Expr) -> sp.Expr:
    given = {symbol: values[symbol] for symbol in number.free_symbols if symbol in values}
    if not given:
        return number
    new = worked_out(number).xreplace({symbol: worked_out(value) for symbol, value in given.items()})
    new = as_typed(exact(new), number, *given.values()) if new.is_Rational else new
    return shown(new) if isinstance(number, Quantity) else new


class Equation(Displayed, sp.Eq):  # type: ignore[misc]
    """It equals the plain `sympy.Eq`, and whatever SymPy makes of it is a plain one.

    Only `subs` keeps it an equation, where SymPy would leave just True or False. It then equals that.
    """

    origin: Origin
    truth: bool | None

    def __new__(cls, left: sp.Expr, right: sp.Expr, origin: Origin, truth: bool | None = None) -> Equation:
        equation = assembly.bare(cls, left, right)
        equation.origin, equation.truth = origin, truth
        return equation

    @property
    def func(self) -> Any:
        return sp.Eq

    def _plain(self) -> Any:
        return sp.Eq(*self.args, evaluate=False) if self.truth is None else sp.S(self.truth)

    def subs(self, *arguments: Any, **options: Any) -> Any:
        given = [arguments] if len(arguments) == 2 else arguments[0]
        pairs = list(given.items() if isinstance(given, Mapping) else given)
        result = sp.Eq(*self.args, evaluate=False).subs(dict(pairs) if isinstance(given, Mapping) else pairs, **options)
        values = {sp.Symbol(old) if isinstance(old, str) else old: sp.S(new) for old, new in reversed(pairs)}
        # With patterns, or with values that hold each other's symbols, the order is SymPy's affair.
        if not all(
            isinstance(old, sp.Symbol) and values.keys().isdisjoint(new.free_symbols) for old, new in values.items()
        ):
            return result
        origin = replace(self.origin, values=(*self.origin.values, values))
        if isinstance(result, sp.Eq):
            return Equation(result.lhs, result.rhs, origin)
        return Equation(self.lhs.subs(values), self.rhs.subs(values), origin, bool(result))

    def __bool__(self) -> bool:
        return bool(self._plain())

    def __eq__(self, other: object) -> bool:
        return bool(self._plain() == (other._plain() if isinstance(other, Equation) else other))

    def __hash__(self) -> int:
        return hash(self._plain())

    def __reduce_ex__(self, _: Any) -> Any:
        """SymPy would multiply it out on the way back."""
        return _rebuilt, (list(map(_taken_apart, self.args)), self.origin, self.truth)

    def _sympystr(self, printer: Any) -> Any:
        return printer._print(self._plain())

    _sympyrepr = _sympystr

    def _latex(self, _: object) -> str:
        return latex_of(self)


def _taken_apart(expression: sp.Basic) -> Parts:
    kind = type(expression)
    return (kind, list(map(_taken_apart, expression.args))) if kind in _ASSEMBLERS else expression


def _assembled(parts: Parts) -> Any:
    return _ASSEMBLERS[parts[0]](list(map(_assembled, parts[1]))) if isinstance(parts, tuple) else parts


def _rebuilt(sides: list[Parts], origin: Origin, truth: bool | None) -> Equation:
    return Equation(_assembled(sides[0]), _assembled(sides[1]), origin, truth)
