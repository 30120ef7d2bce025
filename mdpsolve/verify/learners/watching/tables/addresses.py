"""Which row of a table belongs to which observation, and which column to which action.

Most programs index by the observation itself. Others number, round or bin it first, and then the rows are told from
which of them are written when.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import NamedTuple, TypeVar

import numpy as np

from mdpsolve.verify.learners.watching.recording.recording import WatchedStep
from mdpsolve.verify.learners.watching.recording.shadows import Cell
from mdpsolve.verify.learners.watching.tables.candidates import CandidateTable

T = TypeVar("T", bound=Hashable)
_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*")
_FEWEST_HITS, _NEARLY_ALL, _FEWEST_PAIRS, _TRIES = 0.5, 0.9, 12, 40


class Split(NamedTuple):
    """Where the action is among the keys of a cell: `width` of them, at the end or the start. None is V."""

    width: int
    is_last: bool = True

    def row(self, cell: Cell) -> Cell:
        return cell[: len(cell) - self.width] if self.is_last else cell[self.width :]

    def column(self, cell: Cell) -> Cell:
        return cell[len(cell) - self.width :] if self.is_last else cell[: self.width]


class Addresses(NamedTuple):
    split: Split
    rows: dict[Cell, Cell]
    columns: dict[Cell, Cell]
    hits: float
    """The share of writes that went to the cell of a step that was due."""

    @property
    def is_direct(self) -> bool:
        return all(state == row for state, row in self.rows.items())


Occasion = tuple[list[WatchedStep], list[Cell]]
"""The steps whose update was due, and the cells that were written."""


def episodes_of(steps: Sequence[WatchedStep]) -> list[range]:
    starts = [time for time, step in enumerate(steps) if step.is_first]
    return [range(first, stop) for first, stop in zip(starts, [*starts[1:], len(steps)], strict=True)]


def writes_of(tables: Sequence[CandidateTable]) -> dict[int, list[Cell]]:
    found: defaultdict[int, list[Cell]] = defaultdict(list)
    for table in tables:
        for time, written in table.writes.items():
            found[time] += written
    return dict(found)


def delay_of(steps: Sequence[WatchedStep], writes: dict[int, list[Cell]]) -> int | None:
    """How many steps an episode's first update waits. None if it waits for the end."""
    waits = Counter(
        age
        for episode in episodes_of(steps)
        for age in [age for age, time in enumerate(episode[:-1]) if time in writes][:1]
    )
    return waits.most_common(1)[0][0] if waits else None


def _occasions(steps: Sequence[WatchedStep], writes: dict[int, list[Cell]]) -> Iterator[Occasion]:
    delay = delay_of(steps, writes)
    for episode in episodes_of(steps):
        for time in episode:
            first = episode.start if delay is None else max(episode.start, time - delay)
            due = [step for step in steps[first : (time if time == episode[-1] else first) + 1] if step.state]
            if time in writes and due:
                yield due, writes[time]


def _counted(occasions: list[tuple[set[T], set[Cell]]]) -> tuple[dict[T, Counter[Cell]], Counter[Cell]]:
    """How often each key is written with each thing, and how often in all."""
    together: defaultdict[T, Counter[Cell]] = defaultdict(Counter)
    alone: Counter[Cell] = Counter()
    for things, keys in occasions:
        alone.update(keys)
        for thing in things:
            together[thing].update(keys)
    return together, alone


def _paired(occasions: list[tuple[set[Cell], set[Cell]]], told_apart: Container[Cell]) -> dict[Cell, Cell]:
    """One to one, the closest pairs first. Monte Carlo writes its start's row with every state, more often than
    that state's own, which an update may leave as it was.
    """
    (together, alone), seen = _counted(occasions), Counter(state for states, _ in occasions for state in states)
    closeness = {
        (state, row): count**2 / (seen[state] * alone[row])
        for state, counts in together.items()
        for row, count in counts.items()
    }
    found, taken = {}, set()
    for state, row in sorted(closeness, key=lambda pair: -closeness[pair]):
        if state not in found and row not in taken:
            found[state] = row
            taken.add(row)
    return {state: row for state, row in found.items() if state in told_apart}


def _matched(occasions: list[tuple[set[T], set[Cell]]]) -> dict[T, Cell]:
    """For each thing, the key that is most often written with it, and of those the one most seldom without it."""
    (together, alone), found = _counted(occasions), {}
    for thing, counts in together.items():
        ranks = sorted(((count, -alone[key]), number) for number, (key, count) in enumerate(counts.items()))
        if len(ranks) == 1 or ranks[-1][0] != ranks[-2][0]:
            found[thing] = list(counts)[ranks[-1][1]]
    return found


