"""The forms in which an environment may answer, and how to tell one from any other class."""

import inspect
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.verify.learners.harness.spellings import PLANNING_WORDS, STEP_NAMES, coordinates_among, meaning
from mdpsolve.verify.learners.harness.step_parts import part_named
from mdpsolve.verify.learners.programs.source import ProgramCode

RESETS = re.compile(r"(env_?)?(reset|restart)(_?(env|environment|game|state|episode))?", re.IGNORECASE)
_RECALL = re.compile("predict|recall|look_?up|query|^get$|^__getitem__$")
"""How a learnt model is asked."""
_NO_ACTION = {"state", "env", "agent", "epsilon", "episode", "policy"}


class StepResult(NamedTuple):
    observation: Any
    reward: Any
    terminated: bool
    truncated: bool
    info: Any


class Form(NamedTuple):
    """Where each part is in what `step` returns."""

    observation: int
    reward: int
    terminated: int | None
    truncated: int | None = None
    info: int | None = None
    second_half: int | None = None
    """Of a state that comes as two numbers."""

    def read(self, result: Any) -> StepResult:
        parts = parts_of(result)
        observation, reward, terminated, truncated, info, half = (None if at is None else parts[at] for at in self)
        observation = observation if self.second_half is None else (observation, half)
        return StepResult(observation, reward, bool(terminated), bool(truncated), info)

    def written(self, outcome: StepResult, result: Any) -> Any:
        first, half = (outcome.observation, None) if self.second_half is None else outcome.observation
        told = zip(self, (first, *outcome[1:], half), strict=True)
        parts = dict(enumerate(parts_of(result))) | {at: x for at, x in told if at is not None}
        return type(result)(*parts.values()) if _fields(result) else tuple(parts.values())


def _fields(result: object) -> tuple[str, ...]:
    """Those of a named tuple or a dataclass."""
    return tuple(getattr(type(result), "__match_args__", ()))


def parts_of(result: object) -> Sequence[Any]:
    return result if isinstance(result, tuple | list) else [getattr(result, name) for name in _fields(result)]


def _is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def form_of(given: object, unpacked: Sequence[tuple[str, ...]]) -> Form | None:
    """By the types, and by the names that the program gives to the parts. Gym's order is the default.

    A state that comes as two parts, such as `x, y`, and with no flag, is left to be read from the loop's variables.
    """
    result, unpacked = parts_of(given), [*filter(None, [_fields(given)]), *unpacked]
    if not 2 <= len(result) <= 5:
        return None
    with_a_reward = (names for names in unpacked if "reward" in map(meaning, names))
    if not any(map(_is_flag, result)) and any(map(coordinates_among, with_a_reward)):
        return None
    named = [[meaning(name) for name in names] for names in unpacked if len(names) == len(result)]
    flags = [at for at, part in enumerate(result) if at and _is_flag(part)]
    flags = flags or [at for roles in named[:1] for at, role in enumerate(roles) if role in ("done", "terminated")]
    numbers = [at for at, part in enumerate(result) if at not in flags and isinstance(part, Real)]
    rewards = [at for roles in named for at in numbers if roles[at] == "reward"]
    if not rewards and not (flags and numbers):
        return None
    reward = rewards[0] if rewards else 1 if 1 in numbers else numbers[0]
    others = [at for at in range(len(result)) if at != reward and at not in flags]
    if not others:
        return None
    info = others[-1] if len(others) > 1 and isinstance(result[others[-1]], dict) else None
    nexts = [at for roles in named for at in others if roles[at] == "next_state" and at != info]
    truncated = flags[1] if len(flags) == 2 and (len(result) == 5 or "trunc" in str(named)) else None
    is_whole = any(role in ("state", "next_state", "info") for roles in named for role in roles[:2])
    is_in_halves = others == [0, 1] and rewards and not is_whole and all(isinstance(x, Integral) for x in result[:2])
    return Form((nexts or others)[0], reward, flags[0] if flags else None, truncated, info, 1 if is_in_halves else None)


def step_parameters(function: Any, is_method: bool, source: ProgramCode) -> tuple[list[str], str] | None:
    """The names of its state or that state's halves, if any, and of its action. None if it is no environment's step."""
    results = {part_named(name) for names in source.unpacked.get(function.__name__, ()) for name in names}
    is_remembered = PLANNING_WORDS.search(function.__qualname__.partition(".")[0]) and _RECALL.search(function.__name__)
    if not (STEP_NAMES.fullmatch(function.__name__) or ("reward" in results and not is_remembered)):
        return None
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    roles = {meaning(each.name): each.name for each in reversed(parameters)}
    if "reward" in roles or "q" in roles:
        return None
    needed = [each.name for each in parameters if each.default is each.empty]
    if "action" in roles:
        others = [name for name in needed if name != roles["action"]]
        # As in `step(position, action)` and `step(player, dealer, action)`.
        is_a_state = len(others) <= 2 and all(len(name) == 1 or meaning(name) is None for name in others)
        return [roles["state"]] if "state" in roles else others * is_a_state, roles["action"]
    is_a_step = function.__name__ == "step" or {"reward", "next_state"} <= results
    return ([], needed[0]) if is_method and len(needed) == 1 and is_a_step and not roles.keys() & _NO_ACTION else None


def gives_no_state(name: str, source: ProgramCode) -> bool:
    """Its callers take its result for a reward, or for a reward and the end."""
    roles = {tuple(map(meaning, names)) for names in source.unpacked.get(name, ())}
    return roles <= {("reward", "done"), ("reward", "terminated")} if roles else name in source.paying
