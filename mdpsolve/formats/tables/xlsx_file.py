"""A workbook as a model, a policy or payments: which of its sheets hold it, and in which form."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any

from mdpsolve.errors import MDPError, listed, quoted
from mdpsolve.formats.tables import payments, policies, transitions
from mdpsolve.formats.tables.cells import MOST_ROWS_ABOVE_HEADER, ROWS_AT_ONCE, Batch, HeaderTest, Listing, text_of
from mdpsolve.formats.tables.matrices import read_matrices
from mdpsolve.formats.tables.workbook import Sheet, read_sheets
from mdpsolve.formats.text_files import File
from mdpsolve.model.draft import Draft
from mdpsolve.model.spelling import near_miss, synonym_of
from mdpsolve.notes import note


def _batches(sheet: Sheet, first: int, width: int) -> Iterator[Batch]:
    for low in range(first, len(sheet.rows), ROWS_AT_ONCE):
        rows = sheet.rows[low : low + ROWS_AT_ONCE]
        yield sheet.lines[low : low + ROWS_AT_ONCE], [row + [""] * (width - len(row)) for row in rows]


def _listings(sheets: list[Sheet], is_header: HeaderTest) -> dict[str, Listing]:
    found = {}
    for sheet in sheets:
        for above, row in enumerate(sheet.rows[:MOST_ROWS_ABOVE_HEADER]):
            if is_header(header := list(map(text_of, row))):
                batches = _batches(sheet, above + 1, len(header))
                top = [
                    (line, list(map(text_of, row))) for line, row in zip(sheet.lines, sheet.rows[:above], strict=False)
                ]
                found[sheet.title] = Listing(sheet.origin, header, sheet.lines[above], batches, top)
                break
    return found


def _subjects(sheet: Sheet) -> set[str | None]:
    """Which parts of a model a sheet is about, by its title and by any header that names states."""
    rows = (list(map(text_of, row)) for row in sheet.rows[:MOST_ROWS_ABOVE_HEADER])
    header = next((row for row in rows if "state" in map(synonym_of, row)), [])
    return {near_miss(title, ("reward", "cost", "terminal")) for title in (sheet.title, *header) if sheet.rows}


def _note_unread_gamma(sheets: Iterable[Sheet], draft: Draft) -> None:
    for sheet in sheets if draft.gamma is None else ():
        cells = (text_of(cell) for row in sheet.rows[:MOST_ROWS_ABOVE_HEADER] for cell in row[:2])
        if any(synonym_of(text.partition("=")[0]) == "gamma" for text in cells if text not in draft.states):
            note(f"{sheet.origin}: its gamma is not read. Put that row above the model's header, or pass gamma.")


def read(file: File, sheet: str | Sequence[str] | None = None) -> Draft:
    sheets = read_sheets(file, sheet)
    tables = _listings(sheets, transitions.is_header)
    if not tables:
        draft = read_matrices(sheets, file.name)
        _note_unread_gamma(sheets, draft)
        return draft
    if len(tables) > 1:
        raise MDPError(f"{file.name} has a table on each of {listed(list(tables))}. Choose one with sheet= (--sheet).")
    draft = transitions.read_transitions(*tables.values())
    _note_unread_gamma((other for other in sheets if other.title not in tables), draft)
    leave_out = f"or leave this sheet out with sheet={quoted(*tables)} (--sheet)."
    for other in sheets:
        subjects = set() if other.title in tables else _subjects(other)
        # Beside a column of payments, a sheet of them is what its formulas look up.
        if subjects & {"reward", "cost"} and not draft.payment_words:
            problem = "a transition table takes its payments from a column of its own. Move them there"
            raise MDPError(f"{other.origin}: {problem}, {leave_out}")
        if sheet is not None and other.title not in tables:
            raise MDPError(f"{other.origin} would not be used, as {quoted(*tables)} holds a whole table. Leave it out.")
        if "terminal" in subjects:
            problem = "a workbook cannot mark terminals. Give a terminal no rows, and pay its value on the way to it"
            raise MDPError(f"{other.origin}: {problem}, {leave_out}")
    return draft


def _beside_the_model(file: File, name: str, is_header: HeaderTest, missing: str) -> Listing:
    """A workbook may hold the model too, so a sheet of this name comes first and transitions never count."""
    tables = _listings(read_sheets(file, None), lambda row: is_header(row) and not transitions.is_header(row))
    tables = {title: table for title, table in tables.items() if title.casefold() in (name, f"{name}s")} or tables
    if not tables:
        raise MDPError(f"{file.name}: no header with {missing}")
    if len(tables) > 1:
        raise MDPError(f"{file.name} has a table on each of {listed(list(tables))}. Name the {name}'s sheet {name!r}.")
    return next(iter(tables.values()))


def read_policy(file: File) -> dict[Hashable, Any]:
    return policies.read_policy(_beside_the_model(file, "policy", policies.is_header, policies.MISSING_HEADER))


def read_payments(file: File, what: str, actions: Collection[str]) -> list[payments.Entry]:
    listing = _beside_the_model(file, what, payments.is_header, payments.MISSING_HEADER)
    return payments.read_entries(listing, what, actions)
