"""Other ways in which the books learn from the same returns: the forward view, true online traces, and offline updates.

Each is right. They are too seldom used for bugs to be looked for in them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mdpsolve.learning import rules
from mdpsolve.verify.learners.rules.replay import Key, Replay, ReplayedTable, Rule, Update, Window, backwards

_FORWARD = "It is the forward view: after each episode, it moves each estimate towards its lambda-return."
_OFFLINE = "It is the offline form: it sums the changes of an episode, and makes them at its end."
_DUTCH = {False: "Its traces are Dutch ones.", True: "It is the true online form, with Dutch traces."}


def _lambda_return(update: Update) -> float:
    replay, lambda_ = update.replay, update.replay.trial.parameters.lambda_
    steps = replay.trial.log[update.step.episode][update.age :]
    total = rules.n_step_return(update.rewards[-1:], update.gamma, update.ahead)
    for step, reward in reversed([*zip(steps, update.rewards[:-1], strict=False)]):
        total = rules.n_step_return([reward], update.gamma, rules.step_towards(replay.ahead(step), total, lambda_))
    return total


class _Draft(ReplayedTable):
    """A copy of a table, whose rows are made as they are needed."""

    def __init__(self, original: ReplayedTable) -> None:
        self._original = original

    def __missing__(self, state: int) -> list[float]:
        row = self[state] = list(self._original[state])
        return row


class Offline:
    def apply(self, replay: Replay, window: Window) -> None:
        own, changes = replay.own, replay.notes.setdefault("changes", defaultdict[Key, float](float))
        replay.own = draft = _Draft(own)
        replay.learn(window)
        replay.own = own
        for state, action in {*replay.traces, (window.step.state, window.step.action)}:
            changes[state, action] += draft[state][action] - own[state][action]
        if window.step.next_action is None:
            for (state, action), change in replay.notes.pop("changes").items():
                own[state][action] += change


class Dutch(NamedTuple):
    is_true_online: bool
    """It also makes up for what the estimate has moved since it served as a target."""

    def apply(self, replay: Replay, window: Window) -> None:
        step, own, alpha = window.step, replay.own, replay.rule.size(replay, window.step)
        key, value, ahead = (step.state, step.action), own[step.state][step.action], replay.ahead(step)
        traces, as_a_target = replay.notes["before"] if window.age and replay.notes else ({}, value)
        traces = {each: trace * replay.gamma * replay.trial.parameters.lambda_ for each, trace in traces.items()}
        traces[key] = 1 + (1 - alpha) * traces.get(key, 0)
        moved = (value - as_a_target) * self.is_true_online
        error = rules.n_step_return(window.rewards, replay.gamma, ahead) - value + moved
        for (state, action), trace in traces.items():
            own[state][action] = rules.sarsa_lambda(own[state][action], error, trace, alpha)
        own[step.state][step.action] -= alpha * moved
        replay.touched.update(traces)
        replay.notes["before"] = traces, ahead


def offline(rule: Rule) -> Rule:
    return replace(rule, way=Offline(), is_rare=True, waits_for_the_end=True, remark=_OFFLINE)


def of_lambda(rule: Rule) -> Iterator[Rule]:
    """The next values in a lambda-return are those of the moment, or those that it first saw in that episode."""
    forward = replace(rule, target=_lambda_return, n=lambda _: math.inf, is_rare=True, waits_for_the_end=True)
    for changes in ({"tail": "action"}, {}, {"order": backwards}):
        yield replace(forward, remark=_FORWARD, **changes)
    yield from (replace(rule, way=Dutch(is_true), is_rare=True, remark=said) for is_true, said in _DUTCH.items())
