"""A matrix that is linear in one symbol, as a policy's is in gamma.

Its system is (I - tM) x = c. The common denominator det(I - tM) is the characteristic polynomial of M read backwards,
and the numerators then follow from one matrix-vector product per coefficient. Those products come to an end only if
the denominator is right, so it may be guessed.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
from flint import fmpq_mat, fmpq_poly, fmpz, fmpz_mat, fmpz_mod_poly_ctx, fmpz_poly
from gmpy2 import lcm, next_prime

from mdpsolve import progress
from mdpsolve.algebra.linear.dense import dense_matrix
from mdpsolve.algebra.linear.system import System, Vector
from mdpsolve.algebra.sparse import Array, objects
from mdpsolve.algebra.symbolic.polynomials import ONE, X

# FLINT's characteristic polynomial takes the fourth power of the size. From these sizes on, guessing is quicker.
_WORTH_AN_UPDATE, _WORTH_A_SEQUENCE = 50, 130
_PRIME_BITS, _HARMLESS_BITS = 61, 64


def coefficients_of(polynomials: Array, power: int) -> Array:
    return objects(int(polynomial[power]) for polynomial in polynomials)


def _shortest_recurrence(terms: Sequence[fmpz]) -> fmpz_poly:
    """Its polynomial, with the constant term 1: by Berlekamp and Massey, modulo primes until one more adds nothing."""
    found, modulus, prime = fmpz_poly(), fmpz(1), 2**_PRIME_BITS
    for _ in progress.counted("finding a denominator", range(terms[-1].bit_length() // _PRIME_BITS + len(terms))):
        prime = int(next_prime(prime))
        ring = fmpz_mod_poly_ctx(prime)
        missing = (ring.minpoly(list(terms)).reverse() - ring(found)) / ring(modulus)
        if missing.is_zero():
            break
        found += modulus * fmpz_poly([(int(c) + prime // 2) % prime - prime // 2 for c in missing.coeffs()])
        modulus *= prime
    return found


def _rows_of(system: System) -> list[dict[int, fmpz_poly]]:
    rows = system.coupling.with_entries(-system.coupling.entry).as_dicts()
    for own, (row, diagonal) in enumerate(zip(rows, system.diagonal, strict=True)):
        row[own] = row.get(own, 0) + diagonal
    return rows


class Pencil:
    """With x = origin + unit * t, the system is (I - t * step) solution = inverse * constant / unit, in integers."""

    @classmethod
    def solving(cls, system: System, earlier: Pencil | None) -> tuple[Pencil, Vector]:
        """An earlier one saves most of the work if its matrix is the same, or differs in one row."""
        rows = _rows_of(system)
        if earlier and earlier._rows == rows:
            pencil, guesses = earlier, chain([earlier._denominator], earlier._denominators(None))
        else:
            guesses = chain((pencil := cls(system, rows))._denominators(earlier))
        for guess in guesses:
            if guess[0] and (solution := pencil._solved(guess, system.constant, range(system.size))):
                pencil._denominator = guess
                return pencil, solution
        raise AssertionError("a matrix failed its own characteristic polynomial")

    def __init__(self, system: System, rows: list[dict[int, fmpz_poly]]) -> None:
        self._size, self._rows, coupling = system.size, rows, system.coupling
        self._denominator = ONE
        """In t. It has served for the last solution."""
        (diagonal, entry), (own_slope, slope) = (
            (coefficients_of(system.diagonal, k), coefficients_of(coupling.entry, k)) for k in (0, 1)
        )
        if all(diagonal) and not any(entry):
            self._origin, self._unit = 0, fmpz(int(lcm(*diagonal)))
            factor = int(self._unit) // diagonal
            self._inverse = dense_matrix(factor, coupling.keep(np.zeros(len(entry), dtype=bool)))
            self._step = dense_matrix(-own_slope * factor, coupling.with_entries(-slope * factor[coupling.row]))
            return
        base, slopes = (dense_matrix(a, coupling.with_entries(b)) for a, b in ((diagonal, entry), (own_slope, slope)))
        for origin in count():
            try:
                self._inverse, self._unit = fmpq_mat(base + slopes * origin).inv().numer_denom()
                break
            except ZeroDivisionError:
                if origin > self._size:
                    raise  # a determinant of this degree has no more roots, unless it is 0
        self._origin, self._step = origin, -(self._inverse * slopes)

    def _solved(self, denominator: fmpz_poly, constant: Array, wanted: Sequence[int]) -> Vector | None:
        """Some of the unknowns, or None if the denominator is wrong."""
        size, unit = self._size, self._unit
        constants = [each(self._origin + unit * X) for each in constant]
        powers = range(max(1, *(each.length() for each in constants)))
        sources = self._inverse * fmpz_mat([[each[k] for k in powers] for each in constants])
        column, columns, length = fmpz_mat(size, 1), [], denominator.degree() + len(powers)
        # A denominator of less than full degree may have longer numerators.
        for power in progress.counted("finding coefficients", range(max(length, size + len(powers)))):
            column = self._step * column + sources * fmpz_mat([[denominator[power - k]] for k in powers])
            if power + 1 >= length and column.is_zero():
                break
            columns.append(column.entries() if len(wanted) == size else [column[row, 0] for row in wanted])
        else:
            return None
        most = max(len(columns), denominator.degree())
        weights = [unit ** (most - power) for power in range(most + 1)]

        def in_x(coefficients: Sequence[fmpz]) -> fmpz_poly:
            polynomial = fmpz_poly([c * weight for c, weight in zip(coefficients, weights, strict=False)])
            return polynomial(X - self._origin) if self._origin else polynomial

        below = in_x(denominator.coeffs()) * unit
        aboves = list(map(in_x, zip(*columns, strict=True))) if columns else [fmpz_poly()] * len(wanted)
        content = below.content()
        if content.bit_length() <= _HARMLESS_BITS + below.height_bits() // 8:
            return Vector(objects(aboves), below)
        for above in aboves:
            content = content.gcd((above % content).content())
        return Vector(objects(above // content for above in aboves), below // content)

    def _updated(self, earlier: Pencil, row: int) -> Iterator[fmpz_poly]:
        """A determinant is linear in each row, and the cofactors of that row are the same in both matrices."""
        ours = self._rows[row]
        alone = objects(ONE * int(other == row) for other in range(self._size))
        if cofactors := earlier._solved(earlier._denominator, alone, sorted(ours)):
            in_x = objects(ours[column] for column in sorted(ours)).dot(cofactors.scaled)
            in_t = in_x(self._origin + self._unit * X)
            if in_t[0]:
                yield (fmpq_poly(in_t) / in_t[0]).numer()

    def _from_a_sequence(self) -> fmpz_poly:
        """The numbers u M^k v follow a recurrence that, for nearly all u and v, is that of M itself (Wiedemann)."""
        draws, terms = random.Random(0).choices(range(1, 1000), k=2 * self._size), []
        row, column = fmpz_mat(1, self._size, draws[::2]), fmpz_mat(self._size, 1, draws[1::2])
        for _ in progress.counted("finding a denominator", draws):
            terms.append((row * column)[0, 0])
            column = self._step * column
        return _shortest_recurrence(terms)

    def _denominators(self, earlier: Pencil | None) -> Iterator[fmpz_poly]:
        """From the quickest to the surest."""
        if earlier and earlier._size == self._size >= _WORTH_AN_UPDATE:
            changed = [k for k, (old, new) in enumerate(zip(earlier._rows, self._rows, strict=True)) if old != new]
            if len(changed) == 1:
                yield from self._updated(earlier, *changed)
        if self._size >= _WORTH_A_SEQUENCE:
            yield self._from_a_sequence()
        yield fmpz_poly(self._step.charpoly().coeffs()[::-1])
