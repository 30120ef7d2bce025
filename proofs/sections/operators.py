"""The Bellman operators. One inequality, Tu <= Tw + gamma max(u - w), makes them monotone and contracting.

It also gives the comparison lemma, from which uniqueness, optimality and improvement follow without any limit.
"""

from collections.abc import Callable

from proofs.checker.language import (
    BelowAbsolute,
    BelowMaximum,
    BothSigns,
    By,
    Cases,
    Chain,
    Kind,
    Reason,
    Result,
    Section,
    Statement,
    Step,
)
from proofs.checker.terms import HOLE, Absolute, Largest, Term
from proofs.notation import (
    T,
    T_of,
    T_star,
    a,
    applied,
    backed_up,
    distance,
    gamma,
    lookahead,
    over_actions,
    pi,
    s,
    s1,
    u,
    v,
    v_of,
    value,
    w,
    x,
)
from proofs.sections.setting import DISCOUNTED


def section() -> Section:
    return Section(
        "The Bellman operators",
        """The right side of a Bellman equation turns one guess at the values into another. Here $u$ and $w$ are
        any real functions of the state, and $x$ is a state.""",
        [_operators(), _policy_values(), _shift(), _monotone(), _contraction(), _comparison(), _uniqueness()],
    )


def _gap(state: Term = s) -> Term:
    return value(u, state) - value(w, state)


def _largest_gap() -> Term:
    return Largest(x, _gap(x))


def _largest_absolute_gap() -> Term:
    return Largest(x, Absolute(_gap(x)))


def _operators() -> Result:
    return Result(
        Kind.DEFINITION,
        "Bellman operators and the maximum norm",
        r"$T_\pi$ looks one step ahead under a policy, and $T_*$ under the best action. We write $T$ for any of them.",
        {
            "T_pi": Statement(backed_up(T_of(pi), u), "=", over_actions(pi, lookahead(value(u, s1)))),
            "T_*": Statement(backed_up(T_star, u), "=", Largest(a, lookahead(value(u, s1)))),
            "norm": Statement(distance(u, w), "=", _largest_absolute_gap()),
        },
    )


def _policy_values() -> Result:
    image = backed_up(T_of(pi), v_of(pi))
    steps = [
        Step("=", over_actions(pi, lookahead(v(pi, s1))), [By("T_pi", {u: v_of(pi)})]),
        Step("=", v(pi), [By("Bellman for v")]),
    ]
    return Result(
        Kind.LEMMA,
        "A policy's values are a fixed point",
        r"The expectation equation says that $T_\pi$ leaves $v_\pi$ as it is.",
        {"v is fixed": Statement(image, "=", v(pi))},
        proof=[Chain(image, steps)],
    )


def _shift_chain(operator: Term, definition: str, choose: Callable[[Term], Term], *weights: Reason) -> Chain:
    """The argument for either operator. `choose` is its average or its maximum over the actions."""
    gap, on_w = _largest_gap(), lookahead(value(w, s1))
    steps = [
        Step("=", choose(lookahead(value(u, s1))), [By(definition)]),
        Step(
            "<=",
            choose(lookahead(value(w, s1) + gap)),
            [BelowMaximum(gap, s1).within(choose(lookahead(value(w, s1) + HOLE)))],
            "term by term",
        ),
        Step("=", choose(on_w) + gamma * gap, [By("p sums to 1").within(choose(on_w + gamma * gap * HOLE)), *weights]),
        Step("=", backed_up(operator, w) + gamma * gap, [By(definition, {u: w})]),
    ]
    return Chain(backed_up(operator, u), steps)


def _shift() -> Result:
    shift = gamma * _largest_gap()
    averaged = _shift_chain(
        T_of(pi), "T_pi", lambda body: over_actions(pi, body), By("pi sums to 1").within(shift * HOLE)
    )
    return Result(
        Kind.LEMMA,
        "An operator discounts a lead",
        r"One step shrinks the largest lead of $u$ over $w$ by the factor $\gamma$.",
        {"lead": Statement(backed_up(T, u), "<=", backed_up(T, w) + shift)},
        proof=[Cases("lead", T, averaged, _shift_chain(T_star, "T_*", lambda body: Largest(a, body)))],
    )


