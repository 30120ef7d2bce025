"""Where an expression is 0, as values of one symbol at a time: p*(1 - p - q) is 0 where p = 0, and where p = 1 - q."""

from functools import lru_cache
from itertools import product

import sympy as sp

from mdpsolve.algebra.symbolic.rational_functions import FunctionField, RationalFunction, factored

_MOST_SIDES = 6


def factors_above(function: RationalFunction) -> list[sp.Expr]:
    return [function.field.polynomial_to_sympy(factor) for factor, _ in factored(function.above)[1]]


@lru_cache(maxsize=1024)
def zeros_of(expression: sp.Expr, bounded: frozenset[sp.Expr]) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """At each zero, some symbol has one of these values. None if that cannot be had. The `bounded` are from 0 to 1."""
    zeros: list[tuple[sp.Expr, sp.Expr]] = []
    for factor in filter(lambda x: x.free_symbols, factors_above(FunctionField([expression]).element(expression))):
        symbols = sorted(factor.free_symbols, key=str)
        lines = [(x, *line.all_coeffs()) for x in symbols if (line := factor.as_poly(x)) and line.degree() == 1]
        if len(lines) == len(symbols) <= _MOST_SIDES and bounded.issuperset(symbols):
            corners = [dict(zip(symbols, ends, strict=True)) for ends in product(sp.Range(2), repeat=len(symbols))]
            # Linear in each symbol and of one sign, as 1 - p*q is, it is 0 only on sides that meet where it is 0.
            if {sp.sign(factor.xreplace(corner)) for corner in corners} - {0} in ({1}, {-1}):
                zeros += [side for corner in corners if factor.xreplace(corner) == 0 for side in corner.items()]
                continue
        # Dividing by the slope loses no zero, unless the slope and the rest can both be 0.
        if solved := [(x, -rest / slope) for x, slope, rest in lines if slope.is_nonzero or rest.is_nonzero]:
            zeros.append(solved[0])
            continue
        roots = sp.solveset(factor, symbols[0], sp.Reals) if len(symbols) == 1 else sp.Reals
        if not (roots.is_FiniteSet and all(root.is_Rational for root in roots)):
            return None
        zeros += [(symbols[0], root) for root in roots]
    return zeros
