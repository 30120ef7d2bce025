"""Learning from samples: the running mean, and the n-step return between SARSA and Monte Carlo."""

from proofs.checker.language import (
    INDUCTIVE,
    BelowAbsolute,
    BelowMaximum,
    BothSigns,
    By,
    Chain,
    Induction,
    Kind,
    Result,
    Section,
    Split,
    Statement,
    Step,
)
from proofs.checker.terms import HOLE, Absolute, Largest, Series, Sort, Term, function, variable
from proofs.notation import (
    A,
    G,
    R,
    S,
    X,
    Y,
    a,
    a1,
    from_time,
    gamma,
    given_action,
    given_state,
    j,
    k,
    n,
    over_next_actions,
    over_outcomes,
    pi,
    q,
    s,
    s1,
    t,
    v,
)

N = variable("N", Sort.COUNT)
end = variable("T", Sort.WHOLE)
estimate = function("estimate", "V_{#0}(#1)", [Sort.WHOLE, Sort.STATE])
sample = function("sample", "g_{#0}(#1)", [Sort.WHOLE, Sort.STATE])
Q = function("Q", "Q(#0, #1)", [Sort.STATE, Sort.ACTION])
Q_visited = function("Q_visited", "Q(#0, #1)", [Sort.VISITED_STATE, Sort.TAKEN_ACTION])
G_steps = function("G_steps", "G^{(#0)}", [Sort.WHOLE], Sort.RETURN)
worst_error = function("worst_error", r"\lVert Q - q_{#0} \rVert", [Sort.POLICY])


def section() -> Section:
    return Section(
        "Learning from returns",
        """A learner does not know $p$. It moves an estimate towards a sampled target, by a fraction $\\alpha$ of the
        difference. Here $j$, $k$, $n$ and $t$ are whole numbers from $0$ on, and $N$ from $1$ on.""",
        [
            _update(),
            _running_mean(),
            _n_step_return(),
            _sarsa(),
            _unrolled(),
            _monte_carlo(),
            _recursion(),
            _known_estimate(),
            _error_recursion(),
            _error_reduction(),
        ],
    )


def _rewards(last: Term, time: Term = t) -> Term:
    return Series(k, gamma**k * R(time + k + 1), 0, last)


def _bootstrap(time: Term) -> Term:
    return Q_visited(S(time), A(time))


def _target(steps: Term, time: Term = t) -> Term:
    return from_time(G_steps(steps), time)


def _error(steps: Term, time: Term = t, state: Term = s, action: Term = a) -> Term:
    return given_action(pi, _target(steps, time), time, state, action) - q(pi, state, action)


def _one_step_on(body: Term) -> Term:
    return gamma * over_outcomes(over_next_actions(body))


def _updated(count: Term, old: Term) -> Term:
    return old + 1 / count * (sample(count, s) - old)


def _update() -> Result:
    return Result(
        Kind.DEFINITION,
        "The Monte Carlo update",
        r"""Let $g_N(s)$ be the $N$th return seen from state $s$, and $V_N(s)$ the estimate after it. The step size is
        $\alpha = 1/N$.""",
        {"update": Statement(estimate(N, s), "=", _updated(N, estimate(N - 1, s)))},
        remark="The bracket holds the old estimate of the same state. That of the next state belongs in a TD target.",
    )


def _running_mean() -> Result:
    def total(count: Term) -> Term:
        return Series(k, sample(k, s), 1, count)

    base = [
        Step("=", estimate(0, s) + (sample(1, s) - estimate(0, s)), [By("update", {N: 1})]),
        Step("=", sample(1, s)),
    ]
    step = [
        Step("=", _updated(N + 1, estimate(N, s)), [By("update", {N: N + 1})]),
        Step("=", 1 / (N + 1) * (N * estimate(N, s) + sample(N + 1, s))),
        Step("=", 1 / (N + 1) * (total(N) + sample(N + 1, s)), [By(INDUCTIVE).within(N / (N + 1) * HOLE)]),
        Step("=", 1 / (N + 1) * total(N + 1), [Split(total(N + 1), N).within(HOLE / (N + 1))], "joining the terms"),
    ]
    return Result(
        Kind.THEOREM,
        "The step size 1/N gives the running mean",
        "The estimate is the mean of the returns so far, whatever it started from.",
        {"mean": Statement(estimate(N, s), "=", 1 / N * total(N))},
        proof=[Induction("mean", N, Chain(estimate(1, s), base), Chain(estimate(N + 1, s), step))],
    )


