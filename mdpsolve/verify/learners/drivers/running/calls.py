"""The ways to make a learner train: call its function, call its own method, or run our loop around it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from inspect import Parameter
from typing import Any, NamedTuple

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, handed_to, methods, plain, versions
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest, Reading
from mdpsolve.verify.learners.drivers.running.moments import AgentMethod
from mdpsolve.verify.learners.drivers.running.our_loop import OurLoop, step_by_step
from mdpsolve.verify.learners.drivers.running.roles import Roles
from mdpsolve.verify.learners.drivers.supplying.agents import built_for, constructed, renewed
from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, NUMBERS, OUR_FILE, Arguments, parameters_of
from mdpsolve.verify.learners.drivers.supplying.served import Environment, PlayedEnough, Served
from mdpsolve.verify.learners.drivers.supplying.surroundings import surroundings
from mdpsolve.verify.learners.drivers.supplying.written_numbers import written_numbers
from mdpsolve.verify.learners.harness.user_code import raised

RESULT = "the result"


class Looped(NamedTuple):
    """A class of agents, with the function or class that trains one, or with one of its several methods."""

    agent: type
    loop: Callable[..., Any]


class Aftermath(NamedTuple):
    variables: dict[str, object]
    """Where the table may be."""
    played: int
    by_parameter: set[str]
    """Those of our numbers that it took as parameters."""


def _finished(result: Any) -> Any:
    """A generator trains only as it is read. What it yields last stands for its result."""
    if not inspect.isgenerator(result):
        return result
    last = None
    for last in result:  # noqa: B007
        pass
    return last


def _until_enough(call: Callable[[], Any], arguments: Arguments, between: Callable[[Any], None]) -> Any:
    """Code that takes no count of episodes is called again if it plays one, and stopped if it plays many."""
    env, reading = arguments.env, arguments.reading
    if "episodes" in reading.spelling and not reading.answers.get("budget"):
        return _finished(call())
    env.limit = min(env.limit, arguments.values["episodes"])
    while True:
        before, result = env.played, _finished(call())
        if env.played != before + 1:
            return result
        between(result)
        if env.played >= env.limit:
            return result


@dataclass
class Driver:
    """One way to train one learner."""

    request: DrivingRequest
    code: Code
    sees_cut_offs: bool = field(default=True, init=False)

    @cached_property
    def is_documented_form(self) -> bool:
        """Whether it is `train(env, *, episodes, gamma, ...)`, of which nothing need be guessed."""
        return False

    def _train(self, arguments: Arguments) -> Any:
        raise NotImplementedError

    def run(self, env: Environment, values: Mapping[str, Any], reading: Reading, limit: float) -> Aftermath:
        served = Served(env, reading, not (self.is_documented_form or self.code.knows_gym))
        served.limit = limit
        arguments, found = Arguments(self.request, reading, served, values, self.code), {}
        arguments.built_for = partial(built_for, arguments=arguments)
        try:
            found[RESULT] = self._train(arguments)
        except PlayedEnough:
            pass
        except Exception as error:
            if (
                self.is_documented_form
                or (isinstance(error, OSError) and OUR_FILE in str(error))  # it wanted a folder
                or served.played < max(values["episodes"], 1)
                or not served.has_left_its_loop(error)
            ):
                raise
            reading.remark(f"After training it raises {raised(error)}, which was not judged.")
        for frame in served.frames:
            found |= {f"{frame.f_code.co_name}: {name}": value for name, value in frame.f_locals.items()}
        return Aftermath({**found, **arguments.held}, served.played, arguments.taken)


@dataclass
class FunctionDriver(Driver):
    function: Callable[..., Any]
    agent: type | None = None

    def __post_init__(self) -> None:
        self._parameters = parameters_of(self.function)
        signature = inspect.signature(self.function).parameters.values()
        self._rest = next((each.name for each in signature if each.kind == Parameter.VAR_KEYWORD), None)
        first = next(iter(signature), None)
        meanings = {name: self.request.meaning(name) for name in self._parameters}
        # The documented form may call its first parameter anything, but it makes no environment of its own.
        may_be_env = first is not None and first.default is ABSENT and "make" not in self.code.attributes_read
        self._env_first = first is not None and (
            first.kind == Parameter.VAR_POSITIONAL
            or (
                first.kind in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
                and (meanings[first.name] or ("env" if may_be_env else None)) == "env"
                and [*meanings.values()][1:].count("env") == 0
            )
        )
        if self._env_first and first:
            self._parameters.pop(first.name, None)

    @cached_property
    def is_documented_form(self) -> bool:
        request, parameters = self.request, self._parameters
        spelt = {request.names.get(ours, ours) for ours in request.wanted}
        others = {name: each for name, each in parameters.items() if name not in spelt}
        needed = {*request.wanted} - {"alpha", "epsilon", "seed"}
        has_all = self._rest or all(request.names.get(ours, ours) in (None, *parameters) for ours in needed)
        has_no_more = all(
            each.default is not ABSENT and request.meaning(name) not in request.wanted for name, each in others.items()
        )
        # Many a function has these names by chance, and expects an environment of its own.
        is_for_us = self._rest or any(
            each.kind == Parameter.KEYWORD_ONLY or (name == "seed" and each.default is ABSENT)
            for name, each in parameters.items()
        )
        return bool(self._env_first and has_all and has_no_more and is_for_us and not self.agent)

    def _through_keywords(self, arguments: Arguments) -> dict[str, Any]:
        """What `**kwargs` is given: each number that has no parameter, spelt as the function looks it up."""
        request, own = self.request, code_of(plain(self.function), alone=True)
        named = set(arguments.meanings({name: each.default for name, each in self._parameters.items()}).values())
        found = {}
        for ours in (each for each in request.wanted if each not in named and request.names.get(each, each)):
            spellings = [text for text in own.texts if text.isidentifier() and request.meaning(text) == ours]
            name = request.names.get(ours) or (ours if ours in spellings or not spellings else spellings[0])
            found[name] = arguments.value(name, ours, ABSENT)
            arguments.taken |= {ours} if self._rest in own.read else set()
        return found

    def _train(self, arguments: Arguments) -> Any:
        if self.agent:
            arguments.make_agent = partial(constructed, self.agent, arguments)
            arguments.reading.remark(f"{self.agent.__name__} was trained by your {plain(self.function).__name__}.")
        function = partial(self.function, arguments.styled_env) if self._env_first else self.function
        given = self._through_keywords(arguments) if self._rest else {}
        defaults = {name: each.default for name, each in self._parameters.items()}
        arguments.taken |= {
            ours for ours in arguments.meanings(defaults).values() if ours in NUMBERS and not self.agent
        }
        with surroundings(arguments, copies=not self.is_documented_form):
            call = arguments.bound(function, self._parameters, given=given)
            keeps_a_table = (
                self.agent or {"q", "v"} & {*map(self.request.meaning, arguments.held)} or not self._env_first
            )
            with written_numbers(
                [] if self.is_documented_form else code_of(plain(self.function), owner=self.agent).functions, arguments
            ):
                return _until_enough(call, arguments, lambda _: None if keeps_a_table else _refuse_to_repeat())


def _refuse_to_repeat() -> None:
    raise CannotDrive("It plays one episode, and keeps no table for the next. Let it take `episodes`.")


@dataclass
class AgentDriver(Driver):
    learner: object
    roles: Roles
    method: str | None
    """Its own training method, or None for our loop."""

    def _train(self, arguments: Arguments) -> Any:
        owner = self.roles.owner
        for name in ("__init__", self.method):
            for function in versions(owner, name or "")[:1]:
                arguments.taken |= {str(self.request.meaning(each)) for each in parameters_of(function)} & {*NUMBERS}
        if self.learner is not owner:
            arguments.taken.clear()
        with surroundings(arguments, copies=True):
            agent = constructed(owner, arguments) if self.learner is owner else renewed(self.learner, arguments)
            arguments.held["agent"] = agent
            if self.method in self.roles.players:
                return self._by_its_method(agent, str(self.method), arguments)
            if self.method:
                with written_numbers(self.roles.code(self.method).functions, arguments):
                    return step_by_step(agent, self.method, self.roles, arguments)
            loop = OurLoop(agent, self.roles, arguments)
            self.sees_cut_offs = loop.sees_cut_offs
            with written_numbers(self.roles.code(*loop.driven).functions, arguments):
                return loop.run(arguments.values["episodes"])

    def _by_its_method(self, agent: object, name: str, arguments: Arguments) -> Any:
        method = getattr(agent, name)
        call, roles = arguments.bound(method, parameters_of(method)), self.roles
        arguments.reading.remark(f"It was trained by its own method {name}.")

        @cache
        def hooks() -> list[AgentMethod]:
            return [AgentMethod(agent, each, roles.code(each), arguments, is_hook=True) for each in roles.after([name])]

        def between(result: Any) -> None:
            for hook in hooks():
                arguments.reading.remark(f"After each episode we called {hook.name}.")
                hook({"episode": arguments.env.played - 1, "returned": result})

        with written_numbers(roles.code(name).functions, arguments):
            return _until_enough(call, arguments, between)


def _whole(owner: type, *others: object) -> Code:
    own = (
        each for kind in (owner, *handed_to(owner)) for each in (*versions(kind, "__init__"), *methods(kind).values())
    )
    return code_of(*others, *own, owner=owner)


def drivers(learner: Any, request: DrivingRequest) -> Iterator[Driver]:
    """The learner's own loop comes first, since a bug may lie in it."""
    if isinstance(learner, Looped) and learner.loop in methods(learner.agent).values():
        role = "train" if code_of(learner.loop, owner=learner.agent).plays else "update"
        learner, request = learner.agent, replace(request, names={role: learner.loop.__name__, **request.names})
    elif isinstance(learner, Looped) and isinstance(learner.loop, type):
        trainer = Roles(learner.loop, request)
        yield AgentDriver(request, _whole(learner.loop), learner.loop, trainer, trainer.train)
        learner = learner.agent
    elif isinstance(learner, Looped):
        yield FunctionDriver(request, _whole(learner.agent, learner.loop), learner.loop, learner.agent)
        learner = learner.agent
    is_function = callable(learner) and not isinstance(learner, type)
    method = None
    if is_function:
        root = plain(learner) if inspect.isroutine(plain(learner)) else type(learner).__call__
        driver = FunctionDriver(request, code_of(root), learner)
        if inspect.ismethod(learner) and not driver.is_documented_form:
            learner, method = learner.__self__, learner.__name__
        elif inspect.isroutine(plain(learner)) or driver.is_documented_form or not methods(type(learner)):
            yield driver
            return
    owner = learner if isinstance(learner, type) else type(learner)
    roles = Roles(owner, request)
    if method := method if method in roles.players else roles.train or roles.stepper:
        for each in (method, *roles.loops_within(method)):
            yield AgentDriver(request, _whole(owner), learner, roles, each)
    yield AgentDriver(request, _whole(owner), learner, roles, None)
