"""Every form in which an algorithm is still itself. The textbook's comes first."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import product

from mdpsolve.learning import rules
from mdpsolve.learning.algorithms import Backup, Return
from mdpsolve.verify.learners.claims import Claim
from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules import views
from mdpsolve.verify.learners.rules.off_policy import dyna, importance, tree, watkins
from mdpsolve.verify.learners.rules.replay import Key, Replay, Rule, Traces, Tracing, backwards, every_step, given_alpha

Order = Callable[[Episode, float], Iterable[int]]
Ahead = Callable[[Replay, Transition], float]
Chances = Callable[[list[bool], float], list[float]]
"""From the marks of the greedy actions, and epsilon."""


def next_action(replay: Replay, step: Transition) -> int:
    return replay.any_action(step) if step.next_action is None else step.next_action


def taken(replay: Replay, step: Transition) -> float:
    return replay.own[step.next_state][next_action(replay, step)]


def best(replay: Replay, step: Transition) -> float:
    return max(replay.row(step.next_state))


def expectation_of(row: list[float], chances: Chances, epsilon: float) -> float:
    largest = max(row)
    return rules.expectation(row, chances([not value < largest for value in row], epsilon))


def expected(chances: Chances) -> Ahead:
    return lambda replay, step: expectation_of(replay.row(step.next_state), chances, replay.rule.epsilon(replay, step))


def epsilon_greedy(greedy: list[bool], epsilon: float) -> list[float]:
    return [epsilon / len(greedy) + (1 - epsilon) * mark / sum(greedy) for mark in greedy]


def _exploring_below_the_best(greedy: list[bool], epsilon: float) -> list[float]:
    if all(greedy):
        return epsilon_greedy(greedy, epsilon)
    return [(1 - epsilon) / sum(greedy) if mark else epsilon / greedy.count(False) for mark in greedy]


def _exploring_the_others(greedy: list[bool], epsilon: float) -> list[float]:
    return _exploring_below_the_best([action == greedy.index(True) for action in range(len(greedy))], epsilon)


def crossed(choosing: list[float], valuing: list[float], replay: Replay) -> float:
    """One row's value of an action that is greedy in the other. Which of several that is, the log does not show."""
    near_best = max(choosing) - replay.trial.tolerance
    values = {value: value for mine, value in zip(choosing, valuing, strict=True) if mine >= near_best}
    return replay.choose([*values] or [math.nan])


def double(replay: Replay, step: Transition) -> float:
    return crossed(replay.row(step.next_state), replay.row(step.next_state, replay.other), replay)


def average(replay: Replay, step: Transition) -> float:
    return 1 / replay.visits(step)


def _average_counted_ahead(is_backwards: bool, replay: Replay, step: Transition) -> float:
    """The visits were counted as they were made, so those of the episode that are yet to be learnt from count too."""
    same = (x for x in replay.trial.log[step.episode] if (x.state, x.action) == (step.state, step.action))
    return 1 / (replay.visits(step) + sum(x.time < step.time if is_backwards else x.time > step.time for x in same))


def one_visit(key: Callable[[Transition], object], last: bool) -> Order:
    return lambda e, _: sorted({key(e[age]): age for age in range(len(e))[:: 1 if last else -1]}.values())


def _backwards_from(first: Callable[[Episode, float], float]) -> Order:
    def order(episode: Episode, n: float) -> Iterable[int]:
        turn = int(max(first(episode, n), 0))
        return [*range(turn), *reversed(range(turn, len(episode)))]

    return order


def ending_at_cut_offs(episode: Episode) -> Episode:
    return [*episode[:-1], replace(episode[-1], terminated=True)]


def paid_at_the_end(episode: Episode) -> Episode:
    return [*(replace(step, reward=0) for step in episode[:-1]), episode[-1]]


def _dropping_cut_offs(episode: Episode) -> Episode:
    return episode if episode[-1].terminated else []


def accumulating(traces: Traces, key: Key) -> Traces:
    return traces | {key: traces.get(key, 0) + 1}


def _replacing(traces: Traces, key: Key) -> Traces:
    return traces | {key: 1}


def _replacing_the_row(traces: Traces, key: Key) -> Traces:
    return {other: trace for other, trace in traces.items() if other[0] != key[0]} | {key: 1}


