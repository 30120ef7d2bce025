"""Learners that the file does not call, or calls only to evaluate, and the calls that would let us watch them."""

import inspect
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import NamedTuple

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, methods
from mdpsolve.verify.learners.drivers.candidates import learns
from mdpsolve.verify.learners.drivers.running.roles import is_named
from mdpsolve.verify.learners.drivers.supplying.arguments import parameters_of
from mdpsolve.verify.learners.drivers.supplying.modes import modes
from mdpsolve.verify.learners.grading.supplies import Supplies, likely_ids
from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.programs.running import Program
from mdpsolve.verify.learners.programs.written_steps import STEP_HOOK


class Call(NamedTuple):
    name: str
    text: str
    make: Callable[[], object]
    lent: str
    """The id of the environment that we give it, if it has none of its own."""
    learns: bool


def _takes_steps(code: Code) -> bool:
    calls_a_step = any(hasattr(scope.get(x), "is_intercepted") for scope, names in code.module_variables for x in names)
    return code.plays or STEP_HOOK in code.names or calls_a_step


def _loops_of(owner: type) -> dict[str, FunctionType]:
    found = methods(owner).items()
    return {name: x for name, x in found if _takes_steps(code_of(x, owner=owner)) and not is_named("aside", name)}


def wants_an_environment(learner: object) -> bool:
    """If not, it has a loop that makes its own."""
    takers: list[Callable[..., object]] = []
    if isinstance(learner, FunctionType):
        takers = [learner]
    elif isinstance(learner, type) and (loops := _loops_of(learner)):
        takers = [learner, *loops.values()]
    taken = (name for each in takers for name in inspect.signature(each).parameters)
    return not takers or any(meaning(name) in ("env", "env_name") for name in taken)


def _loops(program: Program) -> Iterator[tuple[str, FunctionType, type | None]]:
    """Each under the name of its function or its class."""
    variables = vars(program.modules[0])
    own = {x: each for x, each in variables.items() if getattr(each, "__module__", None) == variables["__name__"]}
    for name, each in own.items():
        if isinstance(each, FunctionType) and _takes_steps(code_of(each)):
            yield name, each, None
        elif isinstance(each, type):
            yield from ((name, function, each) for function in _loops_of(each).values())


def _call(name: str, function: FunctionType, owner: type | None, supplies: Supplies) -> Iterator[Call]:
    if owner:
        whole = (built := supplies.call(name, owner)) and supplies.call(
            f"{built.text}.{function.__name__}", function, built
        )
    else:
        whole = supplies.call(name, function)
    if whole:
        name = function.__name__ if owner else name
        yield Call(name, whole.text, whole.make, supplies.lent, learns(code_of(function, owner=owner)))


def training_calls(program: Program) -> Iterator[list[Call]]:
    """For each loop, its calls on each environment that we could lend it, the likeliest first."""
    ids = likely_ids(program)
    for loop in _loops(program):
        if calls := {call.lent: call for each in ids for call in _call(*loop, Supplies(program, each))}:
            yield [*calls.values()]


def calls_in_each_mode(program: Program) -> Iterator[Call]:
    """For a parameter such as `method="sarsa"`. Each call is named for its algorithm."""
    for name, function, owner in _loops(program):
        parameters = (parameters_of(function) | (parameters_of(owner) if owner else {})).values()
        for default in [each.default for each in parameters if meaning(each.name) == "algorithm"][:1]:
            for algorithm, word in modes(code_of(function, owner=owner), default).items():
                supplies = Supplies(program, likely_ids(program)[0], word)
                yield from (x._replace(name=algorithm) for x in _call(name, function, owner, supplies))
