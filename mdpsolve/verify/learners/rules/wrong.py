"""The mistakes that people make in an update, each as a change to a right rule."""

import math
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate, product
from operator import attrgetter
from typing import Any, NamedTuple

from mdpsolve.learning import rules
from mdpsolve.learning.algorithms import Backup, Return
from mdpsolve.verify.learners.claims import Claim
from mdpsolve.verify.learners.findings import DRAWN_AGAIN
from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules import right as right
from mdpsolve.verify.learners.rules.off_policy import dyna, importance, tree, watkins
from mdpsolve.verify.learners.rules.replay import Reading, Replay, Rule, Update

Targets = dict[str, Callable[[Update], float]]


class Mistake(NamedTuple):
    code: str
    text: str
    """Follows the word "It"."""
    change: Callable[[Rule], Rule]


def _with(code: str, text: str, **fields: Any) -> Mistake:
    return Mistake(code, text, lambda rule: replace(rule, **fields))


def _table(code: str, field: str, parts: Mapping[str, Callable[..., object]], form: str = "{}") -> Iterator[Mistake]:
    """Mistakes that each put another function in one field of the rule. Their texts are the keys, set in `form`."""
    return (_with(code, form.format(text), **{field: part}) for text, part in parts.items())


def _reading(code: str, text: str, reading: Reading) -> Mistake:
    return Mistake(code, text, lambda rule: replace(rule, readings=(*rule.readings, reading)))


def _each_step(code: str, text: str, fields: Callable[[Transition], dict[str, Any]]) -> Mistake:
    return _reading(code, text, lambda episode: [replace(step, **fields(step)) for step in episode])


def _return(update: Update, ahead: float | None = None) -> float:
    return rules.n_step_return(update.rewards, update.gamma, update.ahead if ahead is None else ahead)


def _restarted(step: Transition) -> int:
    return step.next_state if step.restart is None else step.restart


def _wipe(at_cut_offs_too: bool, replay: Replay, step: Transition) -> None:
    if step.terminated or (at_cut_offs_too and step.truncated):
        replay.own[step.next_state] = [0.0] * len(replay.own[step.next_state])
        replay.touched.update((step.next_state, action) for action in replay.trial.actions[step.next_state])


def _paying_the_terminal(rule: Rule) -> Rule:
    def pay(replay: Replay, step: Transition) -> None:
        if step.next_action is None and not step.truncated:
            replay.own[step.next_state][step.action] = step.reward
            replay.touched.add((step.next_state, step.action))

    return replace(PAST_THE_END.change(rule), after=pay)


PAST_THE_END = _each_step("terminal-bootstrap", "bootstraps past a terminal step", lambda _: {"terminated": False})
CLIPPING = _each_step("transition", "clips the reward", lambda step: {"reward": max(-1, min(1, step.reward))})
CAP_AS_END = _reading(
    "time-limit",
    "treats its own cap on the steps of an episode as termination",
    lambda episode: episode if episode[-1].truncated else right.ending_at_cut_offs(episode),
)
STALE_TRACES = "keeps its traces from one episode to the next"
RELIES_ON_ZERO_ROWS = (
    "It relies on a terminal's row staying 0, as Sutton and Barto do. That is right on FrozenLake, Taxi and "
    "CliffWalking. It would be wrong on Blackjack, where an episode can end on a state that is also played from."
)
"""The remark on `PAST_THE_END`, where it does no harm."""


def _at_the_end(claim: Claim) -> Iterator[Mistake]:
    yield PAST_THE_END
    if not claim.is_monte_carlo:
        yield _reading("time-limit", "treats a time limit as termination", right.ending_at_cut_offs)


