"""A system in a few symbols, solved as one in integers (Kronecker's substitution).

Each symbol is given a power of 2, so large that the coefficients of any minor lie side by side in its value.
Eliminating then takes a product of integers in place of each product and gcd of polynomials.
"""

import math
from itertools import accumulate, pairwise, product
from operator import mul
from typing import Any

import numpy as np
from gmpy2 import mpz

from mdpsolve.algebra.graphs import largest_component
from mdpsolve.algebra.linear.fraction_free import solve_without_fractions
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import objects
from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction

_MOST_PLACES, _MOST_BITS, _LEAST_BLOCK = 5000, 2**20, 4


def _whole_rows(system: System, field: FunctionField) -> list[list[Any]] | None:
    """The constant, the diagonal and the coupling of each equation, as polynomials. None if a symbol divides."""
    rows, entry = [], system.coupling.entry
    for k, span in enumerate(pairwise(system.coupling.start.tolist())):
        row = list(map(field.element, (system.constant[k], system.diagonal[k], *entry[slice(*span)])))
        if not all(each.below.is_constant() for each in row):
            return None
        belows = [int(each.below.leading_coefficient()) for each in row]
        common = math.lcm(*belows)
        rows.append([each.above * (common // below) for each, below in zip(row, belows, strict=True)])
    return rows


def solve_packed(system: System, field: FunctionField) -> Vector | None:
    """Polynomials over the determinant. None if the system is too loosely coupled, or has too many symbols, to gain."""
    if largest_component(system.coupling) < max(_LEAST_BLOCK, system.size / 2) or not (
        rows := _whole_rows(system, field)
    ):
        return None
    # A minor takes one entry from each row, and at most one of the constants.
    degrees = [np.array([each.degrees() for each in row], dtype=int).clip(0) for row in rows]
    in_matrix = [row[1:].max(axis=0) for row in degrees]
    beyond = np.max([row[0] - most for row, most in zip(degrees, in_matrix, strict=True)], axis=0).clip(0)
    lengths = (sum(in_matrix) + beyond + 1).tolist()
    sizes = [[sum(map(abs, each.coeffs())) for each in row] for row in rows]
    bound = math.prod(sum(row[1:]) for row in sizes) * (1 + sum(row[0] for row in sizes))
    width, places = int(bound).bit_length() // 8 + 1, math.prod(lengths)
    if places > _MOST_PLACES or 8 * width * places > _MOST_BITS:
        return None

    # A symbol that is only in the constants gets the highest places, so that the matrix stays short.
    order = sorted(range(len(lengths)), key=lambda k: -lengths[k])
    strides = dict(zip(order, accumulate((lengths[k] for k in order), mul, initial=1), strict=False))
    point = [1 << 8 * width * strides[k] for k in range(len(lengths))]
    packed = [[mpz(int(each(*point))) for each in row] for row in rows]
    constant, diagonal = (objects(row[k] for row in packed) for k in (0, 1))
    coupling = system.coupling.with_entries(objects(each for row in packed for each in row[2:]))
    long_rows = {k for k, most in enumerate(in_matrix) if most[order[1:]].any()}
    solved = solve_without_fractions(System(diagonal, coupling, constant), long_rows=long_rows)

    powers = sorted(product(*map(range, lengths)), key=lambda each: [each[k] for k in order[::-1]])
    half = 1 << 8 * width - 1
    offset = int.from_bytes(half.to_bytes(width, "little") * places, "little")

    def unpacked(number: Any) -> RationalFunction:
        data = (int(number) + offset).to_bytes(width * places, "little")
        digits = (int.from_bytes(data[at : at + width], "little") - half for at in range(0, len(data), width))
        return field.polynomial({each: digit for each, digit in zip(powers, digits, strict=True) if digit})

    return Vector(objects(map(unpacked, solved.scaled)), unpacked(solved.denominator))
