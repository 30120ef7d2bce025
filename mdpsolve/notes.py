"""The warnings: what there is to say about a model that was accepted, or an answer that was given."""

import inspect
import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class ReadingNote(UserWarning):
    """The model was read, but its answers may not mean what its author expects."""


class TimeLimitNote(ReadingNote):
    """An environment cuts its episodes short, and the model does not."""


def note(message: str, kind: type[UserWarning] = ReadingNote) -> None:
    """Warn, naming the line of the user's code that made the call."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, kind, stacklevel=level)
