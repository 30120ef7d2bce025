"""Dyna-Q. The log does not show which remembered steps it plans from, so every choice is tried."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules.replay import Replay, Rule, Update, Window

Model = Callable[[Episode], list[Episode]]
"""From a pair's past steps, what may be recalled. Each recollection is one step, or several to average over."""


def _distinct(steps: Episode) -> list[Episode]:
    return list({(step.reward, step.next_state, step.terminated, step.truncated): [step] for step in steps}.values())


def _with_mean_rewards(alike: Callable[[Transition], object]) -> Model:
    def model(steps: Episode) -> list[Episode]:
        means = [statistics.fmean(other.reward for other in steps if alike(other) == alike(step)) for step in steps]
        return _distinct([replace(step, reward=mean) for step, mean in zip(steps, means, strict=True)])

    return model


_ONE_OUTCOME = "That is right where moves are sure. Where they are not, planning takes that outcome for certain."
MODELS: list[tuple[Model, str]] = [
    (lambda steps: [steps[-1:]], f"It remembers only the last outcome of each pair, as the book does. {_ONE_OUTCOME}"),
    (lambda steps: [steps[:1]], f"It remembers only the first outcome of each pair. {_ONE_OUTCOME}"),
    (_distinct, ""),
    (_with_mean_rewards(lambda step: step.next_state), ""),
    (_with_mean_rewards(lambda _: None), ""),
    (lambda steps: [steps], ""),
]


class Planning(NamedTuple):
    model: Model
    is_due: Callable[[Transition], bool] = lambda _: True
    remembers_first: bool = True
    count: Callable[[int], int] = lambda count: count
    samples: bool = False
    """It plans from no more pairs than it knows."""
    pairs: Callable[[list[Episode], Episode], list[Episode]] = lambda known, _: known
    """Those that it may plan from, given all and the latest, each as its past steps."""
    recalled: Callable[[Transition, Transition], Transition] = lambda old, _: old
    """What it makes of a remembered step, given the real one."""
    change: Callable[[Rule], Rule] = lambda rule: rule
    """A mistake that it makes in planning alone."""

    def _plan(self, replay: Replay, real: Transition, known: dict[tuple[int, int], Episode]) -> None:
        rule = replay.rule
        replay.rule = self.change(rule)
        count = self.count(replay.trial.parameters.planning) if known and self.is_due(real) else 0
        for _ in range(min(count, len(known)) if self.samples else count):
            past = replay.choose(self.pairs([*known.values()], known.get((real.state, real.action), [real])))
            steps = [self.recalled(step, real) for step in replay.choose(self.model(past))]
            replay.learn(Window(steps[0], 0, [], steps[:1]), partial(_averaged, steps))
        replay.rule = rule

    def apply(self, replay: Replay, window: Window) -> None:
        step, known = window.step, replay.notes.setdefault("model", {})
        replay.learn(window)
        if not self.remembers_first:
            self._plan(replay, step, known)
        known.setdefault((step.state, step.action), []).append(step)
        if self.remembers_first:
            self._plan(replay, step, known)


def _averaged(steps: Episode, update: Update) -> Update:
    ahead = sum(map(update.replay.ahead, steps)) / len(steps)
    return update._replace(rewards=[sum(step.reward for step in steps) / len(steps)], ahead=ahead)


_TIMES: list[tuple[dict[str, Any], str]] = [
    ({}, ""),
    ({"remembers_first": False}, ""),
    ({"samples": True}, ""),
    ({"is_due": lambda step: step.next_action is not None}, "It does not plan after the last step of an episode."),
    ({"is_due": lambda step: step.next_action is None}, "It plans only at the end of each episode."),
]


def forms(rule: Rule) -> Iterator[Rule]:
    for (time, when), (model, what) in product(_TIMES, MODELS):
        remark = f"{what} {when}".strip()
        yield replace(rule, way=Planning(model, **time), tail="nothing", is_rare=bool(time), remark=remark)


NEVER_PLANS = "never plans: it is plain Q-learning"
TOO_NARROW: dict[str, dict[str, Any]] = {
    "plans only from the step that it has just taken": {"pairs": lambda _, latest: [latest]},
    "plans only from the first pair that it tried": {"pairs": lambda known, _: known[:1]},
    "plans only from the state that it has just left": {
        "pairs": lambda known, latest: [past for past in known if past[0].state == latest[0].state] or [latest]
    },
}
"""What these do, a right learner may do by chance, but not in every trial."""
WRONG_PLANS: dict[str, dict[str, Any]] = {
    NEVER_PLANS: {"count": lambda _: 0},
    "plans once a step, whatever it is told": {"count": lambda _: 1},
    "plans one step too few": {"count": lambda count: count - 1},
    "plans one step too many": {"count": lambda count: count + 1},
    "plans with the real step's reward, and not the remembered one": {
        "recalled": lambda old, real: replace(old, reward=real.reward)
    },
    "plans with the real step's next state, and not the remembered one": {
        "recalled": lambda old, real: replace(old, next_state=real.next_state)
    },
    "plans with the real step's `terminated`, and not the remembered one": {
        "recalled": lambda old, real: replace(old, terminated=real.terminated)
    },
    "gives what it plans to the real step's pair, and not to the remembered one": {
        "recalled": lambda old, real: replace(old, state=real.state, action=real.action)
    },
}
