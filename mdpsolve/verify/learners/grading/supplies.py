"""The arguments of a call that we make in order to watch it. What the file itself has comes before anything of ours."""

import ast
import inspect
import re
from collections.abc import Callable
from functools import cache, cached_property
from inspect import Parameter
from types import FunctionType
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from mdpsolve.verify.learners.drivers.bytecode import code_of, methods, plain, versions
from mdpsolve.verify.learners.drivers.collaborators import collaborators
from mdpsolve.verify.learners.drivers.supplying.arguments import parameters_of
from mdpsolve.verify.learners.drivers.supplying.binning import is_about_bins
from mdpsolve.verify.learners.harness.known_environments import BLACKJACK, CART_POLE, LAKE, MOUNTAIN_CAR, named_in
from mdpsolve.verify.learners.harness.spellings import meaning, starts_a_schedule, words_in
from mdpsolve.verify.learners.harness.user_code import inherits
from mdpsolve.verify.learners.programs.questions import OF_A_SCHEDULE, USUAL
from mdpsolve.verify.learners.programs.running import Program

_BINS = r"observation_space\.(low|high)|digitize|(?i:discreti[sz]|discrete_state|bucket)"
_SPOKEN_OF = (_BINS, MOUNTAIN_CAR), (_BINS, CART_POLE), ("usable_ace|dealer", BLACKJACK)
_VALUES: dict[Any, object] = {**USUAL, **OF_A_SCHEDULE}
_VALUES |= {"display": False, "evaluating": False, "learning": True, "seed": 0, "runs": 1, "n": 3, "planning": 3}
_VALUES |= {"file": "saved", "report_period": 1000, "evaluation_period": 1000, "total_steps": 10**6}
_OF_AN_ENVIRONMENT: dict[str | None, Callable[[Any], object]] = {
    "n_states": lambda env: int(env.observation_space.n),
    "n_actions": lambda env: int(env.action_space.n),
    "q": lambda env: np.zeros((env.observation_space.n, env.action_space.n)),
    "v": lambda env: np.zeros(env.observation_space.n),
    "policy": lambda env: lambda *_: env.action_space.sample(),
}
_PASSING = "state", "action", "next_state", "next_action", "reward", "done", "episode"
_DEEPEST, _BINS_A_SIDE = 3, 10


class Supply(NamedTuple):
    text: str
    make: Callable[[], Any]
    """It may run the user's code, so it waits until the call is made."""


def _given(name: str, value: object) -> Supply:
    return Supply(repr(value) if isinstance(value, int | float | str | None) else name, lambda: value)


def likely_ids(program: Program) -> list[str]:
    """Of the environments that its code may be written for."""
    names = " ".join((program.file.name, *program.source.defined))
    named = [each.id for each in named_in(names) if each.is_lent]
    text = "\n".join(map(ast.unparse, program.source.trees.values()))
    return named[:1] or [*(each.id for pattern, each in _SPOKEN_OF if re.search(pattern, text)), LAKE.id]


