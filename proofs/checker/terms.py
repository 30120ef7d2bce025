"""Terms: SymPy expressions whose variables and functions have sorts, with sums and maxima that bind a variable.

A sum over the states never lists them, so what is proved about it holds however many there are. Policies, value
functions and operators are terms too, so applying a theorem to one of them is plain substitution.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import Any, TypeAlias

import sympy as sp

Term: TypeAlias = Any


class Sort(StrEnum):
    NUMBER = "number"
    WHOLE = "whole number"
    COUNT = "positive whole number"
    STATE = "state"
    ACTION = "action"
    REWARD = "reward"
    POLICY = "policy"
    VALUES = "function of the state"
    OPERATOR = "Bellman operator"
    RETURN = "return"
    # Apart from STATE and ACTION, or one could put S_t for s in a condition "S_t = s".
    VISITED_STATE = "random state"
    TAKEN_ACTION = "random action"


LEAST = {Sort.WHOLE: 0, Sort.COUNT: 1}
FINITE = {Sort.STATE, Sort.ACTION, Sort.REWARD}
NUMERIC = {Sort.NUMBER, Sort.REWARD, *LEAST}

# A binder's arguments are its variable and its body. Those of a series go on with its first and last index.
Total, Largest, Series = BINDERS = sp.Function("Total"), sp.Function("Largest"), sp.Function("Series")


def variable(latex: str, sort: Sort) -> Term:
    known = {Sort.WHOLE: {"integer": True, "nonnegative": True}, Sort.COUNT: {"integer": True, "positive": True}}
    return sp.Symbol(f"{latex}:{sort}", **known.get(sort, {}))


def function(name: str, layout: str, takes: Sequence[Sort], gives: Sort = Sort.NUMBER) -> Any:
    """A function about which nothing is known. In `layout`, its LaTeX, #0 stands for the first argument."""
    return sp.Function(name, layout=layout, takes=tuple(takes), gives=gives)


Absolute = function("Absolute", r"\bigl\lvert #0 \bigr\rvert", [Sort.NUMBER])
HOLE = function("Hole", r"\square", [])()


def name_of(symbol: Term) -> str:
    return str(symbol.name.rpartition(":")[0])


def sort_of(term: Term) -> Sort:
    return Sort(term.name.rpartition(":")[2]) if term.is_Symbol else getattr(term, "gives", Sort.NUMBER)


def rebuilt(term: Term, arguments: Sequence[Term]) -> Term:
    """The same operation on other arguments, with nothing cancelled or reordered."""
    return term.func(*arguments, evaluate=False) if arguments else term


@cache
def free_variables(term: Term) -> frozenset[Term]:
    if term.is_Symbol:
        return frozenset([term])
    if term.func in BINDERS:
        bound, body, *limits = term.args
        return (free_variables(body) - {bound}).union(*map(free_variables, limits))
    return frozenset().union(*map(free_variables, term.args))


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free variables, all at once. A binder that would capture a variable of a value gets a new name."""
    values = {symbol: value for symbol, value in values.items() if symbol in free_variables(term)}
    if not values:
        return term
    if term.is_Symbol:
        return values[term]
    if term.func not in BINDERS:
        return rebuilt(term, [substitute(argument, values) for argument in term.args])
    bound, body, *limits = term.args
    taken = free_variables(term).union(*map(free_variables, values.values()))
    fresh = bound
    while fresh in taken:
        fresh = variable(name_of(fresh) + "~", sort_of(bound))
    return term.func(fresh, substitute(body, {**values, bound: fresh}), *(substitute(end, values) for end in limits))


def fill(context: Term, term: Term) -> Term:
    """Put a term in the hole. Here the binders around the hole are meant to capture its variables."""
    return term if context == HOLE else rebuilt(context, [fill(argument, term) for argument in context.args])
