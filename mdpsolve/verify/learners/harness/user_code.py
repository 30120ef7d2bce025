"""Running the user's code without side effects on their program, and pointing to its lines."""

import builtins
import io
import linecache
import os
import random
import shutil
import sys
import sysconfig
import tempfile
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

_OURS = str(Path(__file__).parents[3])
_INSTALLED = [each for each in sys.path if Path(each).is_absolute() and any(Path(each).glob("*.dist-info"))]
"""Packages may also lie in the user's home, or in the system's folder beside a virtual environment's."""
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), *_INSTALLED, "<frozen")

_HOME: ContextVar[Path | None] = ContextVar("home", default=None)
"""The user's folder, while we work in another."""
_WORK: ContextVar[Path | None] = ContextVar("work", default=None)

Line = tuple[FrameType, int]


@contextmanager
def replaced(namespace: dict[str, Any], values: dict[str, Any]) -> Iterator[None]:
    """Give some variables other values for a while."""
    before = {name: namespace[name] for name in values if name in namespace}
    namespace.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            namespace.pop(name, None)
        namespace.update(before)


@contextmanager
def scratch_folder(home: Path | None = None) -> Iterator[Path]:
    """Work in an empty folder, so that no relative path leads to a file of the user's.

    A file that is opened for reading is first copied from `home`, which is the present folder unless given.
    """
    origin, real_open = (home or _HOME.get() or Path.cwd()).absolute(), builtins.open

    def open_here(file: Any, mode: str = "r", *others: Any, **options: Any) -> Any:
        if isinstance(file, str | os.PathLike) and not (path := Path(os.fsdecode(file))).is_absolute():
            if "r" not in mode or (origin / path).is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
            if "r" in mode and not path.exists() and (origin / path).is_file():
                shutil.copyfile(origin / path, path.absolute())
        return real_open(file, mode, *others, **options)

    outer = _WORK.get()
    with tempfile.TemporaryDirectory(dir=outer and outer.parent, ignore_cleanup_errors=True) as scratch:
        # As deep as home, so that "../q.npy" stays inside too. Beside another such folder, it is that deep already.
        work = Path(scratch, *"_" * (0 if outer else len(origin.parts)))
        work.mkdir(parents=True, exist_ok=True)
        with (
            replaced(vars(sys), {"path": [str(Path(each).absolute()) for each in sys.path]}),
            replaced(vars(builtins), {"open": open_here}),
            replaced(vars(io), {"open": open_here}),
            chdir(work),
        ):
            token, work_token = _HOME.set(origin), _WORK.set(work)
            try:
                yield work
            finally:
                _HOME.reset(token)
                _WORK.reset(work_token)


@contextmanager
def contained() -> Iterator[None]:
    """Silence the hundreds of calls that a verification makes, keep their files apart, and restore the generators."""
    states = random.getstate(), np.random.get_state()
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
            warnings.catch_warnings(action="ignore"),
            scratch_folder(),
        ):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def _is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_OURS)


def is_users(file: str) -> bool:
    return not file.startswith((_OURS, *_LIBRARIES))


def inherits(kind: type, base: type) -> bool:
    """`issubclass` raises for a base such as a `TypedDict` or a `Protocol`."""
    return base in kind.__mro__


def place(lines: Iterable[Line]) -> str:
    """The first of these lines that is the user's own, or else the first in a library."""
    theirs = [(frame.f_code.co_filename, number) for frame, number in lines if not _is_ours(frame)]
    if not theirs:
        return "in the call itself"
    file, number = min(theirs, key=lambda line: line[0].startswith(_LIBRARIES))
    text = linecache.getline(file, number).strip()
    return f"at {Path(file).name}, line {number}" + (f" (`{text[:100]}`)" if text else "")


def user_stack() -> list[Line]:
    """The calls between the verifier and the environment, innermost first."""
    lines: list[Line] = []
    for frame, number in traceback.walk_stack(sys._getframe()):
        if not _is_ours(frame):
            lines.append((frame, number))
        elif lines:
            break
    return lines


def caller() -> str:
    return place(user_stack())


def raised(error: BaseException) -> str:
    """What was raised, and where."""
    *_, what = traceback.format_exception_only(type(error), error)
    if isinstance(error, SyntaxError) and error.lineno:
        return f"{what.strip()}, at {Path(error.filename or '').name}, line {error.lineno}"
    return f"{what.strip()[:300]}, {place(reversed(list(traceback.walk_tb(error.__traceback__))))}"
