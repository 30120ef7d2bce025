"""Systems whose entries are polynomials in one symbol, each by the method that suits its matrix."""

from contextlib import suppress
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpz_poly
from gmpy2 import lcm

from mdpsolve.algebra.graphs import largest_component
from mdpsolve.algebra.linear.blocks import has_a_large_block
from mdpsolve.algebra.linear.elimination import FillInError
from mdpsolve.algebra.linear.fraction_free import solve_without_fractions
from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.linear.system import System, Vector, whole
from mdpsolve.algebra.sparse import objects
from mdpsolve.algebra.symbolic.pencils import Pencil, coefficients_of
from mdpsolve.algebra.symbolic.polynomials import PolynomialRing, as_polynomial, over_common_denominator

_ALWAYS_DENSE, _LARGEST_DENSE = 60, 1000
_FEW_LINKS, _FEW_UPDATES = 2, 3

_latest: WeakKeyDictionary[PolynomialRing, Pencil] = WeakKeyDictionary()


def solve_polynomial(system: System, ring: PolynomialRing) -> Vector:
    diagonal, entry, constant = (
        objects(map(as_polynomial, values)) for values in (system.diagonal, system.coupling.entry, system.constant)
    )
    system = System(diagonal, system.coupling.with_entries(entry), constant)
    degree = max(polynomial.degree() for polynomial in chain(diagonal, entry))
    if degree <= 0:
        return _by_coefficient(system)
    small, links = system.size <= _ALWAYS_DENSE, np.count_nonzero(system.coupling.row != system.coupling.column)
    # Many separate blocks may share their factors, which a determinant would repeat.
    if links <= _FEW_LINKS * system.size and (small or 2 * largest_component(system.coupling) > system.size):
        with suppress(FillInError):
            return solve_without_fractions(system, _FEW_UPDATES * system.size)
    coupled = system.size <= _LARGEST_DENSE and len(entry) > 2.5 * system.size
    if degree == 1 and (small or (coupled and has_a_large_block(system.coupling))):
        _latest[ring], solution = Pencil.solving(system, _latest.get(ring))
        return solution
    diagonal, entry, constant = (objects(map(ring.as_function, values)) for values in (diagonal, entry, constant))
    solved = solve_exactly(System(diagonal, system.coupling.with_entries(entry), constant), symbolic=True)
    aboves, belows = zip(*(ring.split(ring.fractions.element(value)) for value in solved.scaled), strict=True)
    return over_common_denominator(aboves, belows)


def _by_coefficient(system: System) -> Vector:
    """The symbol is only in the constants, so each of its powers is an integer system."""
    diagonal, coupling = coefficients_of(system.diagonal, 0), coefficients_of(system.coupling.entry, 0)
    parts = [
        solve_exactly(
            System(diagonal, system.coupling.with_entries(coupling), coefficients_of(system.constant, k))
        ).in_integers()
        for k in range(max(1, *(polynomial.length() for polynomial in system.constant)))
    ]
    common = lcm(*(whole(part.denominator) for part in parts))
    columns = [part.scaled * (common // whole(part.denominator)) for part in parts]
    return Vector(objects(fmpz_poly(list(map(int, row))) for row in zip(*columns, strict=True)), as_polynomial(common))
