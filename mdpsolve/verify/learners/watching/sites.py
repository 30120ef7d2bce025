"""Telling one training loop from another by where the program stands when it calls its environment."""

import sys
from collections.abc import Hashable, Iterator
from enum import Enum
from types import FrameType, FunctionType, MethodType

from mdpsolve.verify.learners.harness.spellings import meaning
from mdpsolve.verify.learners.programs.source import ProgramCode, WrittenLoop

_WITHIN_A_LINE = "<genexpr>", "<listcomp>", "<lambda>"
_PASSING = ("state", "action", "next_state", "next_action", "display")


Site = tuple[Hashable, ...]
"""The lines, with the kinds of agent, the functions and the names that the calls were given."""


def user_frames(source: ProgramCode) -> list[FrameType]:
    """Outermost first."""
    frames, frame = [], sys._getframe().f_back
    while frame:
        if frame.f_code.co_filename in source:
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def _kind(value: object, own_modules: set[str]) -> Hashable:
    if isinstance(value, FunctionType):
        return value.__code__  # lambdas have one name
    if isinstance(value, MethodType | type):
        return value.__qualname__
    if isinstance(value, str | Enum):
        return value
    return type(value).__qualname__ if type(value).__module__ in own_modules else None


def _loop_variables(frame: FrameType, source: ProgramCode) -> Iterator[str]:
    for loop in source.loops[frame.f_code.co_filename]:
        if frame.f_lineno in loop.lines:
            yield from loop.variables


def site_of(frames: list[FrameType], source: ProgramCode, own_modules: set[str]) -> Site:
    loop: list[Hashable] = []
    for frame in frames:
        code, values = frame.f_code, frame.f_locals
        swept = list(_loop_variables(frame, source))
        # One loop may step in each branch of a test.
        around = source.loop_around(code.co_filename, frame.f_lineno) if frame is frames[-1] else None
        loop += code.co_filename, around or frame.f_lineno
        for name in (*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], *swept):
            value = values.get(name)
            if meaning(name) not in _PASSING:
                loop.append(value if isinstance(value, bool) and name in swept else _kind(value, own_modules))
    return tuple(loop)


def _loops(frames: list[FrameType], source: ProgramCode) -> list[tuple[FrameType, WrittenLoop]]:
    """Each that the program stands in, outermost first."""
    return [
        (frame, loop)
        for frame in frames
        for loop in source.loops[frame.f_code.co_filename]
        if frame.f_lineno in loop.lines
    ]


def episode_loop(frames: list[FrameType], source: ProgramCode, depth: int) -> tuple[FrameType, int] | None:
    """The frame and the first line of the loop that lies so far out, if any others around it go over runs."""
    found = _loops(frames, source)
    if len(found) < depth or not all(loop.begins_anew for _, loop in found[:-depth]):
        return None
    frame, loop = found[-depth]
    return frame, loop.lines.start - 1


def innermost_loop(frames: list[FrameType], source: ProgramCode) -> tuple[FrameType, range] | None:
    own = (frame for frame in reversed(frames) if frame.f_code.co_name not in _WITHIN_A_LINE)
    around = ((frame, source.loop_around(frame.f_code.co_filename, frame.f_lineno)) for frame in own)
    return next(((frame, lines) for frame, lines in around if lines), None)


def training_frames(frames: list[FrameType], source: ProgramCode) -> list[FrameType]:
    """Without the callers of the loop over episodes, which is taken to be the second from within."""
    found = _loops(frames, source)
    return frames[frames.index(found[-2][0]) :] if len(found) > 1 else frames
