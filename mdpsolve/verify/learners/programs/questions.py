"""Answers for a program that asks for its settings, at a prompt or on the command line."""

import argparse
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mdpsolve.verify.learners.harness.spellings import algorithm_named, meaning, titles, words_in
from mdpsolve.verify.learners.harness.user_code import is_users

USUAL = {"episodes": 5000, "rounds": 5000, "alpha": 0.3, "gamma": 0.9, "epsilon": 0.2, "lambda_": 0.7, "max_steps": 100}
"""For a setting that a program leaves to whoever runs it."""
OF_A_SCHEDULE = {"decay": 0.999, "least_epsilon": 0.01, "least_alpha": 0.01}
_TRAINING = re.compile("^(train|learn)", re.IGNORECASE)


class Questions:
    def __init__(self, compared: Mapping[str, Sequence[object]], algorithm: str | None) -> None:
        self._compared, self._algorithm = compared, algorithm
        self.answers: dict[str, object] = {}
        self.guesses: list[str] = []
        """The names that did not tell what they stand for."""
        self._asked: Counter[str] = Counter()

    def _options(self, name: str) -> Sequence[object]:
        """What it is compared with, under its own name or the end of that, as `chosen_map` may be under `map`."""
        words = words_in(name.rpartition(".")[2])
        ends = (words[at:] for at in range(len(words)))
        return next((x for end in ends for key, x in self._compared.items() if x and words_in(key) == end), [])

    def _wanted(self, options: Iterable[object], own: object = None) -> object:
        """The word that makes it train, by the claimed algorithm if it can. None if there is none, or `own` does."""
        words = [each for each in options if isinstance(each, str)]
        found = [each for each in words if self._algorithm and algorithm_named(each) == self._algorithm]
        found = found or list(filter(_TRAINING.search, words)) or [x for x in words if not own and titles(x)]
        return next(iter(found), None) if own not in found else None

    def or_chosen(self, name: str, typed: object) -> object:
        """In place of the Enter key, which seldom leads on from a menu."""
        if not isinstance(typed, str) or typed:
            return typed
        if (wanted := self._wanted(options := self._options(name))) is not None:
            return self.answers.setdefault(name, wanted)
        # A menu that asks again gets each of its entries in turn.
        entries, count = ["", *(each for each in options if isinstance(each, str) and each)], self._asked[name]
        self._asked[name] += 1
        if not 0 < count < len(entries):
            return typed
        self.answers[name] = ", then ".join(entries[1 : count + 1])
        self.guesses += [name] * (name not in self.guesses)
        return entries[count]

    def answer(self, name: str, question: str) -> Any:
        """By the name or else the prompt. What we do not know may be a size, a chance, or the first entry of a menu."""
        if (role := meaning(name.rpartition(".")[2])) in USUAL:
            return self.answers.setdefault(name, USUAL[role])
        self.guesses += [name] * (name not in self.guesses)
        if role in OF_A_SCHEDULE:
            return self.answers.setdefault(name, OF_A_SCHEDULE[role])
        if options := self._options(name):
            return self.answers.setdefault(name, self._wanted(options) or options[0])
        is_a_fraction = question.startswith("float") and "episode" not in name.lower()
        roles = [meaning(word) for word in re.findall(r"\w+", question)]
        hinted = (USUAL[x] for x in roles if x in USUAL and isinstance(USUAL[x], float) == is_a_fraction)
        return self.answers.setdefault(
            name, next(hinted, 0.5 if is_a_fraction else 5 if "side" in (role, *roles) else 1)
        )

    def _make_optional(self, option: argparse.Action) -> None:
        option.required, option.nargs = False, option.nargs if option.option_strings else "?"
        if option.default is None and option.nargs == 0:
            option.default = self.answers.setdefault(option.dest, False)
        elif option.default is None and option.choices:
            option.default = self.answers.setdefault(option.dest, next(iter(option.choices)))
        elif option.default is None:
            kind = getattr(option.type, "__name__", "")
            option.default = str(self.answer(option.dest, f"{kind} {option.help}"))

    def _make_it_train(self, option: argparse.Action) -> None:
        wanted = self._wanted(option.choices or self._options(option.dest), option.default)
        if option.nargs == 0:
            wanted = True if meaning(option.dest) == "learning" and not option.default else None
        if wanted is not None and option.nargs in (None, 0, "?"):
            option.default = self.answers.setdefault(option.dest, wanted)

    def install(self) -> None:
        """For the rest of the process, `argparse` insists on nothing."""
        parse = argparse.ArgumentParser.parse_known_args

        def lenient(parser: argparse.ArgumentParser, *given: Any, **named: Any) -> Any:
            callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
            is_its_own = is_users(next(each for each in callers if each != argparse.__file__))  # Hydra has one too
            for option in parser._actions if is_its_own else ():
                self._make_it_train(option)
                if option.required and not option.nargs:
                    self._make_optional(option)
            return parse(parser, *given, **named)

        setattr(argparse.ArgumentParser, "parse_known_args", lenient)  # noqa: B010
