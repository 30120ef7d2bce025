"""A loop that works out its own steps, shown to the watcher as if it had called an environment."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from types import FrameType
from typing import Any, NoReturn

from mdpsolve.verify.learners.programs.written_steps import WrittenStep
from mdpsolve.verify.learners.watching.recording.interception import Interception, Listener, StepCall
from mdpsolve.verify.learners.watching.recording.shadows import Cell, spliced
from mdpsolve.verify.learners.watching.recording.signatures import Form, StepResult

_FORM = Form(observation=0, reward=1, terminated=None)


@dataclass
class Walk:
    """It stands for the environment of one loop."""

    step: WrittenStep
    frame: FrameType
    heard: int = 0
    """The steps of real environments before the loop was entered. If it takes one itself, that is what is watched."""
    is_followed: bool = False
    has_stepped: bool = False
    origin: Cell | None = None
    action: object = None
    reward: object = None
    """What the program is told of this step, once it has asked."""

    def value(self, expression: str) -> Any:
        try:
            return eval(expression, self.frame.f_globals, self.frame.f_locals)
        except (NameError, AttributeError):  # it has no value yet
            return None


def _cannot_be_steered(_: object) -> NoReturn:
    raise NotImplementedError


class OwnDynamics:
    def __init__(
        self, steps: Sequence[WrittenStep], listener: Listener, real: Interception, is_wanted: Callable[[bool], bool]
    ) -> None:
        self._steps, self._listener, self._real, self._is_wanted = steps, listener, real, is_wanted
        self._walks: dict[int, Walk] = {}
        self._calling: set[int] = set()
        """The loops that turned out to call a real environment."""

    def _is_followed(self, number: int) -> bool:
        walk = self._walks[number]
        if walk.heard != self._real.steps_heard:
            self._calling.add(number)
        return walk.is_followed and number not in self._calling

    def _take_step(self, walk: Walk, reward: Any) -> None:
        step, walk.has_stepped = walk.step, True
        action = walk.action if step.acts_first else walk.value(step.action)
        outcome = StepResult(walk.value(step.next_state), reward, False, False, None)
        move = StepCall(walk, walk.origin, action, outcome, _FORM, _cannot_be_steered, None, not step.is_carried)
        walk.reward = self._listener.step(move).reward

    def enters(self, number: int) -> None:
        walk = self._walks.setdefault(number, Walk(step := self._steps[number], sys._getframe(1)))
        # Beside a real environment, a loop that jumps from state to state replays or plans.
        is_plausible = self._real.is_between_steps and (step.is_carried or not self._real.steps_heard)
        was_followed = walk.is_followed and walk.has_stepped and walk.heard == self._real.steps_heard
        walk.heard, walk.is_followed = (
            self._real.steps_heard,
            is_plausible and self._is_wanted(step.is_a_call and was_followed),
        )
        if was_followed and self._is_followed(number) and not step.is_a_call:
            self._listener.reset(walk, lambda: None, {})
        elif number in self._calling and step.is_carried and self._real.is_between_steps:
            self._listener.enters_a_loop()
        walk.origin, walk.has_stepped = None, False

    def departs(self, number: int) -> None:
        if self._is_followed(number):
            walk = self._walks[number]
            walk.frame, walk.reward = sys._getframe(1), None
            walk.origin = None if (state := walk.value(walk.step.state)) is None else spliced(state)
            walk.action = walk.value(walk.step.action) if walk.step.acts_first else None

    def leaves(self, number: int) -> None:
        """A step is a step, even if the program never looks at its reward."""
        walk = self._walks[number]
        if self._is_followed(number) and walk.origin and walk.reward is None and walk.step.is_carried:
            self._take_step(walk, 0)

    def told(self, number: int, reward: Any) -> Any:
        walk = self._walks[number]
        if not (self._is_followed(number) and isinstance(reward, Real) and walk.origin):
            return reward
        if walk.reward is None:
            self._take_step(walk, reward)
        return walk.reward
