"""The exact solution of a sparse system: block by block, each by the method that suits it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from gmpy2 import gcd, mpq, mpz

from mdpsolve import progress
from mdpsolve.algebra.linear.blocks import Segment, triangular_form
from mdpsolve.algebra.linear.dense import solve_densely
from mdpsolve.algebra.linear.elimination import Equation, FillInError, eliminate
from mdpsolve.algebra.linear.floating import IllConditionedError, on_one_thread
from mdpsolve.algebra.linear.lifting import Division, Residues, lift
from mdpsolve.algebra.linear.relays import Bypass
from mdpsolve.algebra.linear.remainders import LONGEST_SHORT_ROW
from mdpsolve.algebra.linear.system import System, Vector, whole
from mdpsolve.algebra.sparse import Sparse, bits, objects

# Chains and trees are eliminated with a few updates per unknown. Beyond this, a block is filling in.
_UPDATES_PER_UNKNOWN = 12
_LARGEST_DENSE_INVERSE = 3000
# FLINT is quicker on long entries if a row fills this share of the width, and has this many of them.
_DENSE_SHARE, _LONG_ROW = 1 / 16, 8
# From this size, products of float matrices are quicker still. Their memory grows with the length of the entries.
_FEWEST_FOR_LIMBS, _LONGEST_FOR_LIMBS = 128, 512
# FLINT solves a block of so many unknowns, with numbers of so many bits, before floats have found their first digits.
_LARGEST_SMALL, _LONGEST_SMALL = 48, 128
# A shared denominator saves a gcd per operation, but makes every number as long as all denominators together.
# So only so many blocks may widen it, and small ones only by so many bits: for each unknown, or for all together.
_MOST_WIDENINGS = 40
_MOST_BITS_EACH, _MOST_BITS_IN_ALL = 2**13, 2**28
_MOST_LARGE_WIDENINGS = 8


def solve_exactly(system: System, *, symbolic: bool = False) -> Vector:
    """Solve a system whose matrix holds integers or, if `symbolic`, rational functions."""
    if not symbolic and (bypass := Bypass.of(system) or Bypass.of_twins(system)):
        return bypass.restored(solve_exactly(bypass.shortened(system)))
    system = system.without_self_terms()
    order, segments = triangular_form(system.coupling)
    substitution = _Substitution(system.permuted(order).in_objects(), symbolic)
    for segment in segments:
        if segment.large and not symbolic:
            substitution.solve_large(segment.span)
        else:
            substitution.solve_small(segment)
    solution = np.empty(system.size, dtype=object)
    solution[order] = objects(substitution.scaled)
    return Vector(solution, substitution.denominator)


class _Substitution:
    """Forward substitution in a block lower triangular system. The unknowns found are `scaled / denominator`."""

    def __init__(self, system: System, symbolic: bool) -> None:
        self._system = system
        self.scaled: list[Any] = []
        self.denominator = mpz(1)
        self._sharing = not symbolic
        self._widened_by, self._widenings, self._large_widenings = mpz(1), 0, 0

    def _widen(self, factor: Any) -> None:
        for batch in progress.batches("scaling", len(self.scaled)):
            self.scaled[batch] = [value * factor for value in self.scaled[batch]]
        self.denominator *= factor

    def solve_large(self, span: slice) -> None:
        system = self._system
        block, earlier = system.coupling.split(span)
        needed, column = np.unique(earlier.column, return_inverse=True)
        known = objects(self.scaled[unknown] for unknown in needed.tolist())
        inflow = Sparse(earlier.start, column, earlier.entry, len(needed)).dot(known)
        found = _solve_coupled(System(system.diagonal[span], block, system.constant[span] * self.denominator + inflow))
        if self._large_widenings < _MOST_LARGE_WIDENINGS:
            self._large_widenings += 1
            self._widen(found.denominator)
            self.scaled.extend(found.scaled)
        else:
            self.scaled.extend(found.scaled * mpq(1, whole(found.denominator)))

    def solve_small(self, segment: Segment) -> None:
        """A plain loop, as each of these blocks is too small to repay the set-up of array operations."""
        span, scaled, system = segment.span, self.scaled, self._system
        rows = system.coupling.take(span)
        start, column, entry = rows.start.tolist(), rows.column.tolist(), rows.entry.tolist()
        diagonal, constant = system.diagonal[span].tolist(), system.constant[span].tolist()
        for low, high in pairwise(segment.block_start.tolist()):
            if not low % 256:
                progress.report("substituting", len(scaled), system.size)
            if high - low == 1:
                total = constant[low] * self.denominator
                for k in range(start[low], start[high]):
                    total += entry[k] * scaled[column[k]]
                if self._sharing:
                    quotient, rest = divmod(total, diagonal[low])
                    if not rest:
                        scaled.append(quotient)
                        continue
                self._append([total / (diagonal[low] * mpq(1))])
                continue
            equations, found = [], len(scaled)
            for row in range(low, high):
                equation = Equation(diagonal[row], constant[row] * self.denominator, {})
                for k in range(start[row], start[row + 1]):
                    if column[k] < found:
                        equation.constant += entry[k] * scaled[column[k]]
                    else:
                        equation.terms[column[k] - found] = entry[k]
                equations.append(equation)
            if any(equation.constant for equation in equations):
                self._append(eliminate(equations))
            else:
                scaled.extend(equation.constant for equation in equations)  # nothing flows in

    def _append(self, fractions: Sequence[Any]) -> None:
        for position, fraction in enumerate(fractions):
            if self._sharing and fraction.denominator > 1 and (factor := self._widening_for(fraction.denominator)):
                self._append([later * factor for later in fractions[position:]])
                return
            self.scaled.append(fraction.numerator if self._sharing else fraction)

    def _widening_for(self, missing: Any) -> Any:
        """Widen the denominator to take in a missing factor, and return by how much; or stop sharing it."""
        # Primes that were missing before will be again, so their share is doubled.
        factor = missing * gcd(self._widened_by, pow(missing, self._widened_by.bit_length(), self._widened_by))
        self._widened_by *= factor
        self._widenings += 1
        too_long = self._widened_by.bit_length() > max(_MOST_BITS_EACH, _MOST_BITS_IN_ALL // self._system.size)
        if too_long or self._widenings > _MOST_WIDENINGS:
            self._sharing = False
            return None
        self._widen(factor)
        return factor


def _solve_coupled(system: System) -> Vector:
    """One strongly connected block."""
    constant = Vector(system.constant).in_integers()
    found = _solve_in_integers(System(system.diagonal, system.coupling, constant.scaled))
    return Vector(found.scaled, found.denominator * constant.denominator)


def _solve_in_integers(system: System) -> Vector:
    entries, size = len(system.coupling.entry), system.size
    if entries > max(_DENSE_SHARE * size, _LONG_ROW) * size and bits(system.diagonal) > LONGEST_SHORT_ROW:
        if size >= _FEWEST_FOR_LIMBS and bits(system.diagonal) <= _LONGEST_FOR_LIMBS:
            with suppress(IllConditionedError), on_one_thread():
                return lift(Division(system, in_limbs=True))
        return solve_densely(system)  # each digit would cost a Python object per entry
    if size <= _LARGEST_SMALL and max(bits(system.diagonal), bits(system.constant)) <= _LONGEST_SMALL:
        return solve_densely(system)
    # Each of these methods is slower than the last, and asks less of the floats.
    with suppress(IllConditionedError):
        return lift(Division(system))
    most_updates = _UPDATES_PER_UNKNOWN * size if size <= _LARGEST_DENSE_INVERSE else float("inf")
    with suppress(FillInError):
        return Vector(objects(eliminate(Equation.all_of(system), most_updates)))
    return lift(Residues(system))
