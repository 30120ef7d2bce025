"""A training loop that is being watched, and which of a program's loops are worth watching."""

import time
from dataclasses import dataclass, field
from types import CodeType, FrameType

from mdpsolve.verify.learners.grading.job import UNNAMED
from mdpsolve.verify.learners.watching.judging.examination import Examination, LoopVerdict
from mdpsolve.verify.learners.watching.recording.own_dynamics import Walk
from mdpsolve.verify.learners.watching.recording.staging import Staging
from mdpsolve.verify.learners.watching.recording.variables import Variable
from mdpsolve.verify.learners.watching.sites import Site

_FIRST_CHECK, _ENOUGH_CALLS = 450, 4


@dataclass
class TrainingLoop:
    staging: Staging
    examination: Examination
    next_check: float = _FIRST_CHECK
    is_finished: bool = False
    frames: list[FrameType] = field(default_factory=list)
    lines: dict[FrameType, int] = field(default_factory=dict)
    """Where those frames stood at the latest step."""
    line: tuple[CodeType, int] | None = None
    """That of its latest step."""
    switches: dict[Variable, float] = field(default_factory=dict)
    """As of its latest check."""
    idle_resets: int = 0
    """Those since its first episode, while it has begun no second."""
    error: str = ""
    prolonged_after: int = 0
    """The episodes that it had played when it was last asked for another."""
    began: float = field(default_factory=time.process_time)


def agree(loops: list[TrainingLoop]) -> bool:
    """Whether so many calls of one function have come to one verdict that another is not worth watching."""
    seen = [x.examination.watched for x in loops if x.is_finished and not x.examination.is_extreme]
    return len(seen) >= _ENOUGH_CALLS and len({x and (x.report.subject, x.report.verdict) for x in seen}) == 1


def _may_be_a_planner(loop: TrainingLoop) -> bool:
    """A function that backs up one pair by no rule of learning may be a part of value iteration."""
    env, watched = loop.staging.world.env, loop.examination.watched
    return isinstance(env, Walk) and env.step.is_a_call and bool(watched and watched.report.subject == UNNAMED)


def counted(loops: dict[Site, list[TrainingLoop]]) -> list[LoopVerdict]:
    """One for each site. An extreme run counts only where there was no other."""
    found = [(site, loop) for site, runs in loops.items() for loop in runs if loop.examination.watched]
    found = [(site, loop) for site, loop in found if not _may_be_a_planner(loop)] or found
    seen = [(site, loop.examination.watched, loop.examination.is_extreme) for site, loop in found]
    usual = [watched for _, watched, is_extreme in seen if watched and not is_extreme]
    best = {
        key: x
        for key, x, is_extreme in seen[::-1]
        if x and not (is_extreme and any(x.place == other.place or x.table is other.table for other in usual))
    }
    return list(best.values())[::-1]
