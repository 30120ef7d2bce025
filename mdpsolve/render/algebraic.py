"""Decimals of irrational numbers. SymPy would isolate the roots of a long polynomial all over again, in Python."""

from functools import lru_cache

import sympy as sp
from flint import fmpz_poly

from mdpsolve.algebra.real_roots import Real, roots

_FIRST_DIGITS, _SETTLED = 30, sp.Rational(1, 10**18)


@lru_cache(maxsize=256)
def _isolated(root: sp.CRootOf) -> Real:
    return sorted(roots(fmpz_poly(list(map(int, root.poly.all_coeffs()[::-1])))))[int(root.index)]


def approximate(number: sp.Expr) -> sp.Rational:
    """A fraction that agrees with a real algebraic number to some 18 digits."""
    if number.is_Rational:
        return number
    inner = number.atoms(sp.CRootOf)

    def with_roots_to(digits: int) -> sp.Rational:
        value = number.xreplace({root: _isolated(root).approximation(digits) for root in inner})
        return value if value.is_Rational else sp.Rational(value.evalf(digits))

    # The terms of a long polynomial cancel, so the roots may need many more digits than the result.
    digits, rough = _FIRST_DIGITS, with_roots_to(_FIRST_DIGITS)
    while abs((fine := with_roots_to(digits := 2 * digits)) - rough) > _SETTLED * max(abs(fine), _SETTLED**5):
        rough = fine
    return fine
