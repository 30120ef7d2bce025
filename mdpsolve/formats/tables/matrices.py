"""A model as one from/to matrix per action, each on a sheet of its own or several on one.

    run     good  worn  reward
    good    0.75  0.25  4
    worn          1     1

Payments stand in such a column, in a from/to matrix named like "run reward", or in a states-by-actions matrix named
"reward". All that are given add up.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from mdpsolve.errors import MDPError, did_you_mean, listed, quoted
from mdpsolve.formats.tables.cells import Cell, Damaged, cell_name, label_of
from mdpsolve.formats.tables.local_numbers import LocalNumbers
from mdpsolve.formats.tables.transitions import HEADER
from mdpsolve.formats.tables.workbook import Sheet
from mdpsolve.model.draft import Draft
from mdpsolve.model.numbers import NumberLike, add, exact
from mdpsolve.model.parser import DECIMAL
from mdpsolve.model.spelling import squashed, synonym_of

_NO_NAME = re.compile(r"(from|current)?(states?|s)?(to|next)?(states?|s|actions?|a)?")
_TRANSPOSED = re.compile(r"(to|next)(states?)?(from|current)(states?)?")
_UNNAMED_SHEET = re.compile(r"(sheet|tabelle|feuille|feuil|hoja|foglio|blad|planilha|folha|arkusz|ark|list|лист)\d*")
_TOTALS = ("sum", "total", "rowsum", "check")
_LONGEST_NAME = 200
_PAYMENT_WORD = r"((?i:rewards?|costs?))"
_PAYMENT_NAME = re.compile(rf"(?:{_PAYMENT_WORD}[\s_:(-]+|([RC])[_(])(.+?)\)?|(.+?)[\s_:(-]+{_PAYMENT_WORD}\)?")
_MOVES_NAME = re.compile(r"P[_(](.+?)\)?")


@dataclass
class _Matrix:
    sheet: Sheet
    left: int
    line: int
    name: str
    """From its corner or the line above, and in the end perhaps from its sheet."""
    columns: list[str]
    rows: list[tuple[int, list[Cell]]] = field(default_factory=list)

    def place(self, line: int | None = None, column: int = 0) -> str:
        return f"{self.sheet.origin}, cell {cell_name(line or self.line, self.left + column)}"

    @property
    def states(self) -> list[str]:
        return [label_of(row[0]) for _, row in self.rows]

    def pays(self) -> tuple[str, str | None] | None:
        """For a matrix of payments, "reward" or "cost", and the action unless it is for all."""
        if word := _payment_word(self.name):
            return word, None
        match = _PAYMENT_NAME.fullmatch(self.name) if len(self.name) <= _LONGEST_NAME else None
        return match and (synonym_of(match[1] or match[2] or match[5]) or "reward", match[3] or match[4])


def _payment_word(title: str) -> str | None:
    """Not the short synonyms, as an action or a state may well be named R or C."""
    word = squashed(title).removesuffix("s").removeprefix("expected").replace("payoff", "reward")
    return word if word in ("reward", "cost") else None


def _strips(sheet: Sheet) -> Iterator[tuple[int, list[tuple[int, list[Cell]]]]]:
    """Matrices may stand side by side, with an empty column between them. Gives each one's first column and rows."""
    rows = list(zip(sheet.lines, sheet.rows, strict=True))
    used = sorted({column for row in sheet.rows for column, cell in enumerate(row) if cell != ""})
    for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0]):
        columns = [column for _, column in run]
        rows = [(line, row) for line, row in rows if len(row) > columns[0]]
        yield columns[0], [(line, row[columns[0] : columns[-1] + 1]) for line, row in rows]


def _matrices_in(sheet: Sheet, left: int, rows: list[tuple[int, list[Cell]]], draft: Draft) -> list[_Matrix]:
    found: list[_Matrix] = []
    title, columns = "", set[str]()
    for line, row in rows:
        if not (filled := [cell for cell in row if cell != ""]):
            continue
        corner = label_of(row[0])
        if corner in columns and corner:
            found[-1].rows.append((line, row))
        elif len(filled) == 1 and (corner or synonym_of(label_of(filled[0])) == "next_state"):
            title = corner or title
            continue
        elif found and not title and not _heads_a_matrix(corner, row[1:], columns):
            found[-1].rows.append((line, row))
        else:
            if _TRANSPOSED.fullmatch(squashed(corner)):
                problem = "rows must be 'from' and columns 'to'. Transpose it, or mend its corner."
                raise MDPError(f"{sheet.origin}, cell {cell_name(line, left)}: {problem}")
            name = title if _NO_NAME.fullmatch(squashed(corner)) and squashed(corner) not in ("a", "next") else corner
            found.append(_Matrix(sheet, left, line, name, list(map(label_of, row[1:]))))
            columns = set(found[-1].columns)
        title = ""
        for column, cell in enumerate(row[:1] if found[-1].rows else row):
            if isinstance(cell, Damaged):
                draft.faults.add(found[-1].place(line, column), cell.problem)
    return found


