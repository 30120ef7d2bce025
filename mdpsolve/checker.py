"""Checks a certificate of mdpsolve. It needs only Python's standard library, and solves nothing.

    python checker.py CERTIFICATE.json      exit status 0: valid, 1: not valid, 2: malformed

docs/checking.md gives the format, and the argument that these checks prove the answer optimal. Costs are negated on
reading, so that everything below maximises.
"""

import json
import re
import sys
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from pathlib import Path
from typing import Any

FORMAT, VERSIONS = "mdpsolve certificate", (1, 2)
INFINITE = {"oo": 1, "-oo": -1}

Outcomes = list[tuple[str, Fraction, Fraction]]


class MalformedError(ValueError):
    """The file is not a certificate."""


class InvalidError(Exception):
    """The file is a certificate, but does not prove its claim."""


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise MalformedError(problem)


def require(condition: object, place: str, problem: str) -> None:
    if not condition:
        raise InvalidError(f"{place}: {problem}")


def field(holder: Any, key: str, kind: type) -> Any:
    expect(isinstance(holder, dict) and type(holder.get(key)) is kind, f"{key!r:.60} is missing or no {kind.__name__}")
    return holder[key]


@lru_cache(maxsize=256)
def integer(digits: str) -> int:
    """In halves, as int() is slow on long text, and may refuse it."""
    half = len(digits) // 2
    return int(digits) if half < 300 else integer(digits[:-half]) * power_of_ten(half) + integer(digits[-half:])


@lru_cache(maxsize=1024)
def power_of_ten(exponent: int) -> int:
    return int(10**exponent)


def ratio(text: Any) -> tuple[int, int]:
    if not (isinstance(text, str) and (match := re.fullmatch(r"(-?)([0-9]+)(?:/(0*[1-9][0-9]*))?", text))):
        raise MalformedError(f'{text!r:.60} is not a fraction in quotes, such as "47/5"')
    return integer(match[2]) * (-1 if match[1] else 1), integer(match[3] or "1")


@lru_cache(maxsize=1024)
def fraction(text: str, sign: int = 1) -> Fraction:
    return sign * Fraction(*ratio(text))


def plain(number: Fraction) -> Fraction | int:
    """Whole numbers are far quicker to compute with as such."""
    return number.numerator if number.denominator == 1 else number


