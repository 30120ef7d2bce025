"""Identities: a normal form under which equal-looking sums of any length become the same SymPy expression.

Products are multiplied out. A sum is linear, so it splits term by term and gives up every factor that does not hold
its variable. A maximum gives up every such term. What stays under a binder is an unknown to SymPy, and an identity
holds if the difference of its sides is the zero rational function of those unknowns.
"""

from functools import cache
from itertools import product

import sympy as sp

from proofs.checker.terms import (
    BINDERS,
    Absolute,
    Largest,
    Series,
    Term,
    Total,
    sort_of,
    substitute,
    variable,
)


def is_zero(difference: Term) -> bool:
    """Whether a sum of normal forms vanishes wherever its denominators do not."""
    if difference == 0:
        return True
    has_denominator = any(power.exp.is_negative for power in difference.atoms(sp.Pow))
    return has_denominator and bool(normal(sp.numer(sp.together(difference))) == 0)


@cache
def normal(term: Term) -> Term:
    if not term.args:
        return term
    if term.func == Series:
        return _series(*term.args)
    if term.func == Total:
        return _linear(Total, term.args[0], normal(term.args[1]))
    if term.func == Largest:
        outside, inside = normal(term.args[1]).as_independent(term.args[0], as_Add=True)
        return outside if inside == 0 else outside + _bind(Largest, term.args[0], inside)
    arguments = [normal(argument) for argument in term.args]
    if term.func == Absolute:
        # Picking one of |x| and |-x| would depend on the names of bound variables. Their mean does not.
        return (Absolute(arguments[0]) + Absolute(-arguments[0])) / 2
    if term.is_Mul:
        return sp.Add(*(sp.Mul(*factors) for factors in product(*map(sp.Add.make_args, arguments))))
    if term.is_Pow:
        return sp.expand(sp.Pow(*arguments), deep=False)
    return term.func(*arguments)


def _series(index: Term, body: Term, first: Term, last: Term) -> Term:
    """Count from 0, so that a shift of the index changes nothing, and write out a series of known length."""
    length = normal(last) - normal(first) + 1
    if length.is_Integer:
        return sp.Add(*(normal(substitute(body, {index: normal(first) + place})) for place in range(length)))
    shifted = normal(substitute(body, {index: normal(first) + index}))
    return _linear(Series, index, shifted, sp.Integer(0), length - 1)


def _linear(binder: Term, bound: Term, body: Term, *limits: Term) -> Term:
    parts = (summand.as_independent(bound, as_Add=False) for summand in sp.Add.make_args(body))
    return sp.Add(*(outside * _bind(binder, bound, inside, *limits) for outside, inside in parts))


def _bind(binder: Term, bound: Term, body: Term, *limits: Term) -> Term:
    """Name the variable for the depth of binders below it, which makes the name canonical and safe from capture."""
    canonical = variable(f"#{_depth(body)}", sort_of(bound))
    return binder(canonical, body.xreplace({bound: canonical}), *limits)


@cache
def _depth(term: Term) -> int:
    return int(term.func in BINDERS) + max(map(_depth, term.args), default=0)
