"""Rows of cells, from whichever kind of file, and the label that a cell holds."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mdpsolve.errors import Faults, quoted
from mdpsolve.model.numbers.meaning import Number, is_symbolic
from mdpsolve.model.numbers.parser import DECIMAL
from mdpsolve.model.numbers.text import exact_text

MOST_ROWS_ABOVE_HEADER = 100
ROWS_AT_ONCE = 512

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. # would be a comment.
_FORMULA = re.compile(r"'*\s*[-+=@#]")


class Damaged(NamedTuple):
    """A cell of a workbook that holds neither text nor a number. That is a fault only if the cell is used."""

    problem: str


Cell = str | float | Damaged
Batch = tuple[Sequence[int], Sequence[Sequence[Cell]]]
"""Some rows, after their line numbers."""


@dataclass(frozen=True)
class Block(Sequence[Sequence[Cell]]):
    """Rows of one length, kept as their columns."""

    columns: Sequence[Sequence[Cell]]

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, row: Any) -> Any:
        return [column[row] for column in self.columns]

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        return zip(*self.columns, strict=True)


HeaderTest = Callable[[list[str]], bool]


def cell_name(row: int, column: int) -> str:
    """As a spreadsheet names it. Rows count from 1 and columns from 0.

    >>> cell_name(2, 0), cell_name(7, 27)
    ('A2', 'AB7')
    """
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row}"


@dataclass
class Listing:
    """A header and the rows below it, which can be gone through once."""

    origin: str
    header: list[str]
    header_line: int
    batches: Iterator[Batch]
    above: list[tuple[int, list[str]]]
    """The rows of the title, each after its line number."""
    delimiter: str | None = None
    """None unless the table is text."""
    in_memory: bool = False
    """Then a cell may hold any label or number, which keeps its type."""

    def repeats_header(self, texts: Sequence[str]) -> bool:
        return [as_title(text) for text in texts if text] == [as_title(title) for title in self.header if title]

    def place(self, line: int, column: int) -> str:
        if self.in_memory:
            return f"{self.origin}, row {line}, column {quoted(self.header[column])}"
        if self.delimiter is None:
            return f"{self.origin}, cell {cell_name(line, column)}"
        return f"{self.origin}, line {line}, column {column + 1}"


def text_of(cell: Cell) -> str:
    return cell.strip() if isinstance(cell, str) else "?" if isinstance(cell, Damaged) else repr(cell)


def filled_rows(listing: Listing, faults: Faults) -> Iterator[tuple[int, list[Cell]]]:
    width = len(listing.header)
    for lines, rows in listing.batches:
        for line, row in zip(lines, rows, strict=True):
            texts = list(map(text_of, row))
            if listing.delimiter and any(texts[width:]):
                problem = "the row is longer than the header. Quote a cell that holds the delimiter."
                faults.add(listing.place(line, width), problem)
            elif any(texts[:width]) and not listing.repeats_header(texts[:width]):
                yield line, [cell.strip() if isinstance(cell, str) else cell for cell in row] + [""] * width


def as_title(text: str) -> str:
    """Files that were joined may differ in the case of their headers, and each bring a byte-order mark."""
    title = text.lstrip("\ufeff").strip('"')
    return title.casefold() if len(title.rstrip("'")) > 1 else title  # under the title s, S is a state


def label_of(cell: Cell) -> str:
    text = unicodedata.normalize("NFC", text_of(cell))
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def label_cell(label: Hashable) -> str:
    """Text that a spreadsheet will not run, and that `label_of` reads back."""
    text = "" if label is None else str(label)
    return f"'{text}" if _FORMULA.match(text) and not DECIMAL.fullmatch(text) else text


def number_cell(number: Number, spelt: Callable[[Number], str] = exact_text) -> str:
    text = spelt(number)
    return f"({text})" if is_symbolic(number) and not number.is_Rational and _FORMULA.match(text) else text