def mean(terms: list[tuple[Fraction, Any]]) -> Fraction:
    """The sum of chance * number, with a single division."""
    common = lcm(*(chance.denominator for chance, _ in terms))
    return Fraction(sum(chance.numerator * (common // chance.denominator) * x for chance, x in terms), common)


class ScaledValues:
    """One value per state. Its `kind` is 0 if finite and otherwise its sign; `scaled` is a finite one times `scale`."""

    def __init__(self, texts: dict[str, Any], states: Any, sign: int) -> None:
        expect(texts.keys() == states, "a table of values does not have exactly the model's states")
        self.kind = {state: sign * INFINITE.get(str(text), 0) for state, text in texts.items()}
        ratios = {state: (0, 1) if self.kind[state] else ratio(text) for state, text in texts.items()}
        # Long values mostly share their denominator, and taking it out spares a long gcd in every sum.
        self.scale, longest = 1, max(below.bit_length() for _, below in ratios.values())
        belows = {below for _, below in ratios.values()}
        for below in belows:
            if self.scale.bit_length() <= 2 * longest:
                self.scale *= below // gcd(below, self.scale)
        factor = {below: plain(Fraction(sign * self.scale, below)) for below in belows}
        self.scaled = {state: factor[below] * above for state, (above, below) in ratios.items()}

    def backup(self, outcomes: Outcomes, gamma: Fraction) -> Fraction:
        """The expectation of r + gamma * v(s'), times the scale."""
        reward = mean([(chance, plain(reward)) for _, chance, reward in outcomes])
        return reward * self.scale + gamma * mean([(chance, self.scaled[to]) for to, chance, _ in outcomes])

    def change(self, state: str, outcomes: Outcomes) -> Fraction:
        """The expectation of v(s') - v(s), times the scale."""
        return mean([(chance, self.scaled[to] - self.scaled[state]) for to, chance, _ in outcomes])


class Model:
    def __init__(self, model: dict[str, Any]) -> None:
        expect(model.get("objective") in ("max", "min"), 'the objective is neither "max" nor "min"')
        self.sign = 1 if model["objective"] == "max" else -1
        self.ends = {s: self.sign * Fraction(*ratio(text)) for s, text in field(model, "terminals", dict).items()}
        actions = field(model, "actions", dict)
        self.states = actions.keys() | self.ends.keys()
        expect(len(self.states) == len(actions) + len(self.ends) > 0, "there is no state, or a terminal has actions")
        self.actions = {s: {a: self._outcomes(actions[s], a) for a in field(actions, s, dict)} for s in actions}
        expect(all(self.actions.values()), "a state has no action, and is not among the terminals")

    def _outcomes(self, actions: Any, action: str) -> Outcomes:
        rows = field(actions, action, list)
        well_formed = all(type(row) is list and list(map(type, row)) == [str] * 3 for row in rows)
        expect(
            well_formed and all(row[0] in self.states for row in rows),
            "an outcome is not [state, p, reward], each in quotes",
        )
        outcomes = [(to, fraction(p), fraction(reward, self.sign)) for to, p, reward in rows]
        positive = all(chance.numerator > 0 for _, chance, _ in outcomes)
        total = mean([(chance, 1) for _, chance, _ in outcomes])
        expect(positive and total == 1, f"the probabilities of {action!r:.60} are no distribution")
        return outcomes

    def values(self, holder: Any, key: str, may_be_infinite: bool = False) -> ScaledValues:
        read = ScaledValues(field(holder, key, dict), self.states, self.sign)
        require(may_be_infinite or not any(read.kind.values()), key, "a value is infinite, though the total is bounded")
        return read

    def require_ends(self, values: ScaledValues, when: str, problem: str) -> None:
        for state, value in self.ends.items():
            right = not values.kind[state] and values.scaled[state] == value * values.scale
            require(right, f"{when}state {state!r}", problem)

    def decisions(self, step: Any) -> tuple[Any, Any]:
        policy, claimed = field(step, "policy", dict), field(step, "optimal_actions", dict)
        covered = policy.keys() == claimed.keys() == self.actions.keys()
        expect(covered, "the policy does not cover the states with actions")
        return policy, claimed


def check_step(
    model: Model, gamma: Fraction, step: Any, now: ScaledValues, ahead: ScaledValues, when: str = ""
) -> None:
    """The Bellman optimality equation, the policy and the ties. A q that risks -oo never equals oo."""
    policy, claimed = model.decisions(step)
    model.require_ends(now, when, "v is not the terminal's value")
    rescaling = plain(Fraction(ahead.scale, now.scale))
    for state, actions in model.actions.items():
        tight, v = [], now.scaled[state] * rescaling
        for action, outcomes in actions.items():
            place, kinds = f"{when}state {state!r}, action {action!r}", {ahead.kind[to] for to, _, _ in outcomes}
            require(now.kind[state] == 1 or 1 not in kinds, place, "it can lead to a state of unbounded gain")
            kind = -1 if -1 in kinds else max(kinds)
            gap = kind - now.kind[state] if kind or now.kind[state] else ahead.backup(outcomes, gamma) - v
            require(gap <= 0, place, "its q is better than v")
            tight += [action] * (gap == 0)
        require(field(policy, state, str) in tight, f"{when}state {state!r}", "the policy's action does not have q = v")
        require(field(claimed, state, list) == tight, f"{when}state {state!r}", f"the optimal actions are {tight}")


def check_loops(model: Model, certificate: Any, v: ScaledValues) -> None:
    """At gamma = 1: the policy collects v, and no policy collects more by looping."""
    potential = ScaledValues(field(certificate, "potential", dict), model.states, 1)
    expect(not any(potential.kind.values()), "the potential is not finite")

    def stays(ranks: Any, state: str, action: str) -> bool:
        """False if the action can descend. One that does neither is invalid."""
        here = v.kind[state], field(ranks, state, int)
        there = {(v.kind[to], field(ranks, to, int)) for to, _, _ in model.actions[state][action]}
        descends = any(kind == here[0] and rank < here[1] for kind, rank in there)
        require(descends or there == {here}, f"state {state!r}, action {action!r}", "it neither descends nor stays")
        return not descends

    for state, actions in model.actions.items():
        kind, chosen = v.kind[state], certificate["policy"][state]
        drift = {a: potential.backup(actions[a], Fraction(1)) - potential.scaled[state] for a in actions if kind}
        if kind != -1 and stays(field(certificate, "policy_rank", dict), state, chosen):
            collects = drift[chosen] > 0 if kind else v.scaled[state] == 0
            require(collects, f"state {state!r}", "the policy may loop here without collecting v")
        for action in certificate["optimal_actions"][state] if kind != 1 else ():
            if stays(field(certificate, "bound_rank", dict), state, action):
                harmless = drift[action] < 0 if kind else v.scaled[state] >= 0
                require(harmless, f"state {state!r}, action {action!r}", "looping here may be better than v")


def check_horizon(model: Model, gamma: Fraction, certificate: Any) -> None:
    """Backward induction. A step without a model of its own has that of the step before."""
    steps, written = [certificate, *field(certificate, "later_steps", list)], certificate["model"]
    expect(field(certificate, "horizon", int) == len(steps), "the number of steps is not the horizon")
    now = model.values(certificate, "v")
    for number, (step, later) in enumerate(zip(steps, [*steps[1:], None], strict=True)):
        following = model
        if number == len(steps) - 1:
            ahead = then = model.values(certificate, "final")
            model.require_ends(ahead, "", "its final value is not its own")
        elif certificate["version"] > 1 and isinstance(later, dict) and "model" in later:
            following = Model(field(later, "model", dict))
            expect(following.sign == model.sign, "the steps differ in their objective")
            # A terminal that the next model lacks keeps its value.
            then, texts, written = following.values(later, "v"), written["terminals"] | later["v"], later["model"]
            entered = {to for actions in model.actions.values() for rows in actions.values() for to, _, _ in rows}
            expect(entered <= texts.keys(), "a step leads to a state that the next one lacks")
            ahead = ScaledValues(texts, texts.keys(), model.sign)
        else:
            ahead = then = model.values(later, "v")
        check_step(model, gamma, step, now, ahead, f"step {number}, ")
        model, now = following, then


@lru_cache(maxsize=16)
def without_common_factor(first: int, second: int) -> tuple[int, int]:
    common = gcd(first, second)
    return first // common, second // common


@lru_cache(maxsize=16)
def product(first: Fraction | int, second: int) -> Fraction | int:
    """Long products take most of the time, and a state's actions ask for the same ones."""
    return first * second


def excess(lead: Fraction, lead_scale: int, time: Fraction, rate: Fraction | int, rate_scale: int) -> Fraction:
    """A positive multiple of  lead / lead_scale - time * rate / rate_scale."""
    ours, theirs = without_common_factor(lead_scale, rate_scale)
    return lead * theirs - time * product(rate, ours)


def check_long_run(model: Model, certificate: Any) -> None:
    """P g = g,  r + P h = t g + h  and  P w = t h + w. Each equation breaks the ties of the one before."""
    g, h, own = (model.values(certificate, key) for key in ("gain", "bias", "policy_term"))
    are_alike = certificate.get("bound_term") == certificate["policy_term"]
    bound = own if are_alike else model.values(certificate, "bound_term")
    policy, claimed = model.decisions(certificate)
    model.require_ends(h, "", "the bias is not the terminal's value")
    for state in model.ends:
        require(g.scaled[state] == 0, f"state {state!r}", "a terminal has a gain")

    def duration(state: str, action: str) -> Fraction:
        if certificate.get("durations") is None:
            return Fraction(1)
        time = fraction(field(field(certificate["durations"], state, dict), action, str))
        expect(time >= 0, "a duration is negative")
        return time

    for state, actions in model.actions.items():
        tight, chosen = [], field(policy, state, str)
        for action, outcomes in actions.items():
            place, time = f"state {state!r}, action {action!r}", duration(state, action)
            lead = h.backup(outcomes, Fraction(1)) - h.scaled[state]
            gaps = g.change(state, outcomes), excess(lead, h.scale, time, g.scaled[state], g.scale)
            require((gaps[0] or gaps[1]) <= 0, place, "it has a better gain, or the same gain and a better bias")
            if not any(gaps):
                tight.append(action)
                due = time, h.scaled[state], h.scale
                require(excess(bound.change(state, outcomes), bound.scale, *due) <= 0, place, "it may improve the bias")
                attains = action != chosen or excess(own.change(state, outcomes), own.scale, *due) == 0
                require(attains, place, "the policy may miss the bias")
        require(chosen in tight, f"state {state!r}", "the policy's action does not have this gain and bias")
        require(field(claimed, state, list) == tight, f"state {state!r}", f"the optimal actions are {tight}")
        if not duration(state, chosen):
            ranks = field(certificate, "clock_rank", dict)
            descends = any(field(ranks, to, int) < field(ranks, state, int) for to, _, _ in actions[chosen])
            require(descends, f"state {state!r}", "the policy may loop here in no time")


def is_long_run(certificate: Any) -> bool:
    return bool(certificate["version"] > 1 and certificate.get("criterion") == "average")


def models_of(certificate: Any) -> list[Any]:
    """The model of each step of a valid certificate. If none changes, it is listed once."""
    models = [certificate["model"]]
    if certificate["version"] > 1 and not is_long_run(certificate) and certificate.get("horizon") is not None:
        for step in certificate["later_steps"]:
            models.append(step.get("model", models[-1]))
    return models if any(model != models[0] for model in models) else models[:1]


def check(certificate: Any) -> None:
    """Raise MalformedError or InvalidError unless the certificate proves its claim."""
    expect(isinstance(certificate, dict) and certificate.get("format") == FORMAT, f'its "format" is not "{FORMAT}"')
    expect(field(certificate, "version", int) in VERSIONS, "this checker reads versions 1 and 2; use a newer one")
    model = Model(field(certificate, "model", dict))
    if is_long_run(certificate):
        expect(certificate.keys().isdisjoint(["gamma", "horizon", "v"]), "the long run has no gamma, horizon or v")
        check_long_run(model, certificate)
        return
    gamma = Fraction(*ratio(certificate.get("gamma")))
    expect(0 <= gamma <= 1, "gamma is not between 0 and 1")
    if certificate.get("horizon") is not None:
        check_horizon(model, gamma, certificate)
        return
    v = model.values(certificate, "v", gamma == 1)
    check_step(model, gamma, certificate, v, v)
    if gamma == 1:
        check_loops(model, certificate, v)


def claim(certificate: Any) -> str:
    """The whole question that a valid certificate answers. Long numbers and long lists are cut short."""

    def short(text: str) -> str:
        return text if len(text) <= 40 else f"{text[:20]}...{text[-15:]}"

    if is_long_run(certificate):
        per = "step" if certificate.get("durations") is None else "unit of the durations in the file"
        return f"the {certificate['model']['objective']} of the long-run average per {per}, and then of the bias"
    question = f"the {certificate['model']['objective']} at gamma = {short(certificate['gamma'])}"
    if certificate.get("horizon") is None:
        return f"{question}, with no horizon"
    models = models_of(certificate)
    ends, changing = models[-1]["terminals"], " of a model that changes" * (len(models) > 1)
    given = [f"{short(repr(s))} = {short(x)}" for s, x in certificate["final"].items() if s not in ends and ratio(x)[0]]
    final = ", ".join(given[:8]) + f" and {len(given) - 8} more that are not 0" * (len(given) > 8)
    return f"{question} and horizon {certificate['horizon']}{changing}, with final values {final or 'of 0'}"


def parse(text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        expect(len(dict(pairs)) == len(pairs), "a key is given twice")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not valid JSON: {error}") from None


def main(arguments: list[str]) -> int:
    try:
        expect(len(arguments) == 1, "give the path of one certificate")
        check(certificate := parse(Path(arguments[0]).read_text(encoding="utf-8-sig")))
    except (MalformedError, OSError, UnicodeError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except InvalidError as error:
        print(f"fail: {error}")
        return 1
    print("pass")
    print(f"Its {'gain' if is_long_run(certificate) else 'v'} is {claim(certificate)}.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
