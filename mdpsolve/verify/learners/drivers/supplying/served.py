"""The environment in the form that a learner expects."""

import random
import re
from collections.abc import Callable
from types import FrameType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, Tuple

from mdpsolve.verify.learners.drivers.bytecode import loops
from mdpsolve.verify.learners.drivers.reading import Reading
from mdpsolve.verify.learners.drivers.stand_ins import Unknown
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.harness.user_code import user_stack

Environment = gymnasium.Env[Any, Any]
NO_CAP = 10_000
_GETTER = re.compile(r"get_?(\w+)")
_NUMBERING = re.compile(r"(state|pos|position|coords?)_?(to|2)_?(index|idx|id|int|state)|(hash|encode)_state")
_GOT = {
    "states": ("observation_space", "states", "nS"),
    "actions": ("action_space", "actions", "nA"),
    "n_states": ("nS", "nS"),
    "n_actions": ("nA", "nA"),
    "state": ("present", "present"),
}
"""What a method such as `get_action_space` may give. If its name does not speak of a space, it is the second."""
COORDINATES = 0, 2, 3, 1, 4, -4


def spread(state: Any, filler: Any, coordinates: int) -> tuple[Any, ...]:
    return (state, *[filler] * (abs(coordinates) - 1))[:: -1 if coordinates < 0 else 1]


class PlayedEnough(BaseException):
    """Stops a loop that cannot be told how many episodes to play."""


