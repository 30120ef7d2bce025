"""Policy improvement, and why an epsilon-greedy policy improves on any epsilon-soft one, ties included."""

from proofs.checker.language import BelowMaximum, By, Chain, Kind, Result, Section, Sign, Statement, Step
from proofs.checker.terms import HOLE, Largest, Sort, Term, Total, function
from proofs.notation import T, T_of, a, a1, backed_up, chance, lookahead, over_actions, pi, pi1, q, s, s1, u, v, v_of, w
from proofs.sections.setting import DISCOUNTED

epsilon = function("epsilon", r"\varepsilon", [])()
m = function("m", "m", [])()
is_greedy = function("is_greedy", r"\chi_{#0}(#1, #2)", [Sort.POLICY, Sort.STATE, Sort.ACTION])
ties = function("ties", "c_{#0}(#1)", [Sort.POLICY, Sort.STATE])


def section() -> Section:
    return Section(
        "Policy improvement",
        r"Control methods evaluate a policy $\pi$ and then replace it by a policy $\pi'$ that is greedier for $q_\pi$.",
        [_improvement(), _exploration(), _ties(), _probabilities(), _greedy_average(), _inequality(), _gap(), _soft()],
    )


def _best() -> Term:
    return Largest(a1, q(pi, s, a1))


def _new_average() -> Term:
    return over_actions(pi1, q(pi, s, a))


def _explored() -> Term:
    return epsilon / m * Total(a, q(pi, s, a))


def _mixture() -> Term:
    return _explored() + (1 - epsilon) * _best()


def _greedy_chance() -> Term:
    return epsilon / m + (1 - epsilon) * (is_greedy(pi, s, a) / ties(pi, s))


def _excess() -> Term:
    return chance(pi, a, s) - epsilon / m


def _is_epsilon_greedy() -> dict[str, Statement]:
    return {"epsilon-greedy": Statement(chance(pi1, a, s), "=", _greedy_chance())}


def _is_epsilon_soft() -> dict[str, Statement]:
    return {"epsilon-soft": Statement(chance(pi, a, s), ">=", epsilon / m)}


def _improvement() -> Result:
    image = backed_up(T_of(pi1), v_of(pi))
    raised = [
        Step("=", over_actions(pi1, lookahead(v(pi, s1))), [By("T_pi", {pi: pi1, u: v_of(pi)})]),
        Step("=", _new_average(), [By("q from v").within(over_actions(pi1, HOLE))]),
        Step(">=", v(pi), [By("better for a step")]),
    ]
    compared = By("comparison", {T: T_of(pi1), u: v_of(pi), w: v_of(pi1)}, [By("v is fixed", {pi: pi1})])
    return Result(
        Kind.THEOREM,
        "Policy improvement theorem",
        r"If $\pi'$ does no harm when it is followed for one step, it does none when it is followed always.",
        {"improvement": Statement(v(pi1), ">=", v(pi))},
        fixed=[pi, pi1],
        hypotheses={**DISCOUNTED, "better for a step": Statement(_new_average(), ">=", v(pi))},
        proof=[
            Chain(image, raised, "v is raised"),
            Chain(
                v(pi1), [Step(">=", v(pi), [compared])], text=r"So $T_{\pi'}$ raises $v_\pi$, and it fixes $v_{\pi'}$."
            ),
        ],
    )


def _exploration() -> Result:
    return Result(
        Kind.DEFINITION,
        "Exploration",
        r"""The agent explores with probability $\varepsilon$, among $m$ actions. The arguments about one step concern
        one state at a time, so $m$ may be read as the number of actions in that state.""",
        {
            "epsilon is not negative": Statement(epsilon, ">=", 0),
            "epsilon is at most 1": Statement(epsilon, "<=", 1),
            "m": Statement(m, "=", Total(a, 1)),
            "m is positive": Statement(m, ">", 0),
        },
    )


def _ties() -> Result:
    return Result(
        Kind.DEFINITION,
        "Greedy actions",
        r"""Let $\chi_\pi(s, a)$ be $1$ if $a$ maximises $q_\pi(s, \cdot)$ and $0$ if not, and let $c_\pi(s)$ count
        these actions. We use only the following.""",
        {
            "chi is not negative": Statement(is_greedy(pi, s, a), ">=", 0),
            "chi picks the best": Statement(is_greedy(pi, s, a) * q(pi, s, a), "=", is_greedy(pi, s, a) * _best()),
            "ties": Statement(ties(pi, s), "=", Total(a, is_greedy(pi, s, a))),
            "some action is greedy": Statement(ties(pi, s), ">", 0),
        },
    )


