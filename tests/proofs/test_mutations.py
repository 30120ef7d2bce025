"""Every step and every claim, with each sign, each exponent and each direction changed in turn."""

from dataclasses import replace

import pytest

from proofs.checker.language import Chain, ProofError
from proofs.checker.verify import check_step
from proofs.formulas import latex
from tests.proofs.changes import OPPOSITE, exponent_changes, fault_of, proved, sign_changes, without

each_proof = pytest.mark.parametrize("verdict", proved(), ids=lambda verdict: verdict.result.title)


def changed_terms(term):
    return [*sign_changes(term), *exponent_changes(term)]


def changed_relations(relation):
    return [OPPOSITE[relation], "="] if relation in OPPOSITE else []


def first_steps(result):
    branches = [[part] if isinstance(part, Chain) else vars(part).values() for part in result.proof]
    return [chain.steps[0] for branch in branches for chain in branch if isinstance(chain, Chain)]


def step_mutants(result, checked):
    """Pairs of a line before and a step. The first step of a chain also answers for the chain's start."""
    before, step = checked.before, checked.step
    is_first = any(step is first for first in first_steps(result))
    return [
        *((term, step) for term in changed_terms(before) if is_first),
        *((before, replace(step, term=term)) for term in changed_terms(step.term)),
        *((before, replace(step, relation=relation)) for relation in changed_relations(step.relation)),
    ]


def claim_mutants(claim):
    return [
        *(replace(claim, left=term) for term in changed_terms(claim.left)),
        *(replace(claim, right=term) for term in changed_terms(claim.right)),
        *(replace(claim, relation=relation) for relation in changed_relations(claim.relation)),
    ]


def is_accepted(scope, before, step):
    try:
        check_step(scope, before, step)
    except ProofError:
        return False
    return True


@each_proof
def test_a_step_with_a_sign_or_an_exponent_changed_is_refused_at_that_step(verdict):
    assert verdict.steps
    for checked in verdict.steps:
        mutants = step_mutants(verdict.result, checked)
        assert mutants
        assert is_accepted(checked.scope, checked.before, checked.step)
        survivors = [(before, step) for before, step in mutants if is_accepted(checked.scope, before, step)]
        assert not [(latex(before), step.relation, latex(step.term)) for before, step in survivors]


@each_proof
def test_a_step_needs_every_one_of_its_reasons(verdict):
    for checked in verdict.steps:
        for reason in checked.step.reasons:
            others = [other for other in checked.step.reasons if other is not reason]
            assert not is_accepted(checked.scope, checked.before, replace(checked.step, reasons=others))


@each_proof
def test_the_right_steps_do_not_prove_a_changed_claim(verdict):
    result = verdict.result
    assert not fault_of(result)
    for name, claim in result.claims.items():
        for mutant in claim_mutants(claim):
            assert fault_of(replace(result, claims={**result.claims, name: mutant})), mutant


def test_a_proof_needs_every_one_of_its_hypotheses():
    weakened = [without(verdict.result, name) for verdict in proved() for name in verdict.result.hypotheses]
    assert weakened
    assert [result.title for result in weakened if not fault_of(result)] == []