def _endings(claim: Claim) -> Iterator[Mistake]:
    yield from _at_the_end(claim)
    past = partial(_each_step, "terminal-bootstrap")
    text = "bootstraps past a terminal step"
    yield past(f"{text} that is also truncated", lambda s: {"terminated": s.terminated and not s.truncated})
    yield past(f"{text}, and not at a time limit: the two flags are swapped", lambda s: {"terminated": s.truncated})
    text = "bootstraps from the reset state"
    yield _each_step("time-limit", text, lambda step: {"next_state": _restarted(step)})
    text += ", even after a terminal step"
    yield _each_step("time-limit", text, lambda step: {"next_state": _restarted(step), "terminated": False})
    if not claim.is_monte_carlo:
        yield CAP_AS_END
        yield _reading("time-limit", "learns nothing at a cut-off", lambda e: e if e[-1].terminated else e[:-1])
    yield _reading("last-step", "learns nothing from a terminal step", lambda e: e[: len(e) - e[-1].terminated])
    yield _each_step(
        "last-step", "drops the reward of a terminal step", lambda s: {"reward": s.reward * (not s.terminated)}
    )
    yield _each_step(
        "last-step", "counts the reward of a terminal step twice", lambda s: {"reward": s.reward * (1 + s.terminated)}
    )
    text = "learns from the last step of an episode alone, as when the update stands after the loop"
    yield _with("last-step", text, order=lambda episode, _: [len(episode) - 1])
    text = "writes the last reward into a terminal's row, and bootstraps from it"
    yield Mistake("last-step", text, _paying_the_terminal)
    text = "sets the values of the last observation to 0"
    for hook in ("before", "after"):
        yield _with("terminal-bootstrap", f"{text}, though it may be a live state", **{hook: partial(_wipe, False)})
        yield _with("time-limit", f"{text}, even at a time limit", **{hook: partial(_wipe, True)})
    yield _reading("last-step", "learns nothing from the last step of an episode", lambda episode: episode[:-1])


def _discounts() -> Iterator[Mistake]:
    yield _with("discount", "does not discount", gamma=lambda _: 1)
    targets: Targets = {
        "discounts the reward too": lambda u: u.gamma * _return(u, 0) + u.gamma ** len(u.rewards) * u.ahead,
        "discounts once too often, the first reward too": lambda u: u.gamma * _return(u),
        "discounts the reward and not the next value": lambda u: u.gamma * sum(u.rewards) + u.ahead,
        "discounts the old estimate too": lambda u: _return(u) + (1 - u.gamma) * u.old,
        "discounts from the start of the episode": lambda u: u.gamma**u.age * _return(u),
        "discounts each reward by its place in the episode": lambda u: _return(
            u._replace(rewards=[u.gamma**u.age * reward for reward in u.rewards])
        ),
        "discounts the rewards in reverse order": lambda u: _return(u._replace(rewards=u.rewards[::-1])),
        "does not discount the rewards of a return": lambda u: sum(u.rewards) + u.gamma ** len(u.rewards) * u.ahead,
    }
    yield from _table("discount", "target", targets)
    yield _with("discount", "discounts twice", gamma=lambda gamma: gamma**2)
    yield _with("discount", "discounts by 1 - gamma", gamma=lambda gamma: 1 - gamma)
    yield _with("discount", "ignores the future, as if gamma were 0", gamma=lambda _: 0)
    for fixed in (0.9, 0.95, 0.98, 0.99, 0.999):
        yield _with("discount", f"discounts by {fixed}, whatever gamma is", gamma=lambda _, fixed=fixed: fixed)


def _next_in_the_bracket(at_the_end_too: bool, backwards: bool, rule: Rule) -> Rule:
    def target(update: Update) -> float:
        step = update.step
        row = update.replay.own[step.next_state]
        after = row[step.action if step.next_action is None else step.next_action]
        return _return(update) + update.old - (after if at_the_end_too or not step.terminated else 0)

    # Unlike the right rule, this one depends on the order of the first visits.
    return replace(rule, target=target, order=lambda *given: list(rule.order(*given))[:: -1 if backwards else 1])


def _alpha_on_the_reward_alone(update: Update) -> float:
    alpha = update.replay.trial.parameters.alpha
    return _return(update, update.ahead / alpha) + update.old - update.old / alpha


