"""A system as FLINT's dense integer matrix, and its solution by FLINT."""

from typing import cast

from flint import fmpq_mat, fmpz_mat
from gmpy2 import mpz

from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import Array, Sparse, objects


def dense_matrix(diagonal: Array, coupling: Sparse) -> fmpz_mat:
    matrix = fmpz_mat(len(diagonal), len(diagonal))
    for row, column, value in zip(coupling.row.tolist(), coupling.column.tolist(), coupling.entry, strict=True):
        matrix[row, column] = -int(value)
    for row, value in enumerate(diagonal):
        matrix[row, row] += int(value)
    return matrix


def solve_for_columns(system: System, constants: fmpz_mat) -> tuple[Array, mpz]:
    """With these in place of the system's own constant: the numerators row by row, and their denominator."""
    solution = cast(fmpq_mat, dense_matrix(system.diagonal, system.coupling).solve(constants))
    numerators, denominator = solution.numer_denom()
    return objects(mpz(int(entry)) for entry in numerators.entries()), mpz(int(denominator))


def solve_densely(system: System) -> Vector:
    return Vector(*solve_for_columns(system, fmpz_mat(system.size, 1, list(map(int, system.constant)))))
