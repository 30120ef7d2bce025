"""False or meaningless arguments, each of which needs just one of the checker's guards to be missing."""

from dataclasses import replace

import pytest
import sympy as sp

from proofs.checker.language import (
    INDUCTIVE,
    BelowAbsolute,
    BelowMaximum,
    BothSigns,
    By,
    Cases,
    Chain,
    Induction,
    Kind,
    Result,
    Sign,
    Split,
    Statement,
    Step,
)
from proofs.checker.terms import HOLE, Absolute, Largest, Series, Total
from proofs.checker.verify import check_all, check_result
from proofs.notation import R, S, T, T_of, T_star, Y, a, a1, backed_up, chance, gamma, k, n, pi, q, s, s1, u, value, w
from proofs.sections.setting import DISCOUNTED
from tests.proofs.changes import before, fault_of, stating

ZERO = sp.Integer(0)


def fault(claim, *proof, fixed=(), **hypotheses):
    result = Result(Kind.THEOREM, "", "", {"claim": claim}, fixed, hypotheses, proof)
    return check_result(result, before("error reduction")).fault


def in_one_step(left, relation, right, *reasons, **setting):
    claim = Statement(left, relation, right)
    return fault(claim, Chain(claim.left, [Step(relation, right, reasons)]), **setting)


def test_a_theorem_without_steps_is_not_proved():
    assert "do not lead to" in fault(Statement(Y, "=", Y))


def test_true_steps_about_something_else_prove_nothing():
    assert "do not lead to" in fault(Statement(Y, "=", 0), Chain(Y, [Step("=", Y)]))


@pytest.mark.parametrize("relation", ["=", "<", ">="])
def test_an_inequality_proves_only_itself(relation):
    chain = Chain(Y, [Step("<=", Absolute(Y), [BelowAbsolute(Y)])])
    assert not fault(Statement(Y, "<=", Absolute(Y)), chain)
    assert "do not lead to" in fault(Statement(Y, relation, Absolute(Y)), chain)


def test_a_step_cannot_be_strict():
    assert "cannot show" in in_one_step(Y, "<", Absolute(Y), BelowAbsolute(Y))


def test_a_chain_cannot_go_up_and_down():
    steps = [Step("<=", Absolute(Y), [BelowAbsolute(Y)]), Step(">=", -Y, [BelowAbsolute(-Y)])]
    assert "both directions" in fault(Statement(Y, "<=", -Y), Chain(Y, steps))


@pytest.mark.parametrize("name", ["claim", "error reduction", "ordered", "one side", INDUCTIVE])
def test_a_proof_cannot_use_itself_a_later_result_or_a_line_of_another_proof(name):
    assert "is not a hypothesis" in in_one_step(Y, "=", 0, By(name))


def test_a_result_that_failed_cannot_be_used():
    false = Result(Kind.LEMMA, "", "", {"false": Statement(Y, "=", 0)})
    using = replace(false, claims={"again": false.claims["false"]}, proof=[Chain(Y, [Step("=", 0, [By("false")])])])
    assert "is not a hypothesis" in check_all([false, using])[1].fault


def test_a_name_cannot_be_used_twice():
    assert "is taken" in in_one_step(Y, "=", Y, v=Statement(Y, "=", Y))


def test_a_theorem_applies_only_where_its_hypotheses_hold():
    goal = backed_up(T, u), "<=", backed_up(T, w), By("monotone")
    ordered = Statement(value(u, s), "<=", value(w, s))
    assert not in_one_step(*goal, fixed=[u, w], premise=ordered)
    assert "not known here" in in_one_step(*goal, fixed=[u, w])
    assert "not known here" in in_one_step(*goal, fixed=[u, w], premise=replace(ordered, relation=">="))
    assert "for all values" in in_one_step(*goal, fixed=[u, w, s], premise=ordered)


def test_a_weak_inequality_does_not_meet_a_strict_hypothesis():
    theorem = stating("unique")
    weaker = dict.fromkeys(DISCOUNTED, Statement(gamma, "<=", 1))
    assert "not known here" in fault_of(replace(theorem, hypotheses={**theorem.hypotheses, **weaker}))


def test_what_is_known_of_one_state_is_not_known_of_all():
    setting = {"fixed": [u, s], "here": Statement(value(u, s), "=", 0)}
    assert "fixed values" in in_one_step(value(u, s1), "=", 0, By("here", {s: s1}), **setting)
    assert "cannot run over" in in_one_step(Total(s, value(u, s)), "=", 0, By("here").within(Total(s, HOLE)), **setting)


def test_substitution_does_not_capture_a_variable():
    shared = Statement(Total(a, q(pi, s, a) * q(pi, s, a1)), "=", 1)
    squares = Total(a, q(pi, s, a) * q(pi, s, a))
    assert "do not differ" in in_one_step(squares, "=", 1, By("shared", {a1: a}), fixed=[pi], shared=shared)


