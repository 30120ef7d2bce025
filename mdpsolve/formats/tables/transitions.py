"""The transition table: one row per outcome, under the header state,action,next_state,probability,reward.

A table may have millions of rows. They are taken a batch at a time and column by column, and only a batch that holds
something unusual is gone through row by row.
"""

import re
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from mdpsolve import progress
from mdpsolve.algebra.sparse import Array, objects, spans_of
from mdpsolve.errors import listed, quoted
from mdpsolve.formats.columns import Coder
from mdpsolve.formats.tables.cells import (
    ROWS_AT_ONCE,
    Batch,
    Block,
    Cell,
    Damaged,
    Listing,
    as_title,
    label_of,
    text_of,
)
from mdpsolve.formats.tables.local_numbers import LocalNumbers, looks_like_a_number
from mdpsolve.formats.tables.titles import take_settings
from mdpsolve.model.columns import Coded
from mdpsolve.model.draft import Draft
from mdpsolve.model.numbers.parser import DECIMAL
from mdpsolve.model.spelling import near_miss, synonym_of
from mdpsolve.notes import note

HEADER = "state,action,next_state,probability,reward"
_ENDS = ("state", "next_state")
_COLUMNS = ("state", "action", "next_state", "p", "reward", "cost")
_NOT_FOR_A_TABLE = ("terminal", "value", "gamma", "start", "objective")
_PANDAS_INDEX = "Unnamed: 0"
_MOST_FAULTS = 1000
_PLAIN_NAMES = re.compile(r"[\n!$-&(-~]*")
"""Lines of ASCII without spaces, quotes or #."""


def is_header(titles: list[str]) -> bool:
    return set(map(synonym_of, titles)) >= set(_ENDS)


def _columns(header: list[str], draft: Draft, line: int) -> dict[str, int]:
    columns: dict[str, int] = {}
    others = []
    for position, title in enumerate(header):
        name = synonym_of(title)
        if name in columns:
            draft.fault(f"the columns {listed([header[columns[name]], title])} mean the same. Keep one.", line)
        elif name in _COLUMNS:
            columns[name] = position
        elif meant := near_miss(title, _COLUMNS):
            draft.fault(f"unknown column {quoted(title)}. Did you mean {quoted(meant)}?", line)
        elif near_miss(title, _NOT_FOR_A_TABLE):
            draft.fault(f"a table cannot hold the column {quoted(title)}. Use an option of load, or YAML.", line)
        elif title and title != _PANDAS_INDEX:
            others.append(title)
    draft.payment_words.update({"reward", "cost"} & columns.keys())
    if others and not ({"action", "p"} <= columns.keys() and draft.payment_words):
        draft.fault(f"unknown column {listed(others)}, while a usual one is missing. Name them as in {HEADER}", line)
    draft.faults.raise_any()
    return columns


def _numbers(if_empty: str, cells: Sequence[Cell]) -> list[Cell]:
    return [(cell.strip() or if_empty) if isinstance(cell, str) else cell for cell in cells]


