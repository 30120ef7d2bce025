"""The part of a model that fits a picture: the states nearest to one, and of those the actions that matter most."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from heapq import nlargest

from mdpsolve.model.numbers import is_symbolic
from mdpsolve.model.table import Table


@dataclass(frozen=True)
class Part:
    """All by number. A state that is missing from `pairs` is only reached: what it leads to is left out."""

    states: list[int]
    pairs: dict[int, list[int]]
    outcomes: dict[int, list[int]]
    whole: bool


def outcomes_of(table: Table, pair: int) -> range:
    return range(table.first_outcome[pair], table.first_outcome[pair + 1])


def likeliest(table: Table, pair: int, most: int) -> list[int]:
    def chance(outcome: int) -> object:
        return 1 if is_symbolic(table.probability[outcome]) else table.probability[outcome]

    return sorted(nlargest(most, outcomes_of(table, pair), key=chance))  # type: ignore[arg-type]


def foremost(table: Table, state: int, chosen: Collection[int], most: int) -> list[int]:
    return sorted(sorted(table.pairs(state), key=lambda pair: pair not in chosen)[:most])


def shares(table: Table, state: int, limit: int) -> tuple[int, int]:
    """How many actions of a state, and outcomes of an action, may be shown, so that the state keeps to the limit."""
    sizes = [len(outcomes_of(table, pair)) for pair in table.pairs(state)]
    if sum(sizes) <= limit:
        return limit, limit
    # Actions are crowded out first, as a distribution means little without its likeliest outcomes.
    outcomes = max(limit // len(sizes), min(3, limit))
    return limit // outcomes, outcomes


def neighbourhood(table: Table, centre: int, chosen: Collection[int], limit: int, whole: bool) -> Part:
    """The states in order of their distance from the centre, until `limit` outcomes are shown, or the whole model."""
    states, waiting, room = {centre: None}, deque([centre]), limit
    pairs: dict[int, list[int]] = {}
    outcomes: dict[int, list[int]] = {}
    unreached = iter(range(len(table.states)) if whole else ())
    while waiting:
        state = waiting.popleft()
        most_actions, most_outcomes = shares(table, state, limit if whole else max(limit // 2, 1))
        shown = {k: likeliest(table, k, most_outcomes) for k in foremost(table, state, chosen, most_actions)}
        room -= sum(map(len, shown.values()))
        if room < 0:
            break
        pairs[state] = list(shown)
        outcomes |= shown
        targets = dict.fromkeys(int(table.successor[k]) for kept in shown.values() for k in kept)
        waiting += (target for target in targets if target not in states)
        states |= targets
        if not waiting and (other := next((n for n in unreached if n not in states), None)) is not None:
            waiting.append(other)
            states[other] = None
    pairs |= {state: [] for state in states if not table.pairs(state)}
    every_outcome = sum(map(len, outcomes.values())) == len(table.successor)
    return Part(list(states), pairs, outcomes, every_outcome and len(states) == len(table.states))
