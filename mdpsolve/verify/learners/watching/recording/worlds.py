"""What is known of a program's environment, and how to steer it to a terminal."""

import inspect
import math
import random
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import cycle
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from mdpsolve.verify.learners.harness.known_environments import named_in
from mdpsolve.verify.learners.harness.spellings import coordinates_among, meaning
from mdpsolve.verify.learners.programs.source import ProgramCode
from mdpsolve.verify.learners.watching.recording.scouting import Samples, Scout
from mdpsolve.verify.learners.watching.recording.shadows import Cell, spliced
from mdpsolve.verify.learners.watching.recording.signatures import StepResult

FEW_STARTS = 5
_LONGEST_SEARCH = 600
_POSITIONS = "observe", "get_state", "current_state", "state"
_LIMIT = re.compile(r"max_?(ep|step|t\b|time|move|len|iter)|limit|horizon|time_?out", re.IGNORECASE)


def is_library(env: object) -> bool:
    return isinstance(env, gymnasium.Env) and type(env.unwrapped).__module__.startswith("gymnasium.")


def position(env: object) -> Cell | None:
    """The state that an environment says it is in. A program may set it, or ask for it in place of a reset."""
    found = None
    if isinstance(env, gymnasium.Env):
        found = vars(env.unwrapped).get("s") if is_library(env) else None
    elif name := next(
        (each for each in _POSITIONS if hasattr(type(env), each) or each in getattr(env, "__dict__", ())), None
    ):
        with suppress(Exception):  # it may need an argument, or have no answer at a terminal
            found = told() if callable(told := getattr(env, name)) else told
    return None if found is None else spliced(found)


def place(env: object) -> Cell | None:
    """Its position, or else the two coordinates that it keeps. For an environment whose `step` gives no state."""
    attributes = getattr(env, "__dict__", {})
    return position(env) or tuple(attributes[name] for name in list(coordinates_among(attributes))[:2]) or None


def observed(env: object, result: Any, source: ProgramCode) -> tuple[Any, Any]:
    """The observation and the info in what `reset` gave. An own environment may give more, as its callers show."""
    if not isinstance(result, tuple):
        return result, None
    for names in () if is_library(env) else source.unpacked.get("reset", ()):
        places = [at for at, name in enumerate(names) if meaning(name) in ("state", "next_state")]
        if len(names) == len(result) and (len(places) == 1 or names[1:] in (("info",), ("_",))):
            return result[places[0] if places else 0], result[-1]
    return result if len(result) == 2 and isinstance(result[1], dict | None) else (result, None)


@cache
def _takes_a_seed(reset: Callable[..., Any]) -> bool:
    return not {"seed", "kwargs"}.isdisjoint(inspect.signature(reset).parameters)


def restarted(env: Any, reset: Callable[..., Any], options: dict[str, Any], rng: random.Random) -> Any:
    """Episodes begin in the same few states, so that they meet each other's values. Their luck still differs."""
    if not is_library(env):
        return reset(**options)
    result = reset(**options | ({"seed": rng.randrange(FEW_STARTS)} if _takes_a_seed(type(env).reset) else {}))
    env.unwrapped.np_random.bit_generator.advance(rng.getrandbits(32))
    return result


