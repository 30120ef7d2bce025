"""A model whose states have cells: a map of its rules or, for a result, a heat map with arrows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import sympy as sp

from mdpsolve.model.table import Table
from mdpsolve.render.algebraic import approximate
from mdpsolve.render.drawing.fonts import width_of
from mdpsolve.render.drawing.grid_rules import Place, Rules, direction_of, moves_by_compass, places_of
from mdpsolve.render.drawing.neighbourhood import cut_note
from mdpsolve.render.drawing.phrases import Phrase, Run, decimal, exact, number, phrase, shortened, statement
from mdpsolve.render.drawing.scene import (
    ACCENT,
    INK,
    PAPER,
    Curve,
    Mark,
    Point,
    Scene,
    Shape,
    Tag,
    Text,
    straight,
    towards,
)
from mdpsolve.render.drawing.subject import Subject
from mdpsolve.render.wording import LOOPING_NOTE

CELLS, MOST_CELLS = 625, 10_000
_SIDE, _LONGEST_VALUE = 64.0, 7
_PALEST, _DEEPEST = (255, 255, 255), (126, 176, 222)  # black text is legible on both
_LINES, _WALL, _PIT = "#777777", "#555555", "#d9d9d9"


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


def shades(values: Mapping[int, sp.Expr]) -> dict[int, str]:
    """Larger is darker, so that the order survives printing in grey. Infinite values take the two ends."""
    numbers = {state: value for state, value in values.items() if not value.free_symbols}
    finite = {state: approximate(v) for state, v in numbers.items() if v.is_finite}
    low, high = min(finite.values(), default=0), max(finite.values(), default=0)

    def shade(state: int) -> str:
        share = float((finite[state] - low) / ((high - low) or 1)) if state in finite else numbers[state] == sp.oo
        return "#" + "".join(f"{round(a + share * (b - a)):02x}" for a, b in zip(_PALEST, _DEEPEST, strict=True))

    return {state: shade(state) if len(numbers) == len(values) else PAPER for state in values}


def cell_values(values: Mapping[int, sp.Expr]) -> tuple[dict[int, Phrase], bool]:
    """All exact or, if one is too long, all rounded, as a mixture is hard to compare. Also says if they are rounded."""
    texts = {state: exact(value, _LONGEST_VALUE) for state, value in values.items()}
    rounds = any(text is None and not values[state].free_symbols for state, text in texts.items())
    numbers = {s: approximate(v) for s, v in values.items() if rounds and v.is_number and v.is_finite}
    largest = max(map(abs, numbers.values()), default=0)
    places = 3 if largest < 10 else 1 if largest < 1000 else 0

    def rounded(value: sp.Rational) -> Phrase:
        if not sp.Rational(1, 20) < largest < 10**6:
            return decimal(value, 3)
        return phrase(f"{float(value):z.{places}f}".replace("-", "−"))

    return {state: rounded(numbers[state]) if state in numbers else number(values[state]) for state in values}, rounds


def choice_text(subject: Subject, pairs: Sequence[int]) -> str:
    """The chosen actions that no arrow can show."""
    names = [subject.action_name(pair) for pair in pairs if not direction_of(subject.table.actions[pair])]
    return shortened(", ".join(names), 14)


def _fitted(text: Phrase, centre: Point, size: float, room: float, tag: Tag | None = None) -> Text:
    return Text(text, centre, min(size, room / (width_of(text) or 1)), tag=tag, room=room)


class _Board:
    """The cells that are shown: all of them, or a window around one."""

    def __init__(self, places: list[Place], centre: Place, limit: int) -> None:
        (left, right), (bottom, top) = ((min(axis), max(axis)) for axis in zip(*places, strict=True))
        wide, tall = right - left + 1, top - bottom + 1
        columns = min(wide, max(math.isqrt(limit), limit // tall))
        rows = min(tall, limit // columns)
        left = min(max(centre[0] - columns // 2, left), right - columns + 1)
        bottom = min(max(centre[1] - rows // 2, bottom), top - rows + 1)
        self.columns, self.rows = range(left, left + columns), range(bottom, bottom + rows)
        self.places = places
        self.states = {(x, y): state for state, (x, y) in enumerate(places) if x in self.columns and y in self.rows}
        self.width, self.height = _SIDE * columns, _SIDE * rows

    def point(self, place: Place, across: float = 0, up: float = 0) -> Point:
        """Offsets from the middle of a cell are in points."""
        return _SIDE * (place[0] - self.columns[0] + 0.5) + across, _SIDE * (self.rows[-1] - place[1] + 0.5) - up


def _is_start(table: Table, state: int) -> bool:
    """Where an episode may start almost anywhere, marking each such cell would only clutter."""
    return table.states[state] in table.start and len(table.start) <= max(len(table.states) // 4, 1)


def _cells(subject: Subject, board: _Board, fills: Mapping[int, str], pits: Mapping[Place, object]) -> Iterator[Mark]:
    table = subject.table
    for place in product(board.columns, board.rows):
        state = board.states.get(place)
        fill = (_PIT if place in pits else _WALL) if state is None else fills.get(state, PAPER)
        yield Shape(
            "box",
            board.point(place),
            _SIDE,
            _SIDE,
            fill,
            _LINES,
            0.5,
            tag=None if state is None else Tag("shade", state),
        )
    yield Shape("box", (board.width / 2, board.height / 2), board.width, board.height, None, INK, 1.3)
    arrows = subject.marked and any(map(direction_of, set(table.actions)))
    for place, state in board.states.items():
        if not table.pairs(state):
            yield Shape("box", board.point(place), _SIDE - 5, _SIDE - 5, None, INK, 1.0)
        # The name keeps to its corner, clear of the arrow that points up.
        room = _SIDE / 2 - 9 if arrows else _SIDE - 10
        name = _fitted(phrase(shortened(subject.state_name(state), 9 if room < 30 else 16)), (0, 0), 9, room)
        yield name._replace(centre=board.point(place, 5 - _SIDE / 2 + name.width / 2, _SIDE / 2 - 9), colour="#333333")
        if _is_start(table, state):
            yield Text(phrase(Run("start", "italic")), board.point(place, 14 - _SIDE / 2, 9 - _SIDE / 2), 9)


def _arrow(start: Point, tip: Point, pair: int, thin: bool) -> Curve:
    weight, head = (0.5, 4.0) if thin else (1.7, 6.5)
    return Curve(straight(start, towards(tip, start, head)), tip, ACCENT, weight, tag=Tag("on", pair))


def _results(subject: Subject, board: _Board, texts: Mapping[int, Phrase]) -> Iterator[Mark]:
    table = subject.table
    for place, state in board.states.items():
        pairs = table.pairs(state) if subject.marked is not None and not table.is_reward_process else range(0)
        steps = {pair: step for pair in pairs if (step := direction_of(table.actions[pair]))}
        yield _fitted(texts.get(state, ()), board.point(place), 12, 30 if steps else _SIDE - 10, Tag("value", state))
        for pair, (across, up) in steps.items():
            near, far = 17 if across else 11, 30 if across else 26
            yield _arrow(
                board.point(place, near * across, near * up),
                board.point(place, far * across, far * up),
                pair,
                subject.can_loop(pair),
            )
        if len(steps) < len(pairs):
            text = phrase(Run(choice_text(subject, [pair for pair in pairs if pair in subject.chosen]), "italic"))
            crowded = steps or _is_start(table, state)
            where, room = (board.point(place, 18, -22), 22) if crowded else (board.point(place, 0, -18), _SIDE - 10)
            yield _fitted(text, where, 12, room, Tag("choice", state))._replace(colour=ACCENT)


def _rules(subject: Subject, board: _Board, rules: Rules) -> Iterator[Mark]:
    table, letter = subject.table, subject.payment[0]

    def lines(place: Place, texts: Sequence[Phrase]) -> Iterator[Text]:
        for row, text in enumerate(texts):
            yield _fitted(text, board.point(place, 0, 6 * (len(texts) - 1) - 12 * row - 1), 11, _SIDE - 16)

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


def _jump_arrow(board: _Board, start: Place, end: Place) -> Iterator[Curve]:
    """It keeps to the edges of the cells, where no text is."""
    if end not in board.states:
        return
    side, lane = 1 if end[0] >= start[0] else -1, _SIDE / 2 - 4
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


def _rules_key(subject: Subject, rules: Rules) -> Iterator[Phrase]:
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


def grid_scene(subject: Subject, places: list[Place], centre: int, limit: int | None) -> Scene:
    table, board = subject.table, _Board(places, places[centre], limit or CELLS)
    states = list(board.states.values())
    key: list[Phrase] = []
    notes = []
    if subject.v is None and subject.marked is None:
        rules = Rules(table, places, states) if moves_by_compass(table) else None
        complete = bool(rules and rules.complete)
        marks = [*_cells(subject, board, {}, rules.pits if rules and complete else {})]
        if rules and complete:
            marks += _rules(subject, board, rules)
            key += _rules_key(subject, rules)
        else:
            notes.append("The moves follow no simple rule, so they are not shown. The kind graph shows them.")
    else:
        values = (
            {} if subject.v is None or subject.live else {state: subject.v[table.states[state]] for state in states}
        )
        (texts, rounds), complete = cell_values(values), False
        marks = [*_cells(subject, board, shades(values), {}), *_results(subject, board, texts)]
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