def _monotone() -> Result:
    steps = [
        Step("<=", backed_up(T, w) + gamma * _largest_gap(), [By("lead")]),
        Step("<=", backed_up(T, w), [By("ordered").within(gamma * Largest(s, HOLE - value(w, s)))]),
    ]
    return Result(
        Kind.THEOREM,
        "The Bellman operators are monotone",
        "A better guess gives a better backup.",
        {"monotone": Statement(backed_up(T, u), "<=", backed_up(T, w))},
        fixed=[u, w],
        hypotheses={"ordered": Statement(value(u, s), "<=", value(w, s))},
        proof=[Chain(backed_up(T, u), steps, text="Here $u$ has no lead in any state.")],
    )


def _contraction() -> Result:
    apart, bound = distance(applied(T, u), applied(T, w)), gamma * _largest_absolute_gap()
    one_side = [
        Step("<=", gamma * _largest_gap(), [By("lead")]),
        Step("<=", bound, [BelowAbsolute(_gap(x)).within(gamma * Largest(x, HOLE))], "term by term"),
    ]
    both_sides = [
        Step(
            "=",
            Largest(s, Absolute(backed_up(T, u) - backed_up(T, w))),
            [By("norm", {u: applied(T, u), w: applied(T, w)})],
        ),
        Step("<=", bound, [BothSigns(By("one side"), By("one side", {u: w, w: u})).within(Largest(s, HOLE))]),
        Step("=", gamma * distance(u, w), [By("norm").within(gamma * HOLE)]),
    ]
    return Result(
        Kind.THEOREM,
        "The Bellman operators are contractions",
        r"A backup brings any two guesses closer, if $\gamma < 1$.",
        {"contraction": Statement(apart, "<=", gamma * distance(u, w))},
        proof=[
            Chain(backed_up(T, u) - backed_up(T, w), one_side, "one side"),
            Chain(
                apart, both_sides, text="The same holds with $u$ and $w$ exchanged, so it bounds the absolute value."
            ),
        ],
    )


def _comparison() -> Result:
    gap = _largest_gap()
    shrinking = [
        Step("<=", backed_up(T, u) - backed_up(T, w), [By("raised"), By("lowered")]),
        Step("<=", gamma * gap, [By("lead")]),
    ]
    vanishing = [
        Step("<=", gap, [BelowMaximum(gap, s)], "one of its terms"),
        Step("=", 1 / (1 - gamma) * (gap - gamma * gap)),
        Step("<=", 0, [By("shrinking").within(1 / (1 - gamma) * Largest(s, HOLE))]),
    ]
    return Result(
        Kind.LEMMA,
        "Comparison",
        "A function that $T$ raises lies below any function that $T$ lowers.",
        {"comparison": Statement(value(u, s), "<=", value(w, s))},
        fixed=[T, u, w],
        hypotheses={
            **DISCOUNTED,
            "raised": Statement(value(u, s), "<=", backed_up(T, u)),
            "lowered": Statement(backed_up(T, w), "<=", value(w, s)),
        },
        proof=[
            Chain(_gap(), shrinking, "shrinking"),
            Chain(
                _gap(), vanishing, text="This holds for the largest lead too, so the last bracket below is at most $0$."
            ),
        ],
    )


def _uniqueness() -> Result:
    return Result(
        Kind.THEOREM,
        "A Bellman equation has at most one solution",
        "Two fixed points of one operator are equal.",
        {"unique": Statement(value(u, s), "=", value(w, s))},
        fixed=[T, u, w],
        hypotheses={
            **DISCOUNTED,
            "u solves": Statement(backed_up(T, u), "=", value(u, s)),
            "w solves": Statement(backed_up(T, w), "=", value(w, s)),
        },
        proof=[
            Chain(value(u, s), [Step("<=", value(w, s), [By("comparison")])], text="Compare them both ways."),
            Chain(value(w, s), [Step("<=", value(u, s), [By("comparison", {u: w, w: u})])]),
        ],
    )
