import ctypes
import os
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import mdpsolve as ms
from mdpsolve import progress
from mdpsolve.algebra.linear import floating, lifting
from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.linear.system import Vector
from mdpsolve.algebra.sparse import objects
from mdpsolve.model.mdp import table_of
from mdpsolve.model.rows import Discount, rational_rows
from mdpsolve.solvers.engine import guess
from mdpsolve.solvers.engine.gaps import gap_signs
from mdpsolve.solvers.structure import reachability
from tests.solvers.brute_force import BruteForce
from tests.support import assert_optimal, coupled_rows, model_of

TINY = Fraction(1, 10**400)


@pytest.mark.parametrize("factor", [10**400, TINY], ids=["huge", "tiny"])
def test_rewards_beyond_floats_scale_the_answer(factor):
    rows = coupled_rows(60, seed=1)
    plain = ms.solve(model_of(rows), "9/10")
    scaled = ms.solve(model_of([(*row[:4], row[4] * factor) for row in rows]), "9/10")
    assert scaled.v == {state: value * sp.Rational(factor) for state, value in plain.v.items()}
    assert scaled.optimal_actions == plain.optimal_actions


def test_a_tiny_exit_chance_gives_a_huge_finite_value():
    rows = [("s", "stay", "s", 1 - TINY, 1), ("s", "stay", "end", TINY, 1), ("s", "leave", "end", 1, 10**399)]
    solution = ms.solve(model_of(rows), 1)
    assert (solution.v["s"], solution.policy["s"]) == (10**400, "stay")
    assert solution.v_array().tolist() == [np.inf, 0]


def test_a_coupled_model_with_a_tiny_exit_chance_is_solved():
    rows = [(s, a, t, p * (1 - TINY), r) for s, a, t, p, r in coupled_rows(45, seed=2, actions=2)]
    mdp = model_of(rows + [(s, a, "end", TINY, 0) for s in range(45) for a in range(2)])
    assert_optimal(mdp, ms.solve(mdp, 1), 1)


def test_actions_closer_than_floats_can_see_are_told_apart():
    rows = coupled_rows(60, seed=3, actions=1)
    twins = [(s, "twin", t, p, r + Fraction(s % 3 - 1, 10**40)) for s, _, t, p, r in rows]
    solution = ms.solve(model_of(rows + twins), "19/20")
    assert solution.optimal_actions == {state: [[0], [0, "twin"], ["twin"]][state % 3] for state in range(60)}


@pytest.mark.parametrize("alternative", ["quit", "back"])
def test_a_long_chain_of_decisions_is_solved_in_few_rounds(alternative):
    size = 100_000
    step = -1 if alternative == "quit" else 0
    rows = [(s, alternative, "out" if alternative == "quit" else max(s - 1, 0), 1, 0) for s in range(size)]
    rows += [(s, "on", s + 1, 1, 2 * size if s == size - 1 else step) for s in range(size)]
    rounds = []
    with progress.watching(lambda activity, done, total: rounds.append(activity)):
        solution = ms.solve(model_of(rows), 1)
    assert solution.v[0] == 2 * size + step * (size - 1)
    assert set(solution.policy.values()) == {"on"}
    assert 0 < rounds.count("guessing a policy") < 10


@pytest.mark.parametrize("length", [30, 50, 55, 58, 60, 61, 62, 63, 70])
@pytest.mark.parametrize("gamma", [1, Fraction(6, 7)])
def test_payments_near_the_limit_of_machine_integers_add_up(length, gamma):
    size, pay = 100, 2**length - 1
    rows = [(s, "on", s + 1, 1, pay) for s in range(size)] + [(s, "less", s + 1, 1, pay - 1) for s in range(0, size, 3)]
    solution = ms.solve(model_of([*rows, ("toss", "on", 0, "1/3", 0), ("toss", "on", size, "2/3", 0)]), gamma)
    assert solution.v["toss"] == gamma * sum(pay * Fraction(gamma) ** step for step in range(size)) / 3
    assert set(map(tuple, solution.optimal_actions.values())) == {("on",)}


