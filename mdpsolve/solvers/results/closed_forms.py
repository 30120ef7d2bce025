"""Formulas as users read them: at any valid point, each gives the true value or no number at all.

A formula holds in its result's domain. On each edge of that, it is compared with the answer to the same question asked
there, and likewise on the edges of that answer. Only where it would give a wrong number does it gain a piece.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import sympy as sp

from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction
from mdpsolve.algebra.symbolic.zeros import zeros_of
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.lazy import at_the_start
from mdpsolve.solvers.results.values import Value, Values, as_sympy
from mdpsolve.solvers.structure.edges import Edge, Edges, Origin
from mdpsolve.solvers.structure.vanishing import all_above_zero

Equations: TypeAlias = frozenset[sp.Basic]
Piece: TypeAlias = tuple[sp.Expr, Equations]
"""A value, and the equations that all hold where it does."""

# The edges and corners can triple with each symbol. A formula may visit fewer, the longer it and the model are.
_FEWEST_VISITS, _MOST_VISITS, _MOST_WORK = 16, 400, 100_000


class ClosedForms:
    """The base of a result that may have a domain. Its `Values` hold the main formulas, which know of no edge."""

    edges: Edges | None = None

    if TYPE_CHECKING:

        @property
        def table(self) -> Table: ...

    @cached_property
    def domain(self) -> sp.Basic:
        """Which symbolic probabilities and durations must be above 0 for the main formulas to hold."""
        return all_above_zero(self.edges.needs.positive if self.edges else ())

    @property
    def unguarded(self) -> Self:
        """With the main formulas alone, for an output that states the domain beside them."""
        return cast(Self, replace(cast(Any, self), edges=None)) if self.edges else self

    def _guard(self, read: Callable[[Self], Value], origin: Origin) -> Value:
        """`read` takes the main formula from this result, or from the answer on an edge."""
        if not self.edges:
            return read(self)
        return _Inquiry(self.edges, lambda result: as_sympy(read(result)), origin).guarded(self)

    def _guarded(self, name: str, *, looks_back: bool = False) -> Values:
        """The `Values` of that name. `looks_back` if they depend on more than lies ahead, as a state's visits do."""
        return _GuardedValues(self, name, looks_back) if self.edges else cast(Values, getattr(self, name))

    def _at_the_start(self, values_of: Callable[[Self], Mapping[Hashable, sp.Expr]]) -> sp.Expr:
        """The sum is guarded as a whole, as a chance of the start may cancel a pole."""
        start = Origin([self.table.index[state] for state in self.table.start])
        return as_sympy(self._guard(lambda result: at_the_start(result.table, values_of(result.unguarded)), start))


@dataclass(frozen=True)
class _GuardedValues:
    result: ClosedForms
    name: str
    looks_back: bool

    def _read(self, read: Callable[[Values], Value], origin: Origin) -> Value:
        origin = Origin(range(len(self.result.table.states)), origin.pair) if self.looks_back else origin
        return self.result._guard(lambda result: read(getattr(result, self.name)), origin)

    def v(self, state: int) -> Value:
        return self._read(lambda values: values.v(state), Origin([state]))

    def q(self, pair: int) -> Value:
        return self._read(lambda values: values.q(pair), Origin([], pair))


def _reduced(formula: sp.Expr) -> RationalFunction:
    return FunctionField([formula]).element(formula)


@lru_cache(maxsize=64)  # the values of a result share their denominators
def _divides(factor: sp.Expr, polynomial: sp.Expr) -> bool:
    return bool(_reduced(polynomial / factor).below.is_constant())


def _denominators(formula: sp.Expr) -> set[sp.Expr]:
    factors = (factor for term in sp.Add.make_args(formula) for factor in sp.Mul.make_args(term))
    return {factor.base for factor in factors if factor.is_Pow and factor.exp.is_negative}


def _unbounded_terms(formula: sp.Expr) -> set[sp.Expr]:
    return {term for term in sp.Add.make_args(formula) if term.has(sp.oo, -sp.oo, sp.nan)}


def _agree(first: sp.Expr, second: sp.Expr) -> bool:
    ours, theirs = _unbounded_terms(first), _unbounded_terms(second)
    return ours == theirs if ours or theirs else not _reduced(first - second)


def _merged(pieces: Iterable[Piece]) -> Iterator[tuple[sp.Expr, sp.Basic]]:
    """Neighbours with one value become one piece. SymPy would do that too, but in exponential time."""
    for value, run in groupby(pieces, key=itemgetter(0)):
        places = {where for _, where in run}
        yield value, sp.Or(*(sp.And(*where) for where in places if not any(wider < where for wider in places)))


class _OutOfReach(Exception):
    """An edge cannot be solved for, or there are too many."""


@dataclass
class _Inquiry:
    """The search for the points at which one formula is wrong."""

    edges: Edges
    read: Callable[[Any], sp.Expr]
    origin: Origin
    seen: set[object] = field(default_factory=set)
    most_visits: int = 0

    def guarded(self, result: ClosedForms) -> sp.Expr:
        formula = self.read(result)
        doubts = needed = self.edges.needed_from(self.origin)
        # A finite formula can fail only where a loop closes or time stops. Most have a pole there, and need no search.
        if doubts and not _unbounded_terms(formula) and (traps := self.edges.traps_from(self.origin)) is not None:
            below = _denominators(formula)
            doubts = [trap for trap in traps if not any(_divides(trap, x) for x in below)]
        if not doubts:
            return formula
        size = len(self.edges.table.successor) + sum(1 for _ in sp.preorder_traversal(formula))
        self.most_visits = min(max(_MOST_WORK // size, _FEWEST_VISITS), _MOST_VISITS)
        try:
            pieces = list(_merged(self._pieces(formula, needed, self.edges.everywhere, frozenset())))
        except _OutOfReach:
            pieces = [(sp.nan, sp.Or(*(sp.Eq(doubt, 0) for doubt in doubts)))]
        return cast(sp.Expr, sp.Piecewise(*pieces, (formula, True))) if pieces else formula

    def _pieces(self, formula: sp.Expr, chances: Iterable[sp.Expr], outer: Edge, where: Equations) -> Iterator[Piece]:
        """For a formula that is right on `outer`, unless one of the chances is 0. A corner comes before its edge."""
        for chance in chances:
            zeros = zeros_of(chance.xreplace(outer), self.edges.bounded)
            if zeros is None or len(self.seen) > self.most_visits:
                raise _OutOfReach
            for symbol, value in zeros:
                edge = {x: was.xreplace({symbol: value}) for x, was in outer.items()} | {symbol: value}
                if (visit := (formula, frozenset(edge.items()))) not in self.seen:
                    self.seen.add(visit)
                    yield from self._pieces_on(formula, edge, where | {sp.Eq(symbol, value)})

    def _pieces_on(self, formula: sp.Expr, edge: Edge, where: Equations) -> Iterator[Piece]:
        if (there := self.edges.on(edge)) is None:
            return
        if not all(_reduced(x.xreplace(edge)) for x in _denominators(formula)):
            return  # a pole, or 0/0, on the whole edge
        if (claimed := formula.xreplace(edge)) is sp.nan:
            return
        if there.forced_to_zero:
            yield from self._pieces(formula, there.forced_to_zero[:1], edge, where)
            return
        answer = there.answer_from(self.origin)
        true = sp.nan if answer is None else self.read(answer)
        is_right = _agree(claimed, true)
        if answer is not None and answer.edges:
            yield from self._pieces(formula if is_right else true, answer.edges.needed_from(self.origin), edge, where)
        if not is_right:
            yield true, where
