"""The rules of inference: the statement that each kind of reason yields, and when one statement gives another."""

from collections.abc import Iterable

import sympy as sp

from proofs.checker.algebra import is_zero, normal
from proofs.checker.language import (
    BelowAbsolute,
    BelowMaximum,
    BothSigns,
    By,
    ProofError,
    Reason,
    Result,
    Sign,
    Split,
    Statement,
    Within,
)
from proofs.checker.scope import Scope
from proofs.checker.terms import (
    BINDERS,
    HOLE,
    Absolute,
    Largest,
    Series,
    Sort,
    Term,
    fill,
    free_variables,
    sort_of,
    substitute,
)


def derive(scope: Scope, reason: Reason) -> Statement:
    match reason:
        case By():
            return _instance(scope, reason)
        case Within(inner, context):
            return _within(scope, derive(scope, inner), context)
        case Sign(term):
            scope.require_sort(term, Sort.NUMBER)
            _require_nonnegative(scope, term)
            return Statement(0, "<=", term)
        case BelowMaximum(maximum, where) if maximum.func == Largest:
            bound, body = maximum.args
            where = bound if where is None else where
            scope.require_sort(maximum, Sort.NUMBER)
            scope.require_sort(where, sort_of(bound))
            return Statement(substitute(body, {bound: where}), "<=", maximum)
        case BelowAbsolute(term):
            scope.require_sort(term, Sort.NUMBER)
            return Statement(term, "<=", Absolute(term))
        case BothSigns(plus, minus):
            (term, bound), (negated, other_bound) = derive(scope, plus).ascending, derive(scope, minus).ascending
            if not (is_zero(normal(term) + normal(negated)) and is_zero(normal(bound) - normal(other_bound))):
                raise ProofError("the two statements do not put one bound on a term and on its negative")
            return Statement(Absolute(term), "<=", bound)
        case Split(series, after) if series.func == Series:
            index, body, first, last = series.args
            parts = sp.Add(Series(index, body, first, after), Series(index, body, after + 1, last), evaluate=False)
            statement = Statement(series, "=", parts)
            scope.require_meaning(statement)
            return statement
    raise ProofError(f"no rule applies to {reason}")


def follows(goal: Statement, facts: Iterable[Statement]) -> bool:
    """Whether the goal is one of the facts with terms moved across, or a weaker form, or two opposite inequalities."""
    slacks: list[Term] = []
    for fact in facts:
        if fact.strict or not goal.strict:
            slacks += [fact.slack, -fact.slack] if fact.relation == "=" else [fact.slack]
    needed = [goal.slack, -goal.slack] if goal.relation == "=" else [goal.slack]
    return all(any(is_zero(slack - wanted) for slack in slacks) for wanted in needed)


def _instance(scope: Scope, reason: By) -> Statement:
    values = {symbol: sp.sympify(value, strict=True) for symbol, value in reason.values.items()}
    for symbol, value in values.items():
        scope.require_sort(value, sort_of(symbol))
    scope.used.append(reason.name)
    if reason.name in scope.local:
        if scope.fixed & values.keys():
            raise ProofError(f"{reason.name!r} is known only at the fixed values of its variables")
        return scope.local[reason.name].at(values)
    if reason.name not in scope.earlier:
        raise ProofError(f"{reason.name!r} is not a hypothesis, an earlier line or an earlier result")
    result = scope.earlier[reason.name]
    _meet_hypotheses(scope, reason, result, {symbol: values.get(symbol, symbol) for symbol in result.fixed})
    return result.claims[reason.name].at(values)


def _meet_hypotheses(scope: Scope, reason: By, result: Result, values: dict[Term, Term]) -> None:
    given = [derive(scope, helper) for helper in reason.given]
    particular = scope.fixed.union(*map(free_variables, values.values()))
    for name, hypothesis in result.hypotheses.items():
        if (hypothesis.variables - values.keys()) & particular:
            raise ProofError(f"{reason.name!r} needs {name!r} for all values of a variable that is not free here")
        goal = hypothesis.at(values)
        if not follows(goal, given):
            source = next((line for line, fact in scope.local.items() if follows(goal, [fact])), None)
            if source is None:
                raise ProofError(f"{reason.name!r} needs {name!r}, which is not known here")
            scope.used.append(source)


def _within(scope: Scope, fact: Statement, context: Term) -> Statement:
    smaller, larger = (fill(context, side) for side in fact.ascending)
    statement = Statement(smaller, "=" if fact.relation == "=" else "<=", larger)
    scope.require_meaning(statement)
    if fact.relation != "=":
        _require_increasing(scope, context)
    return statement


def _require_increasing(scope: Scope, context: Term) -> None:
    if context == HOLE:
        return
    holding = [part for part in context.args if part.has(HOLE)]
    in_body = context.func in BINDERS and holding == [context.args[1]]
    if len(holding) != 1 or not (context.is_Add or context.is_Mul or in_body):
        raise ProofError(f"{context} is not known to increase with its hole")
    if context.is_Mul:
        for weight in context.args:
            if weight not in holding:
                _require_nonnegative(scope, weight)
    _require_increasing(scope, holding[0])


def _require_nonnegative(scope: Scope, term: Term) -> None:
    if not scope.is_nonnegative(term):
        raise ProofError(f"{term} is not known to be at least 0")