def _other_subtracted(sides: tuple[int, ...], u: Update) -> float:
    return _return(u) + (u.replay.side in sides) * (u.old - u.replay.other[u.step.state][u.step.action])


def _reward_at_first(rule: Rule) -> Rule:
    return replace(
        rule,
        size=lambda replay, step: 1 if replay.visits(step) == 1 else rule.size(replay, step),
        target=lambda u: u.rewards[0] if u.replay.visits(u.step) == 1 else rule.target(u),
    )


def _only_once(rule: Rule) -> Rule:
    return replace(rule, size=lambda replay, step: rule.size(replay, step) * (replay.visits(step) == 1))


def _bare_reward_at_the_end(u: Update) -> float:
    return _return(u) + u.old * u.step.terminated


def _arithmetic(claim: Claim) -> Iterator[Mistake]:
    moves: dict[str, Callable[[float, float, float], float]] = {
        "does not subtract the old estimate": lambda old, target, alpha: old + alpha * target,
        "assigns the step instead of adding it": lambda old, target, alpha: alpha * (target - old),
        "drops the old estimate": lambda _, target, alpha: alpha * target,
        "overwrites the estimate with the target, as if alpha were 1": lambda _, target, __: target,
        "swaps alpha and 1 - alpha": lambda old, target, alpha: rules.step_towards(target, old, alpha),
        "moves away from the target": lambda old, target, alpha: rules.step_towards(old, target, -alpha),
        "adds the old estimate instead of subtracting it": lambda old, target, alpha: old + alpha * (target + old),
        "subtracts the old estimate twice": lambda old, target, alpha: rules.step_towards(old, target - old, alpha),
        "adds the old estimate twice": lambda old, target, alpha: old + rules.step_towards(old, target, alpha),
        "does not multiply the target by alpha": lambda old, target, alpha: (1 - alpha) * old + target,
        "keeps a table of integers": lambda old, target, alpha: math.modf(rules.step_towards(old, target, alpha))[1],
        "never changes its table": lambda old, *_: old,
    }
    yield from _table("arithmetic", "move", moves)
    yield _with("step-size", "takes its gamma for the step size", size=lambda replay, _: replay.gamma)
    yield Mistake("step-size", "updates each estimate once, and never again", _only_once)
    yield _with("arithmetic", "multiplies only the reward by alpha", target=_alpha_on_the_reward_alone)
    yield Mistake("arithmetic", "sets an estimate to the reward alone at its first update", _reward_at_first)
    yield _with("arithmetic", "does not subtract the old estimate at a terminal step", target=_bare_reward_at_the_end)
    for how in product((True, False), (False, True)):
        text = "subtracts the next state's estimate instead of the old one"
        yield Mistake("arithmetic", text, partial(_next_in_the_bracket, *how))
    for sides in [(0, 1), (0,), (1,)] if claim.learner.has_two_tables else []:
        text = "subtracts the other table's estimate instead of the old one"
        yield _with("arithmetic", text, target=partial(_other_subtracted, sides))
    if not claim.predicts:
        text = "subtracts the state's largest estimate instead of the old one"
        yield _with("arithmetic", text, target=lambda u: _return(u) + u.old - max(u.replay.row(u.step.state)))
        yield _with("step-size", "counts visits by state alone", size=lambda r, step: 1 / r.visits(step, of_pair=False))


def _greedy_action(replay: Replay, step: Transition) -> float:
    return right.crossed(replay.row(step.next_state), [*replay.trial.actions[step.next_state]], replay)


def _drawn_again(replay: Replay, step: Transition) -> float:
    return replay.own[step.next_state][replay.any_action(step)]


def _seeing(code: str, text: str, fields: Callable[[Transition], dict[str, Any]]) -> Mistake:
    """The right kind of backup, from the wrong place."""
    return Mistake(code, text, lambda rule: replace(rule, ahead=lambda r, s: rule.ahead(r, replace(s, **fields(s)))))


