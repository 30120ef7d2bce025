"""A copy of a container of numbers, kept to see which of them change from one step to the next.

A cell is named by its keys, with tuples spliced, so that `Q[s][a]` and `Q[s, a]` read alike.
"""

import math
import operator
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from itertools import compress, count
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from mdpsolve.verify.learners.harness.tables import untensored

Cell = tuple[Hashable, ...]
NUMBERS = frozenset({int, float, np.float64, np.float32, np.float16, np.longdouble, np.int64, np.int32, np.int16})
_LARGEST_LISTED, _STRETCH = 300_000, 500
_DEEPEST, _SHORT, _LONGEST, _SMALL_ARRAY, _MOST_CHANGES = 7, 12, 3_000_000, 4096, 20_000


class Change(NamedTuple):
    cell: Cell
    old: float
    """NaN if the cell is new."""
    new: float


class Field(str):
    """An attribute among the keys, as in `states[s].values[a]`."""


def spliced(key: Any) -> Cell:
    """An observation, an action or a key as a flat tuple that can be hashed."""
    if isinstance(key, int | str | float):
        return (key,)
    if isinstance(key := untensored(key), np.ndarray | np.generic):
        return tuple(key.ravel().tolist())
    if isinstance(key, tuple | list | dict):
        return tuple(atom for part in (key.values() if isinstance(key, dict) else key) for atom in spliced(part))
    if hasattr(key, "__dict__") and not isinstance(key, Enum | FunctionType | MethodType):
        return (repr(vars(key)),)
    return (key if isinstance(key, Hashable) else repr(key),)


def _parts(value: Any) -> dict[Any, Any] | list[Any] | tuple[Any, ...]:
    if isinstance(value, dict | list | tuple):
        return value
    if type(value).__name__ == "DataFrame":
        columns = value.columns.tolist()
        return {row: dict(zip(columns, x, strict=True)) for row, x in zip(value.index, value.to_numpy(), strict=True)}
    if isinstance(value, np.ndarray):
        return list(value) if value.dtype == object and value.ndim else []
    if callable(value) or type(value).__module__.partition(".")[0] in ("builtins", "gymnasium", "mdpsolve", "numpy"):
        return []
    return {Field(name): part for name, part in getattr(value, "__dict__", {}).items() if not _is_link(part)}


def _is_link(part: object) -> bool:
    """An object that points to another, as a state to its neighbour, does not hold it."""
    return hasattr(part, "__dict__") and not isinstance(part, dict)


def cells(shadow: Any, path: Cell = ()) -> Iterator[tuple[Cell, float]]:
    if isinstance(shadow, np.ndarray):
        if shadow.size < _LARGEST_LISTED:
            yield from zip(((*path, *at) for at in np.ndindex(shadow.shape)), shadow.ravel().tolist(), strict=True)
    elif isinstance(shadow, dict | list):
        for key, part in shadow.items() if isinstance(shadow, dict) else enumerate(shadow):
            yield from cells(part, path + spliced(key))
    elif type(shadow) in NUMBERS:
        yield path, float(shadow)


def _is_fixed(value: object) -> bool:
    if type(value) is tuple:
        return all(type(part) in NUMBERS or _is_fixed(part) for part in value)
    return isinstance(value, str | bool | np.bool_)


def _unequal(olds: list[Any], news: list[Any]) -> list[int]:
    """Whole lists are compared far faster than their items, and most stretches of a table stay as they were."""
    stretches = ((at, olds[at : at + _STRETCH], news[at : at + _STRETCH]) for at in range(0, len(olds), _STRETCH))
    return [x for at, old, new in stretches if old != new for x in compress(count(at), map(operator.ne, old, new))]