class World:
    """The environment of one training loop, which may make it anew for each episode."""

    def __init__(self, env: Any, step: Callable[[Any], StepResult], rng: random.Random, source: ProgramCode) -> None:
        self.attach(env, step)
        self.source = source
        self._rng, self.is_library = rng, is_library(env)
        self.rewards: set[float] = set()
        """The real ones."""
        self.actions: dict[Cell, Any] = {}
        self.passed: set[Cell] = set()
        """The states from which an episode went on, in the steps that we took unseen."""
        self.unseen_steps = 0
        self._failed_searches = 0

    def attach(self, env: Any, step: Callable[[Any], StepResult]) -> None:
        """`step` takes a step that the program does not see."""
        self.env, self._step = env, step
        self._inner: Any = env.unwrapped if isinstance(env, gymnasium.Env) else env

    def layers(self) -> Iterator[Any]:
        env = self.env
        while isinstance(env, gymnasium.Wrapper):
            yield env
            env = env.env
        yield env

    @property
    def may_reset_itself(self) -> bool:
        layers = [type(each) for each in self.layers()]
        return gymnasium.wrappers.Autoreset in layers or not all(x.__module__.startswith("gymnasium.") for x in layers)

    @cached_property
    def hides_a_limit(self) -> bool:
        """The user's own class may end an episode because it is too long."""
        return not self.is_library and any(_LIMIT.search(name) for name in dir(self._inner))

    @property
    def named_limits(self) -> set[int]:
        """The lengths at which it may do that."""
        named = (getattr(self._inner, name, None) for name in dir(self._inner) if _LIMIT.search(name))
        return {each for each in named if type(each) is int}

    @property
    def has_a_limit(self) -> bool:
        return self.hides_a_limit or self.time_limit < math.inf

    @cached_property
    def never_cuts_off(self) -> bool:
        return (self.is_library or self.source.never_says("truncated")) and not self.has_a_limit

    @property
    def time_limit(self) -> float:
        limits = (x._max_episode_steps for x in self.layers() if isinstance(x, gymnasium.wrappers.TimeLimit))
        return min(limits, default=math.inf)

    def revived(self, outcome: StepResult) -> StepResult:
        """The step as if it had led to a start, where it really ended the episode."""
        observation, info = observed(self.env, self.env.reset() if hasattr(self.env, "reset") else None, self.source)
        if observation is None:
            return outcome
        return StepResult(observation, outcome.reward, False, False, info if isinstance(info, dict) else outcome.info)

    @cached_property
    def _model(self) -> list[tuple[int, int, list[Any]]]:
        """The rows of `P`, if it has one in Gymnasium's form."""
        model = getattr(self._inner, "P", None)
        if not isinstance(model, Mapping) or not hasattr(self._inner, "s"):
            return []
        with suppress(AttributeError, TypeError, ValueError):
            rows = [(s, a, [x for x in found if x[0]]) for s, row in model.items() for a, found in row.items()]
            self.rewards.update(reward for *_, outcomes in rows for _, _, reward, _ in outcomes)
            return rows
        return []

    @property
    def shows_its_state(self) -> bool:
        return self.is_library and bool(self._model) and self.env.observation_space == self._inner.observation_space

    @property
    def has_luck(self) -> bool:
        """Whether it is known to draw its moves."""
        return any(len(x) > 1 for *_, x in self._model) or (self.is_library and not self._model)

    @property
    def draws_its_starts(self) -> bool:
        return int(np.count_nonzero(getattr(self._inner, "initial_state_distrib", [1]))) > 1

    @cached_property
    def _last_moves(self) -> list[tuple[int, int]]:
        """Those that can end an episode, from the states that it can reach."""
        ahead: dict[int, set[int]] = {}
        for state, _, outcomes in self._model:
            ahead.setdefault(state, set()).update(after for _, after, _, ends in outcomes if not ends)
        reached, waiting = set(), [self._inner.s] if self._model else []
        while waiting:
            if (state := waiting.pop()) not in reached:
                reached.add(state)
                waiting += ahead.get(state, ())
        return [(s, a) for s, a, outcomes in self._model if s in reached and any(each[3] for each in outcomes)]

    @cached_property
    def _ends(self) -> Iterator[list[tuple[int, int]]]:
        """The last moves for each reward in turn, so that a lone goal shows as often as all the holes."""
        found: dict[float, list[tuple[int, int]]] = {}
        for state, action in self._last_moves:
            for _, _, reward, _ in (each for each in self._inner.P[state][action] if each[3]):
                found.setdefault(reward, []).append((state, action))
        return cycle(found.values())

    @cached_property
    def may_end(self) -> bool:
        if self.is_library and not all(each.has_terminals for each in named_in(type(self._inner).__name__)):
            return False
        return bool(self._last_moves) if self._model else self.is_library or not self.source.never_says("terminated")

    @cached_property
    def is_continuous(self) -> bool:
        space = getattr(self._inner, "observation_space", None)
        return self.is_library and isinstance(space, Box) and space.dtype is not None and space.dtype.kind == "f"

    @cached_property
    def samples(self) -> Samples:
        """Of an environment whose observations are continuous."""
        found = Scout(self.env, self._step, self._rng).samples()
        self.rewards |= found.rewards
        return found

    def sample(self) -> StepResult:
        """Continuous observations never come twice, so a few stand for all."""
        return self._rng.choice(self.samples.live)

    def terminal(self) -> StepResult | None:
        """Walk on unseen until the episode ends by itself. Failing that, where the walk stopped."""
        if self.is_continuous:
            return self._rng.choice(self.samples.ends) if self.samples.ends else None
        if self._failed_searches > 2 or (self._model and not self._last_moves):
            return None
        outcome, actions = None, list(self.actions.values())
        action = self._rng.choice(actions)
        last_moves = next(self._ends) if self._model else []
        for _ in range(_LONGEST_SEARCH):
            if self._model:
                self._inner.s, action = self._rng.choice(last_moves)
            elif self._rng.random() < 0.4:
                action = self._rng.choice(actions)
            with suppress(Exception):  # the action may not be legal here
                outcome = self._step(action)
                self.unseen_steps += 1
                self.rewards.add(float(outcome.reward))
                if outcome.terminated:
                    return outcome
                self.passed.add(spliced(outcome.observation))
        self._failed_searches += 1
        return outcome
