"""The containers and numbers that a running program can reach, each by a path that can be followed again."""

import ctypes
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.tables import untensored
from mdpsolve.verify.learners.watching.recording.shadows import NUMBERS

Scope = Mapping[str, Any]
_DEEPEST, _MOST_SETTINGS = 4, 40


class Variable(NamedTuple):
    scope: int
    names: tuple[str, ...]

    def value(self, scopes: Sequence[Scope]) -> Any:
        found = scopes[self.scope].get(self.names[0]) if self.scope < len(scopes) else None
        for name in self.names[1:]:
            found = _members(found).get(name)
        return found

    def assign(self, scopes: Sequence[Scope], value: float) -> None:
        """One that cannot be changed stays as it is."""
        outer = Variable(self.scope, self.names[:-1])
        with suppress(TypeError, IndexError):
            holder: Any = _members(outer.value(scopes)) if outer.names else scopes[self.scope]
            holder[self.names[-1]] = value

    def __str__(self) -> str:
        return ".".join(self.names)


def write_back(frames: Sequence[FrameType]) -> None:
    """Before Python 3.13, a function does not see what was changed in its frame's `f_locals`."""
    if sys.version_info < (3, 13):
        for frame in frames:
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


def _members(value: Any) -> Scope:
    if isinstance(value, dict):
        return value
    if isinstance(value, FunctionType):
        return _enclosed(value)
    if isinstance(value, tuple):
        return dict(zip(getattr(value, "_fields", map(str, range(len(value)))), value, strict=True))
    slots = getattr(type(value), "__slots__", None)
    return {name: getattr(value, name, None) for name in slots} if slots else getattr(value, "__dict__", {})


def _enclosed(function: FunctionType) -> Scope:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # it has no value yet
            continue
    return found


def _is_container(value: object) -> bool:
    return isinstance(untensored(value), np.ndarray | list | dict) or type(value).__name__ == "DataFrame"


def _is_info(value: object) -> bool:
    """What a step tells besides. Taxi's mask changes with the state, as a table would."""
    return isinstance(value, dict) and "action_mask" in value


def _is_opened(value: Any, own_modules: set[str]) -> bool:
    if isinstance(value, dict | tuple):
        return len(value) < _MOST_SETTINGS
    if isinstance(value, type | FunctionType):
        return value.__module__ in own_modules
    if isinstance(value, ModuleType | Inert | gymnasium.Space):
        return False
    return type(value).__module__ in {*own_modules, "argparse", "types"}


def reachable(scopes: Sequence[Scope], own_modules: set[str]) -> Iterator[tuple[Variable, Any]]:
    """A container comes once, by its shortest path from the outermost scope, as that is the one that lasts."""
    seen: dict[int, object] = {}
    for number, scope in enumerate(scopes):
        waiting = deque((Variable(number, (name,)), value) for name, value in scope.items())
        while waiting:
            variable, value = waiting.popleft()
            if variable.names[-1].startswith("__") or id(value) in seen or _is_info(value):
                continue
            if type(value) in NUMBERS:
                yield variable, value
                continue
            seen[id(value)] = value
            if _is_container(value) and variable.names[-1] != "P":  # an environment's model is long, and constant
                yield variable, value
            if len(variable.names) < _DEEPEST and _is_opened(value, own_modules):
                members = _members(value).items()
                waiting += ((Variable(number, (*variable.names, x)), part) for x, part in members if isinstance(x, str))