def _differing(shadow: Any, parts: Any) -> Iterable[Any]:
    """The keys under which they may differ. A long table of plain numbers is compared without a loop of ours."""
    keys = parts if isinstance(parts, dict) else range(len(parts))
    if len(keys) > _SHORT and len(shadow) == len(keys):
        olds, news = (shadow.values(), parts.values()) if isinstance(parts, dict) else (shadow, parts)
        if not isinstance(next(iter(news)), np.ndarray):
            with suppress(ValueError):  # it holds arrays further down
                places = _unequal(list(olds), list(news))
                return list(map(list(keys).__getitem__, places)) if places and isinstance(keys, dict) else places
    return keys


def copied(value: Any, depth: int = 0) -> Any:
    """Arrays, lists and dicts that end in numbers. What cannot change is kept as it is, and all else is None."""
    if type(value := untensored(value)) in NUMBERS or _is_fixed(value):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        return np.array(value)
    parts = _parts(value)
    if depth > _DEEPEST or len(parts) > _LONGEST or not (parts or isinstance(value, dict | list)):
        return None
    if isinstance(parts, dict):
        return {key: copied(part, depth + 1) for key, part in parts.items()}
    return [copied(part, depth + 1) for part in parts]


def _is_same(shadow: Any, value: Any) -> bool:
    """A quick test, which may miss that they are."""
    if type(shadow) is np.ndarray:
        return type(value) is np.ndarray and shadow.size < _SMALL_ARRAY and shadow.tobytes() == value.tobytes()
    try:
        return (shadow == value) is True
    except ValueError:  # it holds arrays
        return False


def _followed_array(shadow: Any, value: Any, path: Cell, changes: list[Change]) -> Any:
    moved = np.flatnonzero(shadow != value)
    if len(moved) <= _MOST_CHANGES and value.ndim:
        places = zip(*(axis.tolist() for axis in np.unravel_index(moved, value.shape)), strict=True)
        for place, old, new in zip(places, shadow.flat[moved].tolist(), value.flat[moved].tolist(), strict=True):
            if not (math.isnan(old) and math.isnan(new)):
                changes.append(Change(path + place, old, new))
    shadow.flat[moved] = value.flat[moved]
    return shadow


def followed(shadow: Any, value: Any, changes: list[Change], path: Cell = ()) -> Any:
    """The shadow brought up to date. A list that changes its length is a log, and what it gains is no change."""
    if type(value := untensored(value)) in NUMBERS and type(shadow) in NUMBERS:
        if shadow != value:
            changes.append(Change(path, float(shadow), float(value)))
        return value
    if isinstance(shadow, np.ndarray) and isinstance(value, np.ndarray):
        is_alike = shadow.shape == value.shape and shadow.dtype == value.dtype
        if is_alike:
            return _followed_array(shadow, np.asarray(value), path, changes)
    parts = _parts(value)
    if isinstance(shadow, dict) and isinstance(parts, dict):
        for key in _differing(shadow, parts):
            if not _is_same(old := shadow.get(key), part := parts[key]):
                shadow[key] = followed(old, part, changes, path + spliced(key))
        for key in shadow.keys() - parts.keys() if len(shadow) > len(parts) else ():
            changes += (Change(cell, old, math.nan) for cell, old in cells(shadow.pop(key), path + spliced(key)))
        return shadow
    if isinstance(shadow, list) and isinstance(value, list | tuple | np.ndarray) and parts is not None:
        if len(shadow) != len(parts):
            return copied(value, len(path))
        for key in _differing(shadow, parts):
            if not _is_same(shadow[key], part := parts[key]):
                shadow[key] = followed(shadow[key], part, changes, (*path, key))
        return shadow
    fresh, before = copied(value, len(path)), dict(cells(shadow, path))
    changes += (Change(at, before.get(at, math.nan), x) for at, x in cells(fresh, path) if before.get(at) != x)
    return fresh


def advanced(shadow: Any, value: Any) -> tuple[Any, list[Change]]:
    changes: list[Change] = []
    is_same = isinstance(value, np.ndarray) and _is_same(shadow, value)
    return (shadow if is_same else followed(shadow, value, changes)), changes