@pytest.mark.parametrize("values", [{s: a}, {s: S(0)}, {n: -1}, {n: k - 1}, {n: gamma}, {gamma: a}])
def test_a_variable_takes_only_values_of_its_sort(values):
    assert "is not known to be a" in in_one_step(Y, "=", Y, By("n-step", values))


def test_a_constant_cannot_be_replaced():
    assert "do not differ" in in_one_step(-1, ">=", 0, By("gamma is not negative", {gamma: -1}))


@pytest.mark.parametrize("context", [-HOLE, Y * HOLE, HOLE**2, Absolute(HOLE), HOLE * Absolute(HOLE), Y])
def test_an_inequality_goes_only_into_an_increasing_context(context):
    assert "is not known to" in in_one_step(Y, "<=", Y, BelowAbsolute(Y).within(context))


def test_a_sign_must_follow_from_what_is_stated():
    assert not in_one_step(gamma**n * chance(pi, a1, s1), ">=", 0, Sign(gamma**n * chance(pi, a1, s1)))
    assert "at least 0" in in_one_step(q(pi, s, a), ">=", 0, Sign(q(pi, s, a)))
    assert "at least 0" in in_one_step(1 - gamma, ">=", 0, Sign(1 - gamma))


def test_an_absolute_value_needs_one_bound_on_both_signs():
    assert "one bound" in in_one_step(Absolute(Y), "<=", Absolute(Y), BothSigns(BelowAbsolute(Y), BelowAbsolute(Y)))
    bounds = {"plus": Statement(Y, "<=", 1), "minus": Statement(-Y, "<=", 2)}
    assert "one bound" in in_one_step(Absolute(Y), "<=", 1, BothSigns(By("plus"), By("minus")), fixed=[Y], **bounds)


def test_a_sum_is_not_a_maximum():
    total = Total(s, value(u, s))
    assert "no rule" in in_one_step(value(u, s), "<=", total, BelowMaximum(total))


def test_a_maximum_is_not_linear():
    assert "do not differ" in in_one_step(Largest(s, -value(u, s)), "=", -Largest(s, value(u, s)))


@pytest.mark.parametrize("denominator", [Y, gamma, n, 1 - gamma])
def test_a_denominator_that_may_be_zero_does_not_cancel(denominator):
    with sp.evaluate(False):
        quotient = denominator / denominator
    assert "denominator" in in_one_step(quotient, "=", 1)
    assert not in_one_step(quotient, "=", 1, fixed=[Y, n], positive=Statement(denominator, ">", 0))


@pytest.mark.parametrize("term", [gamma ** (n - 1), Series(k, R(k), 0, n - 2), R(n - 1), Total(n, R(n)), sp.oo])
def test_a_term_without_a_meaning_does_not_even_equal_itself(term):
    assert in_one_step(term, "=", term)


def test_a_series_splits_only_inside_its_range():
    assert "whole number" in in_one_step(Y, "=", Y, Split(Series(k, R(k), 0, n), n + 1))


def test_induction_needs_the_base_and_the_step():
    claim, trivial = Statement(R(n), "=", 0), Chain(ZERO, [Step("=", 0)])
    base = Chain(R(0), [Step("=", 0, [By("first")])])
    step = Chain(R(n + 1), [Step("=", 0, [By("next"), By(INDUCTIVE)])])
    known = {"first": Statement(R(0), "=", 0), "next": Statement(R(n + 1), "=", R(n))}
    assert not fault(claim, Induction("claim", n, base, step), **known)
    assert "do not lead to" in fault(claim, Induction("claim", n, trivial, step), **known)
    assert "do not lead to" in fault(claim, Induction("claim", n, base, trivial), **known)
    assert "not a claim about every" in fault(claim, Induction("claim", n, base, step), fixed=[n], **known)
    circular_base = Chain(R(0), [Step("=", 0, [By(INDUCTIVE, {n: 0})])])
    assert "is not a hypothesis" in fault(claim, Induction("claim", n, circular_base, step), **known)
    circular_step = Chain(R(n + 1), [Step("=", 0, [By(INDUCTIVE, {n: n + 1})])])
    assert "fixed values" in fault(claim, Induction("claim", n, base, circular_step), **known)


def test_induction_is_over_whole_numbers():
    trivial = Chain(ZERO, [Step("=", 0)])
    assert "do not cover" in fault(Statement(Y, "=", 0), Induction("claim", Y, trivial, trivial))


def test_both_operators_need_their_own_case():
    lemma = stating("lead")
    (cases,) = lemma.proof
    assert "do not lead to" in fault_of(replace(lemma, proof=[replace(cases, optimality=cases.expectation)]))


def test_one_policy_does_not_stand_for_all_of_them():
    claim = Statement(backed_up(T, u), ">=", backed_up(T_of(pi), u))
    same = Chain(claim.right, [Step("=", claim.right)])
    best = Chain(backed_up(T_star, u), [Step(">=", claim.right, [By("best backup")])])
    assert "do not cover" in fault(claim, Cases("claim", T, same, best))
