"""SymPy objects assembled from their parts, as they stand. No other module uses SymPy's private constructors.

The public ones sort, simplify and compare numerically. That can take longer than the solving did, and it loses the
order of an equation's terms. The tests compare each function with its public twin, so that a change in SymPy shows.
"""

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from typing import Any, TypeVar, cast

import sympy as sp

S = TypeVar("S", bound=sp.Symbol)
B = TypeVar("B", bound=sp.Basic)


def _commuting(kind: type[sp.Expr], *parts: sp.Expr) -> sp.Expr:
    """A product or a power of at least two parts."""
    made: Any = sp.Basic.__new__(kind, *parts)
    made.is_commutative = True
    return made  # type: ignore[no-any-return]


def fraction(above: int, below: int = 1) -> sp.Rational:
    """From lowest terms with a positive denominator. It passes by SymPy's cache, which many values would only flush."""
    if below <= 2 and -1 <= above <= 1:
        return sp.Rational.from_coprime_ints(above, below)  # SymPy knows these by their identity
    number: Any = sp.Basic.__new__(sp.Integer if below == 1 else sp.Rational)
    number.p = above
    if below != 1:
        number.q = below
    return number  # type: ignore[no-any-return]


def add(terms: Sequence[sp.Expr]) -> sp.Expr:
    return sp.Add._from_args(terms)


def multiply(factors: Sequence[sp.Expr]) -> sp.Expr:
    return sp.Mul._from_args(factors)


def monomial(powers: Iterable[tuple[sp.Expr, int]]) -> tuple[sp.Expr, ...]:
    """The factors of a product of powers of symbols, in SymPy's order."""
    return tuple(_in_order(x if k == 1 else _commuting(sp.Pow, x, fraction(k)) for x, k in powers if k))


def polynomial(terms: Iterable[tuple[int, tuple[sp.Expr, ...]]]) -> sp.Expr:
    """From each term's coefficient, and its `monomial`."""
    constant, products, unlike, last = [], [], False, None
    for coefficient, factors in sorted(terms, key=lambda term: (len(term[1]), term[0])):
        if not factors:
            constant.append(fraction(coefficient))
            continue
        products.append(multiply(factors) if coefficient == 1 else _commuting(sp.Mul, fraction(coefficient), *factors))
        unlike |= coefficient in (1, -1, last)
        last = coefficient
    # Products go by their length and then their coefficient. Only if that does not settle it is SymPy asked.
    return sp.Add._from_args(constant + (_in_order(products) if unlike else products), True)


def ratio(above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """Of two polynomials without a common factor."""
    if not (above.is_Add and below.is_Add):
        return above / below
    return _commuting(sp.Mul, *_in_order([above, _commuting(sp.Pow, below, sp.S.NegativeOne)]))


def conjunction(conditions: Iterable[sp.Basic]) -> sp.Basic:
    """An `And` of conditions of which none repeats another in other words, or is its opposite."""
    parts = frozenset(part for condition in conditions for part in sp.And.make_args(condition)) - {sp.true}
    if len(parts) < 2 or sp.false in parts:
        return sp.And(*parts)
    made: Any = sp.Basic.__new__(sp.And, *sp.ordered(parts))
    made._argset = parts
    return cast(sp.Basic, made)


def _in_order(parts: Iterable[sp.Expr]) -> list[sp.Expr]:
    return sorted(parts, key=cmp_to_key(sp.Basic.compare))


def extreme(kind: type[sp.Expr], choices: Sequence[sp.Expr]) -> sp.Expr:
    """A `Max` or a `Min`. Even unevaluated, the public constructor merges equal choices, and ours stand for actions."""
    made: Any = sp.Expr.__new__(kind, *choices)
    made._argset = frozenset(choices)
    return cast(sp.Expr, made)


def interval(low: sp.Expr, high: sp.Expr, has_low: bool, has_high: bool) -> sp.Interval:
    return sp.Basic.__new__(sp.Interval, low, high, sp.S(not has_low), sp.S(not has_high))


def real_root(coefficients: Sequence[int], index: int) -> sp.Expr:
    """Of an irreducible polynomial, given from its leading coefficient down. The least real root has index 0."""
    return sp.CRootOf._new(sp.PurePoly(coefficients, sp.Symbol("x")), index)


def bare(kind: type[B], *parts: sp.Basic) -> B:
    """Of one of our own subclasses, whose parent's constructor would give an object of another class."""
    return sp.Basic.__new__(kind, *parts)


def uncached_symbol(kind: type[S], name: str) -> S:
    """A new object, where the public constructor would return an earlier one of that name."""
    return sp.Symbol.__xnew__(kind, name)
