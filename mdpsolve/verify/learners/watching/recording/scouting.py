"""A few observations that stand for all of a continuous environment's, with terminals as close to live ones as can be.

A learner sorts them into bins. Whether a terminal shares its bin with a live state shows only in such a pair.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.algebra.sparse import Array
from mdpsolve.verify.learners.watching.recording.signatures import StepResult

_STEPS, _OTHERS, _PAIRS, _HALVINGS = 2500, 4, 6, 24
_MARGIN = 1e-5
"""Enough for float32, so that an edge which is meant to lie on the limit parts the two."""


class Samples(NamedTuple):
    live: list[StepResult]
    ends: list[StepResult]
    rewards: set[float]
    has_twins: bool
    """Each terminal has a live twin, which shares its bin unless an edge runs between."""


class _Seen(NamedTuple):
    before: Array
    action: Any
    after: Array
    outcome: StepResult


class Scout:
    def __init__(self, env: Any, step: Callable[[Any], StepResult], rng: random.Random) -> None:
        self._env, self._inner, self._step, self._rng = env, env.unwrapped, step, rng
        self._space = self._inner.observation_space
        self._is_placeable = np.asarray(getattr(self._inner, "state", None)).shape == self._space.shape

    def _place(self, otherwise: int = 0) -> Array:
        return np.array(np.ravel(getattr(self._inner, "state", otherwise)), dtype=float)

    def _jump(self) -> None:
        """At random, a car would never reach its goal, nor a cart the end of its track."""
        place, space = self._place(), self._space
        axes = np.flatnonzero(space.bounded_below & space.bounded_above).tolist()
        for axis in axes if space.is_bounded() else self._rng.sample(axes, min(len(axes), 1)):
            place[axis] = self._rng.uniform(space.low[axis], space.high[axis])
        self._inner.state = place

    def _walk(self) -> list[_Seen]:
        seen, action = [], self._env.action_space.sample()
        for number in range(_STEPS):
            if self._is_placeable and number % 10 == 0:
                self._jump()
            if self._rng.random() < 0.3:
                action = self._env.action_space.sample()
            before, outcome = self._place(number), self._step(action)
            seen.append(_Seen(before, action, self._place(number), outcome))
            if outcome.terminated or outcome.truncated:
                self._env.reset()
        return seen

    def _from(self, place: Array, action: Any) -> StepResult:
        self._env.reset()
        self._inner.state = place
        return self._step(action)

    def _across_the_limit(self, end: _Seen) -> tuple[StepResult, StepResult]:
        """By halving the way from a start to a state from which a step ended the episode."""
        self._env.reset()
        way = end.before - (start := self._place())
        low, high = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (low, middle) if self._from(start + middle * way, end.action).terminated else (middle, high)
        inside, outside = (self._from(start + x * way, end.action) for x in (low - _MARGIN, high + _MARGIN))
        return inside, outside

    def _twins(self, ends: list[_Seen]) -> list[tuple[StepResult, StepResult]]:
        """Some along each axis, as a learner may tell a pole that fell and not a cart that left the track."""
        by_axis: defaultdict[int, list[_Seen]] = defaultdict(list)
        for end in ends:
            by_axis[int((np.abs(end.after) / self._space.high).argmax())].append(end)
        found = (self._across_the_limit(end) for some in by_axis.values() for end in some[: _PAIRS // len(by_axis)])
        return [(inside, outside) for inside, outside in found if outside.terminated and not inside.terminated]

    def samples(self) -> Samples:
        seen = self._walk()
        live, ends = ([each for each in seen if each.outcome.terminated == wanted] for wanted in (False, True))
        twins = self._twins(ends) if self._is_placeable else []
        pairs = twins or _neighbours(live, ends)
        self._env.reset()
        chosen = [each.outcome for each in self._rng.sample(live, _OTHERS)] + [near for near, _ in pairs]
        rewards = {float(each.outcome.reward) for each in seen}
        return Samples([x._replace(truncated=False) for x in chosen], [end for _, end in pairs], rewards, bool(twins))


def _neighbours(live: list[_Seen], ends: list[_Seen]) -> list[tuple[StepResult, StepResult]]:
    """The live and terminal outcomes whose places are closest."""
    places = np.array([each.after for each in live])
    distances = [(np.abs(places - end.after) / (places.std(axis=0) + 1e-9)).max(axis=1) for end in ends]
    closest = sorted(range(len(ends)), key=lambda end: distances[end].min())[:_PAIRS]
    return [(live[distances[end].argmin()].outcome, ends[end].outcome) for end in closest]
