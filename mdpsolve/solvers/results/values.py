"""The numbers behind a result, computed when they are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeAlias

import sympy as sp

from mdpsolve.algebra.linear.system import Quotient, Vector
from mdpsolve.algebra.sparse import Array
from mdpsolve.algebra.symbolic.polynomials import Formula
from mdpsolve.algebra.symbolic.real_roots import Real
from mdpsolve.errors import MDPError
from mdpsolve.model.numbers.text import exact_text
from mdpsolve.model.rows import Discount, Rows

_PAIRS_AT_ONCE = 256


class FormulaAtRoot(NamedTuple):
    """A formula with a root of degree 3 or more put in. Written out, each term would repeat the root's polynomial."""

    formula: Formula
    root: Real

    def to_sympy(self) -> sp.Expr:
        return self.formula.to_sympy(self.root.as_sympy)

    def __float__(self) -> float:
        return float(self.to_sympy())

    def __str__(self) -> str:
        """It names the root once. SymPy reads it as the same number."""
        return f"Lambda(x, {self.formula.text('x')})({_root_text(self.root.as_sympy)})"


_root_text = lru_cache(maxsize=4)(exact_text)

Value: TypeAlias = Quotient | Formula | FormulaAtRoot | sp.Expr


def as_sympy(value: Value) -> sp.Expr:
    return value.to_sympy() if isinstance(value, Quotient | Formula | FormulaAtRoot) else value


def as_float(value: Value) -> float:
    try:
        return float(value)
    except TypeError:
        raise MDPError("the values hold symbols, so they have no floats. Set those first, with subs.") from None


class Values(Protocol):
    """v by state number and q by pair number, in the user's sign."""

    def v(self, state: int) -> Value: ...

    def q(self, pair: int) -> Value: ...


@dataclass(frozen=True)
class ListedValues:
    state_values: Sequence[Value]
    action_values: Sequence[Value]

    def v(self, state: int) -> Value:
        return self.state_values[state]

    def q(self, pair: int) -> Value:
        return self.action_values[pair]


class RowValues:
    """v is `now`, and q is one backup of `ahead`. They differ only within a finite horizon."""

    def __init__(self, rows: Rows, gamma: Discount, now: Vector, ahead: Vector) -> None:
        self._rows, self._gamma, self._now, self._ahead = rows, gamma, now, ahead
        self._batch: tuple[int, Array, Array] | None = None
        self._quotient = rows.domain.quotient
        self._below = now.denominator * rows.unit

    def v(self, state: int) -> Value:
        return self._quotient(self._now.scaled[state], self._below)

    def v_ahead(self, state: int) -> Value:
        """The value from which q is backed up."""
        return self._quotient(self._ahead.scaled[state], self._ahead.denominator * self._rows.unit)

    def scaled_v(self) -> Vector | None:
        """All of v, if it is rational."""
        return Vector(self._now.scaled, self._below) if self._rows.is_rational else None

    def q(self, pair: int) -> Value:
        low, batch = pair - pair % _PAIRS_AT_ONCE, self._batch
        if batch is None or batch[0] != low:
            batch = self._batch = (
                low,
                *self._rows.backup(self._ahead, self._gamma, slice(low, low + _PAIRS_AT_ONCE)),
            )
        _, totals, divisors = batch
        return self._quotient(totals[pair - low], divisors[pair - low] * self._ahead.denominator * self._rows.unit)


@dataclass(frozen=True, eq=False)
class ValuesAtPoint:
    """Formulas in one symbol, with an algebraic number put into them by `number_at`."""

    formulas: Values
    point: Real
    number_at: Callable[[Value, Real], Value]
    owner: Array
    optimal: Array

    def v(self, state: int) -> Value:
        return self.number_at(self.formulas.v(state), self.point)

    def q(self, pair: int) -> Value:
        """Tied actions get the very expression of v, as SymPy could not tell that they are equal."""
        return self.v(self.owner[pair]) if self.optimal[pair] else self.number_at(self.formulas.q(pair), self.point)


@dataclass(frozen=True, eq=False)
class UnboundedValues:
    """Finite values, overlaid with those that are infinite.

    A pair that can lead to both oo and -oo has no expected total: its q is `nan`.
    """

    finite: Values
    up: Array
    down: Array
    may_go_up: Array
    may_go_down: Array

    @classmethod
    def over(cls, finite: Values, rows: Rows, sign: int, winning: Array, losing: Array) -> Values:
        if not (winning.any() or losing.any()):
            return finite
        up, down = (winning, losing)[::sign]
        return cls(finite, up, down, rows.entering(up), rows.entering(down))

    def v(self, state: int) -> Value:
        return sp.oo if self.up[state] else -sp.oo if self.down[state] else self.finite.v(state)

    def q(self, pair: int) -> Value:
        if self.may_go_up[pair]:
            return sp.nan if self.may_go_down[pair] else sp.oo
        return -sp.oo if self.may_go_down[pair] else self.finite.q(pair)