@pytest.mark.parametrize("last", ["end", "pit"])
def test_a_ladder_of_loops_is_taken_apart_in_few_rounds(last, monkeypatch):
    size, searches = 2000, []
    rows = [((s, side), "cross", (s, 1 - side), 1, -1) for s in range(size) for side in (0, 1)]
    for s in range(size):
        down, up = (s - 1, 0) if s else "end", (s + 1, 0) if s + 1 < size else last
        rows += [((s, 0), "climb", down, "1/2", -1), ((s, 0), "climb", up, "1/2", -1)]
    prune = reachability._Pruning.after_losses_in
    monkeypatch.setattr(reachability._Pruning, "after_losses_in", lambda *given: searches.append(1) or prune(*given))
    solution = ms.solve(model_of([*rows, ("pit", "stay", "pit", 1, -1)]), 1)
    # A fair walk from rung s takes (s + 1)(size - s) steps to leave the ladder.
    assert all(solution.v[s, 0] == (-(s + 1) * (size - s) if last == "end" else -sp.oo) for s in range(size))
    assert len(searches) < 40


def test_a_long_random_walk_takes_the_known_time():
    size = 100_000
    rows = [(s, "step", s + move, "1/2", 1) for s in range(1, size) for move in (-1, 1)]
    solution = ms.solve(model_of(rows + [(s, "rest", s, 1, 0) for s in range(1, size)]), 1)
    assert all(solution.v[s] == s * (size - s) for s in range(0, size + 1, 997))
    assert set(solution.policy.values()) == {"step"}


def test_an_answer_of_6000_digits_is_right_and_prints():
    size, gamma = 3000, sp.Rational(99, 100)
    solution = ms.solve(model_of([(s, "go", (s + 1) % size, 1, int(s == 0)) for s in range(size)]), gamma)
    assert solution.v[0] == 1 / (1 - gamma**size)
    assert "(6001/6000 digits)" in repr(solution)
    assert len(repr(solution.q[0])) > 12_000


@pytest.mark.parametrize("unit", [100, 10**17, 10**40])
@pytest.mark.parametrize("gamma", [Fraction(19, 20), 1 - Fraction(1, 10**11), 1 - Fraction(1, 10**25)])
def test_coupled_models_satisfy_the_optimality_equations(unit, gamma):
    mdp = model_of(coupled_rows(70, seed=4, unit=unit))
    assert_optimal(mdp, ms.solve(mdp, gamma), gamma)


def test_a_slippery_grid_with_differences_far_below_floats_is_solved():
    mdp = ms.gridworld(["." * 16] * 15 + ["." * 15 + "G"], slip="1/5", step_reward=-1)
    assert_optimal(mdp, ms.solve(mdp, "1/100"), Fraction(1, 100))


@pytest.mark.parametrize("noise", [1e-9, 1e-3, 1e3, np.nan])
def test_the_answer_is_the_same_however_badly_the_floats_do(monkeypatch, noise):
    mdp, rng = model_of(coupled_rows(70, seed=5)), np.random.default_rng(0)

    def spoilt(values):
        return values * (1 + noise * rng.standard_normal(values.shape))

    def spoilt_factor(*arguments, **options):
        inverse = floating.factor(*arguments, **options)
        return lambda constant: spoilt(inverse(constant))

    monkeypatch.setattr(lifting, "factor", spoilt_factor)
    monkeypatch.setattr(guess, "approximate", lambda *arguments: spoilt(floating.approximate(*arguments)))
    assert_optimal(mdp, ms.solve(mdp, "9/10"), Fraction(9, 10))


def test_payments_and_probabilities_with_very_many_denominators():
    rows = [(s, "go", to, p, Fraction(1, s + 2)) for s in range(600) for to, p in _split(s)]
    mdp = model_of(rows + [(s, "out", 600, 1, Fraction(1, 500)) for s in range(600)])
    solution = ms.solve(mdp, 1)
    assert_optimal(mdp, solution, 1)
    assert ms.solve(mdp, horizon=3).v[597] == solution.v[597]


def _split(state):
    return [(state + 1, Fraction(1, state + 2)), (600, 1 - Fraction(1, state + 2))]


