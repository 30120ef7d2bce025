"""The Bellman expectation equations: v is an average of q, q is a lookahead on v, and each is put into the other."""

from proofs.checker.language import By, Chain, Kind, Result, Section, Statement, Step
from proofs.checker.terms import HOLE
from proofs.notation import (
    G,
    R,
    X,
    Y,
    a,
    a1,
    from_time,
    gamma,
    given_action,
    given_outcome,
    given_state,
    lookahead,
    over_actions,
    over_next_actions,
    over_outcomes,
    pi,
    q,
    r,
    s,
    s1,
    t,
    v,
)


def section() -> Section:
    return Section(
        "The Bellman expectation equations",
        "We condition first on the action and then on its outcome. Each move expresses one kind of value by the other.",
        [_state_values(), _one_step(), _action_values(), _equations()],
    )


def _state_values() -> Result:
    full, average = from_time(G, t), over_actions(pi, q(pi, s, a))
    steps = [
        Step("=", given_state(pi, full, t, s), [By("v")]),
        Step("=", over_actions(pi, given_action(pi, full, t, s, a)), [By("average over actions", {Y: full})]),
        Step("=", average, [By("q").within(over_actions(pi, HOLE))]),
    ]
    return Result(
        Kind.THEOREM,
        "State values from action values",
        "A state is worth the average of its actions.",
        {"v from q": Statement(v(pi), "=", average)},
        proof=[Chain(v(pi), steps)],
    )


def _one_step() -> Result:
    later = from_time(X, t + 1)
    whole = R(t + 1) + gamma * later
    start, end = given_action(pi, whole, t, s, a), lookahead(given_state(pi, later, t + 1, s1))
    steps = [
        Step("=", over_outcomes(given_outcome(pi, whole, t, s, a, s1, r)), [By("average over outcomes", {Y: whole})]),
        Step(
            "=",
            lookahead(given_outcome(pi, later, t, s, a, s1, r)),
            [By("linearity", {Y: later}).within(over_outcomes(HOLE))],
        ),
        Step("=", end, [By("Markov").within(lookahead(HOLE))]),
    ]
    return Result(
        Kind.LEMMA,
        "One step ahead",
        "Let $X_t$ be as in the Markov property.",
        {"one step": Statement(start, "=", end)},
        proof=[Chain(start, steps)],
    )


def _action_values() -> Result:
    later = from_time(G, t + 1)
    steps = [
        Step("=", given_action(pi, from_time(G, t), t, s, a), [By("q")]),
        Step(
            "=",
            given_action(pi, R(t + 1) + gamma * later, t, s, a),
            [By("return").within(given_action(pi, HOLE, t, s, a))],
        ),
        Step("=", lookahead(given_state(pi, later, t + 1, s1)), [By("one step", {X: G})]),
        Step("=", lookahead(v(pi, s1)), [By("v", {t: t + 1, s: s1}).within(lookahead(HOLE))]),
    ]
    return Result(
        Kind.THEOREM,
        "Action values from state values",
        "An action is worth its reward plus the discounted value of the next state, on average.",
        {"q from v": Statement(q(pi, s, a), "=", lookahead(v(pi, s1)))},
        proof=[Chain(q(pi, s, a), steps)],
    )


def _equations() -> Result:
    for_v, for_q = over_actions(pi, lookahead(v(pi, s1))), lookahead(over_next_actions(q(pi, s1, a1)))
    v_steps = [
        Step("=", over_actions(pi, q(pi, s, a)), [By("v from q")]),
        Step("=", for_v, [By("q from v").within(over_actions(pi, HOLE))]),
    ]
    q_steps = [
        Step("=", lookahead(v(pi, s1)), [By("q from v")]),
        Step("=", for_q, [By("v from q", {s: s1}).within(lookahead(HOLE))]),
    ]
    return Result(
        Kind.THEOREM,
        "Bellman expectation equations",
        "The values of a policy solve a system of linear equations.",
        {"Bellman for v": Statement(v(pi), "=", for_v), "Bellman for q": Statement(q(pi, s, a), "=", for_q)},
        proof=[
            Chain(v(pi), v_steps, text="Put each of the last two theorems into the other."),
            Chain(q(pi, s, a), q_steps),
        ],
    )