_BACKUPS = {
    Backup.STATE_VALUE: [Rule(taken)],
    Backup.NEXT_ACTION: [Rule(taken)],
    Backup.EXPECTATION: [Rule(expected(c)) for c in (epsilon_greedy, _exploring_the_others, _exploring_below_the_best)],
    Backup.MAXIMUM: [Rule(best)],
    Backup.DOUBLE: [Rule(double, shares=shares, hides_every_step=True) for shares in ((0.5, 0.5), (1, 1), (1, 0))],
}
_AS_COMPLETE = "It takes the return of a truncated episode as complete, which biases it under a time limit."


def _at_cut_offs(rule: Rule) -> list[Rule]:
    """What Monte Carlo may do with an episode that has not ended."""
    return [
        rule,
        replace(rule, readings=(ending_at_cut_offs,), remark=_AS_COMPLETE),
        replace(rule, readings=(_dropping_cut_offs,), remark="It does not learn from truncated episodes."),
    ]


def _monte_carlo(claim: Claim, rule: Rule) -> list[Rule]:
    at_cut_offs = [*_at_cut_offs(rule), Rule(expected(epsilon_greedy))]
    orders: list[Order] = [every_step, backwards]
    if "n" not in claim.parameters:
        orders.insert(0, one_visit(lambda step: (step.state, step.action), last=False))
    sizes = [average] if claim.learner.fixed_schedules else [given_alpha, average]
    found = [replace(each, order=order, size=size) for size, order, each in product(sizes, orders, at_cut_offs)]
    found += [
        replace(each, order=order, size=partial(_average_counted_ahead, order is backwards), is_rare=True)
        for order, each in product((every_step, backwards), at_cut_offs)
        if ending_at_cut_offs in each.readings
    ]
    return found + [replace(each, tail="action") for each in found if each.ahead is taken and not each.readings]


def _forms(claim: Claim, rule: Rule) -> list[Rule]:
    """Those of the claim's return, with the backup of `rule`."""
    return_ = claim.learner.return_
    match Return.MONTE_CARLO if claim.is_monte_carlo and return_ is Return.N_STEP else return_:
        case Return.ONE_STEP:
            return [rule, views.offline(rule)] if claim.predicts else [rule]
        case Return.N_STEP:
            orders = every_step, _backwards_from(lambda e, n: len(e) - n), _backwards_from(lambda e, n: len(e) - n + 1)
            found = [replace(rule, order=o, tail=tail) for o, tail in product(orders, ("action", "value", "nothing"))]
            return [*found, views.offline(rule)] if claim.predicts else found
        case Return.MONTE_CARLO:
            return _monte_carlo(claim, rule)
        case Return.TRACES:
            marks = accumulating, _replacing, _replacing_the_row
            tracings = [Tracing(mark, faintest=faintest) for faintest, mark in product((0, 1e-4, 1e-3, 1e-2), marks)]
            if claim.learner.off_policy:
                return [form for tracing in tracings for form in watkins.forms(rule, tracing)]
            online = [replace(rule, tracing=tracing) for tracing in tracings]
            return [*online, *map(views.offline, online[:2]), *views.of_lambda(rule)]
        case Return.TREE:
            return list(tree.forms(claim, rule))
        case Return.IMPORTANCE:
            bootstrapping, as_complete, dropping = _at_cut_offs(rule)
            return list(importance.forms(claim, [as_complete, bootstrapping, dropping]))
        case Return.PLANNING:
            return list(dyna.forms(rule)) if claim.settings[0].planning else [rule]


def _all_rules(claim: Claim) -> list[Rule]:
    return [form for rule in _BACKUPS[claim.learner.backup] for form in _forms(claim, rule)]


def _is_vague(rule: Rule) -> bool:
    return rule.hides_every_step and not rule.shares


def right_rules(claim: Claim) -> list[Rule]:
    return [rule for rule in _all_rules(claim) if not _is_vague(rule)]


def vague_rules(claim: Claim) -> list[Rule]:
    """Right ones that leave so much to chance that they also fit some bugs. So they are tried after those."""
    return list(filter(_is_vague, _all_rules(claim)))
