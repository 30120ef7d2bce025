"""Finding tables of numbers among a program's variables, and reading them whatever their form."""

import inspect
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

import gymnasium
import numpy as np

_DEEPEST = 3
Key = tuple[Hashable, ...]


def _is_frame(value: object) -> bool:
    return type(value).__name__ == "DataFrame"


def untensored(value: Any) -> Any:
    """One of PyTorch's or JAX's as NumPy's array, or as a number if it has no axes. Anything else stays as it is."""
    if type(value).__name__ not in ("Tensor", "ArrayImpl"):
        return value
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)[()]


def _holds_numbers(value: Any) -> bool:
    """Judged by the first entry. An empty container may yet be filled."""
    for _ in range(8):
        if isinstance(value := untensored(value), np.ndarray):
            return value.dtype.kind in "fiu"
        if not isinstance(value, Mapping | list | tuple):
            return isinstance(value, Real) or _is_frame(value)
        if not value:
            return True
        value = next(iter(value.values() if isinstance(value, Mapping) else value))
    return False


def is_table(value: object) -> bool:
    """An array, a data frame, or lists or dicts that end in numbers."""
    return not isinstance(untensored(value), Real | tuple) and _holds_numbers(value)


def shares_one_row(table: object) -> bool:
    """As `[[0] * 4] * 16` and `dict.fromkeys(states, [0] * 4)` do."""
    rows = list(table.values() if isinstance(table, Mapping) else table if isinstance(table, list) else ())
    return len(rows) > 1 and is_table(rows[0]) and all(row is rows[0] for row in rows)


def attributes_of(holder: object) -> dict[str, Any]:
    """Its own, whether it keeps them in a dict or in slots."""
    slots = (name for kind in type(holder).__mro__ for name, x in vars(kind).items() if inspect.ismemberdescriptor(x))
    found = {name: getattr(holder, name) for name in slots if not name.startswith("__") and hasattr(holder, name)}
    return found | getattr(holder, "__dict__", {})


def _parts(path: str, value: object) -> dict[str, object]:
    if isinstance(value, Mapping):
        return {f"{path}[{key!r}]": each for key, each in value.items() if isinstance(key, str)}
    if isinstance(value, tuple | list):
        return {f"{path}[{number}]": each for number, each in enumerate(value[:8])}
    if isinstance(value, type | ModuleType | FunctionType | gymnasium.Env | gymnasium.Space):
        return {}
    return {f"{path}.{name}": each for name, each in attributes_of(value).items()}


def tables_among(namespace: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each live table once, under its shortest path, such as `agent.Q`."""
    waiting = deque((name, value, 0) for name, value in namespace.items() if not name.startswith("__"))
    seen: dict[int, object] = {}
    while waiting:
        path, value, depth = waiting.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if found := is_table(value):
            yield path, value
        # A dict with names for keys, or a pair of tables, may be a table or may hold some.
        if depth < _DEEPEST and not (found and isinstance(value, list) and len(value) > 2):
            waiting.extend((*part, depth + 1) for part in _parts(path, value).items())


def entries(table: Any) -> dict[Key, float]:
    """Every number under its keys. Tuples are spliced, so `Q[s][a]` and `Q[s, a]` read alike.

    >>> entries({0: [1, 2]}) == entries({(0, 0): 1, (0, 1): 2}) == entries(np.array([[1, 2]]))
    True
    """
    if isinstance(table := untensored(table), Real):
        return {(): float(table)}
    if _is_frame(table):
        table = table.to_dict("index")
    if isinstance(table, np.ndarray):
        table = table.tolist()
    items = table.items() if isinstance(table, Mapping) else enumerate(table) if isinstance(table, list | tuple) else ()
    return {
        (*(key if isinstance(key, tuple) else (key,)), *rest): number
        for key, part in items
        for rest, number in entries(part).items()
    }