class _RowReader:
    def __init__(self, listing: Listing) -> None:
        self.listing, self.draft = listing, Draft(listing.origin, names_are_typed=True)
        self.draft.line_word = "row" if listing.in_memory else "line"
        self.at = _columns(listing.header, self.draft, listing.header_line)
        self.payment = "cost" if "cost" in self.at else "reward"
        self.needed = max(self.at.values()) + 1
        self.titled = max(position for position, title in enumerate(listing.header) if title) + 1
        self.label_columns = [self.at[name] for name in (*_ENDS, "action") if name in self.at]
        self.state_title = as_title(listing.header[self.at["state"]])
        self.suspects: set[Cell] = set()
        self.remarks: dict[str, int] = {}
        self.states = Coder(lambda cells: cells if self._are_plain(cells) else map(self._state, cells))
        self.actions = Coder(partial(map, self._action))
        self.chances, self.payments = Coder(partial(_numbers, "1")), Coder(partial(_numbers, "0"))
        self.coded: list[list[Array]] = [[np.zeros(0, dtype=np.intp)] for _ in range(6)]
        """The codes of the five columns, and then the lines, batch by batch."""

    def _label(self, cell: Cell) -> Hashable:
        return cell if self.listing.in_memory and not isinstance(cell, str) else label_of(cell)

    def _state(self, cell: Cell) -> Hashable:
        text = text_of(cell)
        if not text or text[0] == "#" or as_title(text) == self.state_title or isinstance(cell, Damaged):
            self.suspects.add(cell)
        return self._label(cell)

    def _action(self, cell: Cell) -> Hashable:
        if isinstance(cell, Damaged):
            self.suspects.add(cell)
        return self._label(cell) if text_of(cell) else None

    def _are_plain(self, cells: Sequence[Cell]) -> bool:
        """Whether each cell is a state's name as it stands, as in nearly all large models."""
        try:
            text = "\n".join(["", *cells, ""]).lower()  # type: ignore[list-item]
        except TypeError:
            return False
        is_suspect = "\n\n" in text or f"\n{self.state_title.lower()}\n" in text
        return not is_suspect and bool(_PLAIN_NAMES.fullmatch(text))

    def _codes(self, columns: Sequence[Sequence[Cell]]) -> list[Array]:
        names = "state", "action", "next_state", "p", self.payment
        coders = self.states, self.actions, self.states, self.chances, self.payments
        return [
            coder(columns[self.at[name]]) if name in self.at else coder([""]).repeat(len(columns[0]))
            for name, coder in zip(names, coders, strict=True)
        ]

    def take(self, lines: Sequence[int], rows: Sequence[Sequence[Cell]]) -> None:
        codes = None
        if isinstance(rows, Block) or self.needed <= min(map(len, rows)):
            columns = rows.columns if isinstance(rows, Block) else list(zip_longest(*rows, fillvalue=""))
            codes = self._codes(columns)
            suspect = self.suspects and not all(self.suspects.isdisjoint(columns[at]) for at in self.label_columns)
            if suspect or any(map(any, columns[self.titled :])):
                codes = None
        if codes is None and isinstance(rows, Block) and len(rows) > ROWS_AT_ONCE:
            for part in spans_of(np.append(np.arange(0, len(rows), ROWS_AT_ONCE), len(rows))):
                self.take(lines[part], Block([list(column[part]) for column in rows.columns]))
            return
        if codes is None:
            lines, rows = self._sifted(lines, rows)
            if not rows:
                return
            codes = self._codes(list(zip(*rows, strict=False)))
        numbers = np.arange(lines.start, lines.stop, lines.step) if isinstance(lines, range) else np.array(lines)
        for batches, batch in zip(self.coded, (*codes, numbers), strict=True):
            batches.append(batch)

    def _sifted(self, lines: Sequence[int], rows: Sequence[Sequence[Cell]]) -> Batch:
        kept = [(line, row) for line, row in zip(lines, rows, strict=True) if self._is_transition(line, row)]
        if len(self.draft.faults) > _MOST_FAULTS:
            self.draft.faults.raise_any()
        return [line for line, _ in kept], [row for _, row in kept]

    def _is_transition(self, line: int, row: Sequence[Cell]) -> bool:
        """Empty rows, comments and a repeated header are passed over. Any other row that is none is a fault."""
        texts, fault, place = list(map(text_of, row)), self.draft.faults.add, self.listing.place
        filled = [position for position, text in enumerate(texts) if text]
        if not filled or self.listing.repeats_header(texts[: self.titled]):
            return False
        if filled == [0] and texts[0].startswith("#") and "," not in texts[0] and ";" not in texts[0]:
            self._check_remark(line, texts)
            return False
        if self.listing.delimiter is None:  # in a workbook, remarks may stand beside the table
            is_remark = set(filled).isdisjoint(self.at.values())
            self._check_remark(line, texts if is_remark else texts[self.titled :])
            if is_remark:
                return False
        elif len(row) < self.needed or filled[-1] >= self.titled:
            hint = "Quote a cell that holds the delimiter, as a decimal comma does, and leave none out."
            self.draft.fault(f"the row has {len(row)} cells, but the header has {self.titled}. {hint}", line)
            return False
        for column in self.label_columns:
            if isinstance(cell := row[column], Damaged):
                fault(place(line, column), cell.problem)
                return False
            if not texts[column] and column != self.at.get("action"):
                fault(place(line, column), "the state or the next state is empty. Fill it in on every row.")
                return False
        if texts[self.at["state"]].startswith("#") and not self.listing.in_memory:
            self.remarks[label_of(row[self.at["state"]])] = line
        return True

    def _check_remark(self, line: int, texts: Sequence[str]) -> None:
        take_settings(self.draft, " ".join(filter(None, texts)), line, self.draft.place(line), (), only_gamma=True)

    def _read_numbers(self) -> tuple[Array, Array]:
        """The probabilities and the payments, by their codes."""
        local = LocalNumbers({*self.chances.meanings, *self.payments.meanings}, self.listing.delimiter)
        chances = objects(local.read(cell, is_probability=True) for cell in self.chances.meanings)
        return chances, objects(local.read(cell, is_probability=False) for cell in self.payments.meanings)

    def _check_numbers(self, name: str, distinct: Array, column: Sequence[Any]) -> None:
        if Damaged in map(type, distinct):
            for line, number in zip(self.draft.lines, column, strict=True):
                if isinstance(number, Damaged):
                    self.draft.faults.add(self.listing.place(line, self.at[name]), number.problem)

    def _check_title(self) -> None:
        """A title may hold a setting, or a transition that sorting has moved above the header."""
        for line, row in self.listing.above:
            text = " ".join(filter(None, row))
            take_settings(self.draft, text, line, self.listing.place(line, 0), self.states.meanings)
            if len(row) < self.needed or not all(row[column] for column in self.label_columns):
                continue
            names_a_state = any(label_of(row[self.at[name]]) in self.states.meanings for name in _ENDS)
            numbers = [row[self.at[name]] for name in ("p", self.payment) if name in self.at]
            if names_a_state or (numbers and all(map(DECIMAL.match, numbers))):
                problem = "this transition stands above the header. Move the header to the top, or delete the row."
                self.draft.faults.add(self.listing.place(line, self.at["state"]), problem)

    def finish(self) -> Draft:
        draft, states = self.draft, objects(self.states.meanings)
        chances, payments = self._read_numbers()
        meanings = states, objects(self.actions.meanings), states, chances, payments
        *codes, lines = (np.concatenate(self.coded.pop(0)) for _ in range(len(self.coded)))
        draft.fill(map(Coded, meanings, codes), lines)
        self._check_title()
        comments = self.remarks.keys() - draft.targets if self.remarks else set()
        for text, line in self.remarks.items():
            if text in comments:
                draft.fault(f"{quoted(text)} looks like a comment, which a table lacks. Delete the row or the #.", line)
        if None in self.actions.meanings and set(self.actions.meanings) != {None}:
            draft.require_all_or_no_actions([at for at, action in enumerate(draft.actions) if action is None])
        self._check_numbers("p", chances, draft.probabilities)
        self._check_numbers(self.payment, payments, draft.rewards)
        # What could not be read would come back as wrong sums and dead ends.
        draft.faults.raise_any()
        return draft


