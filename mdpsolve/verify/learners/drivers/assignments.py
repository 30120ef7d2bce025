"""The assignments of a function, each with the names that its line reads."""

import dis
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from mdpsolve.verify.learners.drivers.bytecode import words

_NAMING = "LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD"


class Assignment(NamedTuple):
    name: str
    store: dis.Instruction
    read: frozenset[str]
    is_unpacked: bool
    is_arithmetic: bool
    """It gives the result of an operator, or a number other than 0."""
    is_negation: bool


def _is_arithmetic(source: dis.Instruction) -> bool:
    is_number = source.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and bool(source.argval)
    return is_number or (source.opname == "BINARY_OP" and source.argrepr != "[]")


def _is_negation(statement: list[dis.Instruction]) -> bool:
    """As `x = -x` and `x *= -1` are."""
    signs = [each for each in statement if each.opname == "UNARY_NEGATIVE" or each.argrepr in ("-1", "*", "*=")]
    return len(statement) == 1 + len(signs) and bool(signs) and statement[0].opname.startswith("LOAD_FAST")


@lru_cache(256)
def assignments(code: CodeType) -> list[Assignment]:
    instructions, found, unpacked = list(dis.get_instructions(code)), [], 0
    lines = [each.positions and each.positions.lineno for each in instructions]
    for position, each in enumerate(instructions):
        if each.opname == "UNPACK_SEQUENCE":
            unpacked = each.argval
        elif each.opname == "UNPACK_EX":  # a byte each for the names before and after the star
            unpacked = 1 + sum(divmod(each.argval, 256))
        elif each.opname.startswith("STORE_"):
            statement = instructions[lines.index(lines[position]) : position]
            read = frozenset(word for one in statement if one.opname.startswith(_NAMING) for word in words(one))
            for name in words(each)[: each.opname.count("STORE_")]:
                kind = _is_arithmetic(instructions[position - 1]), _is_negation(statement)
                found.append(Assignment(str(name), each, read, unpacked > 0, *kind))
                unpacked -= 1
    return found
