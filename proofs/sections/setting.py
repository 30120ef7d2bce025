"""What is assumed: a finite MDP, its policies, returns and values, and three facts about conditional expectation."""

from proofs.checker.language import Kind, Result, Section, Statement
from proofs.checker.terms import Total
from proofs.notation import (
    G,
    R,
    X,
    Y,
    a,
    chance,
    from_time,
    gamma,
    given_action,
    given_outcome,
    given_state,
    over_actions,
    over_outcomes,
    p,
    pi,
    q,
    r,
    s,
    s1,
    t,
    v,
)

DISCOUNTED = {"discounted": Statement(gamma, "<", 1)}


def section() -> Section:
    return Section(
        "The setting",
        r"""There are finitely many states $s$, actions $a$ and rewards $r$, at least one of each, and every state
        offers the same actions. At time $t$ the agent is in state $S_t$, takes action $A_t$, and gets the reward
        $R_{t+1}$. A terminal state is one that leads to itself for a reward of~$0$.""",
        [_process(), _policy(), _values(), _total_expectation(), _linearity(), _markov_property()],
    )


def _process() -> Result:
    return Result(
        Kind.DEFINITION,
        "Markov decision process",
        r"""Action $a$ in state $s$ leads to state $s'$ and reward $r$ with probability $p(s', r \mid s, a)$.
        The discount is $\gamma$.""",
        {
            "p is not negative": Statement(p(s1, r, s, a), ">=", 0),
            "p sums to 1": Statement(Total(s1, Total(r, p(s1, r, s, a))), "=", 1),
            "gamma is not negative": Statement(gamma, ">=", 0),
        },
    )


def _policy() -> Result:
    return Result(
        Kind.DEFINITION,
        "Policy",
        r"A policy $\pi$ takes action $a$ in state $s$ with probability $\pi(a \mid s)$.",
        {
            "pi is not negative": Statement(chance(pi, a, s), ">=", 0),
            "pi sums to 1": Statement(Total(a, chance(pi, a, s)), "=", 1),
        },
    )


def _values() -> Result:
    return Result(
        Kind.DEFINITION,
        "Return and values",
        r"""The return $G_t$ is the discounted sum of the rewards after time $t$. The values of a policy are its
        expected returns.""",
        {
            "return": Statement(from_time(G, t), "=", R(t + 1) + gamma * from_time(G, t + 1)),
            "v": Statement(v(pi), "=", given_state(pi, from_time(G, t), t, s)),
            "q": Statement(q(pi, s, a), "=", given_action(pi, from_time(G, t), t, s, a)),
        },
        remark=r"""We take these expectations to be finite, as they are whenever $\gamma < 1$. A result that needs
        $\gamma < 1$ says so. The others also hold at $\gamma = 1$ if the expectations are finite.""",
    )


def _total_expectation() -> Result:
    after_action = given_action(pi, Y, t, s, a)
    return Result(
        Kind.CITED,
        "Law of total expectation",
        "The mean of a random variable $Y$ is the average of its means given the action, or given the outcome.",
        {
            "average over actions": Statement(given_state(pi, Y, t, s), "=", over_actions(pi, after_action)),
            "average over outcomes": Statement(after_action, "=", over_outcomes(given_outcome(pi, Y, t, s, a, s1, r))),
        },
    )


def _linearity() -> Result:
    return Result(
        Kind.CITED,
        "Linearity of expectation",
        "Constants come out of an expectation, and a reward that is given is a constant.",
        {
            "linearity": Statement(
                given_outcome(pi, R(t + 1) + gamma * Y, t, s, a, s1, r),
                "=",
                r + gamma * given_outcome(pi, Y, t, s, a, s1, r),
            )
        },
    )


def _markov_property() -> Result:
    later = from_time(X, t + 1)
    return Result(
        Kind.CITED,
        "Markov property",
        "Let $X_t$ depend, as a return does, only on $S_t$ and what follows it. Given the state, the past drops out.",
        {"Markov": Statement(given_outcome(pi, later, t, s, a, s1, r), "=", given_state(pi, later, t + 1, s1))},
    )
