import random
from collections import Counter
from fractions import Fraction
from itertools import islice

import pytest
import sympy as sp

import mdpsolve as ms
from tests.solvers.brute_force import BruteForce, fraction
from tests.support import model_of, small_random_model


@pytest.mark.parametrize("gamma", [Fraction(1, 2), 1])
def test_orders_regrets_and_all_optimal_policies_match_brute_force(gamma):
    seen = Counter()
    for seed in range(250):
        mdp = small_random_model(seed)
        oracle = BruteForce(mdp)
        best = oracle.optimum(gamma)
        if gamma == 1 and oracle.has_no_answer(best):
            continue
        totals = [(policy, oracle.evaluate(policy, gamma)) for policy in oracle.policies()]
        optimal = [policy for policy, v in totals if v == best]
        listed = list(ms.optimal_policies(mdp, gamma))
        assert ms.count_optimal_policies(mdp, gamma) == len(listed) == len(optimal)
        assert all(policy in listed for policy in optimal)

        (first, ours), (second, theirs) = random.Random(seed).choices(
            [t for t in totals if None not in t[1].values()], k=2
        )
        order = ms.compare_policies(mdp, first, second, gamma)
        assert order.better_in == [state for state in mdp.states if ours[state] > theirs[state]]
        assert order.worse_in == [state for state in mdp.states if ours[state] < theirs[state]]
        seen[order.relation, bool(order.better_in), bool(order.worse_in)] += 1
        loss = ms.regret(mdp, first, gamma)
        expected = {state: 0 if best[state] == ours[state] else best[state] - ours[state] for state in mdp.states}
        assert {state: fraction(value) for state, value in loss.by_state.items()} == expected
        assert (loss.is_optimal, fraction(loss.overall)) == (first in optimal, max(expected.values()))
    assert set(seen) == {
        ("better", True, False),
        ("worse", False, True),
        ("equal", False, False),
        ("incomparable", True, True),
    }


def test_where_every_move_ties_the_optimal_policies_are_spanning_trees():
    """Cayley: n states that can all move to each other and to the goal have (n + 1)^(n - 1) of them."""
    size = 8
    mdp = model_of([(s, to, to, 1, int(to == size)) for s in range(size) for to in range(size + 1)])
    assert ms.count_optimal_policies(mdp, 1) == (size + 1) ** (size - 1)


def test_very_many_policies_are_counted_and_listed_lazily():
    mdp = ms.load("frozenlake_8x8")
    greedy = sp.prod(map(len, ms.solve(mdp, 1).optimal_actions.values()))
    assert 10**6 < ms.count_optimal_policies(mdp, 1) < greedy
    assert all(ms.regret(mdp, policy, 1).is_optimal for policy in islice(ms.optimal_policies(mdp, 1), 5))


def test_a_count_past_the_limit_is_an_error_but_a_listing_starts_at_once():
    assert ms.regret(ms.load("gridworld_5x5"), next(ms.optimal_policies(ms.load("gridworld_5x5"), 1)), 1).is_optimal
    with pytest.raises(ms.MDPError, match="within the limit"):
        ms.count_optimal_policies(ms.load("world_4x3").subs({"r": 1}))
