"""The normal form against plain arithmetic: random terms, worked out by loops over a few states."""

import math
import random
from fractions import Fraction

import pytest
import sympy as sp

from proofs.checker.algebra import is_zero, normal
from proofs.checker.terms import Absolute, Largest, Series, Sort, Total, function, substitute
from proofs.notation import R, gamma, j, k, n, s, s1, x

STATES = range(3)
f = function("f", "f(#0, #1)", [Sort.STATE, Sort.STATE])


def random_term(rng, depth):
    state, index = rng.choice([s, s1, x]), rng.choice([j, k])
    if not depth:
        return rng.choice([f(state, rng.choice([s, s1, x])), R(index + 1), gamma ** (index + n + 1), sp.Integer(-2)])
    first, second = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    with sp.evaluate(False):
        mixed = rng.choice([first + second, first - second, first * second, first / (n + 1) + second])
        series = Series(index, mixed, *rng.choice([(0, n), (1, n), (n, n + 1), (1, 0)]))
        return rng.choice([mixed, Total(state, mixed), Largest(state, mixed), Absolute(mixed), series])


def worked_out(term, at):
    if term.is_Rational:
        return Fraction(term.p, term.q)
    if term.is_Symbol or term == gamma:
        return Fraction(at[term])
    if term.func in (Total, Largest, Series):
        bound, body, *limits = term.args
        span = range(int(worked_out(limits[0], at)), int(worked_out(limits[1], at)) + 1) if limits else STATES
        return (max if term.func == Largest else sum)(worked_out(body, at | {bound: place}) for place in span)
    parts = [worked_out(argument, at) for argument in term.args]
    if term.func in (f, R):
        return Fraction(random.Random(str(parts)).randint(-9, 9))
    operations = {sp.Add: sum, sp.Mul: math.prod, sp.Pow: lambda pair: pow(*pair), Absolute: lambda one: abs(*one)}
    return operations[term.func](parts)


@pytest.mark.parametrize("discount", [0, Fraction(2, 3)])
def test_the_normal_form_and_substitution_keep_a_term_s_value(discount):
    rng = random.Random(1)
    for _ in range(100):
        term = random_term(rng, 3)
        at = {symbol: rng.choice(STATES) for symbol in (s, s1, x, j, k, n)} | {gamma: discount}
        assert worked_out(normal(term), at) == worked_out(term, at), term
        moved = at | {s: at[s1], j: at[k] + 1}
        assert worked_out(substitute(term, {s: s1, j: k + 1}), at) == worked_out(term, moved), term


def test_the_name_of_a_bound_variable_does_not_matter_but_its_place_does():
    nested = normal(Total(s, Largest(s1, f(s, s1))))
    assert is_zero(nested - normal(Total(s1, Largest(x, f(s1, x)))))
    assert not is_zero(nested - normal(Total(s, Largest(s1, f(s1, s)))))
    assert not is_zero(nested - normal(Total(s, Largest(s, f(s, s)))))
