"""Gymnasium under the name of `gym`, with the ids, attributes and classes that have since been retired."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType
from typing import Any, cast

import gymnasium
from gymnasium.envs import registration
from gymnasium.spaces import Discrete

from mdpsolve.verify.learners.programs.source import ProgramCode

_ModelEntry = tuple[float, int, float, bool]
_REGISTER = gymnasium.register
_LIMIT_TAG = "wrapper_config.TimeLimit.max_episode_steps"
_OF_AN_OLD_SPEC = {
    "trials": 100,
    "timestep_limit": property(lambda spec: spec.max_episode_steps),
    "tags": property(lambda spec: {_LIMIT_TAG: spec.max_episode_steps}),
}


class DiscreteEnv(gymnasium.Env[Any, Any]):
    """The base class of the environments in many courses."""

    def __init__(self, nS: int, nA: int, P: dict[int, dict[int, list[_ModelEntry]]], isd: Sequence[float]) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space, self.action_space = Discrete(nS), Discrete(nA)
        self.s = int(self.np_random.choice(nS, p=isd))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = int(self.np_random.choice(self.nS, p=self.isd))
        return self.s, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        outcomes = self.P[self.s][action]
        chance, self.s, reward, done = outcomes[self.np_random.choice(len(outcomes), p=[x[0] for x in outcomes])]
        return self.s, reward, bool(done), False, {"prob": chance}


def _chain(n: int = 5, slip: float = 0.2, small: float = 2, large: float = 10) -> DiscreteEnv:
    """NChain: go on for nothing until the end pays, or go back for a little. An action may slip into the other."""

    def outcomes(state: int, action: int) -> list[_ModelEntry]:
        on, back = (1 - slip, slip) if action == 0 else (slip, 1 - slip)
        return [(on, min(state + 1, n - 1), large * (state == n - 1), False), (back, 0, small, False)]

    return DiscreteEnv(n, 2, {s: {a: outcomes(s, a) for a in (0, 1)} for s in range(n)}, [1] + [0] * (n - 1))


class _Statistics(gymnasium.wrappers.RecordEpisodeStatistics[Any, Any]):
    """Gymnasium's own tutorial gave the length of its queues as `deque_size`."""

    def __init__(self, env: gymnasium.Env[Any, Any], buffer_length: int = 100, deque_size: int | None = None) -> None:
        super().__init__(env, deque_size or buffer_length)


class _Registry(dict[str, registration.EnvSpec]):
    """It once was an object that held the dict."""

    @property
    def env_specs(self) -> "_Registry":
        return self

    all = dict.values


def _forwarded(env: gymnasium.Env[Any, Any], name: str) -> object:
    if name in ("nS", "nA"):
        return int(getattr(env.observation_space if name == "nS" else env.action_space, "n"))  # noqa: B009
    if name == "seed":
        return lambda seed=None: [seed]
    if isinstance(env, gymnasium.Wrapper) and name != "env" and not name.startswith("__"):
        return getattr(env.env, name)
    raise AttributeError(f"{type(env).__name__!r} object has no attribute {name!r}")


def _under_the_present_names(kind: type) -> None:
    """Before Gym 0.9.6, an environment defined `_step` and `_reset`, which the base class called."""
    for name in ("step", "reset"):
        if f"_{name}" in vars(kind) and name not in vars(kind) and getattr(kind, name) is vars(gymnasium.Env)[name]:
            setattr(kind, name, vars(kind)[f"_{name}"])


def _register(id: str, *others: Any, timestep_limit: int | None = None, **options: Any) -> None:
    limit = timestep_limit or (options.pop("tags", None) or {}).get(_LIMIT_TAG)
    options.setdefault("max_episode_steps", limit)
    _REGISTER(id, *others, **options)


class OldGym:
    """An importer. `served` maps each retired id that was asked for to the one that took its place."""

    def __init__(self, source: ProgramCode) -> None:
        self._source, self._make = source, gymnasium.make
        self.served: dict[str, str] = {}

    def make(self, id: Any, *others: Any, **options: Any) -> Any:
        if isinstance(id, str) and id not in gymnasium.registry and ":" not in id:
            space, name, _ = registration.parse_env_id(id)
            if (version := registration.find_highest_version(space, name)) is not None:
                id = self.served.setdefault(id, registration.get_env_id(space, name, version))
        for retired in ("new_step_api", "apply_api_compatibility", "autoreset"):
            options.pop(retired, None)
        env = self._make(id, *others, **options | {"disable_env_checker": True})
        if self._source.has_an_old_reset and hasattr(env.unwrapped, "P"):
            env.unwrapped.reset()  # such an environment had a state from the first
        return env

    def install(self) -> None:
        def unrecorded(env: object, *_: object, **__: object) -> object:
            return env

        registry = _Registry(gymnasium.registry)
        for module in (gymnasium, gymnasium.envs, registration):
            vars(module).update(make=self.make, register=_register, registry=registry)
        vars(gymnasium.wrappers).update(Monitor=unrecorded, RecordVideo=unrecorded, HumanRendering=unrecorded)
        vars(gymnasium.wrappers).update(RecordEpisodeStatistics=_Statistics)
        vars(gymnasium.logger).update(set_level=lambda _: None)
        for name, value in _OF_AN_OLD_SPEC.items():
            setattr(registration.EnvSpec, name, value)
        setattr(gymnasium.Env, "__getattr__", _forwarded)  # noqa: B010
        setattr(gymnasium.Env, "__init_subclass__", classmethod(_under_the_present_names))  # noqa: B010
        gymnasium.register("NChain-v0", cast(registration.EnvCreator, _chain), max_episode_steps=1000)

    def find_spec(self, name: str, path: Sequence[str] | None = None, _: object = None) -> ModuleSpec | None:
        is_retired = name.startswith("gymnasium.wrappers.") and not PathFinder.find_spec(name, path)
        return ModuleSpec(name, self) if is_retired or name.partition(".")[0] == "gym" else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        """Python's blank one will do."""

    def exec_module(self, module: ModuleType) -> None:
        self._source.imports_old_gym |= not module.__name__.startswith("gymnasium")
        if module.__name__ == "gym.envs.toy_text.discrete":
            vars(module).update(DiscreteEnv=DiscreteEnv)
        elif module.__name__.startswith(
            ("gym.wrappers.", "gymnasium.wrappers.")
        ):  # each wrapper once had a module of its own
            vars(module).update(__getattr__=lambda name: getattr(gymnasium.wrappers, name))
        else:
            new_name = module.__name__.replace("gym", "gymnasium", 1)
            if find_spec(new_name) is None:  # some courses put their own modules among Gym's
                raise ModuleNotFoundError(f"No module named {module.__name__!r}", name=module.__name__)
            sys.modules[module.__name__] = importlib.import_module(new_name)
        if module.__name__ == "gym.envs.toy_text":
            importlib.import_module("gym.envs.toy_text.discrete")
