"""A loop that works out its own steps, shown to the watcher as if it had called an environment."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from types import FrameType
from typing import Any, NoReturn

from mdpsolve.verify.learners.programs.written_steps import WrittenStep
from mdpsolve.verify.learners.watching.recording.interception import Listener, StepCall
from mdpsolve.verify.learners.watching.recording.shadows import Cell, spliced
from mdpsolve.verify.learners.watching.recording.signatures import Form
from mdpsolve.verify.learners.watching.recording.worlds import StepResult

_FORM = Form(observation=0, reward=1, terminated=None)


@dataclass
class Walk:
    """It stands for the environment of one loop."""

    frame: FrameType
    state: Cell | None = None
    action: object = None
    reward: object = None
    """What the program is told of this step, once it has asked."""


def _cannot_be_steered(_: object) -> NoReturn:
    raise NotImplementedError


def _value(expression: str, frame: FrameType) -> Any:
    try:
        return eval(expression, frame.f_globals, frame.f_locals)
    except (NameError, AttributeError):  # it has no value yet
        return None


class OwnDynamics:
    def __init__(self, steps: Sequence[WrittenStep], listener: Listener, is_wanted: Callable[[], bool]) -> None:
        """It `is_wanted` only while no real environment is known, beside which such a loop plans or replays."""
        self._steps, self._listener, self._is_wanted = steps, listener, is_wanted
        self._walks: dict[int, Walk] = {}

    def enters(self, number: int) -> None:
        if number in self._walks and self._is_wanted():
            self._listener.reset(self._walks[number], lambda: None, {})

    def departs(self, number: int) -> None:
        if self._is_wanted():
            frame, step = sys._getframe(1), self._steps[number]
            walk, state = self._walks.setdefault(number, Walk(frame)), _value(step.state, frame)
            walk.frame, walk.state, walk.reward = frame, None if state is None else spliced(state), None
            walk.action = _value(step.action, frame) if step.acts_first else None

    def told(self, number: int, reward: Any) -> Any:
        if not (self._is_wanted() and isinstance(reward, Real) and (walk := self._walks.get(number)) and walk.state):
            return reward
        if walk.reward is None:
            step = self._steps[number]
            action = walk.action if step.acts_first else _value(step.action, walk.frame)
            outcome = StepResult(_value(step.next_state, walk.frame), reward, False, False, None)
            move = StepCall(walk, walk.state, action, outcome, _FORM, _cannot_be_steered, None, not step.is_carried)
            walk.reward = self._listener.step(move).reward
        return walk.reward
