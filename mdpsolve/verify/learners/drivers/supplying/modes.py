"""One learner that a parameter turns into any of several algorithms."""

from enum import Enum

from mdpsolve.verify.learners.drivers.bytecode import Code
from mdpsolve.verify.learners.harness.spellings import algorithm_named


def modes(code: Code, default: object) -> dict[str, object]:
    """The code's own word for each algorithm."""
    if isinstance(default, Enum):
        words: dict[str, object] = {**type(default).__members__}
    else:
        words = {text: text for text in [*code.options, default] if isinstance(text, str)}
    return {algorithm: word for text, word in words.items() if (algorithm := algorithm_named(text))}
