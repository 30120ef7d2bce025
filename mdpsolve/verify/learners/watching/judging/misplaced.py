"""Updates that go to the wrong entries of a table, whatever their formula."""

import math
import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from mdpsolve.verify.learners.findings import Finding, one_shared_row
from mdpsolve.verify.learners.harness.spellings import TRACE_NAMES
from mdpsolve.verify.learners.harness.tables import shares_one_row
from mdpsolve.verify.learners.watching.recording.recording import WatchedStep
from mdpsolve.verify.learners.watching.recording.shadows import Cell
from mdpsolve.verify.learners.watching.recording.worlds import World
from mdpsolve.verify.learners.watching.tables.addresses import episodes_of
from mdpsolve.verify.learners.watching.tables.candidates import CandidateTable
from mdpsolve.verify.learners.watching.tables.history import History

_FEWEST, _NEARLY_ALL = 8, 0.9
TAKE_THE_START = "Take the state from what `reset` returns."
_SLIPPING = re.compile("slip|wind(?!ow)|nois[ey]|stochastic", re.IGNORECASE)
"""A loop may take another action on purpose, as a part of its environment."""


def _is_usual(marks: list[bool]) -> bool:
    return len(marks) >= _FEWEST and sum(marks) > _NEARLY_ALL * len(marks)


def stale_start() -> Finding:
    said = "Its first update of an episode is not of the state in which that episode began."
    return Finding("transition", said, TAKE_THE_START)


def misplacement(table: CandidateTable, steps: list[WatchedStep], world: World) -> Finding | None:
    if shares_one_row(table.source.original):
        return one_shared_row(f"`{table.name}`")
    writes = [(steps[time], cells) for time, cells in table.writes.items() if steps[time].state]
    spread = [{*x.state} == {cell[0] for cell in cells} for x, cells in writes if x.state and len({*x.state}) > 1]
    if isinstance(table.source.shadow, np.ndarray) and _is_usual(spread):
        said = f"It indexes `{table.name}` with a state inside another index, as in Q[state, action]."
        return Finding("transition", said, "NumPy reads that as a list of rows. Write Q[state][action].")
    if _is_forgotten(table, steps):
        said = f"It makes `{table.name}` anew in each episode, and so forgets all that it has learnt."
        return Finding("update", said, "Make the table once, before the loop over episodes.")
    may_slip = any(map(_SLIPPING.search, world.source.bound))
    # Elsewhere, the program may have put its environment in a state of its own choice without our knowing.
    return _stray_entries(writes, world.is_library and not may_slip) or (
        _stray_rows(writes) if world.shows_its_state else None
    )


def _is_forgotten(table: CandidateTable, steps: list[WatchedStep]) -> bool:
    """Whether an episode's first update finds that entry as it was at the very start, even if it was learnt before."""
    first: dict[Cell, float] = {}
    learnt, marks = set[Cell](), []
    for episode in episodes_of(steps):
        changes = [
            x for time in episode[:-1] for x in table.changes.get(time, ()) if x.cell in table.writes.get(time, ())
        ]
        before = {x.cell: table.blank if math.isnan(x.old) else x.old for x in changes[::-1]}
        marks += [first[cell] == old for cell, old in before.items() if cell in learnt]
        first, learnt = before | first, learnt | before.keys()
    is_a_row = len(learnt) <= len({step.action for step in steps})
    return len(marks) >= 2 * _FEWEST and all(marks) and not is_a_row


def _stray_entries(writes: list[tuple[WatchedStep, list[Cell]]], knows_its_actions: bool) -> Finding | None:
    """Of a table that is indexed by the observations and the actions themselves."""
    single = [(step, cells[0]) for step, cells in writes if len(cells) == 1 and step.state != step.next_state]
    if len(single) < _NEARLY_ALL * sum(step.state != step.next_state for step, _ in writes):
        return None
    if _is_usual([cell == (*step.next_state, *step.action) for step, cell in single]):
        return Finding("transition", "It updates the state that it enters, and not the one in which it acted.")
    actions = {step.action for step, _ in writes}
    if knows_its_actions and _is_usual([cell[:-1] == step.state and cell[-1:] in actions for step, cell in single]):
        pairs = Counter((step.action, cell[-1:]) for step, cell in single)
        likeliest = {action: max(actions, key=lambda column: pairs[action, column]) for action in actions}
        if sum(count for (action, column), count in pairs.items() if column != likeliest[action]) >= _FEWEST:
            return Finding("transition", "It often updates another action than the one that it took.")
    return None


