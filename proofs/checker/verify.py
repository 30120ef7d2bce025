"""Checking: each step against its reasons, each chain against its claim, and each result against those before it.

Every reason yields a statement, whose slack is 0 or at least 0. A step holds if its own slack, less theirs, is
identically 0. So nothing is searched for, and a step that is true for other reasons than it gives is refused.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import sympy as sp

from proofs.checker.algebra import is_zero
from proofs.checker.language import (
    INDUCTIVE,
    Cases,
    Chain,
    Induction,
    ProofError,
    Relation,
    Result,
    Statement,
    Step,
)
from proofs.checker.rules import derive, follows
from proofs.checker.scope import Scope
from proofs.checker.terms import LEAST, Sort, Term, sort_of
from proofs.notation import T_of, T_star, pi


@dataclass(frozen=True)
class CheckedStep:
    scope: Scope
    before: Term
    step: Step


@dataclass
class Verdict:
    result: Result
    steps: list[CheckedStep] = field(default_factory=list)
    fault: str = ""


def check_all(results: Iterable[Result]) -> list[Verdict]:
    """A result that fails is not available to the later ones."""
    earlier: dict[str, Result] = {}
    verdicts = []
    for result in results:
        verdicts.append(check_result(result, earlier))
        if not verdicts[-1].fault:
            earlier = earlier | dict.fromkeys(result.claims, result)
    return verdicts


def check_result(result: Result, earlier: Mapping[str, Result]) -> Verdict:
    verdict = Verdict(result)
    try:
        scope = Scope(earlier, frozenset(result.fixed))
        for name, hypothesis in result.hypotheses.items():
            scope.require_meaning(hypothesis)
            scope = scope.knowing(name, hypothesis)
        for name, claim in result.claims.items():
            scope.require_unused(name)
            scope.require_meaning(claim)
        if not result.assumed:
            _check_proof(scope, verdict)
    except ProofError as error:
        verdict.fault = str(error)
    return verdict


def check_step(scope: Scope, before: Term, step: Step) -> CheckedStep:
    scope = replace(scope, used=[])
    goal = Statement(before, step.relation, step.term)
    scope.require_meaning(goal)
    facts = [derive(scope, reason) for reason in step.reasons]
    if goal.strict or (goal.relation == "=" and any(fact.relation != "=" for fact in facts)):
        raise ProofError(f"these reasons cannot show {goal.relation!r}")
    # An equation may be read in either direction.
    readings = [(fact.slack, -fact.slack) if fact.relation == "=" else (fact.slack,) for fact in facts]
    if not any(is_zero(goal.slack - sp.Add(*slacks)) for slacks in product(*readings)):
        raise ProofError("the two sides do not differ by what the reasons say")
    return CheckedStep(scope, before, step)


def _check_proof(scope: Scope, verdict: Verdict) -> None:
    claims, shown = verdict.result.claims, []
    for part in verdict.result.proof:
        if isinstance(part, Chain):
            shown.append(_check_chain(scope, part, verdict))
            scope = scope.knowing(part.name, shown[-1]) if part.name else scope
            continue
        if part.claim not in claims or part.variable in scope.fixed:
            raise ProofError(f"{part.claim!r} is not a claim about every {part.variable}")
        shown.append(claims[part.claim])
        for inner, chain, value in _branches(scope, part, shown[-1]):
            if not follows(shown[-1].at({part.variable: value}), [_check_chain(inner, chain, verdict)]):
                raise ProofError(f"the steps do not lead to {part.claim!r} at {value}")
    for name, claim in claims.items():
        if not follows(claim, shown):
            raise ProofError(f"the steps do not lead to {name!r}")


def _branches(scope: Scope, part: Induction | Cases, claim: Statement) -> list[tuple[Scope, Chain, Term]]:
    """What each chain may assume, and the value of the variable at which it must reach the claim."""
    sort = sort_of(part.variable)
    if isinstance(part, Induction) and sort in LEAST:
        inductive = replace(scope, fixed=scope.fixed | {part.variable}).knowing(INDUCTIVE, claim)
        return [(scope, part.base, sp.Integer(LEAST[sort])), (inductive, part.step, part.variable + 1)]
    # T_pi stands for the operator of any policy only if nothing else is said of pi.
    if isinstance(part, Cases) and sort == Sort.OPERATOR and pi not in scope.fixed | claim.variables:
        return [(scope, part.expectation, T_of(pi)), (scope, part.optimality, T_star)]
    raise ProofError(f"the branches do not cover every {part.variable}")


def _check_chain(scope: Scope, chain: Chain, verdict: Verdict) -> Statement:
    directions: set[Relation] = {step.relation for step in chain.steps if step.relation != "="}
    if len(directions) > 1:
        raise ProofError("a chain has inequalities in both directions")
    last = chain.start
    for step in chain.steps:
        try:
            verdict.steps.append(check_step(scope, last, step))
        except ProofError as error:
            raise ProofError(f"step {len(verdict.steps) + 1}: {error}") from None
        last = step.term
    conclusion = Statement(chain.start, directions.pop() if directions else "=", last)
    scope.require_meaning(conclusion)
    return conclusion
