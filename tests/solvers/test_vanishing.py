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


def test_an_edge_on_which_nothing_can_go_wrong_stays_in():
    mdp = ms.from_table([("s", "try", "s", "1-p", -1), ("s", "try", "g", "p", -1), ("s", "quit", "g", 1, -2)])
    assert ms.optimality_conditions(mdp, {"s": "quit"}, gamma=1) == (p <= R(1, 2))
    assert ms.evaluate(mdp, {"s": "quit"}, gamma=1).domain is sp.true


def test_solve_states_the_domain_of_an_answer_that_assumptions_settle():
    assert ms.solve(TRIES.subs({p: sp.Symbol("p", positive=True)}), 1).domain is sp.true
    chance = sp.Symbol("p", nonnegative=True)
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
    with warnings.catch_warnings(action="error"):
        result = ask(TRIES, {"s": "try"})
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


def entries(rows):
    return [value for row in rows.values() for value in row.values()]


def with_q(result):
    return [*result.v.values(), *entries(result.q)]


def is_a_number(value):
    return value not in (sp.nan, sp.zoo)


def jumping(value, point):
    return sp.Piecewise((0, point), (value, True))


CLOSED_FORMS = [
    (partial(ms.evaluate, gamma=1), with_q),
    (partial(ms.evaluate, gamma=R(1, 2)), lambda x: [*x.v.values()]),
    (partial(ms.evaluate, horizon=2), lambda x: [*x.v.values()]),
    (partial(ms.evaluate, criterion="average"), lambda x: [*x.gain.values(), *x.bias.values(), *entries(x.q)]),
    (partial(ms.evaluate, criterion="average", per={"a": 2, "b": 3}), lambda x: [*x.gain.values(), *x.bias.values()]),
    (partial(ms.evaluate, criterion="average", per={"a": 0, "b": 3}), lambda x: [*x.gain.values(), *x.bias.values()]),
    (partial(ms.return_variance, gamma=1), with_q),
    (partial(ms.occupancy, gamma=1, start="in"), lambda x: [*x.values(), *entries(x.by_pair)]),
    (partial(ms.stationary, start="in"), lambda x: [*x.values(), *entries(x.by_pair)]),
    (partial(ms.successor_matrix, gamma=1), lambda x: [*x.matrix]),
    (partial(ms.hitting_probability, target=0, start="in"), lambda x: [*x.values(), x.start_value]),
    (ms.hitting_time, lambda x: [*x.values()]),
]


def mixed(policy, seed, chance):
    return policy if seed % 4 else policy | {0: {"a": chance, "b": 1 - chance}}


@pytest.mark.parametrize(("ask", "read"), CLOSED_FORMS)
def test_closed_forms_are_right_on_every_edge_of_their_domain(ask, read):
    edges = 0
    for seed, (mdp, policy) in enumerate(map(random_case, SEEDS)):
        for result in if_answered(ask, mdp, mixed(policy, seed, q)):
            for point in filter(result.domain.subs, POINTS):
                there = ask(mdp.subs(point), mixed(policy, seed, point[q]))
                assert [value.subs(point) for value in read(result)] == read(there)
                edges += point != {p: R(1, 2), q: R(1, 2)}
    assert edges > len(SEEDS)


def check_everywhere(result, read, answers):
    """No value is a wrong number, and one differs from its main formula only if that is. It counts those."""
    values, formulas, wrong = read(result), read(result.unguarded), set()
    for point, there in answers:
        for k, true in enumerate([None] * len(values) if there is None else read(there)):
            value, formula = values[k].xreplace(point), formulas[k].xreplace(point)
            assert there is None or value == true or not is_a_number(value)
            wrong.update([k] * (formula != true and is_a_number(formula)))
    assert wrong >= {k for k, value in enumerate(values) if value != formulas[k]}
    return sum(value != formula for value, formula in zip(values, formulas, strict=True))


