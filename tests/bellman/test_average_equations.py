import pickle

import pytest
import sympy as sp

import mdpsolve as ms
from tests.render.latex.test_styles import lines
from tests.support import model_of, small_random_model, taxicab


@pytest.mark.parametrize("seed", range(15))
def test_the_gain_and_the_bias_satisfy_their_equations(seed):
    mdp = small_random_model(seed)
    for policy, result in (
        (None, ms.solve_average(mdp)),
        ("uniform", ms.evaluate(mdp, "uniform", criterion="average")),
    ):
        equations = ms.bellman_equations(mdp, policy, criterion="average")
        gains = list(result.gain.values())[: len(equations.unknowns) - len(mdp.states)]
        known = dict(zip(equations.unknowns, [*gains, *result.bias.values()], strict=True))
        assert [eq.rhs.xreplace(known).doit() for eq in equations] == [known[eq.lhs] for eq in equations]


@pytest.mark.parametrize("form", ["v", "q"])
def test_the_taxicab_has_one_gain_which_its_equations_fix(form):
    equations = ms.bellman_equations(taxicab(), dict.fromkeys("ABC", "cruise"), form=form, criterion="average")
    assert str(gain := equations.unknowns[0]) == "g_pi"
    assert sp.solve(equations, equations.unknowns)[gain] == sp.Rational("9.2")


def test_an_action_that_loses_gain_does_not_count_for_the_bias():
    mdp = model_of([("s", "stay", "s", 1, 1), ("s", "cash", "end", 1, 100)])
    equations = ms.bellman_equations(mdp, criterion="average")
    assert equations[2].rhs.xreplace(dict(zip(equations.unknowns, map(sp.S, (1, 0, 0, 0)), strict=True))) == 0
    with pytest.raises(ms.MDPError, match="has no gamma"):
        ms.bellman_equations(mdp, gamma=0.9, criterion="average")


def test_the_long_run_is_typeset_in_a_style():
    mdp = model_of([("s", "stay", "s", 1, 1), ("s", "cash", "end", 1, "0.5")])
    equations = pickle.loads(pickle.dumps(ms.bellman_equations(mdp, criterion="average")))
    assert lines(equations, style="puterman", general=True) == [
        "g^*(s) = max_{a in A_s} sum_{j in S} p(j | s, a) g^*(j)",
        "h^*(s) = max_{a in A_s} {r(s, a) - g^*(s) + sum_{j in S} p(j | s, a) h^*(j)} "
        "among the actions that keep the gain",
        "g^*(s) = max{stay: g^*(s), cash: g^*(end)}",
        "g^*(end) = 0",
        "h^*(s) = max{stay: 1 - g^*(s) + h^*(s), cash: 0.5 - g^*(s) + h^*(end) if g^*(end) = g^*(s)}",
        "h^*(end) = 0",
    ]


def test_an_equation_whose_actions_have_conditions_survives_pickling():
    rows = [("s", "a", "x", "1/2", 1), ("s", "a", "y", "1/2", 0), ("s", "b", "x", 1, 0)]
    equations = ms.bellman_equations(model_of([*rows, *((s, "stay", s, 1, 1) for s in "xy")]), criterion="average")
    assert any(equation.has(sp.Piecewise) for equation in equations)
    assert pickle.loads(pickle.dumps(equations)) == equations
