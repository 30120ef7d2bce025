"""Standing in the way of every environment's `step` and `reset`, however the program came by the environment.

The methods are replaced on the classes. Only the outermost call from the user's code is passed to the watcher, since
that is what the learner sees.
"""

import builtins
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, Protocol

import gymnasium

from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.old_style import four_values
from mdpsolve.verify.learners.programs.old_gym import DiscreteEnv
from mdpsolve.verify.learners.programs.source import ProgramCode
from mdpsolve.verify.learners.watching.recording.shadows import Cell, spliced
from mdpsolve.verify.learners.watching.recording.signatures import (
    RESETS,
    Form,
    StepResult,
    form_of,
    gives_no_state,
    parts_of,
    step_parameters,
)
from mdpsolve.verify.learners.watching.recording.worlds import is_library, place, position

Method = Callable[..., Any]
_WATCHING = str(Path(__file__).parents[1])


class StepCall(NamedTuple):
    """A call of `step` that has just been made, and whose answer the program has not yet seen."""

    env: Any
    state: Cell | None
    """If the program passed one."""
    action: Any
    outcome: StepResult
    form: Form
    again: Callable[[Any], StepResult]
    """Takes another action, unseen."""
    position: Cell | None
    """Where the environment stood before, if it tells."""
    may_jump: bool = False
    """A step from another state than the last one led to begins no new episode."""


class Listener(Protocol):
    def reset(self, env: Any, call: Method, options: dict[str, Any]) -> Any: ...

    def step(self, move: StepCall) -> StepResult: ...

    def enters_a_loop(self) -> None:
        """One that moves a state on, and has called an environment before."""