def _by_their_text(states: Iterable[Cell], rows: set[Cell]) -> dict[Cell, Cell]:
    """For a table whose keys are `str(state)`."""
    read: dict[Cell, Cell] = {
        tuple(map(float, _NUMBER.findall(row[0]))): row for row in rows if len(row) == 1 and isinstance(row[0], str)
    }
    return {state: read[state] for state in states if state in read}


def _by_a_formula(matched: dict[Cell, Cell], states: Iterable[Cell]) -> dict[Cell, Cell]:
    """As `21 * dealer + player - 22` is. A state that is seldom seen may be matched to its neighbour's row."""

    def is_whole(cell: Cell) -> bool:
        return bool(cell) and all(isinstance(part, Integral) for part in cell)

    pairs = [((*state, 1), row) for state, row in matched.items() if is_whole(state) and is_whole(row)]
    if len(pairs) < _FEWEST_PAIRS or len({(len(state), len(row)) for state, row in pairs}) > 1:
        return {}
    given, rows = (np.array(each, dtype=float) for each in zip(*pairs, strict=True))
    rng = np.random.default_rng(0)
    samples = (rng.choice(len(pairs), given.shape[1] + 2) for _ in range(_TRIES))
    formulas = [np.linalg.lstsq(given[each], rows[each])[0].round() for each in samples]
    agreeing = [(given @ each == rows).all(axis=1).mean() for each in formulas]
    if max(agreeing) < _FEWEST_HITS:
        return {}
    best, like = formulas[int(np.argmax(agreeing))], [x for x in states if is_whole(x) and len(x) + 1 == given.shape[1]]
    return {state: tuple((np.array([*state, 1]) @ best).astype(int).tolist()) for state in like}


def _rows_hit(occasions: list[tuple[set[Cell], set[Cell]]], rows: dict[Cell, Cell]) -> int:
    return sum(len(written & {*map(rows.get, states)}) for states, written in occasions)


def _hits(occasions: list[Occasion], split: Split, rows: dict[Cell, Cell], columns: dict[Cell, Cell]) -> float:
    hits = total = 0
    for due, written in occasions:
        theirs = {(split.row(cell), split.column(cell)) for cell in written}
        ours = {(rows.get(step.state or ()), columns.get(step.action)) for step in due}
        hits, total = hits + len(theirs & ours), total + min(len(theirs), len(ours))
    return hits / max(total, 1)


def _under(split: Split, steps: Sequence[WatchedStep], occasions: list[Occasion]) -> Iterator[Addresses]:
    written = {cell for _, cells in occasions for cell in cells}
    same_rows = {state: state for step in steps for state in (step.state, step.next_state) if state}
    columns = {step.action: step.action if split.width else () for step in steps}
    are_same = {split.row(cell) for cell in written} <= same_rows.keys()
    if are_same and {split.column(cell) for cell in written} <= {*columns.values()}:
        yield (plain := Addresses(split, same_rows, columns, _hits(occasions, split, same_rows, columns)))
        # To file a whole episode under its first state is a bug, and no way of binning.
        if plain.hits > _NEARLY_ALL or all({*map(split.row, cells)} == {due[0].state} for due, cells in occasions):
            return
    found = [({step.state or () for step in due}, {*map(split.row, cells)}) for due, cells in occasions]
    rows = same_rows
    if not are_same or _hits(occasions, split, same_rows, columns):
        matched = _matched(found)
        readings = _by_their_text(same_rows, {*map(split.row, written)}), matched, _paired(found, matched)
        rows = max(filter(None, readings), key=lambda each: _hits(occasions, split, each, columns), default={})
        if _rows_hit(found, formula := _by_a_formula(matched, same_rows)) > _rows_hit(found, rows):
            rows = formula
    if split.width and _hits(occasions, split, rows, columns) < _NEARLY_ALL:
        columns = _matched(
            [
                ({step.action}, keys)
                for due, cells in occasions
                for step in due
                if (keys := {split.column(cell) for cell in cells if split.row(cell) == rows.get(step.state or ())})
            ]
        )
    hits = _hits(occasions, split, rows, columns)
    if (
        hits > _FEWEST_HITS
        and len({*rows.values()}) > 1
        and len({*columns.values()}) >= len(columns) * bool(split.width)
    ):
        yield Addresses(split, rows, columns, hits)


def addresses(steps: Sequence[WatchedStep], tables: Sequence[CandidateTable]) -> list[Addresses]:
    """The readings that are worth a try, the best first."""
    occasions = list(_occasions(steps, writes_of(tables)))
    if not occasions:
        return []
    depth, width = len(occasions[0][1][0]), len(steps[0].action)
    splits = [Split(w, is_last) for is_last in (True, False) for w in sorted({1, width}) if w < depth]
    found = [each for split in (*splits, Split(0)) for each in _under(split, steps, occasions)]
    return sorted((each for each in found if each.hits), key=lambda each: -round(each.hits, 1))
