"""Near misses of the names that carry meaning, so that a slip never falls back on a default."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

_OTHER_WORDS = {
    "p": "prob probs proba probability probabilities pr chance likelihood transitionprobability transitionprob "
    "pssa psas tsas",
    "reward": "r rew rwd rewards payoff utility profit immediatereward expectedreward "
    "payment pay gain return revenue income score rsa rsas",
    "cost": "c costs penalty loss price",
    "action": "a act actions choice decision idaction actionid",
    "state": "s from source fromstate currentstate statefrom sourcestate idstatefrom idstate",
    "next_state": "to next successor target destination tostate newstate snext sprime nexts "
    "sp stateto statenext targetstate successorstate idstateto",
    "terminal": "terminals isterminal terminated terminalstates done absorbing final end goal",
    "value": "v val values terminalvalue",
    "gamma": "γ discount discountfactor discountrate",
    "start": "starts startstate isstart initial initialstate init s0",
    "objective": "sense direction minimize minimise maximize maximise",
}
_MEANING = {word: name for name, words in _OTHER_WORDS.items() for word in (name, *words.split())}
_OVERLOOKED = bytes(set(range(128)).difference(b"\n123456789abcdefghijklmnopqrstuvwxyz"))
_TELLING_PARTS = {"prob", "probability", "reward", "rewards", "cost", "costs", "gamma", "discount"}


def squashed(text: str) -> str:
    """Text without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def look_of(label: Hashable) -> str:
    """A name without its case, spacing, width of letters and leading zeros."""
    if (name := str(label)).isascii() and name.isalnum():  # the names of nearly all large models
        return (name.lstrip("0") or "0") if name.isdigit() else name.lower()
    text = re.sub(r"[\s_\x00-\x1f\x7f\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())
    # A data frame writes 1.0 for 1 once a column has become floats.
    whole = re.fullmatch(r"0*([0-9]+)(?:\.0*)?", text) if "_" not in name and " " not in name.strip() else None
    return whole[1] if whole else text


def _are_bare(labels: Sequence[Any]) -> bool:
    """Whether all are text in digits and small ASCII letters, without leading zeros: nothing that is overlooked."""
    try:
        text = "\n".join(["", *labels, ""]).encode("ascii")
    except (TypeError, UnicodeEncodeError):
        return False
    others = text.translate(None, b"0123456789abcdefghijklmnopqrstuvwxyz")
    return len(others) == len(labels) + 1 and text.count(b"\n0") == text.count(b"\n0\n")


def possibly_alike(labels: Sequence[Hashable], some: Iterable[Hashable]) -> Iterable[Hashable]:
    """The labels that could be taken for one of `some` of them. This spares a large model a close look at each name.

    No comparison of names overlooks an ASCII letter or a digit from 1 to 9, so a difference in those rules one out.
    """

    if _are_bare(labels):
        return some

    def outlines(names: Iterable[Hashable]) -> list[bytes]:
        return "\n".join(map(str, names)).encode("ascii").lower().translate(None, _OVERLOOKED).split(b"\n")

    try:
        wanted, found = set(outlines(some)), outlines(labels)
    except UnicodeEncodeError:
        return labels
    return compress(labels, map(wanted.__contains__, found)) if len(found) == len(labels) else labels


def by_text(labels: Iterable[Hashable]) -> Callable[[Any], Any]:
    """Finds the label that is, or prints like, a given one. Files and command lines decide what is text."""
    known = set(labels)
    spelt = {str(label): label for label in known}
    return lambda given: given if isinstance(given, Hashable) and given in known else spelt.get(str(given), given)


@lru_cache(maxsize=256)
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