def _n_step_return() -> Result:
    return Result(
        Kind.DEFINITION,
        "The n-step return",
        """Take $n$ rewards, and let a fixed table $Q$ stand in for the rest. It needs both the state reached and the
        action taken there. We measure the table by its worst error.""",
        {
            "n-step": Statement(_target(n), "=", _rewards(n - 1) + gamma**n * _bootstrap(t + n)),
            "worst error": Statement(worst_error(pi), "=", Largest(s, Largest(a, Absolute(Q(s, a) - q(pi, s, a))))),
        },
    )


def _sarsa() -> Result:
    target = R(t + 1) + gamma * _bootstrap(t + 1)
    return Result(
        Kind.THEOREM,
        "One step is SARSA",
        "At $n = 1$ the return is the target of SARSA.",
        {"SARSA": Statement(_target(1), "=", target)},
        proof=[Chain(_target(1), [Step("=", target, [By("n-step", {n: 1})])], text="The sum has one term.")],
    )


def _unrolled() -> Result:
    full, unrolled = from_time(G, t), _rewards(n - 1) + gamma**n * from_time(G, t + n)
    later = from_time(G, t + n + 1)
    base, empty = Step("=", full), "the sum is empty and nothing is discounted, which leaves"
    step = [
        Step("=", unrolled, [By(INDUCTIVE)]),
        Step(
            "=",
            _rewards(n - 1) + gamma**n * (R(t + n + 1) + gamma * later),
            [By("return", {t: t + n}).within(gamma**n * HOLE)],
        ),
        Step("=", _rewards(n) + gamma ** (n + 1) * later, [Split(_rewards(n), n - 1)], "joining the terms"),
    ]
    return Result(
        Kind.LEMMA,
        "Unrolling the return",
        "The full return has the same form, with the true remainder in place of $Q$.",
        {"unrolled": Statement(full, "=", unrolled)},
        proof=[Induction("unrolled", n, Chain(full, [base], text=empty), Chain(full, step))],
    )


def _monte_carlo() -> Result:
    full, steps = from_time(G, t), end - t + j
    rewards, discount = _rewards(steps - 1), gamma**steps
    written_out = _rewards(end - t - 2) + gamma ** (end - t - 1) * R(end)
    agreeing = [
        Step("=", rewards + discount * _bootstrap(end + j), [By("n-step", {n: steps})]),
        Step("=", rewards, [By("no estimate").within(discount * HOLE)]),
        Step("=", full, [By("unrolled", {n: steps}), By("no return").within(discount * HOLE)]),
    ]
    ending = [
        Step("=", _rewards(end - t - 1) + gamma ** (end - t) * from_time(G, end), [By("unrolled", {n: end - t})]),
        Step("=", _rewards(end - t - 1), [By("no return", {j: 0}).within(gamma ** (end - t) * HOLE)]),
        Step("=", written_out, [Split(_rewards(end - t - 1), end - t - 2)], "splitting off a term"),
    ]
    return Result(
        Kind.THEOREM,
        "Infinitely many steps are Monte Carlo",
        r"""Let $T$ now be the time at which an episode ends. After it, nothing is earned or expected.
        Every $n$-step return that reaches the end is the full return, and so is the limit as $n \to \infty$.""",
        {"Monte Carlo": Statement(_target(steps), "=", full), "full return": Statement(full, "=", written_out)},
        fixed=[t, end],
        hypotheses={
            "before the end": Statement(t, "<", end),
            "no return": Statement(from_time(G, end + j), "=", 0),
            "no estimate": Statement(_bootstrap(end + j), "=", 0),
        },
        proof=[Chain(_target(steps), agreeing), Chain(full, ending)],
        remark="The power of the discount on the last reward counts from time $t$, not from the start of the episode.",
    )