class _ExtraColumn:
    """It may hold remarks or count the rows, but other numbers may be meant as a second payment."""

    def __init__(self, column: int) -> None:
        self._column, self._counted, self._firsts = column, 0, {0, 1}
        self.has_numbers = False

    def take(self, rows: Sequence[Sequence[Cell]]) -> None:
        if self.has_numbers:
            return
        at = self._column
        given = rows.columns[at] if isinstance(rows, Block) else [row[at] for row in rows if at < len(row)]
        cells = list(filter(None, map(text_of, given)))
        low, self._counted = self._counted, self._counted + len(cells)
        self._firsts = {n for n in self._firsts if cells == list(map(str, range(n + low, n + self._counted)))}
        counts_rows = self._firsts and (len(cells) == len(rows) or len(cells) == sum(map(any, rows)))
        self.has_numbers = not counts_rows and any(map(looks_like_a_number, set(cells)))


def read_transitions(listing: Listing) -> Draft:
    reader = _RowReader(listing)
    unused = (column for column, title in enumerate(listing.header) if title and column not in reader.at.values())
    extras = {column: _ExtraColumn(column) for column in unused}
    for lines, rows in listing.batches:
        progress.report("reading lines", lines[0])
        reader.take(lines, rows)
        for extra in extras.values():
            extra.take(rows)
    for title in (listing.header[column] for column, extra in extras.items() if extra.has_numbers):
        note(f"{listing.origin}: the numbers in the column {quoted(title)} are not part of the model.")
    return reader.finish()
