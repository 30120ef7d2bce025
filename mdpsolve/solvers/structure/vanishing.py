"""Where a closed form holds, given that a symbolic probability may be 0.

Without a discount, a formula rests on which loops can be left. A probability of 0 may close a loop, and the value then
jumps: tries that cost p each and succeed with chance p cost 1 in all, but 0 at p = 0. Where no further loop can
close, the linear system stays regular, and the formula holds on the boundary too. A result's `domain` asks just enough
probabilities to be above 0 for that. The test looks at the moves alone, so it may ask for more than the values need.

An average per unit of time also needs time to go on, and so may ask for durations above 0.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import sympy as sp

from mdpsolve.algebra.graphs import strong_components
from mdpsolve.algebra.sparse import Array, Sparse, groups_of, marking
from mdpsolve.model.numbers.meaning import Number, is_symbolic, to_sympy
from mdpsolve.model.table import Table

Positive = Collection[sp.Expr]
"""The probabilities and durations that are taken to be above 0."""


class Needs(NamedTuple):
    """What the formulas of a result rest on."""

    positive: Positive
    ends: Array | None = None
    """A policy's finite formulas hold wherever it is sure to come to one of these states, or to a terminal."""
    classes: Sequence[Array] = ()
    """For an average: the states of each closed class, which must neither split nor stop the clock."""


class Vanishing:
    """The moves of a model, and of one policy in it, some of whose probabilities may be 0."""

    def __init__(self, table: Table, chances: Array, also: Iterable[Number] = ()) -> None:
        """`also` has any other numbers that may be 0: the chances of a start, or durations."""
        self._table, self._chances = table, chances
        numbers = chain(table.probability if table.expressions else (), chances, also)
        symbolic = {to_sympy(number) for number in set(filter(is_symbolic, numbers))}
        self.doubtful = sorted((x for x in symbolic if x.free_symbols and not x.is_positive), key=sp.default_sort_key)

    @cached_property
    def _pair(self) -> Array:
        return groups_of(self._table.first_outcome)

    def _sure(self, numbers: Array, positive: Positive) -> Array:
        unsure = set(self.doubtful).difference(positive)
        return np.array([not (is_symbolic(x) and to_sympy(x) in unsure) for x in numbers], dtype=bool)

    def _staying(self, choice: Array, sure: Array, moves: Array, barred: Array | bool = False) -> tuple[Array, Array]:
        """The moves that may lie in a loop without a `barred` one, and each state's component.

        Moves of one `choice` are drawn together.
        """
        table, size = self._table, len(self._table.states)
        source, count = table.owner[self._pair], max(size, len(table.actions))
        while True:
            first = np.searchsorted(source[moves], np.arange(size + 1))
            component = strong_components(Sparse(first, table.successor[moves], moves[moves], size))
            inside = (component[source] == component[table.successor]) & np.logical_not(barred)
            kept = moves & inside & ~marking(choice[sure & ~inside], count)[choice]
            if (kept == moves).all():
                return kept, component
            moves = kept

    def looping_pairs(self, positive: Positive, pairs: Array) -> Array:
        """Those of the pairs that some policy may keep to for ever, if any of the other probabilities are 0."""
        moves, _ = self._staying(self._pair, self._sure(self._table.probability, positive), pairs[self._pair])
        return marking(self._pair[moves], len(pairs))

    def _policy_loops(self, positive: Positive, ends: Array, barred: Array | bool = False) -> tuple[Array, Array]:
        table = self._table
        source, taken = table.owner[self._pair], (self._chances != 0)[self._pair]
        sure = taken & self._sure(table.probability, positive) & self._sure(self._chances, positive)[self._pair]
        moves, component = self._staying(source, sure, taken & ~ends[source], barred)
        return marking(source[moves], len(ends)), component

    def reaches(self, positive: Positive, ends: Array) -> bool:
        """Whether the policy is sure to come to one of these states or to a terminal, from every state."""
        return not self._policy_loops(positive, ends)[0].any()

    @cached_property
    def _classes(self) -> tuple[Array, Array]:
        return self._policy_loops(self.doubtful, np.zeros(len(self._table.states), dtype=bool))

    @property
    def closed(self) -> Array:
        """The states of the policy's closed classes, where no probability is 0."""
        return self._classes[0]

    @cached_property
    def members(self) -> list[Array]:
        """The states of each closed class."""
        closed, component = np.flatnonzero(self.closed), self._classes[1]
        return [closed[component[closed] == number] for number in np.unique(component[closed])]

    def keeps_its_classes(self, positive: Positive) -> bool:
        """Whether no closed class can split and none arise, as one state of each is sure to be reached."""
        homes = np.array([states[0] for states in self.members], dtype=int)
        return self.reaches(positive, marking(homes, len(self.closed)))

    def keeps_time(self, positive: Positive, durations: Array) -> bool:
        """Whether every loop of the policy is sure to have a move that takes time."""
        timed = (durations != 0) & self._sure(durations, positive)
        return not self._policy_loops(positive, np.zeros_like(self.closed), timed)[0].any()

    def fewest(self, is_enough: Callable[[Positive], bool]) -> list[sp.Expr]:
        """Probabilities that are enough, none of which can be spared. All of them together must be enough."""
        if not self.doubtful or is_enough(()):
            return []
        needed = self.doubtful
        for spared in self.doubtful[::-1]:
            if is_enough(others := [x for x in needed if x != spared]):
                needed = others
        return needed


def all_above_zero(positive: Positive) -> sp.Basic:
    """With `p < 1` for `1 - p > 0`."""

    def above_zero(chance: sp.Expr) -> sp.Basic:
        taken_off = -sp.Add(*(term for term in sp.Add.make_args(chance) if term.could_extract_minus_sign()))
        return cast(sp.Basic, sp.Lt(taken_off, chance + taken_off) if taken_off else sp.Gt(chance, 0))

    return cast(sp.Basic, sp.And(*map(above_zero, positive)))


def needs_of_totals(
    table: Table, chances: Array, start: Iterable[Number], *, are_finite: bool, ends: Array | None = None
) -> Needs:
    """For undiscounted sums under a policy, which stop at the `ends` or else in its closed classes.

    An infinite one can become finite wherever a move vanishes, or a chance of the `start` that it is counted from.
    """
    moves = Vanishing(table, chances, start)
    if not moves.doubtful:
        return Needs([])
    stops = moves.closed if ends is None else ends
    return Needs(moves.fewest(lambda sure: moves.reaches(sure, stops)) if are_finite else moves.doubtful, stops)


def needs_of_averages(table: Table, chances: Array, durations: Array | None = None) -> Needs:
    """For a policy's gain and bias, and its shares of time."""
    moves = Vanishing(table, chances, () if durations is None else durations)

    def is_enough(positive: Positive) -> bool:
        return moves.keeps_its_classes(positive) and (durations is None or moves.keeps_time(positive, durations))

    return Needs(moves.fewest(is_enough), moves.closed, moves.members) if moves.doubtful else Needs([])
