"""A model whose states have cells: a map of its rules or, for a result, a heat map with arrows."""

import math

from mdpsolve.model.table import Table
from mdpsolve.render.drawing.board import Board, cell_marks
from mdpsolve.render.drawing.grid_rules import Place, Rules, moves_by_compass, places_of
from mdpsolve.render.drawing.heat_map import cell_values, result_marks, shades
from mdpsolve.render.drawing.neighbourhood import cut_note
from mdpsolve.render.drawing.phrases import Phrase, phrase
from mdpsolve.render.drawing.rule_map import rule_marks, rules_key
from mdpsolve.render.drawing.scene import Scene
from mdpsolve.render.drawing.subject import Subject
from mdpsolve.render.wording import LOOPING_NOTE

CELLS, MOST_CELLS = 625, 10_000


def looks_like_a_grid(table: Table) -> bool:
    """A few states at whole coordinates are more likely a graph that someone has laid out."""
    places = places_of(table)
    if places is None or (table.is_reward_process and len(places) < 12):
        return False
    area = math.prod(max(axis) - min(axis) + 1 for axis in zip(*places, strict=True))
    return moves_by_compass(table) or 12 <= len(places) >= area / 2


def suits_a_grid(subject: Subject) -> bool:
    """Without values, cells say nothing of a model whose actions are not moves."""
    has_results = subject.v is not None or subject.marked is not None
    return looks_like_a_grid(subject.table) and (has_results or moves_by_compass(subject.table))


def grid_scene(subject: Subject, places: list[Place], centre: int, limit: int | None) -> Scene:
    table, board = subject.table, Board(places, places[centre], limit or CELLS)
    states = list(board.states.values())
    key: list[Phrase] = []
    notes = []
    if subject.v is None and subject.marked is None:
        rules = Rules(table, places, states) if moves_by_compass(table) else None
        complete = bool(rules and rules.complete)
        marks = [*cell_marks(subject, board, {}, rules.pits if rules and complete else {})]
        if rules and complete:
            marks += rule_marks(subject, board, rules)
            key += rules_key(subject, rules)
        else:
            notes.append("The moves follow no simple rule, so they are not shown. The kind graph shows them.")
    else:
        values = (
            {} if subject.v is None or subject.live else {state: subject.v[table.states[state]] for state in states}
        )
        (texts, rounds), complete = cell_values(values), False
        marks = [*cell_marks(subject, board, shades(values), {}), *result_marks(subject, board, texts)]
        if subject.v is not None:
            how = ", rounded if it is long" if subject.live else ", rounded" * rounds
            key.append(phrase(f"Each cell shows {subject.meaning}{how}; darker is larger."))
        if subject.marked is not None and not table.is_reward_process:
            how = "Arrows show" if moves_by_compass(table) else "Below it stand"
            key.append(phrase(f"{how} all actions that are {subject.marked_are}."))
        if subject.looping:
            key.append(phrase(f"{LOOPING_NOTE} The mark is a thin arrow, or a star."))
    if any(not table.pairs(state) for state in states):
        key.append(phrase("A framed cell is a terminal."))
    if len(states) < len(places):
        notes.append(cut_note(table, centre, f"{len(states):,} of {len(places):,} states"))
    return Scene(board.width, board.height, marks, key, notes, complete and not notes)
