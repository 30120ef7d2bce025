"""Objects that take the place of what a learner is given but does not learn from."""

import random
import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from mdpsolve.verify.learners.drivers.reading import CannotDrive, Reading
from mdpsolve.verify.learners.harness.inert import Inert
from mdpsolve.verify.learners.harness.spellings import titles, words_in
from mdpsolve.verify.learners.harness.tables import is_table

ANY_FAILURE = (
    "update transition backup window traces last-step first-visit next-action discount arithmetic step-size zero "
    "exploration no-convergence not-finite terminal-bootstrap time-limit weight planning coin rounds mask same-seed"
)
_BOOKKEEPING = {"name", "label", "title", "tag", "prefix", "id", "trial", "log", "dir", "path", "folder", "filename"}
_OTHER_EXPLORATION = re.compile("soft_?max|boltz|ucb|^random$|^greedy$", re.IGNORECASE)


def _needed(name: str) -> tuple[str, str]:
    advice = f"If it is one of our numbers, say which, as in names={{'gamma': {name!r}}} (--name gamma={name})."
    advice += " If not, give it a default, or verify the program that supplies it."
    return f"It needs {name!r}, for which we have no value.", advice


def for_an_unknown(name: str, reading: Reading, algorithm: str | None) -> object:
    """If it must be a number, it may be a rate that can then be measured, or a count. No failure rests on that."""
    if _BOOKKEEPING & {*words_in(name)} and (label := reading.pick(f"label for {name}", (None, "run", 0))) is not None:
        return label
    if (number := reading.pick(f"number for {name}", (None, 0.4, 100))) is None:
        return Unknown(name, reading, algorithm)
    reading.remark(f"We took its {name} to be {number}.")
    reading.doubt(ANY_FAILURE, " ".join(_needed(name)))
    return number


class Unknown(Inert):
    """For a parameter that we do not know.

    It may be a log, a switch that is off, a period, or the first mode that it is compared with. Any other use ends
    the call.
    """

    __array_ufunc__ = None

    def __init__(self, name: str, reading: Reading, algorithm: str | None = None) -> None:
        self.__name, self.__reading, self.__claimed = name, reading, titles(algorithm or "")
        self.__mode: str | int | None = None

    def __assume(self, value: object, more_codes: str = "") -> None:
        said = f"We took its {self.__name} to be {value!r}."
        self.__reading.remark(said)
        self.__reading.doubt(f"update backup next-action exploration first-visit traces window {more_codes}", said)

    def __bool__(self) -> bool:
        self.__assume(False)
        return False

    def __eq__(self, word: object) -> bool:
        if not isinstance(word, str | int):
            self.__refuse()
        may_be_meant = isinstance(word, int) or (titles(word) <= self.__claimed and not _OTHER_EXPLORATION.search(word))
        if self.__mode is None and may_be_meant:
            self.__mode = word
            self.__assume(word, "step-size no-convergence")
        return word == self.__mode

    def __ne__(self, word: object) -> bool:
        return not self == word

    def __rmod__(self, _: object) -> int:
        """As in `episode % period == 0`."""
        self.__assume(1)
        return 0

    def __refuse(self, *_: object) -> NoReturn:
        raise CannotDrive(*_needed(self.__name))

    __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __contains__ = __iter__ = __len__ = __refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __neg__ = __refuse
    __pow__ = __rpow__ = __rfloordiv__ = __index__ = __float__ = __refuse


class Configuration(dict[str, Any]):
    """For `config["alpha"]` and `args.alpha` alike. What we do not set comes from the user's own, if there is one."""

    def __init__(self, ours: Mapping[str, Any], own: Any, reading: Reading) -> None:
        super().__init__({**own, **ours} if isinstance(own, Mapping) else ours)
        self.__own, self.__reading = own, reading

    def __missing__(self, name: str) -> Any:
        is_a_section = self.__reading.pick(f"{name} as a section", (False, True))  # as in config["training"]["gamma"]
        return self if is_a_section else for_an_unknown(name, self.__reading, None)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name] if name in self or not hasattr(self.__own, name) else getattr(self.__own, name)

    def __call__(self) -> "Configuration":
        """In place of a class of settings."""
        return self


def epsilon_greedy(actions: int, *given: Any) -> int:
    """For a learner that is handed its policy. The table, the state and epsilon are told apart by their types."""
    [table], [epsilon] = [each for each in given if is_table(each)], [each for each in given if isinstance(each, float)]
    [state] = [each for each in given if isinstance(each, Integral)]
    if random.random() < epsilon:
        return random.randrange(actions)
    row = table[state]
    values = np.array([row[action] for action in range(actions)] if isinstance(row, Mapping) else row)
    return int(random.choice(np.flatnonzero(values == values.max()).tolist()))


class ChanceTable(np.ndarray[Any, Any]):
    """A policy that may be indexed or called, with a state or with a state and an action."""

    def __call__(self, *key: int) -> Any:
        return np.asarray(self)[key]