@pytest.mark.parametrize(("ask", "read"), CLOSED_FORMS)
def test_closed_forms_give_no_wrong_number_and_change_only_for_that(ask, read):
    # At 1/2 alone, a wrong formula is too often right by chance.
    points, changed = [*POINTS, *({p: x, q: y} for x, y in product(map(R, (0, "2/7", 1)), repeat=2))], 0
    for seed, (mdp, policy) in enumerate(map(random_case, SEEDS)):
        for result in if_answered(ask, mdp, mixed(policy, seed, q)):
            answers = [(x, next(if_answered(ask, mdp.subs(x), mixed(policy, seed, x[q])), None)) for x in points]
            changed += check_everywhere(result, read, answers)
    assert bool(changed) == (getattr(ask, "keywords", {}) not in ({"gamma": R(1, 2)}, {"horizon": 2}))


@pytest.mark.parametrize(("ask", "read"), CLOSED_FORMS)
def test_a_symbolic_policy_gives_no_wrong_number_with_chances_of_zero(ask, read):
    for mdp, policy in map(random_case, SEEDS[1:5]):
        numeric, answers = mdp.subs({p: R(1, 3), q: 1}), []
        symbols = ms.evaluate(numeric, "symbolic", horizon=1).policy
        for shares in product(map(R, (0, "2/7", 1)), repeat=len(policy)):
            chosen = {state: {"a": x, "b": 1 - x} for state, x in zip(policy, shares, strict=True)}
            point = {symbols[state][action]: x for state, row in chosen.items() for action, x in row.items()}
            answers.append((point, next(if_answered(ask, numeric, chosen), None)))
        for result in if_answered(ask, numeric, "symbolic"):
            check_everywhere(result, read, answers)


@pytest.mark.parametrize(("ask", "read"), CLOSED_FORMS)
def test_a_result_finds_the_same_pieces_after_pickling(ask, read):
    for mdp, policy in map(random_case, SEEDS[:5]):
        for result in if_answered(ask, mdp, policy):
            unread = pickle.loads(pickle.dumps(result))
            assert read(unread) == read(result) == read(pickle.loads(pickle.dumps(result)))


def test_a_symbolic_policy_keeps_its_formulas_however_many_edges_it_has():
    mdp = ms.from_table(
        [(k, a, k + step, 1, -1) for k in range(1, 8) for a, step in zip("lsr", (-1, 0, 1), strict=True)]
    )
    free = ms.evaluate(mdp, "symbolic", gamma=1)
    point = {symbol: int(action == "r") for row in free.policy.values() for action, symbol in row.items()}
    assert free.v == free.unguarded.v
    assert free.v[1].xreplace(point) == -7


@pytest.mark.parametrize("ask", [partial(ms.evaluate, criterion="average"), ms.stationary])
def test_an_average_keeps_its_formula_where_a_state_only_becomes_transient(ask):
    jumps = [3, 0, 5, 1, 1, 4]
    mdp = ms.from_table([(k, a, to, 1, k) for k in range(6) for a, to in (("on", (k + 1) % 6), ("jump", jumps[k]))])
    free, symbols = ask(mdp, "symbolic"), ms.evaluate(mdp, "symbolic", horizon=1).policy
    policy = dict.fromkeys(range(6), "on") | {4: "jump"}  # round 1, 2, 3 and 4, and never back to 0
    point = {x: int(action == policy[state]) for state, row in symbols.items() for action, x in row.items()}
    values = [*free.values()] if ask is ms.stationary else [free.gain[0], free.bias[0]]
    assert not any(value.has(sp.Piecewise) for value in values)
    # From 0, the payments less the gain of 5/2 sum to -5/2, -4, -9/2, -4, -5/2, -4, ..., whose mean is the bias.
    expected = [0, *[R(1, 4)] * 4, 0] if ask is ms.stationary else [R(5, 2), R(-15, 4)]
    assert [value.xreplace(point) for value in values] == expected


def without_time(value, point):
    return sp.Piecewise((sp.nan, point), (value, True))


def test_an_average_is_no_number_where_a_duration_of_zero_stops_the_clock():
    mdp = ms.from_table([("s", "a", "u", 1, 2 * p), ("u", "b", "s", 1, 2 * q), ("v", "c", "v", 1, 5)])
    result = ms.evaluate(mdp, criterion="average", per={"a": p, "b": q, "c": 1})
    assert result.domain == (p > 0)
    assert (result.gain["s"], result.gain["v"]) == (without_time(2, sp.Eq(p, 0) & sp.Eq(q, 0)), 5)
    assert ms.evaluate(mdp, criterion="average", per={"a": p, "b": 1, "c": 1}).domain is sp.true
    assert ms.evaluate(mdp, criterion="average", per={"a": 0, "b": 0.5, "c": p}).gain["v"] == 5 / p