class Served(Environment):
    """It also keeps the learner's frames, whose variables outlive the call and may hold its table."""

    def __init__(self, env: Environment, reading: Reading, is_home_made: bool = False) -> None:
        assert isinstance(env.observation_space, Discrete) and isinstance(env.action_space, Discrete)
        self.nS, self.nA = int(env.observation_space.n), int(env.action_space.n)
        self.observation_space, self.action_space, self.spec = env.observation_space, env.action_space, env.spec
        self.is_home_made = is_home_made
        """It stands for an environment that owes nothing to Gym."""
        self.played = 0
        self.limit: float = float("inf")
        self.frames: dict[FrameType, int] = {}
        """Each with the line of its call."""
        self.legal: dict[Any, Any] = {}
        """The latest action mask of each observation."""
        self.coordinates = reading.pick("coordinates", COORDINATES)
        """A state is a number, or a tuple of this length: the number and then zeros or, if negative, the reverse."""
        if self.coordinates:
            self.observation_space = Tuple(spread(env.observation_space, Discrete(1), self.coordinates))
            reading.remark(f"Its states are tuples, so state 2 was shown as {self.shown(2)}.")
            reading.doubt("exploration no-convergence", "Its choices may depend on what the parts of a state mean.")
        self.gamma_as: Callable[[str], object] = lambda _: None
        """Ours, for code that takes it from its environment under this name."""
        self._ends: dict[Any, bool] = {}
        """Whether the episode was over when each state was last shown."""
        self._env, self._reading = env, reading
        self._has_stepped, self.has_ended, self.present = False, False, None

    def __deepcopy__(self, _: object) -> "Served":
        return self

    def __getattr__(self, name: str) -> Any:
        """What people's own environments tell, under their names for it, as an attribute or as a method."""
        told = self._told(name)
        if callable(told) or not self._reading.pick(f"{name}()", (False, True)):
            return told
        return self._is_terminal if meaning(name) in ("done", "terminated") else lambda *_: told

    def _is_terminal(self, *state: Any) -> bool:
        """With no state, the present one is meant."""
        return self._ends.get(state[0] if len(state) == 1 else state, False) if state else self.has_ended

    def _told(self, name: str) -> Any:
        match None if name.startswith("_") else meaning(name):
            case "n_states" | "n_actions" as size:
                return self.nS if size == "n_states" else self.nA
            case "state" if self.is_home_made:
                return self.present
            case "start" if self.is_home_made:  # to ask for it begins an episode
                return self.reset()[0] if self._has_stepped or self.present is None else self.present
            case "done" | "terminated" if self.is_home_made:
                return self.has_ended
            case "gamma" if self.is_home_made:
                return self.gamma_as(name)
            case "max_steps":
                return NO_CAP
            case "side":
                return self._reading.pick("size", (self.nS, (self.nS, self.nS))) if name == "size" else self.nS
            case "grid":
                return self.nS, self.nS
            case "states":
                return self._reading.pick(f"env.{name}", ([*map(self.shown, range(self.nS))], self.nS))
            case "actions":
                return self._reading.pick(f"env.{name}", ([*range(self.nA)], self.nA))
            case "legal_actions":
                return self._reading.pick(f"env.{name}", (self.legal_actions, [*range(self.nA)]))
            case "sampler":
                return self.random_action
        if self.is_home_made and _NUMBERING.fullmatch(name):
            return lambda state: state[0] if self.coordinates > 0 else state[-1] if self.coordinates else state
        if (getter := _GETTER.fullmatch(name)) and (wanted := _GOT.get(meaning(getter[1]) or "")):
            form = self._reading.pick(name, wanted) if "space" in name.lower() else wanted[1]
            return lambda *_: getattr(self, form)
        if self.is_home_made and not name.startswith("_") and self._reading.pick(f"env.{name}", (False, True)):
            return Unknown(name, self._reading)
        raise AttributeError(f"Our environment has no {name!r}", name=name, obj=self)

    def legal_actions(self, *given: Any) -> list[int]:
        """What is no observation stands for the end. With no state, the present one is meant."""
        self._reading.asks_what_is_legal = True
        return self._legal_in(*given or [self.present])

    def _legal_in(self, state: Any) -> list[int]:
        return np.flatnonzero(self.legal[state]).tolist() if state in self.legal else []

    def random_action(self, *_: object) -> int:
        return random.choice(self._legal_in(self.present) or range(self.nA))

    @property
    def env(self) -> "Served":
        """Code often peels a wrapper off with `env.env`."""
        return self

    def shown(self, state: int) -> Any:
        return spread(state, 0, self.coordinates) if self.coordinates else state

    def _keep_frames(self) -> None:
        self.frames |= dict(user_stack())

    def has_left_its_loop(self, error: BaseException) -> bool:
        """Whether this was raised after the loops that played the episodes, as by a plot or a mean of no scores."""
        found, trace = [], error.__traceback__
        while trace:
            if trace.tb_frame in self.frames:
                around = [each for each in loops(trace.tb_frame.f_code) if self.frames[trace.tb_frame] in each]
                found += [trace.tb_lineno not in each for each in around]
            trace = trace.tb_next
        return bool(found) and all(found)

    def _arrive(self, state: Any, info: dict[str, Any]) -> None:
        self.legal[state], self._ends[state], self.present = info["action_mask"], self.has_ended, state

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if not self.played:
            self._keep_frames()
        if self.played >= self.limit:
            raise PlayedEnough
        state, info = self._env.reset(seed=seed, options=options)
        self._has_stepped, self.has_ended, state = False, False, self.shown(state)
        self._arrive(state, info)
        return state, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if not self._has_stepped:
            if not self.played:
                self._keep_frames()
            self.played, self._has_stepped = self.played + 1, True
        state, reward, terminated, truncated, info = self._env.step(action)
        self.has_ended, state = terminated or truncated, self.shown(state)
        self._arrive(state, info)
        return state, reward, terminated, truncated, info

    def render(self, *_: object, **__: object) -> None:
        """There is nothing to see."""


class Spare(Environment):
    """A second environment, for trial runs. Each episode ends at once, and nothing is recorded."""

    def __init__(self, like: Served) -> None:
        self.observation_space, self.action_space = Discrete(like.nS), Discrete(like.nA)
        self._info = {"action_mask": np.ones(like.nA, dtype="int8")}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        return 0, self._info

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        return 0, 0.0, True, False, self._info
