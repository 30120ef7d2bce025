"""Learners of CartPole and its like, which turn observations into rows of a table. Our states are rows already."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from mdpsolve.verify.learners.drivers.bytecode import Code, code_of, plain
from mdpsolve.verify.learners.drivers.reading import Reading
from mdpsolve.verify.learners.drivers.supplying.served import Served
from mdpsolve.verify.learners.harness.spellings import meaning, words_in
from mdpsolve.verify.learners.harness.step_parts import part_named

_BINNING = re.compile("discreti[sz]|discrete_?(state|obs)|to_?(discrete|bin)|digiti[sz]e|bucketi[sz]e|to_?bucket", re.I)
_BINS = re.compile("bin|bucket", re.IGNORECASE)
_OF_A_ROW = {"state", "obs", "observation", "index", "idx", "id", "key", "cell", "row", "tuple", "bin", "bins", "box"}
_OF_A_ROW |= {"encode", "hash", "convert", "preprocess", "transform"}
_OF_MORE = {"is", "has", "check", "valid", "terminal", "next", "move", "value", "values", "add", "set", "visit"}
_OF_LEARNING = {"q", "v", "action", "actions", "n_actions", "reward", "gamma", "alpha", "epsilon", "policy", "done"}


def _only_converts(function: Callable[..., Any]) -> bool:
    """It is given an observation, keeps nothing, and has no dealings with values or actions."""
    code = code_of(function)
    takes = [part_named(name) for name in inspect.signature(function).parameters]
    outer = [*code.attributes_read, *(name for _, names in code.module_variables for name in names)]
    is_apart = _OF_LEARNING.isdisjoint([*takes, *map(meaning, outer)]) and not (code.attributes_written or code.draws)
    return is_apart and "state" in takes and "next_state" not in takes


@lru_cache(256)
def _kind(name: str, function: Callable[..., Any]) -> str | None:
    """Whether it merges observations into bins, or may only number them."""
    if _BINNING.search(name):
        return "bins"
    words = {*words_in(name)}
    if not inspect.isfunction(function) or words & _OF_MORE or not _only_converts(function):
        return None
    read = code_of(function).read
    if "digitize" in read or (words & _OF_A_ROW and any(map(_BINNING.search, read))):
        return "bins"
    return "numbering" if words & _OF_A_ROW else None


def _dimensions(env: Served) -> int:
    return abs(env.coordinates) or 4


def look_continuous_if_need_be(env: Served, code: Code, reading: Reading) -> None:
    """The bins are often made from the bounds of the space."""
    reads_bounds = code.uses("observation_space", ("low", "high"))
    if (reads_bounds or _mentions_binning(code)) and reading.pick("continuous", (reads_bounds, not reads_bounds)):
        env.observation_space = Box(-np.ones(_dimensions(env)), np.ones(_dimensions(env)), dtype=np.float64)


@lru_cache(64)
def _mentions_binning(code: Code) -> bool:
    return any(map(_BINNING.search, code.names))


def is_about_bins(name: str) -> bool:
    return any(map(_BINS.match, words_in(name))) and "binary" not in name.lower()


def bins(name: str, env: Served, reading: Reading) -> object:
    """For a parameter such as `n_bins`: counts or edges, with room for our states. None for any other."""
    if not is_about_bins(name):
        return None
    count, times = env.nS + 2, _dimensions(env)
    edges = np.linspace(-1, 1, count)
    return reading.pick(name, (count, (count,) * times, [count] * times, np.array([edges] * times), edges))


def bypassed(name: str, function: Callable[..., Any], env: Served, reading: Reading) -> Callable[..., Any] | None:
    """A stand-in that gives any state of ours back. What may only rename them is first tried as it is."""
    kind = _kind(name, plain(function))
    if not (kind and reading.pick(f"without {kind}", (kind == "bins", kind != "bins"))):
        return None

    def stand_in(*given: Any, **named: Any) -> Any:
        for each in (*given, *named.values()):
            if type(each) in (int, tuple) and any(each == state for state in env.legal):
                reading.bypassed[name] = kind == "bins"
                return each
        return function(*given, **named)

    return stand_in
