"""Which of a learner's variables is its table.

Every reward of a rehearsal is far below 0. So values turn negative, which counts, traces and policies never do.
"""

import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.errors import listed
from mdpsolve.verify.learners.drivers.reading import CannotDrive, DrivingRequest
from mdpsolve.verify.learners.drivers.running.calls import RESULT
from mdpsolve.verify.learners.drivers.supplying.served import spread
from mdpsolve.verify.learners.harness.tables import entries, tables_among

_NO_VALUES = re.compile("reward|return|histor|error|delta|stat[is]|score|length|log|sum|total|old|prev|best", re.I)
_MOST_ENTRIES, _MOST_ROWS = 10_000, 500
Numbers = dict[tuple[int, ...], float]


def _indices(key: tuple[Any, ...]) -> tuple[int, ...] | None:
    """A key may be made of numbers, or be their text."""
    found: list[int] = []
    for part in key:
        words = re.findall(r"\d+", part) if isinstance(part, str) else [part] if isinstance(part, Integral) else []
        if not words:
            return None
        found += map(int, words)
    return tuple(found)


def numbers_in(table: Any, coordinates: int) -> Numbers:
    """Under (state, action) or (state,). The further coordinates of a state are always 0."""
    rest = max(abs(coordinates), 1)
    if isinstance(table, np.ndarray) and table.size > _MOST_ENTRIES:  # only a corner is ours
        table = table[(*spread(slice(_MOST_ROWS), slice(2), coordinates), *[slice(_MOST_ROWS)] * 9)[: table.ndim]]
    found = {key: number for raw, number in entries(table).items() if (key := _indices(raw))}
    if coordinates < 0:
        found = {(*key[:rest][::-1], *key[rest:]): number for key, number in found.items()}
    if any(number < -1 for key, number in found.items() if any(key[1:rest])):
        return {}
    return {(key[0], *key[rest:]): number for key, number in found.items() if not any(key[1:rest])}


class Place(NamedTuple):
    variable: str
    path: str
    axes: int
    is_transposed: bool = False
    order: int = 1
    """-1 if it is indexed by the parts of a state in reverse, as `Q[y][x]` is for `x, y`."""

    @property
    def name(self) -> str:
        return self.path.rpartition(": ")[2]

    def find(self, variables: Mapping[str, object]) -> Any:
        return dict(tables_among({self.variable: variables.get(self.variable)})).get(self.path)

    def numbers(self, table: Any, coordinates: int) -> Numbers:
        return numbers_in(table.T if self.is_transposed else table, coordinates * self.order)

    def read(self, table: Any, coordinates: int, sizes: tuple[int, int]) -> Any:
        """As an array or a dict, without the rows that our environment lacks."""
        coordinates *= self.order
        if isinstance(table, np.ndarray):
            rows = spread(slice(sizes[0]), 0, coordinates)
            table = (table.T if self.is_transposed else table)[rows]
            return table.reshape(-1) if table.shape[1:] == (1,) and self.axes == 1 else table
        numbers = numbers_in(table, coordinates).items()
        kept = {key: number for key, number in numbers if len(key) == self.axes and key[0] < sizes[0]}
        return {key if self.axes > 1 else key[0]: x for key, x in kept.items()}


class Found(NamedTuple):
    place: Place
    table: Any
    numbers: Numbers

    @property
    def is_learnt(self) -> bool:
        return any(number < -1 for number in self.numbers.values())

    @property
    def extent(self) -> tuple[int, ...]:
        return tuple(max(axis) + 1 for axis in zip(*self.numbers, strict=True))


def variable_of(found: Found, variables: Mapping[str, object]) -> Place | None:
    """A place of that very table, other than the result."""
    places = (
        found.place._replace(variable=variable, path=path)
        for variable, value in variables.items()
        for path, table in tables_among({variable: value})
        if variable != RESULT and table is found.table
    )
    return next(places, None)


def _word(path: str) -> str:
    words: list[str] = re.findall(r"[^\W\d]\w*", path)
    return words[-1]


