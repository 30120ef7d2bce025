"""States named as Storm prints them, as in (!done, x=1, y=2), where a boolean that is true is left out.

A model may have a hundred variables. Neighbouring ones take few values together, so each such part of a name is written
once.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

import numpy as np

from mdpsolve.algebra.hashing import coded
from mdpsolve.algebra.sparse import objects
from mdpsolve.model.columns import Coded, numbered

_STATES_PER_PART = 8


def _words(name: str, values: str | bytes | list[str]) -> Coded:
    """What a variable adds to the name of each state."""
    if isinstance(values, str):
        count, *words = map(int, values.split())
        return Coded(objects([f"!{name}, ", ""]), np.unpackbits(np.array(words, ">u8").view(np.uint8), count=count))
    distinct: Iterable[object]
    if isinstance(values, bytes):
        distinct = range(int((codes := np.frombuffer(values, np.uint8)).max()) + 1)
    else:
        distinct, [codes] = numbered(values)
    return Coded(objects(f"{name}={value}, " for value in distinct), codes)


def _neighbours(columns: Iterable[Coded]) -> Iterator[list[Coded]]:
    run: list[Coded] = []
    for column in columns:
        if run and math.prod(len(each.values) for each in (*run, column)) > len(column) / _STATES_PER_PART:
            yield run
            run = []
        run.append(column)
    yield run


def _joined(run: Sequence[Coded]) -> list[str]:
    key = np.zeros(len(run[0]), dtype=np.intp)
    for column in run:
        key *= len(column.values)
        key += column.codes
    example, codes = coded(key.astype(np.uint64))
    return list(objects(map("".join, zip(*(column[example] for column in run), strict=True)))[codes].tolist())


def state_names(variables: Mapping[str, str | bytes | list[str]]) -> list[str]:
    """From each variable's value in every state, as a byte or as text.

    A boolean comes as Storm's text for a vector of bits: their number, and then words of 64 from the left.
    """
    if not variables:
        return ["()"]
    parts = map(_joined, _neighbours(starmap(_words, variables.items())))
    return [f"({name[:-2]})" for name in map("".join, zip(*parts, strict=True))]
