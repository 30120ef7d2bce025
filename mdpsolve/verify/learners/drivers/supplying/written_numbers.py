"""Hyperparameters that are written into a function, as `gamma = 0.9` or as the default of a helper's parameter.

The examination needs other values than the code's own. So the function runs with a copy of its code in which that one
constant differs, and has its own code back afterwards.
"""

import dis
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType

from mdpsolve.verify.learners.drivers.supplying.arguments import ABSENT, Arguments, is_number
from mdpsolve.verify.learners.drivers.supplying.shaping import reward_changes
from mdpsolve.verify.learners.harness.spellings import starts_a_schedule

_SETTABLE = "gamma", "alpha", "epsilon", "n", "lambda_", "planning"
_LARGEST_ARGUMENT = 255


@lru_cache(256)
def _constants(code: CodeType) -> dict[str, dis.Instruction]:
    """The variables that are given a number and never anything else, each with the instruction that loads it."""
    stores = [
        (store.argval[0] if isinstance(store.argval, tuple) else store.argval, load)
        for load, store in pairwise(dis.get_instructions(code))
        if store.opname.startswith(("STORE_FAST", "STORE_DEREF"))
    ]
    counts = Counter([*(name for name, _ in stores), *code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]])
    return {
        name: load
        for name, load in stores
        if counts[name] == 1 and load.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and is_number(load.argval)
    }


def _value(name: str, own: object, arguments: Arguments, settled: set[str]) -> object:
    ours = arguments.meanings({name: own})[name]
    if ours not in _SETTABLE or (ours in settled and not starts_a_schedule(name)) or not is_number(own):
        return ABSENT
    value = arguments.value(name, ours, own)
    if value is not ABSENT:
        arguments.reading.remark(f"Its {name} = {own} was replaced by our values.")
    return value


@contextmanager
def _rewritten(function: FunctionType, arguments: Arguments, settled: set[str]) -> Iterator[None]:
    code, defaults = function.__code__, function.__defaults__
    arguments.reading.changes_rewards |= reward_changes(code).has_others
    instructions, constants = bytearray(code.co_code), list(code.co_consts)
    for name, load in _constants(code).items() if len(constants) + len(_SETTABLE) < _LARGEST_ARGUMENT else ():
        if (value := _value(name, load.argval, arguments, settled)) is not ABSENT:
            instructions[load.offset : load.offset + 2] = dis.opmap["LOAD_CONST"], len(constants)
            constants.append(value)
    for store in reward_changes(code).plain:
        instructions[store.offset : store.offset + 2] = dis.opmap["POP_TOP"], 0
        arguments.reading.remark("Its own changes to the reward were left out, and were not judged.")
    if instructions != code.co_code:
        function.__code__ = code.replace(co_code=bytes(instructions), co_consts=tuple(constants))
    if defaults:
        named = zip(code.co_varnames[code.co_argcount - len(defaults) :], defaults, strict=False)
        function.__defaults__ = tuple(
            own if (value := _value(name, own, arguments, settled)) is ABSENT else value for name, own in named
        )
    try:
        yield
    finally:
        function.__code__, function.__defaults__ = code, defaults


@contextmanager
def written_numbers(functions: list[FunctionType], arguments: Arguments) -> Iterator[None]:
    """Only for the numbers that nothing else has set, and for the start of a schedule, which must agree with them."""
    settled = {*arguments.settled, *arguments.taken}
    with ExitStack() as stack:
        for function in functions:
            stack.enter_context(_rewritten(function, arguments, settled))
        yield
