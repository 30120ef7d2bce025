import os
import random
from collections import Counter
from fractions import Fraction
from math import inf

import pytest
from sympy import Rational as R

import mdpsolve as ms
from tests.solvers.brute_force import BruteForce, fraction
from tests.support import machine, model_of, small_random_model

CASES = int(os.environ.get("IMPROVEMENT_CASES", 500))


def soft_policy(oracle, epsilon, rng):
    policy = {}
    for state, actions in oracle.actions.items():
        weights = [rng.randint(0, 3) for _ in actions[1:]] + [1]
        rng.shuffle(weights)
        shares = [Fraction(weight, sum(weights)) for weight in weights]
        policy[state] = {
            a: epsilon / len(actions) + (1 - epsilon) * share for a, share in zip(actions, shares, strict=True)
        }
    return policy


def test_the_chain_holds_wherever_its_premises_do():
    """Set IMPROVEMENT_CASES=10000 for the full run."""
    seen, seed = Counter(), 0
    while seen["pass"] < CASES:
        seed += 1
        mdp, rng = small_random_model(seed), random.Random(seed)
        oracle, epsilon = BruteForce(mdp), Fraction(rng.choice([0, 1, 3, 7, 10]), 10)
        gamma, policy = rng.choice([0, Fraction(1, 2), Fraction(9, 10), 1, 1]), soft_policy(oracle, epsilon, rng)
        v = oracle.evaluate(policy, gamma)
        if None in v.values():
            continue
        report = ms.check_improvement(mdp, policy, epsilon, gamma)
        seen[report.verdict] += 1
        if gamma == 1 and (epsilon == 0 or {inf, -inf} & set(v.values())):
            assert not report
            continue
        assert report
        new = oracle.evaluate(
            {s: {a: fraction(p) for a, p in row.items()} for s, row in report.improved.items()}, gamma
        )
        assert oracle.seen_as(report.after) == new
        for state, actions in oracle.actions.items():
            q, floor = {action: oracle.q(v, gamma, state, action) for action in actions}, epsilon / len(actions)
            slack = sum((policy[state][a] - floor) * (max(q.values()) - q[a]) for a in actions)
            lines = [oracle.sign * line for line in (v[state] + slack, v[state] + slack, v[state], v[state])]
            assert list(map(fraction, report.chain[state])) == [*lines, slack]
            assert new[state] >= v[state] + slack
    assert seen["inconclusive"] > 0


def test_a_policy_that_is_not_soft_never_passes():
    broken = ms.check_improvement(ms.load("not_soft"), {"door": "prize"}, 0.2)
    assert (broken.verdict, broken.holds, broken.chain["door"].slack) == ("fail", False, R(-1, 10))
    lucky = ms.check_improvement(ms.load("not_soft"), {"door": "blank"}, 0.2)
    assert (lucky.verdict, lucky.holds) == ("inconclusive", True)
    assert all(piece in str(lucky) for piece in ("not epsilon-soft", "action 'prize'", "held anyway"))


def test_infinite_values_break_the_theorem():
    mdp = model_of([("s", "gain", "s", 1, 1), ("s", "lose", "s", 1, -5)])
    report = ms.check_improvement(mdp, {"s": {"gain": 0.95, "lose": 0.05}}, 0.1, 1)
    assert (report.verdict, report.improved["s"]["lose"], fraction(report.after.v["s"])) == ("fail", R(1, 2), -inf)
    assert "needs finite values" in report.broken_premises[0]


@pytest.mark.parametrize("name", ["student", "frozenlake", "gridworld_5x5"])
def test_iterating_ends_at_the_soft_optimum(name):
    mdp, policy, previous = ms.load(name), "uniform", None
    while policy != previous:
        report = ms.check_improvement(mdp, policy, 0.25)
        assert report
        previous, policy = policy, report.improved
    assert policy == ms.solve_epsilon_soft(mdp, 0.25).policy


def test_a_learners_table_may_stand_in_for_q():
    learnt = ms.learn(machine(), "sarsa", 0.9, policy="uniform", steps=100_000, runs=2)
    assert ms.check_improvement(machine(), "uniform", 0.1, 0.9, q=learnt)
    misled = ms.check_improvement(machine(), "uniform", 0.1, 0.9, q=[[5.0, 0], [2.5, 1.5]])
    assert (misled.verdict, misled.chain["worn"].slack) == ("fail", R(9, 20))
    assert "not the true one in 'worn'" in misled.broken_premises[0]
    with pytest.raises(ms.MDPError, match="state 'worn', action 'run'"):
        ms.check_improvement(machine(), "uniform", 0.1, 0.9, q={"good": {"run": 1.0}})