def _weighted_as_before(replay: Replay, step: Transition) -> float:
    own, ahead = replay.row(step.state), replay.row(step.next_state)
    epsilon, greedy = replay.rule.epsilon(replay, step), min(own.index(max(own)), len(ahead) - 1)
    return epsilon * statistics.fmean(ahead) + (1 - epsilon) * ahead[greedy]


def _backups(claim: Claim) -> Iterator[Mistake]:
    yield _seeing("backup", "bootstraps from the state that it left", lambda step: {"next_state": step.state})
    if claim.predicts:
        return
    aheads: dict[str, right.Ahead] = {
        "the largest next value, as Q-learning does": right.best,
        "the next action taken, as SARSA does": right.taken,
        "the expected next value, as expected SARSA does": right.expected(right.epsilon_greedy),
        "the same action in the next state": lambda r, step: r.own[step.next_state][step.action],
        "the argmax, which is an action, in place of the max": _greedy_action,
        "the smallest next value": lambda r, step: min(r.row(step.next_state)),
        "the plain mean of the next values": lambda r, step: statistics.fmean(r.row(step.next_state)),
        "the sum of the next values": lambda r, step: sum(r.row(step.next_state)),
        "the largest value in the whole table": lambda r, _: max(max(r.row(s)) for s in range(len(r.trial.actions))),
    }
    if claim.learner.has_two_tables:
        aheads |= {
            "the other table's largest value": lambda r, step: max(r.row(step.next_state, r.other)),
            "its own value of the other table's greedy action": lambda r, step: right.crossed(
                r.row(step.next_state, r.other), r.row(step.next_state), r
            ),
        }
    if claim.learner.backup is Backup.EXPECTATION:
        weights: dict[str, right.Chances] = {
            "give each tied action the whole greedy chance": lambda g, e: [e / len(g) + (1 - e) * x for x in g],
            "leave out the greedy action's share of epsilon": lambda g, e: [
                1 - e if action == g.index(True) else e / len(g) for action in range(len(g))
            ],
            "swap epsilon and 1 - epsilon": lambda g, e: right.epsilon_greedy(g, 1 - e),
            "do not divide epsilon among the actions": lambda g, e: [e + (1 - e) * x / sum(g) for x in g],
        }
        aheads |= {f"an expectation whose weights {text}": right.expected(each) for text, each in weights.items()}
        aheads["an expectation whose weights are those of the state that it left"] = _weighted_as_before
    yield from _table("backup", "ahead", aheads, "backs up {}")


def _zero_as_nothing(replay: Replay, step: Transition) -> float:
    """If A' was 0, it was drawn again."""
    if step.next_action is None:
        return right.taken(replay, step)
    return replay.choose(list({right.taken(replay, step), replay.own[step.next_state][0]}))


def _zeros(claim: Claim) -> Iterator[Mistake]:
    if not claim.predicts:
        yield _with("zero", "takes a running maximum that starts at 0", ahead=lambda r, s: max(0, right.best(r, s)))
        aheads: dict[str, right.Ahead] = {
            "greedy": lambda r, step: right.best(r, step) if _greedy_action(r, step) else 0,
            "next": lambda r, step: right.taken(r, step) if right.next_action(r, step) else 0,
        }
        yield from _table("zero", "ahead", aheads, 'reads a {} action 0 as "no action", and does not bootstrap from it')
        yield _skipping('reads action 0 as "no action", and does not learn from it', lambda step: step.action == 0)
    yield _each_step("zero", 'reads state 0 as "no state"', lambda s: {"terminated": s.terminated or not s.next_state})
    yield _skipping("does not learn from a reward of 0", lambda step: step.reward == 0)


def _skipping(text: str, skips: Callable[[Transition], bool]) -> Mistake:
    def change(rule: Rule) -> Rule:
        return replace(rule, order=lambda episode, n: [t for t in rule.order(episode, n) if not skips(episode[t])])

    return Mistake("zero", text, change)