def test_an_average_is_no_number_where_a_chance_of_zero_stops_the_clock():
    mdp = ms.from_table([("s", "a", "s", "1-p", 0), ("s", "a", "u", "p", 0), ("u", "b", "s", 1, 3)])
    result = ms.evaluate(mdp, criterion="average", per={"a": 0, "b": 1})
    assert (result.gain["s"], result.domain) == (without_time(3, sp.Eq(p, 0)), p > 0)
    with pytest.raises(ms.MDPError, match="takes no time"):
        ms.evaluate(mdp.subs({p: 0}), criterion="average", per={"a": 0, "b": 1})


def test_solve_gives_no_wrong_number():
    x, y = sp.symbols("p q", nonnegative=True)
    for mdp, _ in map(random_case, range(200)):
        for best in if_answered(ms.solve, mdp.subs({p: x, q: y}), 1):
            answers = [({x: at[p], y: at[q]}, next(if_answered(ms.solve, mdp.subs(at), 1), None)) for at in POINTS]
            check_everywhere(best, with_q, answers)
    assert ms.solve(TRIES.subs({p: x}), 1).v == {"s": jumping(R(-1, 2), sp.Eq(x, 0)), "g": 0}


def test_a_value_that_jumps_has_a_piece_for_the_edge():
    result = ms.evaluate(TRIES, {"s": "try"}, gamma=1)
    assert result.v == {"s": jumping(-1, sp.Eq(p, 0)), "g": 0}
    assert result.q == {"s": {"try": result.v["s"], "quit": R(-1, 2)}}
    assert [result.v["s"].subs(p, x) for x in (0, 0.0, 0.5)] == [0, 0, -1]
    assert pickle.loads(pickle.dumps(result)).v == result.v
    with pytest.raises(ms.MDPError, match="hold symbols"):
        result.v_array()
    assert ms.evaluate(TRIES.subs({p: sp.Symbol("p", positive=True)}), {"s": "try"}, gamma=1).v["s"] == -1


def test_values_with_pieces_satisfy_the_bellman_equations():
    equations = ms.bellman_equations(TRIES, {"s": "try"}, gamma=1)
    values = dict(zip(equations.unknowns, ms.evaluate(TRIES, {"s": "try"}, gamma=1).v.values(), strict=True))
    assert all(sp.simplify((each.lhs - each.rhs).subs(values)) == 0 for each in equations)


def test_right_formulas_and_poles_stay_as_they_are():
    chain = ms.from_table([(0, "go", 0, "1-p", 1), (0, "go", 1, "p", 1), (1, "go", 1, "1-q", 0), (1, "go", 0, "q", 0)])
    assert ms.stationary(chain) == {0: q / (p + q), 1: p / (p + q)}
    assert ms.evaluate(chain, criterion="average").gain[0] == q / (p + q)
    assert ms.hitting_time(TRIES, {"s": "try"}) == {"s": 1 / p, "g": 0}
    ruin = ms.from_table([(k, "bet", k + step, x, 0) for k in (1, 2) for step, x in ((1, "p"), (-1, "1-p"))])
    assert ms.hitting_probability(ruin, target=3) == {0: 0, 1: p**2 / (p**2 - p + 1), 2: p / (p**2 - p + 1), 3: 1}


def test_a_loop_without_a_value_bears_only_on_what_leads_to_it():
    c = sp.Symbol("c")
    rows = [("s", "try", "s", 1 - p, c), ("s", "try", "g", p, c), ("s", "quit", "g", 1, 2), ("t", "go", "g", 1, 3)]
    mdp = ms.from_table([*rows, ("u", "go", "s", p, 0), ("u", "go", "g", 1 - p, 0)])
    result = ms.evaluate(mdp, {"s": "try"}, gamma=1)
    assert result.v == {"s": c / p, "t": 3, "u": jumping(c, sp.Eq(p, 0)), "g": 0}
    assert result.q["s"] == {"try": c / p, "quit": 2}