def _recursion() -> Result:
    tail, shorter = _bootstrap(t + n + 1), R(t + 1) + gamma * _target(n, t + 1)
    later_rewards = Series(k, gamma**k * R(t + k + 2), 0, n - 1)
    steps = [
        Step("=", _rewards(n) + gamma ** (n + 1) * tail, [By("n-step", {n: n + 1})]),
        Step(
            "=", R(t + 1) + gamma * (later_rewards + gamma**n * tail), [Split(_rewards(n), 0)], "splitting off a term"
        ),
        Step("=", shorter, [By("n-step", {t: t + 1}).within(gamma * HOLE)]),
    ]
    return Result(
        Kind.LEMMA,
        "The n-step return, recursively",
        "One more step is one more reward in front.",
        {"recursion": Statement(_target(n + 1), "=", shorter)},
        proof=[Chain(_target(n + 1), steps)],
    )


def _known_estimate() -> Result:
    return Result(
        Kind.CITED,
        "Taking out what is known",
        "A function of what is given is its own conditional expectation.",
        {"known": Statement(given_action(pi, _bootstrap(t), t, s, a), "=", Q(s, a))},
    )


def _error_recursion() -> Result:
    later, start = _target(n, t + 1), _error(n + 1)
    carried = _one_step_on(_error(n, t + 1, s1, a1))
    steps = [
        Step(
            "=",
            given_action(pi, R(t + 1) + gamma * later, t, s, a) - q(pi, s, a),
            [By("recursion").within(given_action(pi, HOLE, t, s, a))],
        ),
        Step(
            "=",
            gamma * over_outcomes(given_state(pi, later, t + 1, s1) - v(pi, s1)),
            [By("one step", {X: G_steps(n)}), By("q from v")],
        ),
        Step(
            "=",
            carried,
            [
                By("average over actions", {Y: later, t: t + 1, s: s1}).within(gamma * over_outcomes(HOLE)),
                By("v from q", {s: s1}).within(gamma * over_outcomes(HOLE)),
            ],
        ),
    ]
    return Result(
        Kind.LEMMA,
        "The error, recursively",
        "The error of a return is the discounted average error of the next shorter one.",
        {"error recursion": Statement(start, "=", carried)},
        proof=[Chain(start, steps)],
    )


def _error_reduction() -> Result:
    worst, wrong = worst_error(pi), Absolute(Q(s, a) - q(pi, s, a))
    later, averaged = _error(n, t + 1, s1, a1), _one_step_on(HOLE)
    bound = gamma ** (n + 1) * worst
    base = [
        Step(
            "=",
            Absolute(given_action(pi, _bootstrap(t), t, s, a) - q(pi, s, a)),
            [By("n-step", {n: 0}).within(Absolute(given_action(pi, HOLE, t, s, a) - q(pi, s, a)))],
        ),
        Step("=", wrong, [By("known").within(Absolute(HOLE - q(pi, s, a)))]),
        Step(
            "<=",
            worst,
            [BelowMaximum(Largest(a, wrong)), BelowMaximum(Largest(s, Largest(a, wrong))), By("worst error")],
        ),
    ]
    termwise = "no weight is negative, so we may take absolute values term by term."
    triangle = BothSigns(BelowAbsolute(later).within(averaged), BelowAbsolute(-later).within(averaged))
    step = [
        Step("<=", _one_step_on(Absolute(later)), [By("error recursion").within(Absolute(HOLE)), triangle]),
        Step("<=", _one_step_on(gamma**n * worst), [By(INDUCTIVE, {t: t + 1, s: s1, a: a1}).within(averaged)]),
        Step(
            "=",
            bound,
            [By("pi sums to 1", {s: s1}).within(bound * over_outcomes(HOLE)), By("p sums to 1").within(bound * HOLE)],
        ),
    ]
    return Result(
        Kind.THEOREM,
        "The error of the n-step return shrinks geometrically",
        r"In expectation, $n$ steps leave at most the fraction $\gamma^n$ of the worst error of $Q$.",
        {"error reduction": Statement(Absolute(_error(n)), "<=", gamma**n * worst)},
        proof=[
            Induction(
                "error reduction",
                n,
                Chain(Absolute(_error(0)), base),
                Chain(Absolute(_error(n + 1)), step, text=termwise),
            )
        ],
    )