def _masks() -> Iterator[Mistake]:
    aheads: dict[str, right.Ahead] = {
        "includes unavailable actions in the max": lambda r, step: max(r.own[step.next_state]),
        "takes the max over the actions of the state that it left": _best_of_the_old_actions,
        "includes unavailable actions in the expectation": _expecting_the_unavailable,
        "spreads epsilon over unavailable actions in the expectation": _exploring_the_unavailable,
    }
    return _table("mask", "ahead", aheads)


def _best_of_the_old_actions(replay: Replay, step: Transition) -> float:
    return max(replay.own[step.next_state][action] for action in replay.trial.actions[step.state])


def _expecting_the_unavailable(replay: Replay, step: Transition) -> float:
    return right.expectation_of(replay.own[step.next_state], right.epsilon_greedy, replay.rule.epsilon(replay, step))


def _exploring_the_unavailable(replay: Replay, step: Transition) -> float:
    epsilon = replay.rule.epsilon(replay, step)
    return (1 - epsilon) * right.best(replay, step) + epsilon * statistics.fmean(replay.own[step.next_state])


def _visits(claim: Claim) -> Iterator[Mistake]:
    text = "learns from the last visit of an episode, not the first"
    yield _with("first-visit", text, order=right.one_visit(attrgetter("state", "action"), last=True))
    for last in () if claim.predicts else (False, True):
        text = "keys its first visits by state alone" + ", and takes the last one" * last
        yield _with("first-visit", text, order=right.one_visit(attrgetter("state"), last))
    if not claim.predicts:
        text = "takes for a pair's first visit the first step with its state or with its action"
        yield _with("first-visit", text, target=_return_from_a_half_match)
    text = "learns about the first step of an episode alone, as when the update stands after the backward loop"
    yield _with("window", text, order=lambda *_: [0])
    text = "never learns about the first step of an episode, as when a backward range stops at 0"
    yield Mistake("window", text, lambda rule: replace(rule, order=lambda *x: filter(None, rule.order(*x))))
    yield _with("arithmetic", "adds up its returns, and never averages them", move=lambda old, target, _: old + target)
    yield _with("window", "sums the rewards that came before a step, not those after it", target=_past_return)
    text = "carries the return of one episode into the next, as when G is never set back to 0"
    yield _with("window", text, target=_carried_return)
    yield _with("first-visit", "gives every visit the return of the whole episode", target=_whole_return)


def _carried_return(u: Update) -> float:
    """What the backward loop has summed of the episodes before stands in place of the value after the end."""
    earlier = u.replay.trial.log[: u.step.episode]
    return _return(u, rules.n_step_return([step.reward for each in reversed(earlier) for step in each], u.gamma, 0))


def _return_from_a_half_match(u: Update) -> float:
    episode = u.replay.trial.log[u.step.episode]
    first = next(age for age, step in enumerate(episode) if step.state == u.step.state or step.action == u.step.action)
    return _return(u._replace(rewards=[step.reward for step in episode[first:]]))


def _past_return(u: Update) -> float:
    past = u.replay.trial.log[u.step.episode][: u.age + 1]
    return rules.n_step_return([step.reward for step in reversed(past)], u.gamma, 0)


def _whole_return(u: Update) -> float:
    return rules.n_step_return([step.reward for step in u.replay.trial.log[u.step.episode]], u.gamma, 0)


def _shifted(by: int, fill: Callable[[list[float]], float]) -> Reading:
    def reading(episode: Episode) -> Episode:
        rewards = [step.reward for step in episode]
        return [
            replace(step, reward=rewards[t + by] if 0 <= t + by < len(rewards) else fill(rewards))
            for t, step in enumerate(episode)
        ]

    return reading