def _heads_a_matrix(corner: str, cells: Sequence[Cell], columns_above: set[str]) -> bool:
    labels = [label_of(cell) for cell in cells if cell != ""]
    if not corner or _payment_word(corner):
        return len(set(labels)) == len(labels) and not any(isinstance(cell, float) for cell in cells)
    states = {label for label in columns_above if label and not _is_extra(label)}
    return len(set(labels)) == len(labels) and states <= set(labels)


def _is_extra(title: str) -> bool:
    return bool(_payment_word(title)) or squashed(title) in _TOTALS


def _holds_numbers(matrix: _Matrix) -> bool:
    cells = (cell for _, row in matrix.rows for cell in row[1:])
    return any(not isinstance(cell, str) or DECIMAL.match(cell) for cell in cells)


def _matrices(sheets: Sequence[Sheet], draft: Draft) -> list[_Matrix]:
    """Sheets of prose are passed over. Numbers that make no matrix are a fault, as they may be a lost action."""
    matrices = []
    for sheet in sheets:
        found = [matrix for strip in _strips(sheet) for matrix in _matrices_in(sheet, *strip, draft)]
        found = [m for m in found if _holds_numbers(m) or not set(m.columns).isdisjoint(filter(None, m.states))]
        if len(found) == 1 and not (_UNNAMED_SHEET.fullmatch(squashed(sheet.title)) or _payment_word(sheet.title)):
            found[0].name = label_of(sheet.title)
        matrices += found
    for matrix in matrices:
        if named := _MOVES_NAME.fullmatch(matrix.name):
            matrix.name = named[1]
    # On a sheet of payments, a matrix may be named by its action alone.
    uses = Counter(matrix.sheet.title for matrix in matrices)
    actions = {matrix.name for matrix in matrices if not _payment_word(matrix.sheet.title)}
    for matrix in matrices:
        if (word := _payment_word(matrix.sheet.title)) and not matrix.pays():
            is_for_one = matrix.name and (matrix.name in actions or uses[matrix.sheet.title] > 1)
            matrix.name = f"{word} {matrix.name}" if is_for_one else word
    return matrices


