"""Learners that bring their own environment, and that the file does not call, or calls only to evaluate."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import FunctionType
from typing import Any

import gymnasium

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, methods
from mdpsolve.verify.learners.drivers.running.roles import is_named
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.programs.skipping import USUAL
from mdpsolve.verify.learners.programs.written_steps import STEP_HOOK

_VALUES = USUAL | {"display": False, "seed": 0}

Call = tuple[str, Callable[[], object]]
"""As it would be written, and ready to make."""


def wants_an_environment(learner: object) -> bool:
    return not isinstance(learner, FunctionType) or "env" in map(meaning, inspect.signature(learner).parameters)


def _takes_steps(code: Code) -> bool:
    return code.plays or STEP_HOOK in code.names


def _arguments(function: Callable[..., object], variables: Mapping[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """A required one takes the variable of its name, a usual value or, if we do not know it, None."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    needed = [each.name for each in parameters if each.default is each.empty]
    given = {x: variables[x] if x in variables else _VALUES.get(meaning(x) or "") for x in needed}
    if "desc" in code_of(function).attributes_read:  # it reads the map of the lake
        given |= {x: gymnasium.make("FrozenLake-v1") for x in needed if meaning(x) == "env" and given[x] is None}
    given |= {each.name: True for each in parameters if meaning(each.name) == "learning"}
    shown = ", ".join(f"{x}={value if isinstance(value, int | float | None) else x}" for x, value in given.items())
    return (f"({shown})", given) if all(given[x] is not None or meaning(x) is None for x in given) else None


def _trained(make: Callable[[], object], method: str, given: Mapping[str, Any]) -> object:
    return getattr(make(), method)(**given)


def _of_a_class(owner: type, variables: Mapping[str, Any]) -> Iterator[Call]:
    for name, method in methods(owner).items():
        if _takes_steps(code_of(method, owner=owner)) and not is_named("aside", name):
            built, called = _arguments(owner, variables), _arguments(method, variables)
            if built and called:
                train = partial(_trained, partial(owner, **built[1]), name, called[1])
                yield f"{owner.__name__}{built[0]}.{name}{called[0]}", train


def training_calls(variables: Mapping[str, Any]) -> Iterator[Call]:
    own = {x: each for x, each in variables.items() if getattr(each, "__module__", None) == variables["__name__"]}
    for name, each in own.items():
        if isinstance(each, FunctionType) and _takes_steps(code_of(each)) and (called := _arguments(each, variables)):
            yield name + called[0], partial(each, **called[1])
        elif isinstance(each, type):
            yield from _of_a_class(each, variables)
