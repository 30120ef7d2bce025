"""One step of a model in floats. It sizes tolerances and suggests diagnoses, which need no exactness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mdpsolve.algebra.sparse import Array, groups_of
from mdpsolve.model.columns import distinct_objects
from mdpsolve.model.numbers.meaning import Number, to_sympy
from mdpsolve.model.table import Table
from mdpsolve.solvers.results.answers import Solution


def float_or_nan(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return float(to_sympy(number))  # an infinity
    except TypeError:
        return np.nan  # it holds a symbol


def floats_of(numbers: Array) -> Array:
    distinct, codes = distinct_objects(numbers)
    return np.asarray(np.array(list(map(float_or_nan, distinct)), dtype=np.float64)[codes])


def pairs_taken(solution: Solution) -> Array:
    """Marks the pair that the optimal policy takes in each state."""
    return np.isin(np.arange(len(solution.table.actions)), solution.choices.policy)


@dataclass(frozen=True, eq=False)
class Backups:
    table: Table

    @cached_property
    def reward(self) -> Array:
        """One per outcome."""
        return floats_of(self.table.reward)

    @cached_property
    def terminal_value(self) -> Array:
        return floats_of(self.table.terminal_value)

    @cached_property
    def pair(self) -> Array:
        """The pair of each outcome."""
        return groups_of(self.table.first_outcome)

    @cached_property
    def _chance(self) -> Array:
        return floats_of(self.table.probability)

    def expected(self, by_outcome: Array) -> Array:
        """One mean per pair."""
        return np.bincount(self.pair, self._chance * by_outcome, len(self.table.actions))

    def ahead(self, v: Array) -> Array:
        """The expected value of each pair's next state."""
        return self.expected(v[self.table.successor])

    def moves(self, pairs: Array, states: Array) -> Array:
        """The chance that each of these pairs leads to each of these states, as a dense matrix."""
        shape = len(self.table.actions), len(self.table.states)
        return np.asarray(
            csr_array((self._chance, (self.pair, self.table.successor)), shape)[pairs][:, states].toarray()
        )

    def total(self, by_pair: Array) -> Array:
        """One sum per state."""
        return np.bincount(self.table.owner, by_pair, len(self.table.states))

    def mean(self, by_pair: Array) -> Array:
        """One mean per state; 0 for a terminal."""
        return np.asarray(self.total(by_pair) / np.maximum(np.diff(self.table.first_pair), 1))

    def best(self, q: Array) -> Array:
        """Each state's best entry, which for costs is the least. NaN is the worst, and a terminal has its value."""
        best, sign = self.terminal_value.copy(), self.table.sign
        deciding = np.flatnonzero(np.diff(self.table.first_pair))
        best[deciding] = sign * np.fmax.reduceat(sign * q, self.table.first_pair[deciding])
        return best
