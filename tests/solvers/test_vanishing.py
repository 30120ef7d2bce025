"""Answers in symbols at the points where a probability is 0, against the same question in numbers."""

import json
import pickle
import random
import warnings
from contextlib import suppress
from functools import partial
from itertools import product

import pytest
import sympy as sp
from sympy import Rational as R

import mdpsolve as ms
from tests.support import model_of

p, q = sp.symbols("p q")
TRIES = ms.from_table([("s", "try", "s", "1-p", "-p"), ("s", "try", "g", "p", "-p"), ("s", "quit", "g", 1, "-1/2")])
POINTS = [{p: R(a, 2), q: R(b, 2)} for a, b in product(range(3), repeat=2)]
SPLITS = [["1"], ["1/2", "1/2"], ["p", "1-p"], ["q", "1-q"], ["p", "1-p"], ["p*q", "1-p*q"], ["p/2", "1-p/2"]]
QUESTIONS = [{"gamma": 1}, {"criterion": "average"}, {"gamma": R(1, 2)}]
SEEDS = range(20)


def random_case(seed):
    """Payments of -p make loops that are free on an edge, and values in which a pole cancels."""
    rng, rows = random.Random(seed), []
    size = rng.randint(1, 3)
    payments = rng.choice([[-1, -2, "-p", "-q", "p-1"], [-1, -2, -3], [0, 0, -1, "-p", 1]])
    for state, action in product(range(size), "ab"):
        paid = rng.choice(payments)
        rows += [(state, action, rng.randrange(size + 1), chance, paid) for chance in rng.choice(SPLITS)]
    rows += [("in", "a", 0, "p", 0), ("in", "a", "out", "1-p", 0), ("in", "b", 0, "q", 0), ("in", "b", size, "1-q", 0)]
    mdp = model_of(rows, {size: {"terminal": True}, "out": {"terminal": True}})
    return mdp, {state: rng.choice("ab") for state in [*range(size), "in"]}


def if_answered(ask, *arguments, **options):
    with suppress(ms.MDPError):
        yield ask(*arguments, **options)


def is_optimal(mdp, policy, question):
    if "gamma" in question:
        return ms.evaluate(mdp, policy, **question).v == ms.solve(mdp, **question).v
    return not any(step.greedy for step in list(ms.policy_iteration(mdp, policy=policy, **question))[1:])


@pytest.mark.parametrize("question", QUESTIONS[:2])
def test_conditions_claim_nothing_where_a_free_loop_closes(question):
    conditions = ms.optimality_conditions(TRIES, {"s": "try"}, **question)
    assert (conditions.condition, conditions.domain) == (sp.false, p > 0)
    assert conditions.subs(p, 1) is sp.false
    assert pickle.loads(pickle.dumps(conditions)) == sp.simplify(conditions) == conditions
    assert is_optimal(TRIES.subs({p: 0}), {"s": "try"}, question)
    with pytest.raises(ms.MDPError, match="outside the domain"):
        conditions.subs(p, 0)


def test_quitting_is_not_called_optimal_where_trying_is_free():
    assert ms.regret(TRIES.subs({p: 0}), {"s": "quit"}, gamma=1).overall == R(1, 2)
    conditions = ms.optimality_conditions(TRIES, {"s": "quit"}, gamma=1)
    assert (conditions.condition, conditions.domain) == (sp.true, p > 0)
    assert "valid and p > 0, the policy is always optimal" in str(ms.to_table(conditions))


def test_a_point_outside_the_domain_is_refused_before_the_condition_divides_by_zero():
    mdp = ms.from_table([("s", "try", "s", "1-p", -1), ("s", "try", "g", "p", -1), ("s", "quit", "g", 1, "-c")])
    with pytest.raises(ms.MDPError, match="outside the domain"):
        ms.optimality_conditions(mdp, {"s": "try"}, gamma=1).subs(p, 0)


@pytest.mark.filterwarnings("error::mdpsolve.DomainNote")
def test_an_edge_on_which_nothing_can_go_wrong_stays_in():
    mdp = ms.from_table([("s", "try", "s", "1-p", -1), ("s", "try", "g", "p", -1), ("s", "quit", "g", 1, -2)])
    assert ms.optimality_conditions(mdp, {"s": "quit"}, gamma=1) == (p <= R(1, 2))
    assert ms.evaluate(mdp, {"s": "quit"}, gamma=1).domain is sp.true


def test_solve_states_the_domain_of_an_answer_that_assumptions_settle():
    assert ms.solve(TRIES.subs({p: sp.Symbol("p", positive=True)}), 1).domain is sp.true
    chance = sp.Symbol("p", nonnegative=True)
    with pytest.warns(ms.DomainNote, match="where p > 0"):
        best = ms.solve(TRIES.subs({p: chance}), 1)
    assert (best.policy, best.domain) == ({"s": "quit"}, chance > 0)