def _stray_rows(writes: list[tuple[WatchedStep, list[Cell]]]) -> Finding | None:
    """Of a table with a row for each state, in which a step changes one entry, that of its own action."""
    if not all(len(cells) == 1 and cells[0][1:] in ((), step.action) for step, cells in writes):
        return None
    own, strays = ([x for x, [cell] in writes if (cell[:1] == x.state) == wanted] for wanted in (True, False))
    if len(own) >= _FEWEST and _is_usual([x.is_first for x in strays]):
        return stale_start()
    has_columns = len({cells[0][1:] for _, cells in writes}) > 1
    if has_columns and len(own) > len(writes) / 5 and sum(x.state in {y.state for y in own} for x in strays) >= _FEWEST:
        return Finding("transition", "It often updates another state than the one in which it acted.")
    return None


def merged_cells(history: History) -> list[str]:
    """What to say if two cells of a grid share a row, in an array that has a row for each."""
    shadow, states = history.tables[0].source.shadow, {step.state for step in history.steps if step.state}
    cells = [x for x in states if len(x) == 2 and all(type(part) is int and part >= 0 for part in x)]
    if len(cells) < len(states) or not isinstance(shadow, np.ndarray) or shadow.ndim != 2 or history.predicts:
        return []
    sides = np.array(cells).max(axis=0) + 1 if cells else [0]
    rows = sorted(cells, key=history.number_of)
    alike = [pair for pair in pairwise(rows) if history.number_of(pair[0]) == history.number_of(pair[1])]
    if not alike or min(sides) < 3 or np.prod(sides) > len(shadow):
        return []
    return ["It keeps the states {} and {} in one row, though its table has a row for each.".format(*alike[0])]


def starts_where_it_ended(history: History) -> bool:
    """Whether an episode's first update is of the state in which the last ended, however the rows are numbered."""
    marks, rows = [], defaultdict[object, set[int]](set)
    for before, episode in pairwise(history.log if history.delay == 0 else ()):
        left, first = before[-1], episode[0]
        start, written = history.steps[first.time].state, history.sides[0].written.get(first.time, ())
        is_apart = first.time in history.recording.resets and start != history.steps[left.time].next_state
        if is_apart and first.time == left.time + 1 and len(written) == 1 and left.next_state in history.live:
            [(row, _)] = written
            marks.append(row == left.next_state)
            rows[start].add(row)
    return _is_usual(marks) and any(len(each) > 1 for each in rows.values())


def may_start_where_it_ended(history: History) -> bool:
    """An observation that never recurs is matched to whatever row is written, so only its text can show that."""
    is_told = any(step.is_first and step.state for step in history.steps[1:])
    return is_told and history.recording.ownership.habits.drops_its_starts and history.bins_floats


def has_stale_traces(history: History) -> bool:
    """Whether it has traces, and an episode's first error reaches other pairs too. Replay would move them both ways."""
    containers = history.recording.containers.items()
    if history.delay != 0 or not any(TRACE_NAMES.fullmatch(x.names[-1]) and each.changes for x, each in containers):
        return False
    side, marks = history.sides[0], []
    for first in (episode[0] for episode in history.log[1:] if len(episode) > 1):
        if (first.state, first.action) in (written := side.written.get(first.time, set())) and len(written) > 2:
            marks.append(len({side.after(first.time, s)[a] > side.before(first.time, s)[a] for s, a in written}) == 1)
    return len(marks) >= _FEWEST and all(marks)


def relearns_old_episodes(history: History) -> bool:
    """Whether it learns after every episode, and then mostly also about pairs that were not a part of it."""
    if history.delay is not None or not (history.is_plain and history.is_direct) or history.has_evaluation:
        return False
    marks, earlier = [], set[tuple[int, int]]()
    for episode in history.log[:-1]:
        own = {(step.state, step.action) for step in episode}
        marks += [not (earlier - own).isdisjoint(history.sides[0].written.get(episode[-1].time, ()))] * bool(earlier)
        earlier |= own
    return _is_usual(marks)
