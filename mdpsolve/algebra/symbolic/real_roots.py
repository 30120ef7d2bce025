"""Real algebraic numbers, exactly: an irreducible polynomial, and an interval that holds one of its roots.

Roots are isolated by Descartes' rule of signs. Every decision is made in integers, or by a ball that is proved to hold
the number.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from operator import ne
from typing import Self

import sympy as sp
from flint import arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly, nmod_poly

from mdpsolve.algebra.symbolic import assembly
from mdpsolve.algebra.symbolic.polynomials import X

_HALF, _SPARE_BITS = fmpq(1, 2), 64
_LONG, _SMALL_PRIMES = 80, (3, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43)


def signum(number: fmpz | fmpq | arb) -> int:
    """0 also for a ball that holds 0."""
    return int(number > 0) - int(number < 0)


def variations(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> int:
    """At least the number of roots strictly between the bounds, and exactly that if it is 0 or 1."""
    on_unit_interval = polynomial(fmpq_poly([low, high - low])).numer()
    positive = [c > 0 for c in fmpz_poly(on_unit_interval.coeffs()[::-1])(X + 1).coeffs() if c]
    return sum(map(ne, positive, positive[1:]))


def ball_around(low: fmpq, high: fmpq) -> tuple[int, arb]:
    """A precision that suits an interval, and a ball that holds it."""
    bits = _SPARE_BITS + ((1 + abs(low)) / (high - low)).ceil().bit_length()
    with ctx.workprec(bits):
        return bits, arb(low).union(arb(high))


def sign_throughout(polynomial: fmpz_poly, bits: int, ball: arb) -> int:
    """0 if the ball is too wide to tell."""
    with ctx.workprec(bits):
        return signum(polynomial(ball))


def may_vanish_between(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> bool:
    """False proves that it has no root above `low`, up to and including `high`."""
    return bool(not polynomial(high) or variations(polynomial, low, high))


def root_bound(polynomial: fmpz_poly) -> fmpq:
    """Fujiwara's bound on the size of the roots, rounded up to a power of 2."""
    leading, *others = (abs(c).bit_length() for c in polynomial.coeffs()[::-1])
    return fmpq(2) ** (2 + max([0, *((bits - leading + 1) // k + 1 for k, bits in enumerate(others, 1))]))


class Enclosed:
    """A real number from `low` to `high`, which close in on it as needed. A subclass says when two are equal."""

    low: fmpq
    high: fmpq

    @property
    def width(self) -> fmpq:
        return self.high - self.low

    def narrow(self) -> None:
        raise NotImplementedError

    def __lt__(self, other: Self) -> bool:
        while self.low <= other.high and other.low <= self.high:
            if self == other:
                return False
            max(self, other, key=lambda number: number.width).narrow()
        return bool(self.high < other.low)

    def __gt__(self, other: Self) -> bool:
        return other < self

    def __le__(self, other: Self) -> bool:
        return not other < self

    def within(self, error: float) -> float:
        while float(self.width) > error:
            self.narrow()
        return float(self.low)

    def approximation(self, digits: int) -> sp.Rational:
        """A fraction that is right to so many significant digits."""
        while self.width * 10 ** (digits + 1) > abs(self.low):
            self.narrow()
        return sp.Rational(int(self.low.p), int(self.low.q))


def set_apart(low: Enclosed, high: Enclosed) -> None:
    """Narrow two different numbers until their intervals are small beside the distance between them."""
    while max(low.width, high.width) * 4 > high.low - low.high:
        max(low, high, key=lambda number: number.width).narrow()


def between(low: Enclosed | None, high: Enclosed | None, share: fmpq = _HALF, slack: fmpq = _HALF / 2) -> Real:
    """A short decimal strictly between two numbers, about so far along. None stands for no bound."""
    if low and high:
        set_apart(low, high)
        start, end = low.high, high.low
    else:
        start = low.high if low else high.low - 2 - abs(high.low) if high else fmpq(-1)
        end = high.low if high else start + 2 + abs(start) * bool(low)
    aim, room = start + (end - start) * share, (end - start) * slack
    decimals = (fmpq((aim * 10**digits + _HALF).floor(), 10**digits) for digits in count())
    return next(Real.rational(decimal.p, decimal.q) for decimal in decimals if abs(decimal - aim) <= room)


class Real(Enclosed):
    """The one root of `minimal` from `low` to `high`. These are equal for a rational."""

    def __init__(self, minimal: fmpz_poly, low: fmpq, high: fmpq) -> None:
        self.minimal = minimal if minimal.leading_coefficient() > 0 else -minimal
        self.low, self.high = low, high
        self._slope = 1 if low == high else signum(self.minimal(high))
        self._parts = 4

    @classmethod
    def rational(cls, above: int | fmpz, below: int | fmpz = 1) -> Real:
        value = fmpq(above, below)
        return cls(fmpz_poly([-value.p, value.q]), value, value)

    @classmethod
    def from_sympy(cls, number: sp.Expr) -> Real:
        if number.is_Rational:
            return cls.rational(number.p, number.q)
        coefficients = sp.minimal_polynomial(number, polys=True).clear_denoms()[1].all_coeffs()
        *earlier, last = sorted(roots(fmpz_poly(list(map(int, coefficients[::-1])))))
        return next((root for root in earlier if number < sp.Rational(int(root.high.p), int(root.high.q))), last)

    @property
    def is_rational(self) -> bool:
        return bool(self.low == self.high)

    def narrow(self) -> None:
        """Cut the interval into parts, and try the one that the secant meets (Abbott). Each hit doubles the bits."""
        below, above = self.minimal(self.low), self.minimal(self.high)
        step = self.width / self._parts
        cut = self.low + step * (self._parts * below / (below - above) + _HALF).floor()
        self._cut_at(cut)
        self._cut_at(cut + step if cut == self.low else cut - step)
        if self.width == step:
            self._parts **= 2
        else:
            self._parts = max(4, math.isqrt(self._parts))
            self._cut_at((self.low + self.high) / 2)
        self.__dict__.pop("_ball", None)

    def _cut_at(self, point: fmpq) -> None:
        if signum(self.minimal(point)) == self._slope:
            self.high = point
        else:
            self.low = point

    @cached_property
    def _ball(self) -> tuple[int, arb]:
        return ball_around(self.low, self.high)

    def _evident_sign(self, polynomial: fmpz_poly) -> int:
        return signum(polynomial(self.low)) if self.is_rational else sign_throughout(polynomial, *self._ball)

    def sign_of(self, polynomial: fmpz_poly, side: int = 0) -> int:
        """The polynomial's sign here or, for a side of 1 or -1, just to the right or the left."""
        if polynomial.is_zero():
            return 0
        if sign := self._evident_sign(polynomial):
            return sign
        quotient, remainder = divmod(polynomial, self.minimal)
        if remainder.is_zero():
            return side and side * self._slope * self.sign_of(quotient, side)
        while not (sign := self._evident_sign(polynomial)):
            self.narrow()
        return sign

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "_ball"}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Real) or self.minimal != other.minimal:
            return False
        low, high = max(self.low, other.low), min(self.high, other.high)
        return bool(low <= high and self.minimal(low) * self.minimal(high) <= 0)

    def __hash__(self) -> int:
        return hash((self.minimal.degree(), int(self.minimal[0])))

    def __float__(self) -> float:
        return float(self.approximation(17))

    def __neg__(self) -> Real:
        return Real(self.minimal(-X), -self.high, -self.low)

    @cached_property
    def as_sympy(self) -> sp.Expr:
        """A fraction, an expression with a square root, or a `CRootOf`."""
        if self.is_rational:
            return sp.Rational(int(self.low.p), int(self.low.q))
        coefficients = list(map(int, self.minimal.coeffs()[::-1]))
        if len(coefficients) == 3:
            a, b, c = coefficients
            return sp.Rational(-b, 2 * a) + self._slope * sp.sqrt(b * b - 4 * a * c) / (2 * a)
        index = sum(1 for _ in _isolated(self.minimal, -root_bound(self.minimal), self.low))
        return assembly.real_root(coefficients, index)


def _isolated(irreducible: fmpz_poly, low: fmpq, high: fmpq) -> Iterator[Real]:
    """Its roots between the bounds. Its degree is 2 or more, so none is a fraction."""
    intervals = [(low, high, variations(irreducible, low, high))]
    while intervals:
        low, high, most = intervals.pop()
        if most == 1:
            yield Real(irreducible, low, high)
        elif most:
            middle = _middle(low, high)
            below = variations(irreducible, low, middle)
            # The counts of two parts sum to that of the whole, or fall short of it by an even number.
            above = most - below if most - below <= 1 else variations(irreducible, middle, high)
            intervals += [(middle, high, above), (low, middle, below)]


def _middle(low: fmpq, high: fmpq) -> fmpq:
    """Bounds on roots are far too wide, so a long interval is halved in its number of bits."""
    if low < 0 < high:
        return fmpq(0)
    near, far = sorted(abs(end).floor().bit_length() for end in (low, high))
    return fmpq(2) ** ((near + far) // 2) * signum(low + high) if far > near + 2 else (low + high) / 2


def _is_plainly_irreducible(polynomial: fmpz_poly) -> bool:
    """A factor's degree is a sum of degrees of the factors modulo any prime, and primes seldom agree on one."""
    degree, possible = polynomial.degree(), -1
    for prime in (prime for prime in _SMALL_PRIMES if polynomial.leading_coefficient() % prime):
        sums = 1
        for factor, power in nmod_poly(polynomial, prime).factor()[1]:
            for _ in range(power):
                sums |= sums << factor.degree()
        if (possible := possible & sums) == 1 + (1 << degree):
            return True
    return False


def _factors(polynomial: fmpz_poly) -> list[fmpz_poly]:
    """The irreducible ones. Apart from x and 1 - x, a long polynomial is nearly always one."""
    if polynomial.degree() > _LONG:
        rest, plain = polynomial // polynomial.content(), []
        for root in (0, 1, -1):
            plain += [X - root] * (not rest(root))
            while not rest(root):
                rest //= X - root
        if rest.degree() > 0 and _is_plainly_irreducible(rest):
            return [*plain, rest]
    return [factor for factor, _ in polynomial.factor()[1]]


def roots(polynomial: fmpz_poly, low: fmpq | None = None, high: fmpq | None = None) -> Iterator[Real]:
    """The distinct real roots, or those above `low` up to `high`, in no particular order."""
    if low is not None and high is not None and not may_vanish_between(polynomial, low, high):
        return
    for factor in [polynomial] if polynomial.degree() == 1 else _factors(polynomial):
        if factor.degree() == 1:
            root = Real.rational(-factor[0], factor[1])
            yield from [root] * ((low is None or low < root.low) and (high is None or root.low <= high))
            continue
        bound = root_bound(factor)
        yield from _isolated(factor, -bound if low is None else low, bound if high is None else high)