def _probabilities() -> Result:
    total, share = Total(a, _greedy_chance()), (1 - epsilon) / ties(pi, s)
    adding = [
        Step("=", epsilon / m * Total(a, 1) + share * Total(a, is_greedy(pi, s, a))),
        Step("=", epsilon + (1 - epsilon), [By("m").within(epsilon / m * HOLE), By("ties").within(share * HOLE)]),
        Step("=", 1),
    ]
    floor = Step(">=", epsilon / m, [Sign(share * is_greedy(pi, s, a))], "no factor is negative")
    return Result(
        Kind.THEOREM,
        "The epsilon-greedy probabilities sum to 1",
        r"""The $\varepsilon$-greedy policy spreads $\varepsilon$ over all actions, and shares the rest evenly among
        the greedy ones. It is a policy, and it is \emph{$\varepsilon$-soft}: no action gets less than an even share
        of~$\varepsilon$.""",
        {"sums to 1": Statement(total, "=", 1), "greedy is soft": Statement(_greedy_chance(), ">=", epsilon / m)},
        proof=[Chain(total, adding), Chain(_greedy_chance(), [floor])],
        remark=r"""The division by $c_\pi(s)$ matters. If each of several tied actions got the whole greedy share, the
        total would exceed $1$ for every $\varepsilon < 1$.""",
    )


def _greedy_average() -> Result:
    share, chi = (1 - epsilon) / ties(pi, s), is_greedy(pi, s, a)
    steps = [
        Step(
            "=",
            _explored() + share * Total(a, chi * q(pi, s, a)),
            [By("epsilon-greedy").within(Total(a, HOLE * q(pi, s, a)))],
        ),
        Step(
            "=",
            _explored() + share * Total(a, chi * _best()),
            [By("chi picks the best").within(share * Total(a, HOLE))],
        ),
        Step("=", _mixture(), [By("ties").within(share * HOLE * _best())]),
    ]
    return Result(
        Kind.LEMMA,
        "The epsilon-greedy average",
        r"Let $\pi'$ be $\varepsilon$-greedy for $q_\pi$. Ties make no difference to its average.",
        {"greedy average": Statement(_new_average(), "=", _mixture())},
        fixed=[pi, pi1],
        hypotheses=_is_epsilon_greedy(),
        proof=[Chain(_new_average(), steps)],
    )


def _inequality() -> Result:
    def weighted(body: Term) -> Term:
        return (1 - epsilon) * Total(a, _excess() / (1 - epsilon) * body)

    steps = [
        Step("=", _mixture(), [By("greedy average")]),
        Step(
            "=",
            _explored() + weighted(_best()),
            [By("pi sums to 1").within(_best() * HOLE), By("m").within(epsilon / m * _best() * HOLE)],
        ),
        Step(">=", _explored() + weighted(q(pi, s, a)), [BelowMaximum(_best(), a).within(weighted(HOLE))]),
        Step("=", over_actions(pi, q(pi, s, a))),
        Step("=", v(pi), [By("v from q")]),
    ]
    return Result(
        Kind.THEOREM,
        "The improvement inequality",
        r"Let $\pi$ be $\varepsilon$-soft, and $\pi'$ be $\varepsilon$-greedy for $q_\pi$.",
        {"improvement inequality": Statement(_new_average(), ">=", v(pi))},
        fixed=[pi, pi1],
        hypotheses={"sometimes greedy": Statement(epsilon, "<", 1), **_is_epsilon_soft(), **_is_epsilon_greedy()},
        proof=[
            Chain(
                _new_average(),
                steps,
                text="A maximum is at least any average. The weights below sum to $1$, and none is negative.",
            )
        ],
        remark=r"""If $\pi$ is not $\varepsilon$-soft, some weight is negative and the claim can fail: a policy that is
        already optimal can only lose by exploring. The next proof does not divide, and so also covers
        $\varepsilon = 1$.""",
    )


def _gap() -> Result:
    gain, regret = _new_average() - v(pi), _best() - q(pi, s, a)
    products = Total(a, _excess() * regret)
    steps = [
        Step("=", _mixture() - over_actions(pi, q(pi, s, a)), [By("greedy average"), By("v from q")]),
        Step("=", products, [By("pi sums to 1").within(_best() * HOLE), By("m").within(epsilon / m * _best() * HOLE)]),
    ]
    signs = Step(">=", 0, [By("products"), BelowMaximum(_best(), a).within(Total(a, _excess() * HOLE))], "term by term")
    return Result(
        Kind.THEOREM,
        "The gain of one step",
        "The gain is a sum of products, none of whose factors is negative.",
        {"gain": Statement(gain, "=", products), "gain is not negative": Statement(gain, ">=", 0)},
        fixed=[pi, pi1],
        hypotheses={**_is_epsilon_soft(), **_is_epsilon_greedy()},
        proof=[Chain(gain, steps, "products"), Chain(gain, [signs])],
    )


def _soft() -> Result:
    return Result(
        Kind.COROLLARY,
        "Epsilon-greedy improvement",
        r"The $\varepsilon$-greedy policy for $q_\pi$ is at least as good as $\pi$, if $\pi$ is $\varepsilon$-soft.",
        {"soft improvement": Statement(v(pi1), ">=", v(pi))},
        fixed=[pi, pi1],
        hypotheses={**DISCOUNTED, **_is_epsilon_soft(), **_is_epsilon_greedy()},
        proof=[
            Chain(_new_average(), [Step(">=", v(pi), [By("gain is not negative")])], "no harm"),
            Chain(v(pi1), [Step(">=", v(pi), [By("improvement")])]),
        ],
    )
