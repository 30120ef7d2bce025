"""The containers that may be a learner's table, with the history of each of their cells."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from mdpsolve.verify.learners.harness.spellings import meaning, words_in
from mdpsolve.verify.learners.watching.recording.recording import Recording, TrackedContainer
from mdpsolve.verify.learners.watching.recording.shadows import Cell, Change, Field, cells

_FEWEST_WRITES, _FEWEST_ROWS = 5, 3
_HELPERS = re.compile("sum|return|count|total|trace|elig|polic|prob|reward|model|visit", re.IGNORECASE)
_COPIES = re.compile("old|prev|next|new|best|max|hist|diff|delta|err|row|state|act|idx|index", re.IGNORECASE)
_WORD = re.compile(r"-?[\d.]+|[^\W\d_]+")


@dataclass
class CandidateTable:
    name: str
    source: TrackedContainer
    renamed: Callable[[Cell], Cell | None]
    """From a cell of the container to one of this table, if it is one."""

    @cached_property
    def _all_changes(self) -> dict[float, list[Change]]:
        return {
            moment: [Change(cell, old, new) for at, old, new in changes if (cell := self.renamed(at)) is not None]
            for moment, changes in sorted(self.source.changes.items())
        }

    @cached_property
    def drawn(self) -> dict[Cell, float]:
        """If its rows are drawn at random when they are first used, the moment at which each cell appeared."""
        new = [(moment, x) for moment, changes in self._all_changes.items() for x in changes if math.isnan(x.old)]
        widths = Counter(Counter((moment, x.cell[:-1]) for moment, x in new).values())
        is_by_rows = len(widths) == 1 and min(widths) > 1 and widths.total() >= _FEWEST_ROWS
        is_drawn = is_by_rows and len({x.cell[:-1] for _, x in new}) == widths.total()
        return {x.cell: at for at, x in new} if is_drawn and len({x.new for _, x in new}) > 0.9 * len(new) else {}

    @cached_property
    def changes(self) -> dict[float, list[Change]]:
        """A row that was drawn is taken to have been there from the start."""
        found = {at: [x for x in each if self.drawn.get(x.cell) != at] for at, each in self._all_changes.items()}
        return {moment: changes for moment, changes in found.items() if changes}

    @cached_property
    def writes(self) -> dict[int, list[Cell]]:
        """After each step, leaving out the cells that merely appeared, with the value that most appear with."""
        found = {
            int(moment): [cell for cell, old, new in changes if not (math.isnan(old) and self._is_blank(cell, new))]
            for moment, changes in self.changes.items()
            if moment % 1 == 0
        }
        return {moment: written for moment, written in found.items() if written}

    @cached_property
    def _first_values(self) -> list[float]:
        return [new for changes in self.changes.values() for _, old, new in changes if math.isnan(old)]

    @cached_property
    def blank(self) -> float:
        """What a cell that is not there yet is taken to hold."""
        values, counts = np.unique(self._first_values or [0.0], return_counts=True)
        return float(values[counts.argmax()]) if counts.max() > max(2, 0.55 * counts.sum()) else 0.0

    def _is_blank(self, _: Cell, value: float) -> bool:
        return value == self.blank

    @cached_property
    def final(self) -> dict[Cell, float]:
        """Of a very large array, only the rows and columns of the cells that changed."""
        shadow = self.source.shadow
        found = dict(cells(shadow))
        if isinstance(shadow, np.ndarray) and not found:
            changed = {change.cell for changes in self.source.changes.values() for change in changes}
            for cell in changed:
                found.update(cells(shadow[cell[:-1]], cell[:-1]))  # type: ignore[index]
        return {name: value for at, value in found.items() if (name := self.renamed(at)) is not None}

    @property
    def _word(self) -> str:
        return self.name.rpartition(".")[2].partition("[")[0]

    @property
    def is_a_helper(self) -> bool:
        """It is named for something that a learner keeps beside its values."""
        return bool(_HELPERS.search(self._word))

    @cached_property
    def is_well_named(self) -> bool:
        """As `Q` is, or `q_table_taxi`."""
        begins_so = any(meaning(word) in ("q", "v") for word in words_in(self._word)[:1])
        return meaning(self._word) in ("q", "v") or (begins_so and not (self.is_a_helper or _COPIES.search(self._word)))

    @property
    def holds_integers(self) -> bool:
        return isinstance(self.source.shadow, np.ndarray) and self.source.shadow.dtype.kind in "iu"

    @property
    def is_plausible(self) -> bool:
        """Counts of visits are not, nor are records, in which each cell is written once."""
        changes = [each for found in self.changes.values() for each in found]
        written = [cell for found in self.writes.values() for cell in found]
        counts = all(new - np.nan_to_num(old) in (0, 1) for _, old, new in changes[:400])
        return len(written) >= _FEWEST_WRITES and len(set(written)) < len(written) and not counts


def _shape(cell: Cell) -> tuple[int, tuple[str, ...]]:
    return len(cell), tuple(atom for atom in cell if isinstance(atom, Field))


def _of_shape(shape: tuple[int, tuple[str, ...]]) -> Callable[[Cell], Cell | None]:
    if not shape[1]:
        return lambda cell: cell if len(cell) == shape[0] else None
    return lambda cell: tuple(x for x in cell if not isinstance(x, Field)) if _shape(cell) == shape else None


def _half(table: CandidateTable, position: int, side: object) -> CandidateTable:
    def renamed(at: Cell) -> Cell | None:
        cell = table.renamed(at)
        return None if cell is None or cell[position] != side else cell[1:] if position == 0 else cell[:-1]

    return CandidateTable(f"{table.name}[{'..., ' * bool(position)}{side!r}]", table.source, renamed)


def _halves(table: CandidateTable) -> Iterator[tuple[CandidateTable, ...]]:
    """Two tables may share one container."""
    written = {cell for found in table.writes.values() for cell in found}
    for position in (0, -1) if all(len(cell) > 2 for cell in written) else ():
        if len(sides := {cell[position] for cell in written}) == 2:
            yield tuple(_half(table, position, side) for side in sorted(sides, key=repr))


def _rekeyed(table: CandidateTable, parts: Callable[[Any], Cell]) -> CandidateTable:
    return CandidateTable(table.name, table.source, lambda at: (cell := table.renamed(at)) and parts(cell[0]))


def _unflattened(table: CandidateTable, actions: int) -> list[CandidateTable]:
    """One key may stand for a pair, as in `Q[4 * s + a]`, `Q[16 * a + s]` and `Q[f"{s},{a}"]`."""
    keys = {cell for found in table.writes.values() for cell in found}
    if actions < 2 or any(len(cell) != 1 for cell in keys):
        return []
    if all(isinstance(key, str) for (key,) in keys):
        return [_rekeyed(table, lambda key: tuple(_WORD.findall(key))), _rekeyed(table, lambda x: (x[:-1], x[-1:]))]
    widths = {actions, len(table.final) // actions} - {0} if all(isinstance(key, int) for (key,) in keys) else ()
    return [_rekeyed(table, width.__rdivmod__) for width in widths]


def _is_one_field_of_many(table: CandidateTable, tables: list[CandidateTable]) -> bool:
    """As `Q.home` is, if `Q` has more than two such."""
    whole = table.name.rpartition(".")[0]
    return any(x.name == whole and x.is_well_named and len(x.source.shadow) > 2 for x in tables)


def _may_be_twins(one: CandidateTable, other: CandidateTable) -> bool:
    """A list that is written between episodes also takes turns with a table."""
    first, second = ({cell for found in each.writes.values() for cell in found} for each in (one, other))
    shares_cells = len(first & second) > min(len(first), len(second)) / 2
    is_alike = {*map(len, first)} == {*map(len, second)} and (one.is_well_named == other.is_well_named or shares_cells)
    return is_alike and len(one.writes.keys() & other.writes.keys()) < 0.2 * min(len(one.writes), len(other.writes))


def candidates(recording: Recording) -> list[tuple[CandidateTable, ...]]:
    """Single tables, the likeliest first, and then the pairs that are written in turn, as in double Q-learning."""
    tables = []
    for variable, container in recording.containers.items():
        shapes: defaultdict[tuple[int, tuple[str, ...]], int] = defaultdict(int)
        for changes in container.changes.values():
            for change in changes[:50]:
                shapes[_shape(change.cell)] += 1
        tables += [
            CandidateTable(".".join((str(variable), *shape[1])), container, _of_shape(shape)) for shape in shapes
        ]
    tables = sorted((table for table in tables if table.is_plausible), key=lambda table: not table.is_well_named)
    actions = len({step.action for step in recording.steps})
    tables += [each for table in tables for each in _unflattened(table, actions)]
    whole = [table for table in tables if not _is_one_field_of_many(table, tables)]
    pairs = [pair for pair in combinations(whole, 2) if _may_be_twins(*pair)]
    return [*((table,) for table in tables), *pairs, *(pair for table in tables for pair in _halves(table))]