@pytest.mark.parametrize(
    "ask",
    [
        partial(ms.optimality_conditions, gamma=1),
        partial(ms.evaluate, gamma=1),
        partial(ms.evaluate, criterion="average"),
        partial(ms.return_variance, gamma=1),
        partial(ms.occupancy, gamma=1, start="s"),
        partial(ms.successor_matrix, gamma=1),
        ms.stationary,
        ms.hitting_probability,
        ms.hitting_time,
    ],
)
def test_every_output_states_the_domain(ask):
    with warnings.catch_warnings(record=True, action="always") as notes:
        result = ask(TRIES, {"s": "try"})
    said = {(note.category, note.filename, str(note.message).partition(",")[0]) for note in notes}
    # Conditions carry their domain, and a formula cannot.
    assert hasattr(result, "condition") or said == {(ms.DomainNote, __file__, "these formulas hold where p > 0")}
    assert result.domain == sp.sympify(json.loads(ms.to_json(result))["domain"]) == (p > 0)
    assert "where p > 0" in str(ms.to_table(result))
    assert ms.to_csv(result).splitlines()[1].startswith("p > 0,")
    assert "where" in ms.to_latex(result)


def test_pictures_and_explanations_state_the_domain():
    result = ms.evaluate(TRIES, {"s": "try"}, gamma=1)
    assert all(
        "where p > 0" in text for text in (repr(result), str(ms.explain(result, "s")), ms.draw(result).description)
    )


@pytest.mark.parametrize("question", QUESTIONS)
def test_conditions_are_right_on_every_edge_of_their_domain(question):
    edges = 0
    for mdp, policy in map(random_case, SEEDS):
        for conditions in if_answered(ms.optimality_conditions, mdp, policy, **question):
            for point in filter(getattr(conditions, "domain", sp.true).subs, POINTS):
                assert bool(conditions.subs(point)) == is_optimal(mdp.subs(point), policy, question)
                edges += point != {p: R(1, 2), q: R(1, 2)}
    assert edges > len(SEEDS)


@pytest.mark.parametrize(
    ("ask", "read"),
    [
        (partial(ms.evaluate, gamma=1), lambda x: [*x.v.values(), *(y for row in x.q.values() for y in row.values())]),
        (partial(ms.evaluate, gamma=R(1, 2)), lambda x: x.v.values()),
        (partial(ms.evaluate, horizon=2), lambda x: x.v.values()),
        (partial(ms.evaluate, criterion="average"), lambda x: [*x.gain.values(), *x.bias.values()]),
        (partial(ms.return_variance, gamma=1), lambda x: x.v.values()),
        (partial(ms.occupancy, gamma=1, start="in"), lambda x: x.values()),
        (partial(ms.stationary, start="in"), lambda x: x.values()),
        (partial(ms.successor_matrix, gamma=1), lambda x: x.matrix),
        (partial(ms.hitting_probability, target=0), lambda x: x.values()),
        (ms.hitting_time, lambda x: x.values()),
    ],
)
def test_closed_forms_are_right_on_every_edge_of_their_domain(ask, read):
    def mixed(policy, seed, chance):
        return policy if seed % 4 else policy | {0: {"a": chance, "b": 1 - chance}}

    edges = 0
    for seed, (mdp, policy) in enumerate(map(random_case, SEEDS)):
        for result in if_answered(ask, mdp, mixed(policy, seed, q)):
            for point in filter(result.domain.subs, POINTS):
                there = ask(mdp.subs(point), mixed(policy, seed, point[q]))
                assert [value.subs(point) for value in read(result)] == list(read(there))
                edges += point != {p: R(1, 2), q: R(1, 2)}
    assert edges > len(SEEDS)


@pytest.mark.parametrize("question", QUESTIONS[:2])
def test_regions_and_phases_are_right_on_every_edge(question):
    def claims(mdp):
        for diagram in if_answered(ms.solve_parametric, mdp, ["p", "q"], **question):
            yield from ((region, x) for region in diagram.regions for x in POINTS if region.condition.subs(x))
        for fixed in (0, R(1, 2), 1):
            for line in if_answered(ms.solve_parametric, mdp.subs({q: fixed}), "p", **question):
                yield from ((each, {p: x, q: fixed}) for each in line.regions for x in (0, 1) if x in each.interval)

    checked = 0
    for mdp, _ in map(random_case, SEEDS[: len(SEEDS) // 2]):
        for region, point in claims(mdp):
            there, names = mdp.subs(point), ["v"] if "gamma" in question else ["gain", "bias"]
            best = ms.solve(there, 1) if "gamma" in question else ms.solve_average(there)
            own = ms.evaluate(there, region.policy, **question)
            for name in names:
                stated = {state: value.subs(point) for state, value in getattr(region, name).items()}
                assert stated == getattr(best, name) == getattr(own, name)
            checked += 1
    assert checked > 2 * len(SEEDS)
