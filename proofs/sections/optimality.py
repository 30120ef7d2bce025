"""Optimality. A policy that is greedy for the fixed point of T_* is at least as good as any other, in every state.

So the fixed point is v_*, which is the Bellman optimality equation.
"""

from proofs.checker.language import BelowMaximum, By, Chain, Kind, Reason, Result, Section, Statement, Step
from proofs.checker.terms import HOLE, Largest, Sort, function
from proofs.notation import (
    T,
    T_of,
    T_star,
    a,
    a1,
    applied,
    backed_up,
    distance,
    gamma,
    lookahead,
    over_actions,
    pi,
    q,
    s,
    s1,
    u,
    v,
    v_of,
    value,
    w,
)
from proofs.sections.setting import DISCOUNTED

v_star = function("v_star", "v_*", [], Sort.VALUES)()
q_star = function("q_star", "q_*(#0, #1)", [Sort.STATE, Sort.ACTION])
v_bar = function("v_bar", r"\bar v", [], Sort.VALUES)()
pi_star = function("pi_star", r"\pi_*", [], Sort.POLICY)()


def section() -> Section:
    return Section(
        "Optimal policies",
        """A policy is optimal if no other has a larger value in any state. It is not obvious that there is one, since
        different states might favour different policies.""",
        [_optimal_values(), _banach(), _greedy(), _best_backup(), _existence(), _action_values(), _equations()],
    )


def _fixed_point() -> Reason:
    return By("Banach", given=[By("contraction", {T: T_star})])


def _optimal_values() -> Result:
    return Result(
        Kind.DEFINITION,
        "Optimal values",
        "These are the best values of any policy. Read each maximum as a supremum until we show that it is attained.",
        {
            "v_*": Statement(value(v_star, s), "=", Largest(pi, v(pi))),
            "q_*": Statement(q_star(s, a), "=", Largest(pi, q(pi, s, a))),
        },
        hypotheses=DISCOUNTED,
    )


def _banach() -> Result:
    contraction = Statement(distance(applied(T_star, u), applied(T_star, w)), "<=", gamma * distance(u, w))
    return Result(
        Kind.CITED,
        "Banach's fixed point theorem",
        r"A contraction of a complete metric space has a fixed point. We need it for $T_*$, and call it $\bar v$.",
        {"Banach": Statement(backed_up(T_star, v_bar), "=", value(v_bar, s))},
        hypotheses={**DISCOUNTED, "contracting": contraction},
    )


def _greedy() -> Result:
    return Result(
        Kind.CITED,
        "A finite set has a largest element",
        r"""In each state some action attains the maximum in $T_* \bar v$. Let $\pi_*$ be a policy that always takes
        such an action.""",
        {"greedy": Statement(backed_up(T_of(pi_star), v_bar), "=", backed_up(T_star, v_bar))},
    )


def _best_backup() -> Result:
    best = Largest(a, lookahead(value(u, s1)))
    steps = [
        Step("=", over_actions(pi, lookahead(value(u, s1))), [By("T_pi")]),
        Step(
            "<=",
            over_actions(pi, backed_up(T_star, u)),
            [BelowMaximum(best).within(over_actions(pi, HOLE)), By("T_*").within(over_actions(pi, HOLE))],
            "term by term",
        ),
        Step("=", backed_up(T_star, u), [By("pi sums to 1").within(backed_up(T_star, u) * HOLE)]),
    ]
    return Result(
        Kind.LEMMA,
        "An average is at most the maximum",
        "No policy gives a larger backup than the best action.",
        {"best backup": Statement(backed_up(T_of(pi), u), "<=", backed_up(T_star, u))},
        proof=[Chain(backed_up(T_of(pi), u), steps)],
    )