def _candidates(variables: Mapping[str, object], coordinates: int, sizes: tuple[int, int]) -> list[Found]:
    found, seen = [], set()
    for variable, value in variables.items():
        for path, table in tables_among({variable: value}):
            if id(table) in seen:
                continue
            seen.add(id(table))
            if isinstance(table, np.ndarray) and table.ndim > max(abs(coordinates), 1) + 1:
                continue
            is_transposed = isinstance(table, np.ndarray) and table.shape == sizes[::-1]
            place = Place(variable, path, 0, is_transposed)
            if not (numbers := place.numbers(table, coordinates)) and coordinates == 2:
                numbers = (place := place._replace(order=-1)).numbers(table, coordinates)
            axes = {len(key) for key in numbers}
            if axes in ({1}, {2}):
                found.append(Found(place._replace(axes=axes.pop()), table, numbers))
    return found


def chosen_table(
    variables: Mapping[str, object],
    request: DrivingRequest,
    coordinates: int,
    sizes: tuple[int, int],
    lowest: float,
    is_held_to_its_result: bool,
) -> Found:
    """`lowest` is the least that a value can be, and a sum of returns is not."""

    def is_named(each: Found) -> bool:
        return request.meaning(_word(each.place.path)) in ("q", "v")

    def may_be_values(each: Found) -> bool:
        height, *width = each.extent
        if not width and request.predicts is False:
            return False
        if is_named(each):
            return any(each.numbers.values()) and (each.is_learnt or len({*each.numbers.values()}) > 1)
        fits = height <= sizes[0] + 1 and width in ([], [sizes[1]]) and len(each.numbers) > 1
        is_returned = each.place.variable == RESULT and each.place.path in (RESULT, f"{RESULT}[0]")
        if isinstance(each.table, list) and isinstance(each.table[0], tuple):  # the steps of an episode
            return False
        return each.is_learnt and (is_returned or (fits and not _NO_VALUES.search(_word(each.place.path))))

    def rank(each: Found) -> tuple[bool, ...]:
        is_sound = min(each.numbers.values()) >= lowest and each.extent[0] <= sizes[0] + 1
        is_returned = each.place.variable == RESULT and (is_sound or id(each.table) in named_ids)
        has_the_axes = each.place.axes == (1 if request.predicts else 2)
        return has_the_axes, each.is_learnt, is_returned, is_named(each), is_sound

    named_ids = {
        id(table)
        for name, value in variables.items()
        for path, table in tables_among({name: value})
        if request.meaning(_word(path)) in ("q", "v")
    }
    if given := request.names.get("table"):
        named = {name: value for name, value in variables.items() if name != RESULT}
        found = [each for each in _candidates(named, coordinates, sizes) if _word(each.place.path) == given]
    else:
        found = _candidates(variables, coordinates, sizes)
        found = [each for each in found if may_be_values(each) or (id(each.table) in named_ids and each.is_learnt)]
    if not found:
        raise CannotDrive(
            "It ran, but we found no table of values that it changed.",
            "Return the table, or name the variable, as in names={'table': 'Q'} (--name table=Q).",
        )
    best = [each for each in found if rank(each) == max(map(rank, found))]
    # What it returns may be a rounded or scaled copy, or the best one so far.
    originals = [x for x in found if is_named(x) and x.is_learnt and x.extent == best[0].extent]
    is_a_copy = best[0].place.variable == RESULT and id(best[0].table) not in named_ids
    if is_a_copy and not is_held_to_its_result and len(originals) == 1 and originals[0].numbers != best[0].numbers:
        return originals[0]
    # Of double Q-learning's two tables either will do.
    is_a_pair = len({re.sub(r"(?i)[12ab_]|\[[01]\]", "", each.place.name) for each in best}) == 1
    if best[0].place.variable != RESULT and not is_a_pair and any(each.numbers != best[0].numbers for each in best):
        names = [_word(each.place.path) for each in best]
        raise CannotDrive(
            f"Each of {listed(names)} could be its table.",
            f"Return the table, or name it, as in names={{'table': {names[0]!r}}} (--name table={names[0]}).",
        )
    return best[0]
