"""Near misses of the names that carry meaning, so that a slip never falls back on a default."""

import difflib
import re
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache
from typing import Any

_OTHER_WORDS = {
    "p": "prob probs proba probability probabilities pr chance likelihood transitionprobability transitionprob "
    "pssa psas tsas",
    "reward": "r rew rwd rewards payoff utility profit immediatereward expectedreward "
    "payment pay gain return revenue income score rsa rsas",
    "cost": "c costs penalty loss price",
    "action": "a act actions choice decision",
    "state": "s from source fromstate currentstate",
    "next_state": "to next successor target destination tostate newstate snext sprime nexts",
    "terminal": "terminals isterminal terminated terminalstates done absorbing final end goal",
    "value": "v val values terminalvalue",
    "gamma": "γ discount discountfactor discountrate",
    "start": "starts startstate isstart initial initialstate init s0",
    "objective": "sense direction minimize minimise maximize maximise",
}
_MEANING = {word: name for name, words in _OTHER_WORDS.items() for word in (name, *words.split())}
_TELLING_PARTS = {"prob", "probability", "reward", "rewards", "cost", "costs", "gamma", "discount"}


def squashed(text: str) -> str:
    """Text without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def by_text(labels: Iterable[Hashable]) -> Callable[[Any], Any]:
    """Finds the label that is, or prints like, a given one. Files and command lines decide what is text."""
    known = set(labels)
    spelt = {str(label): label for label in known}
    return lambda given: given if isinstance(given, Hashable) and given in known else spelt.get(str(given), given)


def synonym_of(word: str) -> str | None:
    """The name of which this is another spelling, or a usual synonym."""
    primed = squashed(word) in ("s", "state") and word.strip(' "').endswith(("'", "\u2032", "\u2019"))
    return "next_state" if primed or squashed(word) == "nextstate" else _MEANING.get(squashed(word))


@lru_cache(maxsize=256)
def near_miss(word: str, names: Collection[str]) -> str | None:
    """Which of the names the word was probably meant to be."""
    if name := synonym_of(word):
        return name if name in names else None
    # Short words are too easily alike: "pos" is no slip for "prob".
    words = {other: name for other, name in _MEANING.items() if name in names and (len(other) > 5 or other == name)}
    text, parts = squashed(word)[:40], [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word)]
    close = difflib.get_close_matches(text, words, n=1, cutoff=0.8)
    close += [other for other in words if sorted(other) == sorted(text)]
    close += [part for part in parts if part in _TELLING_PARTS and _MEANING[part] in names]
    return _MEANING[close[0]] if close else None
