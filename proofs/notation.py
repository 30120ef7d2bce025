"""The symbols of reinforcement learning, each with its sort and its LaTeX. The definitions give them their meaning.

A constant such as gamma is a function of no arguments, so that no proof can substitute for it.
"""

from proofs.checker.terms import Sort, Term, Total, function, variable

NUMBER, WHOLE, STATE, ACTION, POLICY, VALUES = (
    Sort.NUMBER,
    Sort.WHOLE,
    Sort.STATE,
    Sort.ACTION,
    Sort.POLICY,
    Sort.VALUES,
)

s, s1, x = (variable(name, STATE) for name in ("s", "s'", "x"))
a, a1 = (variable(name, ACTION) for name in ("a", "a'"))
r = variable("r", Sort.REWARD)
pi, pi1 = (variable(name, POLICY) for name in (r"\pi", r"\pi'"))
u, w = (variable(name, VALUES) for name in "uw")
j, k, n, t = (variable(name, WHOLE) for name in "jknt")

gamma = function("gamma", r"\gamma", [])()
p = function("p", r"p(#0, #1 \mid #2, #3)", [STATE, Sort.REWARD, STATE, ACTION])
chance = function("chance", r"#0(#1 \mid #2)", [POLICY, ACTION, STATE])

value = function("value", "#0(#1)", [VALUES, STATE])
v_of = function("v", "v_{#0}", [POLICY], VALUES)
q = function("q", "q_{#0}(#1, #2)", [POLICY, STATE, ACTION])

R = function("R", "R_{#0}", [WHOLE])
S = function("S", "S_{#0}", [WHOLE], Sort.VISITED_STATE)
A = function("A", "A_{#0}", [WHOLE], Sort.TAKEN_ACTION)
X = variable("X", Sort.RETURN)
Y = variable("Y", NUMBER)
G = function("G", "G", [], Sort.RETURN)()
from_time = function("from_time", "#0_{#1}", [Sort.RETURN, WHOLE])

_EXPECTED = r"\mathbb{E}_{#0}[#1 \mid S_{#2} = #3"
_KNOWN = [POLICY, NUMBER, WHOLE, STATE]
given_state = function("given_state", _EXPECTED + "]", _KNOWN)
given_action = function("given_action", _EXPECTED + ", A_{#2} = #4]", [*_KNOWN, ACTION])
given_outcome = function(
    "given_outcome", _EXPECTED + ", A_{#2} = #4, S_{#2+1} = #5, R_{#2+1} = #6]", [*_KNOWN, ACTION, STATE, Sort.REWARD]
)

T = variable("T", Sort.OPERATOR)
T_of = function("T", "T_{#0}", [POLICY], Sort.OPERATOR)
T_star = function("T_star", "T_*", [], Sort.OPERATOR)()
applied = function("applied", "#0 #1", [Sort.OPERATOR, VALUES], VALUES)
distance = function("distance", r"\lVert #0 - #1 \rVert", [VALUES, VALUES])


def v(policy: Term, state: Term = s) -> Term:
    return value(v_of(policy), state)


def backed_up(operator: Term, values: Term, state: Term = s) -> Term:
    return value(applied(operator, values), state)


def over_actions(policy: Term, body: Term) -> Term:
    return Total(a, chance(policy, a, s) * body)


def over_next_actions(body: Term) -> Term:
    return Total(a1, chance(pi, a1, s1) * body)


def over_outcomes(body: Term) -> Term:
    return Total(s1, Total(r, p(s1, r, s, a) * body))


def lookahead(next_value: Term) -> Term:
    """The expected reward of action a in state s, plus the discounted worth of the next state."""
    return over_outcomes(r + gamma * next_value)