class Interception:
    def __init__(self, source: ProgramCode, listener: Listener) -> None:
        self._source, self._listener = source, listener
        self.is_listening = True
        self._inside: list[object] = []
        self.steps_heard = 0

    @property
    def is_between_steps(self) -> bool:
        return self.is_listening and not self._inside

    def install(self) -> None:
        build = builtins.__build_class__

        def build_and_intercept(body: FunctionType, *others: Any, **options: Any) -> Any:
            made = build(body, *others, **options)
            if isinstance(made, type) and gymnasium.Env in made.__mro__:
                self._intercept_gymnasium(made)
            elif isinstance(made, type) and body.__code__.co_filename in self._source:
                self._intercept_own(made)
            return made

        waiting: list[type] = [gymnasium.Env]
        while waiting:
            self._intercept_gymnasium(kind := waiting.pop())
            waiting += kind.__subclasses__()
        vars(builtins).update(__build_class__=build_and_intercept)

    def _intercept_gymnasium(self, kind: type) -> None:
        is_ours = kind.__module__.startswith("mdpsolve.verify") and kind is not DiscreteEnv
        for name, method in [] if is_ours else list(vars(kind).items()):
            if not isinstance(method, FunctionType) or hasattr(method, "is_intercepted"):
                continue
            if name == "step" and (parameters := list(inspect.signature(method).parameters)[1:]):
                setattr(kind, name, self._stepping(self._in_its_style(method), [], parameters[0]))
            elif name == "reset":
                setattr(kind, name, self._resetting(self._in_its_style(method)))
            elif name == "render":
                setattr(kind, name, lambda *_, **__: Inert())

    def _intercept_own(self, kind: type) -> None:
        methods = {name: each for name, each in vars(kind).items() if isinstance(each, FunctionType)}
        steps = {name: step_parameters(each, True, self._source) for name, each in methods.items()}
        for name, method in methods.items():
            if (parameters := steps.get(name)) and not parameters[0] and gives_no_state(name, self._source):
                setattr(kind, name, self._stepping_in_place(method, parameters[1]))
            elif parameters:
                setattr(kind, name, self._stepping(method, *parameters))
            elif RESETS.fullmatch(name) and (any(steps.values()) or hasattr(kind, "step")):
                setattr(kind, name, self._resetting(method))
            elif name == "render" and any(steps.values()):
                setattr(kind, name, lambda *_, **__: Inert())

    def function(self, function: Method) -> Method:
        """A plain function from a state and an action to what follows is an environment too."""
        parameters = step_parameters(function, False, self._source)
        is_a_step = parameters is not None and len(parameters[0]) == 1
        return self._stepping(function, *parameters, is_method=False) if parameters and is_a_step else function

    def _in_its_style(self, method: Method) -> Method:
        """Old code gets four values from Gymnasium's classes, and they get five from its own."""
        is_theirs = method.__code__.co_filename in self._source

        @functools.wraps(method)
        def translated(env: Any, *given: Any, **options: Any) -> Any:
            if not is_theirs and options.pop("return_info", False):  # as Gym 0.22 to 0.25 were asked for it
                return method(env, *given, **options)
            if is_theirs and method.__name__ == "reset" and not method.__code__.co_flags & inspect.CO_VARKEYWORDS:
                unasked = {"seed", "options"} - {*method.__code__.co_varnames}  # wrappers pass them all the same
                options = {name: each for name, each in options.items() if name not in unasked or each is not None}
            if not (self._source.has_an_old_reset if method.__name__ == "reset" else self._source.is_old_style):
                return method(env, *given, **options)
            caller = sys._getframe(1)
            while caller.f_back and caller.f_code.co_filename.startswith(_WATCHING):
                caller = caller.f_back
            for_them = caller.f_code.co_filename in self._source
            if for_them == is_theirs or method.__qualname__ == "Env.reset":  # which only seeds, and returns nothing
                return method(env, *given, **options)
            if method.__name__ == "reset":
                return method(env, *given, **options)[0] if for_them else (method(env), {})
            result = method(env, *given, **options)
            return four_values(*result) if for_them else (*result[:3], False, result[3])

        return translated

    def _is_heard(self, env: object) -> bool:
        """A plain class around a Gymnasium environment is taken as part of the learner."""
        is_outermost = not self._inside or (
            isinstance(env, gymnasium.Env) and not any(isinstance(each, gymnasium.Env) for each in self._inside)
        )
        return self.is_listening and is_outermost and sys._getframe(2).f_code.co_filename in self._source

    @contextmanager
    def _within(self, env: object) -> Iterator[None]:
        self._inside.append(env)
        try:
            yield
        finally:
            self._inside.pop()

    def _resetting(self, method: Method) -> Method:
        @functools.wraps(method)
        def reset(env: Any, *given: Any, **options: Any) -> Any:
            if not self._is_heard(env):
                return method(env, *given, **options)
            with self._within(env):
                return self._listener.reset(env, lambda **changed: method(env, *given, **changed), options)

        vars(reset).update(is_intercepted=True)
        return reset

    def _stepping(self, method: Method, state: list[str], action: str, is_method: bool = True) -> Method:
        names, forms = list(inspect.signature(method).parameters)[is_method:], list[Form | None]()

        @functools.wraps(method)
        def step(*given: Any, **options: Any) -> Any:
            env = given[0] if is_method else method
            if forms == [None] or not self._is_heard(env):
                return method(*given, **options)
            arguments, heard = dict(zip(names, given[is_method:], strict=False)) | options, self.steps_heard
            origin = spliced([arguments[x] for x in state]) if state and arguments.keys() >= {*state} else None
            with self._within(env):
                stood = position(env)
                result = method(*given, **options)
                if not forms:
                    is_direct = heard == self.steps_heard and action in arguments
                    forms.append(form_of(result, self._source.unpacked.get(method.__name__, ())) if is_direct else None)
                if (form := forms[0]) is None or not parts_of(result):
                    return result
                latest = [form.read(result)]
                if len(state) == 2 and len(spliced(latest[0].observation)) != 2:
                    origin = None  # they are no halves of what it gives
                if not is_library(env) and position(env) != spliced(latest[0].observation):
                    stood = None  # it is not what the program is shown

                def again(other: Any) -> StepResult:
                    parts = spliced(latest[0].observation) if len(state) == 2 else [latest[0].observation]
                    moved = dict(zip(state, parts, strict=False)) if origin else {}
                    latest[0] = form.read(method(*given[:is_method], **arguments | moved | {action: other}))
                    return latest[0]

                self.steps_heard += 1
                told = self._listener.step(StepCall(env, origin, arguments[action], latest[0], form, again, stood))
                return form.written(told, result)

        vars(step).update(is_intercepted=True)
        return step

    def _stepping_in_place(self, method: Method, action: str) -> Method:
        """As `reward = grid.move(action)` does. The program then asks the environment where it is, and so do we."""
        names = list(inspect.signature(method).parameters)

        @functools.wraps(method)
        def step(*given: Any, **options: Any) -> Any:
            arguments, env = dict(zip(names, given, strict=False)) | options, given[0]
            if not self._is_heard(env) or (origin := place(env)) is None:
                return method(*given, **options)

            def taking(other: Any) -> StepResult:
                result = method(**arguments | {action: other})
                reward, ended = result if isinstance(result, tuple) else (result, False)
                return StepResult(place(env), reward, ended, False, None)

            with self._within(env):
                has_a_flag, outcome = method.__name__ in self._source.unpacked, taking(arguments[action])
                self.steps_heard += 1
                form = Form(0, 1, 2 if has_a_flag else None)
                told = self._listener.step(StepCall(env, origin, arguments[action], outcome, form, taking, None))
                return (told.reward, told.terminated) if has_a_flag else told.reward

        vars(step).update(is_intercepted=True)
        return step