def _existence() -> Result:
    bar, star, best = value(v_bar, s), value(v_star, s), Largest(pi, v(pi))
    lowered = [Step("<=", backed_up(T_star, v_bar), [By("best backup", {u: v_bar})]), Step("=", bar, [_fixed_point()])]
    kept = [Step("=", backed_up(T_star, v_bar), [By("greedy")]), Step("=", bar, [_fixed_point()])]
    above = By("comparison", {T: T_of(pi), u: v_of(pi), w: v_bar}, [By("v is fixed")])
    attained = By("unique", {T: T_of(pi_star), u: v_of(pi_star), w: v_bar}, [By("v is fixed", {pi: pi_star})])
    from_above = [Step("=", best, [By("v_*")]), Step("<=", bar, [By("above").within(Largest(pi, HOLE))])]
    from_below = [
        Step("=", best, [By("v_*")]),
        Step(">=", v(pi_star), [BelowMaximum(best, pi_star)], "one of its terms"),
        Step("=", bar, [By("attained")]),
    ]
    return Result(
        Kind.THEOREM,
        "An optimal policy exists",
        r"The fixed point of $T_*$ is $v_*$, and the single policy $\pi_*$ attains it in every state.",
        {
            "bar is above": Statement(v(pi), "<=", bar),
            "bar is attained": Statement(v(pi_star), "=", bar),
            "bar is optimal": Statement(star, "=", bar),
        },
        hypotheses=DISCOUNTED,
        proof=[
            Chain(
                backed_up(T_of(pi), v_bar),
                lowered,
                "bar is lowered",
                r"Every $T_\pi$ lowers $\bar v$ and fixes $v_\pi$.",
            ),
            Chain(v(pi), [Step("<=", bar, [above])], "above"),
            Chain(
                backed_up(T_of(pi_star), v_bar),
                kept,
                "bar is kept",
                r"The operator of $\pi_*$ fixes $\bar v$, and has only one fixed point.",
            ),
            Chain(v(pi_star), [Step("=", bar, [attained])], "attained"),
            Chain(star, from_above, text=r"So $\bar v$ bounds $v_*$ from both sides."),
            Chain(star, from_below),
        ],
    )


def _action_values() -> Result:
    best, on_bar = Largest(pi, q(pi, s, a)), lookahead(value(v_bar, s1))
    on_star = lookahead(value(v_star, s1))
    renamed = Step("=", on_star, [By("bar is optimal", {s: s1}).within(lookahead(HOLE))])
    from_above = [
        Step("=", Largest(pi, lookahead(v(pi, s1))), [By("q_*"), By("q from v").within(Largest(pi, HOLE))]),
        Step("<=", on_bar, [By("bar is above", {s: s1}).within(Largest(pi, lookahead(HOLE)))]),
        renamed,
    ]
    from_below = [
        Step(">=", q(pi_star, s, a), [By("q_*"), BelowMaximum(best, pi_star)]),
        Step("=", lookahead(v(pi_star, s1)), [By("q from v", {pi: pi_star})]),
        Step("=", on_bar, [By("bar is attained", {s: s1}).within(lookahead(HOLE))]),
        renamed,
    ]
    return Result(
        Kind.LEMMA,
        "Optimal action values",
        "After the first action, the best that one can do is to act optimally.",
        {"q_* from v_*": Statement(q_star(s, a), "=", on_star)},
        hypotheses=DISCOUNTED,
        proof=[
            Chain(q_star(s, a), from_above, text="No policy does better:"),
            Chain(q_star(s, a), from_below, text=r"And $\pi_*$ does as well:"),
        ],
    )


def _equations() -> Result:
    star = value(v_star, s)
    for_v, best = Largest(a, lookahead(value(v_star, s1))), Largest(a, q_star(s, a))
    for_q = lookahead(Largest(a1, q_star(s1, a1)))
    v_steps = [
        Step("=", backed_up(T_star, v_bar), [By("bar is optimal"), _fixed_point()]),
        Step("=", Largest(a, lookahead(value(v_bar, s1))), [By("T_*", {u: v_bar})]),
        Step("=", for_v, [By("bar is optimal", {s: s1}).within(Largest(a, lookahead(HOLE)))]),
    ]
    best_step = Step("=", best, [By("equation"), By("q_* from v_*").within(Largest(a, HOLE))])
    q_step = Step("=", for_q, [By("q_* from v_*"), By("best action", {s: s1}).within(lookahead(HOLE))])
    return Result(
        Kind.THEOREM,
        "Bellman optimality equations",
        "The optimal values solve the expectation equations with a maximum in place of the average over actions.",
        {
            "Bellman for v_*": Statement(star, "=", for_v),
            "v_* from q_*": Statement(star, "=", best),
            "Bellman for q_*": Statement(q_star(s, a), "=", for_q),
        },
        hypotheses=DISCOUNTED,
        proof=[
            Chain(star, v_steps, "equation"),
            Chain(star, [best_step], "best action", "The other two follow from this and the last lemma."),
            Chain(q_star(s, a), [q_step]),
        ],
    )
