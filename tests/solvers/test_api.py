import pickle

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R

import mdpsolve as ms
from tests.support import machine, model_of, small_random_model

gamma, p, r = sp.symbols("gamma p r")
RUN = {"good": "run", "worn": "run"}


def test_the_machine_is_worth_fixing():
    # v(good) = 4 + 9/10 (3/4 v(good) + 1/4 v(worn)), and v(worn) = -2 + 9/10 v(good).
    best = ms.solve(machine(), gamma=0.9)
    assert best.v == {"good": R(1420, 49), "worn": R(1180, 49)}
    assert repr(best.v) == "{'good': 1420/49, 'worn': 1180/49}"
    assert best.q["worn"] == {"run": R(1111, 49), "fix": R(1180, 49)}
    assert best.policy == {"good": "run", "worn": "fix"}


def test_gamma_comes_from_the_argument_then_the_model_then_the_horizon():
    rows = [("s", "a", "s", 1, 1)]
    assert ms.solve(model_of(rows, gamma="1/2"), gamma=0).v["s"] == 1
    assert ms.solve(model_of(rows, gamma="1/2")).v["s"] == 2
    assert ms.solve(model_of(rows, gamma="1/2"), horizon=2).v["s"] == R(3, 2)
    assert ms.solve(model_of(rows), horizon=7).v["s"] == 7
    with pytest.raises(ms.MDPError, match="no gamma"):
        ms.solve(model_of(rows))


def test_a_terminal_value_is_discounted_like_any_next_value():
    best = ms.solve(model_of([("s", "a", "end", 1, 1)], {"end": {"value": 10}}), "1/2")
    assert best.v == {"s": 6, "end": 10}
    assert list(best.q) == list(best.policy) == list(best.optimal_actions) == ["s"]


def test_a_model_of_terminals_only_has_their_values():
    mdp = model_of([], {"end": {"value": "1/3"}})
    results = [
        ms.solve(mdp, 1),
        ms.solve(mdp, "1/2"),
        ms.solve(mdp, horizon=2),
        ms.evaluate(mdp, gamma=gamma),
    ]
    assert [result.v for result in results] == [{"end": R(1, 3)}] * 4


def test_staying_for_nothing_beats_a_gain_that_must_be_repaid():
    mdp = model_of([("s", "take", "t", 1, 1), ("s", "stay", "s", 1, 0), ("t", "pay", "end", 1, -2)])
    assert (ms.solve(mdp, 1).v["s"], ms.solve(mdp, 1).policy["s"]) == (0, "stay")
    assert list(ms.value_iteration(mdp, 1))[-1].v["s"] == 1


def test_the_error_for_an_unsettled_loop_names_it():
    mdp = model_of([("in", "enter", "a", 1, 0), ("a", "up", "b", 1, 1), ("b", "down", "a", 1, -1)])
    with pytest.raises(ms.MDPError, match="'up' in 'a', 'down' in 'b'"):
        ms.solve(mdp, 1)


def test_closed_forms_use_the_callers_symbols():
    assert ms.evaluate(machine(), RUN, gamma=gamma).v["worn"] == 1 / (1 - gamma)
    chance = sp.Symbol("p", positive=True)
    mdp = model_of([("s", "a", "s", "1 - p", "r"), ("s", "a", "end", chance, "r")])
    assert ms.evaluate(mdp, gamma=1).v["s"] == r / chance
    discount = sp.Symbol("gamma", positive=True)
    assert ms.evaluate(model_of([("s", "a", "s", 1, "gamma")]), gamma=discount).v["s"].free_symbols == {discount}


def test_closed_forms_agree_with_numbers_put_in_first():
    for seed in range(40):
        mdp = small_random_model(seed)
        symbolic, numeric = (
            ms.evaluate(mdp, {s: _mix(mdp.actions(s), share) for s in mdp.states}, discount)
            for share, discount in ((p, gamma), (R(2, 7), R(5, 6)))
        )
        at = {p: R(2, 7), gamma: R(5, 6)}
        assert {s: v.subs(at) for s, v in symbolic.v.items()} == numeric.v
        assert {s: {a: q.subs(at) for a, q in row.items()} for s, row in symbolic.q.items()} == numeric.q


def _mix(actions, share):
    return {actions[0]: share, actions[1]: 1 - share} if len(actions) > 1 else dict.fromkeys(actions, 1)


@pytest.mark.parametrize("action", ["a", "b"])
def test_a_closed_form_holds_with_payments_beyond_machine_integers(action):
    mdp = model_of([("s", "a", "s", 1, 10**400), ("s", "b", "s", 1, "1/3")])
    paid = 10**400 if action == "a" else R(1, 3)
    assert sp.cancel(ms.evaluate(mdp, {"s": action}, gamma).v["s"] - paid / (1 - gamma)) == 0


def test_a_horizon_and_its_final_values_may_be_symbolic():
    value = ms.evaluate(machine(), RUN, gamma=gamma, horizon=2, final={"worn": r}).v["worn"]
    assert value == 1 + gamma + gamma**2 * r


def test_irrational_numbers_evaluate_but_are_not_compared():
    mdp = model_of([("s", "a", "s", 1, sp.sqrt(2))])
    assert ms.evaluate(mdp, gamma="1/2").v["s"] == 2 * sp.sqrt(2)
    with pytest.raises(ms.MDPError, match="not rational"):
        ms.solve(mdp, "1/2")


