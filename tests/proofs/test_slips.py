"""Mistakes found in lecture notes. Each is made throughout its proof, as an author who believed it would make it."""

from dataclasses import replace

import pytest
import sympy as sp

from proofs.checker.language import Statement
from proofs.checker.terms import Sort, function
from proofs.checker.verify import check_result
from proofs.notation import A, S, a, gamma, n, pi, s, s1, t
from proofs.sections.greedy import epsilon, is_greedy, m, ties
from proofs.sections.returns import N, Q_visited, end, estimate, sample
from tests.proofs.changes import before, fault_of, rewritten, stating, without

DOES_NOT_FOLLOW = "the two sides do not differ by what the reasons say"


def test_the_next_state_in_the_monte_carlo_update_gives_no_mean():
    update, mean = stating("update"), stating("mean")
    with sp.evaluate(False):
        for count, old in [(N, N - 1), (1, 0), (N + 1, N)]:
            brackets = [sample(count, s) - estimate(old, state) for state in (s, s1)]
            update, mean = rewritten([update, mean], *brackets)
    assert update.claims["update"].right.has(s1)
    assert check_result(mean, before("mean") | {"update": update}).fault == f"step 2: {DOES_NOT_FOLLOW}"


def test_the_table_cannot_be_read_without_an_action():
    with sp.evaluate(False):
        wrong = rewritten(stating("n-step"), Q_visited(S(t + n), A(t + n)), Q_visited(S(t + n)))
    assert "declared number of arguments" in fault_of(wrong)


def test_a_return_that_bootstraps_from_the_state_alone_is_not_sarsa():
    of_state = function("of_state", "Q(#0)", [Sort.VISITED_STATE])
    with sp.evaluate(False):
        wrong = rewritten(stating("n-step"), Q_visited(S(t + n), A(t + n)), of_state(S(t + n)))
    assert not fault_of(wrong)
    assert check_result(stating("SARSA"), before("SARSA") | {"n-step": wrong}).fault == f"step 1: {DOES_NOT_FOLLOW}"


def test_the_last_reward_is_not_discounted_from_the_start_of_the_episode():
    with sp.evaluate(False):
        wrong = rewritten(stating("full return"), gamma ** (end - t - 1), gamma ** (end - 1))
    assert fault_of(wrong) == f"step 6: {DOES_NOT_FOLLOW}"


@pytest.mark.parametrize("claim", ["improvement inequality", "gain"])
def test_improvement_needs_an_epsilon_soft_policy(claim):
    fault = fault_of(without(stating(claim), "epsilon-soft"))
    assert fault.startswith("step 3:")
    assert fault.endswith("is not known to be at least 0")


def test_the_middle_line_of_the_improvement_inequality_needs_epsilon_below_1():
    theorem = stating("improvement inequality")
    wrong = replace(theorem, hypotheses={**theorem.hypotheses, "sometimes greedy": Statement(epsilon, "<=", 1)})
    assert fault_of(wrong).startswith("step 2: the denominator")


def test_tied_actions_cannot_each_take_the_whole_greedy_share():
    with sp.evaluate(False):
        wrong = rewritten(stating("sums to 1"), is_greedy(pi, s, a) / ties(pi, s), is_greedy(pi, s, a))
        wrong = rewritten(wrong, (1 - epsilon) / ties(pi, s), 1 - epsilon)
        assert wrong.claims["greedy is soft"].left == epsilon / m + (1 - epsilon) * is_greedy(pi, s, a)
    assert fault_of(wrong) == f"step 2: {DOES_NOT_FOLLOW}"
