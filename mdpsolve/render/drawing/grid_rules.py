"""How a grid works, read back from its outcomes: the usual moves and rewards, and the cells that differ."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import Any

from mdpsolve.model.numbers import add, is_symbolic, multiply
from mdpsolve.model.table import Table
from mdpsolve.render.drawing.neighbourhood import outcomes_of

Place = tuple[int, int]
"""Across and up."""
Arrival = tuple[int, Any]
"""A state and a reward."""

_SAMPLE = 200
_NAMES = {(0, 1): "up north n u ↑", (0, -1): "down south s d ↓", (-1, 0): "left west w l ←", (1, 0): "right east e r →"}
_DIRECTIONS = {name: step for step, names in _NAMES.items() for name in names.split()}


def _named_direction(action: object) -> Place | None:
    return _DIRECTIONS.get(str(action).lower())


def directions(table: Table) -> dict[Hashable, Place]:
    """The actions that are named for a direction, unless the positions put that direction elsewhere."""
    named = {action: step for action in set(table.actions) if (step := _named_direction(action))}
    progress: dict[Place, float] = defaultdict(float)
    for pair in range(0, len(table.actions), len(table.actions) // _SAMPLE | 1):
        if step := named.get(table.actions[pair]):
            x, y = table.positions[table.states[table.owner[pair]]]
            for target, chance, _ in table.outcomes(pair):
                ahead = (table.positions[target][0] - x) * step[0] + (table.positions[target][1] - y) * step[1]
                progress[step] += (abs(ahead) == 1) * ahead * (1 if is_symbolic(chance) else float(chance))
    return named if sum(progress.values()) > 0 and min(progress.values()) >= 0 else {}


def moves_by_compass(table: Table) -> bool:
    return bool(table.actions) and directions(table).keys() == set(table.actions)


def places_of(table: Table) -> list[Place] | None:
    """Each state's cell, if all have one of their own."""
    given = [table.positions.get(state, (0.5, 0.5)) for state in table.states]
    places = [(round(x), round(y)) for x, y in given]
    return places if places == given and len(set(places)) == len(places) else None


def _beside(place: Place, step: Place) -> Place:
    return place[0] + step[0], place[1] + step[1]


def _commonest(items: list[Any]) -> Any:
    return Counter(items).most_common(1)[0][0] if items else None


class Rules:
    """The rules are guessed from the commonest cases. `complete` says whether they give back every outcome."""

    def __init__(self, table: Table, places: list[Place], states: list[int]) -> None:
        self._table, self._places = table, places
        self._at = {place: state for state, place in enumerate(places)}
        self.jumps = {state: jump for state in states if (jump := self._jump(state))}
        """The states from which every action leads to one other state."""
        self._pairs = [k for state in states if state not in self.jumps for k in table.pairs(state)]
        aims = list(self._aims())
        onto_states = [(ahead, self._at[place], found) for ahead, place, found in aims if place in self._at]
        self.ahead = _commonest([p for _, target, found in onto_states for (to, _), p in found.items() if to == target])
        """The chance of going the way that is meant. The rest is shared by the two sides."""
        self.pits: dict[Place, Arrival] = self._pits(aims)
        """The empty cells that send whoever enters them elsewhere."""
        entering: dict[int, list[Any]] = defaultdict(list)
        bumps: list[Any] = []
        falls = set(self.pits.values())
        for pair in self._pairs:
            for target, reward in filterfalse(falls.__contains__, self._arrivals(pair)):
                (bumps if target == table.owner[pair] else entering[target]).append(reward)
        paid = {state: _commonest(rewards) for state, rewards in entering.items()}
        self.step, self.bump = (
            _commonest([reward for rewards in entering.values() for reward in rewards]),
            _commonest(bumps),
        )
        self.prizes = {state: reward for state, reward in paid.items() if reward != self.step}
        """What entering a state pays, where that is not the usual `step`."""

    def _arrivals(self, pair: int) -> dict[Arrival, Any]:
        table = self._table
        return _summed(
            (int(table.successor[k]), table.reward[k], table.probability[k]) for k in outcomes_of(table, pair)
        )

    def _jump(self, state: int) -> Arrival | None:
        found = {arrival for pair in self._table.pairs(state) for arrival in self._arrivals(pair)}
        return found.pop() if len(found) == 1 and len(self._table.pairs(state)) > 1 and min(found)[0] != state else None

    def _aims(self) -> Iterator[tuple[int, Place, dict[Arrival, Any]]]:
        """For each pair that names a direction: its state, the cell that it aims at, and where it arrives."""
        for pair in self._pairs:
            if step := _named_direction(self._table.actions[pair]):
                state = int(self._table.owner[pair])
                yield state, _beside(self._places[state], step), self._arrivals(pair)

    def _pits(self, aims: list[tuple[int, Place, dict[Arrival, Any]]]) -> dict[Place, Arrival]:
        def is_far(state: int, target: int) -> bool:
            return sum(abs(a - b) for a, b in zip(self._places[state], self._places[target], strict=True)) > 1

        empty = [(state, place, found) for state, place, found in aims if place not in self._at]
        far = {arrival for state, _, found in empty for arrival in found if is_far(state, arrival[0])}
        pits = {
            place: arrival
            for _, place, found in empty
            for arrival, p in found.items()
            if arrival in far and p == self.ahead
        }
        (left, right), (bottom, top) = ((min(axis), max(axis)) for axis in zip(*self._places, strict=True))
        return {(x, y): arrival for (x, y), arrival in pits.items() if left <= x <= right and bottom <= y <= top}

    def _predicted(self, pair: int) -> dict[Arrival, Any] | None:
        state, step = int(self._table.owner[pair]), _named_direction(self._table.actions[pair])
        if step is None or self.ahead is None:
            return None

        def arrival(way: Place) -> Arrival:
            place = _beside(self._places[state], way)
            if place in self._at:
                return self._at[place], self.prizes.get(self._at[place], self.step)
            return self.pits.get(place, (state, self.bump))

        ways = [(step, self.ahead), (step[::-1], self.aside), ((-step[1], -step[0]), self.aside)]
        return _summed((*arrival(way), chance) for way, chance in ways if chance != 0)

    @cached_property
    def aside(self) -> Any:
        return add(1, multiply(-1, self.ahead)) / 2

    @cached_property
    def complete(self) -> bool:
        table = self._table
        same_actions = len({table.actions[k.start : k.stop] for k in map(table.pairs, table.deciding.values())}) == 1
        return same_actions and all(self._predicted(pair) == self._arrivals(pair) for pair in self._pairs)


def _summed(outcomes: Iterator[tuple[int, Any, Any]]) -> dict[Arrival, Any]:
    total: dict[Arrival, Any] = {}
    for target, reward, chance in outcomes:
        total[target, reward] = add(total[target, reward], chance) if (target, reward) in total else chance
    return total
