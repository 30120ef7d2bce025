"""The edges of a result's domain, on each of which a probability or a duration is 0, and the question asked there.

An edge is given by what some symbols equal on it: {p: 0}, or {p: 1 - q} for the probability 1 - p - q.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import sympy as sp
from gmpy2 import mpq

from mdpsolve.algebra.graphs import breadth_first
from mdpsolve.algebra.sparse import Array, Sparse, groups_of, marking, objects, starts_of
from mdpsolve.errors import MDPError
from mdpsolve.model.columns import mapped
from mdpsolve.model.derived import paying, payments_of
from mdpsolve.model.mdp import MDP
from mdpsolve.model.numbers.meaning import Number, exact, is_negative, is_symbolic, outside_unit_interval
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.lazy import chances_by_state
from mdpsolve.solvers.structure.traps import traps_by_state
from mdpsolve.solvers.structure.vanishing import Needs

Edge: TypeAlias = Mapping[sp.Expr, sp.Expr]

_ZERO, _ONE = objects([mpq(0)]), objects([mpq(1)])


class Origin(NamedTuple):
    """A value depends only on what can follow these states under the policy, and this pair if there is one."""

    states: Collection[int]
    pair: int | None = None


@dataclass(frozen=True, eq=False)
class Edges:
    """A question whose formulas need some probabilities or durations above 0."""

    ask: Callable[..., Any]
    """It takes a model, and then the policy and the durations if the question has them."""
    needs: Needs
    table: Table
    chances: Array | None
    durations: Array | None = None
    targets: Array | None = None
    """The states after which nothing counts."""
    _made: dict[Hashable, Any] = field(default_factory=dict, init=False)
    """All formulas of a result share its edges, so that each is asked about once."""

    def if_any(self) -> Edges | None:
        return self if self.needs.positive else None

    @cached_property
    def everywhere(self) -> Edge:
        """What holds at every valid point: the symbols of a "symbolic" policy sum to 1 in each state."""
        rows = () if self.chances is None else np.split(self.chances, self.table.first_pair[1:-1])
        free = (row for row in rows if len(row) and all(isinstance(chance, sp.Symbol) for chance in row))
        return {row[-1]: 1 - sp.Add(*row[:-1]) for row in free}

    @cached_property
    def _symbolic(self) -> set[sp.Expr]:
        return set(filter(is_symbolic, [*self.table.probability, *(() if self.chances is None else self.chances)]))

    @cached_property
    def bounded(self) -> frozenset[sp.Expr]:
        """What is sure to be from 0 to 1 at a valid point."""
        return frozenset(self._symbolic | {1 - chance for chance in self._symbolic})

    @cached_property
    def forced_to_zero(self) -> list[sp.Expr]:
        """Probabilities whose negatives are such too, as q and 1 - p - q are where p = 1."""
        chances = {chance.as_content_primitive()[1] for chance in self._symbolic}
        return sorted((chance for chance in chances if -chance in chances), key=sp.default_sort_key)

    def _ahead(self, origin: Origin) -> tuple[Array, Array]:
        """Marks the states that a value depends on, and their pairs with that of the origin."""
        table, pair = self.table, groups_of(self.table.first_outcome)
        taken = np.ones(len(table.actions), dtype=bool) if self.chances is None else self.chances != 0
        taken[[] if self.targets is None else self.targets[table.owner]] = False
        moves = Sparse(table.first_outcome[table.first_pair], table.successor, table.successor, len(table.states))
        first = np.array([*origin.states, *table.successor[pair == origin.pair]], dtype=int)
        states = marking(breadth_first(moves, taken[pair], first), len(table.states))
        return states, states[table.owner] | (np.arange(len(taken)) == origin.pair)

    def needed_from(self, origin: Origin) -> list[sp.Expr]:
        """Those of the needed numbers that lie ahead, or belong to the start."""
        table, pairs = self.table, self._ahead(origin)[1]
        outcomes = pairs[groups_of(table.first_outcome)]
        own = {*table.probability[outcomes], *table.start.values()}
        own.update(() if self.durations is None else self.durations[outcomes])
        own.update(() if self.chances is None else self.chances[pairs])
        return [chance for chance in self.needs.positive if chance in own]

    def traps_from(self, origin: Origin) -> set[sp.Expr] | None:
        """Polynomials of which one is 0 just where a further loop closes ahead, or time stops. None if unknown."""
        states = np.flatnonzero(self._ahead(origin)[0])
        return None if self._traps is None else {trap for state in states for trap in self._traps[state]}

    @cached_property
    def _traps(self) -> list[list[sp.Expr]] | None:
        if self.chances is not None and self.needs.ends is not None:
            with suppress(MDPError):  # the times may have too many terms, though the values do not
                return traps_by_state(self.table, self.chances, self.durations, self.needs)
        return None

    @cached_property
    def _answer(self) -> Any:
        """None if the question is refused."""
        policy = [] if self.chances is None else [chances_by_state(self.table, self.chances)]
        # On an edge with hardly a valid point, probabilities of both signs can make the system singular.
        with suppress(MDPError, ZeroDivisionError):
            return self.ask(MDP.wrapping(self.table), *policy, *([] if self.durations is None else [self.durations]))
        return None

    def on(self, edge: Edge) -> Edges | None:
        """The question on an edge. None if the model or the policy is not valid there."""
        if (key := frozenset(edge.items())) not in self._made:
            self._made[key] = self._on(edge)
        return cast(Edges | None, self._made[key])

    def answer_from(self, origin: Origin) -> Any:
        """A loop without a value has the whole question refused, but bears only on what can lead to it."""
        if self._answer is not None:
            return self._answer
        pairs = self._ahead(origin)[1]
        if (key := pairs.tobytes()) not in self._made:
            self._made[key] = self._only(pairs)._answer
        return self._made[key]

    def _on(self, edge: Edge) -> Edges | None:
        def put_in(number: Number) -> Number:
            return exact(number.xreplace(edge)) if is_symbolic(number) else number

        if any(sp.Eq(symbol, value) is sp.false for symbol, value in edge.items()):  # as for a positive symbol and 0
            return None
        try:
            probability, payments = mapped(put_in, self.table.probability), mapped(put_in, payments_of(self.table))
            chances, durations = (x if x is None else mapped(put_in, x) for x in (self.chances, self.durations))
            start = {state: left for state, chance in self.table.start.items() if (left := put_in(chance)) != 0}
        except MDPError:  # a number of the model has a pole there
            return None
        if any(map(outside_unit_interval, {*probability, *start.values(), *(() if chances is None else chances)})):
            return None
        if durations is not None and any(map(is_negative, set(durations))):
            return None
        table = paying(replace(self.table, probability=probability, start=start), payments)
        return replace(self, table=table, chances=chances, durations=durations)._without_impossible_moves()

    def _only(self, pairs: Array) -> Edges:
        """With all other pairs staying put for nothing."""
        table, pair = self.table, groups_of(self.table.first_outcome)
        kept, is_first = pairs[pair], marking(table.first_outcome[:-1], len(pair))
        table = replace(
            table,
            successor=np.where(kept, table.successor, table.owner[pair]),
            probability=np.where(kept, table.probability, np.where(is_first, _ONE, _ZERO)),
            reward=np.where(kept, table.reward, _ZERO),
        )
        durations = None if self.durations is None else np.where(kept, self.durations, _ONE)
        return replace(self, table=table, durations=durations)._without_impossible_moves()

    def _without_impossible_moves(self) -> Edges:
        table, kept = self.table, self.table.probability != 0
        moves = {name: getattr(table, name)[kept] for name in ("successor", "probability", "reward")}
        table = replace(table, first_outcome=starts_of(kept)[table.first_outcome], **moves)
        durations = None if self.durations is None else self.durations[kept]
        return replace(self, table=paying(table, payments_of(table)), durations=durations)
