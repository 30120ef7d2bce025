"""A system solved for every right-hand side, with one factorisation.

Small blocks, and symbols, are eliminated. A coupled system is inverted in floats and divided out for many columns at
once. Its determinant is a common denominator, so no digits beyond that are needed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq, mpz

from mdpsolve import progress
from mdpsolve.algebra.linear.blocks import has_a_large_block
from mdpsolve.algebra.linear.dense import dense_matrix, solve_for_columns
from mdpsolve.algebra.linear.elimination import Equation, eliminate
from mdpsolve.algebra.linear.floating import IllConditionedError
from mdpsolve.algebra.linear.lifting import Division
from mdpsolve.algebra.linear.system import Quotient, System
from mdpsolve.algebra.sparse import Array, Sparse, objects, starts_of
from mdpsolve.algebra.symbolic.rational_functions import RationalFunction

Entry: TypeAlias = Quotient | RationalFunction

_ENTRIES_AT_ONCE = 2**13


class _Row(dict[int, Any]):
    """A constant for each right-hand side in which it is not 0. Elimination treats it as one number."""

    def __add__(self, other: _Row) -> _Row:
        return _Row(self | {k: self[k] + x if k in self else x for k, x in other.items()})

    def __mul__(self, factor: Any) -> _Row:
        progress.report("inverting", 0)
        return _Row({k: x * factor for k, x in self.items()})

    def __truediv__(self, divisor: Any) -> _Row:
        return self.__mul__(1 / divisor)


def _side_by_side(system: System, columns: Array) -> System:
    """A copy of the system for each of these columns of the inverse."""
    size, count, coupling = system.size, len(columns), system.coupling
    column = (coupling.column + size * np.arange(count)[:, None]).ravel()
    copies = Sparse(starts_of(np.tile(coupling.lengths, count)), column, np.tile(coupling.entry, count), size * count)
    constant = np.zeros((count, size), dtype=object)
    constant[np.arange(count), columns] = system.diagonal[columns]
    return System(np.tile(system.diagonal, count), copies, constant.ravel())


def _by_division(system: System) -> tuple[Array, mpz]:
    size, chances = system.size, system.coupling.rounded_over(system.diagonal)
    rough = np.linalg.inv(np.eye(size) - chances.compiled.toarray()).T
    below, aboves = mpz(int(dense_matrix(system.diagonal, system.coupling).det())), np.zeros((size, size), dtype=object)
    for batch in progress.batches("inverting", size, 1 + _ENTRIES_AT_ONCE // size):
        copies = _side_by_side(system, np.arange(size)[batch])
        division = Division(copies, lambda constants: (constants.reshape(-1, size) @ rough).ravel())
        while division.base ** max(division.places - 1, 0) < below << 16:
            division.extend()
        found = division.numerators(below)
        if not np.array_equal(copies.apply(found), copies.constant * below):
            raise IllConditionedError
        aboves[:, batch] = found.reshape(-1, size).T
    return aboves, below


def _coupled_inverse(system: System) -> tuple[Array, mpz]:
    """Its entries, over one denominator."""
    with suppress(IllConditionedError, np.linalg.LinAlgError):
        return _by_division(system)
    scales = dense_matrix(system.diagonal, system.coupling.with_entries(0 * system.coupling.entry))
    aboves, below = solve_for_columns(system, scales)
    return aboves.reshape(system.size, -1), below


def inverse_rows(system: System, *, symbolic: bool) -> Sequence[Mapping[int, Entry]]:
    """The inverse of the matrix whose rows are divided by their diagonal. Zeros may be left out."""
    if not symbolic and has_a_large_block(system.coupling):
        aboves, below = _coupled_inverse(system)
        return [{k: Quotient(x, below) for k, x in enumerate(row) if x} for row in aboves.tolist()]
    units = objects(_Row({row: diagonal}) for row, diagonal in enumerate(system.diagonal))
    rows = eliminate(Equation.all_of(replace(system, constant=units).without_self_terms()))
    return [{k: Quotient(x, 1) if isinstance(x, mpq) else x for k, x in row.items()} for row in rows]
