"""The equations of the long run, in the gain g and the bias h.

    g(s) = max of the sum of p * g(s')
    h(s) = max of the sum of p * (r - g(s) + h(s')),    over the actions that attain the first maximum

If the pattern of the moves shows that all states share one gain, the first line is left out, as in the books. The
equations fix the gain. They fix the bias only up to a constant for each closed class of states.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from mdpsolve import progress
from mdpsolve.algebra.graphs import in_closed_components, strong_components
from mdpsolve.algebra.sparse import Array, Sparse, groups_of
from mdpsolve.bellman.blackboard import Blackboard
from mdpsolve.bellman.equation import Equation, Origin
from mdpsolve.bellman.formulas import Formula, Product, as_expression
from mdpsolve.model.table import Table
from mdpsolve.model.unknowns import Quantity


def _closed_states(table: Table, taken: Array) -> tuple[Array, int]:
    """Marks the states that can return from wherever the taken pairs lead, and counts their classes."""
    pair, size = groups_of(table.first_outcome), len(table.states)
    source, target = table.owner[pair[taken[pair]]], table.successor[taken[pair]]
    component = strong_components(Sparse.summing(source, target, np.ones(len(source)), (size, size)))
    closed = in_closed_components(component, source, target)
    return closed, len(set(component[closed].tolist()))


@dataclass(frozen=True, eq=False, kw_only=True)
class LongRunBoard(Blackboard):
    """Its v is the bias."""

    closed: Array
    one_gain: bool

    letter: ClassVar[str] = "h"
    charges_a_gain: ClassVar[bool] = True

    @property
    def has_several_gains(self) -> bool:
        return not self.one_gain

    @classmethod
    def of(cls, board: Blackboard) -> "LongRunBoard":
        table, chances = board.table, board.chances
        closed, classes = _closed_states(table, np.ones(len(table.actions), bool) if chances is None else chances != 0)
        has_choices = chances is None and len(table.actions) > len(table.deciding)
        one_gain = classes == 1 and not table.terminals and (bool(closed.all()) or not has_choices)
        return cls(**{part.name: getattr(board, part.name) for part in fields(board)}, closed=closed, one_gain=one_gain)

    def _unknown(self, letter: str, *states: Hashable) -> Quantity:
        names = self.table.names
        return Quantity(letter, "" if names.no_actions else self.subscript, *(names.states[state] for state in states))

    def g(self, state: Hashable) -> Quantity:
        return self._unknown("g") if self.one_gain else self._unknown("g", state)

    def v(self, state: Hashable, subscript: str | None = None) -> Quantity:
        return self._unknown("h", state)

    def due(self, pair: int) -> Formula:
        return Product((sp.S.NegativeOne, self.g(self.table.states[self.table.owner[pair]])))

    def has_ended(self, state: int) -> bool:
        return False

    def condition(self, pair: int) -> tuple[Formula, Formula] | None:
        state = self.table.owner[pair]
        if self.closed[state] or self.chances is not None or len(self.table.pairs(state)) == 1:
            return None
        ahead, here = self.expected_value(pair, self.g), self.g(self.table.states[state])
        return None if ahead == here else (ahead, here)

    def sides(self, form: str, place: Any) -> tuple[Quantity, Formula]:
        if form != "g":
            return super().sides(form, place)
        pairs = self.table.pairs(self.table.index[place])
        gain = self.over_actions(pairs, partial(self.expected_value, v=self.g), is_free=True) if pairs else sp.S.Zero
        return self.g(place), gain

    def equations(self, form: str) -> Iterator[Equation]:
        """Those of the gain, if it has any, and then those of h or of q."""
        places: list[tuple[str, Any]] = [] if self.one_gain else [("g", state) for state in self.table.states]
        places += [(form, place) for place in (self.table.states if form == "v" else range(len(self.table.actions)))]
        writer = replace(self)  # what it caches cannot be pickled, and so stays out of the equations
        for kind, place in progress.counted("writing equations", places):
            left, right = writer.sides(kind, place)
            yield Equation(left, as_expression(right), Origin(self, kind, place))