def _windows(claim: Claim) -> Iterator[Mistake]:
    yield _reading("window", "takes each reward from one step too early", _shifted(-1, lambda _: 0))
    yield _reading("window", "takes each reward from one step too late", _shifted(1, lambda _: 0))
    yield _reading("window", "takes each reward from one step too late", _shifted(1, lambda rewards: rewards[-1]))
    if claim.settings[0].n == 1:
        return
    targets: Targets = {
        "leaves out the last reward of a return": lambda u: _return(u._replace(rewards=[*u.rewards[:-1], 0])),
        "leaves out the first reward of a return": lambda u: _return(u) - u.rewards[0],
        "discounts each reward once too little": lambda u: _return(u, u.gamma * u.ahead) / (u.gamma or 1),
    }
    yield from _table("window", "target", targets)
    if claim.is_monte_carlo:
        return
    powers: Targets = {
        "gamma instead of gamma^n": lambda _: 1,
        "nothing instead of gamma^n": lambda _: 0,
        "gamma^(n-1) instead of gamma^n": lambda u: len(u.rewards) - 1,
        "gamma^(n+1) instead of gamma^n": lambda u: len(u.rewards) + 1,
        "gamma^n even where a cut-off leaves fewer rewards": lambda u: u.replay.trial.parameters.n,
    }
    for text, power in powers.items():
        text = f"discounts the value after the window by {text}"
        yield _with("window", text, target=lambda u, power=power: _return(u, 0) + u.gamma ** power(u) * u.ahead)
    text = "discounts the value after the window by gamma * n instead of gamma^n"
    yield _with("window", text, target=lambda u: _return(u, 0) + u.gamma * len(u.rewards) * u.ahead)
    yield _with("window", "never bootstraps after the window", target=lambda u: _return(u, 0))
    for full in (1, 0):
        text = "never flushes the tail: the last steps of an episode are not learnt from"
        yield _with("window", text, order=lambda episode, n, full=full: range(len(episode) - n + full))
    text = "does not flush the tail at a cut-off"
    yield _with("window", text, order=lambda episode, n: range(len(episode) - (0 if episode[-1].terminated else n - 1)))
    yield _with("window", "has a window of n + 1 steps", n=lambda n: n + 1)
    yield _with("window", "has a window of n - 1 steps", n=lambda n: n - 1)
    for fixed in (1, 2, 3, 4, 5):
        yield _with("window", f"has a window of {fixed}, whatever n is", n=lambda _, fixed=fixed: fixed)


def _traces() -> Iterator[Mistake]:
    changes: dict[str, dict[str, Any]] = {
        "decays its traces by gamma alone": {"decay": lambda gamma, _: gamma},
        "never decays its traces": {"decay": lambda *_: 1},
        "updates only the latest pair, as if lambda were 0": {"decay": lambda *_: 0},
        "updates only the latest pair, by its trace": {"reaches_back": False},
    }
    yield Mistake("discount", "decays its traces by lambda alone", partial(_retraced, {"decay": lambda _, x: x}))
    yield from _with_stale_traces_too(changes)


def _with_stale_traces_too(changes: Mapping[str, Mapping[str, Any]]) -> Iterator[Mistake]:
    """To forget to clear them is so common that it often comes with another mistake."""
    said, stale = STALE_TRACES, {"outlives_episodes": True}
    yield Mistake("traces", said, partial(_retraced, stale))
    for text, fields in changes.items():
        yield Mistake("traces", text, partial(_retraced, fields))
    for text, fields in changes.items():
        yield Mistake("traces", f"{text}, and {said}", partial(_retraced, {**fields, **stale}))


def _retraced(fields: Mapping[str, Any], rule: Rule) -> Rule:
    return replace(rule, tracing=rule.tracing and rule.tracing._replace(**fields))


def of_the_way(code: str, changes: Mapping[str, Mapping[str, Any]]) -> list[Mistake]:
    def change(fields: Mapping[str, Any], rule: Rule) -> Rule:
        way: Any = rule.way
        return replace(rule, way=way and way._replace(**fields))

    return [Mistake(code, text, partial(change, fields)) for text, fields in changes.items()]


