"""Results that are read-only dicts, with an exact number for every state."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import DTypeLike

from mdpsolve.algebra.linear.inverse import Entry
from mdpsolve.algebra.linear.system import Quotient
from mdpsolve.algebra.sparse import Array
from mdpsolve.display import Displayed
from mdpsolve.errors import MDPError
from mdpsolve.model.arrays import axis
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.closed_forms import ClosedForms
from mdpsolve.solvers.results.lazy import LazyMapping, by_pair
from mdpsolve.solvers.results.reduction import reader
from mdpsolve.solvers.results.values import Value, Values, as_float
from mdpsolve.solvers.structure.edges import Edges, Origin

_NEVER = Quotient(0, 1)


def _from_fields(result: Any) -> tuple[Any, ...]:
    """For pickling. A plain result dict would come back as a dict."""
    return type(result), tuple(getattr(result, field.name) for field in fields(result))


@dataclass(eq=False, repr=False)
class Visits(LazyMapping[sp.Expr], ClosedForms, Displayed):
    """`{state: number}`: its expected discounted visits or, from `stationary`, its share of the time."""

    table: Table
    numbers: Values
    chances: Array
    gamma: sp.Expr | None
    """None for shares of time."""
    edges: Edges | None = None

    def __post_init__(self) -> None:
        numbers = self._guarded("numbers", looks_back=True)
        super().__init__(self.table.index, reader(numbers.v, len(self.table.states)), ("d", "pi"))

    __reduce__ = _from_fields

    @cached_property
    def by_pair(self) -> Mapping[Hashable, Mapping[Hashable, sp.Expr]]:
        """`by_pair[state][action]`: the part of a state's number in which the policy takes that action."""
        numbers = self._guarded("numbers", looks_back=True)
        return by_pair(self.table, reader(numbers.q, len(self.table.actions)), "pi", "d")


@dataclass(eq=False, repr=False)
class Hitting(LazyMapping[sp.Expr], ClosedForms, Displayed):
    """`{state: number}`: the chance of reaching the `target` from there, or the expected number of steps to it."""

    table: Table
    numbers: Values
    chances: Array
    target: tuple[Hashable, ...]
    is_time: bool
    edges: Edges | None = None

    def __post_init__(self) -> None:
        name = ("T" if self.is_time else "P", "pi")
        super().__init__(self.table.index, reader(self._guarded("numbers").v, len(self.table.states)), name)

    __reduce__ = _from_fields

    @property
    def start_value(self) -> sp.Expr:
        """The expected number under the start distribution."""
        return self._at_the_start(lambda result: result)


@dataclass(eq=False, repr=False)
class SuccessorMatrix(LazyMapping[Mapping[Hashable, sp.Expr]], ClosedForms, Displayed):
    """`matrix[state][other]`: the expected discounted visits to `other`, when starting in `state`."""

    table: Table
    gamma: sp.Expr
    rows: Sequence[Mapping[int, Entry]]
    """Without the zeros. A row ends at its first visit to a closed class."""
    closed_class: Array
    """The number of each state's class, or -1 if its visits are finite."""
    edges: Edges | None = None

    def __post_init__(self) -> None:
        super().__init__(self.table.index, self._row, ("M", "pi"))

    __reduce__ = _from_fields

    def _main_entries(self, state: int) -> Callable[[int], Value]:
        row = self.rows[state]
        endless = set(self.closed_class[list(row)].tolist()) - {-1}

        def entry(other: int) -> Value:
            if self.closed_class[other] in endless:
                return sp.oo
            return found if isinstance(found := row.get(other, _NEVER), Quotient) else found.to_sympy()

        return entry

    def _entries(self, state: int) -> Callable[[int], Value]:
        if not self.edges:
            return self._main_entries(state)
        return lambda other: self._guard(lambda result: result._main_entries(state)(other), Origin([state]))

    def _row(self, state: int) -> Mapping[Hashable, sp.Expr]:
        name = (*self.name, str(self.table.states[state]))
        return LazyMapping(self.table.index, reader(self._entries(state), len(self)), name)

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        """For SymPy, with rows and columns in the model's order of states."""
        return sp.ImmutableMatrix([list(row.values()) for row in self.values()])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """The nearest floats, each at its labels' indices."""
        index, length = axis(self)
        if length != len(self):
            raise MDPError("the states' numbers have gaps, so they do not fill an array. Use its matrix.")
        order = [self.table.index[state] for state in sorted(self, key=index.__getitem__)]
        return np.array([list(map(as_float, map(self._entries(state), order))) for state in order], dtype=dtype)