def test_an_endless_symbolic_payment_needs_a_known_sign():
    gain = sp.Symbol("gain", positive=True)
    assert ms.evaluate(model_of([("s", "a", "s", 1, gain)]), gamma=1).v["s"] == sp.oo
    assert ms.evaluate(model_of([("s", "a", "t", 1, r), ("t", "a", "s", 1, -r - 1)]), gamma=1).v["s"] == -sp.oo
    sometimes_paid = ms.evaluate(model_of([("s", "a", "s", p, 1), ("s", "a", "s", 1 - p, 0)]), gamma=1)
    assert sometimes_paid.v["s"] == sp.Piecewise((0, sp.Eq(p, 0)), (sp.oo, True))
    with pytest.raises(ms.MDPError, match="sign of r"):
        ms.evaluate(model_of([("s", "a", "s", 1, r)]), gamma=1)


@pytest.mark.parametrize("label", [int, str])
def test_integer_labels_are_their_own_array_indices(label):
    rows = [(3, 2, 0, 1, 5), (3, 0, 1, 1, 1), (1, 0, 0, 1, 2)]
    mdp = model_of([(label(s), label(a), label(t), chance, reward) for s, a, t, chance, reward in rows])
    best, gap = ms.solve(mdp, 1), np.nan
    np.testing.assert_array_equal(best.v_array(), [0, 2, gap, 5])
    np.testing.assert_array_equal(best.q_array(), [[gap] * 3, [2, gap, gap], [gap] * 3, [3, gap, 5]])
    assert ms.evaluate(mdp, np.array([0, 0, 0, 2]), 1).v[label(3)] == 5
    assert ms.evaluate(mdp, np.array([[0, 0, 0], [1, 0, 0], [0, 0, 0], [0.5, 0, 0.5]]), 1).v[label(3)] == 4


def test_other_labels_sit_in_the_models_order():
    best = ms.solve(machine(), 0.9)
    np.testing.assert_array_equal(best.q_array(), [[1420 / 49, np.nan], [1111 / 49, 1180 / 49]])
    assert ms.evaluate(machine(), [0, 1], 0.9).v == ms.evaluate(machine(), ["run", "fix"], 0.9).v == best.v


def test_a_closed_form_that_explodes_is_refused():
    with pytest.raises(ms.MDPError, match="grows past"):
        ms.evaluate(ms.load("gridworld_4x4"), "symbolic")


def test_a_number_that_could_be_an_action_or_an_index_is_refused():
    with pytest.raises(ms.MDPError, match="an action or an index"):
        ms.evaluate(model_of([("s", action, "s", 1, 0) for action in (-1, 0, 1)]), [1], 0.9)


def test_results_survive_pickling():
    best = ms.solve(machine(), 0.9, horizon=3)
    values = dict(best.v)
    again = pickle.loads(pickle.dumps(best))
    assert (again.v, again.policy, len(again.stages)) == (values, best.policy, 3)
    assert pickle.loads(pickle.dumps(ms.evaluate(machine(), RUN, gamma))).q["worn"]["run"] == 1 / (1 - gamma)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gamma": 1.5}, "gamma is 3/2"),
        ({"gamma": -0.1}, "gamma is -1/10"),
        ({"gamma": float("nan")}, "gamma: nan is not a finite"),
        ({"gamma": gamma}, "'gamma', with no value"),
        ({"gamma": 0.9, "method": "simpy"}, "Did you mean 'sympy'"),
        ({"horizon": 10**5000}, "thousands of digits"),
        ({"horizon": 0}, "whole number of steps"),
        ({"horizon": 2.5}, "whole number of steps"),
        ({"horizon": 10**12}, "100,000"),
        ({"gamma": 0.9, "final": {"good": 1}}, "Pass horizon="),
        ({"horizon": 2, "final": {"god": 1}}, "Did you mean 'good'"),
        ({"horizon": 2, "final": [1, 2, 3]}, r"shape \(2,\)"),
    ],
)
def test_bad_arguments_to_solve_are_named(options, message):
    with pytest.raises(ms.MDPError, match=message):
        ms.solve(machine(), **options)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"good": "fix", "worn": "fix"}, "state 'good' has no action 'fix'"),
        ({"good": "run"}, "no action for 'worn'"),
        ({"wron": "run", "worn": "run"}, "Did you mean 'worn'"),
        ({"worn": {"run": 0.5, "fix": 0.4}}, "state 'worn'.*sum to 9/10"),
        ({"worn": {"run": 2, "fix": -1}}, "a probability is -1"),
        ({"worn": {"run": p, "fix": p}}, "not 1 for all values"),
        ({"worn": ["run"]}, "a list of actions"),
        ("unifrom", "Did you mean 'uniform'"),
        (None, "Give {state: action}"),
        ([0, 5], "no action's index"),
        (np.ones((3, 3)), "shape"),
    ],
)
def test_bad_policies_are_named(policy, message):
    with pytest.raises(ms.MDPError, match=message):
        ms.evaluate(machine(), policy, 0.9)


def test_a_graph_is_not_a_model():
    with pytest.raises(ms.MDPError, match=r"MDP\(graph\)"):
        ms.solve(machine().graph, 0.9)


def test_an_unset_gamma_is_mended_by_its_own_option():
    with pytest.raises(ms.MDPError, match=r"as in gamma=0\.9 \(--gamma 0\.9\)\. For"):
        ms.solve(ms.load("toymaker"), gamma="gamma")
