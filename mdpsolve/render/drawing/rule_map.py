"""A grid's rules as a picture: the usual ones in its key, and the exceptions in their cells."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from mdpsolve.render.drawing.board import SIDE, Board, fitted
from mdpsolve.render.drawing.grid_rules import Place, Rules
from mdpsolve.render.drawing.phrases import Phrase, Run, number, phrase, shortened, statement
from mdpsolve.render.drawing.scene import (
    ACCENT,
    Curve,
    Mark,
    Text,
    straight,
    towards,
)
from mdpsolve.render.drawing.subject import Subject


def rule_marks(subject: Subject, board: Board, rules: Rules) -> Iterator[Mark]:
    table, letter = subject.table, subject.payment[0]

    def lines(place: Place, texts: Sequence[Phrase]) -> Iterator[Text]:
        for row, text in enumerate(texts):
            yield fitted(text, board.point(place, 0, 6 * (len(texts) - 1) - 12 * row - 1), 11, SIDE - 16)

    def leading_to(target: int, reward: object) -> list[Phrase]:
        return [statement(letter, reward), phrase("to ", shortened(subject.state_name(target), 12))]

    for place in product(board.columns, board.rows):
        state = board.states.get(place)
        if state is None:
            yield from lines(place, leading_to(*rules.pits[place]) if place in rules.pits else [])
        elif state in rules.jumps:
            prize = [phrase("entry: ", number(rules.prizes[state]))] if state in rules.prizes else []
            yield from lines(place, prize + leading_to(*rules.jumps[state]))
            yield from _jump_arrow(board, place, board.places[rules.jumps[state][0]])
        else:
            texts = [statement(letter, rules.prizes[state])] if state in rules.prizes else []
            yield from lines(
                place, texts + [statement("v", table.terminal_value[state])] * bool(table.terminal_value[state] != 0)
            )


def _jump_arrow(board: Board, start: Place, end: Place) -> Iterator[Curve]:
    """It keeps to the edges of the cells, where no text is."""
    if end not in board.states:
        return
    side, lane = 1 if end[0] >= start[0] else -1, SIDE / 2 - 4
    corners = [board.point(start, side * 14, -19), board.point(start, side * lane, -19)]
    if end[0] == start[0]:
        corners += [board.point(end, side * lane, -19), tip := board.point(end, side * 12, -19)]
    else:
        floor = board.point((start[0], end[1]), side * lane, -lane)
        corners += [floor, board.point(end, 4, -lane), tip := board.point(end, 4, -14)]
    corners[-1] = towards(tip, corners[-2], 6.5)
    points = [corners[0]]
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        arrive, leave = (towards(corner, other, min(5, math.dist(corner, other))) for other in (before, after))
        points += [*straight(points[-1], arrive)[1:], corner, corner, leave]
    yield Curve([*points, *straight(points[-1], corners[-1])[1:]], tip, ACCENT, 1.2)


def rules_key(subject: Subject, rules: Rules) -> Iterator[Phrase]:
    table, (letter, payment) = subject.table, subject.payment
    actions = [subject.names.actions[action] for action in dict.fromkeys(table.actions)]
    yield phrase(f"The actions are {', '.join(actions)}.")
    if rules.ahead not in (1, None):
        yield phrase(
            "A move goes as meant with probability ",
            number(rules.ahead),
            ", and to each side with ",
            number(rules.aside),
            ".",
        )
    if rules.step is not None:
        unless = ", unless the cell that it enters shows another." if rules.prizes or rules.pits else "."
        yield phrase(f"A move has the {payment} ", number(rules.step), unless)
    if rules.bump is not None:
        yield phrase(f"A move into a wall or the edge stays put, with the {payment} ", number(rules.bump), ".")
    if rules.jumps:
        yield phrase(
            "From a cell that names another, every action leads there, with the ",
            f"{payment} ",
            Run(letter, "italic"),
            ".",
        )
    if rules.pits:
        yield phrase("A pale grey cell sends whoever enters it to the cell that it names.")
