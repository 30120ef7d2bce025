"""A watched learner in the terms of a replay: numbered states and actions, and its table at every step."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mdpsolve.verify.learners.harness.recorder import Episode, Transition
from mdpsolve.verify.learners.rules.replay import Key
from mdpsolve.verify.learners.watching.recording.recording import Ending, Recording, WatchedStep
from mdpsolve.verify.learners.watching.recording.shadows import Cell, Change
from mdpsolve.verify.learners.watching.tables.addresses import Addresses, addresses, delay_of, episodes_of, writes_of
from mdpsolve.verify.learners.watching.tables.candidates import CandidateTable

_FEWEST_STOPS, _TINY = 6, 4
_PRECISIONS = {np.float16: 3e-4, np.float32: 3e-7, np.float64: 1e-11}


def _begins_again(table: CandidateTable, changes: Sequence[Change], initial: dict[Cell, float]) -> bool:
    """The changes put the table back to its initial values, or draw it anew."""
    undone = sum(x.cell in initial and (math.isnan(x.new) or x.new == initial[x.cell]) for x in changes)
    if len(table.final) <= _TINY and 1 < undone == len(changes):
        return True
    if len(initial) <= 3 or len(changes) <= 0.7 * len(initial):
        return False
    is_redrawn = len(changes) > 0.9 * len(table.final) > 1.3 * len(initial) and not math.isnan(changes[0].old)
    return undone > max(3, 0.7 * len(initial)) or is_redrawn


def first_run(steps: list[WatchedStep], tables: Sequence[CandidateTable]) -> list[WatchedStep]:
    """The steps before the program began again with a new table, if it did."""
    table, initial, episodes = tables[0], dict[Cell, float](), episodes_of(steps)
    starts = [episode.start for episode in episodes]
    for moment, changes in table.changes.items():
        episode = episodes[bisect_left(starts, moment + 0.25) - 1]
        if moment >= episode[-1] and _begins_again(table, changes, initial):
            return steps[: math.ceil(moment)]
        for cell, old, new in changes:
            if not math.isnan(old) or new != table.blank:
                initial.setdefault(cell, table.blank if math.isnan(old) else old)
    return steps


class TableHistory:
    """One table through time. A row that could not be matched to its state is NaN."""

    def __init__(self, table: CandidateTable, place: dict[Cell, Key], shape: tuple[int, int], known: set[int]) -> None:
        first = {change.cell: change.old for changes in reversed(table.changes.values()) for change in changes[::-1]}
        start = [[table.blank if state in known else math.nan] * shape[1] for state in range(shape[0])]
        self.arrivals: dict[Key, float] = {}
        """The moment at which each cell came to be."""
        for cell, (state, action) in place.items():
            if not math.isnan(value := first.get(cell, table.final.get(cell, math.nan))):
                start[state][action], self.arrivals[state, action] = value, -1
        self._moments: list[list[float]] = [[] for _ in start]
        self._rows = [[row] for row in start]
        self.written: defaultdict[float, set[Key]] = defaultdict(set)
        for moment, changes in table.changes.items():
            for cell, _, new in changes:
                if cell in place and not (math.isnan(new) and cell not in table.final):
                    self._set(moment, place[cell], new)

    def _set(self, moment: float, key: Key, value: float) -> None:
        moments, rows = self._moments[key[0]], self._rows[key[0]]
        self.arrivals.setdefault(key, moment)
        if value != rows[-1][key[1]]:
            if moments[-1:] != [moment]:
                moments.append(moment)
                rows.append(list(rows[-1]))
            rows[-1][key[1]] = value
            self.written[moment].add(key)

    def before(self, time: float, state: int) -> list[float]:
        return self._rows[state][bisect_left(self._moments[state], time)]

    def after(self, time: int, state: int) -> list[float]:
        return self.before(time + 0.25, state)


class History:
    def __init__(
        self,
        recording: Recording,
        steps: list[WatchedStep],
        tables: Sequence[CandidateTable],
        where: Addresses,
        keeps_idle: bool = False,
    ) -> None:
        """`keeps_idle` is for importance sampling, which may change nothing in a long episode and still count it."""
        self.recording, self.steps, self.tables = recording, steps, tables
        self._where = where
        self.predicts, split = not where.split.width, where.split
        self.is_direct = where.is_direct
        self.is_plain = where.hits > 0.9 and len({*where.rows.values()}) > 2
        """Its writes follow its steps so closely that it must be a table of states."""
        writes = writes_of(tables)
        self.delay = delay_of(steps, writes)
        observed = dict.fromkeys(state for step in steps for state in (step.state, step.next_state))
        rows = {state: where.rows.get(state or (), ("unknown", state)) for state in observed}
        numbers = {row: number for number, row in enumerate(dict.fromkeys(rows.values()))}
        self._states = {state: numbers[row] for state, row in rows.items()}
        self.observations = {number: state for state, number in self._states.items()}
        cells = [
            cell
            for table in tables
            for cell in (*table.final, *(each for found in table.writes.values() for each in found))
            if split.row(cell) in numbers
        ]
        self.columns = list(dict.fromkeys([*map(split.column, cells), *where.columns.values()]))
        if all(isinstance(atom, int | np.integer) for column in self.columns for atom in column):
            self.columns.sort()
        positions = {column: position for position, column in enumerate(self.columns)}
        place = {cell: (numbers[split.row(cell)], positions[split.column(cell)]) for cell in cells}
        self.known = {self._states[state] for state in observed if state in where.rows}
        self.shape = len(numbers), len(self.columns)
        self.sides = [TableHistory(table, place, self.shape, self.known) for table in tables]
        self.strays = {time for time, x in enumerate(steps) if not x.is_judged or x.action not in where.columns}
        """The steps that show nothing, not even a choice."""
        self.unjudged = self.strays | self._drawn_and_updated()
        self._actions = {action: positions[column] for action, column in where.columns.items()}
        # An episode that changes nothing is one of evaluation, though a very short one may do so by chance.
        learning = episodes_of(steps)
        idle = {each for each in learning if not any(time in writes for time in each)}
        longest = max((len(each) for each in idle if steps[each[-1]].ending is not Ending.CUT_OFF), default=0)
        self.has_evaluation = longest > max(self.delay or 0, 2) and not keeps_idle
        if self.has_evaluation:
            learning = [each for each in learning if each not in idle]
        self.live = {self._states[step.state] for step in steps if step.is_judged}
        self.log = [self._episode(number, times) for number, times in enumerate(learning)]

    def _drawn_and_updated(self) -> set[int]:
        """The steps after which an entry may have been both, so that its value before is unknown."""
        where, found = self._where, set()
        drawn = {(where.split.row(cell), moment) for table in self.tables for cell, moment in table.drawn.items()}
        for episode in episodes_of(self.steps) if drawn else ():
            for time in episode[-1:] if self.delay is None else episode:
                first = episode.start if self.delay is None else max(episode.start, time - self.delay)
                if any((where.rows.get(x.state or ()), time) in drawn for x in self.steps[first : time + 1]):
                    found.add(time)
        return found

    def brought_up_to_date(self) -> "History":
        tables, where = [replace(table) for table in self.tables], self._where
        steps = first_run(self.recording.steps, tables)
        if where.is_direct:
            where = where._replace(rows={x: x for step in steps for x in (step.state, step.next_state) if x})
        elif sum(step.state not in where.rows for step in steps) > len(steps) / 2:  # as continuous ones never recur
            where = next((each for each in addresses(steps, tables) if each.split == where.split), where)
        return History(self.recording, steps, tables, where, not self.has_evaluation and self.delay is None)

    def _episode(self, number: int, times: range) -> Episode:
        episode = []
        for time in times:
            seen = self.steps[time]
            state, action, after = (
                self._states[seen.state],
                self._actions.get(seen.action, 0),
                self._states[seen.next_state],
            )
            # It may end an episode itself: at a terminal that it knows, or at a cap, which we do not judge.
            is_left = time == times[-1] and seen.ending is Ending.NONE
            if is_left and time not in self._own_ends and (after in self.live or time == len(self.steps) - 1):
                self.unjudged.add(time)
            terminated = self.ending(time) in (Ending.REAL, Ending.STAGED)
            episode.append(
                Transition(state, action, seen.reward, after, terminated, seen.ending is Ending.CUT_OFF, number, time)
            )
            if len(episode) > 1:
                episode[-2].next_action = action
        if times.stop < len(self.steps):
            episode[-1].restart = self._states[self.steps[times.stop].state]
        return episode

    def number_of(self, observation: Cell) -> int:
        return self._states[observation]

    def ending(self, time: int) -> Ending:
        return Ending.REAL if time in self._own_ends else self.steps[time].ending

    @cached_property
    def _own_ends(self) -> set[int]:
        """Where no flag tells: at a state that is never played from, or by a move that always ends an episode."""
        steps = [] if self.recording.has_flags else self.steps
        lasts = {episode[-1] for episode in episodes_of(steps)[:-1]} if steps else set()
        passed = {self._states[step.state] for step in steps if not step.is_first}
        going_on = {(x.state, x.action) for time, x in enumerate(steps[:-1]) if time not in lasts}
        stops: defaultdict[object, set[int]] = defaultdict(set)
        for time in lasts:
            move, is_passed = (steps[time].state, steps[time].action), self._states[steps[time].next_state] in passed
            if is_passed and move not in going_on and time + 1 in self.recording.resets:
                stops[move].add(time)
        # A cap may fall on one move by chance, but not so often and at several lengths.
        sure = (x for x in stops.values() if len(x) >= _FEWEST_STOPS and len({steps[time].length for time in x}) > 1)
        dead = {time for time in lasts if self._states[steps[time].next_state] not in self.live}
        return dead.union(*sure)

    def is_complete(self, state: int, time: int) -> bool:
        keys = [(state, action) for action in range(self.shape[1])]
        return all(side.arrivals.get(key, math.inf) < time for side in self.sides for key in keys)

    @property
    def is_a_row(self) -> bool:
        """As `q_values = Q[state]` is, which changes from step to step though nothing is learnt."""
        actions, states = ({getattr(step, part) for step in self.steps} for part in ("action", "state"))
        cells = {cell for table in self.tables for written in table.writes.values() for cell in written}
        return all(len(cell) == 1 for cell in cells) and len(cells) <= len(actions) < len(states)

    @property
    def bins_floats(self) -> bool:
        """Its observations are continuous, and several of them share a row."""
        measured = [x for x in self._where.rows if any(isinstance(part, float) and part % 1 for part in x)]
        return len({*map(self._where.rows.get, measured)}) < len(measured) / 2

    @property
    def name(self) -> str:
        return " and ".join(f"`{table.name}`" for table in self.tables)

    @cached_property
    def tried(self) -> list[list[int]]:
        """The actions that were taken in each state."""
        found: list[set[int]] = [set() for _ in range(self.shape[0])]
        for step in (step for episode in self.log for step in episode):
            found[step.state].add(step.action)
        return [sorted(actions) for actions in found]

    @cached_property
    def next_state_last_left(self) -> list[int]:
        """For each step, the latest before it from the state that it leads to. If there is none, the step itself."""
        left, found = dict[int, int](), []
        for time, step in enumerate(self.steps):
            found.append(left.get(self._states[step.next_state], time))
            left[self._states[step.state]] = time
        return found

    @cached_property
    def masks(self) -> list[list[int]] | None:
        """The available actions of each state, if the environment tells them and the learner keeps to them."""
        given, everything = self.recording.masks, list(range(self.shape[1]))
        if self.predicts or not given or any(len(mask) != len(everything) for mask in given.values()):
            return None
        found = [
            np.flatnonzero(given[state]).tolist() if state in given else everything
            for state in map(self.observations.get, range(self.shape[0]))
        ]
        keeps_to_them = all({*tried} <= {*available} for tried, available in zip(self.tried, found, strict=True))
        return [each or everything for each in found] if keeps_to_them and any(x != everything for x in found) else None

    @cached_property
    def initial(self) -> list[float]:
        values = (value for side in self.sides for state in self.known for value in side.before(0, state))
        return [value for value in values if math.isfinite(value)]

    @cached_property
    def is_varied(self) -> bool:
        """Whether its values seldom come twice, as those of a learner do not."""
        values = [change.new for changes in self.tables[0].changes.values() for change in changes if change.new]
        return len({*values}) > len(values) / 2

    @cached_property
    def tolerance(self) -> float:
        """What the table's kind of number allows, or its rounding to a few decimals."""
        values = np.array(
            [x.new for table in self.tables for changes in table.changes.values() for x in changes[:8]], float
        )
        values = values[np.isfinite(values)]
        size = max(float(np.median(np.abs(values))) * 10, *(abs(step.reward) for step in self.steps))
        for decimals in range(2, 9):
            if np.array_equal(values, values.round(decimals)) and not np.array_equal(
                values, values.round(decimals - 1)
            ):
                return max(10.0**-decimals, 1e-9 * size)
        with np.errstate(over="ignore"):
            return size * next(x for kind, x in _PRECISIONS.items() if np.array_equal(values, values.astype(kind)))
