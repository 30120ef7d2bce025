"""What a given policy earns in the long run."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp

from mdpsolve.algebra.sparse import Array
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.answers import GainAndBias, policy_array
from mdpsolve.solvers.results.base import Answer
from mdpsolve.solvers.results.lazy import by_pair, chances_by_state, plain_where_sure
from mdpsolve.solvers.results.reduction import reader
from mdpsolve.solvers.results.values import Values
from mdpsolve.solvers.structure.edges import Edges


@dataclass(frozen=True, eq=False, repr=False)
class LongRunEvaluation(GainAndBias, Answer):
    """A policy's `gain`, its payment per step in the long run, and its `bias`, the total that is paid beyond that."""

    table: Table
    gains: Values
    biases: Values
    chances: Array
    """The probability of each pair."""
    durations: Array | None = None
    edges: Edges | None = field(default=None, kw_only=True)

    @property
    def subscript(self) -> str:
        return "pi"

    @cached_property
    def q(self) -> Mapping[Hashable, Mapping[Hashable, sp.Expr]]:
        """`q[state][action]`: the action's payment, less the state's gain, plus the expected bias of the next state."""
        biases = self._guarded("biases", looks_back=True)  # to the gain of the pair's own state
        return by_pair(self.table, reader(biases.q, len(self.table.actions)), self.subscript)

    @cached_property
    def policy(self) -> dict[Hashable, Any]:
        """`{state: {action: probability}}`, for the states that have actions."""
        return chances_by_state(self.table, self.chances)

    def policy_array(self) -> Array:
        """`policy` as an array: each state's action by its index, or states by actions if it holds probabilities."""
        return policy_array(self.table, self.policy)

    def _says(self) -> tuple[object, ...]:
        return self.policy, *self._long_run()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LongRunStep(LongRunEvaluation):
    """A `policy` with its exact `gain`, `bias` and `q`, after `number` improvements."""

    number: int
    greedy: bool = True
    """False if Howard's rule had reached the best gain, and this step took the best bias from `solve_average`."""

    @cached_property
    def policy(self) -> dict[Hashable, Any]:
        """An action for each state, or their probabilities where the given start mixed them."""
        return plain_where_sure(chances_by_state(self.table, self.chances))

    def _says(self) -> tuple[object, ...]:
        return self.number, self.greedy, *super()._says()
