"""One learner that a parameter turns into any of several algorithms."""

from collections import defaultdict
from enum import Enum

from mdpsolve.verify.learners.drivers.bytecode import Code
from mdpsolve.verify.learners.harness.spellings import algorithm_named


def modes(code: Code, default: object) -> dict[str, object]:
    """The code's own word for each algorithm for which it has just one."""
    if isinstance(default, Enum):
        words: dict[str, object] = {**type(default).__members__}
    else:
        words = {text: text for text in code.texts if " " not in text}
    found = defaultdict(list)
    for text, word in words.items():
        found[algorithm_named(text)].append(word)
    return {algorithm: word for algorithm, (word, *others) in found.items() if algorithm and not others}
