"""What a learner takes from its module: an `env`, hyperparameters, a table. All is put back after each call."""

import builtins
import copy
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np

from mdpsolve.verify.learners.drivers.bytecode import code_of, methods
from mdpsolve.verify.learners.drivers.supplying.agents import is_agent, renewed
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, NUMBERS, Arguments, is_number
from mdpsolve.verify.learners.drivers.supplying.blanks import blank, is_learnt
from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.spellings import meaning, starts_a_schedule
from mdpsolve.verify.learners.harness.user_code import replaced

_DRAWING = ("matplotlib", "seaborn", "pylab", "pygame", "IPython")
_SLEEP = time.sleep


class _Maker:
    """Gymnasium, but `make` gives our environment."""

    def __init__(self, module: ModuleType | None, arguments: Arguments) -> None:
        self._module, self._arguments = module, arguments

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def make(self, id: object, max_episode_steps: object = None, *_: object, **__: object) -> Any:
        self._arguments.note_environment(id, max_episode_steps)
        self._arguments.reading.remark("The environment that it makes was replaced by ours.")
        return self._arguments.made_env()


def _is_a_kind_of_environment(own: object) -> bool:
    """Neither a wrapper, nor an agent with a `step` and a `reset` of its own."""
    if not isinstance(own, type) or issubclass(own, gymnasium.Wrapper) or not {"step", "reset"} <= {*methods(own)}:
        return False
    return {"alpha", "epsilon", "env"}.isdisjoint(map(meaning, code_of(*methods(own).values(), alone=True).read))


def _stand_in(name: str, own: Any, arguments: Arguments) -> Any:
    if own is _SLEEP:
        return Inert()
    if isinstance(own, ModuleType):
        library = own.__name__.partition(".")[0]
        if library in ("gym", "gymnasium"):
            return _Maker(own, arguments)
        return Inert() if library in _DRAWING else ABSENT
    if _is_a_kind_of_environment(own):
        return partial(_Maker(None, arguments).make, None)
    if is_learnt(name, own):
        return blank(own)
    return renewed(own, arguments) if is_agent(own) else arguments.without_binning(name, own)


def _variables(namespace: dict[str, Any], names: set[str], arguments: Arguments, copies: bool) -> dict[str, Any]:
    own = {
        name: namespace.get(name, ABSENT)
        for name in sorted(names)
        if name in namespace or (copies and name not in vars(builtins))
    }
    values: dict[str, Any] = {}
    for name, ours in arguments.meanings(own).items():
        ours = "env" if ours is None and isinstance(own[name], gymnasium.Env) else ours
        value = _stand_in(name, own[name], arguments)
        # `max_epsilon` says where a schedule starts, and so must agree with the parameter.
        is_covered = ours in NUMBERS and ours in arguments.taken and not starts_a_schedule(name)
        is_code = callable(own[name]) and own[name] is not ABSENT and ours != "settings"
        if value is ABSENT and not (is_covered or is_code or (ours == "settings" and not copies)):
            value = arguments.value(name, ours, own[name])
            if value is not ABSENT and ours in (*NUMBERS, "env"):
                arguments.reading.supplied[name] = "global"
        if value is ABSENT and copies and isinstance(own[name], dict | list | np.ndarray):
            value = copy.deepcopy(own[name])
        if value is ABSENT and isinstance(own[name], int | float | None):
            value = own[name]  # so that a counter which the code advances is put back
        values |= {} if value is ABSENT else {name: value}
    return values


@contextmanager
def _class_numbers_kept(arguments: Arguments) -> Iterator[None]:
    """An epsilon that decays on a class would otherwise start each call where the last one left it."""
    code = arguments.code
    classes = (scope.get(name) for scope, names in code.module_variables for name in names)
    before = [
        (owner, name, own)
        for owner in classes
        if isinstance(owner, type)
        for name in code.attributes_written
        if is_number(own := vars(owner).get(name))
    ]
    try:
        yield
    finally:
        for owner, name, own in before:
            setattr(owner, name, own)


@contextmanager
def surroundings(arguments: Arguments, copies: bool) -> Iterator[None]:
    """With `copies`, every list, dict and array is copied, so that no call leaves anything to the next."""
    with ExitStack() as stack:
        stack.enter_context(replaced(vars(time), {"sleep": Inert()} if copies else {}))
        stack.enter_context(_class_numbers_kept(arguments))
        modules = []
        for namespace, names in arguments.code.module_variables:
            values = _variables(namespace, names, arguments, copies)
            stack.enter_context(replaced(namespace, values))
            modules.append((namespace, values))
        try:
            yield
        finally:
            for namespace, values in modules:
                arguments.held |= {name: namespace.get(name) for name in values}