class _Reader:
    def __init__(self, matrices: list[_Matrix], draft: Draft) -> None:
        self.draft = draft
        self.local = LocalNumbers({cell for m in matrices for _, row in m.rows for cell in row[1:]}, None)
        self.moves = [matrix for matrix in matrices if not matrix.pays()]
        self.deciding = dict.fromkeys(
            state for m in self.moves for state in m.states if squashed(state) not in _TOTALS or state in m.columns
        )
        self.actions = [matrix.name for matrix in self.moves]
        # By action, state and next state, where None stands for any.
        self.payments: dict[tuple[str | None, str, str | None], list[NumberLike]] = {}

    def entries(self, matrix: _Matrix) -> Iterator[tuple[int, str, list[tuple[int, str, Cell]]]]:
        """Each row's line and state, and its filled cells with their columns and titles."""
        fault, seen = self.draft.faults.add, set()
        for column, title in enumerate(matrix.columns, 1):
            if title and title in seen:
                fault(matrix.place(column=column), f"{quoted(title)} heads two columns. Merge them.")
            seen.add(title)
        lines: dict[str, int] = {}
        for (line, row), state in zip(matrix.rows, matrix.states, strict=True):
            if squashed(state) in _TOTALS and state not in self.deciding:
                continue
            if not state:
                fault(matrix.place(line), "the row has no state. Name it, or delete the row.")
            elif lines.setdefault(state, line) != line:
                fault(matrix.place(line), f"{quoted(state)} is also in row {lines[state]}. Keep one.")
            else:
                yield line, state, list(self._cells(matrix, line, row))

    def _cells(self, matrix: _Matrix, line: int, row: list[Cell]) -> Iterator[tuple[int, str, Cell]]:
        for column, cell in enumerate(row[1:], 1):
            title = matrix.columns[column - 1] if column <= len(matrix.columns) else ""
            if cell == "" or (title not in self.deciding and squashed(title) in _TOTALS):
                continue
            if not title:
                self.draft.faults.add(matrix.place(line, column), "the column has no heading. Add one, or delete it.")
                continue
            is_probability = not (matrix.pays() or self._payment_column(title))
            number = self.local.read(cell, is_probability=is_probability)
            if isinstance(number, Damaged):
                self.draft.faults.add(matrix.place(line, column), number.problem)
            else:
                yield column, title, number

    def _payment_column(self, title: str) -> str | None:
        return None if title in self.deciding else _payment_word(title)

    def check_moves(self) -> None:
        states = {title for matrix in self.moves for title in matrix.columns}
        for position, matrix in enumerate(self.moves):
            if states.isdisjoint(matrix.states):
                problem = (
                    f"these cells are neither a from/to matrix nor a table under the header {HEADER}. "
                    "Mend their headings, or name the model's sheets with sheet= (--sheet)."
                )
                self.draft.faults.add(matrix.place(), problem)
            elif len(self.moves) > 1 and (not matrix.name or matrix.name in self.actions[:position]):
                problem = "the matrix needs an action of its own. Write its name in this corner, or as the sheet's."
                self.draft.faults.add(matrix.place(), problem)
        self.draft.faults.raise_any()

    def read_payments(self, matrix: _Matrix, word: str, action: str | None) -> None:
        self.draft.payment_words.add(word)
        states = {*self.deciding, *(title for moves in self.moves for title in moves.columns)}
        if action is not None and action not in self.actions:
            hint = did_you_mean(action, self.actions)
            raise MDPError(f"{matrix.place()}: there is no matrix for the action {quoted(action)}.{hint}")
        titles = {t for t in matrix.columns if t in states or t in self.actions or not _is_extra(t)} - {""}
        by_action = action is None and titles <= set(self.actions)
        if titles and by_action == (titles <= states):
            raise MDPError(
                f"{matrix.place()}: the headings {listed(sorted(titles))} must be either actions or next states. "
                "Mend them, or add a column 'reward' to each action's matrix."
            )
        for line, state, cells in self.entries(matrix):
            if state not in states:
                hint = did_you_mean(state, states)
                self.draft.faults.add(matrix.place(line), f"the model has no state {quoted(state)}.{hint}")
            elif state not in self.deciding and any(exact(number) != 0 for _, _, number in cells):
                self.draft.faults.add(matrix.place(line), f"{quoted(state)} is never left, so it pays nothing.")
            for _, title, number in cells:
                if title not in titles:
                    self.payments.setdefault((action, state, None), []).append(number)
                else:
                    key = (title, state, None) if by_action else (action, state, title)
                    self.payments.setdefault(key, []).append(number)

    def read_moves(self, matrix: _Matrix) -> None:
        for line, state, cells in self.entries(matrix):
            self.draft.states.setdefault(state, None)
            own = [number for _, title, number in cells if self._payment_column(title)]
            self.draft.payment_words.update(filter(None, (self._payment_column(title) for _, title, _ in cells)))
            moves = [(to, number) for _, to, number in cells if number != "0" and not self._payment_column(to)]
            if cells and not moves:
                problem = "the row has no probability above 0. Leave it blank if the action is not available here"
                self.draft.faults.add(matrix.place(line), f"{problem}, or put 1 under {quoted(state)} to stay.")
            for to, chance in moves:
                keys = ((action, state, target) for action in (matrix.name, None) for target in (to, None))
                paid = own + [number for key in keys for number in self.payments.get(key, ())]
                payment = paid[0] if len(paid) == 1 else add(*map(exact, paid))
                self.draft.add(state, matrix.name or None, to, chance, payment, line)


def read_matrices(sheets: Sequence[Sheet], name: str) -> Draft:
    draft = Draft(name)
    matrices = _matrices(sheets, draft)
    reader = _Reader(matrices, draft)
    if not reader.moves:
        raise MDPError(
            f"{name}: no model was found. Give a table under the header {HEADER}, "
            "or for each action a matrix with the states down its left side and the next states along its top."
        )
    reader.check_moves()
    for matrix in matrices:
        if pays := matrix.pays():
            reader.read_payments(matrix, *pays)
    for matrix in reader.moves:
        reader.read_moves(matrix)
    draft.faults.raise_any()
    return draft
