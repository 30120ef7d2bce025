"""The first root of any of many polynomials between two numbers.

Most of them have no root nearby, which a ball around the interval often shows at once. Descartes' rule sees to the
others, and only one that does have a root is factored.
"""

import random
from collections.abc import Iterable, Sequence
from functools import cached_property

from flint import fmpq, fmpz_poly

from mdpsolve.algebra.symbolic.real_roots import (
    Real,
    ball_around,
    between,
    root_bound,
    roots,
    set_apart,
    sign_throughout,
    variations,
)

# While more polynomials than this may have a root in an interval, halving it is quicker than factoring them.
_FEW_CANDIDATES, _MOST_HALVINGS = 2, 10
_FINENESS = 16


class Stretch:
    """The numbers strictly between `after` and `before`."""

    def __init__(self, after: Real, before: Real) -> None:
        set_apart(after, before)
        self.after, self.before = after, before
        self._ball = ball_around(after.low, before.high)

    @cached_property
    def _short_ends(self) -> tuple[fmpq, fmpq]:
        """Of a slightly wider interval. They keep the coefficients of Descartes' rule short."""
        low, high = self.after.low, self.before.high
        steps = _FINENESS << (1 / (high - low)).ceil().bit_length()
        return fmpq((low * steps).floor(), steps), fmpq((high * steps).ceil(), steps)

    def _changes_sign(self, polynomial: fmpz_poly) -> bool:
        return self.after.sign_of(polynomial, 1) != self.before.sign_of(polynomial, -1)

    def most_roots(self, polynomial: fmpz_poly) -> int:
        """At least the number of its roots, and exactly that if it is 0 or 1."""
        if sign_throughout(polynomial, *self._ball):
            return 0
        monotone = sign_throughout(polynomial.derivative(), *self._ball)
        most = 1 if monotone else variations(polynomial, *self._short_ends)
        return int(self._changes_sign(polynomial)) if most == 1 else most

    def first_root(self, polynomial: fmpz_poly) -> Real | None:
        return min(
            (root for root in roots(polynomial, *self._short_ends) if self.after < root < self.before), default=None
        )

    def search(self, polynomials: Iterable[fmpz_poly], depth: int = 0) -> Real | None:
        counts = [(polynomial, most) for polynomial in polynomials if (most := self.most_roots(polynomial))]
        candidates = [polynomial for polynomial, _ in counts]
        if depth < _MOST_HALVINGS and (len(counts) > _FEW_CANDIDATES or any(most > 1 for _, most in counts)):
            middle = between(self.after, self.before)
            return (
                Stretch(self.after, middle).search(candidates, depth + 1)
                or next((middle for polynomial in candidates if not middle.sign_of(polynomial)), None)
                or Stretch(middle, self.before).search(candidates, depth + 1)
            )
        return self._least_root(candidates) if candidates else None

    def _least_root(self, candidates: Sequence[fmpz_poly]) -> Real | None:
        """Roots may cluster. In a random order, the least one so far soon rules out most others without factoring."""
        stretch = self
        for polynomial in random.Random(0).sample(candidates, len(candidates)):
            if (stretch is self or stretch.most_roots(polynomial)) and (root := stretch.first_root(polynomial)):
                stretch = Stretch(self.after, root)
        return None if stretch is self else stretch.before


def next_root(polynomials: Iterable[fmpz_poly], after: Real | None, before: Real | None) -> Real | None:
    """The least root of any of the polynomials strictly between two numbers. None stands for no bound."""
    candidates = [polynomial for polynomial in polynomials if polynomial.degree() > 0]
    if not candidates:
        return None
    if after is None or before is None:
        bound = Real.rational(max(map(root_bound, candidates)).p)
        after, before = after or -bound, before or bound
    return Stretch(after, before).search(candidates) if after < before else None