def test_a_total_without_a_limit_is_no_number():
    mdp = ms.from_table([("s", "go", "t", "1-p", 1), ("s", "go", "g", "p", 0), ("t", "go", "s", 1, -1)])
    assert ms.evaluate(mdp, gamma=1).v["s"] == sp.Piecewise((sp.nan, sp.Eq(p, 0)), (0, True))


def test_a_chance_of_the_start_may_be_zero_too():
    rows, start = [("s", "go", "s", "1-p", -1), ("s", "go", "g", "p", -1)], {"s": "p", "g": "1-p"}
    mdp = ms.from_table(rows, start=start)
    assert ms.evaluate(mdp, gamma=1).start_value == jumping(-1, sp.Eq(p, 0))
    assert ms.hitting_time(mdp).start_value == jumping(1, sp.Eq(p, 0))
    assert ms.occupancy(mdp.subs({p: 0}), gamma=1, start=start)["s"] == jumping(sp.oo, sp.Eq(p, 0))


@pytest.mark.parametrize(
    ("chance", "edge", "inside", "true"),
    [
        (1 - p - q, {p: R(1, 3), q: R(2, 3)}, {p: 0, q: 0}, 0),
        (1 - p**3, {p: 1}, {p: 0}, 0),
        (1 - sp.exp(-p), {p: 0}, {p: 1}, 0),
        (1 - 2 * p**2, {p: 1 / sp.sqrt(2)}, {p: 0}, sp.nan),
        (p**2 + q**2, {p: 0, q: 0}, {p: 0, q: 1}, sp.nan),
    ],
)
def test_an_edge_is_solved_for_or_else_gives_no_number(chance, edge, inside, true):
    mdp = ms.from_table([("s", "try", "s", 1 - chance, 0), ("s", "try", "g", chance, 0)])
    value = ms.hitting_probability(mdp)["s"]
    assert (value.subs(edge), value.subs(inside)) == (true, 1)


def test_an_edge_that_is_valid_only_in_a_corner_is_asked_about_there():
    rows = [("s", "go", "s", p, 0), ("s", "go", "t", 1 - p, 0)]
    mdp = ms.from_table([*rows, ("t", "go", "t", p, 0), ("t", "go", "g", q, 0), ("t", "go", "h", 1 - p - q, 0)])
    assert ms.hitting_probability(mdp)["s"] == jumping(1, sp.Eq(p, 1) & sp.Eq(q, 0))


def test_too_many_edges_give_no_number_just_where_a_loop_closes():
    chances = sp.symbols("p:10")
    mdp = ms.from_table(
        [(k, "try", k + step, x, 0) for k, y in enumerate(chances) for step, x in enumerate((1 - y, y))]
    )
    value = ms.hitting_probability(mdp)[0]
    assert value.subs(dict.fromkeys(chances, 1)) == 1
    assert all(value.subs(dict.fromkeys(chances, 1) | {x: 0}) in (0, sp.nan) for x in chances)


def test_many_corners_with_one_value_make_one_short_piece():
    robot = ms.load("recycling_robot").subs({"beta": "1/2"})
    visits = ms.occupancy(robot, "symbolic", 1, start="high")["low"]
    never_low = sp.Eq(sp.Symbol("alpha"), 1) | sp.Eq(sp.Symbol("pi(search|high)"), 0)
    assert visits == jumping(sp.oo, never_low)


def test_outputs_show_the_main_formulas():
    mdp = ms.from_table([("s", "try", "s", "1-p", "-p"), ("s", "try", "g", "p", "-p")], start="s")
    cost = ms.evaluate(mdp, gamma=1)
    results = cost, ms.successor_matrix(mdp, gamma=1), ms.hitting_probability(mdp), ms.stationary(mdp)
    texts = [str(write(each)) for each in results for write in (ms.to_table, ms.to_csv, ms.to_json, ms.to_latex)]
    assert not any(word in text for text in (*texts, repr(cost), str(ms.explain(cost))) for word in ("Piece", "cases"))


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
