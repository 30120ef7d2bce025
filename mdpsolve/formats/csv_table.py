"""The transition table: one row per outcome, under the header state,action,next_state,probability,reward."""

import csv
import io
import re
import unicodedata
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import islice

from mdpsolve import progress
from mdpsolve.errors import MDPError, listed, quoted
from mdpsolve.model.draft import Draft
from mdpsolve.model.number_text import exact_text
from mdpsolve.model.numbers import Number, is_symbolic
from mdpsolve.model.parser import DECIMAL, MOST_DIGITS
from mdpsolve.model.spelling import near_miss, synonym_of
from mdpsolve.model.table import Table

_COLUMNS = ("state", "action", "next_state", "p", "reward", "cost")
_NOT_FOR_A_TABLE = ("terminal", "value", "gamma", "start", "objective")
_HEADER = "state,action,next_state,probability,reward"
_MOST_LINES_ABOVE_HEADER = 20
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
# 1,234 and 1.234 are a thousand and more in one country, and little over one in the next.
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}%?")
_ACCOUNTANTS_NEGATIVE = re.compile(r"\(\s*[0-9.,]+%?\s*\)")
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. # would be a comment.
_FORMULA = re.compile(r"'*[-+=@#]")


def _records(text: str, delimiter: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line."""
    csv.field_size_limit(max(csv.field_size_limit(), 3 * MOST_DIGITS))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise MDPError(f"{file}, line {reader.line_num}: {error}. Look for a quote that is not closed.") from None


def _delimiter_and_header_line(text: str, file: str) -> tuple[str, int]:
    """The header is the first row that names two of our columns, and its delimiter is the file's."""
    for number, line in enumerate(islice(io.StringIO(text[:100_000], newline=""), _MOST_LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            if {synonym_of(cell) for cell in line.split(delimiter)} >= {"state", "next_state"}:
                return delimiter, number
    raise MDPError(f"{file}: no header with 'state' and 'next_state' was found. Start the table with {_HEADER}")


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
        elif title:
            others.append(title)
    draft.payment_words.update({"reward", "cost"} & columns.keys())
    if others and not ({"action", "p"} <= columns.keys() and draft.payment_words):
        draft.fault(f"unknown column {listed(others)}, while a usual one is missing. Name them as in {_HEADER}", line)
    draft.faults.raise_any()
    return columns


def _label(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_csv(text: str, file: str) -> Draft:
    draft, text = Draft(file), unicodedata.normalize("NFC", text)
    delimiter, header_line = _delimiter_and_header_line(text, file)
    title = "".join(islice(io.StringIO(text, newline=""), header_line - 1))
    records = _records("\n" * (header_line - 1) + text[len(title) :], delimiter, file)
    header = next(records)[1]
    columns = _columns(header, draft, header_line)
    width = max(columns.values()) + 1
    last_titled = max(position for position, title in enumerate(header) if title)
    state, next_state, action, chance = (columns.get(name) for name in ("state", "next_state", "action", "p"))
    payment = columns.get("reward", columns.get("cost"))
    assert state is not None and next_state is not None
    label, shared = cache(_label), cache(str)  # equal cells become one object
    unnamed, remarks = [], {}
    for line, cells in records:
        if not line % 8192:
            progress.report("reading lines", line)
        if len(cells) < width or any(cells[last_titled + 1 :]):
            hint = "Quote a cell that holds the delimiter, as a decimal comma does, and leave none out."
            draft.fault(f"the row has {len(cells)} cells, but the header has {last_titled + 1}. {hint}", line)
        elif not (cells[state] and cells[next_state]):
            draft.fault("the state or the next state is empty. Fill it in on every row.", line)
        elif cells != header:
            if cells[0].startswith("#"):
                remarks[cells[0]] = line
            named = action is not None and cells[action]
            if not named:
                unnamed.append(len(draft.sources))
            draft.add(
                label(cells[state]),
                label(named) if named else None,
                label(cells[next_state]),
                shared(cells[chance]) or 1 if chance is not None else 1,
                shared(cells[payment]) or 0 if payment is not None else 0,
                line,
            )
    for cell in remarks.keys() - draft.targets if remarks else ():
        draft.fault(f"{quoted(cell)} looks like a comment, which CSV lacks. Delete the row, or the #.", remarks[cell])
    draft.require_all_or_no_actions(unnamed)
    if delimiter != ",":
        _read_decimal_commas(draft, delimiter)
    if "(" in text:
        for outcome, cell in enumerate(draft.rewards):
            if _ACCOUNTANTS_NEGATIVE.fullmatch(str(cell)):
                draft.outcome_fault(
                    outcome, f"{quoted(cell)} may be a negative number. Use a minus sign, or no brackets."
                )
    return draft


def _read_decimal_commas(draft: Draft, delimiter: str) -> None:
    """Where commas do not part the cells they may mark decimals. The unambiguous numbers say if they do."""
    texts = {cell for cell in (*draft.probabilities, *draft.rewards) if isinstance(cell, str)}
    marks = {mark for cell in texts if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ",." if mark in cell}
    # Semicolons are what a spreadsheet writes where the comma marks decimals, so a point is not trusted there.
    decimal_mark = marks.pop() if len(marks) == 1 else "." if not marks and delimiter != ";" else None
    for column in (draft.probabilities, draft.rewards):
        for outcome, cell in enumerate(column):
            if not isinstance(cell, str):
                continue
            if _MAYBE_THOUSANDS.fullmatch(cell) and (decimal_mark is None or decimal_mark not in cell):
                problem = f"{quoted(cell)} could have decimals or thousands. Add a 0 to decimals, or drop the mark."
                draft.outcome_fault(outcome, problem)
            column[outcome] = _DECIMAL_COMMA.sub(".", cell) if cell.count(",") == 1 and "." not in cell else cell


def _label_cell(label: Hashable) -> str:
    text = "" if label is None else str(label)
    return f"'{text}" if _FORMULA.match(text) and not DECIMAL.fullmatch(text) else text


def _number_cell(number: Number) -> str:
    text = exact_text(number)
    return f"({text})" if is_symbolic(number) and _FORMULA.match(text) else text


def write_csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    text.write((_HEADER if table.objective == "max" else _HEADER.replace("reward", "cost")) + "\r\n")
    label, number = _label_cell, cache(_number_cell)
    for pair, (state, action) in enumerate(zip(table.owner, table.actions, strict=True)):
        writer.writerows(
            (label(table.states[state]), label(action), label(next_state), number(chance), number(reward))
            for next_state, chance, reward in table.outcomes(pair)
        )
    return text.getvalue()