def _in_planning(claim: Claim) -> Iterator[Mistake]:
    yield from of_the_way("planning", dyna.WRONG_PLANS)
    ending = {"recalled": lambda old, _: replace(old, terminated=old.terminated or old.truncated)}
    yield from of_the_way("time-limit", {"remembers a time limit as termination": ending})
    for code, text, change in (*_discounts(), *_arithmetic(claim), *_backups(claim)):
        yield from of_the_way(code, {f"{text}, when it plans": {"change": change}})


def _off_policy(claim: Claim) -> list[Mistake]:
    match claim.learner.return_:
        case Return.TRACES if claim.learner.off_policy:
            return list(_with_stale_traces_too(watkins.WRONG_CUTS))
        case Return.TREE:
            return of_the_way("weight", tree.WRONG_TREES)
        case Return.IMPORTANCE:
            return of_the_way("weight", importance.WRONG_WEIGHTS)
        case Return.PLANNING if claim.settings[0].planning:
            return list(_in_planning(claim))
    return []


def _summed_so_far(episode: Episode) -> Episode:
    sums = accumulate(step.reward for step in episode)
    return [replace(step, reward=total) for step, total in zip(episode, sums, strict=True)]


def _misread_steps() -> Iterator[Mistake]:
    yield _each_step("transition", "negates the reward", lambda step: {"reward": -step.reward})
    yield CLIPPING
    yield _each_step("transition", "updates the state that it enters", lambda step: {"state": step.next_state})
    yield _reading("transition", "learns from the sum of the episode's rewards so far", _summed_so_far)
    text = "learns from the sum of the episode's earlier rewards"
    yield _reading("transition", text, lambda episode: _shifted(-1, lambda _: 0)(_summed_so_far(episode)))
    text = "never moves on from the first state of an episode"
    yield _reading("transition", text, lambda episode: [replace(step, state=episode[0].state) for step in episode])


def _only_when_greedy(u: Update) -> float:
    """An action that is greedy may also have been drawn at random."""
    return _return(u) if u.old >= max(u.replay.row(u.step.state)) and u.replay.choose((True, False)) else u.old


def mistakes(claim: Claim, masked: bool) -> list[Mistake]:
    """Those that can be made in this algorithm. Where two give the same tables, the likelier comes first."""
    found = [*_off_policy(claim), *(_visits(claim) if claim.is_monte_carlo and not claim.weighs_returns else ())]
    found += [*_endings(claim), *_discounts(), *_arithmetic(claim)]
    if not claim.is_monte_carlo:
        found += _backups(claim)
    found += [*(_masks() if masked else ()), *_zeros(claim), *_windows(claim), *_misread_steps()]
    if "lambda_" in claim.parameters:
        found += _traces()
    # A hidden A' fits any rule that backs up one of the next values, so these come last.
    if claim.learner.backup is Backup.NEXT_ACTION and not claim.is_monte_carlo:
        hidden = partial(_with, hides_every_step=True)
        found += [hidden("zero", 'reads a next action 0 as "no action", and draws again', ahead=_zero_as_nothing)]
        found += [hidden("next-action", DRAWN_AGAIN, ahead=_drawn_again)]
    if claim.learner.return_ is Return.ONE_STEP and not (claim.predicts or claim.learner.has_two_tables):
        text = "learns only from greedy actions, as when the update stands in one branch of the test of epsilon"
        found.append(_with("transition", text, target=_only_when_greedy, hides_every_step=True))
    if claim.learner.has_two_tables:
        drawn: dict[str, right.Ahead] = {
            "the other table's": lambda r, step: r.other[step.next_state][r.any_action(step)],
            "the same table's": _drawn_again,
        }
        found += _table("next-action", "ahead", drawn, "backs up {} value of an action that need not be greedy")
    return found


def pairs_of_mistakes(claim: Claim, masked: bool) -> Iterator[tuple[Mistake, Mistake]]:
    """Those that are often made together."""
    yield from (pair for pair in product(_at_the_end(claim), mistakes(claim, masked)) if pair[0].code != pair[1].code)
    if claim.learner.return_ is Return.ONE_STEP:
        yield from product(_backups(claim), _arithmetic(claim))
