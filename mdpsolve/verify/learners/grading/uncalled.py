"""Learners that the file does not call, or calls only to evaluate, and the calls that would let us watch them."""

import inspect
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import NamedTuple

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, methods
from mdpsolve.verify.learners.drivers.candidates import learns
from mdpsolve.verify.learners.drivers.running.roles import is_named
from mdpsolve.verify.learners.grading.supplies import Supplies, Supply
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
    return not takers or any("env" in map(meaning, inspect.signature(each).parameters) for each in takers)


def _call(name: str, supplies: Supplies, whole: Supply | None, code: Code) -> Iterator[Call]:
    if whole:
        yield Call(name, whole.text, whole.make, supplies.lent, learns(code))


def training_calls(program: Program) -> Iterator[Call]:
    variables = vars(program.modules[0])
    own = {x: each for x, each in variables.items() if getattr(each, "__module__", None) == variables["__name__"]}
    for name, each in own.items():
        if isinstance(each, FunctionType) and _takes_steps(code := code_of(each)):
            supplies = Supplies(program)
            yield from _call(name, supplies, supplies.call(name, each), code)
        for method, function in _loops_of(each).items() if isinstance(each, type) else ():
            supplies = Supplies(program)
            whole = (built := supplies.call(name, each)) and supplies.call(f"{built.text}.{method}", function, built)
            yield from _call(method, supplies, whole, code_of(function, owner=each))
