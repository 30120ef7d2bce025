import pickle

import pytest
import sympy as sp

import mdpsolve as ms
from tests.support import machine, model_of, small_random_model

gamma, p, r = sp.symbols("gamma p r")


def numbers(result, form):
    return list(result.v.values()) if form == "v" else [q for row in result.q.values() for q in row.values()]


def test_the_machines_equations_are_those_written_by_hand():
    equations = ms.bellman_equations(machine(), gamma=gamma)
    good, worn = equations.unknowns
    plain = [sp.Eq(*equation.args, evaluate=False) for equation in equations]
    assert (plain, set(plain), str(plain)) == (list(equations), set(equations), str(list(equations)))
    assert all(isinstance(equation, sp.Eq) for equation in equations)
    assert sp.expand(equations[0].rhs) == 4 + 3 * gamma * good / 4 + gamma * worn / 4
    assert equations[1].rhs.doit() == sp.Max(1 + gamma * worn, -2 + gamma * good)


@pytest.mark.parametrize("form", ["v", "q"])
def test_sympy_solves_the_expectation_equations_to_the_evaluated_values(form):
    for seed in range(25):
        mdp = small_random_model(seed)
        equations = ms.bellman_equations(mdp, "uniform", "2/3", form)
        solved = sp.solve(equations, equations.unknowns)
        assert [solved[x] for x in equations.unknowns] == numbers(ms.evaluate(mdp, "uniform", "2/3"), form)


@pytest.mark.parametrize("form", ["v", "q"])
def test_the_optimum_satisfies_the_optimality_equations(form):
    for seed in range(40):
        mdp = small_random_model(seed)
        equations = ms.bellman_equations(mdp, gamma="2/3", form=form)
        known = dict(zip(equations.unknowns, numbers(ms.solve(mdp, "2/3"), form), strict=True))
        assert [equation.rhs.subs(known).doit() for equation in equations] == list(known.values())


def test_everything_may_be_a_symbol():
    mdp = model_of([("s", "try", "s", 1 - p, 0), ("s", "try", "end", p, r), ("s", "quit", "end", 1, 0)])
    share = sp.Symbol("share")
    equations = ms.bellman_equations(mdp, {"s": {"try": share, "quit": 1 - share}}, gamma)
    value = sp.solve(equations, equations.unknowns)[equations.unknowns[0]]
    assert sp.cancel(value - share * p * r / (1 - gamma * share * (1 - p))) == 0


def test_a_self_loop_does_not_collapse():
    mdp = model_of([("s", "wait", "s", 1, 0), ("s", "go", "t", 1, 0), ("t", "earn", "t", 1, 1)])
    waiting, earning = ms.bellman_equations(mdp, {"s": "wait"}, 1)
    assert (waiting.rhs, earning.rhs.args) == (waiting.lhs, (1, earning.lhs))


def test_an_absorbing_state_ends_the_episode():
    mdp = model_of([("s", "go", "t", 1, 5), ("t", "rest", "t", 1, 0)])
    equations = ms.bellman_equations(mdp, gamma=1)
    assert list(sp.solve(equations, equations.unknowns).values()) == [5, 0]
    form = ms.matrix_form(mdp, gamma=1)
    assert list((sp.eye(2) - form.P).solve(form.R)) == [5, 0]


def test_labels_that_print_alike_get_distinct_unknowns():
    mdp = model_of([(1, "a", "1", 1, 0), ("1", "a", "x, y", 1, 0), ("x, y", "z", "x", 1, 0), ("x", "y, z", 1, 1, 0)])
    for form in "vq":
        equations = ms.bellman_equations(mdp, gamma=gamma, form=form)
        assert len(set(equations.unknowns)) == 4
        assert pickle.loads(pickle.dumps(equations.unknowns)) == equations.unknowns


def test_the_matrix_form_holds_for_the_evaluated_values():
    for seed in range(25):
        mdp = small_random_model(seed)
        form, v = (
            ms.matrix_form(mdp, "uniform", "2/3"),
            sp.Matrix(numbers(ms.evaluate(mdp, "uniform", "2/3"), "v")),
        )
        assert v == form.R + form.gamma * form.P * v


def test_an_unknown_form_is_refused():
    with pytest.raises(ms.MDPError, match="form is 'V'"):
        ms.bellman_equations(machine(), gamma=1, form="V")


@pytest.mark.parametrize("discount", [0, "1/2", 1])
@pytest.mark.parametrize("policy", [None, "uniform"])
def test_a_true_equation_is_true_where_a_term_holds_only_numbers(policy, discount):
    rows = [("s", "a", "t", "3/10", -1), ("s", "a", "end", "7/10", -1), ("t", "a", "end", 1, 2), ("t", "b", "s", 1, 0)]
    mdp = ms.from_table(rows, terminals={"end": 3})
    result = ms.evaluate(mdp, policy, discount) if policy else ms.solve(mdp, discount)
    for form in "vq":
        equations = ms.bellman_equations(mdp, policy, discount, form)
        known = dict(zip(equations.unknowns, numbers(result, form), strict=True))
        assert all(each.subs(known) and each.xreplace(known) for each in equations)
        assert not policy or sp.linsolve(list(equations), equations.unknowns) == {tuple(known.values())}
