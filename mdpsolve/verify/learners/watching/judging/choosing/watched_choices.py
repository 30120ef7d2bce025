"""The steps of a watched learner at which its greedy action was beyond doubt."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from mdpsolve.verify.learners.choices.betting import refuted
from mdpsolve.verify.learners.harness.recorder import Transition
from mdpsolve.verify.learners.watching.tables.history import History

T = TypeVar("T")


class WatchedChoice(NamedTuple, Generic[T]):
    """One at which the greedy action was beyond doubt, or arrays of many. Actions are available where ever taken."""

    time: T
    state: T
    action: T
    greedy: T
    worst: T
    greedy_before: T
    """In the state that it came from, which for a first step is where the episode before ended."""
    greedy_at_start: T
    """In the first state of its episode, or on a first step in that of the episode before. Ties go to the first."""
    action_count: T
    is_positive: T


def _sole_best(rows: list[list[float]], actions: list[int], sign: int, margin: float) -> int:
    """The action that is best in all of the rows, or -1."""
    found = -1
    for number, row in enumerate(rows):
        if not number or row is not rows[number - 1]:
            values = [sign * row[action] for action in actions]
            second, first = sorted(values)[-2:]
            if not first - second > margin or found not in (-1, best := actions[values.index(first)]):
                return -1
            found = best
    return found


def clear_choices(history: History, by_tried: bool) -> Iterator[WatchedChoice[int]]:
    everything, margin = list(range(history.shape[1])), history.tolerance

    def rows(step: Transition, state: int) -> list[list[float]]:
        """It may have chosen before its last update, and of two tables by either."""
        return [side.before(time, state) for side in history.sides for time in (step.time - 1, step.time)]

    for earlier_episode, episode in zip([*history.log[:1], *history.log], history.log, strict=False):
        for before, step in zip([None, *episode], episode, strict=False):
            actions = (
                history.masks[step.state] if history.masks else history.tried[step.state] if by_tried else everything
            )
            if len(actions) > 1 and step.state in history.known and step.time not in history.strays:
                own = rows(step, step.state)
                if (greedy := _sole_best(own, actions, 1, margin)) >= 0:
                    left = before.state if before else earlier_episode[-1].next_state
                    earlier = _sole_best(rows(step, left), actions, 1, margin) if left in history.known else -1
                    worst, is_positive = _sole_best(own, actions, -1, margin), own[-1][greedy] > 0
                    start = (episode if before else earlier_episode)[0].state
                    at_start = max(actions, key=history.sides[0].before(step.time, start).__getitem__)
                    yield WatchedChoice(
                        step.time, step.state, step.action, greedy, worst, earlier, at_start, len(actions), is_positive
                    )


def is_uniform_below_zero(found: list[WatchedChoice[int]]) -> bool:
    """A running maximum that starts at 0 keeps to its first action there."""
    below = [choice for choice in found if not choice.is_positive]
    return not refuted(
        np.array([x.action == 0 for x in below], dtype=bool), np.array([1 / x.action_count for x in below])
    )