class Supplies:
    """For one call, in which every parameter that wants an environment gets the same."""

    def __init__(self, program: Program, spare_id: str, mode: object = None) -> None:
        """`spare_id` is that of the environment to lend, if the file has none.

        `mode` is for a parameter such as `method="sarsa"`, in place of its default.
        """
        self._spare_id = spare_id
        self._program, self._variables, self._mode = program, vars(program.modules[0]), mode
        self._building: list[object] = []
        self._environment: Supply | None = None
        self.lent = ""

    @cached_property
    def _classes(self) -> list[type]:
        found = (x for module in self._program.modules for x in vars(module).values() if isinstance(x, type))
        own = {module.__name__ for module in self._program.modules}
        return [each for each in dict.fromkeys(found) if each.__module__ in own and not inspect.isabstract(each)]

    def _built(self, kinds: list[type]) -> Supply | None:
        """One of these classes, the most derived first."""
        kinds = [x for x in kinds if x not in self._building and len(self._building) < _DEEPEST]
        kinds.sort(key=lambda each: any(other is not each and inherits(other, each) for other in kinds))
        return next(filter(None, (self.call(each.__name__, each) for each in kinds)), None)

    def _env(self, parameter: Parameter) -> Supply:
        if self._environment is None:
            made = (_given(name, each) for name, each in self._variables.items() if _is_played_on(each))
            kinds = [each for each in self._classes if _is_watched(each)]
            annotated = [each for each in kinds if parameter.annotation in (each, each.__name__)]
            found = next(made, None) or self._built([x for x in kinds if not annotated or inherits(x, annotated[0])])
            self.lent = "" if found else self._spare_id
            found = found or Supply(parameter.name, lambda: gymnasium.make(self.lent))
            self._environment = Supply(found.text, cache(found.make))
        return self._environment

    def _by_meaning(self, name: str, ours: str | None) -> Supply | None:
        """The file's one variable of that meaning, as `ALPHA` is for `learning_rate`."""
        alike = [each for each in self._variables if ours and meaning(each) == ours and ours not in _PASSING]
        alike = [x for x in alike if not starts_a_schedule(x) and callable(self._variables[x]) <= (ours == "policy")]
        return _given(alike[0], self._variables[alike[0]]) if len(alike) == 1 and name != alike[0] else None

    def _value(self, parameter: Parameter, kind: type | None) -> Supply | None:
        """None for one that matters and that we lack. One whose name tells nothing gets the value None."""
        name, ours = parameter.name, meaning(parameter.name)
        if ours == "env":
            return self._env(parameter)
        if name in self._variables and not isinstance(self._variables[name], type):
            return _given(name, self._variables[name])
        if ours == "settings":
            kind = next((each for each in self._classes if parameter.annotation in (each, each.__name__)), kind)
        if found := self._by_meaning(name, ours) or (kind and self._built([kind])):
            return found
        if ours in _VALUES:
            return _given(name, _VALUES[ours])
        if ours == "algorithm":
            return _given(name, self._program.questions.or_chosen(name, ""))
        if ours == "env_name":
            self.lent = self._spare_id
            return _given(name, self.lent)
        if ours in _OF_AN_ENVIRONMENT and (env := self._environment):
            return Supply(name, lambda: _OF_AN_ENVIRONMENT[ours](env.make()))
        if is_about_bins(name):
            return _given(name, _BINS_A_SIDE)
        hinted = (USUAL[role] for role in map(meaning, words_in(name)) if role in USUAL)
        return None if ours else _given(name, next(hinted, None))

    def call(self, text: str, function: Callable[..., object], owner: Supply | None = None) -> Supply | None:
        """`owner` makes the object of a method."""
        parameters = [each for each in parameters_of(function).values() if each.name != "self"]
        needed = sorted((x for x in parameters if x.default is x.empty), key=lambda x: meaning(x.name) != "env")
        self._building.append(function)
        taker = next(iter(versions(function, "__init__")), None) if isinstance(function, type) else plain(function)
        kinds = collaborators(taker) if taker else {}
        found = {each.name: self._value(each, kinds.get(each.name)) for each in needed}
        self._building.pop()
        code = code_of(*methods(function).values()) if isinstance(function, type) else code_of(function)
        # With None, a test such as `len(steps) == window` would hide the code behind it.
        found |= {name: None for name, each in found.items() if each and each.text == "None" and code.compares(name)}
        found |= {x.name: _given(x.name, True) for x in parameters if meaning(x.name) == "learning"}
        found |= {
            x.name: _given(x.name, self._mode) for x in parameters if self._mode and meaning(x.name) == "algorithm"
        }
        given = {x.name: supply for x in parameters if (supply := found.get(x.name))}
        if len(given) < len(found):
            return None

        def make() -> object:
            first = [owner.make()] if owner else []
            return function(*first, **{name: each.make() for name, each in given.items()})

        return Supply(f"{text}({', '.join(f'{name}={each.text}' for name, each in given.items())})", make)


def _is_watched(kind: type) -> bool:
    """Whether we stand in the way of its `step`, as it is an environment's."""
    own = (getattr(kind, name) for name in methods(kind))
    is_a_wrapper = issubclass(kind, gymnasium.Wrapper)
    return not is_a_wrapper and any(isinstance(x, FunctionType) and hasattr(x, "is_intercepted") for x in own)


def _is_played_on(value: object) -> bool:
    return isinstance(value, gymnasium.Env) or _is_watched(type(value))