def test_a_solution_that_is_off_by_a_constant_fails_the_exact_check(monkeypatch):
    """At gamma = 1 every action's equation still holds, so only the states that stop can tell."""

    def shifted(system):
        solution = solve_exactly(system)
        return Vector(solution.scaled + 7 * solution.denominator, solution.denominator)

    monkeypatch.setattr("mdpsolve.solvers.engine.fast.solve_exactly", shifted)
    with pytest.raises(AssertionError, match="its own Bellman equations"):
        ms.solve(model_of([("s", "go", "t", 1, 1)]), 1)


def test_a_state_that_only_leads_into_a_loop_keeps_its_first_action():
    rows = [("x", "first", "y", 1, 0), ("x", "second", "end", 1, 1), ("y", "stay", "y", 1, 0), ("y", "go", "end", 1, 1)]
    assert ms.solve(model_of(rows), 1).policy == {"x": "first", "y": "go"}


def test_the_choice_among_ties_does_not_depend_on_unrelated_states():
    successors = [(3, 2), (2, 0), (1, 3), (2, 4)]
    rows = [(s, a, to, 1, int(to == 4)) for s, pair in enumerate(successors) for a, to in enumerate(pair)]
    others = [(s, a, 4, 1, 0) for s in range(5, 300) for a in (0, 1)]
    small, large = (ms.solve(model_of(each), 1).policy for each in (rows, rows + others))
    assert dict(small) == {state: large[state] for state in range(4)}


def test_sure_steps_whose_sum_is_beyond_floats_raise_no_warning():
    rows = [(s, "on", s + 1, 1, 10**308) for s in range(40)] + [(0, "off", 40, 1, 0)]
    assert ms.solve(model_of(rows), 1).v[0] == 40 * 10**308


def test_at_gamma_0_a_large_coupled_model_is_worth_its_best_reward_and_prints_nothing(capfd):
    rows = coupled_rows(300, seed=0)
    best = ms.solve(model_of(rows), 0)
    assert best.v == {state: max(row[4] for row in rows if row[0] == state) for state in range(300)}
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)  # LAPACK writes through C's buffer
    assert capfd.readouterr() == ("", "")


def test_gaps_have_their_signs_where_many_pairs_differ_in_one_thing_or_in_none():
    rng, rows, base = random.Random(0), [], 2**200
    for state in range(150):
        chance, paid = Fraction(rng.choice([1, 2]), rng.choice([3, 5])), rng.choice([0, 0, 1])
        rows += [(state, "go", rng.randrange(150), share, paid) for share in (chance, 1 - chance)]
        rows.append((state, "stay", state, 1, 0))
    mdp, close = model_of(rows), [base + k for k in (0, 1, 3)]  # no leading bits tell these apart
    rows, scaled = rational_rows(table_of(mdp)), [rng.choice(close) for _ in mdp.states]
    v, oracle = dict(zip(mdp.states, map(Fraction, scaled), strict=True)), BruteForce(mdp)
    gaps = [oracle.q(v, Fraction(1), s, a) - v[s] for s in mdp.states for a in mdp.actions(s)]
    found = gap_signs(rows, Vector(objects(scaled)), Discount(1), rows.all_pairs())
    assert found.tolist() == [(gap > 0) - (gap < 0) for gap in gaps]


@pytest.mark.parametrize("length", [30, 62, 63, 64, 130])
def test_gaps_have_their_signs_with_values_at_the_edge_of_a_machine_word(length):
    rng, mdp = random.Random(length), model_of(coupled_rows(12, 1))
    rows, gamma = rational_rows(table_of(mdp)), Discount(9, 10)
    for denominator in (1, 2**70, 2**200):
        scaled = [rng.choice([-(2**length), 2**length - 1, 0, 5]) for _ in mdp.states]
        v = {state: Fraction(x, denominator * rows.unit) for state, x in zip(mdp.states, scaled, strict=True)}
        gaps = [BruteForce(mdp).q(v, Fraction(9, 10), s, a) - v[s] for s in mdp.states for a in mdp.actions(s)]
        found = gap_signs(rows, Vector(objects(scaled), denominator), gamma, rows.all_pairs())
        assert found.tolist() == [(gap > 0) - (gap < 0) for gap in gaps]
